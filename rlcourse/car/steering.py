"""The steering car: Car2D, except that the action is a real-valued heading.

A heading is measured in half-turns: 0 is right, 0.5 up, 1 or -1 left and -0.5 down.
"""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rlcourse.car import exact, rules, scoring
from rlcourse.car.env import Car2D


def move(points: ArrayLike, headings: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Step points [..., 2] along headings [...]. Return (next points, reward, terminated)."""
    points, angles = rules.as_points(points), np.pi * _as_headings(headings)
    if angles.shape != points.shape[:-1] and angles.ndim and points.ndim > 1:
        raise ValueError(
            f"Points of shape {points.shape} need headings of shape {points.shape[:-1]}, "
            f"not {angles.shape}."
        )
    next_points = points + np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return next_points, *rules.arrive(next_points)


class SteeringCar(Car2D):
    """A car on a plane must reach the origin, and can head in any direction.

    Observation: (x, y).
    Actions: a heading in half-turns, as `a` or `[a]`: 0 right, 0.5 up, 1 left, -0.5 down. The car
        moves one unit. Headings beyond [-1, 1] wrap round.
    Rewards: after the move, with d = |x| + |y|: +10 if d <= 1, -50 if d >= 21, else -0.1.
    Start: uniform on [-10, 10]^2, on its whole-number points {-9..10}^2 with `lattice=True`,
        or `options={"start": (x, y)}`.
    End: terminated at d <= 1 or d >= 21. `gymnasium.make` adds truncation at 100 steps.
    """

    def __init__(self, *, lattice: bool = False, render_mode: str | None = None) -> None:
        super().__init__(lattice=lattice, render_mode=render_mode)
        self.action_space = gymnasium.spaces.Box(-1, 1, shape=(1,))

    def step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._under_way:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call env.reset() first.")
        heading = _as_headings(action)
        if heading.shape not in ((), (1,)):
            raise ValueError(f"An action is one heading, but this has shape {heading.shape}.")
        self.position, reward, terminated = move(self.position, heading.item())
        self._under_way = not terminated
        return self.position.astype(np.float32), float(reward), bool(terminated), False, {}


def fewest_moves(points: ArrayLike) -> np.ndarray:
    """Return k, the fewest moves (at least one) that end in the goal, for points [..., 2]."""
    # A move closes the straight-line gap by at most 1. `optimal_policy` shows that k is enough.
    points = rules.as_points(points)
    nearest = _nearest_in_goal(points, rules.GOAL_DISTANCE + rules.ROUNDING)
    return np.maximum(np.ceil(np.linalg.norm(nearest - points, axis=-1)), 1).astype(int)


def exact_v(points: ArrayLike, *, gamma: float) -> np.ndarray:
    """Return V*: k - 1 ordinary steps and then the goal. It is 0 where the car has crashed."""
    return np.where(rules.crashed(points), 0.0, exact.return_of(fewest_moves(points), gamma=gamma))


def optimal_policy(points: ArrayLike) -> np.ndarray:
    """Return a heading that begins a shortest drive, for one point or many.

    Head for the goal's nearest point. A last move could overshoot that way, so it aims further
    along the line from there to the far corner. That line lies in the goal, and the corner is
    at least one unit away, so some point of it is exactly one move away.
    """
    points = rules.as_points(points)
    nearest = _nearest_in_goal(points, rules.GOAL_DISTANCE)
    longer_axis = np.eye(2)[np.abs(points).argmax(axis=-1)]
    far_corner = rules.GOAL_DISTANCE * longer_axis * np.where(points > 0, -1, 1)
    gap, line = nearest - points, far_corner - nearest
    # Solve |gap + t * line| = 1. With a gap of 1 or more, t is 0.
    a, b = (line * line).sum(axis=-1), (gap * line).sum(axis=-1)
    spare = np.maximum(1 - (gap * gap).sum(axis=-1), 0)
    t = (np.sqrt(b**2 + a * spare) - b) / a
    aim = gap + t[..., np.newaxis] * line
    return np.arctan2(aim[..., 1], aim[..., 0]) / np.pi


def drives(policy: Any, starts: ArrayLike, *, batched: bool = False) -> list[scoring.Drive]:
    """Drive from every start, side by side, until each car ends or runs out of time.

    A policy is a Stable-Baselines3 model, or a function from one observation to one heading.
    With `batched=True` the function takes all the points at once.
    """
    if hasattr(policy, "q_values") or policy is exact.optimal_policy:
        raise TypeError("This policy picks one of Car2D's five actions. Steering needs a heading.")
    scoring.check_made_for_the_car(policy, gymnasium.spaces.Box(-1, 1, shape=(1,)))
    ask = scoring.as_batched(policy, batched or policy is optimal_policy)

    def step(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        headings, n = _as_headings(ask(points.astype(np.float32))), len(points)
        if headings.shape not in ((n,), (n, 1)):
            raise ValueError(
                f"The policy must give one heading for each point, but for {n} points it gave "
                f"shape {headings.shape}."
            )
        return move(points, headings.reshape(n))

    return scoring.drive_by(step, starts)


def regrets(driven: list[scoring.Drive]) -> np.ndarray:
    """Return, for each drive, the best possible return from its start minus its own."""
    return scoring.regrets(driven, exact_v=exact_v)


def scorecard(
    policy: Any, *, starts: int | ArrayLike = 2000, seed: int = 0, batched: bool = False
) -> scoring.Scorecard:
    """Grade a policy on the given starts [n, 2], or on that many random real-valued ones."""
    driven = drives(policy, scoring.starts_to_score(starts, seed), batched=batched)
    return scoring.grade(driven, regrets(driven))


def _nearest_in_goal(points: np.ndarray, size: float) -> np.ndarray:
    """Return the nearest point with |x| + |y| <= size."""
    # Work in the first quadrant, where the goal's edge is x + y = size.
    x, y = np.abs(points[..., 0]), np.abs(points[..., 1])
    edge_x = np.clip((x - y + size) / 2, 0, size)
    on_edge = np.copysign(np.stack([edge_x, size - edge_x], axis=-1), points)
    return np.where((x + y <= size)[..., np.newaxis], points, on_edge)


def _as_headings(headings: ArrayLike) -> np.ndarray:
    array = np.asarray(headings)
    if array.dtype.kind not in "iuf":
        raise ValueError(f"A heading is a real number, not {headings!r:.60}.")
    if not np.isfinite(array).all():
        raise FloatingPointError(
            "A heading must be finite, not NaN or infinity. Has training diverged?"
        )
    return array.astype(float)
