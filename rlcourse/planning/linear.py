"""Solve V = r + gamma * P V for one action per state, in bounded memory, and heeding Ctrl-C.

Elimination is quick where states have few neighbours, and fills the memory where they mix well;
for iteration it is the other way round. So we eliminate as far as some effort allows, iterate for
as long on what that leaves, and double the effort until the equation holds.
"""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, bicgstab

from rlcourse._compiled import heed_stop_button, jit
from rlcourse.planning.orders import dissected, outward
from rlcourse.planning.rows import Rows, advantages

EPS = np.finfo(float).eps
CALL = 20_000  # what a call from Python costs, in entries of a table
DISSECTION = 200  # what nested dissection costs, in sweeps
MAX_FILL = 30_000_000  # entries beyond the model's own, which take 360 MB
MAX_SWEEPS = 1_000_000
TOO_LARGE = "The values are too large for floating point. Scale the rewards down."


@dataclass
class Work:
    """The passes made over all states, of any kind, and the exact evaluations among them."""

    sweeps: int = 0
    rounds: int = 0


def evaluate(chain: Rows, gamma: float, V: np.ndarray, work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Return the chain's values as a sum of two arrays, for twice the digits. V is a guess."""
    equation, largest_reward = Equation(chain, gamma, work), _size(chain.r)
    while True:
        # What is left over is itself a reward, whose value is what V lacks.
        step = equation.solve(advantages(chain, gamma, V)[:, 0], EPS * largest_reward)
        if _size(step) <= max(largest_reward, 4 * EPS * _size(V)):
            return V, step
        V = V + step


class Equation:
    """One policy's Bellman equation, which can be solved for any rewards."""

    def __init__(self, chain: Rows, gamma: float, work: Work) -> None:
        self.order = outward(chain, chain.end[:, 0] > 0)[::-1].copy()  # far ends first: least fill
        self.chain = chain.renumbered(self.order).paying(np.zeros(chain.r.shape))
        self.gamma, self.work = gamma, work
        self.effort, self.drop = 16 * (chain.size + CALL), 0.1
        self._eliminate() or self._attempt(np.inf)  # with no new paths at all, it cannot fail

    def solve(self, r: np.ndarray, wanted: float, budget: float = np.inf) -> Any:
        """Return V, with a residual down to `wanted` or to rounding; or None if over budget."""
        r, V = r[self.order], np.zeros(len(r))
        residual, size = r, _size(r)
        while not size <= wanted:
            with np.errstate(all="ignore"):
                better = V + size * self._iterate(residual / size, max(wanted / size, 1e-11))
                left = r - self._lost(better)
            before, rounding = size, 8 * EPS * _size(better)
            if size == np.inf or (self.exact and not rounding < np.inf):
                raise OverflowError(TOO_LARGE)
            if _size(left) < size or (self.exact and _size(left) <= rounding):
                V, residual, size = better, left, _size(left)
                wanted = max(wanted, rounding)
            if size > max(1e-3 * before, wanted):
                self.effort *= 2
                if self.effort > budget:
                    return None
                if self.effort > MAX_SWEEPS * (self.chain.size + CALL):
                    raise RuntimeError(f"The values did not converge in {MAX_SWEEPS:,} sweeps.")
                self._eliminate()
        V[self.order] = V.copy()
        return V

    def _iterate(self, r: np.ndarray, share: float) -> np.ndarray:
        V, shape = self._substitute(r), (len(r), len(r))
        if self.exact:
            return V
        A, M = (LinearOperator(shape, f, dtype=float) for f in (self._lost, self._substitute))
        steps = self.effort // (self.chain.size + len(self.factors[3]) + CALL)
        return bicgstab(A, r, V, rtol=share, maxiter=steps, M=M)[0]

    def _lost(self, V: np.ndarray) -> np.ndarray:
        """Return V - gamma * P V."""
        self.work.sweeps += 1
        return -advantages(self.chain, self.gamma, V)[:, 0]

    def _substitute(self, r: np.ndarray) -> np.ndarray:
        self.work.sweeps += 1
        V = np.empty(len(r))
        V[self.turns] = _substitute(*self.factors, r[self.turns])
        return V

    def _eliminate(self) -> bool:
        """Try it exactly, or else leaving out unlikely paths, and fewer of them each time."""
        worth_dissecting = self.effort > DISSECTION * (self.chain.size + CALL)
        return self._attempt(0.0, worth_dissecting) or self._attempt(self.drop)

    @cached_property
    def _dissected(self) -> tuple[Rows, np.ndarray]:
        return self.chain.renumbered(order := dissected(self.chain)), order

    def _attempt(self, drop: float, dissect: bool = False) -> bool:
        chain, turns = self._dissected if dissect else (self.chain, slice(None))
        capacity = min(self.effort // 4, self.chain.size + MAX_FILL)
        self.work.sweeps += 1
        if factors := _factorise(chain, self.gamma, drop, self.effort // 2, capacity):
            self.factors, self.turns = factors, turns
            self.exact, self.drop = drop == 0, min(drop / 4, self.drop)
        return bool(factors)


def _size(x: np.ndarray) -> float:
    return float(np.abs(x).max(initial=0))


@jit
def _factorise(chain: Rows, gamma: float, drop: float, effort: int, capacity: int) -> Any:
    """Rewrite each state's row so that it leads only to later states, or return None.

    A step to an earlier state is replaced by that state's own row. New paths less likely than
    `drop` are left out. Only sums of positive numbers occur, so no digits cancel.
    """
    n = len(chain.r)
    # A state's entries: from `start`, the steps that were replaced; from `middle`, its new row.
    start, middle = np.zeros(n + 1, np.uint32), np.zeros(n, np.uint32)
    to, p, m = np.empty(capacity, np.uint32), np.empty(capacity), 0
    leave, leak = np.empty(n), np.empty(n)  # the chance of moving on or ending; of ending
    row, met = np.zeros(n), np.full(n, -1)
    earlier: list[Any] = [0]  # a heap of the states in this row that are still to be replaced
    later: list[Any] = [0]
    for s in range(n):
        earlier.clear()
        later.clear()
        leak[s], met[s], left_out = 1 - gamma + gamma * chain.end[s, 0], s, 0.0
        for k in range(chain.start[s], chain.stop[s]):
            j = np.int64(chain.s_next[k])
            if met[j] != s:
                met[j], row[j] = s, 0.0
                heapq.heappush(earlier, j) if j < s else later.append(j)
            row[j] += gamma * chain.p[k]
        least = drop / (chain.stop[s] - chain.start[s] + 1)
        while earlier:
            via = heapq.heappop(earlier)
            if effort < 0 or m == capacity:
                return None
            to[m], p[m], m, effort = via, row[via], m + 1, effort - 4
            leak[s] += row[via] * leak[via]
            if row[via] < least:
                left_out += row[via] * (1 - leak[via])
                continue
            effort -= start[via + 1] - middle[via]
            for k in range(middle[via], start[via + 1]):
                j, chance = np.int64(to[k]), row[via] * p[k]
                if met[j] != s:
                    if chance < least:
                        left_out += chance
                        continue
                    met[j], row[j] = s, 0.0
                    heapq.heappush(earlier, j) if j < s else later.append(j)
                row[j] += chance
        middle[s], leak[s] = m, leak[s] + left_out
        leave[s] = leak[s]
        for j in later:
            leave[s] += row[j]
        if m + len(later) > capacity:
            return None
        for j in later:
            to[m], p[m], m = j, row[j] / leave[s], m + 1
        start[s + 1], leak[s] = m, leak[s] / leave[s]
        if s % 1024 == 1023:
            heed_stop_button()  # type: ignore[call-arg]
    return start, middle, to[:m], p[:m], 1 / leave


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
