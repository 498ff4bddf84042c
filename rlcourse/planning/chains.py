"""The values of a Markov chain with rewards: what is left of an MDP once the policy is fixed."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from rlcourse._compiled import interruptible
from rlcourse.model import FiniteMDP, graph
from rlcourse.planning.solution import ROUNDING

SMALL = 300  # states; up to here a dense solve is the quickest


class NoValueError(ValueError):
    """At gamma = 1 the total reward has no finite value."""


class Chain(NamedTuple):
    P: sparse.csr_array  # [s, next]: the probability of going there and carrying on
    r: np.ndarray  # [s]: the expected reward of the step from s
    can_end: np.ndarray  # [s]: whether that step can end the episode

    @classmethod
    def of(cls, mdp: FiniteMDP, pi: np.ndarray) -> "Chain":
        """Follow the action probabilities pi[s, a]. A row of zeros stops there."""
        can_end = (mdp.can_end & (pi > 0)).any(axis=1) | ~pi.any(axis=1)
        r = (pi * mdp.expected_reward).sum(axis=1)
        r[np.abs(r) < 1e-15 * (pi * np.abs(mdp.expected_reward)).sum(axis=1)] = 0  # a fair mix
        return cls(graph.between_states(mdp.transition_matrix, pi), r, can_end)

    def recurrent_classes(self) -> np.ndarray:
        """Number the sets of states that the chain enters and never leaves; -1 elsewhere."""
        _, label = csgraph.connected_components(self.P, connection="strong")
        s, s_next = self.P.nonzero()
        leaky = np.union1d(label[s[label[s] != label[s_next]]], label[self.can_end])
        return np.where(np.isin(label, leaky), -1, label)

    def leads_to(self, states: np.ndarray) -> np.ndarray:
        """Mark the states from which the chain can get to the marked ones."""
        return graph.reached(self.P.T, states)


def solve(P: sparse.csr_array, r: np.ndarray) -> np.ndarray:
    """Solve V = r + P V, where P already holds any discount."""
    if len(r) <= SMALL:
        return np.linalg.solve(np.eye(len(r)) - P.toarray(), r)
    A = sparse.eye_array(len(r), format="csr") - P
    # Where states mix quickly, elimination fills the matrix but an iterative solver needs few
    # steps. In a maze it is the other way round.
    with np.errstate(all="ignore"):
        V, _ = linalg.bicgstab(A, r, rtol=1e-15, maxiter=150)
        if np.abs(A @ V - r).max() <= 1e-14 * min(np.abs(V).max(), 1e4 * np.abs(r).max()):
            return V
    return interruptible(lambda: linalg.splu(A.tocsc(), permc_spec="MMD_AT_PLUS_A").solve(r))


def total_reward(mdp: FiniteMDP, chain: Chain) -> np.ndarray:
    """Return V at gamma = 1: 0 in a loop that pays nothing, -inf on the way to one that loses."""
    loop = chain.recurrent_classes()
    looping = loop >= 0
    paying = looping & np.isin(loop, loop[chain.r != 0])
    if (chain.r[paying] > 0).any():
        _refuse_unless_losing(chain, np.where(paying, loop, -1), mdp)
    lost = chain.leads_to(paying)
    V = np.where(lost, -np.inf, 0.0)
    passing = ~lost & ~looping
    V[passing] = solve(chain.P[passing][:, passing], chain.r[passing])
    return V


def _refuse_unless_losing(chain: Chain, loop: np.ndarray, mdp: FiniteMDP) -> None:
    """Add up the rewards of one lap of each loop, from its first state back to that state."""
    states = np.flatnonzero(loop >= 0)
    _, homes = np.unique(loop[states], return_index=True)
    away = ~np.isin(np.arange(len(states)), homes)
    P = sparse.csr_array(chain.P[states][:, states] @ sparse.diags_array(away, dtype=float))
    lap, size = (solve(P, r)[homes] for r in (chain.r[states], np.abs(chain.r[states])))
    worst = np.argmax(lap / size)
    if lap[worst] > ROUNDING * size[worst]:
        raise endless_gain(mdp, states[homes[worst]])
    if lap[worst] >= -ROUNDING * size[worst]:
        raise unsettled_total(mdp, states[homes[worst]])


def endless_gain(mdp: FiniteMDP, s: int) -> NoValueError:
    return NoValueError(
        f"With gamma = 1 the value is infinite: from state {mdp.state_names[s]} an episode that "
        "never ends collects reward for ever. Use gamma < 1, or make that state terminal."
    )


def unsettled_total(mdp: FiniteMDP, s: int) -> NoValueError:
    return NoValueError(
        f"With gamma = 1 there is no value: state {mdp.state_names[s]} is on a loop that never "
        "ends, whose gains and losses cancel, so the total never settles. Use gamma < 1."
    )


def refuse_lost_start(mdp: FiniteMDP, lost: np.ndarray, who: str) -> None:
    """Raise if an episode can start in a state that is worth -inf."""
    if (starts := np.flatnonzero(lost & (mdp.start > 0))).size:
        raise NoValueError(
            f"With gamma = 1 the value of start state {mdp.state_names[starts[0]]} is -inf: "
            f"{who} can fall into a loop that never ends and loses reward for ever. "
            "Use gamma < 1, or give it a way to the end."
        )
