"""The one place where a learner meets an environment."""

import math
import re
from numbers import Real
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.toy_text import TaxiEnv

from rlcourse.model.dynamics import Dynamics
from rlcourse.model.env import MDPEnv
from rlcourse.model.live import as_env, count_actions, layers, time_limit
from rlcourse.model.seeding import SeedWatch
from rlcourse.model.spaces import States

RESET_FORM = "reset(self, *, seed=None, options=None) must return (observation, info), info a dict"
STEP_FORM = (
    "step(action) must return five values: (observation, reward, terminated, truncated, info), "
    "info a dict. The old `done` does not tell termination from truncation"
)
WATCHED_RESETS, WATCHED_STEPS = 2, 5


class Adapter:
    """Steps a model, an id, a factory or an environment by columns 0..n_actions-1.

    `allowed[a]` marks the actions of the present state, or is None if no mask binds.
    `mdp` is the FiniteMDP whose states and actions these are, if there is one.
    The seed goes to the first `reset` only: seeding again would repeat one episode.
    """

    def __init__(self, source: Any, *, seed: int | None = None) -> None:
        source = source() if callable(source) else source
        self.env = env = MDPEnv(source) if isinstance(source, Dynamics) else as_env(source)
        self.n_actions, self.time_limit = count_actions(env), time_limit(env)
        self.first_action = int(env.action_space.start)  # type: ignore[attr-defined]
        self.states = States(env.observation_space)
        self.allowed: np.ndarray | None = None
        inner = env.unwrapped
        self._same_actions = env.action_space is inner.action_space
        same = self._same_actions and env.observation_space is inner.observation_space
        self.mdp: Any = inner.mdp if same and isinstance(inner, MDPEnv) else None
        # Taxi's mask is advice: its masked actions are allowed, cost reward, and are in its table.
        self._mask_binds = not isinstance(inner, TaxiEnv) and not _renumbers_actions(env)
        self._seed, self._watch = seed, SeedWatch(env)
        self._resets_to_watch = 0 if seed is None else WATCHED_RESETS
        self._steps_to_watch = 0 if seed is None else WATCHED_STEPS

    def reset(self) -> Any:
        """Begin an episode and return its first observation."""
        seed, self._seed = self._seed, None
        if seed is not None:
            self.env.observation_space.seed(seed + 2)  # some environments draw their start from it
            self.env.action_space.seed(seed + 1)
        try:
            if self._resets_to_watch:
                self._resets_to_watch -= 1
                result = self._watch(self.env.reset, seed=seed)
            else:
                result = self.env.reset(seed=seed)
        except (AssertionError, TypeError, ValueError) as error:
            if re.search("unexpected keyword argument '(seed|options)'", str(error)):
                raise TypeError(f"{RESET_FORM}, but {error}.") from error
            _check_reset(self.env.unwrapped.reset())  # a wrapper may have tripped over it
            raise
        observation, info = _check_reset(result)
        self.allowed = self._mask(info) if self._mask_binds else None
        return observation

    def step(self, a: int) -> tuple[Any, float, bool, bool]:
        """Take the action in column a; return (observation, reward, terminated, truncated)."""
        action = self.first_action + int(a)
        try:
            if self._steps_to_watch:
                self._steps_to_watch -= 1
                observation, r, terminated, truncated, info = self._watch(self.env.step, action)
            else:
                observation, r, terminated, truncated, info = self.env.step(action)
        except ValueError as error:  # raised here, or in the first wrapper
            if "values to unpack (expected 5" in str(error):
                raise TypeError(f"{STEP_FORM}.") from error
            raise
        if not (isinstance(r, (int, float)) and math.isfinite(r)):
            r = _reward(r)
        self.allowed = self._mask(info) if info and self._mask_binds else None
        return observation, float(r), bool(terminated), bool(truncated)

    def _mask(self, info: Any) -> np.ndarray | None:
        if not isinstance(info, dict):
            raise TypeError(f"{STEP_FORM}.")
        if (mask := info.get("action_mask")) is None:
            return None
        allowed = np.array(mask, dtype=bool)
        if allowed.shape == (self.n_actions,):
            return allowed if np.count_nonzero(allowed) else None  # after the end, none may be
        if self._same_actions:
            raise ValueError(f"action_mask must hold {self.n_actions} 0s and 1s, not {mask!r:.80}.")
        return None


def _renumbers_actions(env: gymnasium.Env) -> bool:
    """Say whether a wrapper gives other numbers to the actions that the inner mask is about."""
    return isinstance(env.unwrapped.action_space, gymnasium.spaces.Discrete) and any(
        isinstance(each, gymnasium.ActionWrapper) and each.action_space is not each.env.action_space
        for each in layers(env)
    )


def _check_reset(result: Any) -> tuple[Any, dict]:
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        raise TypeError(f"{RESET_FORM}, but it returned {result!r:.80}.")
    return result


def _reward(r: Any) -> float:
    """Accept one finite number of any type, alone or in an array."""
    values = np.ravel(r)
    if values.size != 1 or not isinstance(values.item(), Real) or not math.isfinite(values[0]):
        raise ValueError(f"The environment paid a reward of {r}; it must be one finite number.")
    return float(values[0])
