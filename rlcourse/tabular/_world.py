"""`reset` and `step` for any world, in plain Python and for compiled code.

A model is shared, so it cannot count steps itself. The count belongs to the generator that was
given to `reset`, and goes on for as long as each step starts where the last one ended.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numba.extending import overload
from numpy.random import Generator

from rlcourse._compiled import INLINED, compilable, heed_stop_button, state_address
from rlcourse.model import FiniteMDP
from rlcourse.model.stepping import Steps, draw_start, draw_step, steps_of

STATE, STEPS, OWNER = range(3)  # the entries of an episode; OWNER is its generator's address
NOWHERE = -1  # the state of an episode that is over


def reset(world: Any, rng: Generator) -> int:
    """Begin an episode and return its first state."""
    if not isinstance(world, FiniteMDP):
        return world.reset()
    s = int(draw_start(steps_of(world), rng.random()))
    if world.time_limit:
        _episode(id(world), rng)[:OWNER] = s, 0
    return s


def step(world: Any, s: int, a: int, rng: Generator) -> tuple[int, float, bool, bool]:
    """Take action a in state s; return (next state, reward, terminated, truncated).

    The model's time limit truncates an unbroken chain of steps from `reset(world, rng)`.
    """
    if not isinstance(world, FiniteMDP):
        return world.step(a)
    if world.time_limit:
        drawn = _counted_step(steps_of(world), _episode(id(world), rng), s, a, rng.random())
    else:
        drawn = draw_step(steps_of(world), s, a, 0, rng.random())
    s_next, r, terminated, truncated = drawn
    return int(s_next), float(r), bool(terminated), bool(truncated)


def table_of(mdp: FiniteMDP, *rngs: Generator, time_limit: int | None = None) -> Steps:
    """Return the model for one compiled call, with the episodes that these generators are in."""
    episodes = *(_episode(id(mdp), rng) for rng in rngs), np.array([NOWHERE, 0, 0])
    limit = (mdp.time_limit or 0) if time_limit is None else time_limit
    return steps_of(mdp)._replace(time_limit=limit, episodes=episodes)


@lru_cache(maxsize=4096)
def _episode(model_id: int, rng: Generator) -> np.ndarray:
    return np.array([NOWHERE, 0, rng.bit_generator.ctypes.state_address])


@compilable
def _counted_step(world: Steps, episode: np.ndarray, s: int, a: int, u: float) -> tuple:
    in_episode = s == episode[STATE]
    t = episode[STEPS] + 1 if in_episode else 0
    s_next, r, terminated, truncated = draw_step(world, s, a, t, u)
    goes_on = in_episode and not terminated and t < world.time_limit
    episode[STATE], episode[STEPS] = s_next if goes_on else NOWHERE, t
    return s_next, r, terminated, truncated


@compilable
def _which(world: Steps, rng: Any) -> int:
    """Find the generator's episode. The last one serves any that `table_of` was not given."""
    address: int = state_address(rng.bit_generator)  # type: ignore[call-arg]
    i = 0
    while i < len(world.episodes) - 1 and world.episodes[i][OWNER] != address:
        i += 1
    return i


@overload(reset, jit_options=INLINED)
def _compiled_reset(world, rng):  # type: ignore[no-untyped-def]
    def compiled_reset(world, rng):  # type: ignore[no-untyped-def]
        s = draw_start(world, rng.random())
        if world.time_limit:
            episode = world.episodes[_which(world, rng)]
            episode[STATE], episode[STEPS] = s, 0
        return s

    return compiled_reset


@overload(step, jit_options=INLINED)
def _compiled_step(world, s, a, rng):  # type: ignore[no-untyped-def]
    def compiled_step(world, s, a, rng):  # type: ignore[no-untyped-def]
        u = rng.random()
        if u < 1e-4:  # now and then, without having to keep a count
            heed_stop_button()
        if world.time_limit:
            return _counted_step(world, world.episodes[_which(world, rng)], s, a, u)
        return draw_step(world, s, a, 0, u)

    return compiled_step
