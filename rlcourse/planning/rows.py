"""A model as the plain arrays that compiled code can read, and the sums over their rows."""

from typing import Any, NamedTuple

import numpy as np

from rlcourse._compiled import inner_loop, jit
from rlcourse.model import FiniteMDP

SHORT = 8  # entries, up to which a row is not worth vectorising
Index: Any = np.uint64  # unsigned indices spare the loops a test for negative ones


class Rows(NamedTuple):
    """One row for each action that a state offers: where it leads, if the episode carries on.

    Here a policy names one row for each state, and those rows alone are its chain.
    """

    first: np.ndarray  # state s has the rows from first[s] up to first[s + 1]
    source: np.ndarray  # [row]: its pair s * n_actions + a; in a copy, the row that was copied
    r: np.ndarray  # [row]
    end: np.ndarray  # [row]: the probability that the episode ends
    start: np.ndarray  # row i holds the entries from start[i] up to stop[i]
    stop: np.ndarray
    s_next: np.ndarray  # each at most once per row
    p: np.ndarray
    size: int  # the entries in all rows
    in_order: bool  # whether each row lists its next states from low to high

    @classmethod
    def of(cls, mdp: FiniteMDP, usable: Any = None, may_rest: Any = None) -> "Rows":
        """Take the usable pairs [s, a]. A state that may rest gets a last row, which just ends.

        By default those are the allowed pairs and the terminal states.
        """
        P, offsets = mdp.transition_matrix, mdp.transition_matrix.indptr
        r, end = mdp.expected_reward.ravel(), mdp.end_probability.ravel()
        if usable is None and np.count_nonzero(mdp.allowed) == len(r):
            first = np.arange(0, len(offsets), mdp.n_actions, dtype="u4")
            columns = first, np.arange(len(r), dtype="u4"), r, end, offsets[:-1], offsets[1:]
        else:
            chosen = (mdp.allowed, mdp.terminal) if usable is None else (usable, may_rest)
            columns = _selected(*map(read_only, chosen), r, end, offsets)
        return cls.made(*columns, P.indices, P.data, in_order=True)

    @classmethod
    def made(cls, *columns: np.ndarray, in_order: bool = False) -> "Rows":
        """Give every model the same types, so that each loop is compiled once."""
        return cls._make([*map(read_only, columns), len(columns[-1]), in_order])

    def paying(self, r: np.ndarray) -> "Rows":
        """Return the same moves with other rewards."""
        return Rows(self.first, self.source, read_only(r), *self[3:])

    def renumbered(self, order: np.ndarray) -> "Rows":
        """Return the model whose state s is the old state order[s]."""
        return Rows.made(*_renumbered(self, order))


def read_only(array: np.ndarray) -> np.ndarray:
    """Return the array as the loops take it: read-only, and unsigned if it holds indices."""
    if array.dtype.kind == "i":
        array = array.view(np.uint32) if array.itemsize == 4 else array.astype(np.uint32)
    if array.flags.writeable:
        (array := array.view()).setflags(write=False)
    return array


@inner_loop
def cost(rows: Rows) -> int:
    """Return what a sweep costs, in entries."""
    return rows.size + 2 * len(rows.r)


@inner_loop
def rows_of(rows: Rows, s: int) -> range:
    """Return the numbers of a state's rows, one for each action."""
    return range(Index(rows.first[s]), Index(rows.first[Index(s) + Index(1)]))


@inner_loop
def expected_value(rows: Rows, i: int, V: np.ndarray, base: float = 0.0) -> float:
    """Return the sum over row i of p * (V[s_next] - base)."""
    start, stop = Index(rows.start[i]), Index(rows.stop[i])
    length, total = stop - start, -0.0  # adding to -0.0 compiles to nothing
    # One sum, written three ways: the compiler can unroll the first, and vectorise the second.
    if length <= SHORT:
        for k in range(Index(SHORT)):
            if k >= length:
                break
            total += rows.p[start + k] * (V[rows.s_next[start + k]] - base)
    elif rows.in_order and rows.s_next[stop - Index(1)] - rows.s_next[start] < length:  # no gaps
        for k in range(length):
            total += rows.p[start + k] * (V[rows.s_next[start] + k] - base)
    else:
        for k in range(start, stop):
            total += rows.p[k] * (V[rows.s_next[k]] - base)
    return total


@inner_loop
def backup(rows: Rows, i: int, gamma: float, V: np.ndarray) -> float:
    """Return the value of row i's action: its reward, and V wherever it leads."""
    return rows.r[i] + gamma * expected_value(rows, i, V)


@jit
def advantages(rows: Rows, gamma: float, V: np.ndarray, level: float) -> np.ndarray:
    """Return Q - V [row] for the values level + V. Near gamma = 1, Q itself lacks the digits."""
    A = np.empty(len(rows.r))
    for s in range(len(V)):
        for i in rows_of(rows, s):
            rise = expected_value(rows, i, V, V[s])
            A[i] = rows.r[i] + gamma * rise - (1 - gamma + gamma * rows.end[i]) * (level + V[s])
    return A


@jit
def best_rows(rows: Rows, values: np.ndarray) -> np.ndarray:
    """Return the policy that takes each state's row of highest value."""
    policy = rows.first[:-1].copy()
    for s in range(len(policy)):
        best, choice = -np.inf, Index(policy[s])
        for i in rows_of(rows, s):
            best, choice = max(best, values[i]), i if values[i] > best else choice
        policy[s] = choice
    return policy


@jit
def _selected(usable: Any, may_rest: Any, r: Any, end: Any, offsets: Any) -> tuple[Any, ...]:
    (n, n_actions), m = usable.shape, Index(0)
    first, pairs = np.zeros(n + 1, np.uint32), np.empty(usable.size + n, np.uint32)
    for s in range(n):
        for a in range(n_actions):
            pairs[m], m = s * n_actions + a, m + Index(usable[s, a])
        pairs[m], m = s * n_actions, m + Index(may_rest[s])
        first[s + 1] = m
    rewards, ends, start, stop = np.empty(m), np.empty(m), np.empty(m, "i4"), np.empty(m, "i4")
    for i in range(m):
        pair = pairs[i]
        rewards[i], ends[i] = r[pair], end[pair]
        start[i], stop[i] = offsets[pair], offsets[pair + Index(1)]
    for s in range(n):
        if may_rest[s]:
            last = first[s + 1] - 1
            rewards[last], ends[last], stop[last] = 0, 1, start[last]
    return first, pairs[:m], rewards, ends, start, stop


@jit
def _renumbered(rows: Rows, order: np.ndarray) -> tuple[Any, ...]:
    n, n_rows, j, m = len(order), len(rows.r), Index(0), Index(0)
    first, number = np.empty(n + 1, np.uint32), np.empty(n, np.uint32)
    source, offsets = np.empty(n_rows, np.uint32), np.empty(n_rows + 1, np.uint32)
    r, end = np.empty(n_rows), np.empty(n_rows)
    s_next, p = np.empty(rows.size, np.uint32), np.empty(rows.size)
    for s in range(n):
        number[order[s]], first[s] = s, j
        for i in rows_of(rows, order[s]):
            source[j], j = i, j + Index(1)
    for j in range(Index(n_rows)):
        i = source[j]
        r[j], end[j], offsets[j] = rows.r[i], rows.end[i], m
        for k in range(rows.start[i], rows.stop[i]):
            s_next[m], p[m], m = number[rows.s_next[k]], rows.p[k], m + Index(1)
    first[n], offsets[n_rows] = n_rows, m
    return first, source, r, end, offsets[:-1], offsets[1:], s_next[:m], p[:m]
