"""How good is a given policy?"""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from rlcourse import _policies, _settings
from rlcourse._compiled import stoppable
from rlcourse.model import FiniteMDP
from rlcourse.model.outcomes import SUM_TOLERANCE
from rlcourse.model.sources import as_numbers
from rlcourse.model.spaces import States
from rlcourse.planning import chains
from rlcourse.planning.backups import q_from_v
from rlcourse.planning.solution import Solution, check_model

MAX_HORIZON = 1_000_000
INPUTS_AT_ONCE = 4_000_000  # one-hot rows for all the states together might not fit in memory


@stoppable
def evaluate_policy(mdp: FiniteMDP, policy: Any, *, gamma: float) -> np.ndarray:
    """Return V of a policy, given as actions [s] or probabilities [s, a], by one linear solve.

    An agent or a tabular result stands for its greedy policy over the allowed actions.
    """
    check_model(mdp)
    gamma = _settings.fraction("gamma", gamma)
    chain = chains.Chain.of(mdp, as_probabilities(mdp, policy))
    if gamma < 1:
        return chain.values(gamma)
    V = chains.total_reward(mdp, chain)
    chains.refuse_lost_start(mdp, np.isinf(V), "this policy")
    return V


def value_within(
    mdp: FiniteMDP, steps: int, *, policy: Any = None, gamma: float = 1.0
) -> np.ndarray:
    """Return the expected return [s] of the next `steps` steps, under a policy or an agent.

    Without a policy it is the most that anyone can expect, even by watching the clock.
    """
    check_model(mdp)
    gamma, steps = _settings.fraction("gamma", gamma), _settings.count("steps", steps, least=0)
    if steps > MAX_HORIZON:
        raise ValueError(f"steps is {steps:,}, but the limit is {MAX_HORIZON:,}.")
    chain = None if policy is None else chains.Chain.of(mdp, as_probabilities(mdp, policy))
    V = np.zeros(mdp.n_states)
    for _ in range(steps):
        if chain is None:
            V = q_from_v(mdp, V, gamma=gamma).max(axis=1)
        else:
            V = chain.r + gamma * (chain.P @ V)
    return V


def greedy_policy(mdp: FiniteMDP, agent: Any) -> np.ndarray:
    """Return the action [s] that an agent takes, if need be showing it each state one-hot."""
    states = States(Discrete(mdp.n_states))
    actions = Discrete(mdp.n_actions, start=getattr(agent, "first_action", 0))
    one_hot = _policies.needs_flattening(agent, states.space, actions)
    at_once = INPUTS_AT_ONCE // (1 if hasattr(agent, "Q") else mdp.n_states)
    policy = np.zeros(mdp.n_states, dtype=int)
    acting = np.flatnonzero(~mdp.terminal)
    for s in np.split(acting, range(at_once, len(acting), at_once)):
        Q = agent.q_values(states.vectors(s) if one_hot else s)
        policy[s] = _policies.greedy(Q, mdp.allowed[s])
    return policy


def as_probabilities(mdp: FiniteMDP, policy: Any) -> np.ndarray:
    """Return a checked pi[s, a]. What a policy says of terminal states is ignored."""
    if hasattr(policy, "q_values"):
        policy = greedy_policy(mdp, policy)
    given = as_numbers("The policy", policy.policy if isinstance(policy, Solution) else policy)
    if given.shape == (mdp.n_states,):
        pi = (given[:, np.newaxis] == np.arange(mdp.n_actions)).astype(float)
        problem = f"must be an action from 0 to {mdp.n_actions - 1}"
    elif given.shape == mdp.allowed.shape:
        pi, problem = given.astype(float), "must be probabilities that sum to 1"
    else:
        raise ValueError(
            f"A policy is one action per state, of shape ({mdp.n_states},), or probabilities of "
            f"shape {mdp.allowed.shape}; this one has shape {given.shape}."
        )
    pi[mdp.terminal] = 0
    total = pi.sum(axis=1)
    sound = mdp.terminal | ((pi >= 0).all(axis=1) & (np.abs(total - 1) <= SUM_TOLERANCE))
    if not sound.all():
        s = sound.argmin()
        raise ValueError(f"The policy in state {s} is {given[s]}, but it {problem}.")
    if (forbidden := np.argwhere((pi > 0) & ~mdp.allowed)).size:
        s, a = forbidden[0]
        raise ValueError(f"The policy takes action {a} in state {s}, where it is not allowed.")
    return pi / np.where(mdp.terminal, 1, total)[:, np.newaxis]
