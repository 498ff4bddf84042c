"""Solve V = r + gamma * P V for one action per state, in bounded memory, and heeding Ctrl-C.

Sweeps are quick where states mix well, and there elimination fills the memory. Where states have
few neighbours it is the other way round. So the two take turns, with three times the effort each
time that both have failed.
"""

from itertools import count
from typing import Any

import numpy as np

from rlcourse.planning.fast.acceleration import MEMORY, jump, new_history, sweeps_per_jump
from rlcourse.planning.fast.elimination import Factors, eliminate, is_narrow
from rlcourse.planning.fast.following import follow, room_for_chain
from rlcourse.planning.fast.sweeps import sweep_chain, visits_in_a_row
from rlcourse.planning.rounding import EPS, checked_size, largest
from rlcourse.planning.rows import Rows, advantages, cost, read_only
from rlcourse.planning.solution import Work

CALL = 7_000  # what a call from Python costs, in entries of a table
FIRST_EFFORT, LAST_EFFORT = 40, 500_000  # of an elimination, in sweeps
TRIAL = 5 / 8  # of that effort, after which we judge the progress of sweeps


class Solver:
    """Solves the equations of one policy after another, starting with what the last one needed."""

    def __init__(
        self, rows: Rows, gamma: float, work: Work, negligible: float = 0, room: Any = None
    ) -> None:
        self.gamma, self.work, self.negligible = gamma, work, float(negligible)
        self.eliminates_first = False
        self.start_again(rows, room)

    def start_again(self, rows: Rows, room: Any = None) -> None:
        """Turn to another model. `room` may already hold a chain of it."""
        self.rows, self.room = rows, room or room_for_chain(rows)
        self.effort = FIRST_EFFORT
        self.factors: Factors | None = None
        self.visits: np.ndarray | None = None

    def take(self, policy: np.ndarray) -> None:
        """Turn to another policy."""
        arrays, size, changed = follow(self.rows, policy, self.negligible, self.room)
        self.chain = Rows._make([*map(read_only, arrays), size, self.rows.in_order])
        self.unit = cost(self.chain) + CALL  # of effort: about one sweep
        if changed:
            self.factors = self.visits = None

    def pay(self, rows: Rows) -> None:
        """Turn to other rewards, for which the factors still hold."""
        self.rows, (_, taken, r, *_) = rows, self.room
        r[:] = rows.r.take(taken, mode="clip")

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
                self._take_turns()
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
        if not self.factors and (self.eliminates_first or is_narrow(chain)):
            self._take_turns()
        while not (self.factors and self.factors.exact):
            V, stalled = self._iterate(chain, V, wanted, deadline)
            if not stalled:
                return V
            self._take_turns()
        V, self.work.sweeps = self.factors.values(r), self.work.sweeps + 1
        checked_size(V)
        return V

    def plain_sweeps(self, V: np.ndarray, wanted: float, sweeps: int) -> np.ndarray:
        """Return what a few sweeps make of V, with no jump ahead."""
        for _ in range(sweeps // 2):
            V, left = self._step(self.chain, V, 2)
            if left < wanted:
                break
        return V

    def _iterate(
        self, chain: Rows, guess: np.ndarray, wanted: float, deadline: float
    ) -> tuple[np.ndarray, bool]:
        """Step and jump. Return V, and whether this way is too slow to be worth going on with."""
        (stride, trial), V, reward = self._pace(), guess.copy(), largest(chain.r)
        history = new_history(len(V), 2 * MEMORY if self.factors else MEMORY)
        endless = not largest(chain.end)
        for step in count():
            V_new, left = self._step(chain, V, stride)
            if (size := checked_size(V_new)) > 1e13 * reward:  # rounding would hide the rewards
                return guess, True
            if step == 0:
                first = before = left
            goal = max(wanted, 1e-13 * reward, 16 * EPS * size)
            if left <= goal or (self.work.sweeps >= deadline and left <= first):
                return V_new, False
            if step and step % trial == 0:
                # Elimination takes about as long as 8 more trials.
                if left * min(left / before, 1) ** 8 > goal:
                    break
                before = left
            if endless:
                self._lift(V, V_new, stride)
            jump(V, V_new, step, reward, False, history)
        return V_new if left < first else guess, True

    def _lift(self, V: np.ndarray, V_new: np.ndarray, sweeps: int) -> None:
        """Move both by a rough sum of all the shared changes to come, which the jumps then refine.

        Near gamma = 1 that pattern of error fades too slowly for a jump to notice it otherwise.
        """
        level = (V_new.sum() - V.sum()) / (len(V) * sweeps * 4 * (1 - self.gamma))
        V += level
        V_new += level

    def _pace(self) -> tuple[int, int]:
        """Return the sweeps in a step, which cost as much as a jump, and the steps in a trial."""
        if self.factors:
            return 2, self.effort * self.unit // (self.unit + self.factors.size) + 1
        stride = sweeps_per_jump(self.chain)
        stride += stride % 2  # there and back
        trial = int(TRIAL * self.effort * self.unit)
        return stride, trial // (stride * cost(self.chain) + CALL) + 1

    def _step(self, chain: Rows, V: np.ndarray, sweeps: int) -> tuple[np.ndarray, float]:
        """Return what the factors, if any, and a few sweeps make of V, and the residual."""
        self.work.sweeps += sweeps + bool(self.factors)
        if self.visits is None:
            self.visits = visits_in_a_row(chain, self.gamma)
        V_new = V + self.factors.values(self.residual(V, chain)) if self.factors else V.copy()
        return V_new, sweep_chain(chain, self.gamma, V_new, self.visits, sweeps)

    def _take_turns(self) -> None:
        """Find factors, or give up rough ones, which can be worse than none."""
        if self.effort > LAST_EFFORT:
            raise RuntimeError(f"{LAST_EFFORT:,} sweeps left V unsettled. Use a smaller gamma.")
        if self.factors:
            self.factors, self.effort = None, 3 * self.effort
        else:
            self.factors = eliminate(self.chain, self.gamma, self.effort * self.unit)
            self.eliminates_first, self.work.sweeps = self.factors.exact, self.work.sweeps + 1
