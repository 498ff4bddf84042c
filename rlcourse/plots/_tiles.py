"""The cells of a grid: their colours, words and ruled lines."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from rlcourse.model import GridLayout
from rlcourse.plots import _draw, _text
from rlcourse.plots.style import DANGER, FLOOR, GOAL, INK, WALL

COLOURS = {".": FLOOR, "S": "#CFE8F7", "#": WALL, "H": DANGER, "C": DANGER}
RULED = "#C9C9C9"
WORDS = {"S": "start", "G": "exit", "H": "hole", "C": "cliff"}


def figure_size(layout: GridLayout, bar: bool = False) -> tuple[float, float]:
    rows, cols = layout.shape
    cell = min(1.15, 11 / cols, 4.2 / rows)
    if cols < 1.3 * rows:  # it will stand beside a slide's words, where it can be taller
        cell = min(1.15, 5.7 / max(rows, cols))
    return max(cols * cell, 2.6) + 0.9 + 1.3 * bar, max(rows * cell, 1) + 1.2


def cell_size(ax: Axes, layout: GridLayout) -> float:
    """Return the side of a cell, in points."""
    width, height = _draw.room(ax)
    return min(width / layout.shape[1], height / layout.shape[0])


def word(layout: GridLayout, s: int) -> str:
    """Say what a cell is, or what it pays."""
    if s in layout.payouts:
        return f"{layout.payouts[s]:+g}".replace("-", "−")
    return WORDS.get(str(layout.cells.flat[s]), "")


def write_word(ax: Axes, layout: GridLayout, s: int, drop: float = 0, ink: str = INK) -> None:
    """Name a special cell, this far below its centre. A small cell gets its letter on the map."""
    if text := word(layout, s):
        y, x = divmod(s, layout.shape[1])
        letter = "" if s in layout.payouts else str(layout.cells[y, x])
        em = min(0.36 if drop or letter else 0.5, 0.82 / _text.ems(text))
        _text.write(ax, (x, y + drop), text, em, short=letter, largest=18, color=ink, weight="bold")


def paint(ax: Axes, layout: GridLayout, where: np.ndarray, exits: str = GOAL) -> None:
    """Colour the marked cells by their kind."""
    picture = np.zeros((*layout.shape, 4), dtype=np.float32)
    for kind, colour in {**COLOURS, "G": exits}.items():
        picture[layout.cells == kind] = to_rgba(colour)
    picture.reshape(-1, 4)[[s for s, r in layout.payouts.items() if r < 0]] = to_rgba(DANGER)
    picture[~where] = 0
    ax.imshow(picture, interpolation="nearest")


def rule(ax: Axes, layout: GridLayout) -> None:
    """Number the rows and columns, and draw lines between cells that are large enough."""
    rows, cols = layout.shape
    cell = cell_size(ax, layout)
    if cell >= 10:
        ax.hlines(np.arange(rows + 1) - 0.5, -0.5, cols - 0.5, RULED, lw=1, clip_on=False)
        ax.vlines(np.arange(cols + 1) - 0.5, -0.5, rows - 0.5, RULED, lw=1, clip_on=False)
    for axis, n in ((ax.xaxis, cols), (ax.yaxis, rows)):
        bins = max(1, int(n * cell / (14 + 10 * len(str(n)))))
        axis.set_major_locator(MaxNLocator(bins, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.set(xlim=(-0.5, cols - 0.5), ylim=(rows - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def mark_ends(ax: Axes, layout: GridLayout) -> None:
    """Mark a few starts with circles and exits with stars, where cells are too small for words."""
    for kind, marker, size in (("S", "o", 9), ("G", "*", 16)):
        row, col = np.nonzero(layout.cells == kind)
        if 0 < len(row) <= 20:
            ax.plot(col, row, marker, ms=size, mfc="white", mec=INK, clip_on=False, zorder=5)
