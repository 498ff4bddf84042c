"""Lets the compiled loop step a Python environment, so that only the environment is slow."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic, overload

from rlcourse._compiled import INLINED
from rlcourse.model.adapter import Adapter
from rlcourse.tabular._world import reset, step

RESET = -1
OUTCOME = numba.typeof((0, 0.0, False, False))
HIDDEN_STATE = """\
Action {action} barred itself, yet the observation stayed {observation}. A table has one row for \
each observation, so add to the observation whatever decides the action_mask."""


class Bridge(NamedTuple):
    """A live world, for compiled code. Whoever makes one must keep its function alive."""

    address: int  # id() of a function from `in_rows`


def in_rows(world: Adapter, Q: np.ndarray) -> Any:
    """Return a function that steps by rows of Q, and writes -inf there for each barred action."""
    row, s = world.states.row, 0
    masks: dict[int, bytes] = {}
    unmasked: dict[int, np.ndarray] = {}  # so that an action allowed again has its value back

    def advance(a: int) -> tuple[int, float, bool, bool]:
        nonlocal s
        outcome = (world.reset(), 0.0, False, False) if a == RESET else world.step(a)
        observation, r, terminated, truncated = outcome
        s_before, s, allowed = s, row(observation), world.allowed
        if allowed is not None and not terminated and masks.get(s) != allowed.tobytes():
            if a != RESET and s == s_before and not allowed[a]:
                action = world.first_action + a
                raise ValueError(HIDDEN_STATE.format(action=action, observation=observation))
            unmasked[s] = np.where(Q[s] == -np.inf, unmasked.get(s, 0.0), Q[s])
            Q[s], masks[s] = np.where(allowed, unmasked[s], -np.inf), allowed.tobytes()
        return s, r, terminated, truncated

    return advance


@intrinsic
def _call(typing_context: Any, address: Any, a: Any) -> Any:
    """From compiled code, call the Python function at an address, and pass on what it raises."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        gil, a = python.gil_ensure(), python.long_from_longlong(args[1])
        result = python.call_function_objargs(builder.inttoptr(args[0], python.pyobj), [a])
        python.decref(a)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            python.gil_release(gil)
            context.call_conv.return_exc(builder)
        outcome = python.to_native_value(OUTCOME, result).value
        python.decref(result)
        python.gil_release(gil)
        return outcome

    return OUTCOME(numba.int64, numba.int64), generate


@overload(reset, jit_options=INLINED)
def _reset(world, rng):  # type: ignore[no-untyped-def]
    if getattr(world, "instance_class", None) is Bridge:
        return lambda world, rng: _call(world.address, RESET)[0]


@overload(step, jit_options=INLINED)
def _step(world, s, a, rng):  # type: ignore[no-untyped-def]
    if getattr(world, "instance_class", None) is Bridge:
        return lambda world, s, a, rng: _call(world.address, a)
