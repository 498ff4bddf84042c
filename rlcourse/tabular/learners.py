"""Q-learning and SARSA: check the settings, then run the episodes of `rules`."""

from collections.abc import Callable
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import _settings
from rlcourse.model import FiniteMDP
from rlcourse.model.live import as_env
from rlcourse.model.sources import as_numbers
from rlcourse.schedules import Schedule
from rlcourse.tabular._live import LiveWorld
from rlcourse.tabular._runner import Plan, run_compiled, run_in_python
from rlcourse.tabular._world import table_of
from rlcourse.tabular.results import Learned

ENDLESS = 2**62
MAX_EPISODES = 50_000_000
SCHEDULE_POINTS = 1000


class Settings(TypedDict, total=False):
    episodes: int | None
    total_steps: int | None
    alpha: float | Schedule
    epsilon: float | Schedule
    max_episode_steps: int | None
    initial_q: ArrayLike
    callback: Callable[[Learned], Any] | None
    callback_every: int
    seed: int | None


def q_learning(world: Any, *, gamma: float, **settings: Unpack[Settings]) -> Learned:
    """Learn Q* from experience, in a FiniteMDP or a Gymnasium environment with discrete spaces.

    episodes, total_steps: stop at whichever comes first; 500 episodes if neither is given.
    alpha, epsilon: 0.1 each by default. A schedule is read at the start of every episode.
    max_episode_steps: truncate episodes here. By default that is the world's own time limit, or
        if it has none, ten steps per state and at least 1,000.
    initial_q: a number or a table to start from; 0 by default. It is copied.
    callback: gets the `Learned` so far, and returns True to stop. It is called after each
        episode that passes a multiple of `callback_every` steps: by default, after every one.
    seed: fixes the whole run, the environment included.
    """
    return _learn(world, on_policy=False, gamma=gamma, **settings)


def sarsa(world: Any, *, gamma: float, **settings: Unpack[Settings]) -> Learned:
    """Learn the values of the epsilon-greedy policy being followed. Settings as `q_learning`."""
    return _learn(world, on_policy=True, gamma=gamma, **settings)


def _learn(
    world: Any,
    *,
    on_policy: bool,
    gamma: float,
    episodes: int | None = None,
    total_steps: int | None = None,
    alpha: float | Schedule = 0.1,
    epsilon: float | Schedule = 0.1,
    max_episode_steps: int | None = None,
    initial_q: ArrayLike = 0.0,
    callback: Callable[[Learned], Any] | None = None,
    callback_every: int = 1,
    seed: int | None = None,
) -> Learned:
    rng = np.random.default_rng(None if seed is None else _settings.count("seed", seed, least=0))
    if not isinstance(world, FiniteMDP):
        world = LiveWorld(as_env(world), seed=int(rng.integers(2**31)))
    episodes, total_steps = _budget(episodes, total_steps)
    points = min(episodes, total_steps, SCHEDULE_POINTS)
    plan = Plan(
        on_policy,
        _settings.fraction("gamma", gamma),
        _tabulate("alpha", alpha, points),
        _tabulate("epsilon", epsilon, points),
        episodes,
        total_steps,
        _episode_cap(world, max_episode_steps),
    )
    every = _settings.count("callback_every", callback_every)
    Q = _starting_table(world, initial_q)
    return _run(world, Q, plan, callback, every if callback else ENDLESS, rng)


def _run(
    world: FiniteMDP | LiveWorld,
    Q: np.ndarray,
    plan: Plan,
    callback: Callable[[Learned], Any] | None,
    every: int,
    rng: np.random.Generator,
) -> Learned:
    run, stepped, numbering = run_in_python, world, None
    if isinstance(world, FiniteMDP):
        run, stepped = run_compiled, table_of(world, time_limit=0)  # type: ignore[assignment]
    else:
        world.Q, numbering = Q, world.numbering
    most = min(plan.episodes, MAX_EPISODES)
    room, n, steps = min(4096, most), 0, 0
    returns, lengths = np.zeros(room), np.zeros(room, dtype=np.int64)
    while True:
        if n == room:
            room = min(2 * room, most)
            returns, lengths = np.resize(returns, room), np.resize(lengths, room)
        pause_at = min((steps // every + 1) * every, plan.total_steps)
        n, steps = run(stepped, Q, plan, returns, lengths, n, steps, pause_at, rng)
        over = n == plan.episodes or steps == plan.total_steps
        if callback and steps >= pause_at:
            stop = callback(Learned(Q.copy(), returns[:n], lengths[:n], steps, numbering))
            over |= stop is True or stop is np.True_
        if over:
            break
        if n == MAX_EPISODES:
            raise ValueError(f"The run passed the limit of {MAX_EPISODES:,} episodes.")
    if not np.isfinite(Q.max(axis=1)).all():
        raise OverflowError("Q grew too large for floating point. Scale the rewards down.")
    return Learned(Q, returns[:n], lengths[:n], steps, numbering)


def _budget(episodes: int | None, total_steps: int | None) -> tuple[int, int]:
    if episodes is not None and _settings.count("episodes", episodes) > MAX_EPISODES:
        raise ValueError(f"episodes is {episodes:,}, but the limit is {MAX_EPISODES:,}.")
    if total_steps is None:
        return int(episodes or 500), ENDLESS
    return int(episodes or ENDLESS), min(_settings.count("total_steps", total_steps), ENDLESS)


def _tabulate(name: str, setting: float | Schedule, points: int) -> np.ndarray:
    """Read a schedule in advance, since compiled code cannot call Python."""
    values = [setting(i / points) for i in range(points)] if callable(setting) else [setting]
    table = [_settings.fraction(name, value) for value in values]
    if name == "alpha" and not any(table):
        raise ValueError("alpha must be greater than 0, or nothing is learned.")
    return np.array(table)


def _episode_cap(world: FiniteMDP | LiveWorld, asked: int | None) -> int:
    if asked is None:
        return world.time_limit or max(10 * world.n_states, 1000)
    return min(_settings.count("max_episode_steps", asked), ENDLESS)


def _starting_table(world: FiniteMDP | LiveWorld, initial_q: ArrayLike) -> np.ndarray:
    given, shape = as_numbers("initial_q", initial_q), (world.n_states, world.n_actions)
    if given.shape not in ((), shape):
        raise ValueError(f"initial_q must be a number or of shape {shape}, not {given.shape}.")
    Q = np.full(shape, given, dtype=float)
    mdp = world if isinstance(world, FiniteMDP) else world.mdp
    if not (np.isfinite(Q[mdp.allowed] if mdp else Q.max(axis=1))).all():
        raise ValueError("initial_q must be finite for every allowed action.")
    if mdp:
        Q[~mdp.allowed] = -np.inf
        Q[mdp.terminal] = 0
    return Q
