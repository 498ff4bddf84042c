"""A model as the plain arrays that compiled code can read, and ways to rearrange them."""

from typing import Any, NamedTuple

import numpy as np

from rlcourse._compiled import inner_loop, jit, stoppable
from rlcourse.model import FiniteMDP

SHORT = 8  # entries, up to which a row is not worth vectorising
LONG = 16  # entries, from which on a row is as quick to read wherever it lies
Index: Any = np.uint64  # unsigned indices spare the loops a test for negative ones


class Rows(NamedTuple):
    """Row i = s * n_actions + a lists where the pair (s, a) leads, if the episode carries on.

    Here a policy names one row for each state, and those rows alone are its chain.
    """

    n_actions: int
    r: np.ndarray  # [i]; -inf where not allowed
    end: np.ndarray  # [i]: the probability that the episode ends
    start: np.ndarray  # row i holds the entries from start[i] up to stop[i]
    stop: np.ndarray
    s_next: np.ndarray
    p: np.ndarray
    size: int  # the entries in all rows
    banded: bool = False  # whether each row lists consecutive states, as in a dense model

    @classmethod
    def of(cls, mdp: FiniteMDP) -> "Rows":
        offsets, p, s_next, _, terminated = mdp.table
        r, end = mdp.expected_reward, mdp.end_probability
        if not mdp.allowed.all():
            r = np.where(mdp.allowed, r, -np.inf)
        if mdp.terminal.any():
            r[mdp.terminal], end = 0, end + mdp.terminal[:, np.newaxis]
        if mdp.can_end.any():
            offsets, s_next, p = _carrying_on(offsets, s_next, p, terminated)
        return cls.made(r, end, offsets, s_next, p)

    @classmethod
    def made(cls, r: Any, end: Any, offsets: Any, s_next: Any, p: Any) -> "Rows":
        """Take r[s, a], and give every model the same types, so that each loop is compiled once."""
        offsets, s_next = (i.astype("i4", copy=False).view("u4") for i in (offsets, s_next))
        banded = len(p) > SHORT * r.size and _is_banded(_flat(offsets), _flat(s_next))
        arrays: Any = map(_flat, (r, end, offsets[:-1], offsets[1:], s_next, p))
        return cls._make((r.shape[1], *arrays, len(p), banded))

    @property
    def cost(self) -> int:
        """What a sweep costs, in entries. Consecutive states are quicker to read."""
        return self.size // (3 if self.banded else 1) + 2 * len(self.r)

    def first_rows(self) -> np.ndarray:
        """Return the policy that takes action 0 everywhere."""
        return np.arange(0, len(self.r), self.n_actions, dtype="u4")

    def paying(self, r: np.ndarray) -> "Rows":
        """Return the same moves with other rewards."""
        return self._replace(r=_flat(r))

    def under(self, policy: np.ndarray) -> "Rows":
        """Return the policy's chain."""
        if self.size <= LONG * len(self.r):
            return self._copied(policy, 1, np.arange(len(policy), dtype="u4"))
        r, end, start, stop = (_flat(array.take(policy)) for array in self[1:5])
        size = int((stop - start).sum())
        return Rows(1, r, end, start, stop, self.s_next, self.p, size, self.banded)

    def renumbered(self, order: np.ndarray) -> "Rows":
        """Return the same model, in which state s is the old state order[s]."""
        old_rows = np.arange(len(self.r), dtype="u4").reshape(len(order), -1).take(order, axis=0)
        return self._copied(old_rows.ravel(), self.n_actions, places_in(order))

    def _copied(self, kept: np.ndarray, n_actions: int, number: np.ndarray) -> "Rows":
        r, end, offsets, s_next, p = map(_flat, _side_by_side(self, kept, number))
        return Rows(n_actions, r, end, offsets[:-1], offsets[1:], s_next, p, len(p))


def places_in(order: np.ndarray) -> np.ndarray:
    """Return where each state stands in an order of the states."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def _flat(array: np.ndarray) -> np.ndarray:
    view = array.ravel()
    view.setflags(write=False)
    return view


@inner_loop
def rows_of(rows: Rows, s: int) -> range:
    """Return the numbers of a state's rows, one for each action."""
    return range(Index(s) * Index(rows.n_actions), Index(s + 1) * Index(rows.n_actions))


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
    """Return Q - V [i] for the values level + V. Near gamma = 1, Q itself lacks the digits."""
    A = np.empty(len(rows.r))
    for s in range(len(V)):
        for i in rows_of(rows, s):
            rise = expected_value(rows, i, V, V[s])
            A[i] = rows.r[i] + gamma * rise - (1 - gamma + gamma * rows.end[i]) * (level + V[s])
    return A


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
