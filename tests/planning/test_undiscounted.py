"""Gamma = 1: loops that cost, pay, cancel or do nothing."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from numpy.testing import assert_allclose

from rlcourse import FiniteMDP, planning, worlds

END = None


def sure(*states, start=None):
    """Build a deterministic model from one list of (next state or END, reward) per state."""
    P = [[[(1, to or 0, r, to is END)] for to, r in actions] for actions in states]
    return FiniteMDP.from_transitions(P, start=start)


def test_costly_stay(plan):
    mdp = sure([(0, -1), (END, -1)])
    assert plan(mdp, gamma=1).V.tolist() == [-1]
    with pytest.raises(planning.NoValueError, match="never ends"):
        planning.evaluate_policy(mdp, [0], gamma=1)


def test_a_free_loop_is_no_singular_matrix(plan):
    mdp = sure([(1, -1)], [(1, 0)])
    assert plan(mdp, gamma=1).V.tolist() == [-1, 0]
    assert planning.evaluate_policy(mdp, [0, 0], gamma=1).tolist() == [-1, 0]


def test_free_stay_beats_costly_exit(plan):
    best = plan(sure([(END, -1), (0, 0)]), gamma=1)
    assert (best.V[0], best.policy[0]) == (0, 1)


def test_no_value_that_no_policy_collects(plan):
    assert plan(sure([(0, 0), (1, 1)], [(END, -1)]), gamma=1).V.tolist() == [0, -1]


@pytest.mark.parametrize(("size", "slippery"), [(4, False), (8, True), (20, True), (50, True)])
def test_the_policy_crosses_the_lake_although_waiting_ties(size, slippery):
    desc = generate_random_map(size, p=0.9, seed=size)
    lake = FiniteMDP.from_gymnasium(
        gymnasium.make("FrozenLake-v1", desc=desc, is_slippery=slippery)
    )
    for plan in (planning.value_iteration, planning.policy_iteration):
        best = plan(lake, gamma=1)
        assert 0 < best.V[0] < 1 + 1e-9
        assert_allclose(planning.evaluate_policy(lake, best.policy, gamma=1), best.V, atol=1e-7)


def test_sealed_cell(plan):
    assert plan(worlds.grid_from_text("SG#."), gamma=1).V.tolist() == [-1, 0, 0, -np.inf]
    with pytest.raises(planning.NoValueError, match="start state 0 is -inf"):
        plan(worlds.grid_from_text("S#G"), gamma=1)


def test_endless_gain(plan):
    for mdp in (worlds.rooms(), sure([(1, 3), (END, 0)], [(0, -2)])):
        with pytest.raises(planning.NoValueError, match="for ever"):
            plan(mdp, gamma=1)


def test_a_losing_loop_with_a_gain_in_it(plan):
    mdp = sure([(1, 2), (END, 0)], [(0, -3), (END, 1)])
    assert plan(mdp, gamma=1).V.tolist() == [3, 1]
    with pytest.raises(planning.NoValueError, match="never ends"):
        planning.evaluate_policy(mdp, [0, 0], gamma=1)


def test_a_cancelling_loop_matters_only_if_it_beats_leaving(plan):
    best = plan(sure([(1, 1), (END, 0)], [(0, -1), (END, 0)]), gamma=1)
    assert (best.V.tolist(), best.policy.tolist()) == ([1, 0], [0, 1])
    with pytest.raises(planning.NoValueError, match="never settles"):
        planning.policy_iteration(sure([(1, 1), (END, -5)], [(0, -1), (END, -5)]), gamma=1)
    with pytest.raises(planning.NoValueError, match="never settles"):
        planning.evaluate_policy(sure([(1, 1)], [(0, -1)]), [0, 0], gamma=1)


def test_a_fair_bet_is_free_despite_rounding(plan):
    bet = [(1 / 3, 0, 0.1, False), (1 / 3, 0, 0.2, False), (1 / 3, 0, -0.3, False)]
    assert plan(FiniteMDP.from_transitions([[bet]]), gamma=1).V.tolist() == [0]


def uphill(rng, n):
    """Climb a ladder that mostly slips, with three ways to try each rung, which all but tie."""
    up, down = rng.integers(8, 16, (2, n, 1)) + rng.integers(2, size=(2, n, 3)) * rng.integers(2)
    down, r = down + 24, rng.choice([-1, 1]) * (1 + rng.random((n, 3)) * rng.choice([1, 1e-5]))
    P = np.zeros((n + 1, 3, n + 1))
    for s in range(n):
        P[s, :, s + 1], P[s, :, s] = up[s], 64 - up[s] - down[s]
        P[s, :, max(s - 1, 0)] += down[s]
    P[n, :, n] = 64
    return FiniteMDP.from_arrays(P / 64, np.vstack([r, r[:1]]), terminal=[n]), up, down, r


@pytest.mark.parametrize("quick", [planning.value_iteration, planning.policy_iteration])
@pytest.mark.parametrize("n", [8, 16, 25])
def test_small_gains_count_in_episodes_of_up_to_trillions_of_steps(quick, n):
    rng = np.random.default_rng(n)
    for _ in range(10):
        mdp, up, down, r = uphill(rng, n)
        # Every rung must be climbed, so the best total for each follows from the one below.
        rungs = [0.0]
        for s in range(n):
            rungs.append(((64 * r[s] + down[s] * rungs[-1]) / up[s]).max())
        V, best = np.cumsum(rungs[:0:-1])[::-1], quick(mdp, gamma=1)
        assert_allclose(best.V[:n], V, rtol=1e-9)
        assert_allclose(planning.evaluate_policy(mdp, best, gamma=1)[:n], V, rtol=1e-9)


def test_episodes_too_long_to_compare_actions_in_are_refused():
    mdp, *_ = uphill(np.random.default_rng(0), 80)
    with pytest.raises(OverflowError, match="Use a smaller gamma"):
        planning.value_iteration(mdp, gamma=1)


def test_an_episode_may_end_in_a_state_that_would_be_lost(plan):
    mdp = FiniteMDP.from_transitions([[[(1, 1, 3, True)]], [[(1, 1, -1, False)]]], start=0)
    assert plan(mdp, gamma=1).V.tolist() == [3, -np.inf]
