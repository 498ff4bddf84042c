"""Turn outcome lists and dense arrays into the sparse table."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcourse.model.limits import check_size
from rlcourse.model.outcomes import Outcomes

LIST_FORM = "P[s][a] must be a list of (probability, next state, reward, terminated)"


def read_lists(P: Any) -> tuple[Outcomes, int, int, dict[str, Any]]:
    """Return (outcomes, n_states, n_actions, names). A missing action is not allowed."""
    rows = {state: _items(row, "actions") for state, row in _items(P, "states").items()}
    states, actions = _keys(rows), _keys({action: 0 for row in rows.values() for action in row})
    check_size(len(states), len(actions))
    if len(rows) < len(states):
        missing = next(s for s in states if s not in rows)
        raise ValueError(f"P has no state {missing}. Number the states 0, 1, 2 and so on.")
    both = {"states": states, "actions": actions}
    names = {kind: keys for kind, keys in both.items() if not isinstance(keys, range)}
    numbers, columns = numbered(names.get("states", ())), numbered(actions)

    sizes = np.zeros(len(states) * len(actions) + 1, dtype=int)
    entries: list[tuple] = []
    for s, state in enumerate(states):
        for action in sorted(rows[state], key=columns.__getitem__):
            outcomes = rows[state][action]
            try:
                sizes[1 + s * len(actions) + columns[action]] = len(outcomes)
                entries += [_outcome(numbers, *outcome) for outcome in outcomes]
            except KeyError as unknown:
                problem = f"the next state {unknown} is not in P. If it is terminal, give it {{}}"
                raise ValueError(f"State {state}, action {action}: {problem}.") from None
            except (TypeError, ValueError):
                problem = f"{LIST_FORM}, but it is {outcomes!r:.80}"
                raise ValueError(f"State {state}, action {action}: {problem}.") from None
        check_size(len(states), len(actions), len(entries))
    table = Outcomes(sizes.cumsum(), *np.array(entries).reshape(-1, 4).T)
    return table, len(states), len(actions), names


def _outcome(numbers: dict, p: Any, s_next: Any, r: Any, terminated: Any) -> tuple[float, ...]:
    if terminated not in (True, False):  # catches a reward in the last place
        raise ValueError
    return float(p), float(numbers[s_next] if numbers else s_next), float(r), float(terminated)


def _items(container: Any, what: str) -> Mapping:
    if isinstance(container, list | tuple | np.ndarray):
        check_size(max(len(container), 1), 1)
        return dict(enumerate(container))
    if not isinstance(container, Mapping):
        raise ValueError(f"{LIST_FORM}, with the {what} in a list or a dict.")
    return container


def _keys(container: Mapping) -> Sequence[Hashable]:
    """Whole numbers from 0 up stand for themselves. Any other keys are names."""
    if all(isinstance(key, int | np.integer) and key >= 0 for key in container):
        return range(int(max(container, default=-1)) + 1)
    return tuple(container)


def numbered(names: Sequence[Hashable]) -> dict[Hashable, int]:
    return {name: number for number, name in enumerate(names)}


def number_of(kind: str, name: Any, numbers: dict[Hashable, int]) -> int:
    try:
        return numbers[name]
    except (KeyError, TypeError):
        raise ValueError(f"No {kind} is named {name!r}; one is {next(iter(numbers))!r}.") from None


def by_number(details: dict[str, Any], numbers: dict[Hashable, int]) -> dict[str, Any]:
    """Turn the names in `start` and `cut_off` into numbers. Probabilities and masks stay."""
    start, cut_off = details.get("start"), details.get("cut_off")
    if isinstance(start, Mapping):
        chances = {number_of("state", name, numbers): p for name, p in start.items()}
        start = [chances.get(s, 0) for s in range(len(numbers))]
    elif not isinstance(start, list | np.ndarray | None):
        start = number_of("state", start, numbers)
    if cut_off is not None and getattr(cut_off, "dtype", None) != np.bool_:
        one = isinstance(cut_off, str | int) or (isinstance(cut_off, tuple) and cut_off in numbers)
        cut_off = [number_of("state", name, numbers) for name in ([cut_off] if one else cut_off)]
    return details | {"start": start, "cut_off": cut_off}


def read_arrays(
    P: ArrayLike, R: ArrayLike, terminal: ArrayLike | None
) -> tuple[Outcomes, int, int]:
    """Return (outcomes, n_states, n_actions). A row of zeros in P is an action not allowed."""
    P, R = as_numbers("P", P), as_numbers("R", R)
    _check_shapes(P, R)
    n_states, n_actions, _ = P.shape
    check_size(n_states, n_actions)
    ends = state_mask("terminal", terminal, n_states)
    check_size(n_states, n_actions, int(np.count_nonzero(P)))
    s, a, s_next = np.nonzero(P)
    s, a, s_next = (index[~ends[s]] for index in (s, a, s_next))
    sizes = np.bincount(1 + s * n_actions + a, minlength=n_states * n_actions + 1)
    p, r = P[s, a, s_next], R[s, a] if R.ndim == 2 else R[s, a, s_next]
    table = Outcomes(sizes.cumsum(), p.astype(float), s_next, r.astype(float), ends[s_next])
    return table, n_states, n_actions


def _check_shapes(P: np.ndarray, R: np.ndarray) -> None:
    if P.ndim != 3 or P.shape[0] != P.shape[2]:
        hint = ""
        if P.ndim == 3 and P.shape[1] == P.shape[2]:
            hint = " It looks transposed, as [action, state, next]: pass P.transpose(1, 0, 2)."
        elif P.ndim == 3 and P.shape[0] == P.shape[1]:
            hint = " It looks transposed, as [state, next, action]: pass P.transpose(0, 2, 1)."
        raise ValueError(f"P must be [state, action, next state]; its shape is {P.shape}.{hint}")
    if R.shape not in (P.shape[:2], P.shape):
        hint = " It looks transposed: pass R.T." if R.T.shape == P.shape[:2] else ""
        raise ValueError(
            f"R must be [state, action] or [state, action, next state], so of shape "
            f"{P.shape[:2]} or {P.shape}; its shape is {R.shape}.{hint}"
        )


def as_numbers(name: str, values: Any) -> np.ndarray:
    """Return an array of numbers, without copying one that already is."""
    try:
        array = np.asarray(values)
        return array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold only numbers, in rows of equal length.") from None


def state_mask(name: str, states: ArrayLike | None, n_states: int) -> np.ndarray:
    """Turn state numbers, or one True or False per state, into a boolean array [s]."""
    chosen = np.atleast_1d(as_numbers(name, list(states) if isinstance(states, set) else states))
    if states is None:
        return np.zeros(n_states, dtype=bool)
    if chosen.dtype == bool and chosen.shape == (n_states,):
        return chosen.copy()
    # A repeat gives away a mask written as 0s and 1s, which would otherwise mean states 0 and 1.
    mask = np.isin(np.arange(n_states), chosen)
    if chosen.dtype == bool or mask.sum() != chosen.size:
        raise ValueError(
            f"{name} must list distinct states from 0 to {n_states - 1}, "
            "or hold one True or False for every state."
        )
    return mask
