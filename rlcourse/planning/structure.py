"""Where an agent can stay for ever, and where it can be sure to finish."""

import numpy as np
from scipy.sparse import csgraph

from rlcourse._compiled import jit
from rlcourse.model import FiniteMDP, graph


def risks(mdp: FiniteMDP, states: np.ndarray) -> np.ndarray:
    """Mark the pairs [s, a] that can lead into one of the marked states."""
    return (mdp.transition_matrix @ states.astype(float) > 0).reshape(mdp.allowed.shape)


def closed_pairs(mdp: FiniteMDP, pairs: np.ndarray, spared: np.ndarray | None = None) -> np.ndarray:
    """Keep the pairs [s, a] that always lead to a state with another kept pair, or a spared one."""
    into, kept = mdp.transition_matrix.tocsc(), pairs.copy()
    choices = kept.sum(axis=1) + (0 if spared is None else spared)
    _drop_dead_ends(into.indptr, into.indices, kept.reshape(-1), choices)
    return kept


@jit
def _drop_dead_ends(
    offsets: np.ndarray, pair_into: np.ndarray, kept: np.ndarray, choices: np.ndarray
) -> None:
    n_actions = len(kept) // len(choices)
    dead_ends = list(np.flatnonzero(choices == 0))
    while dead_ends:
        dead = dead_ends.pop()
        for pair in pair_into[offsets[dead] : offsets[dead + 1]]:
            if kept[pair]:
                kept[pair] = False
                s = pair // n_actions
                choices[s] -= 1
                if choices[s] == 0:
                    dead_ends.append(s)


def repeatable(mdp: FiniteMDP, pairs: np.ndarray) -> np.ndarray:
    """Keep the pairs that one episode can take again and again, using only such pairs."""
    pair, s_next = mdp.transition_matrix.nonzero()
    pairs = pairs & ~mdp.can_end
    while True:
        pairs = closed_pairs(mdp, pairs)
        moves = graph.between_states(mdp.transition_matrix, pairs)
        _, region = csgraph.connected_components(moves, connection="strong")
        one_way = pair[region[pair // mdp.n_actions] != region[s_next]]
        if not pairs.flat[one_way].any():
            return pairs
        pairs.flat[one_way] = False


def steps_to_finish(mdp: FiniteMDP, pairs: np.ndarray, done: np.ndarray) -> np.ndarray:
    """Count the fewest steps, with luck, to a `done` state or to a pair that can end."""
    moves = graph.between_states(mdp.transition_matrix, pairs)
    return graph.steps_from(moves.T, done | (pairs & mdp.can_end).any(axis=1))


def safe_pairs(mdp: FiniteMDP, done: np.ndarray) -> np.ndarray:
    """Mark the pairs after which the agent can still be sure to end, or to reach a `done` state."""
    pairs = mdp.allowed.copy()
    while True:
        trapped = np.isinf(steps_to_finish(mdp, pairs, done))
        if not pairs[trapped].any():
            return pairs
        pairs[trapped] = False
        pairs = closed_pairs(mdp, pairs, spared=done)


def proper_policy(mdp: FiniteMDP, pairs: np.ndarray, done: np.ndarray) -> np.ndarray:
    """Choose in each state the marked action most likely to come a step nearer to finishing."""
    steps, P = steps_to_finish(mdp, pairs, done), mdp.transition_matrix
    pair = np.repeat(np.arange(P.shape[0]), np.diff(P.indptr))
    nearer = steps[P.indices] < steps[pair // mdp.n_actions]
    chance = np.bincount(pair, P.data * nearer, minlength=P.shape[0]).reshape(pairs.shape)
    ending = np.maximum(1 - P.sum(axis=1), 1e-300).reshape(pairs.shape)
    return np.where(pairs, chance + ending * mdp.can_end, -1).argmax(axis=1)
