"""The car's value map and test drives over the course of training."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from rlcourse import car, plots
from rlcourse.car.rules import START_RANGE
from rlcourse.views.player import Player, encoded, png_of

MAX_FRAMES = 40
SIDE = np.linspace(-START_RANGE, START_RANGE, 81)
POINTS = np.stack(np.meshgrid(SIDE, SIDE, indexing="ij"), axis=-1)
ANGLES = np.linspace(0.2, 0.2 + 2 * np.pi, 12, endpoint=False)
STARTS = 9 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


class Snapshot(NamedTuple):
    V: np.ndarray  # at POINTS
    drives: list[car.Drive]  # from STARTS


def car_snapshot(agent: Any, step: int = 0) -> Snapshot:
    """Record an agent's values and twelve greedy drives. It fits `learn(callback=...)`."""
    V = np.max(agent.q_values(POINTS.reshape(-1, 2).astype(np.float32)), axis=1)
    return Snapshot(V.reshape(POINTS.shape[:2]), car.drives(agent, STARTS))


def car_training(snapshots: Mapping[int, Snapshot], *, gamma: float) -> Player:
    """Play {step: snapshot}, such as `history.snapshots`, beside the exact values."""
    if not 0 < len(snapshots) <= MAX_FRAMES:
        raise ValueError(
            f"Give 1 to {MAX_FRAMES} snapshots, not {len(snapshots)}. Make them with "
            "agent.learn(callback=views.car_snapshot, callback_every=...)."
        )
    exact = car.exact_v(POINTS, gamma=gamma)
    scale = {"vmin": min(exact.min(), 0), "vmax": exact.max()}
    pictures = []
    for step, (V, drives) in sorted(snapshots.items()):
        left, middle, right = plots.panels(3, size=(4.5, 4.6))
        learned = RegularGridInterpolator((SIDE, SIDE), V)
        plots.car_values(
            lambda p: car.exact_v(p, gamma=gamma), colorbar=False, ax=left, title="Exact", **scale
        )
        plots.car_values(learned, ax=middle, title=f"Learned, after {step:,} steps", **scale)
        plots.car_drives(drives, reach=START_RANGE + 1, ax=right, title="Greedy drives")
        pictures.append(png_of(left, small=True))
    return Player("The car learns", {"frames": [*map(encoded, pictures)]}, pictures[-1])
