import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.spaces import Discrete

from rlcourse import FiniteMDP, worlds
from rlcourse.model import MDPEnv


class WindyLake(FrozenLakeEnv):
    def step(self, a):
        return super().step((a + 1) % 4)


class Scaled(MDPEnv):
    def step(self, a):
        s, r, *rest = super().step(a)
        return s, 5 * r, *rest


class Own(gymnasium.Env):
    """Shows the table of the large lake, whose goal random play hardly ever finds."""

    def __init__(self, scale=1, starts=(0,), limit=lambda rng: None, action_mask=None, **settings):
        self.P, self.lake = (
            FrozenLakeEnv(map_name="8x8").P,
            FrozenLakeEnv(map_name="8x8", **settings),
        )
        self.observation_space, self.action_space = self.lake.observation_space, Discrete(4)
        self.scale, self.starts, self.limit = scale, starts, limit
        self.info = {"action_mask": action_mask}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = self.starts[int(self.np_random.random() * len(self.starts))]
        self.t, self.last = 0, self.limit(self.np_random)
        return self.s, self.info

    def step(self, a):
        u, self.t = self.np_random.random(), self.t + 1
        for p, s_next, r, terminated in self.lake.P[self.s][a]:
            if (u := u - p) < 0:
                self.s = s_next
                return s_next, self.scale * r, terminated, self.t == self.last, self.info


def moved(*starts):
    class Moved(FrozenLakeEnv):
        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.s = starts[int(self.np_random.random() * len(starts))]
            return self.s, {}

    return Moved()


def lake():
    return gymnasium.make("FrozenLake-v1")


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (lambda: gymnasium.make("Blackjack-v1"), "no transition table"),
        (lambda: wrappers.TransformReward(lake(), abs), "TransformReward"),
        (lambda: wrappers.TransformAction(lake(), abs, None), "TransformAction"),
        (lambda: wrappers.FlattenObservation(lake()), "FlattenObservation"),
        (lambda: WindyLake(is_slippery=False), "WindyLake overrides step"),
        (lambda: Scaled(worlds.rooms()), "Scaled overrides step"),
        (lambda: Own(scale=5), r"state (55|62), action . gave .* \(63, 5.0, True\)"),
        (lambda: Own(success_rate=0.37), "has probability 0.333, but came"),
        (lambda: Own(starts=[0, 1]), "no initial_state_distrib states"),
        (lambda: Own(limit=lambda rng: rng.integers(50, 99)), "not after a fixed number"),
        (lambda: Own(action_mask=[1, 1, 1, 0]), "action 3 is barred"),
        (lambda: moved(0, 1), "no initial_state_distrib states"),
    ],
)
def test_an_untrue_table_is_refused(make, problem):
    with pytest.raises(ValueError, match=problem):
        FiniteMDP.from_gymnasium(make())


def test_a_watching_wrapper_and_an_own_environment_are_accepted():
    watched = wrappers.TimeLimit(wrappers.RecordEpisodeStatistics(lake()), 30)
    assert FiniteMDP.from_gymnasium(watched).time_limit == 30
    own = type("OwnLake", (FrozenLakeEnv,), {})()
    assert FiniteMDP.from_gymnasium(own).start[0] == 1
    assert FiniteMDP.from_gymnasium("rlcourse/Rooms-v0").cut_off[5]


def test_a_moved_start_is_read_from_reset_and_the_drawing_is_kept():
    mdp = FiniteMDP.from_gymnasium(moved(9))
    assert mdp.start[9] == 1 and mdp.layout.shape == (4, 4)


def test_a_true_table_is_accepted_with_its_stated_starts_and_its_own_time_limit():
    env = Own(starts=[0, 1, 1], limit=lambda rng: 150)
    env.initial_state_distrib = np.bincount([0, 1, 1], minlength=64) / 3
    mdp = FiniteMDP.from_gymnasium(env)
    assert mdp.start[:2].tolist() == [1 / 3, 2 / 3] and mdp.time_limit == 150
    assert not hasattr(env, "s")  # only a copy was played


def test_a_table_that_cannot_be_tried_out_is_refused(monkeypatch):
    monkeypatch.setattr("rlcourse.model.trial.MOST_ROUNDS", 1)
    with pytest.raises(ValueError, match="never showed.*from_transitions"):
        FiniteMDP.from_gymnasium(Own(limit=lambda rng: 5))
