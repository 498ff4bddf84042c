import importlib.util
import os
import subprocess
import sys

import pytest

SCRIPT = """
import gymnasium
from stable_baselines3 import DQN, PPO
from rlcourse import FiniteMDP, car, experiments

model = DQN(
    "MlpPolicy", gymnasium.make("rlcourse/Car2D-v0"), learning_rate=1e-3, gamma=0.9,
    target_update_interval=200, exploration_fraction=0.5, seed=0, device="cpu",
)
before = car.scorecard(model)
after = car.scorecard(model.learn(15_000))
assert after.success > before.success + 0.2, (before, after)

returns = experiments.score(model, "rlcourse/Car2D-v0", episodes=500).returns
assert abs(returns.mean() - after.mean_return) < 5 * returns.std() / 500**0.5 + 0.1

one_way = FiniteMDP.from_transitions([[[]] * 9 + [[(1, 0, -2, True)]]])  # nine barred actions
for kind in (DQN, PPO):
    other = kind("MlpPolicy", one_way.to_env(), seed=0, device="cpu")
    assert experiments.score(other, one_way) == -2

try:
    car.scorecard(other)
except ValueError as error:
    assert "another world" in str(error)
else:
    raise AssertionError("A model of another world was graded.")
"""


@pytest.mark.skipif(
    not importlib.util.find_spec("stable_baselines3") and not os.environ.get("RLCOURSE_PEERS"),
    reason="needs the extra `peers`; with RLCOURSE_PEERS=1 it fails instead",
)
def test_it_trains_on_the_car_and_the_scorecard_grades_it():
    # In a process of its own: PyTorch and TensorFlow do not always share one peacefully.
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
