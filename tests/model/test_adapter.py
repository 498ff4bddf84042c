import copy
import random

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

from rlcourse import worlds
from rlcourse.model.adapter import Adapter
from rlcourse.model.spaces import States

pytestmark = pytest.mark.filterwarnings("error:.*ignores its seed")
NOTEBOOK_RNG = np.random.default_rng()


class Shop(gymnasium.Env):
    def __init__(self, reward=1.0, **info):
        self.observation_space, self.action_space = spaces.Discrete(2), spaces.Discrete(3, start=-1)
        self.reward, self.info, self.calls = reward, info, []

    def reset(self, *, seed=None, options=None):
        self.calls.append("reset")
        self.sow(seed)
        return 0, self.info

    def step(self, action):
        self.calls.append(action)
        return 1, self.reward + self.noise(), False, False, self.info

    def sow(self, seed):
        super().reset(seed=seed)

    def noise(self):
        return 0


def shop(**methods):
    return type("Shop", (Shop,), methods)()


def play(source, seed=0):
    world, rewards = Adapter(source, seed=seed), []
    for _ in range(3):
        world.reset()
        rewards += [world.step(a)[1] for a in range(3)]
    return rewards


def mask_of(source):
    world = Adapter(source, seed=0)
    world.reset()
    return None if world.allowed is None else world.allowed.tolist()


@pytest.mark.parametrize("P", [9.99, np.ones((2, 3, 2)), {0: {}}])
def test_a_mask_binds_beside_any_attribute_named_p(P):
    env = Shop(action_mask=[1, 0, 1])
    env.P = P
    assert mask_of(env) == [True, False, True]


def test_masks_that_do_not_bind():
    rooms = worlds.rooms().to_env()
    reversed_doors = wrappers.TransformAction(rooms, lambda a: 5 - a, spaces.Discrete(6))
    assert mask_of("Taxi-v4") is mask_of(reversed_doors) is mask_of(Shop()) is None
    assert Adapter(reversed_doors).mdp is None
    with pytest.raises(ValueError, match="action_mask must hold 3"):
        mask_of(Shop(action_mask=[0, 2]))


def test_a_model_keeps_its_mask_when_its_observations_change():
    mdp = worlds.rooms()
    world = Adapter(wrappers.FlattenObservation(mdp.to_env()), seed=0)
    s = world.reset().argmax()
    for _ in range(20):
        assert (world.allowed == mdp.allowed[s]).all()
        s = world.step(world.allowed.argmax())[0].argmax()
    assert world.mdp is None and Adapter(mdp).mdp is Adapter(mdp.to_env).mdp is mdp


def test_columns_become_the_environments_actions_and_no_call_is_added():
    play(env := Shop())
    assert env.calls == ["reset", -1, 0, 1] * 3


@pytest.mark.parametrize("r", [2, np.float32(2), np.array(2), np.array([2.0]), np.array([[2]])])
def test_a_reward_is_one_number_in_any_form(r):
    assert [(type(paid), paid) for paid in play(Shop(r))] == [(float, 2)] * 9


@pytest.mark.parametrize("r", [np.nan, -np.inf, np.array([np.nan]), np.ones(2), None, "1"])
def test_other_rewards_are_refused(r):
    with pytest.raises(ValueError, match="one finite number"):
        play(shop(step=lambda self, a: (0, r, False, False, {})))


@pytest.mark.filterwarnings("ignore:.*WARN")
@pytest.mark.parametrize("made", [False, True])
@pytest.mark.parametrize(
    ("methods", "problem"),
    [
        ({"reset": lambda self, seed=None, options=None: 0}, "must return .observation, info"),
        ({"reset": lambda self, seed=None, options=None: (0, 1)}, "must return .observation, info"),
        ({"reset": lambda self, seed=None, options=None: np.zeros(2)}, "observation, info"),
        ({"reset": lambda self: (0, {})}, "seed=None"),
        ({"step": lambda self, a: (0, 1.0, False, {})}, "five values"),
    ],
)
def test_an_old_interface_is_named(methods, problem, made):
    env = shop(**methods)
    if made:
        spec = gymnasium.envs.registration.EnvSpec("Shop-v0", lambda: shop(**methods))
        env = gymnasium.make(spec, max_episode_steps=5)
    with pytest.raises(TypeError, match=problem):
        play(env)


def own_rng(self, seed):
    self.rng = np.random.default_rng(seed)


def if_seeded(sow):
    return lambda self, seed: seed is None or sow(self, seed)


@pytest.mark.parametrize(
    ("sow", "noise", "culprit"),
    [
        (Shop.sow, lambda self: np.random.rand(), "np.random"),  # noqa: NPY002
        (Shop.sow, lambda self: random.random(), "random"),
        (Shop.sow, lambda self: NOTEBOOK_RNG.random(), "NOTEBOOK_RNG"),
        (lambda self, seed: None, lambda self: self.np_random.random(), "np_random"),
        (own_rng, lambda self: self.rng.random(), "rng"),  # unseeded from the second episode on
    ],
)
def test_an_ignored_seed_is_named(sow, noise, culprit):
    with pytest.warns(UserWarning, match=f"ignores its seed.* draws from {culprit},") as told:
        first = play(shop(sow=sow, noise=noise))
    assert len(told) == 1
    assert first != play(shop(sow=sow, noise=noise), seed=None)


@pytest.mark.parametrize(
    ("sow", "noise"),
    [
        (Shop.sow, lambda self: self.np_random.random()),
        (Shop.sow, lambda self: self.action_space.sample() + self.observation_space.sample()),
        (lambda self, seed: None, lambda self: len(self.calls)),
        (if_seeded(own_rng), lambda self: self.rng.random()),
        (if_seeded(lambda self, seed: random.seed(seed)), lambda self: random.random()),
        (if_seeded(lambda self, seed: np.random.seed(seed)), lambda self: np.random.rand()),  # noqa: NPY002
    ],
)
def test_an_environment_that_repeats_is_left_in_peace(sow, noise):
    rewards = play(shop(sow=sow, noise=noise))
    assert rewards == play(shop(sow=sow, noise=noise))
    assert rewards[:3] != rewards[3:6]


@pytest.mark.parametrize(
    ("space", "n_states", "n_inputs"),
    [
        (spaces.Discrete(3, start=-1), 3, 3),
        (spaces.MultiDiscrete([[2, 3]], start=[[1, -1]]), 6, 5),
        (spaces.MultiBinary([2, 2]), 16, 4),
        (spaces.Box(np.array([-1, 0]), np.array([1, 3]), dtype=np.int8), 12, 2),
        (spaces.Dict(b=spaces.Discrete(2), a=spaces.Tuple([spaces.Discrete(3)] * 2)), 18, 8),
    ],
)
def test_each_observation_has_a_row_and_a_vector_of_its_own(space, n_states, n_inputs):
    states, space = States(space), copy.deepcopy(space)
    space.seed(0)
    observations = [space.sample() for _ in range(300)]
    rows, vectors = [*map(states.row, observations)], states.vectors(observations)
    assert (states.n_states, states.n_inputs) == (n_states, n_inputs)
    assert set(rows) == set(range(n_states))
    assert len(np.unique(np.column_stack([rows, vectors]), axis=0)) == n_states
    assert len(np.unique(vectors, axis=0)) == n_states and vectors.dtype == np.float32


def test_rows_count_the_last_part_fastest_whatever_the_order_of_a_dict():
    states = States(spaces.Dict(a=spaces.Discrete(2), b=spaces.Discrete(5, start=1)))
    assert states.row({"b": 3, "a": 1}) == 7


def test_a_scalar_stands_for_a_box_of_one():
    assert States(spaces.Box(0, 9, (1,))).vectors([2.5, 3]).tolist() == [[2.5], [3]]
    assert States(spaces.Box(2, 9, (1,), dtype=int)).row(5) == 3


@pytest.mark.parametrize("observation", [-1, 3, 0.5, (0, 1), None])
def test_an_observation_outside_its_space_is_named(observation):
    states = States(spaces.Discrete(3))
    for read in (states.row, states.vector):
        with pytest.raises(ValueError, match="not in its space"):
            read(observation)


@pytest.mark.parametrize(
    ("space", "problem"),
    [(spaces.Box(0, 1, (2,)), "bins"), (spaces.Box(0, 255, (84, 84), np.uint8), "too large")],
)
def test_spaces_that_no_table_holds(space, problem):
    with pytest.raises(ValueError, match=problem):
        _ = States(space).n_states
