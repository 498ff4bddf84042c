"""Make a stored run again, to catch a change in the package or in a library."""

import numpy as np

from rlcourse.experiments._attempt import Outcome
from rlcourse.experiments._plan import Plan

NETWORKS = ("rlcourse.deep", "tensorflow", "keras")
DIGITS = 2e-5  # results are stored to six of them
MARGIN = 0.05  # of a network's result, beyond the spread of the stored seeds


def differences(plan: Plan, stored: dict[int, Outcome]) -> list[str]:
    """Name the results that today's run does not repeat.

    A table must give the stored numbers. Another processor's rounding sends a network down another
    path, so its run need only pass for one of the stored seeds, and it gets a second try.
    """
    seeds = [i for i in range(len(plan.seeds)) if not stored[i].error]
    network = any(library.startswith(NETWORKS) for library in plan.reach.libraries)
    different: list[str] = []
    for i, new in plan.run(seeds[: 2 if network else 1] or [0], workers=1):
        old = stored[i].results
        different = [name for name in old | new.results if not _equal(name, old, new.results)]
        if network and old.keys() == new.results.keys():
            others = {name: [stored[k].results[name] for k in seeds] for name in different}
            different = [n for n in different if not _among(new.results[n], others[n])]
        if not different:
            break
    return different


def _equal(name: str, old: dict[str, np.ndarray], new: dict[str, np.ndarray]) -> bool:
    if name not in old or name not in new or old[name].shape != new[name].shape:
        return False
    return np.allclose(new[name], old[name], rtol=DIGITS, atol=1e-12, equal_nan=True)


def _among(new: np.ndarray, others: list[np.ndarray]) -> bool:
    means = np.array([np.nanmean(other) for other in others])
    margin = np.ptp(means) + MARGIN * np.abs(means).max()
    return bool(means.min() - margin <= np.nanmean(new) <= means.max() + margin)
