"""DQN on Car2D against Stable-Baselines3's: 30,000 steps, 64x64, batch 128, an update per 4."""

import time
from statistics import median

import gymnasium
import numpy as np

from benchmarks.harness import alternate, fresh, middle, ratio
from rlcourse import car
from rlcourse.schedules import Linear

CAR, STEPS, ROUNDS, CHECK_EVERY = "rlcourse/Car2D-v0", 30_000, 9, 1920
SETTINGS = {  # all of which the peer has too
    "hidden": (64, 64),
    "scale_inputs": True,
    "gamma": 0.9,
    "epsilon": Linear(1.0, 0.1, over=0.5),
    "learning_rate": Linear(2e-3, 0.0),
    "loss": "huber",
    "double": False,
    "batch_size": 128,
    "steps_per_update": 4,
    "target_every": 50,
    "n_envs": 64,
}


class Stopwatch:
    """Times training, and notes when the policy first reaches 99.5%. Scoring is not timed."""

    def __init__(self):
        self.start, self.good_at = time.perf_counter(), float("inf")

    def seconds(self):
        return time.perf_counter() - self.start

    def score(self, policy):
        now = self.seconds()
        if self.good_at == float("inf") and car.scorecard(policy).success >= 0.995:
            self.good_at = now
        self.start = time.perf_counter() - now

    def result(self, policy, **more):
        seconds = self.seconds()
        self.score(policy)
        return {"seconds": seconds, "good_at": self.good_at, **vars(car.scorecard(policy)), **more}


def ours(seed):
    imports = Stopwatch()
    from rlcourse.deep import DQNAgent

    imported, watch = imports.seconds(), Stopwatch()
    agent = DQNAgent(CAR, seed=seed, **SETTINGS)
    history = agent.learn(
        STEPS, callback=lambda agent, _: watch.score(agent), callback_every=CHECK_EVERY
    )
    return watch.result(agent, imports=imported, updates=history.updates)


def stable_baselines(seed, n_threads, n_envs):
    """The same network, inputs, schedules and number of updates."""
    imports = Stopwatch()
    import torch
    from stable_baselines3 import DQN
    from stable_baselines3.common.callbacks import EveryNTimesteps
    from stable_baselines3.common.env_util import make_vec_env

    imported, watch = imports.seconds(), Stopwatch()
    torch.set_num_threads(n_threads)

    def scaled_car():
        return gymnasium.wrappers.RescaleObservation(gymnasium.make(CAR), -2.0, 2.0)

    class Policy:
        def q_values(self, points):
            with torch.no_grad():
                return model.q_net(torch.as_tensor(points / 11)).numpy()

    class Score(EveryNTimesteps):
        def _on_event(self):
            watch.score(Policy())
            return True

    model = DQN(
        "MlpPolicy",
        make_vec_env(scaled_car, n_envs=n_envs, seed=seed),
        learning_rate=lambda remaining: 2e-3 * max(remaining, 0),
        buffer_size=100_000,
        learning_starts=0,
        batch_size=128,
        gamma=0.9,
        train_freq=max(4 // n_envs, 1),
        gradient_steps=max(n_envs // 4, 1),
        target_update_interval=200,
        exploration_fraction=0.5,
        exploration_final_eps=0.1,
        policy_kwargs={"net_arch": [64, 64], "optimizer_kwargs": {"fused": True}},
        seed=seed,
        device="cpu",
    )
    model.learn(STEPS, callback=Score(CHECK_EVERY, None))
    return watch.result(Policy(), imports=imported, updates=model._n_updates)


def online(seed):
    from rlcourse.deep import QLearningAgent

    watch, agent = Stopwatch(), QLearningAgent(CAR, seed=seed)
    agent.learn(STEPS)
    return watch.result(agent)


def main():
    options = [dict(n_threads=t, n_envs=n) for t, n in [(1, 1), (1, 16), (1, 64), (2, 64)]]
    trials = [fresh(stable_baselines, seed=100, **option)["seconds"] for option in options]
    tuned = options[np.argmin(trials)]
    print(f"Stable-Baselines3 is fastest with {tuned}; trials took {np.round(trials, 1)} s")
    results = alternate(
        {
            "rlcourse": lambda seed: fresh(ours, seed=seed),
            "Stable-Baselines3": lambda seed: fresh(stable_baselines, seed=seed, **tuned),
        },
        ROUNDS,
    )
    for name, runs in results.items():
        assert all(abs(run["updates"] - STEPS / 4) <= 16 for run in runs)
        assert middle(runs, "success") >= 0.99, "a fast wrong answer does not count"
        print(
            f"{name}: {middle(runs, 'seconds'):.2f} s, and {middle(runs, 'imports'):.1f} s of "
            f"imports; success {middle(runs, 'success'):.2%}, regret {middle(runs, 'regret'):.3f}; "
            f"first at 99.5% after {middle(runs, 'good_at'):.2f} s"
        )
    mine, peer = results.values()
    # One lost car in 2,000 adds 0.01 to the regret.
    assert middle(mine, "regret") <= middle(peer, "regret") + 0.01, "the peer drives better"
    print(f"  speed-up {ratio(peer, mine, 'seconds')}")
    runs = [fresh(online, seed=seed) for seed in range(3)]
    rate = median(STEPS / run["seconds"] for run in runs)
    print(f"Online agent: {rate:,.0f} steps/s, success {middle(runs, 'success'):.1%}")
