"""What a tabular learner returns, and how to measure a table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import _settings
from rlcourse.model import FiniteMDP
from rlcourse.model.spaces import States

ENDINGS = {"settling": ": Q settled", "cap": ": the cap was reached before Q settled"}


@dataclass(frozen=True, eq=False)
class Learned:
    """A Q-table and the episodes that it was learned from."""

    Q: np.ndarray  # [s, column]; -inf where the action is not allowed
    returns: np.ndarray  # undiscounted, one per finished episode
    lengths: np.ndarray
    steps: int  # all steps taken, with those of a last episode that was cut short
    states: States | None = None
    first_action: int = 0  # the environment's action in column 0
    snapshots: dict[int, Any] = field(default_factory=dict)  # step -> a callback's result there
    stopped_by: str | None = None  # "budget", "callback", "settling" or "cap"; None until the end

    @property
    def policy(self) -> np.ndarray:
        """The lowest-numbered greedy action of each state, as the environment numbers it."""
        return self.first_action + self.Q.argmax(axis=1)

    @property
    def ended_at(self) -> np.ndarray:
        """The step of the run at which each episode ended."""
        return self.lengths.cumsum()

    def state_of(self, observation: Any) -> int:
        """Return the row of Q for an observation, such as one of Blackjack's triples."""
        return self.states.row(observation) if self.states else int(observation)

    def q_values(self, observations: Iterable[Any]) -> np.ndarray:
        """Return Q [n, actions] for n observations. Column 0 is the environment's first action."""
        return self.Q[[self.state_of(observation) for observation in observations]]

    def act(self, observation: Any, action_mask: ArrayLike | None = None) -> int:
        """Return the best allowed action; of tied ones, always the lowest-numbered."""
        q = self.Q[self.state_of(observation)]
        allowed = np.ones(len(q)) if action_mask is None else np.asarray(action_mask)
        if allowed.shape != q.shape or not allowed.any():
            raise ValueError(f"action_mask must hold {len(q)} 0s and 1s, with at least one 1.")
        columns = np.flatnonzero(allowed)
        return self.first_action + int(columns[q[columns].argmax()])

    def __repr__(self) -> str:
        ending = ENDINGS.get(self.stopped_by or "", "")
        return f"Learned({self.steps:,} steps, {len(self.returns):,} episodes{ending})"


def q_error(mdp: FiniteMDP, Q: ArrayLike, Q_star: ArrayLike, *, rms: bool = False) -> float:
    """Return the largest |Q - Q*|, or its root mean square, over what an episode can try."""
    Q, Q_star = np.asarray(Q, dtype=float), np.asarray(Q_star, dtype=float)
    if not Q.shape == Q_star.shape == mdp.allowed.shape:
        raise ValueError(f"Both tables must be {mdp.allowed.shape}: {Q.shape}, {Q_star.shape}.")
    counted = mdp.allowed & mdp.reachable[:, np.newaxis] & (Q_star != Q)
    errors = np.abs(Q[counted] - Q_star[counted])
    if rms:
        return float(np.sqrt(np.sum(errors**2) / max(mdp.allowed[mdp.reachable].sum(), 1)))
    return float(errors.max(initial=0))


def greedy_probabilities(Q: ArrayLike, *, epsilon: float = 0.0) -> np.ndarray:
    """Return pi[s, a] of the epsilon-greedy policy, with ties split evenly."""
    epsilon, Q = _settings.fraction("epsilon", epsilon), np.asarray(Q, dtype=float)
    best = Q.max(axis=-1, keepdims=True) == Q
    allowed = np.isfinite(Q) | best
    greedy, uniform = (mask / mask.sum(axis=-1, keepdims=True) for mask in (best, allowed))
    return (1 - epsilon) * greedy + epsilon * uniform
