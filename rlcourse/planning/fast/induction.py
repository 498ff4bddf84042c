"""Backward induction: where no state can be returned to, one backup of each is enough."""

import numpy as np

from rlcourse._compiled import inner_loop, jit
from rlcourse.planning.rows import Index, Rows, rows_of

NEW, WAITING, DONE = 0, 1, 2


@jit
def backward_induction(rows: Rows, gamma: float, V: np.ndarray) -> bool:
    """Back up each state into V, all 0 so far, after those that it leads to. Say if that worked.

    The search is depth first, and gives up at the first cycle, which most models show at once.
    """
    n_states = len(V)
    status, path = np.full(n_states, NEW, np.uint8), np.empty(n_states, np.uint32)
    entry = rows.start[rows.first[:-1]]  # where each state's search has got to
    for first in range(n_states):
        path[0], depth = first, int(status[first] == NEW)
        while depth:
            s = path[depth - 1]
            status[s] = DONE  # for now, since staying is no cycle
            k, stop = Index(entry[s]), Index(rows.stop[rows.first[s + 1] - 1])
            while k < stop and status[rows.s_next[k]] == DONE:
                k += Index(1)
            if k == stop:
                V[s], depth = _best_value(rows, gamma, V, s), depth - 1
            elif status[rows.s_next[k]] == WAITING:
                return False
            else:
                status[s], entry[s], path[depth], depth = WAITING, k, rows.s_next[k], depth + 1
    return True


@inner_loop
def _best_value(rows: Rows, gamma: float, V: np.ndarray, s: int) -> float:
    """An action that may stay in s is repeated until it leaves: a geometric series."""
    best, ending = -np.inf, 1 - gamma
    for i in rows_of(rows, s):
        onward, leaving = 0.0, rows.end[i]
        for k in range(rows.start[i], rows.stop[i]):
            onward += rows.p[k] * V[rows.s_next[k]]
            leaving += rows.p[k] * (rows.s_next[k] != s)
        best = max(best, (rows.r[i] + gamma * onward) / (ending + gamma * leaving))
    return best
