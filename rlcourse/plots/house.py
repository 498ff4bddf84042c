"""The architect's plan of the classic house."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Arc, Circle, FancyBboxPatch, Rectangle

from rlcourse.model import FiniteMDP
from rlcourse.plots import _draw, _inputs, _text
from rlcourse.plots.graphs import door_graph, is_classic
from rlcourse.plots.style import FLOOR, GOAL, GREY, INK, PALETTE, axes_or_new

OUTSIDE = 5
# Each room's left, bottom, width and height.
ROOMS: list[tuple[float, ...]] = [
    (0, 3, 3.4, 3),
    (3.4, 3, 3.6, 3),
    (7, 0, 3, 3.6),
    (3.4, 0, 3.6, 3),
    (0, 0, 3.4, 3),
]
CENTRES = np.array([(1.7, 4.7), (5.2, 4.7), (8.7, 1.5), (5.2, 1.5), (1.7, 1.5), (9.1, 4.7)])
PORCH = (1.7, -1.3)  # the outside again, by room 4's door
AROUND = [(10.6, 4.7), (10.6, -1.3)]  # the way from one outer door to the other
# Each door's middle, and the direction in degrees in which it swings open.
DOORS = {
    (0, 4): (1.7, 3, 90),
    (1, 3): (5.2, 3, 90),
    (2, 3): (7, 1.5, 0),
    (3, 4): (3.4, 1.5, 180),
    (1, 5): (7, 4.7, 0),
    (4, 5): (1.7, 0, 270),
}
# Each window's middle, and the direction of its wall.
WINDOWS: list[tuple[float, float, float]] = [
    (1.7, 6, 0),
    (5.2, 6, 0),
    (0, 4.5, 90),
    (0, 1.5, 90),
    (5.2, 0, 0),
    (8.5, 0, 0),
    (10, 1.8, 90),
]
THICK, GAP, BADGE = 0.16, 0.95, 0.5


def floor_plan(
    mdp: FiniteMDP,
    *,
    agent: int | str | None = None,
    route: Sequence[Any] = (),
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw the classic house, with the agent's room or a route through it if given.

    A reward matrix does not say where walls stand, so any other house gets its door graph.
    """
    if not is_classic(mdp):
        return door_graph(mdp, routes=[route], agent=agent, ax=ax, title=title)
    rooms, goal = _inputs.route(mdp, route), _inputs.model(mdp).goal
    here = None if agent is None else _inputs.states(mdp, [agent])[0]
    ax = axes_or_new(ax, 7, 5.2)
    _draw.bare(ax, (-0.9, -2.1), (11.1, 6.8))
    lawn = "#E3F3EC" if goal == OUTSIDE else "#F0F0F0"
    ax.add_patch(FancyBboxPatch((-0.5, -1.7), 11.2, 8.1, "round,pad=0.35", fc=lawn, lw=0))
    _build(ax, goal)
    _walk(ax, rooms)

    for s, spot in [*enumerate(CENTRES), (OUTSIDE, PORCH)]:
        name = textwrap.fill(mdp.state_names[s], 12, break_long_words=False)
        face, ink = (
            (PALETTE["blue"], "white") if s == here and spot is not PORCH else ("white", INK)
        )
        if _text.ems(name) <= 1.3:
            ax.add_patch(Circle((spot[0], spot[1]), BADGE, fc=face, ec=GREY, lw=1, zorder=5))
            _text.write(ax, spot, name, 0.62, largest=24, keep=True, color=ink)
        else:
            box = {"boxstyle": "round,pad=0.25", "fc": face, "ec": GREY}
            em = min(0.5, 2.4 / _text.ems(name))
            _text.write(ax, spot, name, em, keep=True, color=ink, bbox=box)
    note = "outside:\nthe goal" if goal == OUTSIDE else "outside"
    _text.write(ax, (9.1, 5.95), note, 0.5, keep=True, style="italic")
    if goal != OUTSIDE:
        _text.write(ax, CENTRES[goal] + (0.7, 0.8), "goal", 0.5, keep=True, style="italic")
    if here is not None:
        spot = CENTRES[here] + ((0, -0.8) if here == OUTSIDE else (-0.65, 0.85))
        _text.write(ax, spot, "agent", 0.5, keep=True, color=PALETTE["blue"], weight="bold")
    return _text.finish(ax, title, "Five rooms and the outside")


def _build(ax: Axes, goal: int) -> None:
    """Lay the floors, raise the walls, and cut the windows and doors into them."""
    for s, (x, y, width, height) in enumerate(ROOMS):
        ax.add_patch(Rectangle((x, y), width, height, fc=GOAL if s == goal else FLOOR, lw=0))
    for x, y, width, height in ROOMS:
        for side in (0, 1):
            _bar(ax, (x + width / 2, y + side * height), 0, width + THICK, fc=INK, lw=0)
            _bar(ax, (x + side * width, y + height / 2), 90, height + THICK, fc=INK, lw=0)
    for x, y, angle in WINDOWS:
        _bar(ax, (x, y), angle, 1.3, fc="#CFE8F7", ec=INK, lw=0.8)
    for (s, a), (x, y, swing) in DOORS.items():
        _bar(ax, (x, y), swing + 90, GAP, fc=FLOOR, ec=FLOOR, lw=1.5, gid=f"door {s}-{a}")
        out = np.array([np.cos(np.radians(swing)), np.sin(np.radians(swing))])
        hinge = (x, y) + GAP / 2 * np.array([-out[1], out[0]])
        ax.plot(*np.transpose([hinge, hinge + GAP * out]), color=INK, lw=1.6)
        ax.add_patch(Arc(hinge, 2 * GAP, 2 * GAP, theta1=swing - 90, theta2=swing, ec=GREY, lw=0.9))


def _bar(ax: Axes, middle: tuple[float, float], angle: float, length: float, **style: Any) -> None:
    corner = (middle[0] - length / 2, middle[1] - THICK / 2)
    ax.add_patch(Rectangle(corner, length, THICK, angle=angle, rotation_point="center", **style))


def _walk(ax: Axes, rooms: list[int]) -> None:
    """Draw an arrow through each door of a route."""
    legs = []
    for t, (s, a) in enumerate(zip(rooms, rooms[1:], strict=False)):
        ends = [PORCH if {s, a} == {4, OUTSIDE} and r == OUTSIDE else CENTRES[r] for r in (s, a)]
        if s != a:
            legs.append(ends)
        came_from = next((r for r in reversed(rooms[:t]) if r != OUTSIDE), a)
        if s == OUTSIDE != a and came_from != a:
            legs.append([CENTRES[OUTSIDE], *AROUND, PORCH][:: 1 if a == 4 else -1])
    lines = []
    for leg in legs:
        line = np.vstack([np.linspace(p, q, 80) for p, q in zip(leg, leg[1:], strict=False)])
        gaps = np.linalg.norm(line[:, np.newaxis] - line[[0, -1]], axis=-1)
        lines.append(line[gaps.min(axis=1) > BADGE + 0.08])
    _draw.curved_arrows(ax, lines, 0.42, PALETTE["red"], 3.5, "route")
