import pickle
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.wrappers import FlattenObservation

from rlcourse import FiniteMDP, car, experiments, planning, tabular, worlds
from rlcourse.experiments import score

ICE = worlds.gridworld(3, 4, slip=0.3)
BEST = planning.value_iteration(ICE, gamma=1)
# In state 0 action 0 is not allowed. Everything else costs, so taking it for free would "win".
TOLLS = FiniteMDP.from_transitions(
    [[[], [(1, 1, -2, False)], [(1, 1, -3, False)]], [[(1, 1, -1, True)], [], []]], start=0
)


class Network:
    """Reads its inputs as a network does, and counts its calls."""

    def __init__(self, env, Q):
        self.env, self.Q_of_input, self.calls = env, np.nan_to_num(Q, neginf=99), 0

    def q_values(self, observations):
        self.calls += 1
        return np.asarray(observations, dtype=float) @ self.Q_of_input


class Lever(gymnasium.Env):
    """Pays the action, from -1 to 1, and never ends. It seeds NumPy's global generator."""

    observation_space, action_space = Discrete(1), Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        np.random.seed(seed)  # noqa: NPY002
        return 0, {}

    def step(self, action):
        return 0, action, False, False, {}


def test_every_form_of_a_policy_and_a_world_gives_the_same_episodes():
    expected = score(BEST, ICE, episodes=60)
    flat = FlattenObservation(ICE.to_env())
    for policy, env in [
        (BEST.policy, ICE.to_env),
        (lambda s: BEST.policy[s], ICE.to_env()),
        (dict(enumerate(BEST.policy)).__getitem__, ICE),
        (Network(flat, np.eye(4)[BEST.policy]), flat),
        (Network(flat, np.eye(4)[BEST.policy]), ICE),
    ]:
        assert score(policy, env, episodes=60).returns.tolist() == expected.returns.tolist()
    assert score(lambda s: BEST.policy[s], ICE, episodes=60, batched=True) == expected
    assert score(BEST, ICE, episodes=60, seed=1) != expected


def test_it_agrees_with_the_exact_value():
    found = score(BEST, ICE, episodes=1000)
    assert abs(found - BEST.V @ ICE.start) < 4 * found.returns.std() / 1000**0.5
    assert found.lengths.tolist() == (-found.returns).tolist()
    assert score(car.optimal_policy, "rlcourse/Car2D-v0", episodes=5) > 8


def test_a_network_is_asked_once_per_step_for_all_episodes():
    agent = Network(FlattenObservation(ICE.to_env()), np.eye(4)[BEST.policy])
    assert score(agent, ICE, episodes=50).lengths.max() == agent.calls


def test_masks_are_obeyed():
    flat = FlattenObservation(TOLLS.to_env())
    tempted = Network(flat, [[9, 2, 1], [0, 9, 9]])
    assert score(tempted, flat) == score(tempted, TOLLS) == -3
    assert planning.evaluate_policy(TOLLS, tempted, gamma=1).tolist() == [-3, -1]
    assert planning.value_within(TOLLS, 1, policy=tempted).tolist() == [-2, -1]
    assert score(lambda s, action_mask: np.flatnonzero(action_mask)[-1], TOLLS) == -4
    with pytest.raises(ValueError, match="action 0, which is not allowed"):
        score(lambda s: 0, TOLLS)


def test_a_policy_that_never_ends_is_stopped_and_counted():
    with pytest.warns(UserWarning, match="not ended after 1,000 steps"):
        found = score(lambda s: -1, Lever, episodes=2)
    assert (found, found.cut_short) == (-1000, 2)
    assert score(lambda s: 1, Lever, episodes=2, max_steps=7) == 7
    long = score(lambda s: 1, gymnasium.wrappers.TimeLimit(Lever(), 1500), episodes=1)
    assert (long, long.cut_short) == (1500, 0)


def test_the_learners_environment_and_random_streams_are_left_alone():
    env = ICE.to_env()
    env.reset(seed=3)
    before = pickle.dumps((env.s, env.np_random, np.random.get_state()))  # noqa: NPY002
    for source in (env, lambda: env, lambda: gymnasium.Wrapper(env)):
        score(BEST, source, episodes=3)
    score(lambda s: 1, Lever, episodes=1, max_steps=1)
    assert pickle.dumps((env.s, env.np_random, np.random.get_state())) == before  # noqa: NPY002


def test_a_score_is_a_number_in_a_study():
    runs = experiments.study(
        lambda seed: score(BEST, ICE, episodes=5, seed=seed), seeds=2, workers=1, progress=False
    )
    assert runs.values("result").tolist() == [score(BEST, ICE, episodes=5, seed=k) for k in (0, 1)]
    assert len(pickle.loads(pickle.dumps(score(BEST, ICE, episodes=5))).returns) == 5


def test_what_cannot_be_scored_is_explained():
    locked = Lever()
    locked.lock = threading.Lock()
    flat = FlattenObservation(TOLLS.to_env())
    for policy, env, error, words in [
        (lambda s: 0, locked, TypeError, "cannot be copied"),
        (lambda s: 2, Lever, ValueError, "actions are -1 to 1"),
        (lambda s: None, Lever, ValueError, "chose None"),
        (BEST.Q, ICE, TypeError, "one action for each state"),
        (Network(flat, np.zeros((2, 3))), ICE, ValueError, "another world"),
    ]:
        with pytest.raises(error, match=words):
            score(policy, env)
    diverged = Network(flat, np.zeros((2, 3)))
    diverged.Q_of_input[0, 1] = np.nan
    with pytest.raises(FloatingPointError, match="diverged"):
        score(diverged, TOLLS)
    with pytest.raises(FloatingPointError, match="diverged"):
        planning.evaluate_policy(TOLLS, diverged, gamma=1)
    with pytest.raises(ValueError, match="another world"):
        planning.evaluate_policy(ICE, diverged, gamma=1)


def test_a_tabular_result_is_scored_and_evaluated():
    learned = tabular.q_learning(ICE, gamma=1, total_steps=5000, seed=0)
    assert score(learned, ICE) == score(learned.act, ICE) == score(learned.policy, ICE)
    exact = planning.evaluate_policy(ICE, learned.policy, gamma=0.9)
    assert planning.evaluate_policy(ICE, learned, gamma=0.9).tolist() == exact.tolist()
    cards = tabular.q_learning("Blackjack-v1", gamma=1, episodes=50, seed=0)
    assert score(cards, "Blackjack-v1") == score(cards.act, "Blackjack-v1")


def test_scoring_in_a_callback_does_not_change_what_is_learned():
    def learn(**watching):
        env = gymnasium.make("FrozenLake-v1")
        if watching:
            watching["callback"] = lambda learned, step: score(learned, env, episodes=3)
        return tabular.q_learning(env, gamma=0.9, total_steps=2000, seed=0, **watching)

    watched = learn(callback_every=500)
    assert list(watched.snapshots) == [0, 500, 1000, 1500, 2000]
    assert watched.lengths.tolist() == learn().lengths.tolist()
