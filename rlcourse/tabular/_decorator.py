"""One decorator that puts a student's own loop on the compiled path."""

import functools
import inspect
import random
from collections.abc import Hashable
from typing import Any

import gymnasium
import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from rlcourse._outer import bytecode, outer_values
from rlcourse.model import FiniteMDP
from rlcourse.tabular._world import table_of

CANNOT_COMPILE = """\
{name} could not be compiled. Without @compiled it runs as plain Python, which shows ordinary \
mistakes best. Compiled code takes numbers, arrays, a random generator and a world (as an \
argument, for reset, step, .n_states and .n_actions). A function of yours that it calls needs \
@compiled too. The compiler said:

{reason}"""
GLOBAL_RANDOM = """\
{name} uses {culprit}. Compiled code has a global generator of its own, so its results would \
differ from plain Python's. Pass in rng = np.random.default_rng(seed), and draw from rng."""
GLOBAL_GENERATORS = (np.random.RandomState, random.Random)
MOST_KEPT = 256

# By code and outer values, so that the copies which a study makes of a function compile once.
_kept: dict[Any, tuple["compiled", Any]] = {}


class compiled:
    """Decorate a loop over numbers and arrays to run it as machine code, with the same results.

    It may take a FiniteMDP, and call `reset`, `step`, `epsilon_greedy`, `best_value`, most of
    NumPy and other decorated functions. A bad index raises IndexError, as it does in Python.
    `.python` is the undecorated function, for debugging.
    """

    def __init__(self, function: Any, options: dict[str, Any] | None = None) -> None:
        functools.update_wrapper(self, function)
        self.python, self._options = function, options or {"boundscheck": True, "nogil": True}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call = self._signature.bind(*args, **kwargs)
        call.apply_defaults()  # Numba misses those of keyword-only arguments
        values = call.arguments.values()
        rngs = [value for value in values if isinstance(value, np.random.Generator)]
        try:
            return self._current()(*(_as_argument(value, rngs) for value in values))
        except (NumbaError, UnsupportedBytecodeError) as error:
            message = CANNOT_COMPILE.format(name=self.python.__name__, reason=error)
            raise TypeError(message) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return compiled, (self.python, self._options)

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.python)

    @functools.cached_property
    def _code(self) -> str:
        return repr([bytecode(self.python.__code__), self._options])

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks for when another compiled function calls this one."""
        return numba.typeof(self._current())

    def _current(self) -> Any:
        """Numba freezes the outer variables that code reads, so compile anew if one has changed."""
        key = self._key()
        source, dispatcher = _kept.get(key, (None, None))
        # For new argument types Numba reads the source's outer values again, so they must hold.
        if source is None or (source is not self and source._key() != key):
            self._refuse_global_random()
            if len(_kept) >= MOST_KEPT:
                del _kept[next(iter(_kept))]
            options: Any = self._options | {"nopython": True}
            dispatcher = numba.jit(**options)(self.python)
            _kept[key] = self, dispatcher
        return dispatcher

    def _key(self, *callers: "compiled") -> Any:
        if self in callers:
            return self._code
        outer = [value for value, _ in outer_values(self.python).values()]
        frozen = _snapshot((*outer, self.python.__defaults__), (self, *callers))
        return self._code, frozen

    def _refuse_global_random(self) -> None:
        for name, (value, modules) in outer_values(self.python).items():
            drawn = isinstance(getattr(value, "__self__", None), GLOBAL_GENERATORS)
            if drawn or value is np.random.seed or random in modules:
                raise TypeError(GLOBAL_RANDOM.format(name=self.python.__name__, culprit=name))


def _snapshot(value: Any, callers: tuple[compiled, ...]) -> Any:
    if isinstance(value, compiled):
        return value._key(*callers)
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), *(_snapshot(part, callers) for part in value)
    return type(value), value if isinstance(value, Hashable) else id(value)


def _as_argument(value: Any, rngs: list[np.random.Generator]) -> Any:
    if isinstance(value, gymnasium.Env):
        raise TypeError(
            "Compiled code cannot step a live environment. Pass FiniteMDP.from_gymnasium(env)."
        )
    return table_of(value, *rngs) if isinstance(value, FiniteMDP) else value
