"""Commands act on the course that the user is in, say which, and leave the clone's files alone."""

import base64
import os

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rlcourse import cli
from rlcourse.course import execute


def lecture(path, *pictures):
    cells = [new_markdown_cell(f"<!-- slide: From {path.parent.name} -->")]
    for picture in pictures:
        output = new_output("display_data", {"image/png": base64.b64encode(picture).decode()})
        cells.append(new_code_cell("draw()", outputs=[output], metadata={"tags": ["figure:map"]}))
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells), path)


@pytest.fixture
def top(course, tmp_path, rlcourse):
    lecture(course / "01_a.ipynb", b"notebooks")
    rlcourse("copy")
    for folder in ("clone/my-course", "own"):
        lecture(tmp_path / folder / "01_a.ipynb", folder.encode())
    for folder in ("clone/my-course/data", "clone/docs", "own/data", "elsewhere"):
        (tmp_path / folder).mkdir(exist_ok=True)
    return tmp_path


@pytest.fixture
def executed(monkeypatch):
    paths = []
    monkeypatch.setattr(execute, "execute", lambda path, refresh: paths.append(path) or [0])
    return paths


@pytest.mark.parametrize(
    ("cwd", "words", "meant", "figures"),
    [
        ("clone", [], "clone/my-course", "clone/my-course"),
        ("clone", ["01"], "clone/my-course", "clone/my-course"),
        ("clone", ["my-course"], "clone/my-course", "clone/my-course"),
        ("clone", ["notebooks"], "clone/notebooks", "clone"),
        ("clone/docs", [], "clone/my-course", "clone/my-course"),
        ("clone/notebooks", [], "clone/notebooks", "clone"),
        ("clone/my-course", [], "clone/my-course", "clone/my-course"),
        ("clone/my-course/data", ["01_a.ipynb"], "clone/my-course", "clone/my-course"),
        ("own", [], "own", "own"),
        ("own/data", [], "own", "own"),
        ("elsewhere", ["../own"], "own", "elsewhere"),
    ],
)
def test_which_course(top, rlcourse, executed, monkeypatch, cwd, words, meant, figures):
    monkeypatch.chdir(top / cwd)
    for command in (["execute", "--refresh-studies"], ["slides", "decks"], ["figures"]):
        assert rlcourse(*command, *words).startswith(f"Lectures in {top / meant}\n")
    assert [path.resolve() for path in executed] == [top / meant / "01_a.ipynb"]
    assert f"From {(top / meant).name}" in (top / cwd / "decks" / "01_a.html").read_text("utf-8")
    assert list(top.rglob("*.png")) == [top / figures / "figures" / "01_map.png"]


def test_far_from_any_course(top, rlcourse, executed, monkeypatch):
    monkeypatch.chdir(top / "elsewhere")
    for words in ([], ["01"]):
        with pytest.raises(SystemExit, match="Go to your copy"):
            rlcourse("execute", *words)
    assert str(top / "clone/notebooks") in rlcourse("slides", "decks")
    monkeypatch.setenv(cli.LAUNCHER_VARIABLE, str(top / "clone/run.py"))
    rlcourse("execute")
    assert executed == [top / "clone/my-course/01_a.ipynb"]


def test_updating_from_inside_the_copy_makes_no_second_one(top, rlcourse, monkeypatch):
    monkeypatch.chdir(top / "clone/my-course/data")
    assert rlcourse("copy") == f"Your course: {top / 'clone/my-course'}\n"


def test_a_number_that_fits_two_lectures_is_refused(top, rlcourse):
    lecture(top / "clone/my-course/01_b.ipynb")
    with pytest.raises(SystemExit, match="could be 01_a.ipynb or 01_b.ipynb"):
        rlcourse("execute", "01")


def test_two_figures_with_one_name_are_refused(top, rlcourse):
    lecture(top / "own/01_b.ipynb", b"other")
    with pytest.raises(SystemExit, match="01_a.ipynb and .*01_b.ipynb would both write 01_map.png"):
        rlcourse("figures", top / "own")
    lecture(top / "own/01_b.ipynb", b"one", b"two")
    with pytest.raises(SystemExit, match="two cells have the tag"):
        rlcourse("figures", top / "own/01_b.ipynb")
    assert not list(top.rglob("*.png"))


def test_a_failed_write_leaves_the_old_figure(top, rlcourse, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    rlcourse("figures")
    lecture(top / "clone/my-course/01_a.ipynb", b"newer")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SystemExit, match="No space"):
        rlcourse("figures")
    assert [p.read_bytes() for p in top.glob("clone/my-course/figures/*")] == [b"clone/my-course"]
