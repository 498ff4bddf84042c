"""Bring observations to a size that suits a network, whatever their units."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rlcourse.deep._backend import keras, tf

WIDTH = 4.0  # of the range that the first layer sees
# How far a range may outgrow its scale, since each change disturbs what was learned. It is no
# ratio of small whole numbers, at which rounding would decide.
SLACK = 1.257
TINY = 1e-30  # a narrower range would overflow the scale


@keras.saving.register_keras_serializable("rlcourse")
class Scaling(keras.layers.Layer):
    """The layer `x * scale + offset`. Its numbers can be changed, but they are not weights."""

    def __init__(self, scale: ArrayLike, offset: ArrayLike, **details: Any) -> None:
        super().__init__(**details | {"dtype": "float32"})
        self.numbers = tf.Variable(np.array([scale, offset], np.float32), trainable=False)
        self.built = True
        if not np.isfinite(self.numbers.numpy()).all():
            raise ValueError("scale and offset must be finite numbers.")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        scale, offset = tf.unstack(self.numbers)
        return x * scale + offset

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        scale, offset = self.numbers.numpy().tolist()
        return super().get_config() | {"scale": scale, "offset": offset}


def from_bounds(space: gymnasium.Space) -> tuple[ArrayLike, ArrayLike]:
    """Return the (scale, offset) that map a Box's finite bounds to [-2, 2], and leave the rest."""
    if not isinstance(space, gymnasium.spaces.Box):
        return 1.0, 0.0
    low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
    # Some environments write "unbounded" as the largest float32.
    bounded = (low > -1e30) & (high < 1e30) & (low < high)
    low, high = np.where(bounded, low, -2), np.where(bounded, high, 2)
    scale = WIDTH / (high - low)
    return scale, -scale * (low + high) / 2


class Seen:
    """Scales each input as `from_bounds` would, but by the bounds that it has shown so far."""

    def __init__(self, n_inputs: int) -> None:
        self.begun = False
        self.numbers = np.zeros((3, n_inputs), np.float32)  # low, high, range last scaled for

    def add(self, s: np.ndarray, scaling: Scaling) -> None:
        """Take in observations [n, inputs], and rescale the inputs whose range has grown."""
        low, high, scaled_for = self.numbers
        if not self.begun:  # until something varies, all count as 1: at 0 every ReLU is dead
            low[:] = high[:] = s[0]
            scaling.numbers.assign([np.zeros_like(low), np.ones_like(low)])
            self.begun = True
        np.minimum(low, s.min(axis=0), out=low)
        np.maximum(high, s.max(axis=0), out=high)
        if (grown := high - low > SLACK * scaled_for + TINY).any():
            scaled_for[grown] = (high - low)[grown]
            centre = np.where((low == 0) & (high == 1), 0, (low + high) / 2)  # one-hot stays sparse
            scale, offset = numbers = scaling.numbers.numpy()
            scale[grown] = WIDTH / scaled_for[grown]
            offset[grown] = -(scale * centre)[grown]
            offset[scaled_for == 0] = 0  # an input that has never varied tells nothing
            scaling.numbers.assign(numbers)
