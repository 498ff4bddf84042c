"""DQN: Q-learning from replayed experience, against a target network that changes slowly.

`_loop` acts, stores, samples and copies. `targets` and `_update` are the learning rule.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rlcourse import _settings
from rlcourse.deep._backend import tf
from rlcourse.deep._compiled import share
from rlcourse.deep.agent import epsilon_greedy
from rlcourse.deep.history import Log
from rlcourse.deep.learner import LOSSES, Learner
from rlcourse.deep.network import QNetwork
from rlcourse.deep.replay import ReplayBuffer, as_columns
from rlcourse.model.copies import Copier, Copies
from rlcourse.schedules import Linear, Schedule, value_at

# The defaults were chosen on seeds 1000 to 1021 of Car2D, CartPole-v1 and Acrobot-v1.
EPSILON = Linear(1.0, 0.1, over=0.2)
LEARNING_RATE = Linear(2e-3, 0.0)
MAX_ENVS, MAX_BATCH = 1024, 4096


def targets(
    r: tf.Tensor,
    Q_next: tf.Tensor,
    terminated: tf.Tensor,
    allowed_next: tf.Tensor,
    gamma: tf.Tensor,
    Q_choose: tf.Tensor | None = None,
) -> tf.Tensor:
    """Return r + gamma * (1 - terminated) * max Q_next, over the actions that are allowed.

    In Double DQN other values, `Q_choose`, pick the action that `Q_next` then values.
    """
    if Q_choose is None:
        V_next = tf.reduce_max(tf.where(allowed_next, Q_next, -np.inf), axis=1)
    else:
        best = tf.argmax(tf.where(allowed_next, Q_choose, -np.inf), axis=1)
        V_next = tf.reduce_sum(Q_next * tf.one_hot(best, Q_next.shape[1]), axis=1)
    # Only termination stops the bootstrap: after a time limit the future is still there.
    return r + gamma * (1 - terminated) * V_next


def copy_weights(network: QNetwork, target_network: QNetwork) -> None:
    for w, w_target in zip(network.variables, target_network.variables, strict=True):
        w_target.assign(w)


class DQNAgent(Learner):
    """Deep Q-learning on `n_envs` copies of an environment, side by side.

    Every `steps_per_update` steps it makes one update on `batch_size` remembered transitions,
    and every `target_every` updates it copies `network` into the target network, `target`.
    `n_envs=None` takes as many copies, up to 64, as leaves each time for several episodes.

    Two switches take DQN apart, and keep the network and the number of updates:
    - `target_network=False` bootstraps from the network that is learning.
    - `replay=False` trains on the `steps_per_update` newest transitions, each used once. With
      many copies those come from different episodes. To see learning from one correlated
      stream, set `n_envs=1` on both sides of the comparison.
    """

    KIND = "DQNAgent"
    SETTINGS = Learner.SETTINGS | {
        "batch_size": partial(_settings.count, most=MAX_BATCH),
        "steps_per_update": partial(_settings.count, most=MAX_BATCH),
        "buffer_size": _settings.count,
        "target_every": _settings.count,
        "n_envs": lambda name, n: None if n is None else _settings.count(name, n, most=MAX_ENVS),
        **dict.fromkeys(["double", "replay", "target_network"], _settings.switch),
    }
    FIXED = Learner.FIXED | {"steps_per_update", "buffer_size", "n_envs", "target"}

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
        optimizer: str = "adam",
        learning_rate: float | Schedule = LEARNING_RATE,
        loss: str = "relative",
        batch_size: int = 128,
        steps_per_update: int = 2,
        buffer_size: int = 100_000,
        target_every: int = 128,
        n_envs: int | None = None,
        double: bool = True,
        replay: bool = True,
        target_network: bool = True,
        default_steps: int = 60_000,
    ) -> None:
        self.gamma, self.epsilon, self.learning_rate = gamma, epsilon, learning_rate
        self.loss, self.batch_size, self.steps_per_update = loss, batch_size, steps_per_update
        self.buffer_size, self.target_every, self.n_envs = buffer_size, target_every, n_envs
        self.double, self.replay, self.target_network = double, replay, target_network
        self.default_steps = default_steps
        super().__init__(
            env, seed=seed, hidden=hidden, init=init, scale_inputs=scale_inputs, optimizer=optimizer
        )
        self._copier = Copier(env, self.env, self.n_envs)
        # No transition is overwritten before its update.
        _settings.count("buffer_size", buffer_size, least=self._copier.most + self.steps_per_update)
        n_inputs, *_, n_actions = self.network.sizes
        self.buffer = ReplayBuffer(self.buffer_size, n_inputs, n_actions)
        self.target = QNetwork(n_inputs, n_actions, hidden=self.hidden)
        copy_weights(self.network, self.target)

    def _loop(self, copies: Copies, log: Log) -> None:
        trainer, rng, waiting = self._trainer, self._rng, 0  # steps that have earned no update yet
        networks = self.network, self.target
        copy = share(lambda: copy_weights(*networks), ("copy", self._layers), self._variables)
        while log.steps < log.budget:
            epsilon = value_at(self.epsilon, log.progress)
            learning_rate = value_at(self.learning_rate, log.progress)

            # Act.
            a = epsilon_greedy(self.network.predict(copies.s), epsilon, rng, copies.allowed)
            moves = copies.step(a, limit=log.budget - log.steps)
            log.add(moves)

            # Store.
            self.buffer.add(moves)
            self._watch(moves)
            waiting += len(moves.a)

            # Many copies earn several updates in one round. Those up to the next copy go together.
            while n := min(waiting // self.steps_per_update, trainer.capacity):
                if self.target_network:
                    if trainer.updates % self.target_every == 0:
                        copy()  # Copy.
                    n = min(n, self.target_every - trainer.updates % self.target_every)

                # Sample.
                if self.replay:
                    batches = self.buffer.sample(n, self.batch_size, rng)
                else:
                    batches = self.buffer.in_order(n, self.steps_per_update, ago=waiting)

                # Target and update: `self._update`, compiled, on each batch in turn.
                log.losses += trainer.train(self, batches, learning_rate)
                waiting -= n * self.steps_per_update
            log.report()

    def _update(self, batch: tf.Tensor, gamma: tf.Tensor, optimizer: Any) -> tf.Tensor:
        """Take one step of the optimiser on a batch of transitions, and return the loss."""
        model, n_actions = self.network.model, self.network.sizes[-1]
        s, a, r, s_next, terminated, allowed_next = as_columns(batch, self.network.sizes[0])

        # Target. It is computed outside the tape, so no gradient flows through it.
        Q_next = self.target.model(s_next) if self.target_network else model(s_next)
        Q_choose = model(s_next) if self.double else None
        target = targets(r, Q_next, terminated, allowed_next, gamma, Q_choose)

        # Update, of the action that was taken.
        with tf.GradientTape() as tape:
            Q_taken = tf.reduce_sum(model(s) * tf.one_hot(a, n_actions), axis=1)
            loss = LOSSES[self.loss](target, Q_taken)  # the mean over the batch
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return loss

    @property
    def _recipe(self) -> tuple[Any, ...]:
        """The settings that `_update` reads."""
        return self._layers, self.loss, self.double, self.target_network

    @property
    def _variables(self) -> list[Any]:
        return [*self.network.variables, *self.target.variables]

    def _begin(self, steps: int) -> Copies:
        copies = self._copier.start(steps, self._rng)
        earned = len(copies.s) / self.steps_per_update  # updates in a round
        self._trainer.begin(capacity=16 if earned > 4 else 4 if earned > 1 else 1)
        return copies
