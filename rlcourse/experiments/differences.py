"""Compare two settings, seed by seed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlcourse.experiments.bands import band, failures_as
from rlcourse.model.sources import as_numbers


@dataclass(frozen=True)
class Difference:
    """A mean difference over seeds, with its 95% bootstrap confidence interval."""

    mean: float  # NaN if a seed failed, unless `failed_as` is given
    low: float
    high: float
    seeds: int  # all of them, failed or not
    failed: int = 0  # seeds that failed on either side
    failed_as: float | None = None

    def __format__(self, digits: str) -> str:
        count = f"{self.seeds} seed{'s' * (self.seeds > 1)}"
        if self.failed and self.failed_as is None:
            return (
                f"no mean: {self.failed} of {count} failed; say with failed_as= what that counts as"
            )
        if self.failed:
            count += f", {self.failed} failed, counted as {self.failed_as:g}"
        mean, low, high = (format(x, digits or "+.3g") for x in (self.mean, self.low, self.high))
        interval = f"95% interval {low} to {high}" if self.seeds > 1 else "no interval"
        return f"{mean} ({interval}; {count})"

    def __str__(self) -> str:
        return format(self)


def difference(one: ArrayLike, other: ArrayLike, *, failed_as: float | None = None) -> Difference:
    """Return the mean of `one - other`, each a number per seed, with the seeds in the same order.

    An interval that holds 0 means that these seeds do not say which is better. A NaN or an infinity
    is a failed run, and leaves no mean unless `failed_as` says what that run's result counts as.
    """
    one, other = as_numbers("one", one), as_numbers("other", other)
    if one.ndim != 1 or one.shape != other.shape or one.size == 0:
        raise ValueError(
            "A paired difference needs one number per seed on each side, for the same seeds, but "
            f"the shapes are {one.shape} and {other.shape}. Of curves, take a point: runs[:, -1]."
        )
    failed = int(np.sum(~np.isfinite(one) | ~np.isfinite(other)))
    gaps = band(failures_as(one, failed_as) - failures_as(other, failed_as))
    return Difference(
        gaps.mean.item(), gaps.low.item(), gaps.high.item(), len(one), failed, failed_as
    )
