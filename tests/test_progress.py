import nbformat
from nbclient import NotebookClient


def test_a_notebook_keeps_a_studys_bar_as_text():
    code = "from rlcourse import experiments\n_ = experiments.study(lambda seed: 1, workers=1)"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    (bar,) = NotebookClient(notebook).execute().cells[0].outputs
    assert list(bar.data) == ["text/plain"] and "10/10" in bar.data["text/plain"]
