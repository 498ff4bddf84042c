"""Sweeps of one policy's chain, with Anderson's (1965) way to jump ahead.

After a few sweeps, only a few slow patterns of error are left. The last steps show how the change
responds to a move along each, so least squares can find the move that leaves the smallest change.
"""

import numpy as np

from rlcourse._compiled import heed_stop_button, inner_loop, jit
from rlcourse.planning.rows import Index, Rows, expected_value

EPS = float(np.finfo(float).eps)
MEMORY = 8  # steps


@jit
def accelerate(
    chain: Rows,
    gamma: float,
    V: np.ndarray,
    wanted: float,
    in_place: bool,
    relative: bool,
    stride: int,
    steps: int,
    history: np.ndarray,
) -> tuple[int, bool]:
    """Move V towards the chain's values. Return the sweeps made, and whether it got there.

    A step is `stride` sweeps. With `relative`, V is measured from V[0], and settles sooner.
    """
    n, V_new, spare = len(V), np.empty_like(V), np.empty_like(V)
    visits = _visits(chain, gamma) if in_place else np.ones(n)
    moves, responses, change = history[0], history[1], np.empty_like(V)
    overlaps, explained = np.zeros((MEMORY, MEMORY)), np.zeros(MEMORY)
    for step in range(steps):
        _copy(V, V_new)
        rounding = 8 * EPS * largest(V)
        for k in range(stride):
            V_old, V_new, spare = (V_new, V_new, spare) if in_place else (V_new, spare, V_new)
            backwards = in_place and k % 2 == 0
            delta = _sweep(chain, gamma, V_old, V_new, visits, backwards, relative * V_old[0])
            if not delta > max(wanted, rounding):
                _copy(V_new, V)
                return step * stride + k + 1, True
        last, this, known = (step - 1) % MEMORY, step % MEMORY, min(step, MEMORY)
        for s in range(n):
            change[s], V[s] = V_new[s] - V[s], V_new[s]
        if step:
            _add(1.0, V, moves[last])
            _add(1.0, change, responses[last])
            for j in range(known):
                overlaps[j, last] = overlaps[last, j] = _dot(responses[j], responses[last])
                explained[j] += overlaps[j, last]
            explained[last] = _dot(responses[last], change)
            weights = explained.copy()
            _solve(overlaps.copy(), weights)
            for j in range(known):
                _add(-weights[j], moves[j], V)
        for s in range(n):
            moves[this, s], responses[this, s] = -V_new[s], -change[s]
        heed_stop_button()  # type: ignore[call-arg]
    return steps * stride, False


@inner_loop
def _sweep(
    chain: Rows,
    gamma: float,
    V: np.ndarray,
    V_new: np.ndarray,
    visits: np.ndarray,
    backwards: bool,
    base: float,
) -> float:
    """Back up every state, and return the largest residual."""
    n, delta = len(V), 0.0
    for j in range(n):
        s = Index(n - 1 - j if backwards else j)
        residual = chain.r[s] - V[s] + gamma * (expected_value(chain, s, V) - base)
        delta, V_new[s] = max(delta, abs(residual)), V[s] + residual * visits[s]
    return delta


@jit
def _visits(chain: Rows, gamma: float) -> np.ndarray:
    """Count each state's visits in a row, so that one backup can stand for all of them."""
    visits = np.empty(len(chain.r))
    for s in range(Index(len(visits))):
        stay = 0.0
        for k in range(chain.start[s], chain.stop[s]):
            stay += chain.p[k] * (chain.s_next[k] == s)
        visits[s] = 1 / max(1 - gamma * stay, 1e-9)
    return visits


@jit
def largest(x: np.ndarray) -> float:
    """Return the largest size of a number in x, or inf if one is not finite."""
    size, poison = 0.0, 0.0
    for i in range(len(x)):
        size, poison = max(size, abs(x[i])), poison + 0 * x[i]
    return size if poison == 0 else np.inf


@inner_loop
def _solve(A: np.ndarray, b: np.ndarray) -> None:
    """Turn b into x, where A x = b, even if steps are alike. NumPy's is slow to compile."""
    for i in range(len(b)):
        A[i, i] += 1e-12 * A[i, i] + 1e-100
    for i in range(len(b)):
        for j in range(len(b)):
            if j != i and A[i, i] > 0:
                b[j] -= A[j, i] / A[i, i] * b[i]
                _add(-A[j, i] / A[i, i], A[i], A[j])
    for i in range(len(b)):
        b[i] = b[i] / A[i, i] if A[i, i] > 0 else 0


# NumPy's own forms of these would make new arrays, or wait for another core.
@inner_loop
def _copy(x: np.ndarray, y: np.ndarray) -> None:
    for s in range(len(x)):
        y[s] = x[s]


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
