"""The loop of policy iteration: evaluate, improve, and stop when nothing changes."""

from collections.abc import Iterator

import numpy as np

from rlcourse.model import FiniteMDP
from rlcourse.planning.linear import Work, evaluate
from rlcourse.planning.rows import Rows, advantages
from rlcourse.planning.solution import noise


def rounds_from(
    mdp: FiniteMDP, rows: Rows, gamma: float, policy: np.ndarray, V: np.ndarray, work: Work
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, bool]]:
    """Yield (V, advantages, the improved policy, whether it is optimal) after each round.

    The first V is a guess, which only saves time.
    """
    states, tried = np.arange(mdp.n_states), set()
    while True:
        V, last_digits = evaluate(rows.under(policy), gamma, V, work)
        A = advantages(rows.paying(advantages(rows, gamma, V)), gamma, last_digits)
        work.sweeps, work.rounds = work.sweeps + 2, work.rounds + 1
        tried.add(hash(policy.tobytes()))
        # Only a real gain changes the action; swapping tied actions could go on for ever.
        greedy = A.argmax(axis=1)
        better = A[states, greedy] > A[states, policy] + noise(mdp, V, gamma)
        policy = np.where(better, greedy, policy)
        yield V + last_digits, A, policy, hash(policy.tobytes()) in tried
