"""What a function reads from outside itself: globals, closures and modules' attributes."""

import dis
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple


class Outer(NamedTuple):
    value: Any
    modules: tuple[ModuleType, ...]  # those on the way to it: np and np.random for np.random.seed


def outer_values(function: FunctionType) -> dict[str, Outer]:
    """Return them as they are now, by names such as "gamma" and "config.GAMMA"."""
    scopes: dict[bool, dict[str, Any]] = {False: function.__globals__, True: {}}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            scopes[True][name] = cell.cell_contents
    found = {}
    for enclosed, first, *attributes in _dotted_names(function.__code__):
        if first not in scopes[enclosed] or first == "__class__":  # only some super()s load it
            continue
        name, value, modules = first, scopes[enclosed][first], []
        for attribute in attributes:
            if not (isinstance(value, ModuleType) and hasattr(value, attribute)):
                break
            modules.append(value)
            name, value = f"{name}.{attribute}", getattr(value, attribute)
        found[name] = Outer(value, tuple(modules))
    return dict(sorted(found.items()))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield this code, and that of every function and class defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def bytecode(code: Any) -> Any:
    """Return what decides how code runs, as plain values. Code objects compare less reliably."""
    if isinstance(code, frozenset):
        return sorted(map(repr, code))
    if not isinstance(code, CodeType):
        return repr(code)
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags & 15
    return code.co_code, code.co_exceptiontable, names, counts, [*map(bytecode, code.co_consts)]


def instructions(code: CodeType) -> list[dis.Instruction]:
    return [op for op in dis.get_instructions(code) if op.opname != "EXTENDED_ARG"]


@lru_cache(maxsize=4096)
def _dotted_names(code: CodeType) -> set[tuple[Any, ...]]:
    """Return (is it a closure's, name, attribute, ...) for each outer name that the code loads."""
    chains: list[list[Any]] = []
    for part in nested_code(code):
        chain: list[Any] = []
        for op in instructions(part):
            if op.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                chain.append(op.argval)
                continue
            chain = [op.opcode in dis.hasfree, op.argval]
            if op.opname in ("LOAD_GLOBAL", "LOAD_NAME") or op.opname.endswith("DEREF"):
                chains.append(chain)
    return set(map(tuple, chains))
