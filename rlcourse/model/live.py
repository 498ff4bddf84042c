"""Accept a live environment from a user, and say plainly when it is not one."""

from typing import Any

import gymnasium
from gymnasium.wrappers import TimeLimit

from rlcourse.model.env import MDPEnv


def as_env(env: Any) -> gymnasium.Env:
    """Return the Gymnasium environment that was given, or make it from its id."""
    if isinstance(env, str):
        return gymnasium.make(env)
    if isinstance(env, gymnasium.Env):
        return env
    if any(cls.__module__.split(".")[0] == "gym" for cls in type(env).__mro__):
        raise TypeError(
            "This environment is from the old `gym` package, whose step() does not tell "
            "termination from truncation. Make it with `gymnasium` instead."
        )
    raise TypeError(
        f"Expected one Gymnasium environment (a gymnasium.Env, not an old `gym` one or a vector "
        f"of them) or its id, but got {type(env).__name__}."
    )


def count_actions(env: gymnasium.Env) -> int:
    """Return the number of actions, which must be a finite list."""
    if not isinstance(env.action_space, gymnasium.spaces.Discrete):
        raise ValueError(
            f"The action space is {env.action_space}. Q-values need a Discrete list of actions "
            "to take the best of; continuous or combined actions have no such list."
        )
    return int(env.action_space.n)


def layers(env: gymnasium.Env) -> list[gymnasium.Env]:
    """List the wrappers from the outside in, and then the environment itself."""
    return [env, *layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def time_limit(env: gymnasium.Env) -> int | None:
    """Return the number of steps at which the environment truncates, if it is known to."""
    limits = [each._max_episode_steps for each in layers(env) if isinstance(each, TimeLimit)]
    if isinstance(env.unwrapped, MDPEnv) and env.unwrapped.mdp.time_limit:
        limits.append(env.unwrapped.mdp.time_limit)
    return min(limits, default=None)
