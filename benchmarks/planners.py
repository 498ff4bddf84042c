"""The three planners on every family, at its size and with ten times the outcomes."""

import time
import tracemalloc
from functools import partial

import numpy as np

from benchmarks import families
from benchmarks.catalogue import HELD_OUT, POWER, TUNED_ON
from rlcourse import planning


def calls(mdp, gamma):
    at_random = mdp.allowed / np.maximum(mdp.allowed.sum(axis=1, keepdims=True), 1)
    return [
        partial(planning.value_iteration, mdp, gamma=gamma),
        partial(planning.policy_iteration, mdp, gamma=gamma),
        partial(planning.evaluate_policy, mdp, at_random, gamma=gamma),
    ]


def cost(call):
    """Return seconds, and the most megabytes held beyond the model. Tracing slows small calls."""
    tracemalloc.start()
    start = time.perf_counter()
    call()
    seconds, (_, peak) = time.perf_counter() - start, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak / 1e6


def main():
    for call in calls(families.queue(1000), 0.9999) + calls(families.grid(900), 0.99):
        call()  # compiles
    print("family | outcomes | value_iteration | policy_iteration | evaluate_policy")
    for family, n, gamma in TUNED_ON + HELD_OUT:
        for size in (n, round(n * 10 ** (1 / POWER.get(family.__name__, 1)))):
            costs = map(cost, calls(mdp := family(size), gamma))
            cells = (f"{seconds:.3f} s, {MB:.0f} MB" for seconds, MB in costs)
            print(family.__name__, f"{len(mdp.table.reward):,}", *cells, sep=" | ", flush=True)
