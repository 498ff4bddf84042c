import inspect

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rlcourse import FiniteMDP, planning, tabular, worlds
from rlcourse.schedules import Geometric, Linear
from rlcourse.tabular import _runner, learners

both = pytest.mark.parametrize("learn", [tabular.q_learning, tabular.sarsa])
FOR_EVER = FiniteMDP.from_transitions([[[(1, 0, 1, False)]]])


class Recorder(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    def reset(self, **kwargs):
        self.s, info = super().reset(**kwargs)
        self.episodes.append([])
        return self.s, info

    def step(self, a):
        result = super().step(a)
        self.episodes[-1].append((self.s, a, *result[:3]))
        self.s = result[0]
        return result


@pytest.mark.parametrize("live", [False, True])
def test_q_learning_finds_the_rooms_table(live):
    rooms = worlds.rooms()
    world = Recorder(rooms.to_env()) if live else rooms
    Q = tabular.q_learning(world, gamma=0.8, episodes=3000, alpha=1, epsilon=1, seed=0).Q
    assert_allclose(Q, planning.value_iteration(rooms, gamma=0.8).Q, atol=1e-6)
    if live:
        assert all(rooms.allowed[s, a] for steps in world.episodes for s, a, *_ in steps)


def test_q_learning_converges_on_a_slippery_grid():
    grid = worlds.gridworld(slip=0.3)
    Q = tabular.q_learning(
        grid, gamma=0.9, total_steps=10**6, alpha=Geometric(0.5, 1e-4), epsilon=1, seed=0
    ).Q
    assert tabular.q_error(grid, Q, planning.value_iteration(grid, gamma=0.9).Q) < 0.06


def test_sarsa_learns_the_values_of_its_own_policy():
    grid = worlds.gridworld(slip=0.3)
    V = planning.evaluate_policy(grid, np.full((9, 4), 0.25), gamma=0.9)
    Q = tabular.sarsa(
        grid, gamma=0.9, total_steps=10**6, alpha=Geometric(0.5, 1e-4), epsilon=1, seed=0
    ).Q
    assert tabular.q_error(grid, Q, planning.q_from_v(grid, V, gamma=0.9)) < 0.15


def test_sarsa_takes_the_action_of_its_target():
    env = Recorder(worlds.gridworld().to_env())
    learned = tabular.sarsa(env, gamma=0.9, episodes=30, alpha=0.5, epsilon=0.5, seed=0)
    Q = np.zeros((9, 4))
    for steps in env.episodes:
        for t, (s, a, s_next, r, terminated) in enumerate(steps):
            Q[s, a] += 0.5 * (r + (0 if terminated else 0.9 * Q[s_next, steps[t + 1][1]]) - Q[s, a])
    assert_allclose(learned.Q, Q)


@both
def test_truncation_does_not_stop_the_bootstrap(learn):
    for world in (FOR_EVER, gymnasium.wrappers.TimeLimit(FOR_EVER.to_env(), 1)):
        learned = learn(world, gamma=0.9, episodes=400, alpha=0.5, max_episode_steps=1, seed=0)
        assert learned.Q[0, 0] == pytest.approx(10)


@both
def test_termination_does(learn):
    once = FiniteMDP.from_transitions([[[(1, 0, 1, True)]]])
    assert learn(once, gamma=0.9, alpha=0.5, initial_q=7, seed=0).Q[0, 0] == pytest.approx(1)


def test_ties_are_broken_evenly():
    rng, Q = np.random.default_rng(0), np.array([[0, 0, -1, -1], [0, -np.inf, 0, 0]])
    for s, epsilon, shares in [(0, 0, [0.5, 0.5, 0, 0]), (1, 1, [1 / 3, 0, 1 / 3, 1 / 3])]:
        actions = [tabular.epsilon_greedy(Q, s, epsilon, rng) for _ in range(4000)]
        assert_allclose(np.bincount(actions, minlength=4) / 4000, shares, atol=0.03)
        assert_allclose(tabular.greedy_probabilities(Q, epsilon=epsilon)[s], shares)


def test_random_ties_learn_the_firm_lake():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    policy = tabular.q_learning(lake, gamma=0.9, episodes=800, epsilon=0, seed=0).policy
    assert planning.evaluate_policy(FiniteMDP.from_gymnasium(lake), policy, gamma=1)[0] == 1


@both
def test_compiled_and_plain_python_agree(learn, monkeypatch):
    settings = dict(gamma=0.9, episodes=60, epsilon=Linear(1, 0.1), seed=3)
    grid = worlds.gridworld(4, 4, slip=0.2)
    compiled = learn(grid, **settings)
    monkeypatch.setattr(learners, "run_compiled", _runner.run_in_python)
    monkeypatch.setattr(learners, "table_of", lambda mdp, **_: mdp)
    assert_array_equal(learn(grid, **settings).Q, compiled.Q)


def test_one_seed_fixes_a_live_run_and_starts_still_vary():
    envs = [Recorder(gymnasium.make("Taxi-v4")) for _ in range(3)]
    for env, seed in zip(envs, [5, 5, 6], strict=True):
        tabular.q_learning(env, gamma=0.9, episodes=6, seed=seed)
    assert envs[0].episodes == envs[1].episodes != envs[2].episodes
    assert len({steps[0][0] for steps in envs[0].episodes}) > 1


def test_simulation_draws_the_real_outcomes():
    cliff = FiniteMDP.from_gymnasium(gymnasium.make("CliffWalking-v1", is_slippery=True))
    rng = np.random.default_rng(0)
    rewards = [tabular.step(cliff, 36, 0, rng)[1] for _ in range(3000)]
    assert set(rewards) == {-1, -100}
    assert cliff.expected_reward[36, 0] == pytest.approx(-34)
    assert np.mean(rewards) == pytest.approx(-34, abs=3)


def test_starts_follow_the_distribution():
    start, rng = [0.5, 0, 0.2, 0.3], np.random.default_rng(0)
    mdp = FiniteMDP.from_transitions([[[(1, 0, 0, True)]]] * 4, start=start)
    starts = [tabular.reset(mdp, rng) for _ in range(4000)]
    assert_allclose(np.bincount(starts) / 4000, start, atol=0.03)


def test_tuple_observations():
    learned = tabular.q_learning("Blackjack-v1", gamma=1, episodes=3000, epsilon=0.5, seed=0)
    stick, hit = sum(learned.Q[learned.state_of((20, dealer, 0))] for dealer in range(1, 11))
    assert stick > hit


def test_budgets():
    learned = tabular.q_learning(FOR_EVER, gamma=0.5, total_steps=25, max_episode_steps=10)
    assert (learned.steps, learned.lengths.tolist()) == (25, [10, 10])
    assert tabular.q_learning(FOR_EVER, gamma=0.5, episodes=2).returns.tolist() == [1000, 1000]
    assert len(tabular.q_learning(worlds.rooms(), gamma=0.5, episodes=9000).returns) == 9000


def test_a_schedule_spans_the_run():
    once = FiniteMDP.from_transitions([[[(1, 0, 1, True)]]])
    Q = tabular.q_learning(once, gamma=1, episodes=2, alpha=Linear(0.5, 0)).Q
    assert Q[0, 0] == 0.5 + 0.25 * 0.5


def test_a_callback_watches_without_changing_the_run_and_can_stop_it():
    grid, seen = worlds.gridworld(), []
    settings = dict(gamma=0.9, episodes=20, seed=0)
    watched = tabular.q_learning(grid, callback=seen.append, **settings)
    assert [len(so_far.returns) for so_far in seen] == list(range(1, 21))
    assert_array_equal(watched.Q, tabular.q_learning(grid, **settings).Q)
    assert (seen[0].Q != watched.Q).any()
    stopped = tabular.q_learning(grid, callback=lambda run: len(run.returns) == 3, **settings)
    assert (len(stopped.returns), stopped.stopped_by) == (3, "callback")


@both
@pytest.mark.parametrize("live", [False, True])
def test_a_callback_with_a_step_is_called_on_the_step(learn, live):
    grid = worlds.gridworld(6, 6, slip=0.2)
    world = grid.to_env() if live else grid
    settings = dict(gamma=0.9, total_steps=250, epsilon=Linear(1, 0), seed=0)
    watched = learn(world, callback=lambda run, step: run, callback_every=100, **settings)
    assert list(watched.snapshots) == [0, 100, 200, 250]
    assert [run.steps for run in watched.snapshots.values()] == [0, 100, 200, 250]
    assert not watched.snapshots[0].Q.any()
    assert_array_equal(watched.Q, learn(world, **settings).Q)
    assert list(learn(world, callback=lambda run, step: True, **settings).snapshots) == [0, 250]


@both
def test_a_schedule_moves_inside_one_long_episode(learn):
    pay = FiniteMDP.from_transitions([[[(1, 0, 1, False)], [(1, 0, 0, False)]]])
    budget = dict(total_steps=20_000, max_episode_steps=20_000)
    learned = learn(pay, gamma=0, epsilon=Linear(1, 0, over=0.5), seed=0, **budget)
    assert learned.returns[0] == pytest.approx(0.75 * 10_000 + 10_000, rel=0.02)
    grid, settings = worlds.gridworld(100, 100), dict(gamma=0.9, total_steps=20_000, seed=0)
    fading = learn(grid, epsilon=Linear(1, 0, over=0.5), **settings)
    assert (fading.Q != learn(grid, epsilon=1, **settings).Q).any()


def test_a_short_episode_keeps_the_settings_that_it_began_with():
    budget = dict(total_steps=1000, max_episode_steps=10, callback_every=10)
    learned = tabular.q_learning(
        FOR_EVER, gamma=0, alpha=Linear(0.5, 0), callback=lambda run, step: run.Q[0, 0], **budget
    )
    assert learned.snapshots[10] == 1 - 0.5**10


def test_episodes_may_outlast_the_models_own_limit():
    brief = FiniteMDP.from_transitions([[[(1, 0, 1, False)]]], time_limit=5)
    assert tabular.q_learning(brief, gamma=0.5, episodes=2).ended_at.tolist() == [5, 10]
    longer = tabular.q_learning(brief, gamma=0.5, episodes=2, max_episode_steps=8)
    assert longer.ended_at.tolist() == [8, 16]


@both
def test_the_signature_names_every_setting(learn):
    assert {"episodes", "alpha", "callback", "seed"} < set(inspect.signature(learn).parameters)
    with pytest.raises(TypeError, match=f"{learn.__name__}.*aplha"):
        learn(FOR_EVER, gamma=0.5, aplha=1)


def test_the_stop_button_ends_a_compiled_episode(press_stop):
    tabular.q_learning(FOR_EVER, gamma=0.5, episodes=1)
    press_stop(after=0.1)
    with pytest.raises(KeyboardInterrupt):
        tabular.q_learning(FOR_EVER, gamma=0.5, episodes=1, max_episode_steps=10**15)


def test_error_counts_only_what_an_episode_can_try():
    cliff = FiniteMDP.from_gymnasium("CliffWalking-v1")
    Q_star = planning.value_iteration(cliff, gamma=1).Q
    Q = Q_star.copy()
    Q[40], Q[0, 0] = 99, Q[0, 0] + 2
    assert tabular.q_error(cliff, Q, Q_star) == 2
    assert tabular.q_error(cliff, Q, Q_star, rms=True) == pytest.approx(2 / (37 * 4) ** 0.5)


@pytest.mark.parametrize(
    ("world", "setting", "problem"),
    [
        (FOR_EVER, {"epsilon": 1.5}, "epsilon must be between"),
        (FOR_EVER, {"epsilon": lambda progress: 1 - 2 * progress}, "epsilon must be between"),
        (FOR_EVER, {"alpha": 0}, "alpha must be greater"),
        (FOR_EVER, {"episodes": 2.5}, "whole number"),
        (FOR_EVER, {"episodes": 10**12}, "limit"),
        (FOR_EVER, {"initial_q": np.zeros((2, 2))}, "shape"),
        (FOR_EVER, {"initial_q": np.nan}, "finite"),
        ("Pendulum-v1", {}, "continuous"),
        ("CartPole-v1", {}, "tabular.binned"),
    ],
)
def test_bad_settings(world, setting, problem):
    with pytest.raises(ValueError, match=problem):
        tabular.q_learning(world, gamma=0.9, **setting)


def test_old_gym_is_named():
    old = type("Env", (), {"__module__": "gym.core"})()
    with pytest.raises(TypeError, match="old `gym` package"):
        tabular.q_learning(old, gamma=0.9)
