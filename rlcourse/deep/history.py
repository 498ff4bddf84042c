"""What a call of `learn` records as it goes, and what it leaves behind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlcourse.model.copies import Moves


@dataclass(frozen=True, repr=False, eq=False)
class History:
    """One call of `learn`. Only finished episodes are listed, in the order that they ended."""

    steps: int  # environment steps taken
    returns: np.ndarray  # of each episode, undiscounted
    lengths: np.ndarray  # of each episode
    ended_at: np.ndarray  # the step of the run at which each episode ended
    losses: np.ndarray  # of each update, before it was made
    snapshots: dict[int, Any]  # step -> what the callback returned there, unless that was None

    @property
    def updates(self) -> int:
        """The number of gradient steps."""
        return len(self.losses)

    def __repr__(self) -> str:
        return f"History({self.steps:,} steps, {self.updates:,} updates)"


class Log:
    """The bookkeeping of one call of `learn`: its budget, its records and who listens to it."""

    def __init__(self, budget: int) -> None:
        self.budget, self.steps = budget, 0
        self.episodes: list[tuple[float, int, int]] = []  # return, length, step at its end
        self.losses: list[float] = []
        self.snapshots: dict[int, Any] = {}
        self.listeners: list[tuple[Callable[[int], Any], int]] = []  # and every how many steps
        self._told = -1

    @property
    def progress(self) -> float:
        return self.steps / self.budget

    def add(self, moves: Moves) -> None:
        self.episodes += [(G, length, self.steps + i + 1) for G, length, i in moves.episodes]
        self.steps += len(moves.a)

    def report(self) -> None:
        """Call each listener for step 0, its multiples and the end, once they have been passed."""
        for listener, every in self.listeners:
            for step in range((self._told // every + 1) * every, self.steps + 1, every):
                listener(step)
            if self.steps == self.budget and self.budget % every:
                listener(self.budget)
        self._told = self.steps

    def history(self) -> History:
        returns, lengths, ended_at = np.reshape(self.episodes, (-1, 3)).T
        episodes = returns, lengths.astype(int), ended_at.astype(int)
        return History(self.steps, *episodes, np.array(self.losses), self.snapshots)


class Diverged(FloatingPointError):
    """The network's numbers overflowed. `agent.history` holds the run up to that point."""

    def __init__(self, message: str | None = None) -> None:
        super().__init__(
            message
            or "Learning diverged: the Q-values grew too large for the computer's numbers. "
            "Try a smaller learning_rate, a gamma below 1, scaled inputs or the Huber loss."
        )
