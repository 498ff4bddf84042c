"""Lay out and draw a directed graph of states. Neighbours lie about two units apart."""

import textwrap
from collections.abc import Collection
from itertools import permutations

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist, pdist

from rlcourse.plots import _draw, _text
from rlcourse.plots.style import FLOOR, GOAL, GREY, INK, PALETTE

Edge = tuple[int, int]
MAX_STATES, MAX_ARROWS, MAX_LABELS = 300, 3000, 70
RADIUS, LOOP = 0.36, 0.3
FEW_STATES = 30
ALONG = np.linspace(0, 1, 120)[:, np.newaxis]  # where an arrow is sampled


def check_size(states: int, arrows: int = 0) -> None:
    if states > MAX_STATES or arrows > MAX_ARROWS:
        size = f"{states:,} states" if states > MAX_STATES else f"{arrows:,} arrows"
        raise ValueError(
            f"A graph of {size} cannot be read; the limit is {MAX_STATES} states and "
            f"{MAX_ARROWS:,} arrows. q_matrix and value_map draw problems of any size."
        )


def arrange(n: int, edges: Collection[Edge]) -> np.ndarray:
    """Place n states so that their distances follow the fewest moves between them."""
    if n <= 2:
        return np.array([(0, 0), (2.6, 0)])[:n]
    joined = np.zeros((n, n))
    joined[tuple(np.transpose(list(edges)))] = 1
    moves = csgraph.shortest_path(joined, directed=False, unweighted=True)
    moves[np.isinf(moves)] = moves[np.isfinite(moves)].max() / 2 + 1.5  # sealed parts stay near
    xy = _from_a_circle(moves) if n <= FEW_STATES else _from_a_projection(moves)
    xy *= 2.4 * np.mean(moves[np.triu_indices(n, 1)]) / pdist(xy).mean()
    for _ in range(60):  # push apart any states that crowd each other
        lengths = cdist(xy, xy) + 1e-9
        xy += 0.3 * _laplacian(np.maximum(1.9 - lengths, 0) / lengths) @ xy
    xy -= xy.mean(axis=0)
    xy = xy @ np.linalg.svd(xy, full_matrices=False)[2].T  # the long way lies across the page
    return xy * np.where(xy[0] > 1e-6, -1, 1)


def _from_a_circle(moves: np.ndarray) -> np.ndarray:
    """Kamada and Kawai's layout. A long chain would take thousands of steps to uncurl."""
    distances = {s: dict(enumerate(row)) for s, row in enumerate(moves)}
    graph = nx.empty_graph(len(moves))
    return np.array(list(nx.kamada_kawai_layout(graph, dist=distances).values()))


def _from_a_projection(moves: np.ndarray) -> np.ndarray:
    """Lower the same stress by majorisation, from classical multidimensional scaling."""
    n = len(moves)
    centring = np.eye(n) - 1 / n
    variances, axes = np.linalg.eigh(-centring @ moves**2 @ centring / 2)
    xy = axes[:, -2:] * np.sqrt(np.abs(variances[-2:]))
    # States with the same neighbours project to one spot, and would never part.
    xy += 0.05 * np.column_stack([np.cos(np.arange(n)), np.sin(np.arange(n))])
    nearness = 1 / (moves + np.eye(n))
    inverse = np.linalg.inv(_laplacian(nearness**2) + 1 / n)
    for _ in range(150):
        xy = inverse @ (_laplacian(nearness / (cdist(xy, xy) + 1e-9)) @ xy)
    return xy


def _laplacian(weights: np.ndarray) -> np.ndarray:
    """Return L such that (L @ xy)[s] sums weights[s, other] * (xy[s] - xy[other])."""
    L = -weights
    np.fill_diagonal(L, 0)
    np.fill_diagonal(L, -L.sum(axis=1))
    return L


def draw(
    ax: Axes,
    xy: np.ndarray,
    names: dict[int, str],
    edges: dict[Edge, str],
    bold: Collection[Edge] = (),
    goals: Collection[int] = (),
    agent: int | None = None,
    along: bool = False,
    ringed: str = GOAL,
) -> None:
    """Draw the named states and the labelled edges. `along` sets labels beside their arrows."""
    names = {s: textwrap.fill(name, 10, break_long_words=False) for s, name in names.items()}
    half = np.array(
        [np.clip(0.17 * max(map(_text.ems, names.values())) + 0.1, RADIUS, 0.75), RADIUS]
    )
    lines = {edge: _line(xy, edge, edges, half) for edge in edges}
    spots = {e: _label_spot(xy, e, lines[e], text, along) for e, text in edges.items() if text}
    if along and any(edges.values()):
        _spread(spots, lines)
    drawn = np.vstack([xy[list(names)] - half, xy[list(names)] + half, *lines.values()])
    labelled = np.array([spot for spot, _ in spots.values()]).reshape(-1, 2)
    margin = np.array([0.15 * max(map(_text.ems, edges.values()), default=0), 0.25])
    drawn = np.vstack([drawn, labelled - margin, labelled + margin])
    _draw.bare(ax, drawn.min(axis=0) - 0.12, drawn.max(axis=0) + 0.12)
    unit = min(_draw.room(ax) / np.ptp(drawn, axis=0))  # points per unit
    width = float(np.clip(unit / 32, 0.5, 1.8))

    plain = [line for edge, line in lines.items() if edge not in bold]
    _draw.curved_arrows(ax, plain, 0.18, GREY, width, "edges")
    _draw.curved_arrows(ax, [lines[e] for e in bold], 0.25, PALETTE["red"], 2.2 * width, "bold")
    for s, name in names.items():
        face = PALETTE["blue"] if s == agent else ringed if s in goals else FLOOR
        # add_patch would trace each outline, to widen limits that are already set.
        ax.add_artist(Ellipse(xy[s], *2 * half, fc=face, ec=INK, lw=width, zorder=4))
        if s in goals:
            ax.add_artist(Ellipse(xy[s], *2 * half - 0.12, fill=False, lw=width / 2, zorder=4))
        em = min(0.4 / (1 + 0.5 * name.count("\n")), 1.65 * half[0] / _text.ems(name))
        ink = "white" if s == agent else INK
        _text.write(ax, xy[s], name, em, keep=len(names) <= 30, color=ink)
        if len(names) > 30 and unit * em < _text.SMALLEST and (s == agent or [s] == goals):
            pointer = {"arrowstyle": "-", "color": INK}  # too small to find without one
            ax.annotate(
                name, xy[s], (0, 22), textcoords="offset points", ha="center", arrowprops=pointer
            )
    for edge, text in edges.items():
        if text:
            spot, angle = spots[edge]
            box = None if along else {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none"}
            weight = "bold" if edge in bold else "normal"
            _text.write(
                ax,
                spot,
                text,
                0.29 if along else 0.31,
                largest=18,
                keep=True,
                bbox=box,
                rotation=angle,
                rotation_mode="anchor",
                weight=weight,
                gid=f"{edge[0]}->{edge[1]}",
            )


def _spread(spots: dict[Edge, tuple[np.ndarray, float]], lines: dict[Edge, np.ndarray]) -> None:
    """Slide each label that touches another along its own arrow, away from that one."""
    for edge, other in permutations(spots, 2):
        (spot, slope), chord = spots[edge], lines[edge][-1] - lines[edge][0]
        gap = spot - spots[other][0]
        if edge[0] != edge[1] and np.linalg.norm(gap) < 0.6:
            spots[edge] = spot + 0.2 * np.sign(gap @ chord) * chord, slope


def _line(xy: np.ndarray, edge: Edge, edges: Collection[Edge], half: np.ndarray) -> np.ndarray:
    """Trace an arrow from the rim of one state to the rim of the next."""
    s, s_next = edge
    t = ALONG
    if s == s_next:
        angle = _free_angle(xy, s, edges)
        turn = angle + np.pi - 2 * np.pi * t
        centre = xy[s] + (half + 0.6 * LOOP) * [np.cos(angle), np.sin(angle)]
        line = centre + LOOP * np.hstack([np.cos(turn), np.sin(turn)])
    else:
        step = xy[s_next] - xy[s]
        left = np.array([-step[1], step[0]]) / np.linalg.norm(step)
        straight = xy[s] + t * step
        blocked = (cdist(straight[::4], np.delete(xy, edge, axis=0)) < RADIUS + 0.05).any()
        bow = 0.8 if blocked else 0.26 if (s_next, s) in edges else 0
        line = straight + 4 * t * (1 - t) * bow * left
    rim = half + 0.03
    clear = cdist(xy[[s, s_next]] / rim, line / rim).min(axis=0) > 1
    return line[clear] if clear.sum() > 1 else line


def _free_angle(xy: np.ndarray, s: int, edges: Collection[Edge]) -> float:
    """Find the side of a state that is furthest from its arrows, for a loop."""
    neighbours = [a + b - s for a, b in edges if s in (a, b) and a != b]
    taken = np.angle((xy[neighbours] - xy[s]) @ [1, 1j])
    angles = np.pi / 2 + np.arange(16) * np.pi / 8
    nearest = np.cos(angles[:, np.newaxis] - taken).max(axis=1, initial=-1)
    return angles[nearest.round(6).argmin()]


def _label_spot(
    xy: np.ndarray, edge: Edge, line: np.ndarray, text: str, along: bool
) -> tuple[np.ndarray, float]:
    """Return where an arrow's label goes, and its slope in degrees."""
    height = 0.17 * (1 + text.count("\n"))
    if edge[0] == edge[1]:
        tip = line[len(line) // 2]
        out = (tip - xy[edge[0]]) / np.linalg.norm(tip - xy[edge[0]])
        reach = [0.145 * _text.ems(text), height]
        return tip + out * (0.08 + np.abs(out) @ reach), 0
    if not along:
        return line[int(0.45 * len(line))], 0
    dx, dy = (line[-1] - line[0]) / np.linalg.norm(line[-1] - line[0])
    slope = 90 - (90 - round(np.degrees(np.arctan2(dy, dx)))) % 180
    return line[len(line) // 2] + (1.15 * height + 0.06) * np.array([-dy, dx]), slope
