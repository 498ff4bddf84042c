"""One run of a study: what it measured, the files that it read, or how it failed."""

import hashlib
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from traceback import walk_tb
from typing import Any

import numpy as np

from rlcourse.experiments._copying import unpacked
from rlcourse.experiments._own import is_own, own_file
from rlcourse.experiments.bands import CurveWithGaps
from rlcourse.experiments.snapshots import as_curves, is_snapshots

OWN_FAILURES = (ArithmeticError, np.linalg.LinAlgError, MemoryError)  # Diverged is the first kind
WORKER_DIED = "WorkerDied: its process crashed or was killed, perhaps for want of memory."
NOT_DATA = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/System/", sys.prefix + os.sep)

_opened: ContextVar[dict[Any, bool] | None] = ContextVar("opened", default=None)


@dataclass(frozen=True, eq=False)
class Outcome:
    results: dict[str, np.ndarray] = field(default_factory=dict)
    error: str = ""
    files: dict[str, str] = field(default_factory=dict)  # the digest of each that the run read

    @property
    def passing(self) -> bool:
        """Whether it was the machine that failed, so that another try may succeed."""
        return self.error.partition(":")[0].endswith(("MemoryError", "WorkerDied"))


def attempt(parcel: bytes, seed: int, shared: list[Any]) -> Outcome:
    """Run one seed. A mistake in the program is raised, since no other seed would mend it."""
    _watch_files()
    opened: dict[str, bool] = {}
    with unpacked(parcel, shared) as (learner, settings):
        token = _opened.set(opened)
        try:
            results, error = _as_results(learner(seed=seed, **settings)), ""
        except Exception as raised:
            if not _is_own_failure(raised):
                raised.add_note(f"This happened in the study's run with seed {seed}.")
                raise
            results, error = {}, f"{type(raised).__name__}: {raised}"
        finally:
            _opened.reset(token)
    return Outcome(results, error, _data_files(opened))


def file_digest(name: str) -> str:
    """Fingerprint a file, whichever line ends git has given it."""
    try:
        return hashlib.sha256(Path(name).read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
    except OSError:
        return "missing"


def _is_own_failure(error: Exception) -> bool:
    """Numbers that went wrong, or a learner that gives up with an error of its own making."""
    frame, _ = list(walk_tb(error.__traceback__))[-1]
    kinds = [kind for kind in type(error).__mro__[:-3] if not is_own(kind)]  # below Exception
    gave_up = kinds in ([], [RuntimeError]) and own_file(frame.f_code.co_filename)
    return isinstance(error, OWN_FAILURES) or gave_up


def _named(returned: Any) -> dict[Any, Any]:
    """Name the numbers and curves in whatever a learner returned."""
    if isinstance(returned, float):  # a Score too, though it has returns
        return {"result": returned}
    if hasattr(returned, "returns") and hasattr(returned, "lengths"):
        returns, lengths = np.asarray(returned.returns), np.asarray(returned.lengths)
        named = {"returns": returns, "lengths": lengths, "episodes": len(returns)}
        if len(returns):
            named["mean_return"] = returns.mean()
        if is_snapshots(snapshots := getattr(returned, "snapshots", None)):
            with suppress(ValueError, TypeError):  # a callback may keep other things, such as views
                curves = as_curves("snapshots", snapshots)  # type: ignore[arg-type]
                if all(np.array(curve).dtype.kind in "biuf" for curve in curves.values()):
                    named |= curves
        return named
    if is_snapshots(returned):
        return as_curves("snapshots", returned)
    named = {}
    for name, value in (
        returned if isinstance(returned, Mapping) else {"result": returned}
    ).items():
        named |= as_curves(name, value) if is_snapshots(value) else {name: value}
    return named


def _as_results(returned: Any) -> dict[str, np.ndarray]:
    results = {}
    for name, value in _named(returned).items():
        results[str(name)] = array = np.array(value)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"The learner must return numbers or arrays, but {name} is {value!r}.")
        if np.isnan(array).any() and not (isinstance(value, CurveWithGaps) and array.ndim):
            raise FloatingPointError(f"The result {name!r} holds NaN.")
    return results


@cache
def _watch_files() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (opened := _opened.get()) is not None:
            name, _, flags = arguments
            if not isinstance(name, int):
                name = os.path.abspath(os.fsdecode(name))
                opened[name] = opened.get(name, True) and not flags & (os.O_WRONLY | os.O_RDWR)

    sys.addaudithook(hook)


def _data_files(opened: dict[str, bool]) -> dict[str, str]:
    """Keep the user's files that were only read: no logs, caches, or libraries' own settings."""
    files = {}
    for name in sorted(name for name, only_read in opened.items() if only_read):
        path = Path(name)
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        hidden = any(part.startswith((".", "__pycache__")) for part in shown.parts)
        system = shown.is_absolute() and name.startswith(NOT_DATA)
        if path.is_file() and own_file(name) and not (hidden or system or path.suffix == ".py"):
            files[shown.as_posix()] = file_digest(name)
    return files
