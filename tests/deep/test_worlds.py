"""The agents in other people's environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation, TimeLimit

from rlcourse import FiniteMDP, planning
from rlcourse.deep import DQNAgent, QLearningAgent

both = pytest.mark.parametrize("kind", [QLearningAgent, DQNAgent])

# Every move costs, and each state bars one action, which an unmasked learner would take for 0.
TOLLS = FiniteMDP.from_transitions(
    {
        0: {0: [(1.0, 1, -1, False)], 1: [(1.0, 2, -4, True)]},
        1: {1: [(1.0, 0, -1, False)], 2: [(1.0, 2, -2, True)]},
        2: {},
    }
)


class Lift(gymnasium.Env):
    """Floors 0 to 10, seen as `floor * unit + offset`. Floor 5 ends the ride; any move costs 1."""

    action_space = spaces.Discrete(2, start=-1)

    def __init__(self, low=0, high=10, unit=1, offset=0):
        self.observation_space = spaces.Box(low, high, (1,))
        self.unit, self.offset = unit, offset

    def see(self, floor):
        return np.float32([floor * self.unit + self.offset])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.floor = self.np_random.choice([0, 1, 2, 3, 4, 6, 7, 8, 9, 10])
        return self.see(self.floor), {}

    def step(self, action):
        self.floor = np.clip(self.floor + 2 * action + 1, 0, 10)
        return self.see(self.floor), -1, self.floor == 5, False, {}


@both
def test_a_model_is_learned_one_hot_to_its_exact_values(kind):
    agent = kind(TOLLS, gamma=0.9, epsilon=1, learning_rate=lambda progress: 0.01 * (1 - progress))
    agent.learn(3000)
    Q = [[-2.8, -4, -np.inf], [-np.inf, -3.52, -2]]
    np.testing.assert_allclose(agent.q_values([0, 1]), Q, atol=0.05)
    assert planning.evaluate_policy(TOLLS, agent, gamma=0.9) == pytest.approx([-2.8, -2, 0])
    assert (agent.act(0), agent.act(1), agent.act(0, action_mask=[0, 1, 1])) == (0, 2, 1)
    assert {agent.explore(1, epsilon=1) for _ in range(40)} == {1, 2}


@pytest.mark.parametrize("kind, more", [(QLearningAgent, {}), (DQNAgent, {"double": True})])
def test_a_live_mask_is_obeyed_in_acting_exploring_and_the_target(kind, more):
    class Strict(gymnasium.Wrapper):
        def step(self, action):
            assert TOLLS.allowed[self.unwrapped.s, action]
            return self.env.step(action)

    agent = kind(lambda: Strict(FlattenObservation(TOLLS.to_env())), gamma=0.9, **more)
    agent.learn(3000)
    assert agent.q_values([1, 0, 0])[0, 0] == pytest.approx(-2.8, abs=0.1)
    assert agent.act([0, 1, 0], action_mask=TOLLS.allowed[1]) == 2
    assert {agent.explore([0, 1, 0], TOLLS.allowed[1], epsilon=1) for _ in range(40)} == {1, 2}


@pytest.mark.parametrize("mask", [[1, 1], [0, 0, 0], [0, 0, 1]])
def test_a_mask_that_leaves_no_choice_or_has_the_wrong_length_is_refused(mask):
    with pytest.raises(ValueError, match="action_mask"):
        DQNAgent(TOLLS).act(0, action_mask=mask)


@both
def test_units_offsets_and_declared_bounds_do_not_matter(kind):
    lifts = [
        {},
        {"high": 10_000},
        {"low": -np.inf, "high": np.inf, "unit": 1000},
        {"low": -1e6, "high": 1e6, "unit": 1e-3, "offset": -3},
    ]
    first_losses = []
    for settings in lifts:
        lift = Lift(**settings)
        # On the middle floor the first Q-values tie, so rounding would make Double DQN's choice.
        agent = kind(TimeLimit(lift, 30), **({"double": False} if kind is DQNAgent else {}))
        first_losses.append(agent.learn(2000).losses[:10])  # later, rounding has grown
        assert [agent.act(lift.see(floor)) for floor in (0, 2, 4, 6, 8, 10)] == [0] * 3 + [-1] * 3
    np.testing.assert_allclose(first_losses[1:], first_losses[:1] * 3, rtol=0.05, atol=1e-3)


def test_noisy_costs_in_the_hundreds_are_learned_by_their_mean():
    P = {0: {0: [(0.7, 1, -100, True), (0.3, 1, -300, True)]}, 1: {}}
    agent = DQNAgent(FiniteMDP.from_transitions(P), learning_rate=lambda t: 0.05 * (1 - t))
    agent.learn(4000)
    assert agent.q_values(0)[0, 0] == pytest.approx(-160, abs=8)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-1),
        spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1, (2,))]),
        spaces.Dict(stock=spaces.Discrete(4), day=spaces.MultiDiscrete([2, 3])),
        spaces.Box(0, 255, (2, 3), np.uint8),
        spaces.Box(0, 1, ()),
    ],
)
def test_any_flattenable_observation_will_do(space):
    class Noise(gymnasium.Env):
        observation_space, action_space = space, spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            return space.sample(), {}

        def step(self, action):
            return space.sample(), np.array([1.0]), False, False, {}

    agent = DQNAgent(Noise, n_envs=3)
    agent.learn(3)
    observations = [space.sample() for _ in range(4)]
    Q = agent.q_values(observations)
    assert Q.shape == (4, 2) and [agent.act(x) for x in observations] == Q.argmax(axis=1).tolist()


def test_a_scalar_may_stand_for_a_vector_of_one():
    agent = DQNAgent(Lift)
    assert (agent.q_values([1, 2, 3]) == agent.q_values([[1], [2], [3]])).all()
    assert agent.act(3.0) == agent.act([3.0])


def test_long_episodes_end_under_the_default_settings(one_state):
    class OwnClock(one_state):
        def step(self, action):
            return *super().step(action)[:3], self.steps % 1000 == 0, {}

    assert len(DQNAgent("MountainCar-v0").learn(4000).returns) >= 16
    assert DQNAgent(lambda: TimeLimit(one_state(), 1000)).learn(2000).lengths.tolist() == [1000] * 2
    assert DQNAgent(OwnClock).learn(2000).lengths.tolist() == [1000] * 2


def test_a_change_to_the_agents_env_is_trained_on_or_refused():
    agent = DQNAgent("CartPole-v1")
    agent.env.unwrapped.tau = 0.0  # time stands still
    agent.learn(8000)  # long enough for two copies
    s, s_next = agent.buffer.rows[:8000, :4], agent.buffer.rows[:8000, 6:10]
    assert (s == s_next).all()
    agent = DQNAgent("CartPole-v1", n_envs=8)
    agent.env.reset(), agent.env.step(0)  # a test drive is no change
    agent.learn(3)
    agent.env.unwrapped.gravity = 3.7
    with pytest.raises(ValueError, match="gravity"):
        agent.learn(3)


def test_a_vector_version_of_other_rules_is_not_used(monkeypatch):
    class Double(type(gymnasium.make("CartPole-v1").unwrapped)):
        def step(self, action):
            s, r, *rest = super().step(action)
            return s, 2 * r, *rest

    monkeypatch.setattr(gymnasium.registry["CartPole-v1"], "entry_point", Double)
    agent = DQNAgent("CartPole-v1", n_envs=3)
    agent.learn(3)
    assert agent.buffer.rows[:3, 5].tolist() == [2, 2, 2]
