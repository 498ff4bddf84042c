"""Modified policy iteration: a few sweeps of one policy, then a greedy sweep, and so on.

If a greedy sweep changes every value by between low and high, all later sweeps together would
change it by between low * horizon and high * horizon (Puterman, 1994, section 6.6). So we can
stop once the changes are alike, which where states mix well is long before they are small.
"""

from typing import Any, NamedTuple

import numpy as np

from rlcourse._compiled import heed_stop_button, inner_loop, jit, stoppable
from rlcourse.planning.fast import dense
from rlcourse.planning.fast.acceleration import JUMP, MEMORY, jump
from rlcourse.planning.fast.following import LONG, NEGLIGIBLE, follow, room_for_chain
from rlcourse.planning.fast.greedy import greedy_sweep
from rlcourse.planning.rounding import EPS, largest
from rlcourse.planning.rows import Index, Rows, backup, best_rows
from rlcourse.planning.solution import Work

SWEEPS = 8  # the most that a round gives to one policy
SLOW = 0.75  # a round is slow if its average sweep leaves more of the spread than this
HANDOVER = 300_000  # what it costs to start the search in place, in entries of a table
FEW = 128  # states, up to which slow rounds solve a policy's equations as a dense matrix


class Progress(NamedTuple):
    """Where the rounds ended. V* lies within `error` of V + level."""

    V: np.ndarray
    level: float
    error: float
    rounding: float  # of V
    is_settled: bool  # or else the rounds were too slow, and V + level is only a guess
    policy: np.ndarray
    room: Any  # with the chain of the policy before, unless all is done


def solve(rows: Rows, gamma: float, tol: float, work: Work) -> Progress:
    """Make rounds until V is within tol of V* or out of digits, or until they prove slow."""
    endless, start = not largest(rows.end), 0.0
    if not endless:  # as if the usual cost were paid for ever, so that word of an end is good news
        usual = _median(rows.r.take(best_rows(rows, rows.r))) / (1 - gamma)
        start = usual if -np.inf < usual < 0 else 0.0
    sweeps, V_before, *fields = _rounds(rows, gamma, tol, endless, start)
    found, work.sweeps = Progress(*fields), work.sweeps + sweeps
    if endless and not found.is_settled:  # the middle of a wide spread would be a poor guess
        return found._replace(level=_median(found.V - V_before) * gamma / (1 - gamma))
    return found


@stoppable
@jit
def _rounds(rows: Rows, gamma: float, tol: float, endless: bool, start: float) -> Any:
    policy, V, V_new = _first_sweep(rows, gamma, start)
    n, horizon, room, lead = len(V), gamma / (1 - gamma), room_for_chain(rows), np.zeros(len(V))
    changed, spread, sweeps, slow_rounds = n, _span_of_change(V, V_new, endless), 1, 0
    # Sweeps in place gain least where all states change alike, or where each reads many others.
    spare_rounds = 4 * (endless or rows.size > LONG * len(rows.r))
    while True:
        arrays, size, _ = follow(rows, policy, NEGLIGIBLE, room)
        V_old, chain = V, Rows(*(arrays + (size, rows.in_order)))
        if slow_rounds and n <= FEW:
            V, k = _exact_values(chain, gamma), 1
        else:  # the more actions changed, the less this policy's exact values matter
            aim = max(spread * changed / n / 10, tol * (1 - gamma))
            V, k = _rough_values(chain, gamma, V_new, endless, aim, sweeps > 1)
        moved, V_new = _span_of_change(V_old, V, endless), V_old
        changed, _, low, high = greedy_sweep(rows, gamma, V, V_new, policy, lead, moved, False)
        before, (spread, middle) = spread, _span(low, high, endless)
        rounding, sweeps = EPS * largest(V_new), sweeps + k + 1
        error = (spread / 2 + rounding) * horizon
        is_settled = error <= tol or spread < 64 * rounding
        slow_rounds += not spread < before * SLOW ** (k + 2)
        patience = HANDOVER // (k * (size + 2 * n) + rows.size + 1000) + spare_rounds
        if is_settled or slow_rounds > patience:
            kept = None if error <= tol else room
            return sweeps, V, V_new, middle * horizon, error, rounding, is_settled, policy, kept
        heed_stop_button()  # type: ignore[call-arg]


@jit
def _first_sweep(rows: Rows, gamma: float, start: float) -> tuple[np.ndarray, ...]:
    """Return the greedy policy, V and V_new. With one value everywhere, there is nothing to sum."""
    Q = np.empty(len(rows.r))
    for i in range(len(Q)):
        Q[i] = rows.r[i] + gamma * (1 - rows.end[i]) * start
    policy = best_rows(rows, Q)
    V, V_new = np.empty(len(policy)), np.empty(len(policy))
    for s in range(len(V)):
        V[s], V_new[s] = start, Q[policy[s]]
    return policy, V, V_new


@jit
def _rough_values(chain: Rows, gamma: float, V: Any, endless: bool, aim: float, jumps: bool) -> Any:
    """Sweep from V until the changes span less than `aim`. Return the values, and the sweeps."""
    n, unit = len(V), 0.0
    V_new, spare = np.empty(n), np.empty(n)
    past, normal = np.empty((2, MEMORY + 1, n)), np.empty((2, MEMORY, MEMORY + 1))
    stride = max(JUMP * n // (chain.size + 2 * n), 1) if jumps else 1
    for step in range(SWEEPS):
        source = V
        for k in range(stride):
            if k:
                source, V_new, spare = V_new, spare, V_new
            for s in range(Index(n)):
                V_new[s] = backup(chain, s, gamma, source)
        left = _span_of_change(source, V_new, endless)
        if not left > aim or (step + 1) * stride >= SWEEPS:
            break
        if jumps:
            unit = unit or left
            jump(V, V_new, step, unit, endless, past, normal)
        else:
            V, V_new = V_new, V
    return V_new, (step + 1) * stride


@jit
def _exact_values(chain: Rows, gamma: float) -> np.ndarray:
    n = len(chain.r)
    A = np.zeros((n, n + 1))  # r, and then I - gamma * P
    for s in range(n):
        A[s, 0], A[s, s + 1] = chain.r[s], 1
        for k in range(chain.start[s], chain.stop[s]):
            A[s, chain.s_next[k] + 1] -= gamma * chain.p[k]
    V = np.empty(n)
    dense.solve(A, V)
    return V


@inner_loop
def _span(low: float, high: float, endless: bool) -> tuple[float, float]:
    """Return the width and the middle of a range that holds all changes from low to high.

    If episodes end, it is centred on no change, so that values which are right stay right.
    """
    return (high - low, low / 2 + high / 2) if endless else (2 * max(high, -low), 0.0)


@inner_loop
def _span_of_change(V: np.ndarray, V_new: np.ndarray, endless: bool) -> float:
    low, high = np.inf, -np.inf
    for s in range(len(V)):
        low, high = min(low, V_new[s] - V[s]), max(high, V_new[s] - V[s])
    return _span(low, high, endless)[0]


def _median(x: np.ndarray) -> float:
    """NumPy's own takes longer than all the rounds of a small model."""
    return np.partition(x, len(x) // 2)[len(x) // 2]
