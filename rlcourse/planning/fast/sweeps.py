"""Sweeps of one policy's chain. Each call returns the residual that its last sweep met."""

from typing import Any

import numpy as np

from rlcourse._compiled import inner_loop, jit
from rlcourse.planning.rows import Index, Rows, expected_value


@jit
def relative_sweeps(chain: Rows, gamma: float, V: Any, V_new: Any, sweeps: int) -> float:
    """Sweep with two arrays, ignoring any change that all states share, for that settles last."""
    source, spare = V, np.empty_like(V)
    for k in range(sweeps - 1, 0, -1):
        target = spare if k % 2 else V_new
        _sweep(chain, gamma, source, target, None, False)
        source = target
    low, high = _sweep(chain, gamma, source, V_new, None, False)
    shared = _mean_change(V, V_new)
    for s in range(len(V)):
        V_new[s] -= shared
    return (high - low) / 2


@jit
def in_place_sweeps(chain: Rows, gamma: float, V: Any, visits: Any, sweeps: int) -> float:
    """Sweep back and forth, for we do not know which way the chain flows."""
    for k in range(sweeps - 1, 0, -1):
        _sweep(chain, gamma, V, V, visits, k % 2 == 1)
    low, high = _sweep(chain, gamma, V, V, visits, False)
    return max(high, -low)


@jit
def visits_in_a_row(chain: Rows, gamma: float) -> np.ndarray:
    """Count each state's visits until it is left, so that one backup can stand for all of them."""
    visits = np.empty(len(chain.r))
    for s in range(Index(len(visits))):
        visits[s] = 1 / max(1 - gamma * _chance_of_staying(chain, s), 1e-9)
    return visits


@inner_loop
def _chance_of_staying(chain: Rows, s: int) -> float:
    stay = 0.0
    for k in range(Index(chain.start[s]), Index(chain.stop[s])):
        stay += chain.p[k] if chain.s_next[k] == np.uint32(s) else 0.0
    return stay


@inner_loop
def _sweep(
    chain: Rows, gamma: float, V: Any, V_new: Any, visits: Any, backwards: bool
) -> tuple[float, float]:
    n, low, high = len(V), np.inf, -np.inf
    for j in range(n):
        s = Index(n - 1 - j if backwards else j)
        q = chain.r[s] + gamma * expected_value(chain, s, V)
        low, high = min(low, q - V[s]), max(high, q - V[s])
        V_new[s] = q if visits is None else V[s] + (q - V[s]) * visits[s]
    return low, high


@inner_loop
def _mean_change(V: np.ndarray, V_new: np.ndarray) -> float:
    total = 0.0
    for s in range(len(V)):
        total += V_new[s] - V[s]
    return total / len(V)
