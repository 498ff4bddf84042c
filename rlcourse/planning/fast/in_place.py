"""Policy iteration for the models that mix slowly, or whose rewards have far to travel.

Sweeps in place pass news on at once, and each evaluation is only as exact as it is worth. Once
slow rounds have cost as much as renumbering, we number the states as the reward reaches them.
"""

from itertools import cycle
from typing import Any

import numpy as np

from rlcourse.planning.fast.following import NEGLIGIBLE
from rlcourse.planning.fast.greedy import greedy_sweep
from rlcourse.planning.fast.linear import Solver
from rlcourse.planning.fast.measures import is_flat, median
from rlcourse.planning.fast.orders import heading, outward
from rlcourse.planning.fast.quick_values import SWEEPS
from rlcourse.planning.fast.two_array import Progress
from rlcourse.planning.rounding import EPS, attainable, largest
from rlcourse.planning.rows import Rows, advantages, cost
from rlcourse.planning.solution import Estimate, Work

SHRINK = 0.4  # a round is slow if it leaves more of the change; an evaluation leaves no more
ORDERING, RENUMBERING = 2, 7  # what each costs, in slow rounds; a `sure` round costs half
PLAIN_ROUNDS = 28  # the most that go without jumps, while V is far off and going on does not pay
SHARE = 0.25  # of the work so far, which the evaluation of a new policy may add to its sweeps


class Search:
    """Values base + V, and a policy.

    The last greedy sweep changed V by `delta`, which is `ratio` times what the one before did.
    `flat` says that most states have not yet heard of a reward, so no policy is worth evaluating.
    Nor is a changing one on the way to an end by `sure` moves, where greedy sweeps do as well.
    """

    def __init__(self, rows: Rows, gamma: float, work: Work, base: Any, start: Progress) -> None:
        self.rows, self.gamma, self.work, self.base = rows, gamma, work, base
        self.V, self.policy, self.lead = start.V + start.level, start.policy, np.zeros(len(base))
        self.solver = Solver(rows, gamma, work, NEGLIGIBLE, start.room)
        self.orders: list[tuple[np.ndarray, np.ndarray]] = []  # of the states, and of the rows
        self.delta = start.error * (1 - gamma)
        r, ends = rows.r.take(self.policy), largest(rows.end) > 0
        self.ceiling, self.scale = self.delta, largest(r)
        self.plain_rounds = PLAIN_ROUNDS if ends and median(r) <= 0 else 0
        self.sure = ends and rows.size <= len(rows.r)
        self.spent, self.reward_rounding, self.flat = 0.0, 0.0, True
        states = np.arange(len(base), dtype="u4")
        self.to_and_fro = cycle([states, states[::-1].copy()])
        self.improve(next(self.to_and_fro))

    def solve(self, tol: float) -> Estimate:
        """Return values within tol of V*."""
        horizon, slow_rounds = self.gamma / (1 - self.gamma), 0
        piled_up = 500 + min(len(self.V), horizon)  # roundings, along a path swept in place
        while np.inf > (error := (self.delta + self.rounding) * horizon) > tol:
            if self.delta < max(piled_up * self.rounding, horizon * self.reward_rounding):
                self.rebase()
                tol = attainable(tol, piled_up * self.base, self.gamma)
            slow_rounds += self.ratio > SHRINK
            patience = RENUMBERING * (2 if self.sure else 4 ** len(self.orders))
            if self.changed and slow_rounds >= patience:
                self.renumber()
                if len(self.orders) > 1:
                    self.try_policy()
            elif self.flat and slow_rounds == ORDERING:  # with sure moves, this one sweep is enough
                self.improve(outward(self.rows, self.best_states()))
            elif not self.flat and not (self.sure and self.changed):
                self.evaluate(tol / horizon / 2)
            self.improve(next(self.to_and_fro))
        V, A = self.base + self.V, advantages(self.rows, self.gamma, self.V, 0.0)
        for states, rows in reversed(self.orders):
            V[states], A[rows] = V.copy(), A.copy()
        self.work.sweeps += 1
        return Estimate(V, A, error, self.rounding)

    def evaluate(self, enough: float) -> None:
        """Move V towards the policy's values."""
        solver, began = self.solver, self.work.sweeps
        solver.take(self.policy)
        # On a loop this adds up for ever, and can make either of two tied loops look better.
        self.reward_rounding = EPS * largest(solver.chain.r)
        price = cost(solver.chain) / cost(self.rows)  # of one of its sweeps, in greedy sweeps
        # Far off, a jump that overshot would make loops look better than the way to an end.
        far_off = self.changed and self.delta > self.scale and not solver.eliminates_first
        if far_off and self.plain_rounds:
            self.V = solver.plain_sweeps(self.V, self.delta / 10, SWEEPS)
            self.plain_rounds -= 1
        else:
            # The ceiling falls and the budget grows, so at worst this is exact policy iteration.
            aim = max(self.changed * min(self.ratio, SHRINK) * self.delta, enough, self.rounding)
            self.ceiling = min(self.ceiling / 3, aim if self.changed else np.inf)
            budget = SWEEPS + SHARE * self.spent / price if self.changed else np.inf
            self.V += solver.solve(solver.residual(self.V), min(aim, self.ceiling), budget)
        self.spent += (self.work.sweeps - began + 4) * price  # 4 for taking the policy up

    def improve(self, order: np.ndarray) -> None:
        """Make the policy greedy."""
        self.spent += 1
        changed, low, high = greedy_sweep(
            self.rows, self.gamma, self.V, self.V, self.policy, self.lead, np.inf, order
        )
        self.changed, delta = changed > 0, max(high, -low)
        self.flat = self.flat and self.changed and is_flat(self.V, median(self.V))
        self.ratio, self.delta = delta / self.delta if self.delta else 1.0, delta
        self.rounding, self.work.sweeps = EPS * largest(self.V), self.work.sweeps + 1

    def renumber(self) -> None:
        """Number the states outward from the best, and let all others head that way."""
        best = self.best_states()
        actions, order = (self.policy - self.rows.first[:-1])[best], outward(self.rows, best)
        self.rows, self.V, self.base = self.rows.renumbered(order), self.V[order], self.base[order]
        self.orders.append((order, self.rows.source))
        self.policy, self.work.sweeps = heading(self.rows), self.work.sweeps + 1
        self.policy[: len(actions)] = self.rows.first[: len(actions)] + actions
        self.solver.start_again(self.rows)
        self.flat = self.sure = False

    def best_states(self) -> np.ndarray:
        """Mark the states in the top tenth of V's range."""
        V = self.base + self.V
        return V.max() - 0.1 * np.ptp(V) <= V

    def try_policy(self) -> None:
        """Raise V wherever the policy earns more. A near reward may have hidden a far one."""
        self.solver.take(self.policy)
        self.V += self.solver.solve(self.solver.residual(self.V), self.ceiling).clip(min=0)

    def rebase(self) -> None:
        """V is running out of digits. What it lacks is the value of its advantages as rewards."""
        self.rows = self.rows.paying(advantages(self.rows, self.gamma, self.V, 0.0))
        self.solver.pay(self.rows)
        self.base, self.V = self.base + self.V, np.zeros(len(self.V))
        self.rounding = self.reward_rounding = 0.0
        self.work.sweeps += 1
