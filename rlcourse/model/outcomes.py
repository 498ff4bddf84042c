"""The sparse table inside a FiniteMDP, and the checks that make it safe for compiled loops."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlcourse.model.limits import check_size

SUM_TOLERANCE = 1e-6  # lets through float32 probabilities, and thirds typed to seven digits


class Outcomes(NamedTuple):
    """Everything that can happen, one entry per outcome, ordered by state and then action.

    The outcomes of (s, a) run from `offsets[i]` to `offsets[i + 1]`, with i = s * n_actions + a.
    """

    offsets: np.ndarray
    probability: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray


def sum_by_pair(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add up one value per outcome into one per state-action pair."""
    filled = offsets[1:] > offsets[:-1]
    totals = np.zeros(len(filled))
    totals[filled] = np.add.reduceat(values, offsets[:-1][filled])
    return totals


def checked(outcomes: Outcomes, states: Sequence, actions: Sequence) -> Outcomes:
    """Return the table in its standard form, or name the first state and action at fault."""
    offsets, p, s_next, r, terminated = outcomes
    n_states, n_actions = len(states), len(actions)
    check_size(n_states, n_actions, len(p))
    sizes = np.diff(offsets)
    fits = len(sizes) == n_states * n_actions and offsets[0] == 0 and sizes.min() >= 0
    if not fits or any(len(column) != offsets[-1] for column in outcomes[1:]):
        raise ValueError("The outcome table does not fit the numbers of states and actions.")

    def refuse(wrong: np.ndarray, values: np.ndarray, problem: str, per_pair: bool = False) -> None:
        if wrong.any():
            k = int(wrong.argmax())
            pair = k if per_pair else int(np.searchsorted(offsets, k, side="right")) - 1
            s, a = divmod(pair, n_actions)
            raise ValueError(
                f"State {states[s]}, action {actions[a]}: {problem.format(values[k])}."
            )

    refuse(~(p >= 0), p, "a probability is {:g}, but it must be between 0 and 1")
    totals = sum_by_pair(offsets, p)
    off = (sizes > 0) & (np.abs(totals - 1) > SUM_TOLERANCE)
    refuse(off, totals, "the probabilities sum to {:.8g}, not 1", per_pair=True)
    refuse(~np.isfinite(r), r, "a reward is {}, but it must be a finite number")
    known = (s_next >= 0) & (s_next < n_states) & (np.floor(s_next) == s_next)
    refuse(~known, s_next, f"the next state is {{:g}}, but the states are 0 to {n_states - 1}")

    if np.abs(totals[sizes > 0] - 1).max(initial=0) > 1e-15:
        p = p / np.repeat(totals, sizes)  # even a small leak would add up at gamma = 1
    s_next = s_next.astype(np.int32, copy=False)
    terminal = np.diff(offsets[::n_actions]) == 0
    columns = [p.astype(float, copy=False), s_next, r.astype(float, copy=False)]
    columns.append(terminated.astype(bool) | terminal.take(s_next))
    if not p.all():  # an outcome that cannot happen must not count as a way through
        offsets = np.concatenate([[0], np.cumsum(p > 0)])[offsets]
        columns = [column[p > 0] for column in columns]
    return Outcomes(*map(frozen, [offsets.astype(np.int32, copy=False), *columns]))


def frozen(array: np.ndarray) -> np.ndarray:
    """Make an array read-only, so that what was checked stays true."""
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array
