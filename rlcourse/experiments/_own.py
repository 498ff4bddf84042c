"""Tell the user's own code from that of libraries, this package among them."""

import os
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]
LIBRARIES = [
    Path(folder).resolve()
    for folder in (PACKAGE, sysconfig.get_path("stdlib"), site.getusersitepackages())
]
WRITTEN_IN_PYTHON = 1 << 9  # of a class's __flags__


@cache
def own_file(name: str) -> bool:
    """Say whether a file lies outside every library. A notebook's cell counts as a file."""
    if name.startswith("<"):
        return not name.startswith("<frozen")
    path = Path(os.path.realpath(name))
    return not (
        {"site-packages", "dist-packages"} & set(path.parts)
        or any(path.is_relative_to(folder) for folder in LIBRARIES)
    )


def is_own(thing: Any) -> bool:
    """Say whether the user wrote this module, class or function."""
    if isinstance(thing, ModuleType):
        return _own_module(thing)
    if isinstance(thing, FunctionType):
        code = thing.__code__
        home = sys.modules.get(thing.__globals__.get("__name__", ""))
        if home is not None and vars(home) is thing.__globals__ and not _own_module(home):
            return False
        return own_file(code.co_filename) and not _generated(thing)
    if not isinstance(thing, type) or not thing.__flags__ & WRITTEN_IN_PYTHON:
        return False
    home = sys.modules.get(thing.__module__)
    if thing.__module__ in ("builtins", "types", "abc"):  # where a class with no home is put
        return not hasattr(home, thing.__name__)
    return home is None or _own_module(home)


def _own_module(module: ModuleType) -> bool:
    names = vars(module)
    if names.get("__name__") == "__main__":
        return True
    if file := names.get("__file__"):
        return own_file(file) and not file.endswith((".so", ".pyd"))
    if folders := list(names.get("__path__", [])):
        return own_file(folders[0])
    top = names.get("__name__", "").partition(".")[0]
    if top in sys.stdlib_module_names or top in sys.builtin_module_names:
        return False
    parent = sys.modules.get(top, module)
    return parent is module or _own_module(parent)


def _generated(function: FunctionType) -> bool:
    """Say whether dataclass or namedtuple wrote it, which each Python does in its own way."""
    home = str(function.__globals__.get("__name__"))
    return function.__code__.co_qualname.startswith("__create_fn__") or home[:11] == "namedtuple_"
