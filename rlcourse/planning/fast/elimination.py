"""Gaussian elimination on a chain, in terms of its probabilities, within a limit on the effort."""

from typing import Any, NamedTuple

import numpy as np

from rlcourse._compiled import heed_stop_button, inner_loop, jit
from rlcourse.planning.fast.orders import inward
from rlcourse.planning.rows import Index, Rows

MAX_FILL = 20_000_000  # new entries, which may be overrun by half: 360 MB
LOST = 0.03  # of a path that is left out; the rest counts as staying, which keeps V's level right


class Factors(NamedTuple):
    """A chain's equation after elimination, from which any rewards quickly give values."""

    order: np.ndarray
    arrays: tuple[np.ndarray, ...]
    size: int
    exact: bool

    def values(self, r: np.ndarray) -> np.ndarray:
        V = np.empty(len(r))
        V[self.order] = _substitute(*self.arrays, r[self.order])
        return V


def eliminate(chain: Rows, gamma: float, effort: int) -> Factors:
    """Return exact factors if `effort`, in entries of a table, pays for them; else rough ones."""
    chain = chain.renumbered(order := inward(chain))
    *arrays, exact = _factorise(chain, gamma, effort, min(effort // 2, MAX_FILL))
    return Factors(order, tuple(arrays), len(arrays[2]), exact)


@jit
def is_narrow(chain: Rows) -> bool:
    """Say whether elimination is cheap. Per state it costs about the square of the longest move."""
    reach = (50 * chain.size / max(len(chain.r), 1)) ** 0.5
    for s in range(len(chain.r)):
        for k in range(chain.start[s], chain.stop[s]):
            if abs(int(chain.s_next[k]) - s) > reach:
                return False
    return True


@jit
def _factorise(chain: Rows, gamma: float, effort: int, fill: int) -> Any:
    """Rewrite each state's row so that it leads only to later states.

    A step to an earlier state is replaced by that state's own row. Only sums of positive numbers
    occur, so no digits cancel. Once the work or the new entries outrun the share of the states
    done, unlikely paths are left out, and the more so the further we are behind.
    """
    n, spent, m, own, exact = len(chain.r), 0, Index(0), 0, True
    capacity = chain.size + fill + fill // 2 + n
    # A state's entries: from `start`, the steps that were replaced; from `middle`, its new row.
    start, middle = np.zeros(n + 1, np.uint32), np.empty(n, np.uint32)
    to, p = np.empty(capacity, np.uint32), np.empty(capacity)
    visits, leak = np.empty(n), np.empty(n)  # before moving on or ending; the chance of ending
    row, met = np.empty(n), np.full(n, n, np.uint32)
    earlier, later = np.empty(n, np.uint32), np.empty(n, np.uint32)  # a heap, and a list
    for s in range(np.uint32(n)):
        ending, onward, left_out = 1 - gamma + gamma * chain.end[s], 0.0, 0.0
        met[s], row[s], n_earlier, n_later = s, 0.0, 0, Index(0)
        behind = max(spent / effort, (m - own) / fill) - s / n
        length = chain.stop[s] - chain.start[s]
        least, own = _least_kept(behind) / (length + 1), own + length
        for k in range(chain.start[s], chain.stop[s]):
            j = chain.s_next[k]
            n_earlier, n_later = _note(j, s, earlier, n_earlier, later, n_later)
            met[j], row[j] = s, gamma * chain.p[k]
        while n_earlier:
            via, n_earlier = _pop(earlier, n_earlier), n_earlier - 1
            weight = row[via]
            to[m], p[m], m = via, weight, m + Index(1)
            ending, spent = ending + weight * leak[via], spent + 4
            if weight < least:
                left_out += weight * (1 - leak[via])
                continue
            spent += start[via + Index(1)] - middle[via]
            for k in range(middle[via], start[via + Index(1)]):
                j, chance = to[k], weight * p[k]
                if met[j] == s:
                    row[j] += chance
                elif chance < least:
                    left_out += chance
                else:
                    met[j], row[j] = s, chance
                    n_earlier, n_later = _note(j, s, earlier, n_earlier, later, n_later)
        for k in range(n_later):
            onward += row[later[k]]
        ending, exact = ending + LOST * left_out, exact and not left_out
        middle[s], visits[s] = m, 1 / (ending + onward)
        leak[s] = ending * visits[s]
        for k in range(n_later):
            to[m], p[m], m = later[k], row[later[k]] * visits[s], m + Index(1)
        start[s + 1] = m
        if s % 1024 == 1023:
            heed_stop_button()  # type: ignore[call-arg]
    return start, middle, to[:m], p[:m], visits, exact


@inner_loop
def _least_kept(behind: float) -> float:
    """Return how likely a new path must be, as a share of a row's usual entry."""
    return max(8 * behind - 1, 0.0) ** 3 if behind < 0.5 else np.inf


@inner_loop
def _note(
    j: int, s: int, earlier: Any, n_earlier: int, later: Any, n_later: int
) -> tuple[int, int]:
    """List j among the states that s leads to. The earlier ones must be replaced in order."""
    if j < s:
        return _push(earlier, n_earlier, j), n_later
    later[n_later] = j
    return n_earlier, n_later + Index(j > s)


@jit
def _substitute(start: Any, middle: Any, to: Any, p: Any, visits: Any, r: Any) -> np.ndarray:
    """Collect the rewards along the replaced steps, then the values from the last state back."""
    V = r.copy()
    for s in range(len(V)):
        total = V[s]
        for k in range(start[s], middle[s]):
            total += p[k] * V[to[k]]
        V[s] = total * visits[s]
    for s in range(len(V) - 1, -1, -1):
        total = V[s]
        for k in range(middle[s], start[s + 1]):
            total += p[k] * V[to[k]]
        V[s] = total
    return V


# Numba's own heapq would take most of the time.
@inner_loop
def _push(heap: np.ndarray, size: int, j: int) -> int:
    i = size
    while i and heap[(i - 1) >> 1] > j:
        heap[i], i = heap[(i - 1) >> 1], (i - 1) >> 1
    heap[i] = j
    return size + 1


@inner_loop
def _pop(heap: np.ndarray, size: int) -> int:
    top, last, i = heap[0], heap[size - 1], 0
    while 2 * i + 2 < size:
        child = 2 * i + 2 if heap[2 * i + 2] < heap[2 * i + 1] else 2 * i + 1
        if last <= heap[child]:
            break
        heap[i], i = heap[child], child
    heap[i] = last
    return top
