"""Every change that a lecture invites runs to the end, in a student's kernel.

`changes/NN.toml` lists a lecture's changes:

    [[change]]
    name = "shallow pits"
    invited_by = "Shallow pits"     # words of the lecture; only "gamma" and "seed" need none
    edits = [["-30", "-5"]]         # each old text stands once in the lecture's code
    cells = [["anchor", "code"]]    # new cells, each after the cell with that text; "" is the end
    shows = "V[start] > 0"          # true at the end: the run shows what the lecture asks about
    together = true                 # part of the one run that every test run makes

`--every-change` also runs each change alone. RLCOURSE_KEEP_CHANGES=DIR saves the notebooks.
"""

import os
import shutil
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from rlcourse.course import lectures

HERE = Path(__file__).parent
LECTURES = {path.name[:2]: path for path in sorted(lectures.folder().glob("[0-9][0-9]_*.ipynb"))}
CHANGES = {
    path.stem: tomllib.loads(path.read_text("utf-8"))["change"]
    for path in sorted(HERE.glob("changes/*.toml"))
}
EACH = [pytest.param(n, c, id=f"{n}-{c['name']}") for n in CHANGES for c in CHANGES[n]]


def cell_with(notebook, text):
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum(cell.source.count(text) for cell in code) == 1, f"{text!r} must stand once"
    return next(cell for cell in code if text in cell.source)


def changed(number, changes):
    notebook, added = lectures.read(LECTURES[number]), []
    for change in changes:
        for anchor, code in change.get("cells", []):
            added.append((cell_with(notebook, anchor) if anchor else notebook.cells[-1], code))
    for change in changes:
        for old, new in change.get("edits", []):
            cell = cell_with(notebook, old)
            cell.source = cell.source.replace(old, new)
    for cell, code in reversed(added):
        notebook.cells.insert(notebook.cells.index(cell) + 1, new_code_cell(code))
    return notebook


def run(number, changes, name, folder):
    notebook = changed(number, changes)
    notebook.cells.insert(0, new_code_cell((HERE / "one_seed.py").read_text("utf-8")))
    for change in changes:
        notebook.cells.append(new_code_cell(f"assert ({change['shows']}), {change['name']!r}"))
    shutil.copytree(lectures.folder() / "data", folder / "data")
    client = NotebookClient(notebook, timeout=900, resources={"metadata": {"path": str(folder)}})
    try:
        client.execute(env=os.environ | {"RLCOURSE_STRICT": "0"})
    finally:
        if keep := os.environ.get("RLCOURSE_KEEP_CHANGES"):
            Path(keep).mkdir(parents=True, exist_ok=True)
            nbformat.write(notebook, Path(keep) / f"{number} {name}.ipynb")
    for before in lectures.read(LECTURES[number]).cells:
        (after,) = [cell for cell in notebook.cells if cell.id == before.id]
        assert pictures(after) or not pictures(before), f"No figure from:\n{after.source}"


def pictures(cell):
    return sum("image/png" in output.get("data", {}) for output in cell.get("outputs", []))


@pytest.mark.parametrize("number", LECTURES)
def test_changes_together(number, tmp_path):
    changes = [change for change in CHANGES[number] if change.get("together")]
    assert {"gamma", "seed"} & {change["name"] for change in changes}
    run(number, changes, "together", tmp_path)


@pytest.mark.parametrize(("number", "change"), EACH)
def test_a_change_fits_its_lecture(number, change):
    original = lectures.read(LECTURES[number])
    if change["name"] not in ("gamma", "seed"):
        assert any(change["invited_by"] in cell.source for cell in original.cells)
    assert changed(number, [change]) != original


@pytest.mark.every_change
@pytest.mark.parametrize(("number", "change"), EACH)
def test_change_alone(number, change, tmp_path):
    run(number, [change], change["name"], tmp_path)
