"""Solve V = r + gamma * P V for one action per state, in bounded memory, and heeding Ctrl-C.

Sweeps are quick where states mix well, and there elimination fills the memory. Where states have
few neighbours it is the other way round. So we give each the same effort, and raise it until one
of them succeeds.
"""

from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
from scipy.sparse.linalg import LinearOperator, bicgstab
from threadpoolctl import ThreadpoolController

from rlcourse.planning.acceleration import EPS, MEMORY, accelerate, largest
from rlcourse.planning.elimination import Factors, eliminate, reach
from rlcourse.planning.rows import Rows, advantages

CALL = 10_000  # what a call from Python costs, in entries of a table
JUMP = 12  # what a jump ahead costs, in entries per state
TWO_ARRAY_SWEEPS, FIRST_EFFORT, MAX_SWEEPS = 16, 50, 1_000_000
TOO_LARGE = "The values are too large for floating point. Scale the rewards down."


@dataclass
class Work:
    """The passes made over all states, of any kind, and the exact evaluations among them."""

    sweeps: int = 0
    rounds: int = 0


class Solver:
    """Solves the equations of one policy after another, starting with what the last one needed."""

    def __init__(self, n_states: int, gamma: float, work: Work) -> None:
        self.gamma, self.work, self.history = gamma, work, np.empty((2, MEMORY, n_states))
        self.in_place = self.exact = False
        self.patience = self.effort = FIRST_EFFORT  # in sweeps: for sweeping, and for eliminating
        self.drop = 0.05

    def take(self, chain: Rows) -> None:
        """Turn to another policy."""
        self.chain, self.unit = chain, chain.size + 2 * len(chain.r) + CALL
        self.factors: Factors | None = None

    @np.errstate(over="ignore")  # solve reports it
    def evaluate(self, chain: Rows, V: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the chain's values as a sum of two arrays, for twice the digits. V is a guess."""
        self.take(chain)
        self.exact |= chain.size < CALL  # it costs next to nothing, and keeps tiny values' digits
        largest_reward = largest(chain.r)
        V = V if largest_reward else np.zeros(len(V))  # a guess would never shrink to nothing
        for attempt in count():
            # What is left over is itself a reward, whose value is what V lacks.
            left, wanted = advantages(chain, self.gamma, V, 0.0), EPS * largest_reward
            step = self.solve(left, aim := max(wanted, 1e-10 * largest(left)))
            if largest(step) <= max(largest_reward * (aim == wanted), 4 * EPS * largest(V)):
                break
            V = V + step
            if attempt > 5:  # V's rounding outweighs the rewards; only elimination is safe from it
                self._eliminate()
                if self.factors and self.exact:
                    return self.factors.values(chain.r), np.zeros(len(V))
        return V, step

    def solve(self, r: np.ndarray, wanted: float, relative: bool = False) -> np.ndarray:
        """Return the values of the rewards r, with a residual down to `wanted` or to rounding.

        With `relative` they may all be off by one amount.
        """
        self.work.sweeps += 1  # which found r
        if (size := largest(r) or 1.0) == np.inf:
            raise OverflowError(TOO_LARGE)
        V, wanted = r / size, wanted / size
        chain = self.chain.paying(V.copy())
        if not (self.in_place or self.exact) and self._sweep(chain, V, wanted, relative):
            return size * V
        if not self.in_place:  # moves that are all short make for a cheap elimination
            self.exact = self.exact or reach(chain) ** 2 * len(V) < 8 * chain.size
        self.in_place = True
        if self.exact and not self.factors:
            self._eliminate()
        while not (self._substitute if self.factors else self._sweep)(chain, V, wanted):
            self._eliminate()
        return size * V

    def plain_sweeps(self, r: np.ndarray, wanted: float, sweeps: int, relative: bool) -> np.ndarray:
        """Return what a few sweeps make of the rewards r, with no jump ahead."""
        V, chain = r.copy(), self.chain.paying(r)
        made, _ = accelerate(
            chain, self.gamma, V, wanted, not relative, relative, sweeps, 1, self.history
        )
        self.work.sweeps += 1 + made
        return V

    def _sweep(self, chain: Rows, V: np.ndarray, wanted: float, relative: bool = False) -> bool:
        """Go on with sweeps, and say whether they got there."""
        stride, budget = max(JUMP * len(V) // chain.cost, 1), TWO_ARRAY_SWEEPS
        if self.in_place:  # there and back, for we do not know which way the chain flows
            stride, budget = stride + stride % 2, self.patience * self.unit // chain.cost
        steps = budget // stride + 1
        made, done = accelerate(
            chain, self.gamma, V, wanted, self.in_place, relative, stride, steps, self.history
        )
        self.work.sweeps += made
        if not largest(V) < 1e12:  # a sweep would lose the rewards in rounding
            V[:], done = 0, False
        return done

    def _substitute(self, chain: Rows, V: np.ndarray, wanted: float) -> bool:
        """Go on with the factors; if they are not exact, as the preconditioner of BiCGSTAB."""
        factors = self.factors
        assert factors
        if factors.exact:
            V[:], self.work.sweeps = factors.values(chain.r), self.work.sweeps + 1
            return True
        unpaid = chain.paying(np.zeros(len(V)))
        steps = self.effort * self.unit // (self.unit + factors.size) // 2

        def lost(V: np.ndarray) -> np.ndarray:
            """Return V - gamma * P V."""
            self.work.sweeps += 2  # each goes with one substitution
            return -advantages(unpaid, self.gamma, V, 0.0)

        A, M = (LinearOperator((len(V),) * 2, f, dtype=float) for f in (lost, factors.values))
        left, before = chain.r - lost(V), np.inf
        # Its dot products are too short to share out, and would each wait for a busy core.
        with _thread_pools().limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
            while (size := largest(left)) > max(wanted, min(8 * EPS * largest(V), 1e-3)):
                if not (norm := float(np.linalg.norm(left))) < before / 10:
                    return False
                share, before = np.clip(wanted / size / 3, 1e-11, 0.03), norm
                better = V + size * bicgstab(A, left / size, rtol=share, maxiter=steps, M=M)[0]
                if np.linalg.norm(rest := chain.r - lost(better)) < before:
                    V[:], left = better, rest
        return True

    def _eliminate(self) -> None:
        """Find factors, or better ones. After each failure we spend three times as much."""
        if self.factors:
            self.effort, self.drop = 3 * self.effort, self.drop / 4
        found = eliminate(self.chain, self.gamma, self.drop, self.effort * self.unit)
        self.factors, self.exact = found or self.factors, bool(found and found.exact)
        self.work.sweeps += 1 if self.exact else 2
        if not self.factors:
            self.effort, self.patience = 3 * self.effort, 3 * self.patience
        if self.effort > MAX_SWEEPS:
            raise RuntimeError(f"The values did not converge in {MAX_SWEEPS:,} sweeps.")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
