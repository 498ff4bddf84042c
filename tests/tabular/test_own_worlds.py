"""The tabular learners on environments that a student might write."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_array_equal

from rlcourse import car, tabular

both = pytest.mark.parametrize("learn", [tabular.q_learning, tabular.sarsa])


class Line(gymnasium.Env):
    """Walk from 3 to 0 by the actions -1, 0 and 1."""

    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, space=None, show=int, pay=float):
        self.observation_space, self.show, self.pay = space or spaces.Discrete(4), show, pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = 3
        return self.show(self.x), self.info()

    def step(self, action):
        self.x = min(self.x + action, 3)
        return self.show(self.x), self.pay(-1), self.x == 0, False, self.info()

    def info(self):
        return {}


@both
@pytest.mark.parametrize(
    "env",
    [
        Line(),
        Line(pay=lambda r: np.array([r])),
        Line(spaces.Discrete(4, start=7), lambda x: x + 7),
        Line(spaces.Box(0, 3, (1,), dtype=int), lambda x: np.array([x])),
        Line(spaces.Box(0, 3, (1,), dtype=int)),
        Line(spaces.Dict(x=spaces.Discrete(4), y=spaces.Discrete(2)), lambda x: {"x": x, "y": 1}),
    ],
)
def test_results_speak_in_the_environments_own_terms(learn, env):
    learned = learn(env, gamma=1, episodes=200, alpha=1, epsilon=0, seed=0)
    learned, seen = pickle.loads(pickle.dumps(learned)), [env.show(x) for x in (1, 2, 3)]
    assert learned.first_action == -1
    assert [learned.policy[learned.state_of(o)] for o in seen] == [-1, -1, -1]
    assert [learned.act(o) for o in seen] == [-1, -1, -1]
    assert_allclose(learned.q_values(seen)[:, 0], [-1, -2, -3])
    assert learned.act(seen[0], action_mask=[0, 0, 1]) == 1


def test_act_refuses_what_makes_no_sense():
    learned = tabular.q_learning(Line, gamma=1, episodes=1, seed=0)
    for mask in ([0, 0, 0], [1, 1]):
        with pytest.raises(ValueError, match="action_mask"):
            learned.act(1, mask)
    with pytest.raises(ValueError, match="not in its space"):
        learned.act(-1)


@both
def test_a_mask_binds_whatever_else_the_environment_holds(learn):
    class Priced(Line):
        P = 2.5

        def info(self):
            return {"action_mask": [1, 0, self.x == 3]}

        def step(self, action):
            assert self.info()["action_mask"][action + 1]
            return super().step(action)

    learned = learn(Priced(), gamma=1, episodes=50, epsilon=1, seed=0)
    assert_array_equal(np.isfinite(learned.Q[1:]), [[1, 0, 0], [1, 0, 0], [1, 0, 1]])


def test_an_action_keeps_its_value_while_it_is_barred():
    class EveryOtherDay(Line):
        day = 0

        def reset(self, **kwargs):
            self.day += 1
            return super().reset(**kwargs)

        def info(self):
            return {"action_mask": [self.day % 2, 1 - self.day % 2, 0]}

        def step(self, action):
            return 0, 1.0, True, False, {}

    learned = tabular.q_learning(EveryOtherDay(), gamma=1, episodes=5, alpha=0.5, seed=0)
    assert learned.Q[3, 0] == 1 - 0.5**3


def test_a_mask_that_the_observation_cannot_explain_is_named():
    class Tiring(Line):
        def step(self, action):
            return 3, 0.0, False, False, {"action_mask": np.arange(-1, 2) != action}

    with pytest.raises(ValueError, match="whatever decides the action_mask"):
        tabular.q_learning(Tiring(), gamma=1, episodes=1, seed=0)


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_what_the_environment_raises_comes_through_with_its_line(error):
    def faulty(r):
        raise error

    with pytest.raises(error) as caught:
        tabular.q_learning(Line(pay=faulty), gamma=1, seed=0)
    assert caught.traceback[-1].name == "faulty"


def test_bins_cut_the_given_range_and_catch_what_lies_outside():
    env = tabular.binned("CartPole-v1", [1, 1, 4, 2], low=[-1, -1, -0.2, -1], high=[1, 1, 0.2, 1])
    assert env.observation_space == spaces.Discrete(8)
    points = [(0, 0, -9, -9), (5, 0, -0.05, 0.1), (0, 0, 0.05, -0.1), (0, 0, 9, 9)]
    assert [env.observation(np.array(point)) for point in points] == [0, 3, 4, 7]
    assert tabular.q_learning(env, gamma=0.9, episodes=3, seed=0).Q.shape == (8, 2)


def test_a_table_drives_the_binned_car():
    env = tabular.binned("rlcourse/Car2D-v0", 21, low=-10.5, high=10.5)
    learned = tabular.q_learning(env, gamma=0.9, total_steps=80_000, alpha=0.3, epsilon=0.3, seed=0)
    assert car.scorecard(lambda p: learned.act(env.observation(p)), starts=100).success > 0.8


@pytest.mark.parametrize(
    ("env", "settings", "problem"),
    [
        ("CartPole-v1", {"bins": 5}, "Give low= and high="),
        ("MountainCar-v0", {"bins": 5, "low": 1, "high": 0}, "finite range"),
        ("MountainCar-v0", {"bins": [5, 5, 5]}, "one number or 2"),
        ("MountainCar-v0", {"bins": 0}, "whole number"),
        ("Taxi-v4", {"bins": 5}, "Only Box"),
    ],
)
def test_bad_bins(env, settings, problem):
    with pytest.raises(ValueError, match=problem):
        tabular.binned(env, **settings)
