"""The greedy sweep: the textbook's, but it also keeps the policy and measures its own progress."""

import numpy as np

from rlcourse._compiled import jit
from rlcourse.planning.rounding import EPS
from rlcourse.planning.rows import Index, Rows, backup, rows_of


@jit
def greedy_sweep(
    rows: Rows,
    gamma: float,
    V: np.ndarray,
    V_new: np.ndarray,
    policy: np.ndarray,
    lead: np.ndarray,
    moved: float,
    order: np.ndarray,
) -> tuple[int, float, float]:
    """Return how many actions changed, and the least and most that V gained.

    An action stays best if it led the others by more than the values have moved since.
    """
    changed, low, high = 0, np.inf, -np.inf
    for s in order:
        choice, present = Index(policy[s]), Index(policy[s])
        if lead[s] > moved:
            best = backup(rows, present, gamma, V)
            lead[s] -= moved
        else:
            best, second = -np.inf, -np.inf
            for i in rows_of(rows, s):
                q = backup(rows, i, gamma, V)
                choice = i if q > best else choice
                best, second = max(best, q), max(second, min(best, q))
            tie = best - 32 * EPS * abs(best)
            if second >= tie and choice != present and backup(rows, present, gamma, V) >= tie:
                choice = present  # a tie leaves the action as it is
            lead[s], policy[s], changed = best - second, choice, changed + (choice != present)
        low, high, V_new[s] = min(low, best - V[s]), max(high, best - V[s]), best
    return changed, low, high
