"""Means over seeds, with an interval that says how far they can be trusted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import _settings
from rlcourse.model.sources import as_numbers

RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Band:
    """A mean curve, and at each point a 95% bootstrap confidence interval for that mean."""

    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray  # NaN with a single seed, which says nothing about the spread
    high: np.ndarray
    seeds: int  # all of them, failed or not
    failed: int = 0
    failed_as: float | None = None  # what a failed seed counts as
    runs: np.ndarray | None = None  # [seed, point]


class CurveWithGaps(np.ndarray):
    """An array in which NaN means "no data here". In any other, a study takes it for a failure."""


def band(runs: ArrayLike, x: ArrayLike | None = None, *, failed_as: float | None = None) -> Band:
    """Summarise runs [seed, point], or one number per seed.

    Where a run is NaN or infinite there is no mean, since that of the survivors would flatter the
    learner. `failed_as` says what to count instead, such as 0 for a success rate.

    The interval is the percentile bootstrap over seeds. With fewer than ten it runs narrow.
    """
    runs = as_numbers("runs", runs).astype(float)
    runs = runs[:, np.newaxis] if runs.ndim == 1 else runs
    if runs.ndim != 2 or runs.size == 0:
        raise ValueError(f"runs must be an array [seed, point], but its shape is {runs.shape}.")
    x = np.arange(runs.shape[1]) if x is None else np.asarray(x)
    if x.shape != runs.shape[1:]:
        raise ValueError(f"x has shape {x.shape}, but each run has {runs.shape[1]} points.")
    n, failed = len(runs), int(np.sum(~np.isfinite(runs).all(axis=1)))
    runs = failures_as(runs, failed_as)
    low, high = np.full((2, len(x)), np.nan)
    if n > 1:
        # A resample's mean is a weighted mean of the runs, so no run need be copied.
        weights = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), RESAMPLES) / n
        blocks = np.array_split(runs.T, len(x) // 64 + 1)  # whose means fit the processor's cache
        low, high = np.hstack([_middle_95(block @ weights.T) for block in blocks])
    return Band(x, runs.mean(axis=0), low, high, n, failed, failed_as, runs)


def _middle_95(means: np.ndarray) -> np.ndarray:
    """Return each row's 2.5% and 97.5% quantiles, as np.quantile would. This reorders the rows.

    NumPy partitions at one rank several times as fast as at the four that np.quantile asks for.
    """
    rank = 0.025 * (RESAMPLES - 1)
    tail = int(rank) + 1  # how many means lie beyond each end
    means.partition(tail)
    means[:, tail + 1 :].partition(-tail - 1)
    inside = means[:, [tail, -tail - 1]].T
    outside = np.array([means[:, :tail].max(axis=1), means[:, -tail:].min(axis=1)])
    return inside + (tail - rank) * (outside - inside)


def failures_as(values: np.ndarray, failed_as: float | None) -> np.ndarray:
    """Put `failed_as`, or else NaN, in place of every number that is not finite."""
    instead = np.nan if failed_as is None else _settings.number("failed_as", failed_as)
    return np.where(np.isfinite(values), values, instead)


def returns_by_step(returns: ArrayLike, lengths: ArrayLike, steps: ArrayLike) -> np.ndarray:
    """Put one run's episodes on a common axis of environment steps.

    Each point is the mean return of the finished episodes that were under way since the point
    before. Where there is none, it is NaN.
    """
    returns, ends, steps = np.asarray(returns), np.cumsum(lengths), np.asarray(steps)
    if len(returns) != len(ends):
        raise ValueError("Give one length for each return.")
    if (np.diff(steps) <= 0).any() or _settings.number("steps", steps[0]) < 0:
        raise ValueError("steps must be increasing numbers of steps, such as [1000, 2000, 3000].")
    first = np.searchsorted(ends, [0, *steps[:-1]], side="right")
    after = np.minimum(np.searchsorted(ends, steps) + 1, len(ends))
    totals = np.concatenate([[0], returns.cumsum()])
    counts = np.where(after > first, after - first, np.nan)
    return ((totals[after] - totals[first]) / counts).view(CurveWithGaps)
