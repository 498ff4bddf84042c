import numpy as np
import pytest

from rlcourse import FiniteMDP, tabular, worlds
from rlcourse.tabular import reset, step

TAXI = FiniteMDP.from_gymnasium("Taxi-v4")
SOUTH = 0  # which ends against a wall, where the taxi stays for ever


@tabular.compiled
def length_from(world, s, rng):
    for t in range(1, 1000):
        s, _, _, truncated = step(world, s, SOUTH, rng)
        if truncated:
            return t
    return -1


@tabular.compiled
def in_turns(world, one, other):
    """The second episode begins when the first is 50 steps old."""
    s, z, cuts = reset(world, one), 0, np.zeros((2, 300))
    for t in range(300):
        s, _, _, cuts[0, t] = step(world, s, SOUTH, one)
        if t == 50:
            z = reset(world, other)
        if t >= 50:
            z, _, _, cuts[1, t] = step(world, z, SOUTH, other)
    return cuts


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("walk", [length_from, length_from.python])
def test_taxi_truncates_at_200(walk):
    generator = rng()
    assert [walk(TAXI, reset(TAXI, generator), generator) for _ in range(3)] == [200] * 3


@pytest.mark.parametrize("walk", [length_from, length_from.python])
def test_steps_outside_an_episode_are_not_counted(walk):
    s = reset(TAXI, mine := rng())
    assert walk(TAXI, s, rng()) == -1  # the episode is another generator's
    assert walk(TAXI, s, mine) == 200
    reset(TAXI, mine)
    assert not any(step(TAXI, s, a, mine)[3] for s in range(500) for a in range(6))


@pytest.mark.parametrize("play", [in_turns, in_turns.python])
def test_interleaved_episodes(play):
    assert np.argwhere(play(TAXI, rng(0), rng(1))).tolist() == [[0, 199], [1, 249]]
    assert not play(TAXI, shared := rng(), shared).any()  # no count can be told from the other


def test_a_learner_may_outlast_the_models_limit():
    settings = {"gamma": 1, "episodes": 1, "epsilon": 0, "alpha": 1e-9, "seed": 0}
    south = np.tile([0, -9, -9, -9, -9, -9], (500, 1))
    for most, length in [(None, 200), (300, 300)]:
        learned = tabular.q_learning(TAXI, initial_q=south, max_episode_steps=most, **settings)
        assert learned.lengths.tolist() == [length]


def test_the_environment_and_step_draw_the_same_episodes():
    mdp = worlds.gridworld(4, 4, slip=0.3)
    mdp.time_limit = 6
    env, generator, ends = mdp.to_env(), rng(), set()
    env.np_random, over = rng(), True
    for a in rng(1).integers(4, size=500):
        if over:
            assert env.reset()[0] == (s := reset(mdp, generator))
        assert env.step(a)[:4] == (drawn := step(mdp, s, a, generator))
        s, over = drawn[0], any(drawn[2:])
        ends.add(drawn[2:])
    assert {(True, False), (False, True)} <= ends
