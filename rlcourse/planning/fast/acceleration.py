"""Anderson's (1965) way to speed up an iteration by jumping ahead.

After a few steps, only a few slow patterns of error are left. The last steps show how the change
responds to a move along each, so least squares can find the move that leaves the smallest change.
"""

from typing import Any

import numpy as np

from rlcourse._compiled import inner_loop, jit


def new_history(n_states: int, steps: int) -> tuple[np.ndarray, ...]:
    """Make room for that many of the last steps."""
    return *np.empty((2, steps, n_states)), *np.empty((2, n_states)), np.zeros((steps, steps + 1))


@jit
def jump(V: np.ndarray, V_new: np.ndarray, step: int, unit: float, history: Any) -> None:
    """Step number `step` led from V to V_new, by some `unit`s. Put the next guess into V."""
    moves, responses, last_V, last_change, equation = history
    this, known, scale = (step - 1) % len(moves), min(step, len(moves)), 1 / unit
    move, response = moves[this], responses[this]
    for s in range(len(V)):
        change = (V_new[s] - V[s]) * scale
        move[s], response[s] = (V_new[s] - last_V[s]) * scale, change - last_change[s]
        last_change[s] = change
    for s in range(len(V)):
        V[s] = last_V[s] = V_new[s]
    for j in range(known):  # the normal equations, whose last column is the right-hand side
        equation[j, this] = equation[this, j] = _dot(responses[j], response)
        equation[j, -1] += equation[j, this]
    equation[this, -1] = _dot(response, last_change)
    solved = equation.copy()
    _solve(solved, known)
    for j in range(known):
        if solved[j, j] > 0:
            _add(-unit * solved[j, -1] / solved[j, j], moves[j], V)


@inner_loop
def _solve(A: np.ndarray, n: int) -> None:
    """Make the first n rows diagonal, even if steps are alike. NumPy's way is slow to compile."""
    for i in range(n):
        A[i, i] *= 1 + 1e-12
    for i in range(n):
        for j in range(n):
            if j != i and A[i, i] > 0:
                _add(-A[j, i] / A[i, i], A[i], A[j])


# NumPy's own forms of these would make new arrays, or wait for another core.
@inner_loop
def _add(weight: float, x: np.ndarray, y: np.ndarray) -> None:
    for s in range(len(x)):
        y[s] += weight * x[s]


@inner_loop
def _dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for s in range(len(x)):
        total += x[s] * y[s]
    return total
