"""An environment's observations, as rows of a table or as inputs of a network."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcourse.model.limits import MAX_STATES

WHOLE = (int, np.int64)


class States:
    """Reads the observations of one space. Tuples and Dicts may be nested to any depth."""

    def __init__(self, space: spaces.Space) -> None:
        self.space = space

    @cached_property
    def n_states(self) -> int:
        """The number of rows that a table needs. A continuous space raises ValueError."""
        n = math.prod(map(len, self._ranges))
        if n > MAX_STATES:
            raise ValueError(f"{self.space} is too large for a table of {MAX_STATES:,} rows.")
        return n

    def row(self, observation: Any) -> int:
        """Number the observations from 0, the last part fastest."""
        s, ranges = 0, self._ranges
        if type(observation) in WHOLE and len(ranges) == 1 and int(observation) in ranges[0]:
            return int(observation) - ranges[0].start  # the usual case, several times faster
        try:
            for number, values in zip(_numbers(self.space, observation), ranges, strict=True):
                s = s * len(values) + values.index(number)
        except (LookupError, TypeError, ValueError):
            raise self._outside(observation) from None
        return s

    @cached_property
    def n_inputs(self) -> int:
        return spaces.flatdim(self.space)

    def vector(self, observation: Any) -> np.ndarray:
        """Return a new float32 vector, with each discrete part one-hot."""
        try:
            flat = observation
            if isinstance(self.space, spaces.Discrete):
                flat = np.arange(self.n_inputs) == self.row(observation)
            elif not isinstance(self.space, spaces.Box):
                flat = spaces.flatten(self.space, observation)
            return np.array(flat, dtype=np.float32).reshape(self.n_inputs)
        except (LookupError, TypeError, ValueError):
            raise self._outside(observation) from None

    def vectors(self, observations: Any) -> np.ndarray:
        """Return [n, n_inputs] for a list or an array of n observations."""
        whole = getattr(observations, "shape", ())[1:] == self.space.shape
        if not (whole and isinstance(self.space, spaces.Box)):
            observations = [self.vector(observation) for observation in observations]
        return np.array(observations, dtype=np.float32).reshape(-1, self.n_inputs)

    @cached_property
    def _ranges(self) -> list[range]:
        return _ranges(self.space)

    def _outside(self, observation: Any) -> ValueError:
        return ValueError(f"The observation {observation} is not in its space {self.space}.")


def _ranges(space: spaces.Space) -> list[range]:
    """List the values that each whole number in an observation can take."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [values for part in parts for values in _ranges(part)]
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * spaces.flatdim(space)
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        return [
            range(int(low), int(low) + int(n))
            for low, n in zip(np.ravel(space.start), np.ravel(sizes), strict=True)
        ]
    if isinstance(space, spaces.Box) and space.low.dtype.kind in "biu" and space.is_bounded():
        bounds = zip(space.low.flat, space.high.flat, strict=True)
        return [range(int(low), min(int(high), int(low) + MAX_STATES) + 1) for low, high in bounds]
    raise ValueError(
        f"A table needs Discrete observations, or other whole numbers within bounds, not {space}. "
        "Sort continuous observations into bins with tabular.binned(env, bins), "
        "or use an agent from rlcourse.deep."
    )


def _numbers(space: spaces.Space, observation: Any) -> list[Any]:
    """List the numbers in an observation, in the order of `_ranges`."""
    if type(observation) in WHOLE:
        return [int(observation)]
    if type(observation) is np.ndarray and observation.dtype.kind != "O":
        return observation.ravel().tolist()  # these three cases spare the slow tests of the space
    if type(observation) is tuple and set(map(type, observation)) == {int}:
        return list(observation)
    if isinstance(space, spaces.Dict):
        return [x for key, part in space.items() for x in _numbers(part, observation[key])]
    if isinstance(space, spaces.Tuple):
        return [x for pair in zip(space.spaces, observation, strict=True) for x in _numbers(*pair)]
    return np.asarray(observation).ravel().tolist()
