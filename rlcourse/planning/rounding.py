"""The limits of floating point."""

import numpy as np

from rlcourse._compiled import jit

EPS = float(np.finfo(float).eps)
TOO_LARGE = "The values are too large for floating point. Scale the rewards down."
TOO_LONG = "Episodes last so long that rounding hides which action is best. Use a smaller gamma."


@jit
def largest(x: np.ndarray) -> float:
    """Return the largest size of a number in x, or NaN if one is NaN."""
    bits, top = x.view(np.int64), np.zeros(1, np.int64)
    for i in range(len(bits)):  # less the sign, the bits are in the same order, and vectorise
        top[0] = max(top[0], bits[i] & (2**63 - 1))
    return top.view(np.float64)[0]


def checked_size(V: np.ndarray) -> float:
    """Return the largest size of a value, unless one has overflowed."""
    if not (size := largest(V)) < np.inf:
        raise OverflowError(TOO_LARGE)
    return size


def attainable(tol: float, V: np.ndarray, gamma: float) -> float:
    """Widen tol, if not even V plus a second array of last digits could be sure to keep it."""
    return max(tol, 2 * EPS**2 * largest(V) * gamma / (1 - gamma))
