"""The default route to V*: policy iteration, with each evaluation only as exact as it is worth.

That takes few rounds, unless a reward has far to travel. So once slow rounds have cost about as
much as a remedy, we sweep in place, and later in the order in which the reward arrives.
"""

import numpy as np

from rlcourse._compiled import jit
from rlcourse.planning.acceleration import EPS, largest
from rlcourse.planning.improvement import greedy_sweep
from rlcourse.planning.linear import Solver, Work
from rlcourse.planning.orders import outward
from rlcourse.planning.rows import Rows, advantages
from rlcourse.planning.solution import Estimate

SHRINK = 0.4  # a round is slow if it leaves more of the spread; an evaluation leaves no more
IN_PLACE, RENUMBER = 16, 48  # the prices of the remedies, in sweeps
DEAREST = 12  # the most that a slow round is charged, since the remedies only save rounds
FLAT = 30  # what a round is charged if most states cannot yet tell their actions apart
PLAIN = 8  # the most rounds that make only plain sweeps, and the sweeps in each


def solve(rows: Rows, gamma: float, tol: float, work: Work) -> Estimate:
    """Return values within tol of V*.

    If a sweep changes every value by between low and high, all later sweeps together will change
    it by between low * horizon and high * horizon.
    """
    search, horizon = Search(rows, gamma, work), gamma / (1 - gamma)
    piled_up = 1000 + 2 * min(len(search.V), horizon)  # roundings, along a path swept in place
    wasted = cost = 0.0
    while np.inf > (error := (search.spread / 2 + search.rounding) * horizon) > tol:
        if search.spread < piled_up * search.rounding:
            search.rebase()
            tol = max(tol, EPS**2 * piled_up * horizon * largest(search.base))
        wasted += min(cost, DEAREST) * (search.ratio > SHRINK) + FLAT * search.is_flat()
        if search.changed and search.order is None and wasted >= RENUMBER:
            search.renumber()
            cost = 0
        elif search.changed and not search.in_place and wasted >= IN_PLACE:
            search.go_in_place()
            cost = 0
        else:
            cost = search.evaluate(tol / horizon / 2)
        cost += search.improve()
    return search.estimate(search.level + search.spread / 2 * horizon, error)


class Search:
    """The values V before the last greedy sweep, the values V_new after it, and its policy.

    That sweep's changes span `spread`, which is `ratio` times the last spread. The values sought
    are at least base + V_new + level. `endless` says that adding one amount to V changes nothing
    but the level.
    """

    def __init__(self, rows: Rows, gamma: float, work: Work) -> None:
        self.rows, self.gamma, self.work, self.policy = rows, gamma, work, rows.first[:-1].copy()
        n = len(self.policy)
        self.V, self.V_new, self.lead, self.base = np.zeros((4, n))
        self.solver, self.stale = Solver(n, gamma, work), True
        self.endless, self.in_place = not rows.end.any(), False
        self.order: np.ndarray | None = None
        self._sweep(rows, 0.0, self.V, self.V_new)
        self.aim = self.scale = largest(self.V_new)
        # Start as if the usual cost were paid for ever, so that word of an end is good news.
        usual = 0 if self.endless else np.partition(self.V_new, n // 2)[n // 2] / (1 - gamma)
        if -np.inf < usual < 0:
            self.V += usual
            self._sweep(rows, gamma, self.V, self.V_new)
        self.changed, self.plain_rounds = True, 0
        self.spread = self.level = self.rounding = 0.0
        self._measure()

    def evaluate(self, enough: float) -> float:
        """Move V towards the policy's values, and return the cost in greedy sweeps."""
        solver, began = self.solver, self.work.sweeps
        if self.changed or self.stale:
            solver.take(self.rows.under(self.policy))
        left = advantages(solver.chain, self.gamma, self.V_new, 0.0)
        if self.endless:  # only differences matter, so we keep the numbers small, for their digits
            left -= np.add.reduce(left) / len(left)
        size = min(self.spread / 2, largest(left))
        far_off = not self.endless and size > self.scale
        if self.changed and self.plain_rounds < (PLAIN if far_off else 1):
            # The first policy is a poor guess. And far off, a jump that overshot would make
            # loops look better than the way out.
            step = solver.plain_sweeps(left, size / 10, PLAIN, relative=self.endless)
            self.plain_rounds += 1
        else:
            # The aim never rises, so at worst this becomes exact policy iteration, which must end.
            aim = max(self.changed * min(self.ratio, SHRINK) * size, enough, self.rounding)
            self.aim = min(aim, self.aim / 2)
            step = solver.solve(left, max(self.aim, 1e-13 * size), relative=self.endless)
        self.V_old, self.V, self.stale = self.V, self.V_new + step, False
        if self.endless:
            self.V -= self.V[0]
        return (self.work.sweeps - began + 4) * solver.chain.cost / self.rows.cost

    def improve(self) -> int:
        """Make the policy greedy, and return the sweeps that it took."""
        rows, gamma, V, V_new = self.rows, self.gamma, self.V, self.V_new
        if self.in_place:
            self.changed = self._sweep(rows, gamma, V, V, backwards=True)
            V_new[:] = V
            self.changed |= self._sweep(rows, gamma, V_new, V_new)
        else:
            low, high = _range_of_change(self.V_old, V, self.endless)
            self.changed = self._sweep(rows, gamma, V, V_new, moved=high - low)
        self._measure()
        return 1 + self.in_place

    def is_flat(self) -> bool:
        """Say whether most states have tied actions, though they have looked beyond the reward."""
        return bool(self.V.any() and 2 * np.count_nonzero(self.lead) < len(self.lead))

    def go_in_place(self) -> None:
        """A sweep in place does not move all values alike, so V must find its true level."""
        self.V = self.V_new + self.endless * self.level
        self.endless, self.in_place, self.solver.in_place, self.stale = False, True, True, True

    def renumber(self) -> None:
        """Number the states outward from the best, and let each head that way for a start."""
        self.go_in_place()
        self.order = order = outward(self.rows, self.V.max() - 0.1 * np.ptp(self.V) <= self.V)
        self.rows, self.old_rows = self.rows.renumbered(order)
        self.V, self.base = self.V[order], self.base[order]
        self.policy, nearness = self.rows.first[:-1].copy(), np.arange(len(order), 0, -1.0)
        self._sweep(self.rows.paying(np.zeros(len(self.rows.r))), 1.0, nearness, self.V_new)

    def rebase(self) -> None:
        """V is running out of digits. What it lacks is the value of its advantages as rewards."""
        level = self.endless * self.level
        self.rows = self.rows.paying(advantages(self.rows, self.gamma, self.V_new, level))
        self.base += self.V_new + level
        self.V, self.V_new = self.V - self.V_new, np.zeros(len(self.V))
        self.lead -= 64 * self.rounding
        self.level, self.rounding, self.stale = 0.0, 0.0, True
        self.work.sweeps += 1

    def estimate(self, level: float, error: float) -> Estimate:
        V = self.base + (self.V_new + level)
        A = advantages(self.rows, self.gamma, self.V_new, level)
        self.work.sweeps += 1
        if self.order is not None:
            V[self.order], A[self.old_rows] = V.copy(), A.copy()
        return Estimate(V, A, error, self.rounding)

    def _measure(self) -> None:
        low, high = _range_of_change(self.V, self.V_new, self.endless)
        if not self.endless:  # centred on no change, so that values which are right stay right
            low, high = min(low, -high), max(high, -low)
        self.ratio, self.spread = (high - low) / self.spread if self.spread else 1.0, high - low
        self.level, self.rounding = low * self.gamma / (1 - self.gamma), EPS * largest(self.V_new)

    def _sweep(
        self,
        rows: Rows,
        gamma: float,
        V: np.ndarray,
        V_new: np.ndarray,
        moved: float = np.inf,
        backwards: bool = False,
    ) -> bool:
        self.work.sweeps += 1
        return greedy_sweep(rows, gamma, V, V_new, self.policy, self.lead, moved, backwards)


@jit
def _range_of_change(V: np.ndarray, V_new: np.ndarray, endless: bool) -> tuple[float, float]:
    """The end of an episode counts as a state whose value never changes."""
    low, high = (np.inf, -np.inf) if endless else (0.0, 0.0)
    for s in range(len(V)):
        low, high = min(low, V_new[s] - V[s]), max(high, V_new[s] - V[s])
    return low, high
