"""Q-learning on CliffWalking: 500 episodes for each of 1,000 seeds, on one core.

`python -m benchmarks.q_learning [live]` shows instead how well it does when given only gamma.
"""

import random
import subprocess
import sys
import tempfile
import time

import gymnasium
import numpy as np

from benchmarks.harness import alternate, fresh, middle, ratio
from rlcourse import FiniteMDP, planning, tabular, worlds

CLIFF, EPISODES, ALPHA, EPSILON, ROUNDS = "CliffWalking-v1", 500, 0.5, 0.1, 5


def measure(learn, seeds):
    """Time `learn(seed) -> (Q, steps)` after one warm-up, and check the greedy routes."""
    learn(10**6)
    start = time.perf_counter()
    runs = [learn(seed) for seed in range(*seeds)]
    seconds = time.perf_counter() - start
    cliff = FiniteMDP.from_gymnasium(CLIFF)
    best = [planning.value_within(cliff, 20, policy=Q.argmax(axis=1))[36] == -13 for Q, _ in runs]
    assert np.mean(best) >= 0.9, f"only {np.mean(best):.0%} of the seeds found the best route"
    return {"rate": sum(steps for _, steps in runs) / seconds, "best": np.mean(best)}


def ours(seeds, episodes=EPISODES, live=False):
    cliff = gymnasium.make(CLIFF) if live else FiniteMDP.from_gymnasium(CLIFF)

    def learn(seed):
        run = tabular.q_learning(
            cliff, gamma=1, episodes=episodes, alpha=ALPHA, epsilon=EPSILON, seed=seed
        )
        return run.Q, run.steps

    return measure(learn, seeds)


def python_loop(seeds):
    """The loop of most tutorials, with the quicker of Python's and NumPy's calls throughout."""
    env = gymnasium.make(CLIFF)

    def learn(seed):
        rng, Q, steps = random.Random(seed), np.zeros((48, 4)), 0
        env.reset(seed=seed)
        for _ in range(EPISODES):
            (s, _), terminated = env.reset(), False
            while not terminated:
                a = rng.randrange(4) if rng.random() < EPSILON else int(Q[s].argmax())
                s_next, r, terminated, _, _ = env.step(a)
                Q[s, a] += ALPHA * (r + (0 if terminated else max(Q[s_next])) - Q[s, a])
                s, steps = s_next, steps + 1
        return Q, steps

    return measure(learn, seeds)


def steps_alone():
    """Step the environment and learn nothing: no learner on it can be faster."""
    env, start = gymnasium.make(CLIFF), time.perf_counter()
    env.reset(seed=0)
    for _ in range(500_000):
        env.step(0)
    return {"rate": 500_000 / (time.perf_counter() - start)}


def better_mdp_tools(seeds):
    from bettermdptools.algorithms.rl import RL

    class Counted(gymnasium.Wrapper):
        steps = 0

        def step(self, action):
            self.steps += 1
            return self.env.step(action)

    def learn(seed):
        np.random.seed(seed)  # noqa: NPY002 (it draws on the global generator)
        env = Counted(gymnasium.make(CLIFF))
        rates = dict(init_alpha=ALPHA, min_alpha=ALPHA, init_epsilon=EPSILON, min_epsilon=EPSILON)
        Q, *_ = RL(env).q_learning(gamma=1, n_episodes=EPISODES, seed=seed, **rates)
        return Q, env.steps

    return measure(learn, seeds)


def main():
    with tempfile.TemporaryDirectory() as folder:
        # It asks for NumPy 1, so it cannot be installed beside the course; its learner runs on 2.
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder]
        subprocess.run([*pip, "bettermdptools==0.9.0"], check=True, capture_output=True)
        results = alternate(
            {
                "rlcourse, model": lambda i: fresh(ours, seeds=(200 * i, 200 * i + 200), threads=1),
                "rlcourse, live": lambda i: fresh(
                    ours, seeds=(200 * i, 200 * i + 200), live=True, threads=1
                ),
                "env.step alone": lambda i: fresh(steps_alone, threads=1),
                "Python loop": lambda i: fresh(
                    python_loop, seeds=(200 * i, 200 * i + 200), threads=1
                ),
                "bettermdptools, 50 seeds": lambda i: fresh(
                    better_mdp_tools,
                    seeds=(10 * i, 10 * i + 10),
                    threads=1,
                    env={"PYTHONPATH": folder},
                ),
            },
            ROUNDS,
        )
    ceiling = results.pop("env.step alone")
    for name, runs in results.items():
        best = np.mean([run["best"] for run in runs])
        print(f"{name}: {middle(runs, 'rate'):,.0f} steps/s, best route in {best:.1%} of seeds")
        if not name.startswith("rlcourse"):
            for kind in ("model", "live"):
                print(f"  speed-up, {kind}: {ratio(results[f'rlcourse, {kind}'], runs, 'rate')}")
    print(f"env.step alone, against the loop: {ratio(ceiling, results['Python loop'], 'rate')}")


def shortfall(mdp, gamma, policy):
    """Return the share of the optimum that a policy loses; at gamma 1, within the time limit."""
    if gamma == 1:
        limit = mdp.time_limit or 1000
        best, V = (planning.value_within(mdp, limit, policy=pi) for pi in (None, policy))
    else:
        best = planning.value_iteration(mdp, gamma=gamma).V
        V = planning.evaluate_policy(mdp, policy, gamma=gamma)
    return max((best - V) @ mdp.start, 0) / abs(best @ mdp.start)


def defaults(live):
    """The defaults were chosen on other seeds, and on the first four worlds only."""
    ids = ["Taxi-v4", CLIFF, "FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalkingSlippery-v1"]
    models = {id: FiniteMDP.from_gymnasium(id) for id in ids}
    models["10x10 grid, slip 0.2"] = worlds.gridworld(10, 10, slip=0.2)
    for name, mdp in models.items():
        world = mdp if not live else name if name in ids else mdp.to_env()
        for gamma in (0.9, 0.99, 1):
            runs = [tabular.q_learning(world, gamma=gamma, seed=seed) for seed in range(20)]
            lost = np.array([shortfall(mdp, gamma, run.policy) for run in runs])
            print(
                f"{name}, gamma {gamma}: the median loses {np.median(lost):.1%} after "
                f"{np.median([run.steps for run in runs]):,.0f} steps; {sum(lost <= 0.05)} of 20 "
                f"within 5%; {sum(run.stopped_by == 'settling' for run in runs)} settled"
            )


if __name__ == "__main__":
    defaults(live="live" in sys.argv)
