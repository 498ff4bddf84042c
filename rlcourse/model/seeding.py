"""Notice an environment that ignores its seed, by watching only: it takes no extra step."""

import copy
import random
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from rlcourse.model.live import layers

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
IGNORED = (
    "{env} ignores its seed, so its runs will not repeat: it draws from {name}, which "
    "reset(seed=...) does not fix. Call super().reset(seed=seed), and draw from self.np_random."
)


class SeedWatch:
    """Warns once if a call draws from a generator that the seeded reset did not set."""

    def __init__(self, env: gymnasium.Env) -> None:
        self.env, self.unseeded, self.warned = env, _generators(env), False

    def __call__(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        known = _generators(self.env)
        upcoming = {name: _upcoming(rng, 20_000) for name, rng in self.unseeded.items()}
        result = method(*args, **kwargs)
        for name, before in upcoming.items():
            # Skip 8 bytes, since NumPy may hold back half a word from an earlier draw.
            drawn = before.find(_upcoming(self.unseeded[name], 16)[8:]) - 8
            if drawn > 0:
                self._warn(name)
            elif drawn < 0:  # another stream altogether: it was seeded
                del self.unseeded[name]
        for name, rng in _generators(self.env).items():
            if rng is not known.get(name) and _seeded_by_the_system(rng):
                self._warn(name)
        return result

    def _warn(self, name: str) -> None:
        if not self.warned:
            self.warned, env = True, type(self.env.unwrapped).__name__
            warnings.warn(IGNORED.format(env=env, name=name.lstrip("_")), stacklevel=5)


def _generators(env: gymnasium.Env) -> dict[str, Any]:
    """Find the generators within reach of the user's own code. The libraries' can be trusted."""
    found: dict[str, Any] = {}
    for layer in layers(env):
        if type(layer).__module__.split(".")[0] not in ("gymnasium", "rlcourse"):
            found |= getattr(layer.step, "__globals__", {}) | vars(layer)
            found |= {"np.random": np.random.rand.__self__, "random": random.random.__self__}  # type: ignore[attr-defined]
    return {name: rng for name, rng in found.items() if type(rng) in GENERATORS}


def _upcoming(rng: Any, n: int) -> bytes:
    twin = copy.copy(rng) if isinstance(rng, random.Random) else copy.deepcopy(rng)  # for speed
    return twin.randbytes(n) if isinstance(twin, random.Random) else twin.bytes(n)


def _seeded_by_the_system(rng: Any) -> bool:
    """With no seed given, NumPy takes 128 random bits."""
    entropy = isinstance(rng, np.random.Generator) and rng.bit_generator.seed_seq.entropy  # type: ignore[attr-defined]
    return isinstance(entropy, int) and entropy >= 2**64
