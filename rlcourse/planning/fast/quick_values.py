"""Two ways to evaluate a policy from within compiled code."""

from typing import Any

import numpy as np

from rlcourse._compiled import jit
from rlcourse.planning.fast import dense
from rlcourse.planning.fast.acceleration import MEMORY, jump, new_history, sweeps_per_jump
from rlcourse.planning.fast.measures import span_of_change
from rlcourse.planning.rows import Index, Rows, backup

SWEEPS = 8  # that a round gives to a policy which may soon change


@jit
def rough_values(chain: Rows, gamma: float, V: Any, endless: bool, aim: float, jumps: bool) -> Any:
    """Sweep from V until the changes span less than `aim`. Return the values, and the sweeps."""
    n, unit = len(V), 0.0
    V_new, spare = np.empty(n), np.empty(n)
    history, stride = new_history(n, MEMORY), sweeps_per_jump(chain) if jumps else 1
    for step in range(SWEEPS):
        source = V
        for k in range(stride):
            if k:
                source, V_new, spare = V_new, spare, V_new
            for s in range(Index(n)):
                V_new[s] = backup(chain, s, gamma, source)
        left, _ = span_of_change(source, V_new, endless)
        if not left > aim or (step + 1) * stride >= SWEEPS:
            break
        if jumps:
            unit = unit or left
            jump(V, V_new, step, unit, endless, history)
        else:
            V, V_new = V_new, V
    return V_new, (step + 1) * stride


@jit
def exact_values(chain: Rows, gamma: float) -> np.ndarray:
    """Solve the equations as a dense matrix, which suits only a few states."""
    n = len(chain.r)
    A = np.zeros((n, n + 1))  # r, and then I - gamma * P
    for s in range(n):
        A[s, 0], A[s, s + 1] = chain.r[s], 1
        for k in range(chain.start[s], chain.stop[s]):
            A[s, chain.s_next[k] + 1] -= gamma * chain.p[k]
    V = np.empty(n)
    dense.solve(A, V)
    return V
