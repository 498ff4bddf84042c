"""Sort continuous observations into bins, so that a table can hold them."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import DiscretizeObservation, TransformObservation

from rlcourse import _settings
from rlcourse.model.live import as_env

UNBOUNDED = 1e30  # many environments write the largest float32 for infinity


def binned(env: Any, bins: Any, *, low: Any = None, high: Any = None) -> DiscretizeObservation:
    """Wrap an environment, or an id, so that it shows only which bin its observation is in.

    Each axis is cut into `bins` equal parts from `low` to `high`, by default the space's bounds.
    All three take one number, or one for each axis. A point outside joins the nearest bin.
    """
    env = as_env(env)
    if not isinstance(space := env.observation_space, Box):
        raise ValueError(f"Only Box observations can be binned, but these are {space}.")
    low, high = (space.low if low is None else low), (space.high if high is None else high)
    if any(np.size(given) not in (1, space.low.size) for given in (bins, low, high)):
        raise ValueError(f"bins, low and high each take one number or {space.low.size}.")
    bins, low, high = (np.resize(given, space.low.size) for given in (bins, low, high))
    if not ((low > -UNBOUNDED) & (low <= high) & (high < UNBOUNDED)).all():
        raise ValueError(f"Bins need a finite range, not {low} to {high}. Give low= and high=.")
    within = TransformObservation(
        env, np.ravel, Box(low.astype(float), high.astype(float), dtype=np.float64)
    )
    return DiscretizeObservation(within, tuple(_settings.count("bins", n) for n in bins.tolist()))
