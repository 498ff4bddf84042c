"""Helpers for building the families of models."""

import numpy as np
from scipy import special

from rlcourse import FiniteMDP
from rlcourse.model.outcomes import Outcomes

STEPS = np.array([[-1, 0, 1, 0], [0, 1, 0, -1]])  # of the row and the column, for four moves


def from_columns(s_next, p, r, terminated=False, allowed=True):
    """Build a model from arrays that broadcast to [s, a, outcome]."""
    s_next, p, r, terminated, allowed = np.broadcast_arrays(s_next, p, r, terminated, allowed)
    kept = allowed & (p > 0)
    first = np.concatenate([[0], kept.sum(axis=2).cumsum()])
    return FiniteMDP(
        Outcomes(first, p[kept], s_next[kept], r[kept], terminated[kept]), *p.shape[:2]
    )


def shuffled(mdp):
    """The same problem with its states numbered at random."""
    first, p, s_next, r, terminated = mdp.table
    old = np.random.default_rng(0).permutation(mdp.n_states)
    pairs = (old[:, np.newaxis] * mdp.n_actions + np.arange(mdp.n_actions)).ravel()
    sizes = np.diff(first)[pairs]
    new_first = np.concatenate([[0], sizes.cumsum()])
    k = np.arange(len(p)) + np.repeat(first[pairs] - new_first[:-1], sizes)
    table = Outcomes(new_first, p[k], np.argsort(old)[s_next[k]], r[k], terminated[k])
    return FiniteMDP(table, mdp.n_states, mdp.n_actions)


def axes(shape, actions, outcomes):
    """Each coordinate of a box of states, the actions and the outcomes, as [s, a, outcome]."""
    _, a, outcome = np.ix_([0], actions, outcomes)
    return *np.indices(shape).reshape(len(shape), -1, 1, 1), a, outcome


def nearest_state(shape, *coordinates):
    """The number of the state of a box that is nearest to a point."""
    return np.ravel_multi_index([np.rint(c).astype(int) for c in coordinates], shape, mode="clip")


def bell(points, mean, spread):
    """Normal weights on the points of the last axis, scaled to sum to one."""
    return special.softmax(-0.5 * ((points - mean) / spread) ** 2, axis=-1)


def chance_that(happens, p):
    """The probability that an event of probability p happens, or that it does not."""
    return np.where(happens, p, 1 - p)
