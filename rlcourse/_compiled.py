"""The machinery that makes the textbook's loops fast. No algorithm lives here."""

import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

T = TypeVar("T")
P = ParamSpec("P")

# Code that creates no array needs no reference counts, which would cost most of the time.
INLINED: Any = {"_nrt": False, "forceinline": True}
_checksums: dict[str, int] = {}  # of each module with compiled code, and of those that it imports


def jit(function: Callable[..., T]) -> Callable[..., T]:
    """Compile on the first call, and keep the machine code on disk for the next process."""
    # Numba notices edits to the function's own file, but not to the loops that it takes in.
    function.__qualname__ += f"_{_register(function):x}"
    try:
        return numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return numba.njit(nogil=True)(function)


def stoppable(function: Callable[P, T]) -> Callable[P, T]:
    """Let Ctrl-C through. Numba wraps it in SystemErrors, if it comes as arrays are returned."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    return call


def compilable(function: Callable[..., T]) -> Callable[..., T]:
    """Leave a function as plain Python, but let compiled code call it.

    It may neither create nor return an array: without reference counts, that would be freed twice.
    """
    return register_jitable(**INLINED, boundscheck=True)(function)


def inner_loop(function: Callable[..., T]) -> Callable[..., T]:
    """Like `compilable`, but with no checks of indices, and free to add in any order."""
    _register(function)
    return register_jitable(**INLINED, fastmath={"reassoc", "contract"})(function)


def _register(function: Any) -> int:
    """Return a checksum of all the source from which a function's module may be compiled."""
    own, known = function.__module__, function.__globals__.values()
    used = {x.__name__ if inspect.ismodule(x) else getattr(x, "__module__", "") for x in known}
    imported = sum(_checksums.get(name, 0) for name in used - {own}) % 2**32
    _checksums[own] = zlib.crc32(Path(inspect.getfile(function)).read_bytes(), imported)
    return _checksums[own]


@intrinsic
def heed_stop_button(typing_context: Any) -> Any:
    """From compiled code, let Python raise a waiting Ctrl-C, which it otherwise never sees."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        check = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(cgutils.int32_t, []), "PyErr_CheckSignals"
        )
        gil = python.gil_ensure()
        raised = builder.call(check, [])
        python.gil_release(gil)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, raised)):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return numba.void(), generate


@intrinsic
def state_address(typing_context: Any, bit_generator: Any) -> Any:
    """From compiled code, read `bit_generator.ctypes.state_address`, which tells two apart."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fields = cgutils.create_struct_proxy(bit_generator)(context, builder, value=args[0])
        return fields.state_address

    return numba.intp(bit_generator), generate
