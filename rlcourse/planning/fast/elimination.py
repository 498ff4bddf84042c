"""Gaussian elimination on a chain, in terms of its probabilities, within a limit on the effort."""

from typing import Any, NamedTuple

import numpy as np

from rlcourse._compiled import heed_stop_button, inner_loop, jit, stoppable
from rlcourse.planning.fast.orders import inward
from rlcourse.planning.rows import Rows

MAX_FILL = 30_000_000  # entries beyond the model's own, which take 360 MB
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


def eliminate(chain: Rows, gamma: float, drop: float, effort: int) -> Factors | None:
    """Try it exactly, or else leaving out paths less likely than `drop`."""
    chain = chain.renumbered(order := inward(chain))
    for least, limit in ((0.0, effort), (drop, effort // 2)):
        capacity = min(limit // 2, chain.size + MAX_FILL)
        if arrays := _factorise(chain, gamma, least, limit, capacity):
            return Factors(order, arrays, len(arrays[2]), least == 0)
    return None


@jit
def is_narrow(chain: Rows) -> bool:
    """Say whether elimination is cheap. Per state it costs about the square of the longest move."""
    longest = 0
    for s in range(len(chain.r)):
        for k in range(chain.start[s], chain.stop[s]):
            longest = max(longest, abs(int(chain.s_next[k]) - s) if chain.p[k] else 0)
    return longest**2 * len(chain.r) < 50 * chain.size


@stoppable
@jit
def _factorise(chain: Rows, gamma: float, drop: float, effort: int, capacity: int) -> Any:
    """Rewrite each state's row so that it leads only to later states, or return None.

    A step to an earlier state is replaced by that state's own row. New paths less likely than
    `drop` are left out. Only sums of positive numbers occur, so no digits cancel.
    """
    n = len(chain.r)
    # Effort is paid out state by state, after an advance, so that a hopeless try ends early.
    effort, wage = effort // 8, effort // max(n, 1)
    # A state's entries: from `start`, the steps that were replaced; from `middle`, its new row.
    start, middle = np.zeros(n + 1, np.uint32), np.empty(n, np.uint32)
    to, p, m = np.empty(capacity, np.uint32), np.empty(capacity), 0
    visits, leak = np.empty(n), np.empty(n)  # before moving on or ending; the chance of ending
    row, met = np.empty(n), np.full(n, n, np.uint32)
    heap, size = np.empty(n, np.uint32), 0  # the other states in this row, the earliest on top
    for s in range(n):
        ending, onward, left_out = 1 - gamma + gamma * chain.end[s], 0.0, 0.0
        met[s], row[s], middle[s] = s, 0.0, m
        for k in range(chain.start[s], chain.stop[s]):
            j = chain.s_next[k]
            if met[j] != s and chain.p[k]:
                met[j], row[j] = s, 0.0
                size = _push(heap, size, j)
            row[j] += gamma * chain.p[k]
        least, effort = drop / (size + 1), effort + wage
        while size:
            if effort < 0 or m == capacity:
                return None
            via = _pop(heap, size)
            size -= 1
            to[m], p[m], m = via, row[via], m + 1
            if via > s:
                onward += row[via]
                continue
            middle[s], ending, effort = m, ending + row[via] * leak[via], effort - 4
            if row[via] < least:
                left_out += row[via] * (1 - leak[via])
                continue
            effort -= start[via + 1] - middle[via]
            for k in range(middle[via], start[via + 1]):
                j, chance = to[k], row[via] * p[k]
                if met[j] != s:
                    if chance < least:
                        left_out += chance
                        continue
                    met[j], row[j] = s, 0.0
                    size = _push(heap, size, j)
                row[j] += chance
        ending += LOST * left_out
        start[s + 1], visits[s] = m, 1 / (ending + onward)
        leak[s] = ending * visits[s]
        for k in range(middle[s], m):
            p[k] *= visits[s]
        if s % 1024 == 1023:
            heed_stop_button()  # type: ignore[call-arg]
    return start, middle, to[:m], p[:m], visits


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
