"""Run a learner over many seeds and a grid of settings."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

from rlcourse import _settings
from rlcourse._progress import progress_bar
from rlcourse.experiments._attempt import Outcome
from rlcourse.experiments._plan import Grid, Plan
from rlcourse.experiments.results import Run, Study


def study(
    learner: Callable[..., Any],
    /,
    *,
    seeds: int | Iterable[int] = 10,
    grid: Grid | None = None,
    workers: int | None = None,
    progress: bool = True,
    **fixed: Any,
) -> Study:
    """Call `learner(seed=seed, **settings, **fixed)` for every seed and point of the grid.

    The learner returns a dict of numbers and arrays, one number or array (named "result"), its
    `.snapshots`, or anything with `.returns` and `.lengths`. Each run has its own copy of the
    settings and of the globals. A run that diverges is reported as failed; a mistake in the program
    is raised.

    seeds: the seeds, or a count n for 0 to n - 1. Every point of the grid gets the same ones.
    grid: the values to try for each setting, as in {"alpha": [0.1, 0.5]}.
    workers: processes; by default one per core, or all those of a Dask cluster.

    After an interrupt the finished runs are returned, with a warning.
    """
    return complete(Plan(learner, seeds, grid, fixed), {}, workers, progress)


def complete(
    plan: Plan,
    finished: dict[int, Outcome],
    workers: int | None,
    progress: bool,
    keep: Callable[[int, Outcome], Outcome] = lambda i, outcome: outcome,
) -> Study:
    """Add the missing runs to `finished`, each by way of `keep`, and return the whole study."""
    workers = None if workers is None else _settings.count("workers", workers)
    try:
        if missing := [i for i in range(len(plan)) if i not in finished]:
            with (
                progress_bar(len(missing), "run", progress) as bar,
                closing(plan.run(missing, workers)) as outcomes,
            ):
                for i, outcome in outcomes:
                    finished[i] = keep(i, outcome)
                    bar.update()
    except KeyboardInterrupt:
        kept = f"Interrupted: the study holds {len(finished)} of its {len(plan)} runs."
        warnings.warn(kept, stacklevel=3)
    runs = [Run(*plan.job(i), o.results, o.error) for i, o in sorted(finished.items())]
    if len(runs) == len(plan) and all(run.error.startswith("ZeroDivisionError") for run in runs):
        raise ZeroDivisionError(
            "Every run of the study divided by zero. Call the learner to see where."
        )
    return Study(runs, len(plan) - len(runs))
