"""The look of every figure: colours, sizes and rows of panels."""

import math
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.layout_engine import ConstrainedLayoutEngine

from rlcourse import _settings
from rlcourse.model.colours import FILLS, PALETTE

SERIES = [PALETTE[name] for name in ("blue", "orange", "green", "red", "purple", "sky", "grey")]
INK, GREY = PALETTE["ink"], PALETTE["grey"]
FLOOR, WALL, BLANK, GOAL, DANGER = (
    FILLS[name] for name in ("floor", "wall", "blank", "goal", "danger")
)
# Stops short of the darkest blue, which would pass for a wall.
VALUES = ListedColormap(mpl.colormaps["YlGnBu"](np.linspace(0, 0.85, 128)), "values")
MAX_PANELS = 36
# Text of this many points is 18 px on a slide, in a figure of up to this many inches: under the
# slide's words, or beside them.
TEXT, WIDE, TALL = 16, (14, 5.5), (8, 7.2)


def use_style() -> None:
    """Give all later figures the course's look. A lecture calls this once."""
    settings: Any = {
        "figure.constrained_layout.use": True,
        "figure.figsize": (8, 4.5),
        "figure.dpi": 80,
        "figure.facecolor": "white",
        "figure.hooks": ["rlcourse.plots._record:watch"],
        "figure.titlesize": 18,
        "font.size": TEXT,
        "axes.titlesize": 17,
        "axes.titlepad": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": mpl.rcsetup.cycler(color=SERIES),
        "xtick.labelsize": TEXT,
        "ytick.labelsize": TEXT,
        "legend.fontsize": TEXT,
        "legend.title_fontsize": TEXT,
        "legend.edgecolor": "none",
        "lines.linewidth": 2.4,
        "grid.color": BLANK,
    }
    mpl.rcParams.update(settings)


def panels(
    n: int, *, cols: int | None = None, size: tuple[float, float] | None = None, share: bool = False
) -> list[Axes]:
    """Return a flat list of n Axes: one row of up to four, or else a grid that fits a slide.

    `size` is one panel's (width, height) in inches. `share` gives all the same x and y ranges.
    """
    n = _settings.count("n", n)
    if n > MAX_PANELS:
        raise ValueError(f"{n} panels would be too small to read; the limit is {MAX_PANELS}.")
    if cols is None:
        cols = n if n <= 4 else math.ceil(n / round(math.sqrt(n / 2)))
    rows = math.ceil(n / _settings.count("cols", cols))
    across, down = TALL if cols == 1 else WIDE
    width, height = size or (min(6, across / cols), min(4.8, across / cols + 0.5, down / rows))
    # Compressing keeps a lone square plot's labels in view, but would shrink a mixed row.
    layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.08, compress=n == 1)
    figure = plt.figure(figsize=(cols * width, rows * height), layout=layout)
    axes = list(figure.subplots(rows, cols, squeeze=False, sharex=share, sharey=share).flat)
    for spare in axes[n:]:
        spare.remove()
    return axes[:n]


def axes_or_new(ax: Axes | None, width: float = 8, height: float = 4.5) -> Axes:
    """Return the given Axes, or those of a new figure of this size in inches."""
    if ax is None:
        return panels(1, size=(width, height))[0]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, not a {type(ax).__name__}.")
    return ax
