"""The chain of a policy that changes from round to round.

Short rows are kept side by side, where sweeps are quick, and only the new ones are copied.
"""

from typing import Any

import numpy as np

from rlcourse._compiled import jit
from rlcourse.planning.rows import Index, Rows, rows_of

LONG = 16  # entries, from which on a row is as quick to read wherever it lies
NEGLIGIBLE = 1e-21  # a chance that evaluation may leave out, provided that greedy sweeps see it


@jit
def room_for_chain(rows: Rows) -> tuple[np.ndarray, ...]:
    """Return the arrays that `follow` fills, with room for each state's longest row."""
    n = len(rows.first) - 1
    states, start = np.empty(n + 1, np.uint32), np.zeros(n + 1, np.uint32)
    taken, stop = np.empty(n, np.uint32), np.empty(n, np.uint32)
    for s in range(n + 1):
        states[s] = s
    for s in range(n):
        longest, taken[s] = Index(0), len(rows.r)  # no row has this number
        if len(rows.r) > n and rows.size <= LONG * len(rows.r):
            for i in rows_of(rows, s):
                longest = max(longest, Index(rows.stop[i] - rows.start[i]))
        start[s + 1] = start[s] + longest
    s_next, p = np.empty(start[n], np.uint32), np.empty(start[n])
    return states, taken, np.empty(n), np.empty(n), start[:n], stop, s_next, p


@jit
def follow(rows: Rows, policy: Any, negligible: float, room: Any) -> tuple[Any, int, bool]:
    """Put the policy's chain in the last one's place. Return its arrays, size, and if it is new.

    They are not yet `Rows`, since Numba can crash if Ctrl-C comes as it returns a named tuple.
    Long rows stay in the model, less any `negligible` chances at their ends, as in a bell curve.
    """
    states, taken, r, end, start, stop, s_next, p = room
    size, changed = 0, False
    for s in range(len(policy)):
        if taken[s] != policy[s]:
            i, changed = policy[s], True
            taken[s], r[s], end[s] = i, rows.r[i], rows.end[i]
            a, b = Index(rows.start[i]), Index(rows.stop[i])
            if len(p):
                stop[s] = start[s] + b - a
                for k in range(b - a):
                    s_next[start[s] + k], p[start[s] + k] = rows.s_next[a + k], rows.p[a + k]
            else:
                while a < b and rows.p[a] < negligible:
                    a += Index(1)
                while a < b and rows.p[b - Index(1)] < negligible:
                    b -= Index(1)
                start[s], stop[s] = a, b
        size += int(stop[s] - start[s])
    to, chances = s_next if len(p) else rows.s_next, p if len(p) else rows.p
    return (states, taken, r, end, start, stop, to, chances), size, changed
