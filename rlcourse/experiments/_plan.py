"""The runs that a study asks for, checked before any of them starts."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import groupby, product
from typing import Any

from rlcourse import _settings
from rlcourse.experiments import _copying, _workers
from rlcourse.experiments._attempt import Outcome
from rlcourse.experiments._reach import Reach, short_hash
from rlcourse.experiments.results import same

MAX_RUNS = 1_000_000
RESERVED = {"seed", "failed", "error"}

Grid = Mapping[str, Iterable[Any]]


class Plan:
    """Run i has the seed and the point of the grid that `job(i)` gives."""

    def __init__(
        self,
        learner: Callable[..., Any],
        seeds: int | Iterable[int],
        grid: Grid | None,
        fixed: dict[str, Any],
    ) -> None:
        choices = _choices(grid)
        self.learner, self.fixed = learner, fixed
        self.seeds = _seeds(seeds, math.prod(map(len, choices.values())))
        self.points = [dict(zip(choices, v, strict=True)) for v in product(*choices.values())]
        _check_call(learner, self.points[0], fixed)

        self.reach = reach = Reach()
        settings = [reach.named(name, fixed[name]) for name in sorted(fixed)]
        self.digest = short_hash(reach.digest(learner), *settings)  # of what every run shares
        digests = [[f"{name}={reach.digest(v)}" for v in choices[name]] for name in choices]
        for (name, values), each in zip(choices.items(), digests, strict=True):
            _refuse_repeats(name, values, each)
        self.point_digests = [short_hash(*sorted(point)) for point in product(*digests)]

    def __len__(self) -> int:
        return len(self.points) * len(self.seeds)

    def job(self, i: int) -> tuple[int, dict[str, Any]]:
        point, seed = divmod(i, len(self.seeds))
        return self.seeds[seed], self.points[point]

    def key(self, i: int) -> tuple[str, int]:
        """Return what tells run i from the others, wherever it stands in the grid."""
        point, seed = divmod(i, len(self.seeds))
        return self.point_digests[point], self.seeds[seed]

    def run(self, places: Iterable[int], workers: int | None) -> _workers.Outcomes:
        """Yield (i, outcome) for each of these runs, in the order in which they finish."""
        shared = _copying.shared_by_runs(self.reach)
        with closing(_workers.outcomes(self._tasks(places), shared, workers)) as outcomes:
            for i, outcome in outcomes:
                self._check_names(outcome)
                yield i, outcome

    def _tasks(self, places: Iterable[int]) -> Iterator[_workers.Task]:
        for point, group in groupby(places, key=lambda i: i // len(self.seeds)):
            parcel = _copying.pack(self.learner, self.points[point] | self.fixed, self.reach)
            yield from ((i, parcel, self.job(i)[0]) for i in group)

    def _check_names(self, outcome: Outcome) -> None:
        if clash := outcome.results.keys() & (RESERVED | self.points[0].keys()):
            raise ValueError(f"A result cannot be called {clash.pop()!r}: that column is taken.")


def _choices(grid: Grid | None) -> dict[str, list[Any]]:
    for name, values in (grid or {}).items():
        if name in RESERVED:
            raise ValueError(f"A setting cannot be called {name!r}: the table has that column.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise ValueError(f"The grid needs a list of values for {name}, as in [{values!r}].")
    return {name: list(values) for name, values in (grid or {}).items()}


def _seeds(seeds: int | Iterable[int], n_points: int) -> list[int]:
    if not isinstance(seeds, Iterable):
        seeds = range(_settings.count("seeds", seeds))
    seeds = seeds if isinstance(seeds, range) else list(seeds)
    if not 0 < (n := len(seeds) * n_points) <= MAX_RUNS:
        raise ValueError(f"A study needs from 1 to {MAX_RUNS:,} runs, but this one has {n:,}.")
    seeds = [_settings.count("A seed", seed, least=0) for seed in seeds]
    if len(set(seeds)) < len(seeds):
        raise ValueError("A seed is listed twice, which would count one run as two.")
    return seeds


def _refuse_repeats(name: str, values: list[Any], digests: list[str]) -> None:
    seen: dict[Any, Any] = {}
    for i, (value, digest) in enumerate(zip(values, digests, strict=True)):
        key = value if isinstance(value, int | float) else digest  # 1 and 1.0 are one value
        alike = isinstance(value, list | tuple | dict) and i < 100
        if key in seen or (alike and any(same(value, other) for other in values[:i])):
            raise ValueError(
                f"The grid lists {name}={value!r} twice, which would count each seed as two."
            )
        seen[key] = value


def _check_call(learner: Callable[..., Any], point: dict[str, Any], fixed: dict[str, Any]) -> None:
    if twice := point.keys() & fixed.keys():
        raise TypeError(f"{twice.pop()} is both in the grid and a fixed setting. Keep one.")
    try:
        inspect.signature(learner).bind(seed=0, **point, **fixed)
    except TypeError as error:
        names = ", ".join(f"{name}=..." for name in ["seed", *point, *fixed])
        raise TypeError(f"The study calls learner({names}), which fails: {error}.") from None
