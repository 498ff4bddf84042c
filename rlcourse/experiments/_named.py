"""What code reaches only by name: the modules that it imports, and registered environments."""

import importlib.util
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import gymnasium
from gymnasium.envs.registration import load_env_creator

from rlcourse._outer import instructions, nested_code
from rlcourse.experiments._own import is_own, own_file

GIVEN_IDS = set(gymnasium.registry)


def texts_in(constants: Iterable[Any]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple | frozenset):
            yield from texts_in(constant)


def imports_of(function: FunctionType) -> Iterator[ModuleType | str]:
    """Yield each own module that the function imports as it runs, and each library's name."""
    for name, level, wanted in _import_statements(function.__code__):
        name = importlib.util.resolve_name(
            "." * level + name, function.__globals__.get("__package__")
        )
        if not own_on_disk(name):
            yield name
            continue
        __import__(name, fromlist=wanted)
        steps = name.split(".")
        yield from (sys.modules[".".join(steps[: n + 1])] for n in range(len(steps)))


def _import_statements(code: CodeType) -> Iterator[tuple[str, int, Any]]:
    for ops in map(instructions, nested_code(code)):
        for level, wanted, op in zip(ops, ops[1:], ops[2:], strict=False):
            if op.opname == "IMPORT_NAME":
                yield op.argval, level.argval, wanted.argval or ()


def own_on_disk(name: str) -> bool:
    top = name.partition(".")[0]
    if top in sys.modules:
        return is_own(sys.modules[top])
    spec = importlib.util.find_spec(top)
    places = (
        [spec.origin] if spec and spec.has_location else spec and spec.submodule_search_locations
    )
    return any(own_file(str(place)) for place in places or [])


def own_entry(entry: Any) -> Any:
    """Turn "module:Class" into the class if it is the user's, so that it counts and travels."""
    own = isinstance(entry, str) and own_on_disk(entry.partition(":")[0])
    return load_env_creator(entry) if own else entry


def ids_by_name() -> dict[str, list[str]]:
    """Map each text that could name a registered environment to the ids that it could mean."""
    ids = defaultdict(list)
    for id, spec in gymnasium.registry.items():
        names = {id, id.removesuffix(f"-v{spec.version}")}
        if id not in GIVEN_IDS or callable(spec.entry_point):  # it may be built, as in f"My-v{n}"
            names |= {id[:n] for n in range(4, len(id))}
        for name in names:
            ids[name].append(id)
    return dict(ids)
