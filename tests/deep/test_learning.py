import copy
import gc
import pickle
import random
import weakref

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit, TransformReward
from tqdm import tqdm

from rlcourse import car
from rlcourse.deep import Diverged, DQNAgent, QLearningAgent, _compiled, keras, learner
from rlcourse.deep.replay import as_rows
from rlcourse.schedules import Linear

CAR = "rlcourse/Car2D-v0"
both = pytest.mark.parametrize("kind", [QLearningAgent, DQNAgent])


def test_dqn_drives_almost_perfectly():
    # Another processor acts like other seeds, hence the margin for the worst.
    agents = [DQNAgent(CAR, seed=seed) for seed in range(3)]
    returns = [agent.learn().returns for agent in agents]
    success, regret = np.transpose([(s.success, s.regret) for s in map(car.scorecard, agents)])
    assert np.median(success) >= 0.995 and np.median(regret) <= 0.05
    assert success.min() >= 0.98
    assert all(G[-200:].mean() > 8 > G[:200].mean() for G in returns)


def test_the_online_agent_learns_to_drive():
    agent = QLearningAgent(CAR, seed=0)
    agent.learn(20_000)
    assert car.scorecard(agent).success >= 0.8


@both
@pytest.mark.parametrize("ends, Q", [(False, [9, 10]), (True, [0, 1])])
def test_termination_stops_the_bootstrap_and_truncation_does_not(kind, one_state, ends, Q):
    quick = {"steps_per_update": 1, "target_every": 10} if kind is DQNAgent else {}
    env = TimeLimit(one_state(ends=ends), 1)
    agent = kind(env, hidden=8, gamma=0.9, epsilon=1, learning_rate=Linear(0.05, 0), **quick)
    agent.learn(1500)
    assert agent.q_values([0.5, 0.5])[0] == pytest.approx(Q, abs=0.2)
    assert agent.act([0.5, 0.5]) == 4


@pytest.mark.parametrize("steps", [1, 7, 203])
def test_budgets_are_exact(one_state, steps):
    made = []

    def factory():
        made.append(one_state(ends=True))
        return made[-1]

    for kind, per_update in (QLearningAgent, 1), (DQNAgent, 2):
        made.clear()
        history = kind(factory, hidden=8).learn(steps)
        assert sum(env.steps for env in made) == history.steps == history.lengths.sum() == steps
        assert history.ended_at.tolist() == list(range(1, steps + 1))
        assert history.updates == steps // per_update


@pytest.mark.parametrize("env", [CAR, lambda: gymnasium.make(CAR)])
def test_the_buffer_holds_real_moves_only(env):
    agent = DQNAgent(env, epsilon=1)
    history = agent.learn(8001)
    assert len(agent.buffer) == 8001 and history.lengths.max() == 100
    rows = agent.buffer.rows[:8001]
    there, r, terminated = car.move(rows[:, :2], rows[:, 2].astype(int))
    np.testing.assert_allclose(rows[:, 3:7], np.column_stack([r, there, terminated]), atol=1e-4)
    last_rewards = rows[history.ended_at - 1, 3]
    np.testing.assert_allclose(history.returns, last_rewards - 0.1 * (history.lengths - 1))


def test_ablations_change_the_run_but_not_the_number_of_updates():
    switches = [{}, {"replay": False}, {"target_network": False}, {"target_every": 1}]
    full, no_replay, no_target, every = (DQNAgent(CAR, **s).learn(1000).losses for s in switches)
    assert len(full) == len(no_replay) == len(no_target) == 500
    assert (no_target == every).all() and (full != no_target).any() and (full != no_replay).any()


def test_without_replay_each_transition_is_used_once_in_order(monkeypatch):
    agent, stored, used = DQNAgent(CAR, replay=False, n_envs=64, buffer_size=66), [], []
    add, train = agent.buffer.add, agent._trainer.train
    monkeypatch.setattr(agent.buffer, "add", lambda m: stored.append(as_rows(m)) or add(m))
    monkeypatch.setattr(agent._trainer, "train", lambda *x: used.append(x[1]) or train(*x))
    agent.learn(2000)
    np.testing.assert_allclose(np.vstack(used).reshape(2000, -1), np.vstack(stored), atol=1e-5)


@both
def test_one_seed_fixes_a_run_and_watching_does_not_change_it(kind):
    def global_state():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    def watch(agent, step):
        agent.explore([1, 2], epsilon=0.5)
        return agent.q_values([1, 2])

    before = global_state()
    plain, watched, other = (kind(CAR, seed=seed) for seed in (1, 1, 2))
    plain.learn(250), other.learn(250)
    snapshots = watched.learn(250, callback=watch, callback_every=100).snapshots
    assert global_state() == before
    assert (plain.network.w == watched.network.w).all()
    assert (plain.network.w != other.network.w).any()
    assert list(snapshots) == [0, 100, 200, 250] and (snapshots[100] != snapshots[0]).any()
    assert (snapshots[250] == plain.q_values([1, 2])).all()


def test_agents_of_one_recipe_share_their_compiled_code_but_not_their_weights():
    first = DQNAgent(CAR)
    first.learn(100)
    traces, w, w_target = len(_compiled._traces), first.network.w, first.target.w
    second = DQNAgent(CAR, seed=5, gamma=0.5, learning_rate=0.1, target_every=3)
    untrained = second.network.w
    second.learn(70)
    assert len(_compiled._traces) == traces and (second.network.w != untrained).any()
    assert (first.network.w == w).all() and (first.target.w == w_target).all()


def test_a_discarded_agent_is_freed_even_if_it_was_the_one_traced():
    agent = DQNAgent(CAR, hidden=3)
    losses, buffer = agent.learn(20).losses, weakref.ref(agent.buffer)
    del agent
    gc.collect()
    assert buffer() is None
    assert (DQNAgent(CAR, hidden=3).learn(20).losses == losses).all()


@both
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_an_agent_learns_on_by_itself(kind, duplicate):
    agent = kind(CAR)
    agent.learn(100)
    twin, Q = duplicate(agent), agent.q_values([1, 2])
    losses = twin.learn(100).losses
    assert (agent.q_values([1, 2]) == Q).all() and (twin.q_values([1, 2]) != Q).any()
    assert (agent.learn(100).losses == losses).all()


@pytest.mark.parametrize(
    "kind, name, value",
    [
        *[(DQNAgent, "batch_size", 8), (DQNAgent, "double", False), (DQNAgent, "replay", False)],
        *[(DQNAgent, "target_every", 3), (DQNAgent, "target_network", False)],
        *[(DQNAgent, "loss", "squared"), (DQNAgent, "gamma", 0.5), (DQNAgent, "epsilon", 0)],
        *[(DQNAgent, "learning_rate", 0.1), (QLearningAgent, "alpha", 0.5)],
    ],
)
def test_an_assigned_setting_takes_effect(kind, name, value):
    assigned = kind(CAR)
    setattr(assigned, name, value)
    losses = assigned.learn(200).losses
    assert (losses == kind(CAR, **{name: value}).learn(200).losses).all()
    assert (losses != kind(CAR).learn(200).losses).any()


def test_a_setting_assigned_by_a_callback_takes_effect_at_once():
    def change(agent, step):
        if step == 100:
            agent.loss = "squared"

    losses = DQNAgent(CAR).learn(200, callback=change, callback_every=100).losses
    plain = DQNAgent(CAR).learn(200).losses
    assert (losses[:50] == plain[:50]).all() and losses[50] > 1.99 * plain[50]


def test_other_assignments_are_refused():
    agent = DQNAgent(CAR)
    before = agent.settings
    for name in sorted(agent.FIXED):
        with pytest.raises(AttributeError, match=name):
            setattr(agent, name, getattr(agent, name))
    with pytest.raises(ValueError, match="gamma"):
        agent.gamma = 2
    assert agent.settings == before
    agent.network.model.layers[1].activation = keras.activations.tanh
    with pytest.raises(ValueError, match="layers"):
        agent.learn(10)


@both
def test_a_frozen_layer_stays_frozen_until_it_thaws(kind):
    agent = kind(CAR, hidden=8)
    _, first, last = agent.network.model.layers
    W_first, W_last = first.kernel.numpy(), last.kernel.numpy()
    first.trainable = False
    agent.learn(50)
    agent.network.fit([1, 2], np.ones(5))
    assert (first.kernel.numpy() == W_first).all() and (last.kernel.numpy() != W_last).any()
    first.trainable = True
    agent.learn(50)
    assert (first.kernel.numpy() != W_first).any()


@both
def test_an_interrupted_agent_keeps_what_it_learned_and_carries_on(kind, press_stop):
    agent = kind(CAR)
    untrained = agent.network.w
    with pytest.raises(KeyboardInterrupt):
        agent.learn(
            10**6,
            callback=lambda _, step: step == 200 and press_stop(after=0.05),
            callback_every=200,
        )
    kept = agent.network.w
    assert agent.history.steps >= 200 and (kept != untrained).any()
    history = agent.learn(100, callback=lambda agent, _: agent.network.w)
    assert (history.snapshots[0] == kept).all() and (history.snapshots[100] != kept).any()


@both
@pytest.mark.parametrize("learning_rate", [1, 100, 1e6])
def test_divergence_is_an_error_and_the_agent_can_still_be_scored(kind, learning_rate):
    for seed in range(3):
        settings = {"optimizer": "sgd", "loss": "squared", "learning_rate": learning_rate}
        agent = kind(CAR, seed=seed, hidden=10, scale_inputs=False, **settings)
        with pytest.raises(Diverged, match="learning_rate"):
            agent.learn(2000)
        assert np.isfinite(agent.history.losses).all()
        assert np.isfinite(agent.q_values([[1000, -1000], [-1000, 1000]])).all()


@both
def test_a_nan_reward_is_blamed_on_the_environment(kind):
    with pytest.raises(ValueError, match="reward"):
        kind(TransformReward(gymnasium.make(CAR), lambda r: np.nan)).learn(10)


def test_the_bar_reaches_the_budget(monkeypatch, capsys):
    def bar(total, unit, shown):
        return tqdm(total=total, disable=not shown)

    monkeypatch.setattr(learner, "progress_bar", bar)
    DQNAgent(CAR).learn(250, progress=False)
    assert capsys.readouterr().err == ""
    DQNAgent(CAR).learn(250)
    assert "250/250" in capsys.readouterr().err


@pytest.mark.parametrize(
    "name, value",
    [
        *[("gamma", 1.1), ("epsilon", -1), ("epsilon", Linear(1, 2)), ("learning_rate", 0)],
        *[("hidden", (8, 0)), ("loss", "mse"), ("optimizer", "rms"), ("batch_size", 10**9)],
        *[("buffer_size", 10), ("buffer_size", 10**12), ("n_envs", 0), ("double", "no")],
        *[("seed", -1), ("steps_per_update", 0.5), ("target_every", 0), ("init", "zeros")],
        ("scale_inputs", "yes"),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        DQNAgent(CAR, **{name: value})


def test_unsuitable_environments_and_budgets_are_refused():
    env = gymnasium.make(CAR)
    for attempt, cause in [
        (lambda: DQNAgent("Pendulum-v1"), "Discrete"),
        (lambda: DQNAgent(env, n_envs=2), "instance"),
        (lambda: DQNAgent(lambda: env, n_envs=2).learn(10), "new environment"),
        (lambda: DQNAgent(CAR, hidden=(10**5, 10**5)), "too large"),
        (lambda: DQNAgent(CAR).learn(0), "steps"),
    ]:
        with pytest.raises(ValueError, match=cause):
            attempt()
