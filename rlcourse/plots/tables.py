"""A table of states by actions, as a heatmap with its numbers."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from rlcourse.model import FiniteMDP, RoomsLayout
from rlcourse.plots import _draw, _inputs, _text
from rlcourse.plots.style import GREY, PALETTE, TEXT, axes_or_new

MAX_NUMBERS, MAX_OUTLINES = 600, 2000


def q_matrix(
    mdp: FiniteMDP,
    Q: ArrayLike,
    *,
    highlight: ArrayLike | None = None,
    no_door: Literal["blank", "zero"] = "blank",
    label: str = "Q(s, a)",
    decimals: int | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: Any = None,
    colorbar: bool = True,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw any table [s, a], such as Q or `mdp.expected_reward`.

    Actions that are not allowed are grey, and blank or a faint 0. `highlight` outlines a list of
    (s, a) pairs, or the cells of a boolean table.
    """
    rooms = isinstance(_inputs.model(mdp), RoomsLayout)
    values = np.where(mdp.allowed, _inputs.table(mdp, Q), np.nan)
    if no_door not in ("blank", "zero"):
        raise ValueError(f'no_door must be "blank" or "zero", not {no_door!r}.')
    outlined = _cells(mdp, highlight)
    ax = axes_or_new(ax, 6.5, np.clip(1.4 + 0.4 * mdp.n_states, 4.8, 7))
    image = _draw.heatmap(ax, values, vmin, vmax, cmap, label if colorbar else None, aspect="auto")
    width, height = _draw.room(ax)
    if values.size <= MAX_NUMBERS and height / mdp.n_states >= 9:
        written = np.reshape(_text.numerals(values, decimals), values.shape)
        em = 0.88 / max(map(_text.ems, written[mdp.allowed]))
        largest = min(18, 0.8 * height / mdp.n_states)
        for (s, a), ink in np.ndenumerate(_draw.ink_on(image, values)):
            if mdp.allowed[s, a]:
                _text.write(ax, (a, s), str(written[s, a]), em, largest=largest, color=ink)
            elif no_door == "zero":
                _text.write(ax, (a, s), "0", em, largest=largest, color=GREY)
        ax.hlines(np.arange(mdp.n_states - 1) + 0.5, -0.5, mdp.n_actions - 0.5, "white", lw=1.5)
        ax.vlines(np.arange(mdp.n_actions - 1) + 0.5, -0.5, mdp.n_states - 0.5, "white", lw=1.5)
    for s, a in outlined:
        corner, red = (a - 0.5, s - 0.5), PALETTE["red"]
        ax.add_artist(Rectangle(corner, 1, 1, fill=False, ec=red, lw=3, zorder=5, clip_on=False))

    _text.name_ticks(ax.yaxis, mdp.state_names, int(height / 19))
    _text.name_ticks(ax.xaxis, mdp.action_names, int(width / 26))
    needed = TEXT * max(map(_text.ems, mdp.action_names)) * len(ax.get_xticks())
    if needed > 0.85 * width:
        for tick in ax.get_xticklabels():
            tick.set(rotation=40, ha="right", rotation_mode="anchor")
    ax.tick_params(length=0)
    labels = ("action: room to enter", "state: room") if rooms else ("action", "state")
    return _text.finish(ax, title, label, *labels)


def _cells(mdp: FiniteMDP, highlight: ArrayLike | None) -> np.ndarray:
    """Return the (s, a) pairs to outline."""
    cells = np.asarray([] if highlight is None else highlight)
    if cells.dtype == bool:
        cells = np.argwhere(_inputs.table(mdp, cells).astype(bool) & mdp.allowed)
    if cells.size == 0:
        return cells
    cells = np.atleast_2d(cells)
    pairs = cells.shape[1:] == (2,) and cells.dtype.kind in "iu"
    if not pairs or (cells < 0).any() or (cells >= mdp.allowed.shape).any():
        raise ValueError(f"highlight must list (state, action) pairs of {mdp}, such as [(1, 0)].")
    if len(cells) > MAX_OUTLINES:
        raise ValueError(f"highlight can outline {MAX_OUTLINES:,} cells, not {len(cells):,}.")
    return cells
