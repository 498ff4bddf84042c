"""What a finite problem is made of. `FiniteMDP` adds the ways to build one and to step it."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlcourse import _settings
from rlcourse.model import graph, sources
from rlcourse.model.layout import Layout
from rlcourse.model.outcomes import SUM_TOLERANCE, Outcomes, checked, frozen, sum_by_pair


class Dynamics:
    """The checked table of outcomes, and what follows from it."""

    def __init__(
        self,
        table: Outcomes,
        n_states: int,
        n_actions: int,
        *,
        states: Sequence[Hashable] | None = None,
        actions: Sequence[Hashable] | None = None,
        start: ArrayLike | None = None,
        state_names: Sequence[Hashable] | None = None,
        action_names: Sequence[Hashable] | None = None,
        layout: Layout | None = None,
        cut_off: ArrayLike | None = None,
        time_limit: int | None = None,
    ) -> None:
        self.n_states, self.n_actions = n_states, n_actions
        if states is not None:
            self.states, state_names = states, states if state_names is None else state_names
        if actions is not None:
            self.actions, action_names = actions, actions if action_names is None else action_names
        self.table = checked(table, self.states, self.actions)
        self.allowed = frozen(np.diff(self.table.offsets).reshape(n_states, n_actions) > 0)
        self.terminal = frozen(np.diff(self.table.offsets[::n_actions]) == 0)
        self.transition_matrix = _transition_matrix(self.table, n_states)
        self.expected_reward = self._per_pair(_expected_rewards(self.table))  # 0 if not allowed
        ending = _chance_of_ending(self.table)
        self.end_probability, self.can_end = self._per_pair(ending), self._per_pair(ending > 0)
        self.start = frozen(_start_distribution(start, self.terminal))
        self.cut_off = frozen(sources.state_mask("cut_off", cut_off, n_states))
        self.time_limit = None if time_limit is None else _settings.count("time_limit", time_limit)
        self.layout = layout
        self.action_names = _names("action_names", action_names, n_actions)
        if state_names is not None:
            self.state_names = _names("state_names", state_names, n_states)

    def outcomes(self, s: int, a: int) -> list[tuple[float, int, float, bool]]:
        """List the (probability, next state, reward, terminated) of action a in state s."""
        if not (0 <= s < self.n_states and 0 <= a < self.n_actions):
            raise ValueError(f"There is no state {s} with an action {a} in {self}.")
        offsets, *columns = self.table
        i = s * self.n_actions + a
        return list(zip(*(c[offsets[i] : offsets[i + 1]].tolist() for c in columns), strict=True))

    def state_of(self, name: Any, /) -> int:
        """Return the number of a named state. `states[s]` is the way back."""
        return sources.number_of("state", name, self._state_numbers)

    def action_of(self, name: Any, /) -> int:
        """Return the number of a named action. `actions[a]` is the way back."""
        return sources.number_of("action", name, sources.numbered(self.actions))

    @cached_property
    def states(self) -> Sequence[Hashable]:
        """What each state is called: its key in P, or else its number."""
        return range(self.n_states)

    @cached_property
    def actions(self) -> Sequence[Hashable]:
        return range(self.n_actions)

    @cached_property
    def _state_numbers(self) -> dict[Hashable, int]:
        return sources.numbered(self.states)

    @cached_property
    def state_names(self) -> tuple[str, ...]:
        """The states' numbers as text, unless names were given."""
        return _names("state_names", None, self.n_states)

    @cached_property
    def reachable(self) -> np.ndarray:
        """Mark the states in which some episode can get to act."""
        moves = graph.between_states(self.transition_matrix, self.allowed)
        moves = moves @ sparse.diags_array(~self.cut_off, dtype=float)
        return frozen(graph.reached(moves, self.start > 0) & ~self.terminal)

    def _per_pair(self, values: np.ndarray) -> np.ndarray:
        return frozen(values.reshape(self.n_states, self.n_actions))

    def __repr__(self) -> str:
        return f"FiniteMDP({self.n_states} states, {self.n_actions} actions)"


def _transition_matrix(table: Outcomes, n_states: int) -> sparse.csr_array:
    """Return P[s * n_actions + a, next]: the probability of going there and carrying on.

    Each row lists its next states once and in order, as the planners' loops assume.
    """
    offsets, p, s_next, _, terminated = table
    P = sparse.csr_array((p, s_next, offsets), shape=(len(offsets) - 1, n_states))
    if terminated.any() or not P.has_canonical_format:  # or else it shares the table's memory
        P = P.copy()
        P.data[terminated] = 0
        P.eliminate_zeros()
        P.sum_duplicates()
    P.data, P.indices, P.indptr = map(frozen, (P.data, P.indices, P.indptr))
    return P


def _chance_of_ending(table: Outcomes) -> np.ndarray:
    if not table.terminated.any():
        return np.zeros(len(table.offsets) - 1)
    return sum_by_pair(table.offsets, table.probability * table.terminated)


def _expected_rewards(table: Outcomes) -> np.ndarray:
    terms = table.probability * table.reward
    r = sum_by_pair(table.offsets, terms)
    # A fair bet must be worth exactly 0, or at gamma = 1 its rounding would add up for ever.
    largest = max(table.reward.max(initial=0), -table.reward.min(initial=0))
    if r[np.abs(r) < 2e-15 * largest].any():  # most models have no such sum, and skip this pass
        r[np.abs(r) < 1e-15 * sum_by_pair(table.offsets, np.abs(terms, out=terms))] = 0
    return r


def _start_distribution(start: Any, terminal: np.ndarray) -> np.ndarray:
    n_states = len(terminal)
    if terminal.all():
        raise ValueError("No state has an allowed action, so there is nothing to decide.")
    if start is None:
        return ~terminal / np.sum(~terminal)
    if np.ndim(start) == 0:
        if _settings.count("start", start, least=0) >= n_states:
            raise ValueError(f"start is {start}, but the states are 0 to {n_states - 1}.")
        return (np.arange(n_states) == start).astype(float)
    p = sources.as_numbers("start", start).astype(float)
    if p.shape != (n_states,) or not (p >= 0).all() or abs(p.sum() - 1) > SUM_TOLERANCE:
        raise ValueError(f"start must be one state, or {n_states} probabilities that sum to 1.")
    return p / p.sum()


def _names(setting: str, names: Sequence[Hashable] | None, n: int) -> tuple[str, ...]:
    if names is not None and len(names) != n:
        raise ValueError(f"{setting} must hold {n} names, but it holds {len(names)}.")
    return tuple(map(str, range(n) if names is None else names))
