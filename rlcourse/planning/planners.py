"""Value iteration and policy iteration."""

from itertools import islice

import numpy as np

from rlcourse import _settings
from rlcourse._compiled import stoppable
from rlcourse.model import FiniteMDP
from rlcourse.planning.backups import sweeps_from_zero
from rlcourse.planning.fast import route
from rlcourse.planning.improvement import rounds_from
from rlcourse.planning.rows import Rows, best_rows
from rlcourse.planning.solution import Estimate, Solution, Work, check_model, complete, reward_scale
from rlcourse.planning.undiscounted import Undiscounted

ORDERS = ("fast", "in_place", "two_array")
MAX_SWEEPS = 200_000  # the textbook's sweeps give up here
NEARLY_ONE = 1 - 1e-8  # at gamma = 1, the first guess comes from this discount factor
PATIENCE = 200_000  # outcomes that policy iteration may go through, before it takes the fast route


@stoppable
def value_iteration(
    mdp: FiniteMDP,
    *,
    gamma: float,
    tol: float | None = None,
    theta: float | None = None,
    order: str = "fast",
) -> Solution:
    """Sweep the Bellman backup over the states until V settles.

    tol: stop once V is sure to be within this distance of V*; by default 1e-9.
    theta: stop once a sweep changes no value by this much, as the textbook does.
    order: "in_place" or "two_array" for the textbook's sweeps from zero, or "fast".

    At gamma = 1 sweeps can settle on values that no policy collects, so there the result is
    always checked, and mended, by policy iteration.
    """
    check_model(mdp)
    gamma = _settings.fraction("gamma", gamma)
    if order not in ORDERS:
        raise ValueError(f"order must be one of {', '.join(ORDERS)}, but it is {order!r}.")
    threshold = _threshold(mdp, gamma, tol, theta)
    if order == "fast":
        return _fast(mdp, gamma, threshold, Work())

    undiscounted = Undiscounted(mdp) if gamma == 1 else None
    rows = undiscounted.safe_rows() if undiscounted else Rows.of(mdp)
    for n, (V, delta) in enumerate(islice(sweeps_from_zero(rows, gamma, order), MAX_SWEEPS), 1):
        if delta < threshold and undiscounted:
            return undiscounted.solve(V, Work(n))
        if delta < threshold:
            return complete(mdp, rows, gamma, Estimate.after_sweep(rows, gamma, V, delta), Work(n))
    raise RuntimeError(
        f"The values did not converge in {MAX_SWEEPS:,} sweeps; the last changed one by {delta:g}. "
        "Leave out `order`, or use policy_iteration."
    )


@stoppable
def policy_iteration(mdp: FiniteMDP, *, gamma: float) -> Solution:
    """Evaluate a policy exactly and make it greedy, until it no longer changes.

    A round may carry a reward only one step further, so a large or a long problem would take
    thousands. Once rounds have cost a few milliseconds, the next policy comes from sweeps.
    """
    check_model(mdp)
    gamma, work = _settings.fraction("gamma", gamma), Work()
    if gamma < 1:
        rows = Rows.of(mdp)
        greedy = best_rows(rows, rows.r)
        rounds = rounds_from(mdp, rows, gamma, greedy, np.zeros(mdp.n_states), work)
        for done in islice(rounds, PATIENCE // (rows.size + len(rows.r) + 4000)):
            if done.is_last:
                return complete(mdp, rows, gamma, Estimate(done.V, done.A), work)
    return _fast(mdp, gamma, _threshold(mdp, gamma, None, None), work, exactly=True)


@stoppable
def sweep_values(mdp: FiniteMDP, *, gamma: float, sweeps: int, order: str) -> np.ndarray:
    """Return V [sweeps + 1, s] at the start and after each textbook sweep, settled or not."""
    check_model(mdp)
    gamma, sweeps = _settings.fraction("gamma", gamma), _settings.count("sweeps", sweeps, least=0)
    if order not in ORDERS[1:]:
        raise ValueError(f"order must be in_place or two_array, but it is {order!r}.")
    if sweeps > MAX_SWEEPS or sweeps * mdp.n_states > 1e8:
        raise ValueError(f"{sweeps:,} sweeps of {mdp.n_states:,} states are too many to keep.")
    history = np.zeros((sweeps + 1, mdp.n_states))
    for k, (V, _) in enumerate(islice(sweeps_from_zero(Rows.of(mdp), gamma, order), sweeps)):
        history[k + 1] = V
    return history


def _threshold(mdp: FiniteMDP, gamma: float, tol: float | None, theta: float | None) -> float:
    """Return the change of one sweep below which to stop."""
    if tol is None and theta is None:
        tol = 1e-9 * reward_scale(mdp)
    threshold = np.inf if theta is None else _settings.positive("theta", theta)
    if tol is not None:
        factor = (1 - gamma) / gamma if 0 < gamma < 1 else 1
        threshold = min(threshold, _settings.positive("tol", tol) * factor)
    return threshold


@np.errstate(over="ignore", invalid="ignore")  # complete reports it
def _fast(
    mdp: FiniteMDP, gamma: float, threshold: float, work: Work, exactly: bool = False
) -> Solution:
    undiscounted = Undiscounted(mdp) if gamma == 1 else None
    rows, gamma = Rows.of(mdp), NEARLY_ONE if undiscounted else gamma
    found = route.solve(rows, gamma, threshold * gamma / (1 - gamma), work)
    if undiscounted:
        return undiscounted.solve(found.V, work)
    if exactly:
        rounds = rounds_from(mdp, rows, gamma, best_rows(rows, found.A), found.V, work)
        found = next(Estimate(done.V, done.A) for done in rounds if done.is_last)
    return complete(mdp, rows, gamma, found, work)
