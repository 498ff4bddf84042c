"""A Q-network: an observation goes in, and one value for each action comes out."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import _settings
from rlcourse.deep._backend import keras, tf
from rlcourse.deep._compiled import fill, flatten, share
from rlcourse.deep.history import Diverged
from rlcourse.deep.scaling import Scaling

MAX_WEIGHTS, MAX_LAYERS = 5_000_000, 32


class QNetwork:
    """Layers of ReLUs, then a linear output per action. `model` is the Keras model itself.

    The first layer sees `observation * scale + offset`. With `init="glorot"` the weights start
    small and the biases at 0; with `"normal"` the weights are N(0, 1) and the biases 0.1.
    """

    def __init__(
        self,
        n_inputs: int,
        n_actions: int,
        *,
        hidden: int | Sequence[int] = (64, 64),
        scale: ArrayLike = 1.0,
        offset: ArrayLike = 0.0,
        init: str = "glorot",
        seed: int | None = 0,
    ) -> None:
        self.sizes = _layer_sizes(n_inputs, hidden, n_actions)
        _settings.choice("init", init, "glorot", "normal")
        rng = np.random.default_rng(_settings.seed(seed))
        scaling = Scaling(np.full(self.sizes[0], scale), np.full(self.sizes[0], offset))
        layers = [_dense(units, "relu", init, rng) for units in self.sizes[1:-1]]
        layers.append(_dense(self.sizes[-1], None, init, rng))
        inputs = keras.Input(self.sizes[:1], dtype="float32")
        self.model = keras.Sequential([inputs, scaling, *layers])
        self.model.dtype_policy = "float32"  # whatever keras.json says
        self._graphs: dict[tuple[Any, ...], Callable[..., Any]] = {}

    def predict(self, observations: ArrayLike) -> np.ndarray:
        """Return Q [n, actions] for observations [n, inputs]; a single one counts as n = 1."""
        if (recipe := self.recipe) not in self._graphs:  # a traced model is far quicker
            self._graphs[recipe] = share(self.model, recipe, self.variables, (None, self.sizes[0]))
        Q = self._graphs[recipe](self._rows(observations)).numpy()
        if not np.isfinite(Q).all():
            raise Diverged
        return Q

    def hidden(self, observations: ArrayLike) -> np.ndarray:
        """Return the last hidden layer [n, units]: the features that Q is a weighted sum of."""
        x = self._rows(observations)
        for layer in self.model.layers[:-1]:
            x = layer(x)
        return np.array(x)

    def loss(self, observations: ArrayLike, targets: ArrayLike) -> float:
        """Return the mean squared error between the predictions and the targets."""
        Q = self.predict(observations)
        return float(np.mean((_as_targets(targets, Q.shape) - Q.astype(float)) ** 2))

    def fit(
        self, observations: ArrayLike, targets: ArrayLike, *, learning_rate: float = 0.01
    ) -> float:
        """Take one step of gradient descent on `loss`, and return the loss before the step."""
        learning_rate = _settings.positive("learning_rate", learning_rate)
        x = self._rows(observations)
        y = _as_targets(targets, (len(x), self.sizes[-1]))
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((y - self.model(x)) ** 2)
        weights = self.model.trainable_weights
        gradients = tape.gradient(loss, weights)
        moved = [w - learning_rate * g for w, g in zip(weights, gradients, strict=True)]
        if not np.isfinite(loss) or not all(np.isfinite(w).all() for w in moved):
            raise Diverged
        for w, new in zip(weights, moved, strict=True):
            w.assign(new)
        return float(loss)

    @property
    def w(self) -> np.ndarray:
        """A copy of all the weights and biases as one vector. Assign to it to change them."""
        return flatten(self.model.weights).numpy()

    @w.setter
    def w(self, w: ArrayLike) -> None:
        fill(self.model.weights, w)

    @property
    def scaling(self) -> Scaling:
        """The model's first layer."""
        return self.model.layers[0]

    @property
    def variables(self) -> list[Any]:
        """All that a prediction reads."""
        return [self.scaling.numbers, *self.model.weights]

    @property
    def recipe(self) -> tuple[Any, ...]:
        """What two networks must have in common to share compiled code."""
        return self.sizes, *(
            getattr(layer, "activation", type(layer)) for layer in self.model.layers
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_graphs": {}}  # a copy must not read the original's weights

    def _rows(self, observations: ArrayLike) -> np.ndarray:
        x = np.array(observations, dtype=np.float32, ndmin=2)
        if x.shape[1:] != self.sizes[:1]:
            raise ValueError(
                f"Each observation must be a vector of length {self.sizes[0]}, one to a row, "
                f"but these have shape {np.shape(observations)}."
            )
        if not np.isfinite(x).all():
            raise ValueError("An observation holds NaN or infinity; it must be finite numbers.")
        return x


def _dense(units: int, activation: str | None, init: str, rng: np.random.Generator) -> Any:
    seed = int(rng.integers(2**31))  # without one, Keras draws on Python's global generator
    if init == "normal":
        W, b = keras.initializers.RandomNormal(0, 1, seed), keras.initializers.Constant(0.1)
    else:
        W, b = keras.initializers.GlorotUniform(seed), keras.initializers.Zeros()
    return keras.layers.Dense(
        units, activation, kernel_initializer=W, bias_initializer=b, dtype="float32"
    )


def _layer_sizes(n_inputs: int, hidden: Any, n_actions: int) -> tuple[int, ...]:
    widths = [_settings.count("hidden", n) for n in (hidden if np.iterable(hidden) else [hidden])]
    sizes = _settings.count("n_inputs", n_inputs), *widths, _settings.count("n_actions", n_actions)
    if len(widths) > MAX_LAYERS or sum((m + 1) * n for m, n in pairwise(sizes)) > MAX_WEIGHTS:
        raise ValueError(
            f"The network is too large: the limit is {MAX_LAYERS} hidden layers and "
            f"{MAX_WEIGHTS:,} weights."
        )
    return sizes


def _as_targets(targets: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """Give targets the predictions' shape: a column minus a vector would broadcast to a square."""
    y = np.asarray(targets, dtype=np.float32)
    if y.squeeze().shape != tuple(n for n in shape if n != 1) or not np.isfinite(y).all():
        raise ValueError(
            f"Targets must be finite numbers, one for each observation and action {shape}; "
            f"these have shape {y.shape}."
        )
    return y.reshape(shape)
