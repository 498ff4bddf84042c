"""Ask any kind of agent what it would do: ours, a table, or a Stable-Baselines3 model."""

from typing import Any

import numpy as np
from gymnasium import spaces


def is_baselines_model(policy: Any) -> bool:
    return hasattr(policy, "predict") and hasattr(policy, "observation_space")


def spaces_of(policy: Any) -> tuple[Any, Any]:
    """Return the observation and action spaces that a policy was made for; None if unknown."""
    owner = getattr(policy, "__self__", policy)  # `agent.act` stands for its agent
    if hasattr(owner, "first_action") and hasattr(owner, "states") and hasattr(owner, "Q"):
        n_states, n_actions = owner.Q.shape
        observations = owner.states.space if owner.states else spaces.Discrete(n_states)
        return observations, spaces.Discrete(n_actions, start=owner.first_action)
    if hasattr(owner, "q_values"):
        owner = getattr(owner, "env", None)
    elif not is_baselines_model(owner):
        return None, None
    return getattr(owner, "observation_space", None), getattr(owner, "action_space", None)


def another_world(policy: Any, this_one: str) -> ValueError:
    observations, actions = spaces_of(policy)
    return ValueError(
        f"This agent was made for another world, with observations {observations} and actions "
        f"{actions}. {this_one}"
    )


def needs_flattening(policy: Any, observations: spaces.Space, actions: spaces.Space) -> bool:
    """Say whether the agent learned behind FlattenObservation. Refuse one that does not fit."""
    own, own_actions = spaces_of(policy)
    if own is None:
        return False
    boxes = isinstance(own, spaces.Box) and isinstance(observations, spaces.Box)
    alike = own.shape == observations.shape if boxes else own == observations
    if own_actions != actions or not (alike or own == spaces.flatten_space(observations)):
        raise another_world(policy, f"This one has {observations} and {actions}.")
    return not alike


def greedy(Q: Any, allowed: np.ndarray) -> np.ndarray:
    """Return the first best column in each row of Q, among those allowed [n, actions]."""
    Q = np.asarray(Q, dtype=float)
    if Q.shape != allowed.shape:
        raise ValueError(
            f"The agent must give a Q-value for each observation and action, {allowed.shape}, but "
            f"it gave shape {Q.shape}. Was it made for another world?"
        )
    if np.isnan(Q).any():  # argmax would quietly pick the first NaN
        raise FloatingPointError("The agent's Q-values hold NaN: its training has diverged.")
    return np.where(allowed, np.nan_to_num(Q), -np.inf).argmax(axis=1)
