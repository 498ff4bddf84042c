"""Planning at gamma = 1, where the Bellman equation alone no longer fixes the answer.

A loop that pays nothing satisfies the equation at any value, and a loop that pays has no finite
value at all. So we first read the loops off the model's graph, and then run policy iteration
among the policies that are sure to end, or to rest in a loop that pays nothing.
"""

import numpy as np

from rlcourse.model import FiniteMDP
from rlcourse.planning import chains, structure
from rlcourse.planning.backups import q_from_v
from rlcourse.planning.improvement import rounds_from
from rlcourse.planning.rounding import TOO_LONG
from rlcourse.planning.rows import Rows
from rlcourse.planning.solution import Solution, Work, noise

REST = -1  # in a policy: collect nothing from here on


class Undiscounted:
    """The loops of a model. Building this raises if they leave the problem without an answer."""

    def __init__(self, mdp: FiniteMDP) -> None:
        self.mdp = mdp
        self.cancelling = _cancelling_states(mdp)
        self.free = structure.closed_pairs(
            mdp, mdp.allowed & ~mdp.can_end & (mdp.expected_reward == 0)
        )
        self.may_rest = self.free.any(axis=1) | mdp.terminal
        self.safe = structure.safe_pairs(mdp, self.may_rest)
        self.lost = ~self.safe.any(axis=1) & ~mdp.terminal
        self._refuse_cancelling(self.lost)
        chains.refuse_lost_start(mdp, self.lost, "whatever the agent does, it")

    def safe_rows(self) -> Rows:
        """Return the rows that keep clear of the lost states, which only rest."""
        return Rows.of(self.mdp, self.safe, self.mdp.terminal | self.lost)

    def solve(self, V_guess: np.ndarray, work: Work) -> Solution:
        """Return the exact solution. A good guess only saves rounds."""
        mdp, first_policy = self.mdp, self._finishing_policy(V_guess)
        may_rest = self.may_rest | self.lost
        V, sure, optimal = _improve(mdp, first_policy, self.safe, may_rest, work, is_finite=True)
        V[self.lost] = -np.inf
        self._refuse_cancelling(-noise(mdp, V) > V)
        Q = q_from_v(mdp, V, gamma=1)

        # A best action may only mark time, as walking into a wall does when steps are free.
        lowest = optimal.argmax(axis=1)
        chain = chain_of(mdp, lowest)
        idle = (chain.recurrent_classes() >= 0) & ((np.abs(V) > noise(mdp, V)) | (chain.r != 0))
        sure = np.where(sure == REST, self.free.argmax(axis=1), sure)
        policy = np.where(chain.leads_to(idle) & ~self.lost, sure, lowest)
        return Solution(V, Q, policy, optimal, work.sweeps, work.rounds)

    def _finishing_policy(self, V: np.ndarray) -> np.ndarray:
        """Return a policy that is sure to end or rest, and is greedy for V wherever it can be."""
        mdp = self.mdp
        Q = np.where(self.safe, q_from_v(mdp, V, gamma=1), -np.inf)
        greedy = _best_actions(mdp, Q, noise(mdp, V)) & self.safe
        done = self.lost | (self.may_rest & (Q.max(axis=1) <= 0))
        stuck = np.isinf(structure.steps_to_finish(mdp, greedy, done))
        done |= stuck & self.may_rest
        detour = structure.proper_policy(mdp, self.safe, done | ~stuck)
        policy = np.where(stuck, detour, structure.proper_policy(mdp, greedy, done))
        return np.where(done, REST, policy)

    def _refuse_cancelling(self, below_zero: np.ndarray) -> None:
        """Such a loop keeps returning to a total of 0, so it beats any value below that."""
        if (states := np.flatnonzero(self.cancelling & below_zero)).size:
            raise chains.unsettled_total(self.mdp, states[0])


def chain_of(mdp: FiniteMDP, policy: np.ndarray) -> chains.Chain:
    """Return the chain of one action per state."""
    return chains.Chain.of(mdp, (policy[:, np.newaxis] == np.arange(mdp.n_actions)) & mdp.allowed)


def _best_actions(mdp: FiniteMDP, Q: np.ndarray, slack: np.ndarray) -> np.ndarray:
    return mdp.allowed & ((Q.max(axis=1) - slack)[:, np.newaxis] <= Q)


def _improve(
    mdp: FiniteMDP,
    policy: np.ndarray,
    usable: np.ndarray,
    may_rest: np.ndarray,
    work: Work,
    is_finite: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run policy iteration from a policy that is sure to end, with resting as one more action.

    Return V, a policy that collects it, and the best actions. Unless V* `is_finite`, a vast gain
    may yet turn out to be an endless one.
    """
    rows, states = Rows.of(mdp, usable, may_rest), np.arange(mdp.n_states)
    last, actions = rows.first[1:] - 1, rows.source.astype(int) % mdp.n_actions
    actions[last[may_rest]] = REST
    chosen = rows.first[:-1] + usable.cumsum(axis=1)[states, policy] - 1
    chosen = np.where(policy == REST, last, chosen).astype("u4")
    for done in rounds_from(mdp, rows, 1.0, chosen, np.zeros(len(chosen)), work, is_finite):
        if done.is_last:
            A = np.full(usable.shape, -np.inf)
            A[usable] = done.A[actions != REST]
            return done.V, actions[done.policy], _best_actions(mdp, A, done.slack)
        # An improvement gives up a sure end only for a loop that gains on every lap.
        if (loop := (chain := chain_of(mdp, actions[done.policy])).recurrent_classes()).max() >= 0:
            break
    if done.is_exact:
        raise chains.endless_gain(mdp, int(loop.argmax()))
    chains.total_reward(mdp, chain)  # raises if the loop does gain
    raise OverflowError(TOO_LONG)


def _cancelling_states(mdp: FiniteMDP) -> np.ndarray:
    """Mark states on loops whose gains and losses cancel; raise if a loop gains on the whole."""
    r = mdp.expected_reward
    if not (r[~mdp.can_end] > 0).any():
        return np.zeros(mdp.n_states, dtype=bool)
    if (gaining := structure.repeatable(mdp, mdp.allowed & (r >= 0)) & (r > 0)).any():
        raise chains.endless_gain(mdp, np.argwhere(gaining)[0, 0])
    # Let the agent stop wherever it likes. A loop that cancels is then made of best actions.
    loops, anywhere = structure.repeatable(mdp, mdp.allowed), np.ones(mdp.n_states, dtype=bool)
    V, _, _ = _improve(mdp, np.full(mdp.n_states, REST), loops, anywhere, Work())
    even = loops & (q_from_v(mdp, V, gamma=1) >= (V - noise(mdp, V))[:, np.newaxis])
    even = structure.repeatable(mdp, even)
    paying = (even & (r != 0)).any(axis=1)
    return np.isfinite(structure.steps_to_finish(mdp, even, paying))
