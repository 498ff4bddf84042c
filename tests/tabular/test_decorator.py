import random
import types

import gymnasium
import numpy as np
import pytest

from rlcourse import experiments, tabular, worlds
from rlcourse.tabular import best_value, compiled, epsilon_greedy, reset, step

GRID = worlds.gridworld(slip=0.2)
BONUS, WEIGHTS = 1, np.ones(2)


@compiled
def target(Q, r, s_next, terminated, gamma):
    return r if terminated else r + gamma * best_value(Q, s_next)


@compiled
def learn(world, rng, *, episodes, alpha=0.5):
    Q = np.zeros((world.n_states, world.n_actions))
    for _ in range(episodes):
        s, terminated = reset(world, rng), False
        while not terminated:
            a = epsilon_greedy(Q, s, 0.1, rng)
            s_next, r, terminated, _ = step(world, s, a, rng)
            Q[s, a] += alpha * (target(Q, r, s_next, terminated, 0.9) - Q[s, a])
            s = s_next
    return Q


def test_a_loop_gives_the_same_table_with_and_without_it():
    fast = learn(GRID, np.random.default_rng(3), episodes=50)
    plain = learn.python(GRID, np.random.default_rng(3), episodes=50)
    package = tabular.q_learning(GRID, gamma=0.9, alpha=0.5, episodes=50, seed=3).Q
    assert fast.min() < -1 and np.array_equal(fast, plain) and np.array_equal(fast, package)


def test_a_changed_outer_variable_is_seen_even_through_a_helper(monkeypatch):
    @compiled
    def helper():
        return BONUS + WEIGHTS.sum() + extra

    @compiled
    def total():
        return helper()

    extra = 0
    assert total() == 3
    monkeypatch.setitem(globals(), "BONUS", 10)
    assert total() == 12
    WEIGHTS[0] = 100
    assert total() == 111
    extra = 1000
    assert total() == 1111


def test_a_bad_index_is_an_error():
    with pytest.raises(IndexError):
        compiled(lambda V, s: V[s])(np.zeros(3), 3)
    with pytest.raises(IndexError):
        target(np.zeros((3, 2)), 0.0, 10**9, False, 0.9)
    with pytest.raises(IndexError):
        compiled(lambda Q, rng: epsilon_greedy(Q, 7, 1.0, rng))(np.eye(2), np.random.default_rng(0))


def test_what_cannot_be_compiled_says_why():
    def undecorated():
        return 1

    with pytest.raises(TypeError, match="(?s)needs @compiled too.*undecorated"):
        compiled(lambda: undecorated())()
    with pytest.raises(TypeError, match="from_gymnasium"):
        learn(gymnasium.make("FrozenLake-v1"), np.random.default_rng(0), episodes=1)


def test_the_stop_button_ends_it(press_stop):
    learn(GRID, np.random.default_rng(0), episodes=1)
    press_stop(0.2)
    with pytest.raises(KeyboardInterrupt):
        learn(GRID, np.random.default_rng(0), episodes=10**15)


def test_it_travels_to_the_workers_of_a_study():
    def run(seed):
        return learn(GRID, np.random.default_rng(seed), episodes=20)

    one, two = (experiments.study(run, seeds=3, workers=n, progress=False) for n in (1, 2))
    assert np.array_equal(one.values("result"), two.values("result"))


def test_a_modules_attribute_is_read_as_it_is_now():
    config = types.ModuleType("config")
    discount = compiled(lambda r: config.GAMMA * r)
    for config.GAMMA in (0.9, 0.5):
        assert discount(10) == 10 * config.GAMMA


@pytest.mark.parametrize(
    "function",
    [lambda: np.random.seed(0), lambda: np.random.rand(), lambda: random.random()],  # noqa: NPY002
)
def test_a_global_generator_is_refused(function):
    with pytest.raises(TypeError, match="draw from rng"):
        compiled(function)()
