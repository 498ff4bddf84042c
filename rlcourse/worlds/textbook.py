"""Two small problems from Sutton and Barto's *Reinforcement Learning: An Introduction*."""

import numpy as np

from rlcourse import _settings
from rlcourse.model import FiniteMDP
from rlcourse.model.limits import check_size
from rlcourse.model.outcomes import Outcomes


def gambler(*, p: float = 0.4, goal: int = 100) -> FiniteMDP:
    """Stake money on a coin that wins with probability p, until ruin or the goal (Example 4.3).

    The state is the capital, and the action is the stake: from 1 up to what could be lost or is
    still needed. Reaching the goal pays 1, so at gamma = 1 a value is a chance of winning.
    """
    p, goal = _settings.fraction("p", p), _settings.count("goal", goal, least=2)
    check_size(goal + 1, goal // 2 + 1, goal**2 // 2)

    capital, stakes = np.ogrid[: goal + 1, : goal // 2 + 1]
    allowed = (stakes >= 1) & (stakes <= np.minimum(capital, goal - capital))
    s, stake = np.nonzero(allowed)
    s_next = np.column_stack([s + stake, s - stake]).ravel()  # each bet is won or lost
    won, ruined = s_next == goal, s_next == 0
    offsets = np.append(0, 2 * allowed.cumsum())
    table = Outcomes(offsets, np.tile([p, 1 - p], len(s)), s_next, 1.0 * won, won | ruined)
    return FiniteMDP(table, *allowed.shape)


def random_walk(n: int = 5, *, left_reward: float = 0.0) -> FiniteMDP:
    """Step left or right at random along states 1..n, from the middle (Example 6.2).

    There is one action. States 0 and n + 1 end the walk: the right end pays 1, and the left one
    `left_reward`.
    """
    n, left_reward = _settings.count("n", n), _settings.number("left_reward", left_reward)
    check_size(n + 2, 1)
    ends = {0: left_reward, n + 1: 1.0}

    def walk(s: int) -> list[tuple[float, int, float, bool]]:
        sides = () if s in ends else (s - 1, s + 1)
        return [(0.5, s_next, ends.get(s_next, 0.0), s_next in ends) for s_next in sides]

    P = [[walk(s)] for s in range(n + 2)]
    return FiniteMDP.from_transitions(P, start=(n + 1) // 2, action_names=["walk"])
