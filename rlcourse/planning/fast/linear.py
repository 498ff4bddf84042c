"""Solve V = r + gamma * P V for one action per state, in bounded memory, and heeding Ctrl-C.

Sweeps are quick where states mix well, and there elimination fills the memory. Where states have
few neighbours it is the other way round. So we give each a trial, and lengthen the trials until
one of them succeeds.
"""

from itertools import count

import numpy as np

from rlcourse.planning.fast.acceleration import jump, new_history
from rlcourse.planning.fast.elimination import Factors, eliminate, is_narrow
from rlcourse.planning.fast.following import Follower
from rlcourse.planning.fast.sweeps import in_place_sweeps, relative_sweeps, visits_in_a_row
from rlcourse.planning.rounding import EPS, TOO_LARGE, largest
from rlcourse.planning.rows import Rows, advantages
from rlcourse.planning.solution import Work

CALL = 10_000  # what a call from Python costs, in entries of a table
MEMORY = 8  # the steps that a jump learns from; twice as many where factors make them dear
JUMP = 12  # what a jump ahead costs, in entries per state
RELATIVE_TRIAL, FIRST_TRIAL, LAST_TRIAL = 8, 25, 500_000  # in sweeps


class Solver:
    """Solves the equations of one policy after another, starting with what the last one needed.

    While it is `relative`, which suits a model that never ends, values are all off by one amount.
    """

    def __init__(
        self, rows: Rows, gamma: float, work: Work, relative: bool = False, negligible: float = 0.0
    ) -> None:
        self.gamma, self.work, self.relative = gamma, work, relative
        self.follower = Follower(rows, negligible)
        self.patience = self.effort = FIRST_TRIAL  # for sweeps alone, and with elimination
        self.drop, self.eliminates_first = 0.02, False

    def take(self, rows: Rows, policy: np.ndarray) -> None:
        """Turn to another policy, or to other rewards."""
        self.chain, changed = self.follower.chain(rows, policy)
        if changed:
            self.unit = self.chain.size + 2 * len(policy) + CALL  # of effort: about one sweep
            self.factors: Factors | None = None
            self.visits: np.ndarray | None = None

    @np.errstate(over="ignore", invalid="ignore")  # solve reports it
    def evaluate(self, V: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the chain's values as a sum of two arrays, for twice the digits. V is a guess."""
        self.eliminates_first |= self.chain.size < CALL  # it keeps tiny values' digits, for free
        largest_reward = largest(self.chain.r)
        V = V if largest_reward else np.zeros(len(V))  # a guess would never shrink to nothing
        for attempt in count():
            left, wanted = self.residual(V), EPS * largest_reward
            step = self.solve(left, aim := max(wanted, 1e-10 * largest(left)))
            if largest(step) <= max(largest_reward * (aim == wanted), 4 * EPS * largest(V)):
                break
            V = V + step
            if attempt > 5:  # V's rounding outweighs the rewards; only elimination is safe from it
                if self.factors and self.factors.exact:
                    return self.factors.values(self.chain.r), np.zeros(len(V))
                self._eliminate()
        return V, step

    def residual(self, V: np.ndarray, chain: Rows | None = None) -> np.ndarray:
        """Return what V leaves unexplained. Taken as rewards, its values are what V lacks."""
        self.work.sweeps += 1
        return advantages(chain or self.chain, self.gamma, V, 0.0)

    def solve(self, r: np.ndarray, wanted: float, budget: float = np.inf) -> np.ndarray:
        """Return the values of the rewards r, with a residual down to `wanted`.

        It stops sooner at the limit of rounding, or after about `budget` sweeps.
        """
        chain, V, deadline = self.chain.paying(r), r, self.work.sweeps + budget
        if self.eliminates_first and not self.factors:
            self._eliminate()
        while not (self.factors and self.factors.exact):
            V, stalled = self._iterate(chain, V, wanted, deadline)
            if not stalled:
                return V
            if not self.relative or is_narrow(chain):
                self._eliminate()
            if self.relative:
                V = V + self.find_level(self.residual(V, chain))
        V, self.work.sweeps = self.factors.values(r), self.work.sweeps + 1
        _size_of(V)
        return V

    def plain_sweeps(self, V: np.ndarray, wanted: float, sweeps: int) -> np.ndarray:
        """Return what a few sweeps make of V, with no jump ahead."""
        for _ in range(sweeps // 2):
            V, left = self._step(self.chain, V, 2)
            if left < wanted:
                break
        return V

    def find_level(self, residual: np.ndarray) -> float:
        """Stop being relative, and return about the amount that values with this residual lack."""
        self.relative = False
        return median(residual) / (1 - self.gamma)

    def _iterate(
        self, chain: Rows, guess: np.ndarray, wanted: float, deadline: float
    ) -> tuple[np.ndarray, bool]:
        """Step and jump. Return V, and whether this way is too slow to be worth going on with."""
        (stride, trial), V, reward = self._pace(), guess.copy(), largest(chain.r)
        history = new_history(len(V), 2 * MEMORY if self.factors else MEMORY)
        for step in count():
            V_new, left = self._step(chain, V, stride)
            if (size := _size_of(V_new)) > 1e13 * reward:  # the rewards would be lost in rounding
                return guess, True
            if step == 0:
                first = before = left
            goal = max(wanted, 1e-13 * reward, 16 * EPS * size)
            if left <= goal or (self.work.sweeps >= deadline and left <= first):
                return V_new, False
            if step and step % trial == 0:
                if left * min(left / before, 1) ** 2 > goal:  # two more trials would not get there
                    break
                before = left
            jump(V, V_new, step, reward, history)
        # After good progress the obstacle may be rounding, which a fresh start is rid of.
        if not self.relative and largest(rest := self.residual(V_new, chain)) < reward / 1000:
            return V_new + self.solve(rest, goal, deadline - self.work.sweeps), False
        return V_new if left < first else guess, True

    def _pace(self) -> tuple[int, int]:
        """Return the sweeps in a step, which cost as much as a jump, and the steps in a trial."""
        if self.factors:
            return 2, 2 * self.effort * self.unit // (self.unit + self.factors.size) + 1
        stride = max(JUMP * len(self.chain.r) // self.chain.cost, 1)
        if self.relative:
            return stride, RELATIVE_TRIAL // stride + 1
        stride += stride % 2  # there and back
        return stride, self.patience * self.unit // self.chain.cost // stride + 1

    def _step(self, chain: Rows, V: np.ndarray, sweeps: int) -> tuple[np.ndarray, float]:
        """Return what the factors, if any, and a few sweeps make of V, and the residual."""
        self.work.sweeps += sweeps + bool(self.factors)
        if self.relative:
            V_new = np.empty_like(V)
            return V_new, relative_sweeps(chain, self.gamma, V, V_new, sweeps)
        if self.visits is None:
            self.visits = visits_in_a_row(chain, self.gamma)
        V_new = V + self.factors.values(self.residual(V, chain)) if self.factors else V.copy()
        return V_new, in_place_sweeps(chain, self.gamma, V_new, self.visits, sweeps)

    def _eliminate(self) -> None:
        """Find factors, or better ones. After each failure we spend three times as much."""
        if self.factors:
            self.effort, self.drop = 3 * self.effort, self.drop / 4
        found = eliminate(self.chain, self.gamma, self.drop, self.effort * self.unit)
        self.factors, self.eliminates_first = found or self.factors, bool(found and found.exact)
        self.work.sweeps += 1 if self.eliminates_first else 2
        if not self.factors:
            self.effort, self.patience = 3 * self.effort, 3 * self.patience
        if self.effort > LAST_TRIAL:
            raise RuntimeError(f"The values did not converge in {LAST_TRIAL:,} sweeps.")


def median(x: np.ndarray) -> float:
    """NumPy's own takes longer than a sweep of a small model."""
    return np.partition(x, len(x) // 2)[len(x) // 2]


def _size_of(V: np.ndarray) -> float:
    if not (size := largest(V)) < np.inf:
        raise OverflowError(TOO_LARGE)
    return size
