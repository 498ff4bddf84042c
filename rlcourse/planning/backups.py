"""The Bellman backup, and the textbook's sweeps of it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import _settings
from rlcourse._compiled import jit
from rlcourse.model import FiniteMDP
from rlcourse.planning.rows import Rows, backup, rows_of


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


@jit
def sweep(rows: Rows, gamma: float, V: np.ndarray, V_new: np.ndarray) -> float:
    """Back up every state from V into V_new, and return the largest change."""
    delta = 0.0
    for s in range(len(V)):
        best = -np.inf
        for i in rows_of(rows, s):
            best = max(best, backup(rows, i, gamma, V))
        delta = max(delta, abs(best - V[s]))
        V_new[s] = best
    return delta


def sweeps_from_zero(rows: Rows, gamma: float, order: str) -> Iterator[tuple[np.ndarray, float]]:
    """Yield V and its largest change, sweep after sweep, "in_place" or with a "two_array"."""
    V = np.zeros(len(rows.first) - 1)
    while True:
        V_old, V = V, V if order == "in_place" else np.empty_like(V)
        yield V, sweep(rows, gamma, V_old, V)
