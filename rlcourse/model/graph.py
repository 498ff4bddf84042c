"""Questions about what can happen at all, whatever its probability."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph


def between_states(transition_matrix: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """Return P[s, next] = sum over a of weights[s, a] * P[s, a, next]."""
    n_states, n_actions = weights.shape
    pairs = np.flatnonzero(weights)
    entries = (weights.ravel()[pairs].astype(float), (pairs // n_actions, pairs))
    return sparse.csr_array(entries, shape=(n_states, weights.size)) @ transition_matrix


def steps_from(moves: sparse.sparray, sources: np.ndarray) -> np.ndarray:
    """Count the fewest moves from any marked state to each state; inf if there is no way."""
    if not sources.any():
        return np.full(len(sources), np.inf)
    edges = sparse.csr_array(moves > 0)
    return csgraph.dijkstra(edges, indices=np.flatnonzero(sources), unweighted=True, min_only=True)


def reached(moves: sparse.sparray, sources: np.ndarray) -> np.ndarray:
    """Mark the states to which the moves lead from the marked ones, those included."""
    return np.isfinite(steps_from(moves, sources))
