import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rlcourse import cli
from rlcourse.course import lectures


@pytest.fixture
def write():
    """Write a notebook. A cell's id is its first letter, so "a = 1" and "a = 2" are one cell."""

    def write(path, *sources):
        path.parent.mkdir(parents=True, exist_ok=True)
        cells = [new_code_cell(source, id=source[:1] or "empty") for source in sources]
        nbformat.write(new_notebook(cells=cells), path)
        return path

    return write


@pytest.fixture
def course(tmp_path, monkeypatch):
    """The empty `notebooks` folder of a clone, in whose root the user is."""
    folder = tmp_path / "clone" / "notebooks"
    (folder / "data").mkdir(parents=True)
    monkeypatch.setattr(lectures, "folder", lambda: folder)
    monkeypatch.delenv(cli.LAUNCHER_VARIABLE, raising=False)
    monkeypatch.chdir(folder.parent)
    return folder


@pytest.fixture
def rlcourse(capsys):
    """Run a command, and return what it printed."""

    def run(*words):
        cli.main([str(word) for word in words])
        return capsys.readouterr().out

    return run
