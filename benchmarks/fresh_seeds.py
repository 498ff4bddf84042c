"""How often DQN's defaults work, given only gamma, on seeds that had no part in choosing them."""

import numpy as np

from rlcourse import car, experiments
from rlcourse.deep import DQNAgent

SEEDS = range(10)  # the defaults were chosen on seeds from 1000 up
PASS_MARKS = {"CartPole-v1": 475, "Acrobot-v1": -100}


def drive(seed):
    agent = DQNAgent("rlcourse/Car2D-v0", gamma=0.9, seed=seed)
    agent.learn(progress=False)
    return vars(car.scorecard(agent))


def play(seed, env):
    agent = DQNAgent(env, gamma=0.99, seed=seed)
    agent.learn(progress=False)
    return float(experiments.score(agent, env, episodes=100))


def main():
    cars = experiments.study(drive, seeds=SEEDS, progress=False)
    success, regret = cars.values("success"), cars.values("regret")  # a failed seed is NaN
    print(
        f"Car2D: {np.sum(success >= 0.995)} of {len(SEEDS)} reach 99.5%; worst success "
        f"{success.min():.2%}; mean regret {regret.mean():.3f}, worst {regret.max():.3f}"
    )
    for env, mark in PASS_MARKS.items():
        scores = experiments.study(play, seeds=SEEDS, env=env, progress=False).values("result")
        print(f"{env}: {np.sum(scores >= mark)} of {len(SEEDS)} reach {mark}:", *scores.round(1))
