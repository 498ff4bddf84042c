"""The loop of policy iteration: evaluate, improve, and stop when nothing changes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlcourse._compiled import jit
from rlcourse.model import FiniteMDP
from rlcourse.planning.fast.linear import Solver
from rlcourse.planning.rounding import EPS, TOO_LONG, largest
from rlcourse.planning.rows import Rows, advantages, best_rows
from rlcourse.planning.solution import ROUNDING, Work, noise

MAX_GUESSES = 50  # rounds that may pass among policies whose episodes all but never end


class Round(NamedTuple):
    V: np.ndarray  # [s]: the values of a policy
    A: np.ndarray  # [row]: their advantages
    slack: np.ndarray  # [s]: a gain that is too small to count
    policy: np.ndarray  # [s]: the rows of the improved policy
    is_last: bool
    is_exact: bool  # or else V dwarfs the rewards, and the improvement is a guess


def rounds_from(
    mdp: FiniteMDP,
    rows: Rows,
    gamma: float,
    policy: np.ndarray,
    V: np.ndarray,
    work: Work,
    refuse_vast_gain: bool = False,
) -> Iterator[Round]:
    """Yield one round after another. The first V is a guess, which only saves time.

    Better policies only add to a vast gain, so it can be refused unless it may prove endless.
    """
    tried: set[int] = set()
    guesses, solver = 0, Solver(rows, gamma, work)
    while True:
        solver.take(policy)
        V, last_digits = solver.evaluate(V)
        A = advantages(rows.paying(advantages(rows, gamma, V, 0.0)), gamma, last_digits, 0.0)
        work.sweeps, work.rounds = work.sweeps + 2, work.rounds + 1
        reward, no_choice = largest(solver.chain.r), len(A) == len(V)
        is_exact = no_choice or EPS * largest(V) <= 2 * reward
        if (guesses := guesses + (not is_exact)) > MAX_GUESSES:
            raise OverflowError(TOO_LONG)
        if refuse_vast_gain and not is_exact and _gains_vastly(solver, V):
            raise OverflowError(TOO_LONG)
        tried = tried | {hash(policy.tobytes())} if is_exact else set()
        # Only a real gain changes the action; swapping tied actions could go on for ever.
        slack = noise(mdp, V if gamma < 1 else _at_stake(solver.chain, V, reward / 100), gamma)
        best = best_rows(rows, A)
        policy = np.where(A[best] - A[policy] > slack + EPS**2 * largest(V), best, policy)
        yield Round(V + last_digits, A, slack, policy, hash(policy.tobytes()) in tried, is_exact)


def _gains_vastly(solver: Solver, V: np.ndarray) -> bool:
    """Say whether a value dwarfs all rewards, and is more than the rounding of their sum."""
    turnover = solver.solve(np.abs(solver.chain.r), 0.0)
    return bool(np.any(np.maximum(2 * largest(solver.rows.r) / EPS, ROUNDING * turnover) < V))


@jit
def _at_stake(chain: Rows, V: np.ndarray, least: float) -> np.ndarray:
    """Return how much of V one step puts at stake. In a long episode that is a tiny share."""
    stakes = np.full(len(V), least)
    for s in range(len(V)):
        stakes[s] += abs(chain.r[s]) + chain.end[s] * abs(V[s])
        for k in range(chain.start[s], chain.stop[s]):
            stakes[s] += chain.p[k] * abs(V[chain.s_next[k]] - V[s])
        stakes[s] = min(stakes[s], abs(V[s]))
    return stakes
