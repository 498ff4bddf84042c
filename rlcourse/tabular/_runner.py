"""Runs episode after episode within a budget, reading the schedules as it goes."""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlcourse import _compiled
from rlcourse.model import stepping
from rlcourse.tabular import _world, rules


class Plan(NamedTuple):
    """The settings of a run, as compiled code reads them."""

    on_policy: bool
    gamma: float
    alphas: np.ndarray  # each schedule, at evenly spaced points of the run
    epsilons: np.ndarray
    episodes: int
    total_steps: int
    max_episode_steps: int


def _make_runner(sources: str) -> Callable[..., tuple[int, int]]:
    def run(
        world: Any,
        Q: np.ndarray,
        plan: Plan,
        returns: np.ndarray,
        lengths: np.ndarray,
        episode: int,
        steps: int,
        pause_at: int,
        rng: np.random.Generator,
    ) -> tuple[int, int]:
        """Go on until the log is full or `pause_at` steps have passed; return the new counts."""
        _ = sources  # Numba's cache notices edits to this file and to this value, but no others
        while episode < len(returns) and steps < pause_at:
            progress = max(episode / plan.episodes, steps / plan.total_steps) + 1e-12
            alpha = plan.alphas[min(int(progress * len(plan.alphas)), len(plan.alphas) - 1)]
            epsilon = plan.epsilons[min(int(progress * len(plan.epsilons)), len(plan.epsilons) - 1)]
            cap = min(plan.max_episode_steps, plan.total_steps - steps)
            if plan.on_policy:
                G, t, over = rules.sarsa_episode(world, Q, plan.gamma, alpha, epsilon, cap, rng)
            else:
                G, t, over = rules.q_learning_episode(
                    world, Q, plan.gamma, alpha, epsilon, cap, rng
                )
            steps += t
            if over or t == plan.max_episode_steps:  # one that the budget cut short has no return
                returns[episode], lengths[episode] = G, t
                episode += 1
        return episode, steps

    return run


_sources = "".join(inspect.getsource(module) for module in (rules, _world, stepping, _compiled))
run_in_python = _make_runner(hashlib.sha256(_sources.encode()).hexdigest())
run_compiled = _compiled.jit(run_in_python)
