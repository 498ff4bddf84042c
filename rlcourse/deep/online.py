"""Online Q-learning with a network: one step in the world, one update, and on."""

from collections.abc import Sequence
from typing import Any, Self

import gymnasium

from rlcourse import _settings
from rlcourse.deep._backend import tf
from rlcourse.deep.agent import epsilon_greedy
from rlcourse.deep.dqn import targets
from rlcourse.deep.history import Log
from rlcourse.deep.learner import LOSSES, Learner
from rlcourse.deep.replay import as_columns, as_rows
from rlcourse.model.copies import Copies
from rlcourse.schedules import Linear, Schedule, value_at

EPSILON = Linear(1.0, 0.1, over=0.5)
LEARNING_RATE = Linear(1e-3, 0.0)

CLASSIC: dict[str, Any] = {
    "hidden": 10,
    "init": "normal",
    "scale_inputs": False,
    "gamma": 1.0,
    "epsilon": 0.01,
    "alpha": 0.01,
    "optimizer": "sgd",
    "learning_rate": 0.1,
    "loss": "squared",
    "ties": "first",
    "bootstrap_after_end": True,
    "default_steps": 10_000,
}


class QLearningAgent(Learner):
    """Semi-gradient Q-learning, with no replay and no target network.

    After each step the target is the predicted vector, with the taken action's entry moved by
    `alpha` times the TD error. One optimiser step follows, on the mean loss over the outputs.
    `bootstrap_after_end=True` is the classic recipe's mistake: it values the state after the end.
    """

    KIND = "QLearningAgent"
    SETTINGS = Learner.SETTINGS | {
        "alpha": lambda name, value: _settings.positive(name, _settings.fraction(name, value)),
        "ties": lambda name, value: _settings.choice(name, value, "random", "first"),
        "bootstrap_after_end": _settings.switch,
    }

    def __init__(
        self,
        env: Any,
        *,
        seed: int | None = 0,
        hidden: int | Sequence[int] = (64, 64),
        init: str = "glorot",
        scale_inputs: bool | str = "seen",
        gamma: float = 0.9,
        epsilon: float | Schedule = EPSILON,
        alpha: float = 1.0,
        optimizer: str = "adam",
        learning_rate: float | Schedule = LEARNING_RATE,
        loss: str = "huber",
        ties: str = "random",
        bootstrap_after_end: bool = False,
        default_steps: int = 30_000,
    ) -> None:
        self.gamma, self.epsilon, self.learning_rate = gamma, epsilon, learning_rate
        self.alpha, self.loss, self.ties = alpha, loss, ties
        self.bootstrap_after_end, self.default_steps = bootstrap_after_end, default_steps
        super().__init__(
            env, seed=seed, hidden=hidden, init=init, scale_inputs=scale_inputs, optimizer=optimizer
        )

    @classmethod
    def classic(
        cls,
        *,
        seed: int | None = 0,
        lattice: bool = True,
        time_limit: int | None = None,
        **changes: Any,
    ) -> Self:
        """The classic recipe on its own car. Any setting can be changed, to try one repair."""
        no_limit = -1  # as gymnasium.make spells it
        env = gymnasium.make(
            "rlcourse/Car2D-v0",
            lattice=_settings.switch("lattice", lattice),
            max_episode_steps=(
                no_limit if time_limit is None else _settings.count("time_limit", time_limit)
            ),
        )
        return cls(env, seed=seed, **CLASSIC | changes)

    def _loop(self, copies: Copies, log: Log) -> None:
        while log.steps < log.budget:
            epsilon = value_at(self.epsilon, log.progress)
            learning_rate = value_at(self.learning_rate, log.progress)
            Q = self.network.predict(copies.s)
            move = copies.step(
                epsilon_greedy(Q, epsilon, self._rng, copies.allowed, ties=self.ties)
            )
            self._watch(move)
            log.losses += self._trainer.train(self, as_rows(move)[None], learning_rate)
            log.add(move)
            log.report()

    def _update(self, batch: tf.Tensor, gamma: tf.Tensor, optimizer: Any) -> tf.Tensor:
        """Take one step of the optimiser on a batch of one transition, and return the loss."""
        model, n_actions = self.network.model, self.network.sizes[-1]
        s, a, r, s_next, terminated, allowed_next = as_columns(batch, self.network.sizes[0])
        stop = 0.0 if self.bootstrap_after_end else terminated
        target = targets(r, model(s_next), stop, allowed_next, gamma)
        with tf.GradientTape() as tape:
            Q = model(s)
            wanted = tf.stop_gradient(Q + tf.one_hot(a, n_actions) * self.alpha * (target - Q))
            loss = LOSSES[self.loss](wanted[0], Q[0])  # the mean over the outputs
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return loss

    @property
    def _recipe(self) -> tuple[Any, ...]:
        """The settings that `_update` reads."""
        return self._layers, self.loss, self.alpha, self.bootstrap_after_end

    def _begin(self, steps: int) -> Copies:
        self._trainer.begin(capacity=1)
        return Copies([self.env], self._rng)
