import io
import subprocess
import sys
import warnings

import pytest
from PIL import Image

from rlcourse import plots, worlds
from rlcourse.plots import _text
from rlcourse.views.player import png_of

BAD_MATHTEXT = r"$\oops{$ <b>"


def house(*names):
    return worlds.rooms(names=[*names, *"abcdef"][:6])


def test_importing_changes_no_setting():
    code = (
        "import matplotlib as m; before = dict(dict.items(m.rcParams)); import rlcourse.plots;"
        "assert before == dict(dict.items(m.rcParams))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("n", [1, 3, 5, 12])
def test_panels_fit_a_slide(n):
    plots.use_style()
    axes = plots.panels(n)
    figure = axes[0].figure
    assert axes == figure.axes and len(axes) == n
    assert figure.bbox.width <= 1280 and figure.bbox.height <= 720


@pytest.mark.parametrize(
    "draw",
    [
        lambda **k: plots.floor_plan(house(BAD_MATHTEXT), **k),
        lambda **k: plots.door_graph(house(BAD_MATHTEXT), **k),
        lambda **k: plots.transition_graph(house(BAD_MATHTEXT), **k),
        lambda **k: plots.value_map(house(BAD_MATHTEXT), range(6), **k),
        lambda **k: plots.q_matrix(house(BAD_MATHTEXT), worlds.CLASSIC_R, label=BAD_MATHTEXT, **k),
        lambda **k: plots.curves({BAD_MATHTEXT: [[1, 2]]}, xlabel=BAD_MATHTEXT, **k),
        lambda **k: plots.seed_dots({BAD_MATHTEXT: [1, 2]}, **k),
    ],
)
def test_names_are_never_read_as_mathtext(draw):
    (ax,) = plots.panels(1)
    assert draw(ax=ax, title=BAD_MATHTEXT) is ax
    ax.figure.canvas.draw()  # mathtext would raise here
    assert ax.get_title() == BAD_MATHTEXT


@pytest.mark.filterwarnings("error")
def test_a_missing_glyph_comes_from_another_font():
    ax = plots.door_graph(house("Ⓐ"))  # not in DejaVu Sans, but in Matplotlib's STIX
    ax.figure.canvas.draw()
    assert len(ax.texts[0].get_fontfamily()) == 2


def test_with_no_font_there_is_one_message(monkeypatch):
    monkeypatch.setattr(_text, "_font_with", lambda letter: None)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        plots.q_matrix(house("厨房", "花园"), worlds.CLASSIC_R).figure.canvas.draw()
    assert len(caught) == 1 and "Noto Sans CJK" in str(caught[0].message)


def test_numbers_are_brief():
    assert _text.numerals([499.999, -0.2, 100]) == ["500", "0", "100"]
    assert _text.numerals([-1.8, 0.542, 0]) == ["−1.8", "0.54", "0"]
    assert _text.numerals([0.00123]) == ["0.0012"]


def test_a_png_records_its_smallest_visible_text():
    plots.use_style()
    (ax,) = plots.panels(1)
    ax.text(0, 0, "footnote", size=9)
    ax.text(0, 0, "hidden", size=5, visible=False)
    _text.write(ax, (0, 0), "too small to be drawn", 1e-4, size=5)
    assert Image.open(io.BytesIO(png_of(ax))).info["Smallest text"] == "10.00 footnote"


def test_saving_keeps_other_metadata_and_formats(tmp_path):
    plots.use_style()
    figure = plots.car_world().figure
    figure.savefig(tmp_path / "a.png", dpi=144, metadata={"Author": "me"})
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.info["Author"] == "me" and picture.info["Smallest text"].startswith("32.00 ")
    for name in ("a.svg", "a.pdf", "a.jpg"):
        figure.savefig(tmp_path / name)
        assert (tmp_path / name).stat().st_size > 1000


@pytest.mark.parametrize(("size", "shown"), [((6, 5), "exit"), ((2.5, 2.5), "G")])
def test_a_small_cell_gets_a_letter_for_its_word(size, shown):
    plots.use_style()
    maze = worlds.grid_from_text("S....\n" + ".....\n" * 3 + "....G")
    ax = plots.grid(maze, numbers=False, ax=plots.panels(1, size=size)[0])
    ax.figure.canvas.draw()
    assert ax.texts[-1].get_text() == shown and ax.texts[-1].get_fontsize() >= 16
