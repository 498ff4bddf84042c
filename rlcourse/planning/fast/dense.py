"""Small dense equations. NumPy's forms are slow to compile, and may wait for another core."""

import numpy as np

from rlcourse._compiled import inner_loop


@inner_loop
def solve(A: np.ndarray, x: np.ndarray) -> None:
    """Fill in x so that A[:, 1:] @ x is A[:, 0], using A up. Of a larger A, the corner counts.

    This is Gaussian elimination, last unknown first. An unknown that is not needed gets 0.
    """
    for i in range(len(x) - 1, -1, -1):
        for j in range(i):
            if A[j, i + 1] and A[i, i + 1] > 0:
                add(-A[j, i + 1] / A[i, i + 1], A[i, : i + 1], A[j])
    for i in range(len(x)):
        x[i] = (A[i, 0] - dot(A[i, 1 : i + 1], x)) / A[i, i + 1] if A[i, i + 1] > 0 else 0


@inner_loop
def add(weight: float, x: np.ndarray, y: np.ndarray) -> None:
    for s in range(len(x)):
        y[s] += weight * x[s]


@inner_loop
def dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for s in range(len(x)):
        total += x[s] * y[s]
    return total
