"""Follow a learner to all the user's code and data that it reaches, and fingerprint them."""

import dataclasses
import enum
import hashlib
import importlib
import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
import pandas as pd
from gymnasium.envs.registration import EnvSpec

from rlcourse._outer import nested_code, outer_values
from rlcourse.experiments._named import ids_by_name, imports_of, own_entry, own_on_disk, texts_in
from rlcourse.experiments._own import is_own
from rlcourse.experiments._source import code_text
from rlcourse.model import FiniteMDP

BITS = 40  # of a float that count, about 12 digits: the rest differ between processors
PLAIN = (bool, int, float, complex, str, bytes, tuple, np.generic, np.ndarray, type(None))
WRAPPED = ("py_func", "python_function", "__wrapped__")  # Numba's, TensorFlow's, anyone else's


class Reach:
    """`digest(value)` fingerprints a value, and notes here what it meets on the way."""

    def __init__(self) -> None:
        self.parts: dict[str, str] = {}  # a digest for each name, to say later what has changed
        self.libraries: set[str] = set()
        self.modules: dict[ModuleType, set[str]] = defaultdict(set)  # own ones, and names used
        self.imported: set[ModuleType] = set()  # own modules that a function imports as it runs
        self.specs: dict[str, EnvSpec] = {}  # registered environments that are named
        self.models: list[FiniteMDP] = []
        self.opaque: list[Any] = []  # what cannot be looked into or copied, such as an open file
        self._seen: dict[int, tuple[Any, str]] = {}
        self._open: dict[int, int] = {}  # the depth of each value that is being described
        self._ids = ids_by_name()

    def digest(self, value: Any) -> str:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if value is None or type(value) in (bool, int, bytes, complex, range):
            return ascii(value)
        if type(value) is float:
            return repr(value if value.is_integer() else float(_rounded(value)))
        if type(value) is str:
            return ascii(value) + "".join(map(self._spec, self._ids_in(value)))
        if id(value) in self._open:
            return f"loop of {len(self._open) - self._open[id(value)]}"
        if id(value) not in self._seen:
            self._open[id(value)] = len(self._open)
            self._seen[id(value)] = value, short_hash(*self._describe(value))
            del self._open[id(value)]
        return self._seen[id(value)][1]

    def named(self, name: str, value: Any) -> str:
        """Like `digest`. Data is listed under this name; code lists itself."""
        digest = self.digest(value)
        if not (isinstance(value, ModuleType) or _is_code(value) or wrapped_by(value)):
            self._note(name, digest)
        return f"{name}={digest}"

    def _note(self, name: str, text: str) -> None:
        self.parts[name] = short_hash(self.parts.get(name, ""), text)

    def _describe(self, value: Any) -> Iterable[str]:
        kind = type(value)
        if kind in (list, tuple):
            return [kind.__name__, *map(self.digest, value)]
        if kind is dict:
            return ["dict", *(self.digest(part) for item in value.items() for part in item)]
        if kind in (set, frozenset):
            return ["set", *sorted(map(self.digest, value))]
        if kind is np.ndarray:
            return self._array(value)
        if isinstance(value, ModuleType):
            return self._module(value)
        if is_own(value):
            return self._class(value) if isinstance(value, type) else self._function(value)
        if (inner := wrapped_by(value)) is not None:
            return ["wrapped", self.digest(inner)]
        if _is_code(value):
            return self._library_code(value)
        return self._instance(value)

    def _function(self, function: FunctionType) -> Iterator[str]:
        name = function.__code__.co_qualname.replace(".<locals>", "")
        yield (text := code_text(function.__code__))
        defaults = function.__defaults__, function.__kwdefaults__
        yield (given := self.digest(defaults))
        self._note(name, text + given)
        for key, value in sorted(vars(function).items()):
            yield self.named(f"{name}.{key}", value)
        for key, (value, modules) in outer_values(function).items():
            for module, attribute in zip(modules, key.split(".")[1:], strict=False):
                if is_own(module):
                    self.modules[module].add(attribute)
                else:
                    self.libraries.add(module.__name__)
            library_state = modules and not is_own(modules[-1]) and not callable(value)
            yield key if library_state and not isinstance(value, PLAIN) else self.named(key, value)
        for imported in imports_of(function):
            if isinstance(imported, str):
                self.libraries.add(imported)
            else:
                self.imported.add(imported)
                yield self.digest(imported)
        texts = {
            text for code in nested_code(function.__code__) for text in texts_in(code.co_consts)
        }
        yield from map(self._spec, sorted({id for text in texts for id in self._ids_in(text)}))

    def _class(self, cls: type) -> Iterator[str]:
        yield from map(self.digest, [cls.__name__, cls.__bases__])
        if is_own(type(cls)):
            yield self.digest(type(cls))
        if issubclass(cls, enum.Enum):
            yield self.named(cls.__name__, [(member.name, member.value) for member in cls])
        if dataclasses.is_dataclass(cls):
            for field in dataclasses.fields(cls):
                given = [
                    d
                    for d in (field.default, field.default_factory)
                    if d is not dataclasses.MISSING
                ]
                yield self.named(f"{cls.__name__}.{field.name}", given)
        for name, value in sorted(vars(cls).items()):
            if (parts := _written_in_class(name, value)) is not None:
                yield from (self.named(f"{cls.__name__}.{name}", part) for part in parts)

    def _module(self, module: ModuleType) -> Iterable[str]:
        """An own module that is handed around whole counts whole."""
        if not is_own(module):
            self.libraries.add(module.__name__)
            return [module.__name__]
        names = sorted(name for name in vars(module) if not name.startswith("__"))
        self.modules[module].update(names)
        return [self.named(f"{module.__name__}.{name}", vars(module)[name]) for name in names]

    def _library_code(self, code: Any) -> Iterable[str]:
        """Name it by its library alone, whose inner folders change from version to version."""
        home = getattr(code, "__module__", None) or ""
        self.libraries.add(home)
        parts = [] if isinstance(code, np.ufunc) else [home.partition(".")[0].lstrip("_")]
        if isinstance(code, FunctionType) and "<locals>" in code.__qualname__:  # made to order
            outer = outer_values(code)
            parts += [self.digest(outer[n].value) for n in code.__code__.co_freevars if n in outer]
        return [*parts, _name(code)]

    def _array(self, array: np.ndarray) -> Iterable[str]:
        if array.dtype.kind in "OU":
            return ["array", self.digest(array.tolist())]
        flat = _rounded(array) if array.dtype == float else array
        content = hashlib.sha256(flat.tobytes()).hexdigest()
        return ["array", array.dtype.str, str(array.shape), content]

    def _instance(self, value: Any) -> Iterable[str]:
        """Describe an object by what it would take to rebuild it."""
        state: Any
        if isinstance(value, FiniteMDP) and not is_own(type(value)):
            self.models.append(value)
            names = vars(value).get("state_names", ())
            names = () if names == tuple(map(str, range(len(names)))) else names
            state = tuple(value.table), value.start, value.cut_off, value.time_limit, value.layout
            state += value.action_names, names
            state += tuple(k for k in (value.states, value.actions) if not isinstance(k, range))
        elif isinstance(value, enum.Enum):
            state = value.name
        elif isinstance(value, pd.DataFrame | pd.Series):
            state = value.to_numpy(), [axis.tolist() for axis in value.axes]
        elif hasattr(type(value), "get_weights") and hasattr(type(value), "get_config"):
            layers = [type(layer) for layer in getattr(value, "layers", [])]
            state = value.get_weights(), layers, _without_names(value.get_config())
        else:
            state = self._reduced(value)
        return [self.digest(type(value)), self.digest(state)]

    def _reduced(self, value: Any) -> Any:
        try:
            special = cloudpickle.Pickler.dispatch_table.get(type(value))
            reduced = special(value) if special else value.__reduce_ex__(4)
        except Exception:
            self.opaque.append(value)
            return None
        if isinstance(reduced, str):
            return reduced
        make, arguments, state, items, pairs = [*reduced, None, None, None][:5]
        if type(state) is dict and all(type(name) is str for name in state):
            state = sorted(without_cached(type(value), state).items(), key=lambda item: item[0])
        return (
            make if is_own(make) else None,
            arguments,
            state,
            list(items or ()),
            list(pairs or ()),
        )

    def _ids_in(self, text: str) -> list[str]:
        if found := re.fullmatch(r"([\w.]+):(.+-v\d+)", text):  # Gymnasium's "module:Name-v0"
            if own_on_disk(found[1]):
                self.imported.add(module := importlib.import_module(found[1]))
                self.digest(module)
            self._ids, text = ids_by_name(), found[2]
        return self._ids.get(text, [])

    def _spec(self, id: str) -> str:
        if id not in self.specs:
            spec = gymnasium.registry[id]
            entries = {
                name: own_entry(getattr(spec, name))
                for name in ("entry_point", "vector_entry_point")
            }
            self.specs[id] = dataclasses.replace(spec, **entries)
        spec = self.specs[id]
        entry = spec.entry_point
        entries = {"env": entry.rpartition(":")[2] if isinstance(entry, str) else entry}
        if callable(spec.vector_entry_point):
            entries["vector"] = spec.vector_entry_point
        if isinstance(entry, str):
            self.libraries.add(entry.partition(":")[0])
        parts = [*entries.values(), spec.kwargs, spec.max_episode_steps, spec.additional_wrappers]
        self.parts[id] = short_hash(*map(self.digest, parts))
        return self.parts[id]


def short_hash(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def without_cached(cls: type, state: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out what an object has only worked out for itself along the way."""
    return {n: v for n, v in state.items() if not isinstance(getattr(cls, n, 0), cached_property)}


def wrapped_by(value: Any) -> Any:
    """Return the user's function inside a library's decorator, if that is what this is."""
    if not callable(value) or is_own(value) or is_own(type(value)) or inspect.ismethod(value):
        return None
    for name in WRAPPED:
        if (inner := getattr(value, name, None)) is not None:
            own = is_own(getattr(inner, "__func__", inner)) or wrapped_by(inner) is not None
            return inner if own else None
    return None


def _is_code(value: Any) -> bool:
    if isinstance(value, type | FunctionType | np.ufunc):
        return True
    # A library's compiled function is not a FunctionType, but it can be found under its name.
    home = sys.modules.get(getattr(value, "__module__", None) or "") if callable(value) else None
    return home is not None and not is_own(home) and getattr(home, _name(value), None) is value


def _name(value: Any) -> str:
    return str(getattr(value, "__name__", ""))


def _rounded(x: Any) -> np.ndarray:
    mantissa, exponent = np.frexp(x)
    with np.errstate(all="ignore"):
        rounded = np.ldexp(np.round(mantissa * 2.0**BITS), exponent - BITS) + 0.0
    return np.where(np.isnan(x), np.nan, rounded)  # NaN too has bits that differ


def _written_in_class(name: str, value: Any) -> list[Any] | None:
    """Return what the user wrote under this name in a class, or None if Python put it there."""
    if isinstance(value, property):
        return [part for part in (value.fget, value.fset, value.fdel) if part]
    if isinstance(value, staticmethod | classmethod | cached_property):
        value = value.func if isinstance(value, cached_property) else value.__func__
    if is_own(value) or wrapped_by(value) is not None:
        return [value]
    reserved = name == "_abc_impl" or (name.startswith("_") and name.endswith("_"))
    slot = inspect.isdatadescriptor(value) and not is_own(type(value))
    return None if reserved or slot or (name.startswith("_") and callable(value)) else [value]


def _without_names(config: Any) -> Any:
    """Keras numbers its layers' names by how many it has made so far."""
    if isinstance(config, dict):
        return {k: _without_names(v) for k, v in config.items() if not k.endswith(("name", "_id"))}
    return [*map(_without_names, config)] if isinstance(config, list | tuple) else config
