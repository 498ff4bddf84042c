"""Backup diagrams, as in Sutton and Barto: what one update looks ahead to."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from rlcourse.plots import _draw, _text
from rlcourse.plots.style import GREY, INK, PALETTE, axes_or_new, panels


class Level(NamedTuple):
    """One row of a diagram, and the branches that lead down to it."""

    node: str  # "state", "action", "terminal", or "gap" for steps that are left out
    name: str = ""
    branches: int = 1  # from each node above: one is a sample, and several are all there are
    by: str = ""  # what weighs the branches ("π", "p" or "max"), or a sample's reward


S, A, Q = Level("state", "s"), Level("action", "a"), Level("action", "s, a")
SAMPLED, GAP = Level("state", "s′", by="r"), Level("gap")
DIAGRAMS = {
    "policy evaluation": [S, Level("action", "a", 3, "π"), Level("state", "s′", 2, "p, r")],
    "value iteration": [S, Level("action", "a", 3, "max"), Level("state", "s′", 2, "p, r")],
    "Q-value iteration": [Q, Level("state", "s′", 2, "p, r"), Level("action", "a′", 2, "max")],
    "Monte Carlo": [S, A, SAMPLED, GAP, Level("action"), Level("terminal", "end", by="r")],
    "TD(0)": [S, A, SAMPLED],
    "n-step TD": [S, A, SAMPLED, GAP, Level("action"), Level("state", "n steps on", by="r")],
    "SARSA": [Q, SAMPLED, Level("action", "a′")],
    "expected SARSA": [Q, SAMPLED, Level("action", "a′", 3, "π")],
    "Q-learning": [Q, SAMPLED, Level("action", "a′", 3, "max")],
}
HEIGHT, HALF_WIDTH = 4.0, 2.3
RADII = {"state": 0.2, "terminal": 0.2, "action": 0.11, "gap": 0.3}


def backup_diagram(*kinds: str, ax: Axes | None = None, title: str | None = None) -> Axes:
    """Draw the backup diagrams of these methods side by side, and return the first one's Axes.

    The top node is updated from those below. An open circle is a state, a dot an action, a square
    the episode's end, and an arc a maximum. `title` heads one diagram, or the row of several.
    """
    names = [_known(kind) for kind in kinds or [""]]
    if ax is not None and len(names) > 1:
        raise ValueError(f"One Axes holds one diagram, not {len(names)}. Leave out ax.")
    if len(names) == 1:
        axes = [axes_or_new(ax, 4.2, 4.2)]
    else:
        cols = len(names) if len(names) <= 5 else -(-len(names) // 2)
        height = 4.2 if cols == len(names) else 2.75
        axes = panels(len(names), cols=cols, size=(min(4, 14 / cols), height))
        if title is not None:
            _text.as_typed([axes[0].figure.suptitle(title)])
    # Diagrams in one row share their step, so that a longer backup looks longer.
    step = HEIGHT / (max(len(DIAGRAMS[name]) for name in names) - 1)
    for panel, name in zip(axes, names, strict=True):
        fans = any(level.branches > 1 for level in DIAGRAMS[name])
        _tree(panel, DIAGRAMS[name], HEIGHT / 2 if fans else step)
        heading = name if name.startswith("n-") else name[0].upper() + name[1:]
        _text.finish(panel, title if len(names) == 1 else None, heading)
    return axes[0]


def _known(kind: str) -> str:
    for name in DIAGRAMS:
        if name.lower() == str(kind).lower():
            return name
    raise ValueError(f"There is no backup diagram of {kind!r}. Choose from: {', '.join(DIAGRAMS)}.")


def _tree(ax: Axes, levels: list[Level], step: float) -> None:
    _draw.bare(ax, (-HALF_WIDTH, -HEIGHT - 0.35), (HALF_WIDTH, 0.35))
    above, width = np.zeros((1, 2)), 3.6  # the nodes of the last row, and the room under each
    _nodes(ax, levels[0], above)
    for last, level in zip(levels, levels[1:], strict=False):
        width /= level.branches
        across = width * (np.arange(level.branches) - (level.branches - 1) / 2)
        moves = np.column_stack([across, np.full(level.branches, -step)])
        rays = moves / np.linalg.norm(moves, axis=1, keepdims=True)
        for parent in above:
            for move, ray in zip(moves, rays, strict=True):
                ends = [parent + RADII[last.node] * ray, parent + move - RADII[level.node] * ray]
                ax.plot(*np.transpose(ends), color=INK, lw=1.8, zorder=1)
            if level.by == "max":
                _arc(ax, parent, rays)
        colour = PALETTE["red"] if level.by == "max" else INK
        _label(ax, above[0] + 0.42 * moves[0], level.by, -1, colour)
        above = (above[:, np.newaxis] + moves).reshape(-1, 2)
        _nodes(ax, level, above)


def _nodes(ax: Axes, level: Level, places: np.ndarray) -> None:
    radius = RADII[level.node]
    look: dict[str, Any] = {"ec": INK, "lw": 1.8, "gid": level.node}
    for x, y in places:
        if level.node == "gap":
            ax.plot([x] * 3, y + np.array([-0.15, 0, 0.15]), ".", color=INK, ms=4)
        elif level.node == "terminal":
            corner = (x - radius, y - radius)
            ax.add_patch(Rectangle(corner, 2 * radius, 2 * radius, fc=GREY, **look))
        else:
            face = "white" if level.node == "state" else INK
            ax.add_patch(Circle((x, y), radius, fc=face, **look))
    _label(ax, places[-1] + (radius, 0), level.name, 1, INK)


def _arc(ax: Axes, parent: np.ndarray, rays: np.ndarray) -> None:
    first, last = np.arctan2(rays[[0, -1], 1], rays[[0, -1], 0])
    angles = np.linspace(first, last, 30)
    arc = parent + 0.85 * np.column_stack([np.cos(angles), np.sin(angles)])
    ax.plot(*arc.T, color=PALETTE["red"], lw=2.6, gid="max")


def _label(ax: Axes, xy: np.ndarray, text: str, side: int, colour: str) -> None:
    """Write to the right of a point (side 1) or to its left (side -1)."""
    if text:
        ax.annotate(
            text,
            (xy[0], xy[1]),
            (7 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            color=colour,
        )
