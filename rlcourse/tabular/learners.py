"""Q-learning and SARSA: check the settings, then run the episodes of `rules`."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import _settings
from rlcourse.model import FiniteMDP
from rlcourse.model.adapter import Adapter
from rlcourse.model.limits import check_size
from rlcourse.model.sources import as_numbers
from rlcourse.schedules import Geometric, Linear, Schedule
from rlcourse.tabular._bridge import Bridge, in_rows
from rlcourse.tabular._runner import NOT_BEGUN, Plan, run_compiled
from rlcourse.tabular._world import table_of
from rlcourse.tabular.results import Learned

ENDLESS = 2**62
MAX_EPISODES = 50_000_000
SCHEDULE_POINTS = 1000

# Q-learning with no budget. Chosen on seeds 1000 to 1019 of Taxi, the cliff and both lakes.
ALPHA, EPSILON = Geometric(0.5, 0.003), Linear(1, 0.5, over=0.1)
STEPS_PER_ENTRY, LEAST_CAP, MOST_CAP = 4000, 100_000, 1_000_000
CHECKS, TOLERANCE = 20, 1e-3


def q_learning(
    world: Any,
    *,
    gamma: float,
    episodes: int | None = None,
    total_steps: int | None = None,
    alpha: float | Schedule | None = None,
    epsilon: float | Schedule | None = None,
    max_episode_steps: int | None = None,
    initial_q: ArrayLike = 0.0,
    callback: Callable[..., Any] | None = None,
    callback_every: int | None = None,
    seed: int | None = None,
) -> Learned:
    """Learn Q* from experience, in a FiniteMDP or a Gymnasium environment with discrete spaces.

    episodes, total_steps: the budget; stop at whichever comes first. With neither, stop when Q
        settles, or at a cap of 4,000 steps per entry of Q (from 100,000 to 1,000,000).
        The result's `.stopped_by` says which.
    alpha, epsilon: numbers or schedules. 0.1 each with a budget; without one, both start high.
    max_episode_steps: truncate episodes here. By default that is the world's own time limit, or
        if it has none, ten steps per state and at least 1,000.
    initial_q: a number or a table to start from. It is copied.
    callback: `callback(learned, step)` runs at step 0, every `callback_every` steps (1,000) and
        at the end; `.snapshots` keeps its results. `callback(learned)` runs after each episode
        that passes a multiple of `callback_every` steps (1), and returns True to stop.
    seed: fixes the whole run, the environment included.
    """
    return _learn(**locals(), on_policy=False)


def sarsa(
    world: Any,
    *,
    gamma: float,
    episodes: int | None = None,
    total_steps: int | None = None,
    alpha: float | Schedule = 0.1,
    epsilon: float | Schedule = 0.1,
    max_episode_steps: int | None = None,
    initial_q: ArrayLike = 0.0,
    callback: Callable[..., Any] | None = None,
    callback_every: int | None = None,
    seed: int | None = None,
) -> Learned:
    """Learn the values of the epsilon-greedy policy being followed.

    The settings are those of `q_learning`, but with no budget it runs 500 episodes.
    """
    if episodes is None and total_steps is None:
        episodes = 500
    return _learn(**locals(), on_policy=True)


def _learn(world: Any, seed: int | None, initial_q: ArrayLike, **settings: Any) -> Learned:
    rng = np.random.default_rng(_settings.seed(seed))
    live = not isinstance(world, FiniteMDP)
    adapter = Adapter(world, seed=int(rng.integers(2**31)) if live else None)
    Q = _starting_table(adapter, initial_q)
    to_settle = settings["episodes"] is None and settings["total_steps"] is None
    if to_settle:
        settings["total_steps"] = min(max(STEPS_PER_ENTRY * Q.size, LEAST_CAP), MOST_CAP)
    for name, default in (("alpha", ALPHA), ("epsilon", EPSILON)):
        if settings[name] is None:
            settings[name] = default if to_settle else 0.1
    plan, advance = _plan(adapter, settings), in_rows(adapter, Q)
    stepped = Bridge(id(advance)) if live else table_of(world, time_limit=0)  # the plan has one
    start = Learned(Q, np.zeros(0), np.zeros(0, np.int64), 0, adapter.states, adapter.first_action)
    learned = _run(
        stepped, start, plan, to_settle, settings["callback"], settings["callback_every"], rng
    )
    if not np.isfinite(Q.max(axis=1)).all():
        raise OverflowError("Q grew too large for floating point. Scale the rewards down.")
    return learned


def _run(
    world: Any, start: Learned, plan: Plan, to_settle: bool, callback: Any, every: Any, rng: Any
) -> Learned:
    """Run the compiled loop, pausing it to call back and to see whether Q has settled."""
    by_step = callback is not None and _takes_step(callback)
    every = (1000 if by_step else 1) if every is None else _settings.count("callback_every", every)
    check_every = plan.total_steps // CHECKS if to_settle else ENDLESS
    Q, Q_before, returns, lengths = start.Q, start.Q.copy(), start.returns, start.lengths
    n, steps, episode, stopped_by = 0, 0, NOT_BEGUN, None
    call_at, check_at = (0 if by_step else every if callback else ENDLESS), check_every
    while not stopped_by:
        if n == len(returns):
            capacity = min(max(2 * n, 4096), plan.episodes, MAX_EPISODES)
            if n == capacity:
                raise ValueError(f"The run passed the limit of {MAX_EPISODES:,} episodes.")
            returns, lengths = np.resize(returns, capacity), np.resize(lengths, capacity)
        pause_at = min(plan.total_steps, check_at, call_at if by_step else ENDLESS)
        log, place = (returns, lengths), (n, steps, episode)
        n, steps, episode = run_compiled(world, Q, plan, log, place, pause_at, call_at, rng)
        if n == plan.episodes or steps == plan.total_steps:
            stopped_by = "cap" if to_settle else "budget"
        if steps == check_at:
            # Until a reward has been seen, a table that stands still has learned nothing.
            if returns[:n].any() and np.allclose(Q, Q_before, rtol=TOLERANCE, atol=0):
                stopped_by = "settling"
            Q_before, check_at = Q.copy(), check_at + check_every
        due = steps >= call_at and (by_step or episode == NOT_BEGUN)
        last = stopped_by and (by_step or n < plan.episodes or steps == plan.total_steps)
        if callback and (due or last):
            so_far = replace(
                start, Q=Q.copy(), returns=returns[:n], lengths=lengths[:n], steps=steps
            )
            call_at = (steps // every + 1) * every
            result = callback(so_far, steps) if by_step else callback(so_far)
            if by_step and result is not None:
                start.snapshots[steps] = result
            elif result is True or result is np.True_:
                stopped_by = stopped_by or "callback"
    return replace(
        start, returns=returns[:n], lengths=lengths[:n], steps=steps, stopped_by=stopped_by
    )


def _takes_step(callback: Any) -> bool:
    """Say whether a callback needs a second argument."""
    if not callable(callback):
        raise TypeError("callback must be a function of (learned, step), or of (learned).")
    try:
        inspect.signature(callback).bind(None)
    except (TypeError, ValueError) as error:  # ValueError: a built-in that shows no signature
        return isinstance(error, TypeError)
    return False


def _plan(world: Adapter, given: dict[str, Any]) -> Plan:
    def limit(name: str, default: int, most: int | None = None) -> int:
        asked = given[name]
        return default if asked is None else min(_settings.count(name, asked, most=most), ENDLESS)

    episodes, total_steps = limit("episodes", ENDLESS, MAX_EPISODES), limit("total_steps", ENDLESS)
    cap = limit("max_episode_steps", world.time_limit or max(10 * world.states.n_states, 1000))
    points = min(episodes, total_steps, SCHEDULE_POINTS)
    alphas, epsilons = (_tabulate(name, given[name], points) for name in ("alpha", "epsilon"))
    if not alphas.any():
        raise ValueError("alpha must be greater than 0, or nothing is learned.")
    gamma = _settings.fraction("gamma", given["gamma"])
    return Plan(given["on_policy"], gamma, alphas, epsilons, episodes, total_steps, cap)


def _tabulate(name: str, setting: float | Schedule, points: int) -> np.ndarray:
    """Read a schedule in advance, which spares the compiled loop a call to Python."""
    values = [setting(i / points) for i in range(points)] if callable(setting) else [setting]
    return np.array([_settings.fraction(name, value) for value in values])


def _starting_table(world: Adapter, initial_q: ArrayLike) -> np.ndarray:
    given, shape = as_numbers("initial_q", initial_q), (world.states.n_states, world.n_actions)
    check_size(*shape)
    if given.shape not in ((), shape):
        raise ValueError(f"initial_q must be a number or of shape {shape}, not {given.shape}.")
    Q, mdp = np.full(shape, given, dtype=float), world.mdp
    if not (np.isfinite(Q[mdp.allowed] if mdp else Q.max(axis=1))).all():
        raise ValueError("initial_q must be finite for every allowed action.")
    if mdp:
        Q[~mdp.allowed] = -np.inf
        Q[mdp.terminal] = 0
    return Q
