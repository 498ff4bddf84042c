"""Time and peak memory at each benchmark's size and at ten times that size."""

import resource
import sys
import time

import psutil

from benchmarks.harness import fresh
from rlcourse import FiniteMDP, tabular


def cost(work):
    start = time.perf_counter()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": time.perf_counter() - start, "MB": peak * unit / 1e6}


def cliff_episodes(size):
    cliff = FiniteMDP.from_gymnasium("CliffWalking-v1")

    def run(seeds):
        for seed in range(seeds):
            tabular.q_learning(cliff, gamma=1, episodes=size, alpha=0.5, seed=seed)

    run(1)
    return cost(lambda: run(1000))


def dqn_steps(size):
    from rlcourse.deep import DQNAgent

    return cost(lambda: DQNAgent("rlcourse/Car2D-v0").learn(size))


def fifty_agents():
    from rlcourse.deep import DQNAgent

    held = {}
    for seed in range(1, 51):
        DQNAgent("rlcourse/Car2D-v0", seed=seed).learn(10_000)
        held[seed] = psutil.Process().memory_info().rss / 1e6
    return held


def main():
    sizes = {cliff_episodes: [500, 5000], dqn_steps: [30_000, 300_000]}
    for work, its_sizes in sizes.items():
        for size in its_sizes:
            result = fresh(work, size=size)
            print(f"{work.__name__} {size:,}: {result['seconds']:.2f} s, {result['MB']:.0f} MB")
    held = fresh(fifty_agents)
    print("After 1, 10, 30 and 50 agents:", *(f"{held[n]:.0f} MB" for n in ("1", "10", "30", "50")))
