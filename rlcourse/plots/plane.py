"""The car's plane: its rules, values, policies and drives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon, Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rlcourse import _settings, car
from rlcourse.car import rules
from rlcourse.car.scoring import check_made_for_the_car
from rlcourse.model import FiniteMDP
from rlcourse.plots import _draw, _inputs, _legends, _text
from rlcourse.plots.style import DANGER, FLOOR, GREY, INK, PALETTE, axes_or_new

DIAMOND = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
PIXELS, MAX_ARROWS_ACROSS = 160, 21
# How a drive can end: its colour, line style and last marker.
ENDINGS = {
    "reached the goal": (PALETTE["blue"], "-", ""),
    "crashed": (PALETTE["red"], "--", "X"),
    "out of time": (INK, ":", "s"),
}


def car_world(*, ax: Axes | None = None, title: str | None = None) -> Axes:
    """Draw the plane with its goal, its crash edge, the square of starts and the rewards."""
    ax = axes_or_new(ax, 5.8, 5.8)
    _scenery(ax, rules.BOUND + 1)
    notes = {
        (0, 3.5): f"goal {rules.GOAL_REWARD:+g}",
        (0, -7.8): "starts",
        (0, 12): f"step {rules.STEP_REWARD:g}",
        (13.5, 19): f"crash {rules.CRASH_REWARD:g}",
    }
    for spot, note in notes.items():
        _text.write(ax, spot, note.replace("-", "−"), 2.7, keep=True)
    return _text.finish(ax, title, "The car's world", "x", "y")


def car_values(
    source: Any,
    *,
    reach: float = rules.START_RANGE,
    label: str = "value",
    diverging: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: Any = None,
    colorbar: bool = True,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Colour the plane, out to `reach`, by an agent's values or by any function of points [n, 2].

    The function gives one number per point, or Q [n, 5], of which the largest is shown.
    `diverging` centres the colours on 0, for errors with a sign.
    """
    reach = _settings.positive("reach", reach)
    check_made_for_the_car(source)
    function = getattr(source, "q_values", source)
    if not callable(function):
        raise TypeError("car_values needs an agent, or a function from points [n, 2] to values.")
    # x and y are sampled a little apart, so that no point falls on a jump in the exact values.
    edges, step = np.linspace(-reach, reach, PIXELS + 1, retstep=True)
    points = _mesh(edges[:-1] + 0.45 * step, edges[:-1] + 0.52 * step)
    inside = ~rules.crashed(points)
    n = int(inside.sum())
    found = _inputs.numbers("The values", function(points[inside].astype(np.float32)))
    if found.shape not in ((n,), (n, len(rules.MOVES))):
        raise ValueError(
            f"For {n} points the function must give V of shape ({n},) or Q of shape ({n}, 5), "
            f"but it gave shape {found.shape}."
        )
    values = np.full(len(points), np.nan)
    values[inside] = found if found.ndim == 1 else found.max(axis=1)
    if diverging:
        given = [end for end in (vmin, vmax) if end is not None]
        largest = np.abs(given or values[np.isfinite(values)]).max(initial=0) or 1
        vmin, vmax = -largest if vmin is None else vmin, largest if vmax is None else vmax
        cmap = cmap or "RdBu_r"
    ax = axes_or_new(ax, 6.2, 5)
    bar, extent = label if colorbar else None, (-reach, reach, -reach, reach)
    _draw.heatmap(
        ax, values.reshape(PIXELS, -1), vmin, vmax, cmap, bar, extent=extent, origin="lower"
    )
    _scenery(ax, reach, filled=False)
    if not np.isfinite(values[inside]).all():
        _text.write(ax, (0, reach / 2), "grey:\nnot a finite number", reach / 5.5, keep=True)
    return _text.finish(ax, title, label[:1].upper() + label[1:] + " over the plane", "x", "y")


def car_policy(
    policy: Any,
    *,
    mark_wrong: bool = False,
    batched: bool = False,
    reach: float = rules.START_RANGE,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw a policy's action at whole-number points, as an arrow, or as a dot for "stay".

    `mark_wrong` boxes each action that does not begin a shortest drive.
    """
    reach = min(_settings.positive("reach", reach), rules.BOUND)
    ax = axes_or_new(ax, 5.8, 6.2 if mark_wrong else 5.8)
    step = 1 if reach <= MAX_ARROWS_ACROSS // 2 and min(_draw.room(ax)) >= 170 else 2
    side = step * np.arange(-(reach // step), reach // step + 1)
    points = _mesh(side, side)
    points = points[~rules.crashed(points) & ~rules.in_goal(points)]
    if len(points) == 0:
        raise ValueError(f"reach must be at least 2 to see beyond the goal, but it is {reach}.")
    actions = car.actions_of(policy, points, batched=batched)
    wrong = ~car.optimal_actions(points)[np.arange(len(points)), actions] & mark_wrong
    _scenery(ax, reach + 0.7 * step)
    _field(ax, points[~wrong], actions[~wrong], step, PALETTE["blue"], "policy")
    _field(ax, points[wrong], actions[wrong], step, INK, "wrong")
    for corner in points[wrong] - 0.46 * step:
        ax.add_patch(Rectangle(corner, 0.92 * step, 0.92 * step, fc=PALETTE["orange"], lw=0))
    if mark_wrong:
        key = Rectangle((0, 0), 1, 1, fc=PALETTE["orange"])
        note = f"wrong action: {wrong.sum()} of {len(points)}"
        _legends.below(ax, [(key, note)], tally=True, handlelength=0.8)
    return _text.finish(ax, title, "The action at each point", "x", "y")


def car_drives(
    drives: Sequence[car.Drive],
    *,
    reach: float | None = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw drives from `car.drives`. A dot marks each start; the legend counts how they ended."""
    drives = [drives] if isinstance(drives, car.Drive) else drives
    if not isinstance(drives, Sequence) or not all(isinstance(d, car.Drive) for d in drives):
        raise TypeError("car_drives needs the list that car.drives(policy, starts) returns.")
    if reach is None:
        reach = max([rules.START_RANGE, *(np.abs(drive.path).max() for drive in drives)]) + 1.2
    reach = _settings.positive("reach", reach)
    ax = axes_or_new(ax, 5.8, 6.2)
    _scenery(ax, reach)
    endings, entries = [ending_of(drive) for drive in drives], []
    width = 2 if len(drives) <= 40 else 0.7
    for ending, (colour, dashes, marker) in ENDINGS.items():
        paths = [drive.path for drive, end in zip(drives, endings, strict=True) if end == ending]
        if paths:
            ax.add_collection(LineCollection(paths, colors=colour, ls=dashes, lw=width, gid=ending))
            starts, ends = np.transpose([path[[0, -1]] for path in paths], (1, 2, 0))
            ax.plot(*starts, "o", color=colour, ms=3 * width)
            ax.plot(*ends, ls="", marker=marker, color=colour, mec="white", ms=5 + 3 * width)
            key = Line2D([], [], color=colour, ls=dashes, marker=marker, ms=8, lw=2)
            entries.append((key, f"{ending}: {len(paths)}"))
    if entries:
        _legends.below(ax, entries, tally=True)
    return _text.finish(ax, title, "Test drives", "x", "y")


def on_lattice(ax: Axes, mdp: FiniteMDP, V: np.ndarray, chosen: np.ndarray, scale: tuple) -> None:
    """Draw the values and chosen actions of the lattice car, for `value_map`."""
    points = _inputs.model(mdp).points
    values = np.where(mdp.terminal, np.nan, V)
    (left, bottom), (right, top) = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
    side = round(len(points) ** 0.5)
    vmin, vmax, cmap, bar = scale
    image = _draw.heatmap(
        ax, values.reshape(side, side), vmin, vmax, cmap, bar, extent=(left, right, bottom, top)
    )
    image.set_cmap(image.cmap.with_extremes(bad="white"))
    _scenery(ax, rules.BOUND, filled=False)
    kept = (np.floor(points) % 2 == 0).all(axis=1) & ~rules.in_goal(points)
    s, a = np.nonzero(chosen & kept[:, np.newaxis])
    if len(s):
        moves, inks = rules.MOVES[a], _draw.ink_on(image, values[s])
        _draw.arrows(ax, points[s], 1.1 * moves, 0.17, inks, "policy")


def ending_of(drive: car.Drive) -> str:
    if drive.reached_goal:
        return "reached the goal"
    return "crashed" if rules.crashed(drive.path[-1]) else "out of time"


def _mesh(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2).astype(float)


def _field(
    ax: Axes, points: np.ndarray, actions: ArrayLike, step: float, ink: str, gid: str
) -> None:
    moves = 0.78 * step * rules.MOVES[np.asarray(actions)]
    going = moves.any(axis=1)
    _draw.arrows(ax, (points - moves / 2)[going], moves[going], 0.12 * step, ink, gid)
    ax.plot(*points[~going].T, "o", color=ink, ms=3.5, gid=f"{gid} stays")


def _scenery(ax: Axes, reach: float, filled: bool = True) -> None:
    """Draw the crash edge, the square of starts and the goal; over a heatmap, as outlines."""
    edge, goal, half = (
        DIAMOND * rules.CRASH_DISTANCE,
        DIAMOND * rules.GOAL_DISTANCE,
        rules.START_RANGE,
    )
    wide = reach > half + 1
    if filled:
        ax.set_facecolor(DANGER if wide else FLOOR)
    ax.add_patch(Polygon(edge, fill=filled, fc=FLOOR, ec=PALETTE["red"] if wide else "none", lw=2))
    if wide:
        ax.add_patch(Rectangle((-half, -half), 2 * half, 2 * half, fill=False, ec=GREY, ls="--"))
    if not filled:  # dark inside white shows on any colour
        ax.add_patch(Polygon(goal, fill=False, ec="white", lw=3.5, zorder=4))
    ax.add_patch(Polygon(goal, fill=filled, fc=PALETTE["green"], ec=INK, lw=1.3, zorder=4))
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.spines[:].set_visible(False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(
            MaxNLocator(5 if min(_draw.room(ax)) > 200 else 3, steps=[1, 2, 5, 10])
        )
