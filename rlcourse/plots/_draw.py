"""Pieces that several plots share: heatmaps and arrows."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from rlcourse.plots._text import as_typed
from rlcourse.plots.style import BLANK, INK, VALUES


def room(ax: Axes) -> tuple[float, float]:
    """Return the width and height, in points, that the Axes may fill."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return box.width * 72 / ax.figure.dpi, box.height * 72 / ax.figure.dpi


def limits(values: np.ndarray, vmin: float | None, vmax: float | None) -> tuple[float, float]:
    """Fill in the ends of a colour scale from the finite values."""
    if vmin is not None and vmax is not None and not -np.inf < vmin <= vmax < np.inf:
        raise ValueError(f"vmin and vmax must be finite and in order, not {vmin} and {vmax}.")
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low = finite.min() if vmin is None else vmin
    high = finite.max() if vmax is None else vmax
    if low < high:
        return low, high
    return (high - 1, high) if vmin is None and vmax is not None else (low, low + 1)


def heatmap(
    ax: Axes,
    values: np.ndarray,
    vmin: float | None,
    vmax: float | None,
    cmap: Any,
    bar: str | None,
    **options: Any,
) -> AxesImage:
    """Colour the finite values, with a colour bar labelled `bar` unless that is None."""
    low, high = limits(values, vmin, vmax)
    colours = mpl.colormaps.get_cmap(cmap or VALUES).with_extremes(bad=BLANK)
    image = ax.imshow(values, cmap=colours, vmin=low, vmax=high, interpolation="nearest", **options)
    ax.spines[:].set_visible(False)
    if bar is not None:
        finite, slack = values[np.isfinite(values)], 1e-3 * (high - low)
        beyond = (finite < low - slack).any() + 2 * (finite > high + slack).any()
        extend = ("neither", "min", "max", "both")[beyond]
        inset = ax.inset_axes((1.03, 0, 0.04, 1))
        colorbar = ax.figure.colorbar(image, cax=inset, label=bar, extend=extend)
        colorbar.locator = MaxNLocator(5 if room(ax)[1] > 130 else 3, steps=[1, 2, 5, 10])
        colorbar.outline.set_visible(False)
        as_typed([inset.yaxis.label])
    return image


def ink_on(image: AxesImage, values: np.ndarray) -> np.ndarray:
    """Choose dark or white, whichever reads better on each value's colour."""
    rgb = np.asarray(image.cmap(image.norm(np.ma.masked_invalid(values))))[..., :3]
    return np.where(rgb**2.2 @ [0.2126, 0.7152, 0.0722] > 0.24, INK, "white")


def arrows(ax: Axes, tails: Any, moves: Any, width: float, colour: Any, gid: str) -> None:
    """Draw straight arrows [n, 2], all measured in data units."""
    if len(tails):
        ax.quiver(
            *np.transpose(tails),
            *np.transpose(moves),
            color=colour,
            angles="xy",
            scale_units="xy",
            scale=1,
            units="x",
            width=width,
            headwidth=3.6,
            headlength=3,
            headaxislength=2.8,
            zorder=4,
            gid=gid,
        )


def curved_arrows(
    ax: Axes, lines: list[np.ndarray], head: float, colour: str, width: float, gid: str
) -> None:
    """Draw finely sampled lines [points, 2], each ending in a head of that length."""
    shafts, heads = [], []
    for line in lines:
        far = np.flatnonzero(np.linalg.norm(line - line[-1], axis=1) >= 0.8 * head)
        neck = far[-1] if len(far) else 0
        along = line[-1] - line[neck]
        along *= head / max(float(np.linalg.norm(along)), 1e-9)
        across = 0.42 * np.array([-along[1], along[0]])
        shafts.append(line[: neck + 1])
        heads.append([line[-1], line[-1] - along + across, line[-1] - along - across])
    ax.add_collection(LineCollection(shafts, colors=colour, linewidths=width, zorder=3, gid=gid))
    ax.add_collection(PolyCollection(heads, facecolors=colour, linewidths=0, zorder=3))


def bare(ax: Axes, low: Any, high: Any) -> None:
    """Make the Axes a plain canvas between two corners. Its x label can still hold a caption."""
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[], aspect="equal")
    ax.spines[:].set_visible(False)
