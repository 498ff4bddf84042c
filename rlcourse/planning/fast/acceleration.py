"""Anderson's (1965) way to speed up an iteration by jumping ahead.

After a few steps, only a few slow patterns of error are left. The last steps show how the change
responds to a move along each, so least squares can find the move that leaves the smallest change.
"""

from typing import Any

import numpy as np

from rlcourse._compiled import inner_loop, jit
from rlcourse.planning.fast import dense
from rlcourse.planning.rows import Rows, cost

MEMORY = 8  # the steps that a jump learns from
JUMP = 12  # what a jump costs, in entries per state


@inner_loop
def sweeps_per_jump(chain: Rows) -> int:
    """Return the sweeps that cost as much as a jump."""
    return max(JUMP * len(chain.r) // cost(chain), 1)


@jit
def new_history(n_states: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Make room for that many of the last steps, and for their equations."""
    return np.empty((2, steps + 1, n_states)), np.empty((2, steps, steps + 1))


@jit
def jump(V: Any, V_new: Any, step: int, unit: float, endless: bool, history: Any) -> None:
    """Step number `step` led from V to V_new, by some `unit`s. Put the next guess into V.

    An `endless` model ignores a change that all states share, for that settles last.
    """
    past, normal = history
    m, scale = len(past[0]) - 1, 1 / unit
    if endless:
        _remove_mean_change(V, V_new)
    this, known = (step - 1) % m, min(step, m)
    move, response, last_V, last_change = past[0, this], past[1, this], past[0, m], past[1, m]
    for s in range(len(V)):
        change = (V_new[s] - V[s]) * scale
        move[s], response[s] = (V_new[s] - last_V[s]) * scale, change - last_change[s]
        last_change[s] = change
    for s in range(len(V)):
        V[s] = last_V[s] = V_new[s]
    equation, solved = normal[0], normal[1]
    for j in range(known):  # the normal equations, whose column 0 is the right-hand side
        equation[j, this + 1] = equation[this, j + 1] = dense.dot(past[1, j], response)
        equation[j, 0] += equation[j, this + 1]
    equation[this, 0] = dense.dot(response, last_change)
    for j in range(known):
        for k in range(known + 1):
            solved[j, k] = equation[j, k] * (1 + 1e-12 * (k == j + 1))  # in case steps are alike
    weights = np.empty(known)
    dense.solve(solved, weights)
    for j in range(known):
        dense.add(-unit * weights[j], past[0, j], V)


@inner_loop
def _remove_mean_change(V: np.ndarray, V_new: np.ndarray) -> None:
    total = 0.0
    for s in range(len(V)):
        total += V_new[s] - V[s]
    for s in range(len(V)):
        V_new[s] -= total / len(V)
