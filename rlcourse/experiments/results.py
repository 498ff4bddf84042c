"""The runs of a study, as a table and as curves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlcourse.experiments.bands import Band, band, failures_as
from rlcourse.experiments.differences import Difference, difference
from rlcourse.experiments.snapshots import STEPS, on_shared_steps


@dataclass(frozen=True, eq=False)
class Run:
    """One seed with one choice of settings, and what it measured or why it failed."""

    seed: int
    settings: Mapping[str, Any]
    results: Mapping[str, np.ndarray] = field(default_factory=dict)
    error: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Runs in the order of the grid, and within it of the seeds."""

    runs: list[Run]
    unfinished: int = 0  # runs that an interrupt left out

    @property
    def table(self) -> pd.DataFrame:
        """One row per run: its settings, seed, single-number results, `failed` and `error`."""
        return pd.DataFrame(
            {**run.settings, "seed": run.seed}
            | {name: value.item() for name, value in run.results.items() if value.ndim == 0}
            | {"failed": bool(run.error), "error": run.error}
            for run in self.runs
        )

    def values(
        self, name: str, /, *, failed_as: float | None = None, **settings: Any
    ) -> np.ndarray:
        """Return one result as an array [seed, ...]. A failed seed is NaN, or else `failed_as`.

        Name as many settings as it takes to pick one point of the grid.
        """
        runs = self._select(settings)
        known = {key: value for run in self.runs for key, value in run.results.items()}
        if not known:  # every run failed, so nothing says what shape the result has
            return failures_as(np.full(len(runs), np.nan), failed_as)
        if name not in known:
            raise ValueError(f"No run has a result {name!r}. The results are {list(known)}.")
        if name + STEPS in known and known[name].ndim == 1:
            return failures_as(self._on_steps(name, runs)[1], failed_as)
        shapes = {run.results[name].shape for run in runs if name in run.results}
        if len(shapes) > 1:
            raise ValueError(
                f"{name!r} differs in length from seed to seed. Give every run the same number "
                "of episodes, or put it on an axis of steps with `returns_by_step`."
            )
        missing = np.full(shapes.pop() if shapes else known[name].shape, np.nan)
        missing = failures_as(missing, failed_as)
        return np.array([run.results.get(name, missing) for run in runs], dtype=float)

    def band(
        self,
        name: str = "snapshots",
        /,
        *,
        x: ArrayLike | None = None,
        failed_as: float | None = None,
        **settings: Any,
    ) -> Band:
        """Return one result's mean over seeds, with its 95% bootstrap interval.

        If a seed failed there is no mean, unless `failed_as` says what a failure counts as.
        Snapshots bring their own `x`: the steps at which every run has one.
        """
        values = self.values(name, failed_as=failed_as, **settings)
        runs = self._select(settings)
        failed = sum(bool(run.error) for run in runs)
        if x is None and any(name + STEPS in run.results for run in self.runs):
            x, _ = self._on_steps(name, runs)
        if values.ndim == 1 and failed == len(values) and x is not None:
            values = np.repeat(values[:, np.newaxis], np.size(x), axis=1)
        return replace(band(values, x), failed=failed, failed_as=failed_as)

    def bands(
        self,
        name: str = "snapshots",
        /,
        *,
        by: str,
        x: ArrayLike | None = None,
        failed_as: float | None = None,
        **settings: Any,
    ) -> dict[str, Band]:
        """Return a band for each value of the setting `by`, labelled for `plots.curves`."""
        self._check_names([by])
        values = list({id(run.settings[by]): run.settings[by] for run in self.runs}.values())
        values = [v for i, v in enumerate(values) if not any(same(v, u) for u in values[:i])]
        labels = [
            v if isinstance(v, str) else f"{by} = {getattr(v, '__name__', v)}" for v in values
        ]
        return {
            label + (f" (no. {i + 1})" if labels.count(label) > 1 else ""): self.band(
                name, x=x, failed_as=failed_as, **settings, **{by: value}
            )
            for i, (label, value) in enumerate(zip(labels, values, strict=True))
        }

    def difference(
        self,
        name: str,
        /,
        *,
        by: str,
        between: tuple[Any, Any],
        failed_as: float | None = None,
        **settings: Any,
    ) -> Difference:
        """Return a result at the first value of the setting `by` minus that at the second.

        Runs are paired by seed, as in `experiments.difference`. Curves are compared at their end.
        """
        if not isinstance(between, tuple | list) or len(between) != 2:
            raise ValueError(f"between must hold two values of {by}, but it is {between!r}.")
        sides = [settings | {by: value} for value in between]
        seeds, other_seeds = ([run.seed for run in self._select(side)] for side in sides)
        if seeds != other_seeds:
            raise ValueError("The two settings have not run on the same seeds. Finish the study.")
        one, other = (self._last(name, side) for side in sides)
        return difference(one, other, failed_as=failed_as)

    def _last(self, name: str, settings: dict[str, Any]) -> np.ndarray:
        if any(name + STEPS in run.results for run in self.runs):  # each run's own end
            return np.array([run.results.get(name, [np.nan])[-1] for run in self._select(settings)])
        values = self.values(name, **settings)
        return values[:, -1] if values.ndim == 2 else values

    def _on_steps(self, name: str, runs: list[Run]) -> tuple[np.ndarray, np.ndarray]:
        def snapshots(run: Run) -> dict[int, Any] | None:
            if name not in run.results:
                return None
            return dict(zip(run.results[name + STEPS], run.results[name], strict=True))

        if any(name in run.results for run in runs):
            return on_shared_steps([snapshots(run) for run in runs])
        steps = next(run.results[name + STEPS] for run in self.runs if name in run.results)
        return steps, np.full((len(runs), len(steps)), np.nan)

    def _select(self, settings: dict[str, Any]) -> list[Run]:
        self._check_names(list(settings))
        runs = [
            run
            for run in self.runs
            if all(same(run.settings[name], value) for name, value in settings.items())
        ]
        if not runs:
            raise ValueError(f"No run has the settings {settings}.")
        for name, value in runs[0].settings.items():
            if not all(same(run.settings[name], value) for run in runs):
                raise ValueError(f"These runs differ in {name}. Pick one, as in {name}={value!r}.")
        return runs

    def _check_names(self, names: list[str]) -> None:
        for name in names:
            if self.runs and name not in self.runs[0].settings:
                known = list(self.runs[0].settings)
                raise ValueError(f"The grid has no setting {name!r}. Its settings are {known}.")

    def __repr__(self) -> str:
        failed = sum(bool(run.error) for run in self.runs)
        unfinished = f", {self.unfinished} unfinished" if self.unfinished else ""
        return f"Study({len(self.runs)} runs, {failed} failed{unfinished})"


def same(one: Any, other: Any) -> bool:
    """Compare two settings, which may hold arrays."""
    if one is other:
        return True
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and type(one) is type(other):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(np.all(one == other))
