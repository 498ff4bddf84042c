"""Both planners against published tables."""

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlcourse import FiniteMDP, planning, tabular, worlds


def uniform(mdp):
    return np.full(mdp.allowed.shape, 1 / mdp.n_actions)


def test_rooms(plan):
    Q = plan(worlds.rooms(), gamma=0.8).Q
    printed = [
        [0, 0, 0, 0, 400, 0],
        [0, 0, 0, 320, 0, 500],
        [0, 0, 0, 320, 0, 0],
        [0, 400, 256, 0, 400, 0],
        [320, 0, 0, 320, 0, 500],
        [0, 400, 0, 0, 400, 500],
    ]
    assert_allclose(Q, np.where(worlds.CLASSIC_R < 0, -np.inf, printed), atol=1e-8)
    assert plan(worlds.rooms(terminal=True), gamma=0.8).Q.max() == pytest.approx(100)


def test_gridworld_values_policy_and_ties(plan):
    best = plan(worlds.gridworld(), gamma=0.8)
    assert_allclose(best.V, [0, -1, -1.8, -1, -1.8, -1, -1.8, -1, 0], atol=1e-9)
    assert best.policy.tolist() == [0, 3, 2, 0, 0, 2, 0, 1, 0]
    assert np.flatnonzero(best.optimal_actions.sum(axis=1) > 1).tolist() == [2, 4, 6]
    assert best.Q[5, 0] == pytest.approx(-2.44)


def test_the_27_iterations_are_three_sweeps():
    best = planning.value_iteration(worlds.gridworld(), gamma=0.8, theta=1e-4, order="in_place")
    assert (best.sweeps, best.backups) == (3, 27)


def test_sutton_barto_example_3_5(plan):
    def outcome(s, down, right):
        row, col = s // 5 + down, s % 5 + right
        if s in (1, 3):
            return (1, 21, 10, False) if s == 1 else (1, 13, 5, False)
        return (1, row * 5 + col, 0, False) if 0 <= row < 5 and 0 <= col < 5 else (1, s, -1, False)

    moves = [(-1, 0), (0, 1), (1, 0), (0, -1)]
    mdp = FiniteMDP.from_transitions([[[outcome(s, *m)] for m in moves] for s in range(25)])
    V = planning.evaluate_policy(mdp, uniform(mdp), gamma=0.9)
    assert_allclose(V[:5], [3.3, 8.8, 4.4, 5.3, 1.5], atol=0.05)
    assert_allclose(plan(mdp, gamma=0.9).V[:5], [22.0, 24.4, 22.0, 19.4, 17.5], atol=0.05)


def test_sutton_barto_example_4_1():
    mdp = worlds.gridworld(4, 4)
    assert_allclose(planning.evaluate_policy(mdp, uniform(mdp), gamma=1)[:4], [0, -14, -20, -22])
    after_three = planning.value_within(mdp, 3, policy=uniform(mdp))
    assert_allclose(after_three[:4], [0, -2.4, -2.9, -3.0], atol=0.05)


def test_gambler(plan):
    best = plan(worlds.gambler(), gamma=1)
    assert_allclose(best.V[[25, 50, 75, 99]], [0.16, 0.4, 0.64, 0.964333], atol=1e-6)
    assert np.flatnonzero(best.optimal_actions[51]).tolist() == [1, 49]
    assert np.flatnonzero(best.optimal_actions[64]).tolist() == [11, 14, 36]


def test_random_walk():
    V = planning.evaluate_policy(worlds.random_walk(), [0] * 7, gamma=1)
    assert_allclose(V[1:6], np.arange(1, 6) / 6)
    V = planning.evaluate_policy(worlds.random_walk(19, left_reward=-1), [0] * 21, gamma=1)
    assert_allclose(V[1:20], np.arange(-9, 10) / 10, atol=1e-9)


def test_cliff(plan):
    cliff = FiniteMDP.from_gymnasium("CliffWalking-v1")
    best = plan(cliff, gamma=1)
    assert (best.V[36], best.Q[36, 1]) == pytest.approx((-13, -113))
    exploring = tabular.greedy_probabilities(best.Q.round(6), epsilon=0.1)
    V = planning.evaluate_policy(cliff, exploring, gamma=1)
    assert V[36] == pytest.approx(-50.80, abs=0.005)


def test_dyna_maze(plan):
    text = ".......#G\n..#....#.\nS.#....#.\n..#......\n.....#...\n........."
    assert plan(worlds.grid_from_text(text), gamma=1).V[18] == pytest.approx(-14)


def test_russell_norvig_world(plan):
    mdp = worlds.grid_from_text(". . . 1\n. # . -1\nS . . .", slip=0.2, step_reward=-0.04)
    assert plan(mdp, gamma=1).V @ mdp.start == pytest.approx(0.7453, abs=5e-5)


def test_frozen_lake(plan):
    lake = FiniteMDP.from_gymnasium(gymnasium.make("FrozenLake-v1"))
    assert plan(lake, gamma=0.99).V[0] == pytest.approx(0.542026, abs=1e-6)
    assert plan(lake, gamma=1).V[0] == pytest.approx(14 / 17)
    assert planning.value_within(lake, lake.time_limit)[0] == pytest.approx(0.7442, abs=5e-5)


@pytest.mark.parametrize(("gamma", "mean"), [(0.99, 6.327464), (1, 7.93)])
def test_taxi_honours_the_terminated_flag(plan, gamma, mean):
    taxi = FiniteMDP.from_gymnasium("Taxi-v4")
    assert plan(taxi, gamma=gamma).V @ taxi.start == pytest.approx(mean, abs=1e-6)


def test_policy_iteration_stops_among_taxis_ties():
    taxi = FiniteMDP.from_gymnasium("Taxi-v4")
    best = planning.policy_iteration(taxi, gamma=0.9)
    assert best.rounds < 30
    assert_allclose(best.V, planning.value_iteration(taxi, gamma=0.9).V, atol=1e-8)


def test_forest(plan):
    wait = [[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]]
    P = np.stack([wait, [[1, 0, 0]] * 3], axis=1)
    mdp = FiniteMDP.from_arrays(P, [[0, 0], [0, 1], [4, 2]])
    assert_allclose(plan(mdp, gamma=0.9).V, [26.244, 29.484, 33.484])
