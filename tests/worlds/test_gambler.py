import pytest

from rlcourse import worlds


@pytest.mark.parametrize("goal", [2, 7, 20])
def test_every_stake_that_can_be_afforded_and_is_needed_is_won_or_lost(goal):
    mdp = worlds.gambler(p=0.25, goal=goal)
    assert mdp.allowed.shape == (goal + 1, goal // 2 + 1)
    for s in range(goal + 1):
        for stake in range(mdp.n_actions):
            won = s + stake == goal
            bet = [(0.25, s + stake, float(won), won), (0.75, s - stake, 0, s == stake)]
            assert list(mdp.outcomes(s, stake)) == (bet if 1 <= stake <= min(s, goal - s) else [])
