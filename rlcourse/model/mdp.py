"""The one model of a finite problem."""

from typing import Any, Self

from numpy.typing import ArrayLike

from rlcourse.model import sources, toy_text
from rlcourse.model.dynamics import Dynamics
from rlcourse.model.env import MDPEnv


class FiniteMDP(Dynamics):
    """A Markov decision process with states 0..n_states-1 and actions 0..n_actions-1.

    Each state and action has a list of outcomes (probability, next state, reward, terminated).
    An empty list is an action that is not allowed; a state with no allowed action is terminal.

    Build one with a `from_...` method or from `rlcourse.worlds`. They all accept:
        start: a state, or a probability per state; by default even over non-terminal states.
        state_names, action_names, layout: what plots draw from.
        cut_off: states whose entry truncates an episode, though their value carries on.
        time_limit: the number of steps after which an episode is truncated.
    """

    @classmethod
    def from_transitions(cls, P: Any, **details: Any) -> Self:
        """Build from P[s][a] = [(probability, next state, reward, terminated), ...].

        Dicts may name states and actions by any hashable keys, such as tuples. They are numbered
        in order of appearance, and `start` and `cut_off` then take names.
        """
        table, n_states, n_actions, names = sources.read_lists(P)
        if "states" in names:
            details = sources.by_number(details, sources.numbered(names["states"]))
        return cls(table, n_states, n_actions, **names, **details)

    @classmethod
    def from_arrays(
        cls, P: ArrayLike, R: ArrayLike, *, terminal: ArrayLike | None = None, **details: Any
    ) -> Self:
        """Build from P[s, a, next] and R[s, a] or R[s, a, next]. `terminal` lists states."""
        return cls(*sources.read_arrays(P, R, terminal), **details)

    @classmethod
    def from_gymnasium(cls, env: Any) -> Self:
        """Build from an environment (or its id) whose table `P` is its true dynamics."""
        return toy_text.read_env(env, cls.from_transitions)

    def to_env(self, *, render_mode: str | None = None) -> MDPEnv:
        """Return a Gymnasium environment that draws its steps from this model."""
        return MDPEnv(self, render_mode=render_mode)
