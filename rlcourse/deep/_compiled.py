"""What makes the agents fast: one trace for all agents alike, and many updates in one call."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcourse.deep._backend import keras, tf
from rlcourse.deep.history import Diverged

MAX_LOSS = 1e30  # far enough below float32's limit that nearby Q-values are finite too
_traces: dict[Hashable, tuple[Any, list[int]]] = {}


def share(
    function: Callable[..., Any],
    recipe: Hashable,
    variables: Sequence[Any],
    *shapes: tuple[int | None, ...],
    jit: bool = False,
) -> Callable[..., Any]:
    """Return `function` as a graph that takes float32 arrays of these shapes.

    Compiling takes as long as a short run, and its memory is never given back. So functions with
    an equal `recipe`, which must hold all that shapes the graph, share the first one's trace.
    Each caller's own `variables` take the place of those that it was traced with.
    """
    handles = [variable.handle for variable in variables]
    if recipe not in _traces:
        graph = tf.function(function, jit_compile=jit, autograph=False)
        trace = graph.get_concrete_function(*map(tf.TensorSpec, shapes))
        place = {id(handle): i for i, handle in enumerate(handles)}
        _traces[recipe] = trace, [place[id(handle)] for handle in trace.captured_inputs]
    trace, places = _traces[recipe]
    captures = [handles[i] for i in places]

    def call(*arrays: np.ndarray) -> Any:
        # For so little work, handing it to another thread costs more than doing it.
        with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
            return trace._call_flat([tf.constant(x) for x in arrays], captures)

    return call


def flatten(variables: Sequence[Any]) -> tf.Tensor:
    """Return the variables' numbers as one vector."""
    return tf.concat([tf.reshape(variable, [-1]) for variable in variables], axis=0)


def fill(variables: Sequence[Any], numbers: ArrayLike) -> None:
    """Undo `flatten`."""
    numbers = np.asarray(numbers, np.float32)
    ends = np.cumsum([np.prod(variable.shape) for variable in variables])
    if numbers.shape != (ends[-1],):
        raise ValueError(
            f"The weights do not fit: there must be {ends[-1]:,}, not {numbers.size:,}."
        )
    for variable, part in zip(variables, np.split(numbers, ends[:-1]), strict=True):
        variable.assign(part.reshape(variable.shape))


class Trainer:
    """Runs an agent's `_update` through XLA, and can take back the updates that overflowed."""

    def __init__(self, model: keras.Model, optimizer: str) -> None:
        self.model, self.kind = model, optimizer
        self.optimizer = keras.optimizers.get(optimizer)
        self.optimizer.build(model.weights)  # the frozen ones too: they may thaw
        means = [variable for variable in self.optimizer.variables if variable.ndim]
        self.means = means[::2] + means[1::2]  # Adam's m for each weight, then its v
        self.variables = [*model.weights, *self.means]  # all that an update changes
        self.updates = 0
        self._graphs: dict[Hashable, tuple[Callable[..., Any], np.ndarray]] = {}

    @property
    def state(self) -> tuple[np.ndarray, int]:
        """The weights and Adam's running means as one vector, and the number of updates."""
        return np.concatenate([v.numpy().ravel() for v in self.variables]), self.updates

    @state.setter
    def state(self, state: tuple[np.ndarray, int]) -> None:
        fill(self.variables, state[0])
        self.updates = state[1]
        self.optimizer.iterations.assign(self.updates)

    def begin(self, capacity: int) -> None:
        """Prepare for a run that gives `train` at most `capacity` batches at a time."""
        self.capacity, self._weights = capacity, self.model.weights
        self.safe = self._latest = self.state

    def train(self, agent: Any, batches: np.ndarray, learning_rate: float) -> list[float]:
        """Call `agent._update` on each of the batches [n, batch size, row]; return the losses."""
        n, shape = len(batches), (self.capacity, *batches.shape[1:])
        recipe: Any = (
            type(agent),
            agent._recipe,
            self.kind,
            shape,
            *(w.trainable for w in self._weights),
        )
        if recipe not in self._graphs:
            self._graphs[recipe] = self._compile(agent, recipe, shape), np.zeros(shape, np.float32)
        graph, padded = self._graphs[recipe]
        padded[:n] = batches  # XLA would compile anew for every n
        result = graph(padded, np.array([n, learning_rate, agent.gamma], np.float32)).numpy()
        if not (np.isfinite(result).all() and result[:n].max() < MAX_LOSS):
            raise Diverged
        self.updates += n
        # New weights count as safe only once they have given a moderate loss.
        self.safe, self._latest = self._latest, (result[self.capacity :], self.updates)
        return result[:n].tolist()

    def _compile(self, agent: Any, recipe: Hashable, shape: tuple[int, ...]) -> Callable[..., Any]:
        capacity, rate = shape[0], self.optimizer.learning_rate

        def updates(batches: tf.Tensor, numbers: tf.Tensor) -> tf.Tensor:
            n, learning_rate, gamma = tf.unstack(numbers)
            rate.assign(tf.cast(learning_rate, rate.dtype))

            def one(i: tf.Tensor, losses: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                loss = agent._update(tf.gather(batches, i), gamma, self.optimizer)
                return i + 1, losses + loss * tf.one_hot(i, capacity)

            start, n = (0, tf.zeros(capacity)), tf.cast(n, tf.int32)
            end = tf.while_loop(lambda i, _: i < n, one, start) if capacity > 1 else one(*start)
            return flatten([end[1], *self.variables])

        variables = [*agent._variables, *self.optimizer.variables]
        return share(updates, (recipe, rate.dtype), variables, shape, (3,), jit=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy as numbers, since a copy of a Keras optimiser forgets which weights are its own."""
        return Trainer, (self.model, self.kind), (None, {"state": self.state})
