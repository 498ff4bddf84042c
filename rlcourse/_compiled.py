"""The machinery that makes the textbook's loops fast. No algorithm lives here."""

import functools
import inspect
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

T = TypeVar("T")

# Code that creates no array needs no reference counts, which would cost most of the time.
INLINED: Any = {"_nrt": False, "forceinline": True}
_inner_loops: dict[Any, int] = {}  # a checksum of each one's source


def jit(function: Callable[..., T]) -> Callable[..., T]:
    """Compile on the first call, and keep the machine code on disk for the next process."""
    # Numba notices edits to the function's own file, but not to the loops that it takes in.
    taken_in = [f for f in _inner_loops if function.__globals__.get(f.__name__) is f]
    function.__qualname__ += "".join(f"_{_inner_loops[f]:x}" for f in taken_in)
    try:
        return numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return numba.njit(nogil=True)(function)


def stoppable(compiled: Callable[..., T]) -> Callable[..., T]:
    """For code that returns arrays in a tuple, where Numba wraps a Ctrl-C in SystemErrors."""

    @functools.wraps(compiled, updated=())
    def call(*args: Any) -> T:
        try:
            return compiled(*args)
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
    _inner_loops[function] = zlib.crc32(inspect.getsource(function).encode())
    return register_jitable(**INLINED, fastmath={"reassoc", "contract"})(function)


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
