"""A callback's results, {step: value}, as curves over steps."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np

STEPS = ".steps"  # the result "score.steps" is the x axis of the result "score"


def is_snapshots(value: Any) -> bool:
    keys = value if isinstance(value, Mapping) else ()
    return bool(keys) and all(isinstance(key, int | np.integer) for key in keys)


def as_curves(name: str, snapshots: Mapping[int, Any]) -> dict[str, list[Any]]:
    """Return one curve, or one for each field where the values are dicts or scorecards."""
    steps = sorted(snapshots)
    points = [vars(snapshots[t]) if is_dataclass(snapshots[t]) else snapshots[t] for t in steps]
    curves = {name: points}
    if all(isinstance(point, Mapping) for point in points):
        if any(point.keys() != points[0].keys() for point in points):
            raise TypeError("The callback must return the same names at every step.")
        prefix = "" if name == "snapshots" else f"{name}."
        curves = {f"{prefix}{key}": [point[key] for point in points] for key in points[0]}
    return curves | {name + STEPS: steps for name in curves}


def on_shared_steps(runs: Sequence[Mapping[int, Any] | None]) -> tuple[np.ndarray, np.ndarray]:
    """Return (the steps that all runs have, values [seed, step]). None is a run that failed."""
    finished = [run for run in runs if run is not None]
    steps = sorted(set(finished[0]).intersection(*finished))
    if len(steps) < min(2, max(map(len, finished))):
        raise ValueError(
            "The runs' snapshots were taken at different steps. Give every run the same "
            "total_steps and callback_every."
        )
    try:
        values = [[np.nan if run is None else float(run[t]) for t in steps] for run in runs]
    except (TypeError, ValueError):
        raise ValueError("A curve needs snapshots that are one number each.") from None
    return np.array(steps), np.array(values)
