"""A model as the plain arrays that compiled code can read, and ways to rearrange them."""

from typing import Any, NamedTuple

import numpy as np

from rlcourse._compiled import inner_loop, jit, stoppable
from rlcourse.model import FiniteMDP

SHORT = 8  # entries, up to which a row is not worth vectorising
LONG = 16  # entries, from which on a row is as quick to read wherever it lies
Index: Any = np.uint64  # unsigned indices spare the loops a test for negative ones


class Rows(NamedTuple):
    """One row for each action that a state offers: where it leads, if the episode carries on.

    Here a policy names one row for each state, and those rows alone are its chain.
    """

    first: np.ndarray  # state s has the rows from first[s] up to first[s + 1]
    r: np.ndarray  # [row]
    end: np.ndarray  # [row]: the probability that the episode ends
    start: np.ndarray  # row i holds the entries from start[i] up to stop[i]
    stop: np.ndarray
    s_next: np.ndarray
    p: np.ndarray
    size: int  # the entries in all rows
    banded: bool = False  # whether each row lists consecutive states, as in a dense model

    @classmethod
    def of(cls, mdp: FiniteMDP) -> "Rows":
        offsets, p, s_next, _, terminated = mdp.table
        r, end, kept = mdp.expected_reward.ravel(), mdp.end_probability.ravel(), offered(mdp)
        if kept.all():
            first = np.arange(0, kept.size + 1, mdp.n_actions)
        else:
            pairs = np.flatnonzero(kept)
            first = np.append(0, np.bincount(pairs // mdp.n_actions).cumsum())
            r, end, offsets = r[pairs], end[pairs], np.append(offsets[pairs], offsets[-1:])
        if mdp.terminal.any():
            end = np.where(offsets[:-1] == offsets[1:], 1.0, end)
        if mdp.can_end.any():
            offsets, s_next, p = _carrying_on(offsets, s_next, p, terminated)
        return cls.made(first, r, end, offsets, s_next, p)

    @classmethod
    def made(cls, first: Any, r: Any, end: Any, offsets: Any, s_next: Any, p: Any) -> "Rows":
        """Give every model the same types, so that each loop is compiled once."""
        indices = (i.astype("i4", copy=False).view("u4") for i in (first, offsets, s_next))
        first, offsets, s_next, r, end, p = map(_read_only, (*indices, r, end, p))
        banded = len(p) > SHORT * len(r) and _is_banded(offsets, s_next)
        return cls(first, r, end, offsets[:-1], offsets[1:], s_next, p, len(p), banded)

    @property
    def cost(self) -> int:
        """What a sweep costs, in entries. Consecutive states are quicker to read."""
        return self.size // (3 if self.banded else 1) + 2 * len(self.r)

    def paying(self, r: np.ndarray) -> "Rows":
        """Return the same moves with other rewards."""
        return Rows(self.first, _read_only(r), *self[2:])

    def under(self, policy: np.ndarray) -> "Rows":
        """Return the policy's chain."""
        first = np.arange(len(policy) + 1, dtype="u4")
        if self.size <= LONG * len(self.r):
            return self._copied(first, policy, first)
        first, r, end, start, stop = map(_read_only, (first, *(a.take(policy) for a in self[1:5])))
        size = int((stop - start).sum())
        return Rows(first, r, end, start, stop, self.s_next, self.p, size, self.banded)

    def renumbered(self, order: np.ndarray) -> tuple["Rows", np.ndarray]:
        """Return the model whose state s is the old state order[s], and its rows' old numbers."""
        first, old_rows = _rows_in_order(self.first, order)
        return self._copied(first, old_rows, places_in(order)), old_rows

    def _copied(self, first: np.ndarray, kept: np.ndarray, number: np.ndarray) -> "Rows":
        copies = _side_by_side(self, kept, number)
        first, r, end, offsets, s_next, p = map(_read_only, (first, *copies))
        return Rows(first, r, end, offsets[:-1], offsets[1:], s_next, p, len(p))


def offered(mdp: FiniteMDP) -> np.ndarray:
    """Mark the pairs [s, a] that have a row. A terminal state has one, which ends at once."""
    if not mdp.terminal.any():
        return mdp.allowed
    pairs = mdp.allowed.copy()
    pairs[mdp.terminal, 0] = True
    return pairs


def places_in(order: np.ndarray) -> np.ndarray:
    """Return where each state stands in an order of the states."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.setflags(write=False)
    return view


@inner_loop
def rows_of(rows: Rows, s: int) -> range:
    """Return the numbers of a state's rows, one for each action."""
    return range(Index(rows.first[s]), Index(rows.first[Index(s) + Index(1)]))


@inner_loop
def expected_value(rows: Rows, i: int, V: np.ndarray, base: float = 0.0) -> float:
    """Return the sum over row i of p * (V[s_next] - base)."""
    start, stop, total = rows.start[i], rows.stop[i], 0.0
    # One sum, written three ways: the compiler can unroll the first, and vectorise the second.
    if stop - start <= SHORT:
        for k in range(Index(SHORT)):
            if start + k >= stop:
                break
            total += rows.p[start + k] * (V[rows.s_next[start + k]] - base)
    elif rows.banded:
        for k in range(Index(stop - start)):
            total += rows.p[start + k] * (V[rows.s_next[start] + k] - base)
    else:
        for k in range(start, stop):
            total += rows.p[k] * (V[rows.s_next[k]] - base)
    return total


@jit
def advantages(rows: Rows, gamma: float, V: np.ndarray, level: float) -> np.ndarray:
    """Return Q - V [row] for the values level + V. Near gamma = 1, Q itself lacks the digits."""
    A = np.empty(len(rows.r))
    for s in range(len(V)):
        for i in rows_of(rows, s):
            rise = expected_value(rows, i, V, V[s])
            A[i] = rows.r[i] + gamma * rise - (1 - gamma + gamma * rows.end[i]) * (level + V[s])
    return A


@stoppable
@jit
def _rows_in_order(first: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    new_first, old_rows, m = np.zeros_like(first), np.empty(first[-1], np.uint32), 0
    for s, old in enumerate(order):
        for i in range(first[old], first[old + 1]):
            old_rows[m], m = i, m + 1
        new_first[s + 1] = m
    return new_first, old_rows


@stoppable
@jit
def _side_by_side(rows: Rows, kept: np.ndarray, number: np.ndarray) -> tuple[Any, ...]:
    """Copy the kept rows, with each next state under its new number."""
    r, end, offsets = np.empty(len(kept)), np.empty(len(kept)), np.empty(len(kept) + 1, np.uint32)
    m = offsets[0] = Index(0)
    for new, i in enumerate(kept):
        m += rows.stop[i] - rows.start[i]
        r[new], end[new], offsets[new + 1] = rows.r[i], rows.end[i], m
    s_next, p, m = np.empty(m, np.uint32), np.empty(m), Index(0)
    for i in kept:
        for k in range(rows.start[i], rows.stop[i]):
            s_next[m], p[m], m = number[rows.s_next[k]], rows.p[k], m + Index(1)
    return r, end, offsets, s_next, p


@stoppable
@jit
def _carrying_on(offsets: Any, s_next: Any, p: Any, terminated: Any) -> tuple[Any, ...]:
    kept_offsets, m = np.zeros_like(offsets), Index(0)
    kept_s_next, kept_p = np.empty_like(s_next), np.empty_like(p)
    for i in range(len(offsets) - 1):
        for k in range(Index(offsets[i]), Index(offsets[i + 1])):
            kept_s_next[m], kept_p[m], m = s_next[k], p[k], m + Index(not terminated[k])
        kept_offsets[i + 1] = m
    return kept_offsets, kept_s_next[:m], kept_p[:m]


@jit
def _is_banded(offsets: np.ndarray, s_next: np.ndarray) -> bool:
    for i in range(len(offsets) - 1):
        row, gaps = s_next[offsets[i] : offsets[i + 1]], np.uint32(0)
        for k in range(len(row)):
            gaps = np.uint32(gaps | np.uint32(row[k] - k) ^ row[0])
        if gaps:
            return False
    return True
