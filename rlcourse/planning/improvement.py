"""The loop of policy iteration: evaluate, improve, and stop when nothing changes."""

from collections.abc import Iterator

import numpy as np

from rlcourse._compiled import jit
from rlcourse.model import FiniteMDP
from rlcourse.planning.acceleration import EPS, largest
from rlcourse.planning.linear import Solver, Work
from rlcourse.planning.rows import Index, Rows, advantages, expected_value, rows_of
from rlcourse.planning.solution import noise


def rounds_from(
    mdp: FiniteMDP, rows: Rows, gamma: float, policy: np.ndarray, V: np.ndarray, work: Work
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, bool]]:
    """Yield (V, advantages, the improved policy, whether it is optimal) after each round.

    The first V is a guess, which only saves time.
    """
    tried, solver = set(), Solver(mdp.n_states, gamma, work)
    while True:
        V, last_digits = solver.evaluate(rows.under(policy), V)
        A = advantages(rows.paying(advantages(rows, gamma, V, 0.0)), gamma, last_digits, 0.0)
        work.sweeps, work.rounds = work.sweeps + 2, work.rounds + 1
        tried.add(hash(policy.tobytes()))
        # Only a real gain changes the action; swapping tied actions could go on for ever.
        best = best_rows(rows, A)
        better = A[best] - A[policy] > noise(mdp, V, gamma) + EPS**2 * largest(V)
        policy = np.where(better, best, policy)
        yield V + last_digits, A, policy, hash(policy.tobytes()) in tried


def best_rows(rows: Rows, values: np.ndarray) -> np.ndarray:
    """Return the policy that takes each state's row of highest value."""
    policy = rows.first[:-1].copy()
    V, lead = np.zeros((2, len(policy)))
    greedy_sweep(rows.paying(values), 0.0, V, V, policy, lead, np.inf, False)
    return policy


@jit
def greedy_sweep(
    rows: Rows,
    gamma: float,
    V: np.ndarray,
    V_new: np.ndarray,
    policy: np.ndarray,
    lead: np.ndarray,
    moved: float,
    backwards: bool,
) -> bool:
    """Back up every state and choose its best row. Say whether the policy changed.

    An action stays best if it led the others by more than the values have moved since.
    """
    n, changed = len(V), False
    for j in range(n):
        s = Index(n - 1 - j if backwards else j)
        present = Index(policy[s])
        if lead[s] > moved:
            lead[s] -= moved
            V_new[s] = rows.r[present] + gamma * expected_value(rows, present, V)
            continue
        best, second, q_present, choice = -np.inf, -np.inf, -np.inf, present
        for i in rows_of(rows, s):
            q = rows.r[i] + (gamma * expected_value(rows, i, V) if gamma else 0)
            q_present, choice = q if i == present else q_present, i if q > best else choice
            best, second = max(best, q), max(second, min(best, q))
        gains = best - q_present > 32 * EPS * abs(best)  # a tie leaves the action as it is
        V_new[s], lead[s], policy[s] = best, best - second, choice if gains else present
        changed |= gains
    return changed
