"""Test drives, and a scorecard that holds any policy against the optimum."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from rlcourse import _policies, _settings
from rlcourse.car import exact, rules

MAX_DRIVES = 100_000
ACTIONS = spaces.Discrete(len(rules.MOVES))


@dataclass(frozen=True)
class Drive:
    """One episode: the points visited [steps + 1, 2] and the reward of each step."""

    path: np.ndarray
    rewards: np.ndarray

    @property
    def reached_goal(self) -> bool:
        return bool(rules.in_goal(self.path[-1]))


@dataclass(frozen=True)
class Scorecard:
    """How a policy did over many starts. Returns are undiscounted."""

    success: float  # share of drives that reach the goal within the time limit
    mean_return: float
    regret: float  # mean of (best possible return - return)
    optimal_share: float  # share of drives that reach the goal in the fewest moves

    def __str__(self) -> str:
        return (
            f"success {_percent(self.success)}, mean return {self.mean_return:.3f}, "
            f"regret {self.regret:.3f}, optimal drives {_percent(self.optimal_share)}"
        )


def _percent(share: float) -> str:
    """Show one decimal, or as many as keep a failure from being rounded away."""
    decimals = 1
    while share < 1 and float(f"{100 * share:.{decimals}f}") == 100 and decimals < 12:
        decimals += 1
    return f"{share:.{decimals}%}"


def check_made_for_the_car(policy: Any, actions: spaces.Space = ACTIONS) -> None:
    """Refuse an agent whose own world has other actions, or no room for the car's starts."""
    seen, own_actions = _policies.spaces_of(policy)
    if seen is None:
        return
    reach = rules.START_RANGE - 1  # the lattice starts stop there
    plane = isinstance(seen, spaces.Box) and seen.shape == (2,)
    if not (
        plane and seen.low.max() <= -reach and seen.high.min() >= reach and own_actions == actions
    ):
        raise _policies.another_world(
            policy,
            f"The car shows a point (x, y), each from {-rules.START_RANGE:g} to "
            f"{rules.START_RANGE:g} at the start, and its actions are {actions}. "
            "experiments.score(agent, env) scores an agent in its own world.",
        )


def actions_of(policy: Any, points: ArrayLike, *, batched: bool = False) -> np.ndarray:
    """Ask a policy for its action at each of the points [n, 2].

    A policy is an agent (it has `q_values`), a Stable-Baselines3 model, or a function from one
    observation to one action. With `batched=True` the function takes all the points at once.
    """
    check_made_for_the_car(policy)
    observations = np.array(points, dtype=np.float32)
    actions = np.asarray(as_batched(policy, batched)(observations))
    if actions.shape != (len(observations),):
        raise ValueError(
            f"The policy must give one action for each point, but for {len(observations)} "
            f"points it gave shape {actions.shape}."
        )
    unknown = ~np.isin(actions, range(len(rules.MOVES)))
    if unknown.any():
        raise ValueError(f"The car's actions are 0 to 4; the policy chose {actions[unknown][0]}.")
    return actions.astype(int)


def as_batched(policy: Any, batched: bool) -> Callable[[np.ndarray], Any]:
    """Return any kind of policy as a function of all the points at once."""
    if hasattr(policy, "q_values"):
        return lambda points: _policies.greedy(
            policy.q_values(points), np.ones((len(points), ACTIONS.n), dtype=bool)
        )
    if _policies.is_baselines_model(policy):
        return lambda points: policy.predict(points, deterministic=True)[0]
    if not callable(policy):
        raise TypeError("A policy is an agent, or a function from an observation to an action.")
    if batched or policy is exact.optimal_policy:
        return policy
    return lambda points: [policy(point) for point in points]


def drives(policy: Any, starts: ArrayLike, *, batched: bool = False) -> list[Drive]:
    """Drive from every start, side by side, until each car ends or runs out of time."""
    return drive_by(lambda s: rules.move(s, actions_of(policy, s, batched=batched)), starts)


def drive_by(step: Callable[[np.ndarray], tuple], starts: ArrayLike) -> list[Drive]:
    """Drive from every start by `step(points) -> (next points, reward, terminated)`."""
    points = rules.as_starts(starts).copy()
    _refuse_too_many(len(points))
    paths = np.repeat(points[:, np.newaxis], rules.TIME_LIMIT + 1, axis=1)
    rewards = np.zeros((len(points), rules.TIME_LIMIT))
    lengths = np.zeros(len(points), dtype=int)
    going = np.arange(len(points))
    for t in range(rules.TIME_LIMIT):
        paths[going, t + 1], rewards[going, t], terminated = step(paths[going, t])
        lengths[going] += 1
        going = going[~terminated]
        if len(going) == 0:
            break
    return [Drive(paths[i, : n + 1], rewards[i, :n]) for i, n in enumerate(lengths)]


def regrets(driven: list[Drive], *, exact_v: Callable = exact.exact_v) -> np.ndarray:
    """Return, for each drive, the best possible return from its start minus its own."""
    best = exact_v([drive.path[0] for drive in driven], gamma=1)
    shortfall = best - [drive.rewards.sum() for drive in driven]
    return np.where(np.isclose(shortfall, 0), 0.0, shortfall)


def scorecard(
    policy: Any, *, starts: int | ArrayLike = 2000, seed: int = 0, batched: bool = False
) -> Scorecard:
    """Grade a policy on the given starts [n, 2], or on that many random real-valued ones."""
    driven = drives(policy, starts_to_score(starts, seed), batched=batched)
    return grade(driven, regrets(driven))


def starts_to_score(starts: int | ArrayLike, seed: int) -> ArrayLike:
    """Return the given starts, or draw that many."""
    if np.ndim(starts):
        return starts
    n = _settings.count("starts", starts)
    _refuse_too_many(n)
    # A stream of its own, so that an agent with the same seed has not trained on these.
    return rules.random_starts(n, np.random.default_rng([seed, *b"scorecard"]))


def grade(driven: list[Drive], regret: np.ndarray) -> Scorecard:
    """Sum up drives and their regrets."""
    return Scorecard(
        success=float(np.mean([drive.reached_goal for drive in driven])),
        mean_return=float(np.mean([drive.rewards.sum() for drive in driven])),
        regret=float(regret.mean()),
        optimal_share=float(np.mean(regret == 0)),
    )


def _refuse_too_many(n: int) -> None:
    if n > MAX_DRIVES:
        raise ValueError(f"{n:,} drives is more than the limit of {MAX_DRIVES:,}.")
