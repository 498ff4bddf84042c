"""The loop of policy iteration: evaluate, improve, and stop when nothing changes."""

import numpy as np

from rlcourse.model import FiniteMDP
from rlcourse.planning import chains
from rlcourse.planning.backups import q_from_v
from rlcourse.planning.solution import noise

REST = -1  # in a policy: collect nothing from here on
MAX_ROUNDS = 10_000


def chain_of(mdp: FiniteMDP, policy: np.ndarray) -> chains.Chain:
    """Return the chain of one action per state."""
    return chains.Chain.of(mdp, (policy[:, np.newaxis] == np.arange(mdp.n_actions)) & mdp.allowed)


def improve(
    mdp: FiniteMDP, policy: np.ndarray, gamma: float, usable: np.ndarray, may_rest: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return (V, policy, rounds), choosing among `usable[s, a]` and, where marked, resting.

    At gamma = 1 the first policy must be sure to end or to rest.
    """
    states = np.arange(mdp.n_states)
    for rounds in range(1, MAX_ROUNDS + 1):
        chain = chain_of(mdp, policy)
        # An improvement gives up a sure end only for a loop that gains on every lap.
        if gamma == 1 and (loop := chain.recurrent_classes()).max() >= 0:
            raise chains.endless_gain(mdp, int(loop.argmax()))
        V = chains.solve(gamma * chain.P, chain.r)

        Q = np.where(usable, q_from_v(mdp, V, gamma=gamma), -np.inf)
        Q = np.column_stack([Q, np.where(may_rest, 0, -np.inf)])  # REST indexes this last column
        # Only a real gain changes the action; swapping tied actions could go on for ever.
        better = Q.max(axis=1) > Q[states, policy] + noise(mdp, V)
        if not better.any():
            return V, policy, rounds
        policy = np.where(better, Q.argmax(axis=1), policy)
        policy[policy == mdp.n_actions] = REST
    raise RuntimeError(f"Policy iteration did not converge in {MAX_ROUNDS:,} rounds.")
