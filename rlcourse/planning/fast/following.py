"""The chain of a policy that changes from round to round."""

from typing import Any

import numpy as np

from rlcourse._compiled import jit
from rlcourse.planning.rows import Index, Rows, read_only, rows_of

LONG = 16  # entries, from which on a row is as quick to read wherever it lies


class Follower:
    """Keeps short rows side by side, where sweeps are quick, and copies only the new ones.

    Long rows stay in the model, less any `negligible` chances at their ends, as in a bell curve.
    """

    def __init__(self, rows: Rows, negligible: float) -> None:
        n, copies = len(rows.first) - 1, len(rows.r) >= len(rows.first)
        copies = copies and rows.size <= LONG * len(rows.r)
        start = _room_for_any_row(rows) if copies else np.zeros(n + 1, "u4")
        source = np.full(n, len(rows.r), "u4")  # no row has this number
        columns = source, np.empty(n), np.empty(n), start[:-1], np.empty(n, "u4")
        entries = np.empty(start[-1], "u4"), np.empty(start[-1])
        self.arguments = copies, negligible, columns + entries
        columns += entries if copies else (rows.s_next, rows.p)
        self.views = [*map(read_only, (np.arange(n + 1, dtype="u4"), *columns))]

    def chain(self, rows: Rows, policy: np.ndarray) -> tuple[Rows, bool]:
        """Return the policy's chain, which takes the last one's place, and whether it is new."""
        size, changed = _follow(rows, read_only(policy), *self.arguments)
        return Rows._make([*self.views, size, rows.banded]), changed


@jit
def _room_for_any_row(rows: Rows) -> np.ndarray:
    start = np.zeros(len(rows.first), np.uint32)
    for s in range(len(start) - 1):
        longest = Index(0)
        for i in rows_of(rows, s):
            longest = max(longest, Index(rows.stop[i] - rows.start[i]))
        start[s + 1] = start[s] + longest
    return start


@jit
def _follow(rows: Rows, policy: Any, copies: bool, negligible: float, chain: Any) -> Any:
    source, r, end, start, stop, s_next, p = chain
    size, changed = 0, False
    for s in range(len(policy)):
        i = policy[s]
        r[s] = rows.r[i]
        if source[s] != i:
            source[s], end[s], changed = i, rows.end[i], True
            if copies:
                m = Index(start[s])
                for k in range(rows.start[i], rows.stop[i]):
                    s_next[m], p[m], m = rows.s_next[k], rows.p[k], m + Index(1)
                stop[s] = m
            else:
                a, b = Index(rows.start[i]), Index(rows.stop[i])
                while a < b and rows.p[a] < negligible:
                    a += Index(1)
                while a < b and rows.p[b - Index(1)] < negligible:
                    b -= Index(1)
                start[s], stop[s] = a, b
        size += int(stop[s] - start[s])
    return size, changed
