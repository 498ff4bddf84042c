"""Modified policy iteration: a few sweeps of one policy, then a greedy sweep, and so on.

If a greedy sweep changes every value by between low and high, all later sweeps together would
change it by between low * horizon and high * horizon (Puterman, 1994, section 6.6). So we can
stop once the changes are alike, which where states mix well is long before they are small.
"""

from typing import Any, NamedTuple

import numpy as np

from rlcourse._compiled import heed_stop_button, inner_loop, jit
from rlcourse.planning.fast.elimination import is_narrow
from rlcourse.planning.fast.following import LONG, NEGLIGIBLE, follow, room_for_chain
from rlcourse.planning.fast.greedy import greedy_sweep
from rlcourse.planning.fast.measures import is_flat, median, span, span_of_change
from rlcourse.planning.fast.quick_values import SWEEPS, exact_values, rough_values
from rlcourse.planning.rounding import EPS, largest
from rlcourse.planning.rows import Index, Rows, cost, rows_of
from rlcourse.planning.solution import Work

SLOW = 0.75  # a round is slow if its average sweep leaves more of the spread than this
HANDOVER = 300_000  # what it costs to start the search in place, in entries of a table
FEW = 128  # states, for which slow rounds evaluate exactly; twice as many if moves are short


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
        usual = median(_first_sweep(rows, gamma, 0.0)[2]) / (1 - gamma)
        start, work.sweeps = usual if -np.inf < usual < 0 else 0.0, work.sweeps + 1
    sweeps, V_before, *fields = _rounds(rows, gamma, tol, endless, start)
    found, work.sweeps = Progress(*fields), work.sweeps + sweeps
    if endless and not found.is_settled:  # the middle of a wide spread would be a poor guess
        return found._replace(level=median(found.V - V_before) * gamma / (1 - gamma))
    return found


@jit
def _rounds(rows: Rows, gamma: float, tol: float, endless: bool, start: float) -> Any:
    policy, V, V_new = _first_sweep(rows, gamma, start)
    n, horizon, room, lead = len(V), gamma / (1 - gamma), room_for_chain(rows), np.zeros(len(V))
    spread, middle = span_of_change(V, V_new, endless)
    changed, sweeps, slow_rounds = n, 1, int(is_flat(V_new, start))
    while True:
        rounding = EPS * largest(V_new)
        error = (spread / 2 + rounding) * horizon
        is_settled = error <= tol or spread < 64 * rounding
        if is_settled or slow_rounds > _patience(rows, endless):
            kept = None if error <= tol else room
            return sweeps, V, V_new, middle * horizon, error, rounding, is_settled, policy, kept
        arrays, size, _ = follow(rows, policy, NEGLIGIBLE, room)
        V_old, chain = V, Rows(*(arrays + (size, rows.in_order)))
        if slow_rounds and n <= FEW * (1 + is_narrow(chain)):
            V, k = exact_values(chain, gamma), 1
        else:  # the more actions changed, the less this policy's exact values matter
            aim = max(spread * changed / n / 10, tol * (1 - gamma))
            V, k = rough_values(chain, gamma, V_new, endless, aim, sweeps > 1)
        (moved, _), V_new, order = span_of_change(V_old, V, endless), V_old, chain.first[:n]
        changed, low, high = greedy_sweep(rows, gamma, V, V_new, policy, lead, moved, order)
        before, (spread, middle), sweeps = spread, span(low, high, endless), sweeps + k + 1
        slow_rounds += not spread < before * SLOW ** (k + 2)
        heed_stop_button()  # type: ignore[call-arg]


@inner_loop
def _patience(rows: Rows, endless: bool) -> float:
    """Return the slow rounds that cost as much as handing over to the search in place."""
    round_cost = cost(rows) * (1 + SWEEPS * len(rows.first) / len(rows.r)) + 1000
    # That search gains least where all states change alike, or where each reads many others.
    return HANDOVER / round_cost + 4 * (endless or rows.size > LONG * len(rows.r))


@jit
def _first_sweep(rows: Rows, gamma: float, start: float) -> Any:
    """Sweep from V = start, where no row needs summing. Return the policy, V and V_new."""
    n = len(rows.first) - 1
    policy, V, V_new = np.empty(n, np.uint32), np.empty(n), np.empty(n)
    for s in range(n):
        best, choice = -np.inf, Index(rows.first[s])
        for i in rows_of(rows, s):
            q = rows.r[i] + gamma * (1 - rows.end[i]) * start
            best, choice = max(best, q), i if q > best else choice
        policy[s], V[s], V_new[s] = choice, start, best
    return policy, V, V_new
