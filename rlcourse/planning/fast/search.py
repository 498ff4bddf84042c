"""The default route to V*: policy iteration, with each evaluation only as exact as it is worth.

That takes few rounds, unless a reward has far to travel. So once slow rounds have cost about as
much as a remedy, we sweep in place, and later in the order in which the reward arrives.
"""

from functools import cached_property

import numpy as np

from rlcourse.planning.fast.greedy import greedy_sweep, span_of_change
from rlcourse.planning.fast.linear import Solver, median
from rlcourse.planning.fast.orders import heading, outward
from rlcourse.planning.rounding import EPS, largest
from rlcourse.planning.rows import Rows, advantages, best_rows
from rlcourse.planning.solution import Estimate, Work

SHRINK = 0.4  # a round is slow if it leaves more of the spread; an evaluation leaves no more
REMEDY = 18  # what a remedy costs, in greedy sweeps
PLAIN = 8  # the most rounds that make only plain sweeps, and the sweeps in each
SHARE = 0.25  # of the work so far, which the evaluation of a new policy may add to those sweeps


def solve(rows: Rows, gamma: float, tol: float, work: Work) -> Estimate:
    """Return values within tol of V*.

    If a sweep changes every value by between low and high, all later sweeps together will change
    it by between low * horizon and high * horizon.
    """
    search = Search(rows, gamma, work)
    horizon, wasted, began = search.horizon, 0.0, search.spent
    piled_up = 1000 + 2 * min(len(search.V), horizon)  # roundings, along a path swept in place
    while np.inf > (error := (search.spread / 2 + search.rounding) * horizon) > tol:
        if search.spread < piled_up * search.rounding:
            search.rebase()
            tol = max(tol, EPS**2 * piled_up * horizon * largest(search.base))
        wasted += (search.spent - began) * (search.ratio > SHRINK) + REMEDY * search.flat
        began = search.spent
        if search.changed and wasted >= 2 * REMEDY * 4 ** len(search.orders):
            search.renumber()
        elif search.changed and wasted >= REMEDY and not search.in_place:
            search.go_in_place()
        else:
            search.evaluate(tol / horizon / 2)
        search.improve()
    return search.estimate(error)


class Search:
    """The values V before the last greedy sweep, the values V_new after it, and its policy.

    That sweep's changes span `spread` around `middle`, and `ratio` times the last spread. So V* is
    near base + V_new + middle * horizon. `endless` says that adding one amount to V changes
    nothing but the middle, and `flat` that most states cannot yet tell their actions apart.
    """

    def __init__(self, rows: Rows, gamma: float, work: Work) -> None:
        self.rows, self.gamma, self.horizon, self.work = rows, gamma, gamma / (1 - gamma), work
        self.policy, self.plain_rounds = best_rows(rows, rows.r), 0
        self.V, self.lead, self.base = np.zeros((3, len(self.policy)))
        self.V_new, work.sweeps = rows.r.take(self.policy), work.sweeps + 1
        self.endless, self.in_place, self.backwards = not largest(rows.end), False, True
        self.orders: list[tuple[np.ndarray, np.ndarray]] = []  # of the states, and of the rows
        self.ceiling = self.scale = largest(self.V_new)
        self.spread = self.middle = self.rounding = self.spent = 0.0
        # Start as if the usual cost were paid for ever, so that word of an end is good news.
        if not self.endless and -np.inf < (usual := median(self.V_new) / (1 - gamma)) < 0:
            self.V += usual
            self._sweep()
        else:
            self._measure(0, 0, self.V_new.min(), self.V_new.max())
        self.changed = True

    @cached_property
    def solver(self) -> Solver:
        """It may leave out chances far below rounding, since the greedy sweeps see them."""
        return Solver(self.rows, self.gamma, self.work, relative=self.endless, negligible=1e-21)

    def evaluate(self, enough: float) -> None:
        """Move V towards the policy's values."""
        solver, began, size, V = self.solver, self.work.sweeps, self.spread / 2, self.V_new
        solver.take(self.rows, self.policy)
        cost = solver.chain.cost / self.rows.cost
        # The first policy is a poor guess. And far off, a jump that overshot would make loops
        # look better than the way out.
        plain_rounds = PLAIN if size > self.scale and not self.endless else 1
        if self.changed and self.plain_rounds < plain_rounds and not solver.eliminates_first:
            V, self.plain_rounds = solver.plain_sweeps(V, size / 10, PLAIN), self.plain_rounds + 1
        else:
            # The ceiling falls and the budget grows, so at worst this is exact policy iteration.
            aim = max(self.changed * min(self.ratio, SHRINK) * size, enough, self.rounding)
            self.ceiling = min(self.ceiling / 3, aim if self.changed else np.inf)
            budget = PLAIN + SHARE * self.spent / cost if self.changed else np.inf
            V = V + solver.solve(solver.residual(V), min(aim, self.ceiling), budget)
        self.V_old, self.V = self.V, V
        self.spent += (self.work.sweeps - began + 4) * cost  # 4 for taking the policy up

    def improve(self) -> None:
        """Make the policy greedy."""
        if self.in_place:
            self.V_new, self.backwards = self.V, not self.backwards
            self._sweep(backwards=self.backwards)
        else:
            self._sweep(moved=span_of_change(self.V_old, self.V, self.endless))

    def go_in_place(self) -> None:
        """A sweep in place does not move all values alike, so V must find its true level."""
        level = 0.0
        if self.endless and self.solver.relative:
            self.solver.take(self.rows, self.solver.chain.source)  # the rewards may be new
            level = self.solver.find_level(self.solver.residual(self.V))
        self.V, self.endless, self.in_place = self.V_new + self.gamma * level, False, True

    def renumber(self) -> None:
        """Number the states outward from the best, and let all others head that way."""
        self.go_in_place()
        V = self.base + self.V
        best = V.max() - 0.1 * np.ptp(V) <= V
        actions, order = (self.policy - self.rows.first[:-1])[best], outward(self.rows, best)
        self.rows, self.V, self.base = self.rows.renumbered(order), self.V[order], self.base[order]
        self.orders.append((order, self.rows.source))
        self.policy, self.work.sweeps = heading(self.rows), self.work.sweeps + 1
        self.policy[: len(actions)] = self.rows.first[: len(actions)] + actions
        if old := vars(self).pop("solver", None):
            self.solver.eliminates_first = old.eliminates_first
        # So far that only breaks ties. If rounds stay slow, a near reward may hide a far one, so
        # that each wins over only a few states. Then we try the whole way.
        if len(self.orders) > 1:
            self.solver.take(self.rows, self.policy)
            self.V += self.solver.solve(self.solver.residual(self.V), self.ceiling).clip(min=0)

    def rebase(self) -> None:
        """V is running out of digits. What it lacks is the value of its advantages as rewards."""
        level = self.middle * self.horizon
        self.rows = self.rows.paying(advantages(self.rows, self.gamma, self.V_new, level))
        self.base += self.V_new + level
        self.V, self.V_new = self.V - self.V_new, np.zeros(len(self.V))
        self.lead -= 64 * self.rounding
        self.middle, self.rounding, self.work.sweeps = 0.0, 0.0, self.work.sweeps + 1

    def estimate(self, error: float) -> Estimate:
        level, self.work.sweeps = self.middle * self.horizon, self.work.sweeps + 1
        V = self.base + (self.V_new + level)
        A = advantages(self.rows, self.gamma, self.V_new, level)
        for states, rows in reversed(self.orders):
            V[states], A[rows] = V.copy(), A.copy()
        return Estimate(V, A, error, self.rounding)

    def _sweep(self, moved: float = np.inf, backwards: bool = False) -> None:
        self.work.sweeps, self.spent = self.work.sweeps + 1, self.spent + 1
        arrays = self.V, self.V_new, self.policy, self.lead
        self._measure(*greedy_sweep(self.rows, self.gamma, *arrays, moved, backwards))

    def _measure(self, changed: int, tied: int, low: float, high: float) -> None:
        if not self.endless:  # centred on no change, so that values which are right stay right
            low, high = min(low, -high), max(high, -low)
        self.changed = changed > 0
        self.flat = not self.orders and 2 * (tied - changed) > len(self.V)
        self.ratio, self.spread = (high - low) / self.spread if self.spread else 1.0, high - low
        self.middle, self.rounding = low / 2 + high / 2, EPS * largest(self.V_new)
