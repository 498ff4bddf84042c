"""Read the model out of a Gymnasium environment, once it is clear that the model is true."""

import copy
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from rlcourse.model import trial
from rlcourse.model.adapter import Adapter
from rlcourse.model.dynamics import Dynamics
from rlcourse.model.env import MDPEnv
from rlcourse.model.layout import GridLayout
from rlcourse.model.live import as_env, count_actions, layers, time_limit

# These draw every step from their table, and every start from their start distribution.
DRIVEN_BY_TABLE = (CliffWalkingEnv, FrozenLakeEnv, TaxiEnv, MDPEnv)
# Wrappers that only watch or cut episodes short, and so leave P true.
WATCHERS = (
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.HumanRendering,
)
STILL_LEARNABLE = "The learners in rlcourse.tabular still run on the live environment."
ON_TRUST = "To take a table on trust, call FiniteMDP.from_transitions(P, start=...)."


def read_env(env: Any, build: Callable[..., Dynamics]) -> Any:
    """Return the environment's model, made by `build(P, **details)`."""
    env = as_env(env)
    n_actions, inner = count_actions(env), env.unwrapped
    _refuse_changes(env)
    if isinstance(inner, MDPEnv):
        own = copy.copy(inner.mdp)
        own.time_limit = time_limit(env)
        return own
    if not hasattr(inner, "P"):
        raise ValueError(f"{type(inner).__name__} has no transition table P. {STILL_LEARNABLE}")
    if getattr(inner, "fickle_passenger", False):
        raise ValueError(
            "With fickle_passenger=True the passenger may change destination, which Taxi's table "
            f"P leaves out, so P is not its true dynamics. {STILL_LEARNABLE}"
        )
    start = getattr(inner, "initial_state_distrib", None)
    mdp = build(inner.P, start=start, time_limit=time_limit(env), **_drawing(inner))
    spaces = gymnasium.spaces.Discrete(mdp.n_states), gymnasium.spaces.Discrete(mdp.n_actions)
    if (env.observation_space, env.action_space) != spaces:
        raise ValueError(
            f"P has {mdp.n_states} states and {mdp.n_actions} actions, numbered from 0, but the "
            f"environment has {env.observation_space} and {n_actions} actions. {STILL_LEARNABLE}"
        )
    if any(_inherits(inner, base, "reset") for base in DRIVEN_BY_TABLE):
        return mdp
    twin = copy.deepcopy(inner)  # leave the user's episode and random numbers alone
    twin.render_mode = None
    world = Adapter(twin, seed=0)
    try:
        start = trial.starts(world, None if start is None else mdp.start)
        mdp = build(inner.P, start=start, **_drawing(inner))
        mdp.time_limit = min(filter(None, [trial.steps(world, mdp), time_limit(env)]), default=None)
    except trial.UntrueError as evidence:
        raise ValueError(
            f"A trial does not bear out P as this environment's true dynamics: {evidence}. "
            f"{ON_TRUST} {STILL_LEARNABLE}"
        ) from None
    return mdp


def _refuse_changes(env: gymnasium.Env) -> None:
    *outer, inner = layers(env)
    for wrapper in outer:
        only_adds = _inherits(wrapper, gymnasium.Wrapper, "step", "reset")
        if type(wrapper) not in WATCHERS and not only_adds:
            raise ValueError(
                f"The wrapper {type(wrapper).__name__} may change rewards, actions or "
                f"observations, and the table P inside it would not show that. {STILL_LEARNABLE}"
            )
    for base in DRIVEN_BY_TABLE:
        methods = ("step", "reset") if base is MDPEnv else ("step",)
        if isinstance(inner, base) and not _inherits(inner, base, *methods):
            raise ValueError(
                f"{type(inner).__name__} overrides {' or '.join(methods)}, so the table of "
                f"{base.__name__} need not be its true dynamics. {ON_TRUST} {STILL_LEARNABLE}"
            )


def _inherits(env: gymnasium.Env, base: type, *methods: str) -> bool:
    return all(getattr(getattr(env, m), "__func__", None) is getattr(base, m) for m in methods)


def _drawing(env: gymnasium.Env) -> dict[str, Any]:
    """Return the layout and action names of Gymnasium's own worlds."""
    if isinstance(env, FrozenLakeEnv):
        cells = np.asarray(env.desc).astype(str)
        cells[cells == "F"] = "."
        return {"layout": GridLayout(cells), "action_names": ("left", "down", "right", "up")}
    if isinstance(env, CliffWalkingEnv):
        cells = np.full(env.shape, ".")
        cells[-1] = ["S", *"C" * (env.shape[1] - 2), "G"]
        return {"layout": GridLayout(cells), "action_names": ("up", "right", "down", "left")}
    if isinstance(env, TaxiEnv):
        return {"action_names": ("south", "north", "east", "west", "pick up", "drop off")}
    return {}
