"""What the learning agents share: their common settings, `learn`, `save` and `load`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np

from rlcourse import _settings
from rlcourse._progress import progress_bar
from rlcourse.deep import _saving
from rlcourse.deep._backend import keras, tf
from rlcourse.deep._compiled import Trainer
from rlcourse.deep.agent import Agent
from rlcourse.deep.history import Diverged, History, Log
from rlcourse.deep.scaling import Seen
from rlcourse.model.copies import Copies, Moves
from rlcourse.schedules import Schedule


def relative_huber(target: tf.Tensor, Q: tf.Tensor) -> tf.Tensor:
    """Huber's loss, turning straight at the targets' mean size, or at 1 if that is more.

    A bend at 1 would clip the errors that matter most where values are in the hundreds.
    """
    return keras.losses.huber(target, Q, delta=tf.maximum(1.0, tf.reduce_mean(tf.abs(target))))


LOSSES = {
    "relative": relative_huber,
    "huber": keras.losses.huber,
    "squared": keras.losses.mean_squared_error,
}


def _learning_rate(name: str, value: Any) -> float | Schedule:
    check = _settings.not_negative if callable(value) else _settings.positive  # it may end at 0
    return _settings.schedule(name, value, check)


class Learner(Agent, ABC):
    """An agent that learns. A subclass supplies the loop and the update."""

    KIND: ClassVar[str]  # its name in a saved file
    SETTINGS = Agent.SETTINGS | {
        "gamma": _settings.fraction,
        "epsilon": lambda name, value: _settings.schedule(name, value, _settings.fraction),
        "learning_rate": _learning_rate,
        "optimizer": lambda name, value: _settings.choice(name, value, "adam", "sgd"),
        "loss": lambda name, value: _settings.choice(name, value, *LOSSES),
        "default_steps": _settings.count,
    }
    FIXED = Agent.FIXED | {"optimizer", "network"}
    gamma: float
    loss: str
    default_steps: int

    def __init__(self, env: Any, *, optimizer: str, **network: Any) -> None:
        self.optimizer = optimizer
        super().__init__(env, **network)
        self.history = Log(0).history()
        self._trainer, self._seen = (
            Trainer(self.network.model, optimizer),
            Seen(self.network.sizes[0]),
        )
        self._layers = self.network.recipe

    @property
    def settings(self) -> dict[str, Any]:
        """The keyword arguments that make an untrained agent like this one."""
        return {name: getattr(self, name) for name in self.SETTINGS}

    def learn(
        self,
        steps: int | None = None,
        *,
        callback: Callable[[Self, int], Any] | None = None,
        callback_every: int = 1000,
        progress: bool = True,
    ) -> History:
        """Learn from exactly `steps` environment steps, beginning with fresh episodes.

        Schedules span this call. `callback(agent, step)` is called at step 0, every
        `callback_every` steps and at the end; what it returns is kept in `History.snapshots`.
        If the run is interrupted or diverges, the agent keeps its last sound weights and
        `agent.history` holds the run so far.
        """
        log = Log(self.default_steps if steps is None else _settings.count("steps", steps))
        callback_every = _settings.count("callback_every", callback_every)
        if callback is not None:
            if not callable(callback):
                raise TypeError("callback must be a function of (agent, step).")
            log.listeners.append((lambda step: self._snapshot(log, callback, step), callback_every))
        self._check_layers()
        copies = self._begin(log.budget)
        try:
            with progress_bar(log.budget, "step", progress) as bar:
                log.listeners.append((lambda step: bar.update(step - bar.n), 100))
                log.report()
                self._loop(copies, log)
                self.network.predict(copies.s)  # the very last update may have overflowed
        except Diverged:
            self._trainer.state = self._trainer.safe
            raise
        finally:
            self.history = log.history()
        return self.history

    def save(self, path: str | PathLike[str]) -> None:
        """Write the agent to one file, which is replaced whole or not at all."""
        self._check_layers()
        _saving.save(self, path)

    @classmethod
    def load(cls, path: str | PathLike[str], *, env: Any = None) -> Self:
        """Read a saved agent. `env` is needed unless its id alone makes the same world again."""
        return _saving.load(cls, path, env)

    @abstractmethod
    def _update(self, batch: tf.Tensor, gamma: tf.Tensor, optimizer: Any) -> tf.Tensor:
        """Take one step of the optimiser on a batch of transitions, and return the loss."""

    @abstractmethod
    def _begin(self, steps: int) -> Copies:
        """Prepare for a run, and return the environments in which it acts."""

    @abstractmethod
    def _loop(self, copies: Copies, log: Log) -> None:
        """Act and update until the budget is spent."""

    @property
    def _variables(self) -> list[Any]:
        """The networks' variables."""
        return self.network.variables

    def _watch(self, moves: Moves) -> None:
        if self.scale_inputs == "seen" and len(moves.a):  # all copies may have been resetting
            self._seen.add(np.concatenate([moves.s, moves.s_next]), self.network.scaling)

    def _check_layers(self) -> None:
        if self.network.recipe != self._layers:
            raise ValueError("An agent's layers are fixed: change only `trainable` and weights.")

    def _snapshot(self, log: Log, callback: Callable[[Self, int], Any], step: int) -> None:
        self.history = log.history()
        result = callback(self, step)
        if result is not None:
            log.snapshots[step] = result
