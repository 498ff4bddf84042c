"""Several copies of one environment, stepped side by side, with observations as vectors."""

from collections.abc import Iterator
from inspect import isroutine
from typing import Any, NamedTuple

import gymnasium
import joblib
import numpy as np
from gymnasium.vector import VectorEnv

from rlcourse.model.adapter import Adapter
from rlcourse.model.dynamics import Dynamics

MOST_COPIES = 64
EPISODES_EACH = 8  # that a copy has time for, at the least
LONG_EPISODE = 1000  # assumed where no time limit is declared
TWINS = {  # environments, with vector versions that have the same rules, no masks and late resets
    ("rlcourse.car:Car2D", "rlcourse.car.vector:Cars"),
    tuple(f"gymnasium.envs.classic_control.cartpole:CartPole{x}Env" for x in ("", "Vector")),
}


class Moves(NamedTuple):
    """One transition for each copy that moved."""

    s: np.ndarray
    a: np.ndarray
    r: np.ndarray
    s_next: np.ndarray
    terminated: np.ndarray
    allowed_next: np.ndarray
    episodes: list[tuple[float, int, int]]  # that ended: return, length, place among these moves


class Copies:
    """Environments stepped in turn, and reset as they end. `s` and `allowed` have a row each."""

    def __init__(self, envs: list[gymnasium.Env], rng: np.random.Generator) -> None:
        if len({id(env.unwrapped) for env in envs}) < len(envs):
            raise ValueError("The factory must make a new environment each time it is called.")
        self._worlds = [Adapter(env, seed=int(rng.integers(2**32))) for env in envs]
        starts = [_seen_by(world, world.reset()) for world in self._worlds]
        self._begin(*map(np.array, zip(*starts, strict=True)))

    def step(self, a: np.ndarray, limit: int | None = None) -> Moves:
        """Take column a[i] in copy i, and return at most `limit` moves."""
        s = self.s.copy()
        moved, s_next, allowed_next, r, terminated, truncated = self._move(a, limit)
        if not np.isfinite(s_next).all():
            raise ValueError("An observation holds NaN or infinity; it must be finite numbers.")
        self._returns[moved] += r
        self._lengths[moved] += 1
        episodes = []
        for place in np.flatnonzero(terminated | truncated).tolist():
            i = moved[place]
            episodes.append((self._returns[i], self._lengths[i], place))
            self._returns[i] = self._lengths[i] = 0
        return Moves(s[moved], a[moved], r, s_next, terminated, allowed_next, episodes)

    def _begin(self, s: np.ndarray, allowed: np.ndarray) -> None:
        self.s, self.allowed = s, allowed
        self._returns, self._lengths = np.zeros(len(s)), np.zeros(len(s), dtype=int)

    def _move(self, a: np.ndarray, limit: int | None) -> tuple[np.ndarray, ...]:
        moves = []
        for i, world in enumerate(self._worlds[:limit]):
            observation, r, terminated, truncated = world.step(a[i])
            seen = _seen_by(world, observation)
            moves.append((i, *seen, r, terminated, truncated))
            ended = terminated or truncated
            self.s[i], self.allowed[i] = _seen_by(world, world.reset()) if ended else seen
        return tuple(map(np.array, zip(*moves, strict=True)))


class VectorCopies(Copies):
    """A vector environment. A copy that ends spends its next step on the reset: not a move."""

    def __init__(self, envs: VectorEnv, n_actions: int, rng: np.random.Generator) -> None:
        self._envs, self._resetting = envs, np.zeros(envs.num_envs, dtype=bool)
        s, _ = envs.reset(seed=int(rng.integers(2**32)))
        self._begin(np.array(s, np.float32), np.ones((len(s), n_actions), dtype=bool))

    def _move(self, a: np.ndarray, limit: int | None) -> tuple[np.ndarray, ...]:
        moved = np.flatnonzero(~self._resetting)[:limit]
        self.s[:], r, terminated, truncated, _ = self._envs.step(a)
        self._resetting = terminated | truncated
        return moved, *(x[moved] for x in (self.s, self.allowed, r, terminated, truncated))


class Copier:
    """Makes the copies for each run. `env` came from `source`, and is the first of them."""

    def __init__(self, source: Any, env: gymnasium.Env, n: int | None) -> None:
        single = isinstance(source, gymnasium.Env)
        if single and n not in (None, 1):
            raise ValueError(
                f"n_envs={n} needs a model, an id or a function that makes the environment; "
                "one instance cannot be run as several."
            )
        self.source, self.envs, self.n = source, [env], n
        self.most = 1 if single else n or MOST_COPIES
        self._as_made = attributes(env) if self.most > 1 else {}

    def start(self, steps: int, rng: np.random.Generator) -> Copies:
        """Begin episodes in n copies, or by default in so few that they will end in `steps`."""
        world = Adapter(self.envs[0])
        fitting = steps // (EPISODES_EACH * (world.time_limit or LONG_EPISODE))
        n = self.n or min(max(fitting, 1), self.most)
        if n > 1 and (changed := changes(world.env, self._as_made, self.source)):
            if self.n:
                raise ValueError(
                    f"agent.env has a new {', '.join(changed)}, which its {n} copies would lack. "
                    "Give the agent a function that makes the changed environment."
                )
            n = 1
        if n > 1 and (envs := _vector_version(self.source, n)):
            return VectorCopies(envs, world.n_actions, rng)
        self.envs += [Adapter(self.source).env for _ in range(len(self.envs), n)]
        return Copies(self.envs[:n], rng)


def members(env: gymnasium.Env) -> Iterator[tuple[str, Any]]:
    """Yield the data that an environment and its classes hold, but for Gymnasium's own."""
    found = {name: x for kind in type(env).__mro__[::-1] for name, x in vars(kind).items()}
    found = {name: x for name, x in found.items() if not isroutine(x) and type(x) is not property}
    for name, value in (found | vars(env)).items():
        if not name.startswith(("__", "_abc", "_cached", "_np_random", "spec", "render_mode")):
            yield name, value


def attributes(env: gymnasium.Env) -> dict[str, Any]:
    """Digest each attribute of the environment, to notice later changes."""
    return {name: _digest(value) for name, value in members(env.unwrapped)}


def changes(env: gymnasium.Env, before: dict[str, Any], source: Any) -> list[str]:
    """Name the attributes that differ from `before`, but for those that mere play changes."""
    changed = {key for key, digest in attributes(env).items() if before.get(key) != digest}
    if changed:
        world, rng = Adapter(source, seed=0), np.random.default_rng(0)
        fresh = attributes(world.env)
        for _ in range(5):
            world.reset()
            for _ in range(200):
                allowed = np.ones(world.n_actions) if world.allowed is None else world.allowed
                if any(world.step(rng.choice(np.flatnonzero(allowed)))[2:]):
                    break
            changed -= {key for key, x in attributes(world.env).items() if fresh.get(key) != x}
            if not changed:
                break
    return sorted(changed)


def _digest(value: Any) -> Any:
    if isinstance(value, Dynamics):  # it cannot be changed, but it caches what it derives
        value = value.table, value.start, value.cut_off, value.time_limit
    try:
        return (
            repr(value) if isinstance(value, int | float | gymnasium.Space) else joblib.hash(value)
        )
    except Exception:  # a window, a file, a lambda
        return type(value)


def _seen_by(world: Adapter, observation: Any) -> tuple[np.ndarray, np.ndarray]:
    allowed = np.ones(world.n_actions, dtype=bool) if world.allowed is None else world.allowed
    return world.states.vector(observation), allowed


def _vector_version(source: Any, n: int) -> VectorEnv | None:
    """Return an id's vector version, if it is known to be that world and to need no adapter."""
    spec = gymnasium.registry.get(source) if isinstance(source, str) else None
    if (
        spec
        and (spec.entry_point, spec.vector_entry_point) in TWINS
        and not spec.additional_wrappers
    ):
        return gymnasium.make_vec(source, num_envs=n)
    return None
