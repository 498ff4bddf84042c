import gymnasium
import numpy as np
import pytest

from rlcourse.deep import DQNAgent, QLearningAgent, QNetwork, keras, tf
from rlcourse.deep.dqn import targets
from rlcourse.deep.learner import LOSSES


class Recorder(gymnasium.Wrapper):
    def reset(self, **kwargs):
        self.s, info = self.env.reset(**kwargs)
        return self.s, info

    def step(self, a):
        result = self.env.step(a)
        self.seen.append((self.s, a, result[1], result[0], result[2]))
        self.s = result[0]
        return result


@pytest.mark.parametrize("bootstrap", [True, False])
def test_the_classic_recipe_is_semi_gradient_q_learning_with_a_step_of_0_0004(bootstrap):
    changes = {} if bootstrap else {"bootstrap_after_end": False}
    classic = QLearningAgent.classic(seed=0, **changes)
    assert classic.env.spec.max_episode_steps is None
    agent = QLearningAgent(Recorder(classic.env), **classic.settings)
    agent.env.seen = seen = []
    W1, b1, W2, b2 = (w.astype(float) for w in agent.network.model.get_weights())
    assert W1.shape == (2, 10) and 0.7 < W2.std() < 1.3 and np.allclose([*b1, *b2], 0.1)
    history = agent.learn(300)

    losses, greedy = [], []
    for s, a, r, s_next, terminated in seen:
        h = np.maximum(s @ W1 + b1, 0)
        Q, Q_next = h @ W2 + b2, np.maximum(s_next @ W1 + b1, 0) @ W2 + b2
        delta = r + (bootstrap or not terminated) * Q_next.max() - Q[a]
        back = 0.0004 * delta * W2[:, a] * (h > 0)
        W1, b1 = W1 + np.outer(s, back), b1 + back
        W2[:, a] += 0.0004 * delta * h
        b2[a] += 0.0004 * delta
        losses.append((0.01 * delta) ** 2 / 5)
        greedy.append(a == Q.argmax())

    assert any(row[-1] for row in seen) and np.mean(greedy) > 0.95
    assert all((row[0] == row[0].round()).all() for row in seen)
    np.testing.assert_allclose(history.losses, losses, rtol=0.02, atol=1e-6)
    for ours, by_hand in zip(agent.network.model.get_weights(), (W1, b1, W2, b2), strict=True):
        np.testing.assert_allclose(ours, by_hand, atol=1e-3)


@pytest.mark.parametrize("double, loss", [(False, "huber"), (True, "squared")])
def test_the_compiled_loop_agrees_with_plain_keras(double, loss):
    plain = {"hidden": 8, "scale_inputs": False, "replay": False, "learning_rate": 0.1}
    plain |= {"steps_per_update": 4, "target_every": 5, "n_envs": 32}
    agent = DQNAgent("CartPole-v1", double=double, loss=loss, **plain)
    online, target = QNetwork(4, 2, hidden=8), QNetwork(4, 2, hidden=8)
    online.w = agent.network.w
    losses, rows = agent.learn(400).losses[-100:], agent.buffer.rows[:400]
    assert rows[:, 10].any()

    adam, weights = keras.optimizers.Adam(0.1), online.model.trainable_weights
    measure = keras.losses.Huber() if loss == "huber" else keras.losses.MeanSquaredError()

    @tf.function
    def update(s, a, y):
        with tf.GradientTape() as tape:
            error = measure(y, tf.gather(online.model(s), a, batch_dims=1))
        adam.apply(tape.gradient(error, weights), weights)
        return error

    for t, batch in enumerate(rows.reshape(100, 4, -1)):
        if t % 5 == 0:
            target.w = online.w
        s, a, r, s_next = batch[:, :4], batch[:, 4].astype(int), batch[:, 5], batch[:, 6:10]
        best = (online if double else target).predict(s_next).argmax(axis=1)
        y = r + 0.9 * (1 - batch[:, 10]) * target.predict(s_next)[np.arange(4), best]
        assert losses[t] == pytest.approx(float(update(s, a, y)), rel=0.02, abs=1e-4)
    np.testing.assert_allclose(agent.network.w, online.w, atol=0.01)


def test_targets_take_the_best_allowed_action_and_stop_at_termination():
    Q_next, Q_choose = np.float32([[1, 5, 9]] * 2), np.float32([[2, 0, 3]] * 2)
    batch = np.float32([1, 1]), Q_next, np.float32([0, 1]), np.array([[True, True, False]] * 2)
    assert targets(*batch, 0.5).numpy().tolist() == [3.5, 1]
    assert targets(*batch, 0.5, Q_choose).numpy().tolist() == [1.5, 1]


@pytest.mark.parametrize(
    "target, error, loss", [(0.5, 3, 2.5), (-100, 3, 4.5), (-100, 300, 100 * (300 - 50))]
)
def test_the_relative_loss_is_hubers_with_its_bend_at_the_size_of_the_targets(target, error, loss):
    assert (
        LOSSES["relative"](tf.constant([1.0 * target]), tf.constant([1.0 * target + error])) == loss
    )
