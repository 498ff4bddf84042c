"""The Bellman backup, for all states at once and as compiled sweeps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import _settings
from rlcourse._compiled import jit
from rlcourse.model import FiniteMDP


def q_from_v(mdp: FiniteMDP, V: ArrayLike, *, gamma: float) -> np.ndarray:
    """Look one step ahead: Q(s, a) = r(s, a) + gamma * sum of P(s' | s, a) * V(s').

    Q is -inf for an action that is not allowed, and 0 throughout a terminal state.
    """
    gamma, V = _settings.fraction("gamma", gamma), np.asarray(V, dtype=float)
    if V.shape != (mdp.n_states,):
        raise ValueError(f"V must hold one value for each of {mdp.n_states} states: {V.shape}.")
    Q = (mdp.transition_matrix @ (gamma * V)).reshape(mdp.allowed.shape)
    Q += mdp.expected_reward
    Q[~mdp.allowed] = -np.inf
    Q[mdp.terminal] = 0
    return Q


class Rows(NamedTuple):
    """A model as the plain arrays that compiled code can read."""

    r: np.ndarray  # [s, a]; -inf where not allowed
    offsets: np.ndarray  # the successors of (s, a) start at offsets[s * n_actions + a]
    s_next: np.ndarray
    p: np.ndarray

    @classmethod
    def of(cls, mdp: FiniteMDP) -> "Rows":
        P, r = mdp.transition_matrix, np.where(mdp.allowed, mdp.expected_reward, -np.inf)
        r[mdp.terminal] = 0
        # Unsigned indices spare the compiled loop a test for negative ones.
        offsets, s_next = (
            i.astype(np.int32, copy=False).view(np.uint32) for i in (P.indptr, P.indices)
        )
        return cls(r, offsets, s_next, P.data)


@jit
def sweep(
    rows: Rows, gamma: float, V: np.ndarray, V_new: np.ndarray, backwards: bool, greedy: np.ndarray
) -> float:
    """Back up every state from V into V_new, note its best action, and return the largest change.

    Pass the same array twice for an in-place sweep.
    """
    r, offsets, s_next, p = rows
    n_states, n_actions = r.shape
    delta = 0.0
    for i in range(n_states):
        s = n_states - 1 - i if backwards else i
        best, best_action = -np.inf, 0
        for a in range(n_actions):
            expected = 0.0
            for k in range(offsets[s * n_actions + a], offsets[s * n_actions + a + 1]):
                expected += p[k] * V[s_next[k]]
            q = r[s, a] + gamma * expected
            if q > best:
                best, best_action = q, a
        if best != V[s]:  # two values of -inf have no difference to take
            delta = max(delta, abs(best - V[s]))
        V_new[s], greedy[s] = best, best_action
    return delta


@jit
def policy_sweeps(rows: Rows, gamma: float, V: np.ndarray, policy: np.ndarray, pairs: int) -> None:
    """Back up one action per state, in place, in `pairs` of a forward and a backward sweep."""
    r, offsets, s_next, p = rows
    n_states, n_actions = r.shape
    for _ in range(pairs):
        for i in range(n_states):
            # Each backup waits for its neighbour's, so the processor has room for both at once.
            for s in (np.uint32(i), np.uint32(n_states - 1 - i)):
                pair, expected = np.uint32(s * n_actions + policy[s]), 0.0
                for k in range(offsets[pair], offsets[pair + 1]):
                    expected += p[k] * V[s_next[k]]
                V[s] = r.flat[pair] + gamma * expected
