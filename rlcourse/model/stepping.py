"""The one way to step a model. The same source runs as plain Python and compiled."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rlcourse._compiled import compilable
from rlcourse.model.dynamics import Dynamics

# Row s * n_actions + a is the first outcome of (s, a), and `other` points to the next, if any.
# `below` is the cumulative probability. One record array is much faster than several arrays.
ROW = np.dtype(
    [
        ("below", np.float64),
        ("reward", np.float64),
        ("s_next", np.int32),
        ("other", np.int32),
        ("terminated", np.bool_),
        ("truncated", np.bool_),
    ],
    align=True,
)


class Steps(NamedTuple):
    """A model in the form that compiled code can step through."""

    rows: np.ndarray
    n_states: int
    n_actions: int
    first_start: int  # the rows from here on hold the start distribution
    time_limit: int  # 0 for none
    episodes: tuple[np.ndarray, ...] = ()  # where `tabular.step` keeps count


_built: WeakKeyDictionary[Dynamics, Steps] = WeakKeyDictionary()


def steps_of(mdp: Dynamics) -> Steps:
    """Return the model in that form, which is built once."""
    steps = _built.get(mdp)
    if steps is None or steps.time_limit != (mdp.time_limit or 0):
        steps = _built[mdp] = _build(mdp)
    return steps


def _build(mdp: Dynamics) -> Steps:
    offsets, p, s_next, r, terminated = mdp.table
    n_pairs, sizes, starts = mdp.allowed.size, np.diff(offsets), np.flatnonzero(mdp.start)
    leading = offsets[:-1][sizes > 0]
    following = np.ones(len(p), dtype=bool)
    following[leading] = False
    place = n_pairs - 1 + following.cumsum()
    place[leading] = np.flatnonzero(sizes)
    first_start = n_pairs + int(following.sum())

    rows = np.zeros(first_start + len(starts), dtype=ROW)
    # Until overwritten, every action is one that is not allowed: it stays put and pays 0.
    rows["below"] = 1
    rows["s_next"][:n_pairs] = np.arange(mdp.n_states).repeat(mdp.n_actions)
    rows["terminated"][:n_pairs] = mdp.terminal.repeat(mdp.n_actions)
    rows["reward"][place], rows["s_next"][place] = r, s_next
    rows["terminated"][place], rows["truncated"][place] = terminated, mdp.cut_off[s_next]
    rows["other"][place[:-1]] = place[1:]
    for size in np.unique(sizes[sizes > 1]):
        # The last outcome keeps its 1, so rounding can never carry a draw past it.
        entries = offsets[:-1][sizes == size, np.newaxis] + np.arange(size - 1)
        rows["below"][place[entries]] = p[entries].cumsum(axis=1)
    rows["s_next"][first_start:] = starts
    rows["below"][first_start:-1] = mdp.start[starts[:-1]].cumsum()
    return Steps(rows, mdp.n_states, mdp.n_actions, first_start, mdp.time_limit or 0)


@compilable
def draw_start(world: Steps, u: float) -> int:
    """Return the first state that the uniform number u picks."""
    low, high = world.first_start, len(world.rows) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if u < world.rows[middle]["below"] else (middle + 1, high)
    return np.int64(world.rows[low]["s_next"])  # type: ignore[return-value]


@compilable
def draw_step(world: Steps, s: int, a: int, t: int, u: float) -> tuple[Any, float, bool, bool]:
    """Return the outcome that u picks for an episode's step number t, counted from 1."""
    if not (0 <= s < world.n_states and 0 <= a < world.n_actions):
        raise IndexError("step() was given a state or an action that this world does not have.")
    row = world.rows[s * world.n_actions + a]
    while u >= row["below"]:
        row = world.rows[row["other"]]
    truncated = row["truncated"] or 0 < world.time_limit <= t
    return np.int64(row["s_next"]), row["reward"], row["terminated"], truncated
