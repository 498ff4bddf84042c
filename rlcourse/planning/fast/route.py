"""The default route to V*. Each way hands over to the next, if it does not suit the model."""

import numpy as np

from rlcourse.planning.fast import in_place, two_array
from rlcourse.planning.fast.induction import backward_induction
from rlcourse.planning.rounding import attainable
from rlcourse.planning.rows import Rows, advantages
from rlcourse.planning.solution import Estimate, Work


def solve(
    rows: Rows, gamma: float, tol: float, work: Work, base: np.ndarray | None = None
) -> Estimate:
    """Return `base` plus values within tol of V*, as far as rounding allows."""
    if backward_induction(rows, gamma, V := np.zeros(len(rows.first) - 1)):
        V, A, error, rounding = Estimate.after_sweep(rows, gamma, V, 0.0)
        work.sweeps += 2
    else:
        found = two_array.solve(rows, gamma, tol, work)
        if not found.is_settled or (found.error > tol and base is not None):
            base = np.zeros(len(V)) if base is None else base
            return in_place.Search(rows, gamma, work, base, found).solve(tol)
        A, work.sweeps = advantages(rows, gamma, found.V, found.level), work.sweeps + 1
        V, error, rounding = found.V + found.level, found.error, found.rounding
    if base is not None:
        V += base
    if tol < error < np.inf:  # V is out of digits, and lacks the value of its advantages as rewards
        return solve(rows.paying(A), gamma, attainable(tol, 64 * V, gamma), work, V)
    return Estimate(V, A, error, rounding)
