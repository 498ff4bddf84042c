"""How far the values have come, judged from one sweep."""

import numpy as np

from rlcourse._compiled import inner_loop, jit
from rlcourse.planning.rounding import EPS


@inner_loop
def span(low: float, high: float, endless: bool) -> tuple[float, float]:
    """Return the width and the middle of a range that holds all changes from low to high.

    If episodes end, it is centred on no change, so that values which are right stay right.
    """
    return (high - low, low / 2 + high / 2) if endless else (2 * max(high, -low), 0.0)


@inner_loop
def span_of_change(V: np.ndarray, V_new: np.ndarray, endless: bool) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for s in range(len(V)):
        low, high = min(low, V_new[s] - V[s]), max(high, V_new[s] - V[s])
    return span(low, high, endless)


@jit
def is_flat(V: np.ndarray, usual: float) -> bool:
    """Say whether most states still have one value, as they do before word of a reward arrives."""
    alike = 0
    for s in range(len(V)):
        alike += abs(V[s] - usual) <= 32 * EPS * abs(usual)
    return 2 * alike > len(V)


def median(x: np.ndarray) -> float:
    """Estimate it from a sample, since NumPy's own can take longer than a sweep."""
    sample = np.sort(x[:: len(x) // 1000 + 1])
    return sample[len(sample) // 2]
