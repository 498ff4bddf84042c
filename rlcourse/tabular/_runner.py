"""Runs episode after episode within a budget, reading the schedules as it goes."""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlcourse import _compiled
from rlcourse.model import stepping
from rlcourse.tabular import _bridge, _world, rules

NOT_BEGUN: rules.Episode = (0, 0, 0.0, 0, False)


class Plan(NamedTuple):
    """The settings of a run, as compiled code reads them."""

    on_policy: bool
    gamma: float
    alphas: np.ndarray  # each schedule, at evenly spaced points of the run
    epsilons: np.ndarray
    episodes: int
    total_steps: int
    max_episode_steps: int


@_compiled.compilable
def _read(schedule: np.ndarray, progress: float) -> float:
    return schedule[min(int((progress + 1e-12) * len(schedule)), len(schedule) - 1)]


def _make_runner(sources: str) -> Callable[..., Any]:
    def run(
        world: Any,
        Q: np.ndarray,
        plan: Plan,
        log: tuple[np.ndarray, np.ndarray],
        place: tuple[int, int, rules.Episode],
        pause_at: int,
        pause_after: int,
        rng: np.random.Generator,
    ) -> tuple[int, int, rules.Episode]:
        """Go on to step `pause_at`, an episode's end from step `pause_after`, or a full log."""
        _ = sources  # Numba's cache notices edits to this file and to this value, but no others
        (returns, lengths), (n, steps, episode) = log, place
        stride = max(plan.total_steps // 100, 1)  # a long episode reads the schedules this often
        while n < len(returns) and steps < pause_at:
            t = episode[3]
            if t == 0:
                if steps >= pause_after:
                    break
                episode = (_world.reset(world, rng), 0, 0.0, 0, False)
            began, read_at = steps - t, (t - t % stride if t else 0)
            progress = max(n / plan.episodes, (began + read_at) / plan.total_steps)
            alpha, epsilon = _read(plan.alphas, progress), _read(plan.epsilons, progress)
            until = min(plan.max_episode_steps, read_at + stride, pause_at - began)
            settings = (plan.gamma, alpha, epsilon, until, rng)
            if plan.on_policy:
                episode = rules.sarsa_episode(world, Q, episode, *settings)
            else:
                episode = rules.q_learning_episode(world, Q, episode, *settings)
            _s, _a, G, t, over = episode
            steps = began + t
            if over or t == plan.max_episode_steps:  # one that the budget cuts short has no return
                returns[n], lengths[n] = G, t
                n, episode = n + 1, NOT_BEGUN
        return n, steps, episode

    return run


_sources = "".join(map(inspect.getsource, (rules, _world, _bridge, stepping, _compiled)))
run_in_python = _make_runner(hashlib.sha256(_sources.encode()).hexdigest())
run_compiled = _compiled.jit(run_in_python)
