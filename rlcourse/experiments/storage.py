"""Studies that are too slow for a cell, kept with a fingerprint of all that made them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rlcourse._strict import strict, switched_on
from rlcourse.experiments import _format1, _package, _replay, _shelf
from rlcourse.experiments._attempt import Outcome, file_digest
from rlcourse.experiments._plan import Grid, Plan
from rlcourse.experiments._reach import short_hash
from rlcourse.experiments._shelf import Format1, Journal, Key, Stored, set_aside
from rlcourse.experiments.results import Study
from rlcourse.experiments.studies import complete

REFRESH_VARIABLE = "RLCOURSE_REFRESH_STUDIES"  # 1 remakes every study, and "stale" those that are
REPLAY_VARIABLE = "RLCOURSE_REPLAY_STUDIES"


class StaleStudyError(ValueError):
    """In the tests: a stored study is not what today's code would give."""


def stored_study(
    path: str | Path,
    learner: Callable[..., Any],
    /,
    *,
    seeds: int | Iterable[int] = 10,
    grid: Grid | None = None,
    refresh: bool = False,
    workers: int | None = None,
    progress: bool = True,
    **fixed: Any,
) -> Study:
    """Like `study`, but keep each run, and compute only those that are missing.

    A run belongs to all your code and data that made it. Change any of that, and the study says
    so and computes afresh. The file keeps its first results, which return when you undo the
    change; `refresh=True` remakes and replaces them. Results are kept to six significant digits.
    """
    path, plan = Path(path), Plan(learner, seeds, grid, fixed)
    today = _fingerprint(plan)
    refresh = refresh or switched_on(REFRESH_VARIABLE)
    stored = _shelf.read(path)  # first, so that no other kind of file is ever replaced
    if isinstance(stored, Format1) and not refresh and not _format1.changes(stored, plan):
        stored = _migrate(path, stored, plan, today)

    current = isinstance(stored, Stored) and stored.digest == today.digest and not refresh
    own = stored.runs.items() if current else []  # type: ignore[union-attr]
    finished = _matching(plan, own)
    if len(finished) == len(plan):
        if switched_on(REPLAY_VARIABLE) and (names := _replay.differences(plan, finished)):
            raise StaleStudyError(f"{path}: today's package gives another {' and '.join(names)}.")
        return complete(plan, finished, workers, progress)

    replace = stored is None or refresh or os.environ.get(REFRESH_VARIABLE) == "stale"
    journal = Journal(path, today.digest + "again" * refresh)
    finished = _matching(plan, journal.runs()) | finished
    if stored is not None and not replace:
        _announce(path, _changes(stored, today, plan), len(plan) - len(finished))

    def keep(i: int, outcome: Outcome) -> Outcome:
        journal.add(plan.key(i), outcome := _shelf.rounded(outcome))
        return outcome

    if replace or len(finished) < len(plan):
        journal.prepare()
    # The course's own lectures must show the same whether a study was read or remade.
    made = complete(plan, finished, workers, progress and not strict(), keep)
    if replace and not made.unfinished and not any(run.passing for run in finished.values()):
        today.runs = {plan.key(i): finished[i] for i in range(len(plan))}
        _replace(path, stored, today)
        journal.path.unlink(missing_ok=True)
    return made


def _fingerprint(plan: Plan) -> Stored:
    for thing in plan.reach.opaque:
        if isinstance(thing, Iterator) and not hasattr(thing, "fileno"):
            raise TypeError(f"A stored study cannot tell what {thing!r} holds. Make it a list.")
    # In the tests the package is the course's own, and a replay checks it instead.
    edits = {} if strict() else _package.edited(plan.reach.libraries)
    return Stored(short_hash(plan.digest, *edits.values()), plan.reach.parts | edits)


def _matching(plan: Plan, runs: Iterable[tuple[Key, Outcome]]) -> dict[int, Outcome]:
    """Pick the runs that the plan asks for, unless a file that one read has changed."""
    digest = cache(file_digest)
    usable = {
        key: run
        for key, run in runs
        if not run.passing and all(digest(name) == then for name, then in run.files.items())
    }
    return {i: usable[plan.key(i)] for i in range(len(plan)) if plan.key(i) in usable}


def _changes(stored: Stored | Format1, today: Stored, plan: Plan) -> list[str]:
    if isinstance(stored, Format1):
        return _format1.changes(stored, plan)
    names = [name for name in today.parts if stored.parts.get(name) != today.parts[name]]
    if stored.digest != today.digest:
        return names or sorted(stored.parts.keys() - today.parts.keys()) or ["the learner"]
    files = {name: then for run in stored.runs.values() for name, then in run.files.items()}
    if not {point for point, _ in stored.runs} >= set(plan.point_digests):
        names = names or ["the grid"]
    if not {seed for _, seed in stored.runs} >= set(plan.seeds):
        names.append("the seeds")
    return names + [name for name, then in files.items() if file_digest(name) != then]


def _announce(path: Path, names: list[str], missing: int) -> None:
    what = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    what = f"{what} changed" if names else "some runs are unfinished"
    if strict():
        raise StaleStudyError(
            f"{path} is stale: {what}. `rlcourse execute --update-studies` or refresh=True "
            "remakes it."
        )
    action = f"computing {missing} run{'s' * (missing > 1)}" if missing else "showing your runs"
    print(f"{path.stem}: {what}, so {action}. The original results are kept.", flush=True)


def _migrate(path: Path, old: Format1, plan: Plan, today: Stored) -> Stored:
    """Tie its runs to all that the learner reaches today, so that later changes are noticed."""
    runs = {plan.key(i): run for i, run in enumerate(old.runs)}
    stored = Stored(today.digest, today.parts, runs)
    with suppress(OSError):  # a study in a read-only folder still opens
        _shelf.write(path, stored)
    return stored


def _replace(path: Path, stored: Stored | Format1 | None, today: Stored) -> None:
    if isinstance(stored, Stored) and stored.digest != today.digest:
        set_aside(path)
    _shelf.write(path, today)
