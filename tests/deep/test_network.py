import json
import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from rlcourse.deep import Agent, Diverged, DQNAgent, QNetwork
from rlcourse.deep.agent import epsilon_greedy

CAR = "rlcourse/Car2D-v0"
POINTS = np.array([(1.5, -2), (0, 7), (-9, 3)], np.float32)


def test_a_new_process_is_silent_and_ignores_the_users_keras_json(tmp_path):
    config = {"floatx": "float64", "image_data_format": "channels_first", "backend": "jax"}
    (tmp_path / "keras.json").write_text(json.dumps(config | {"epsilon": 0.1}))
    code = f"from rlcourse.deep import *; print(DQNAgent({CAR!r}).learn(100).losses.tolist())"
    env = {name: x for name, x in os.environ.items() if not name.startswith(("TF_", "KERAS_"))}
    env["KERAS_HOME"] = str(tmp_path)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == pytest.approx(DQNAgent(CAR).learn(100).losses, rel=1e-4)


def test_predictions_are_the_keras_models_and_linear_in_the_hidden_layer():
    network = QNetwork(2, 5, hidden=(7, 4), scale=(0.1, 0.5), offset=(1, -1), init="normal")
    Q = network.predict(POINTS)
    W, b = network.model.get_weights()[-2:]
    np.testing.assert_allclose(Q, network.model(POINTS), atol=1e-4)
    np.testing.assert_allclose(Q, network.hidden(POINTS) @ W + b, atol=1e-4)


def test_a_column_of_predictions_and_a_vector_of_targets_do_not_broadcast():
    network = QNetwork(1, 1, hidden=())
    network.w = np.array([1.0, 0.0])
    assert network.loss([[0], [1]], [0, 1]) == network.fit([[0], [1]], [0, 1]) == 0
    with pytest.raises(ValueError, match="each observation and action"):
        QNetwork(2, 5).loss(POINTS, np.zeros((5, 3)))


def test_fit_is_one_gradient_step_and_never_leaves_nan():
    network = QNetwork(1, 1, hidden=())
    network.w = np.array([1.0, 0.0])
    assert network.fit([2], [5], learning_rate=0.1) == pytest.approx(9)
    assert network.w == pytest.approx([1 + 0.1 * 2 * 3 * 2, 0.1 * 2 * 3])
    with pytest.raises(Diverged):
        network.fit([2], [1e30])
    assert network.w == pytest.approx([2.2, 0.6])


def test_finite_bounds_map_to_plus_and_minus_two_and_the_rest_is_left(one_state):
    env, huge = one_state(), np.finfo(np.float32).max
    env.observation_space = gymnasium.spaces.Box(
        np.float32([0, -np.inf, -huge, 0, 3]), np.float32([10, np.inf, huge, np.inf, 3])
    )
    inputs = Agent(env).network.scaling(np.float32([[0, 7, 7, 7, 3], [10, 7, 7, 7, 3]]))
    np.testing.assert_allclose(inputs, [[-2, 7, 7, 7, 3], [2, 7, 7, 7, 3]])


@pytest.mark.parametrize(
    "epsilon, ties, shares",
    [
        (0, "random", [0.5, 0.5, 0, 0]),
        (0.4, "random", [0.4, 0.4, 0.1, 0.1]),
        (0.4, "first", [0.7, 0.1, 0.1, 0.1]),
    ],
)
def test_epsilon_greedy_shares(epsilon, ties, shares):
    Q = np.tile([0, 0, -1, -1], (20_000, 1))
    actions = epsilon_greedy(Q, epsilon, np.random.default_rng(0), ties=ties)
    assert np.bincount(actions, minlength=4) / len(Q) == pytest.approx(shares, abs=0.015)


def test_act_takes_the_first_tie_and_explore_any(one_state):
    agent = Agent(one_state)
    agent.network.w = 0 * agent.network.w
    assert {agent.act([0, 0]) for _ in range(30)} == {3}
    assert {agent.explore([0, 0], epsilon=0) for _ in range(30)} == {3, 4}


@pytest.mark.parametrize("observation", [[1, 2, 3], [np.nan, 0], POINTS])
def test_act_needs_one_finite_observation(observation):
    with pytest.raises(ValueError, match="observation"):
        Agent(CAR).act(observation)
