"""Values and actions state by state, for a model that has no map."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from rlcourse.model import FiniteMDP
from rlcourse.plots import _draw, _text
from rlcourse.plots.style import PALETTE, TEXT

MAX_BARS, MAX_WRITTEN = 40, 12


def values(
    ax: Axes, mdp: FiniteMDP, V: np.ndarray, chosen: np.ndarray, numbers: bool, decimals: int | None
) -> None:
    """Draw a bar per state, or a dot if there are many. A few states also show their actions."""
    s, finite, names = np.arange(mdp.n_states), np.isfinite(V), list(mdp.state_names)
    if mdp.n_states > MAX_BARS:
        ax.plot(s, np.where(finite, V, np.nan), ".", ms=5, color=PALETTE["blue"])
    else:
        bars = ax.bar(s, np.where(finite, V, 0), color=PALETTE["blue"], width=0.7)
        written = np.array(_text.numerals(V, decimals))
        ax.bar_label(
            bars,
            np.where(~finite | (numbers and len(s) <= MAX_WRITTEN), written, ""),
            padding=2,
        )
        ax.margins(y=0.12)
    if mdp.n_states <= MAX_WRITTEN:
        for state in np.flatnonzero(chosen.any(axis=1)):
            best = ", ".join(np.array(mdp.action_names)[chosen[state]])
            names[state] += "\n" + textwrap.fill(f"({best})", 12, max_lines=3, placeholder=" …)")
    _name_states(ax, names)


def actions(ax: Axes, mdp: FiniteMDP, chosen: np.ndarray) -> None:
    """Mark each state's actions."""
    size = 10 if mdp.n_states <= MAX_BARS else 3
    ax.plot(*np.nonzero(chosen), "s", ms=size, color=PALETTE["blue"])
    _text.name_ticks(ax.yaxis, mdp.action_names, int(_draw.room(ax)[1] / 22))
    _name_states(ax, list(mdp.state_names))


def widen(ax: Axes, vmin: float | None, vmax: float | None) -> None:
    """Stretch the y axis to hold a shared scale."""
    ax.update_datalim([(0, end) for end in (vmin, vmax) if end is not None])
    ax.autoscale_view()


def _name_states(ax: Axes, names: list[str]) -> None:
    fit = int(_draw.room(ax)[0] / (8 + TEXT * _text.ems(max(names, key=len))))
    _text.name_ticks(ax.xaxis, names, max(fit, MAX_WRITTEN) if len(names) <= MAX_WRITTEN else fit)
    if fit < len(names) <= MAX_WRITTEN:
        for tick in ax.get_xticklabels():
            tick.set(rotation=40, ha="right", rotation_mode="anchor")
