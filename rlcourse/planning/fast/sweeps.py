"""Sweeps of one policy's chain, in place."""

import numpy as np

from rlcourse._compiled import inner_loop, jit
from rlcourse.planning.rows import Index, Rows, backup


@jit
def sweep_chain(chain: Rows, gamma: float, V: np.ndarray, visits: np.ndarray, sweeps: int) -> float:
    """Sweep back and forth, as the chain may flow either way. Return the last sweep's residual."""
    n, residual = len(V), 0.0
    for k in range(sweeps - 1, -1, -1):
        residual = 0.0
        for j in range(n):
            s = Index(n - 1 - j if k % 2 else j)
            change = backup(chain, s, gamma, V) - V[s]
            residual = max(residual, abs(change))
            V[s] += change * visits[s]
    return residual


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
