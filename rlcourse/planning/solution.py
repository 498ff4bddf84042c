"""What a planner returns, and how it judges ties."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rlcourse._compiled import jit
from rlcourse.model import FiniteMDP
from rlcourse.planning.rounding import EPS, checked_size, largest
from rlcourse.planning.rows import Index, Rows, advantages, rows_of

ROUNDING = 1e-11  # relative differences in value this small are floating-point noise


@dataclass(frozen=True, eq=False)
class Solution:
    """The optimal values and policy of a FiniteMDP."""

    V: np.ndarray  # [s]
    Q: np.ndarray  # [s, a]; -inf where the action is not allowed
    policy: np.ndarray  # [s]; the lowest-numbered best action that really collects V
    optimal_actions: np.ndarray  # [s, a]; True for every best action, none in a terminal state
    sweeps: int  # passes over the states, whether for all actions or for one
    rounds: int = 0  # of policy iteration: exact evaluations, each followed by an improvement

    @property
    def backups(self) -> int:
        """The number of single-state backups in those sweeps."""
        return self.sweeps * len(self.V)


@dataclass
class Work:
    """The passes made over all states, of any kind, and the exact evaluations among them."""

    sweeps: int = 0
    rounds: int = 0


class Estimate(NamedTuple):
    """Values near V*, from which a solution can be completed."""

    V: np.ndarray
    A: np.ndarray  # [row]: their advantages
    error: float = 0.0  # a bound on the distance from V*
    rounding: float | np.ndarray = 0.0  # of the values from which A was found

    @classmethod
    def after_sweep(cls, rows: Rows, gamma: float, V: np.ndarray, delta: float) -> "Estimate":
        """Bound the distance from V* after a sweep that changed V by delta, and rounded it."""
        A, rounding = advantages(rows, gamma, V, 0.0), EPS * np.abs(V)
        return cls(V, A, (delta + largest(rounding)) * gamma / (1 - gamma), rounding)


def reward_scale(mdp: FiniteMDP) -> float:
    """Return 1, or less where all rewards are smaller, so that tolerances shrink with them."""
    return min(largest(mdp.expected_reward.ravel()), 1.0) or 1.0


def noise(mdp: FiniteMDP, V: np.ndarray, gamma: float = 1.0) -> np.ndarray:
    """Return, for each state, a difference between two actions that is too small to count.

    It is lost again at every step, so it must be smaller the further we look ahead.
    """
    share = 1 - gamma or 1.0
    return _in_proportion(V, ROUNDING * share, ROUNDING * max(share, 0.01) * reward_scale(mdp))


@jit
def _in_proportion(V: np.ndarray, share: float, least: float) -> np.ndarray:
    return np.maximum(share * np.abs(V), least)


def complete(mdp: FiniteMDP, rows: Rows, gamma: float, found: Estimate, work: Work) -> Solution:
    """Add Q and the best actions to values that are near enough."""
    V, A, error, rounding = found
    checked_size(V)
    # Tied actions can differ by twice V's error, but a wider net would let in bad actions.
    slack = min(2 * error, 1e-3 * (1 - gamma) * reward_scale(mdp)) + 4 * rounding
    optimal, policy = np.zeros(mdp.allowed.shape, bool), np.empty(len(V), np.int64)
    # Fresh memory is slow, so Q takes A's place if it fits.
    Q = A.reshape(optimal.shape) if len(A) == optimal.size else np.full(optimal.shape, -np.inf)
    _by_action(rows, V, A, slack + noise(mdp, V, gamma), Q.ravel(), optimal.ravel(), policy)
    if np.count_nonzero(mdp.terminal):
        terminal = np.flatnonzero(mdp.terminal)
        V[terminal], Q[terminal], optimal[terminal] = 0, 0, False
    return Solution(V, Q, policy, optimal, work.sweeps, work.rounds)


@jit
def _by_action(rows: Rows, V: Any, A: Any, slack: Any, Q: Any, optimal: Any, policy: Any) -> None:
    """Fill in each row's pair of Q and `optimal`, and each state's lowest best action."""
    n_actions = len(Q) // len(V)
    for s in range(len(V)):
        top, value, lowest = -np.inf, V[s], Index(len(Q))
        for i in rows_of(rows, s):
            top = max(top, A[i])
        top -= slack[s]
        for i in rows_of(rows, s):
            is_best, pair = A[i] >= top, Index(rows.source[i])
            Q[pair], optimal[pair] = value + A[i], is_best
            lowest = min(lowest, pair if is_best else lowest)
        policy[s] = np.int64(lowest) - s * n_actions


def check_model(mdp: FiniteMDP) -> None:
    """Refuse anything but a model, as a live environment cannot be planned in."""
    if not isinstance(mdp, FiniteMDP):
        raise TypeError(
            f"Planning needs a FiniteMDP, but got {type(mdp).__name__}. "
            "FiniteMDP.from_gymnasium(env) makes one from an environment."
        )
