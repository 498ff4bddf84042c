"""The values of a Markov chain with rewards: what is left of an MDP once the policy is fixed."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rlcourse.model import FiniteMDP, graph
from rlcourse.planning.fast.linear import Solver
from rlcourse.planning.rows import Rows
from rlcourse.planning.solution import ROUNDING, Work


class NoValueError(ValueError):
    """At gamma = 1 the total reward has no finite value."""


class Chain(NamedTuple):
    P: sparse.csr_array  # [s, next]: the probability of going there and carrying on
    r: np.ndarray  # [s]: the expected reward of the step from s
    end: np.ndarray  # [s]: the probability that it ends the episode

    @classmethod
    def of(cls, mdp: FiniteMDP, pi: np.ndarray) -> "Chain":
        """Follow the action probabilities pi[s, a]. A row of zeros stops there."""
        end = (pi * mdp.end_probability).sum(axis=1) + ~pi.any(axis=1)
        r = (pi * mdp.expected_reward).sum(axis=1)
        r[np.abs(r) < 1e-15 * (pi * np.abs(mdp.expected_reward)).sum(axis=1)] = 0  # a fair mix
        return cls(graph.between_states(mdp.transition_matrix, pi), r, end)

    def values(self, gamma: float) -> np.ndarray:
        """Solve V = r + gamma * P V. At gamma = 1 the chain must be sure to end."""
        P, s = self.P, np.arange(len(self.r) + 1, dtype="u4")
        entries = P.indptr[:-1], P.indptr[1:], P.indices, P.data
        solver = Solver(Rows.made(s, s[:-1], self.r, self.end, *entries), gamma, Work())
        solver.take(s[:-1])
        return np.add(*solver.evaluate(np.zeros(len(self.r)))) if len(self.r) else self.r

    def until(self, states: np.ndarray) -> "Chain":
        """Return the chain that ends on entering one of the marked states."""
        P = sparse.csr_array(self.P @ sparse.diags_array(~states, dtype=float))
        return Chain(P, self.r, self.end + self.P @ states)

    def among(self, states: np.ndarray) -> "Chain":
        """Return the part of the chain in the marked states, which ends on leaving them."""
        return Chain(
            self.P[states][:, states], self.r[states], (self.end + self.P @ ~states)[states]
        )

    def recurrent_classes(self) -> np.ndarray:
        """Number the sets of states that the chain enters and never leaves; -1 elsewhere."""
        _, label = csgraph.connected_components(self.P, connection="strong")
        s, s_next = self.P.nonzero()
        leaky = np.union1d(label[s[label[s] != label[s_next]]], label[self.end > 0])
        return np.where(np.isin(label, leaky), -1, label)

    def leads_to(self, states: np.ndarray) -> np.ndarray:
        """Mark the states from which the chain can get to the marked ones."""
        return graph.reached(self.P.T, states)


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
    V[passing] = chain.among(passing).values(1.0)
    return V


def _refuse_unless_losing(chain: Chain, loop: np.ndarray, mdp: FiniteMDP) -> None:
    """Add up the rewards of one lap of each loop, from its first state back to that state."""
    states = np.flatnonzero(loop >= 0)
    _, homes = np.unique(loop[states], return_index=True)
    laps = chain.among(loop >= 0).until(np.isin(np.arange(len(states)), homes))
    lap, size = (laps._replace(r=r).values(1.0)[homes] for r in (laps.r, np.abs(laps.r)))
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
