"""What nbval cannot see: it passes a cleared notebook, and never looks at a picture."""

import pytest

from rlcourse.course import figures, lectures

LECTURES = lectures.find([])
each_lecture = pytest.mark.parametrize("path", LECTURES, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in lectures.read(path).cells if cell.cell_type == "code"]


def outputs(path):
    return [output for cell in code_cells(path) for output in cell.outputs]


@each_lecture
def test_stored_from_one_run_top_to_bottom(path):
    counts = [cell.execution_count for cell in code_cells(path)]
    assert counts == list(range(1, len(counts) + 1))
    assert any("image/png" in output.get("data", {}) for output in outputs(path))


@each_lecture
def test_no_warning_or_error_is_stored(path):
    assert not [o for o in outputs(path) if o.output_type == "error" or o.get("name") == "stderr"]


@each_lecture
def test_no_cell_escapes_nbval_altogether(path):
    for cell in code_cells(path):
        assert not {"nbval-skip", "raises-exception"} & set(cell.metadata.get("tags", []))
        assert "NBVAL_" not in cell.source


def test_the_figures_folder_is_up_to_date():
    stored = {path.name: path.read_bytes() for path in lectures.folder().parent.glob("figures/*")}
    wanted = {name: png for path in LECTURES for name, png in figures.key_figures(path).items()}
    assert sorted(stored) == sorted(wanted)
    assert not [name for name in wanted if stored[name] != wanted[name]], "run `rlcourse figures notebooks`"
