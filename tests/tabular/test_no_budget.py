"""Q-learning given only gamma."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rlcourse import FiniteMDP, planning, tabular, worlds


@pytest.mark.parametrize("gamma", [0.9, 0.99])
@pytest.mark.parametrize("id", ["Taxi-v4", "CliffWalking-v1", "FrozenLake-v1", "FrozenLake8x8-v1"])
def test_the_median_seed_ends_near_the_optimum(id, gamma):
    mdp = FiniteMDP.from_gymnasium(id)
    policies = [tabular.q_learning(mdp, gamma=gamma, seed=seed).policy for seed in range(5)]
    values = [planning.evaluate_policy(mdp, policy, gamma=gamma) @ mdp.start for policy in policies]
    best = planning.value_iteration(mdp, gamma=gamma).V @ mdp.start
    assert np.median(values) == pytest.approx(best, rel=0.05)


def test_the_live_cliff_settles_on_the_exact_table():
    learned = tabular.q_learning("CliffWalking-v1", gamma=1, seed=0)
    assert learned.stopped_by == "settling" and "Q settled" in repr(learned)
    assert_allclose(learned.Q[36, :2], [-13, -113], rtol=1e-3)


@pytest.mark.parametrize("initial_q", [0, 1])
def test_a_table_that_has_seen_no_reward_has_not_settled(initial_q):
    barren = FiniteMDP.from_transitions([[[(1, 0, 0, False)]]])
    learned = tabular.q_learning(barren, gamma=1, initial_q=initial_q, seed=0)
    assert (learned.stopped_by, learned.steps) == ("cap", 100_000)
    assert "cap was reached" in repr(learned)


def test_one_huge_value_does_not_hide_that_others_still_move():
    pit, coin = [(1, 0, -1e9, True)], [(0.5, 0, 0, True), (0.5, 0, 1, True)]
    mdp = FiniteMDP.from_transitions([[pit, coin]])
    assert tabular.q_learning(mdp, gamma=1, alpha=0.5, seed=0).stopped_by == "cap"


@pytest.mark.parametrize("callback", [lambda learned: None, lambda learned, step: None])
def test_watching_does_not_move_the_end(callback):
    alone = tabular.q_learning(worlds.rooms(), gamma=0.8, seed=0)
    watched = tabular.q_learning(
        worlds.rooms(), gamma=0.8, seed=0, callback=callback, callback_every=333
    )
    assert watched.steps == alone.steps < 100_000
    assert_array_equal(watched.Q, alone.Q)


@pytest.mark.parametrize(
    ("learn", "budget"), [(tabular.q_learning, {"episodes": 500}), (tabular.sarsa, {})]
)
def test_a_budget_and_sarsa_keep_the_textbook_settings(learn, budget):
    grid = worlds.gridworld(slip=0.2)
    learned = learn(grid, gamma=0.9, seed=0, **budget)
    assert_array_equal(
        learned.Q, learn(grid, gamma=0.9, seed=0, episodes=500, alpha=0.1, epsilon=0.1).Q
    )
    assert learned.stopped_by == "budget"
