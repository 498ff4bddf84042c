"""How learning went: curves over seeds, one run's returns, and a dot for each seed."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter
from numpy.typing import ArrayLike

from rlcourse import _settings, experiments
from rlcourse.experiments.snapshots import is_snapshots, on_shared_steps
from rlcourse.plots import _draw, _inputs, _legends, _text
from rlcourse.plots.style import BLANK, INK, PALETTE, SERIES, TALL, axes_or_new

DASHES = ("-", "--", "-.", (0, (1, 1)))  # so that lines differ by more than colour


def curves(
    runs: Mapping[str, Any],
    *,
    x: ArrayLike | None = None,
    optimum: float | None = None,
    xlabel: str = "environment steps",
    ylabel: str = "return",
    vmin: float | None = None,
    vmax: float | None = None,
    log: bool = False,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw {label: Band, or array [seed, point]} as means with their 95% confidence intervals.

    In place of a Band, give a Study of snapshots, or one or a list of learners' results or their
    `.snapshots`: each is drawn over its own steps.

    `x` gives the points' positions, and `log` makes the y axis logarithmic. Failed seeds leave no
    mean, so the single runs are drawn, unless the Band was made with `failed_as`.
    """
    bands = {label: _band(label, run, x) for label, run in _labelled(runs).items()}
    ax = axes_or_new(ax, 8, 5.2)
    entries, counts = [], {band.seeds for band, _ in bands.values()}
    for (label, (band, at)), colour, dashes in zip(bands.items(), cycle(SERIES), cycle(DASHES)):
        (line,) = ax.plot(at, band.mean, color=colour, ls=dashes, label=label)
        ax.fill_between(at, band.low, band.high, color=colour, alpha=0.2, lw=0)
        failed = f"{band.failed} failed"
        if band.failed and band.failed_as is not None:
            failed += f", counted as {band.failed_as:g}"
        elif band.failed and band.runs is not None:
            ax.plot(at, band.runs.T, color=colour, lw=0.7, alpha=0.6)
            failed += ": each run drawn"
        notes = [_seeds(band.seeds)] * (len(counts) > 1) + [failed] * bool(band.failed)
        entries.append((line, f"{label} ({', '.join(notes)})" if notes else label))
    if log:
        if not ax.dataLim.y1 > 0:  # nothing to show, as when every seed failed
            ax.set_ylim(0.1, 10)
        ax.set_yscale("log")
    _frame(ax, entries, optimum, vmin, vmax)
    interval = "confidence interval" if _draw.room(ax)[0] > 400 else "CI"
    seeds = _seeds(*counts) if len(counts) == 1 else "the seeds"
    _legends.below(ax, entries, seeds if counts == {1} else f"mean of {seeds}, 95% {interval}")
    return _text.finish(ax, title, "Learning curves", xlabel, ylabel)


def reward_curve(
    run: Any,
    lengths: ArrayLike | None = None,
    *,
    window: int | None = None,
    optimum: float | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw one run's returns, each at the step where its episode ended, and their moving average.

    `run` has `.returns` and `.lengths`, or is the returns. Without lengths, x counts episodes.
    """
    returns = _inputs.numbers("The returns", getattr(run, "returns", run))
    if returns.ndim != 1:
        raise ValueError(
            f"One run has one return per episode, not shape {returns.shape}. "
            "For several seeds, use curves."
        )
    if len(returns) == 0:
        raise ValueError("No episode has ended yet, so there is no return to draw.")
    lengths = getattr(run, "lengths", None) if lengths is None else lengths
    steps = np.ones(len(returns)) if lengths is None else lengths
    x = _inputs.shaped("lengths", steps, returns.shape, "one length per episode").cumsum()
    window = int(np.clip(len(x) // 20, 1, 100)) if window is None else window
    window = min(_settings.count("window", window), len(x))
    average = np.convolve(returns, np.full(window, 1 / window), mode="valid")

    ax = axes_or_new(ax, 8, 5)
    size = 5 if len(x) <= 500 else 2.5
    (dots,) = ax.plot(x, returns, ".", ms=size, color=PALETTE["sky"], alpha=0.7)
    (line,) = ax.plot(x[window - 1 :], average, color=PALETTE["blue"])
    entries = [(dots, "one episode"), (line, f"moving average of {window}")]
    _frame(ax, entries, optimum, vmin, vmax)
    _legends.below(ax, entries, markerscale=2)
    xlabel = "episodes" if lengths is None else "environment steps"
    return _text.finish(ax, title, "Returns while learning, one run", xlabel, "return")


def is_my_run_normal(
    mine: ArrayLike,
    reference: ArrayLike,
    *,
    x: ArrayLike | None = None,
    optimum: float | None = None,
    xlabel: str = "environment steps",
    ylabel: str = "return",
    vmin: float | None = None,
    vmax: float | None = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw one curve over reference runs [seed, point], measured at the same points.

    The shading is the range of single runs. A confidence interval of their mean would be the
    wrong yardstick: it narrows with more seeds, until almost every healthy run lies outside it.
    If fewer than two runs finished there is no range, and each is drawn as far as it got.
    """
    band, at = _band("reference", _inputs.numbers("reference", reference), x)
    mine = _inputs.shaped("Your curve", mine, at.shape, "a value at each point of the reference")
    runs = np.asarray(reference, dtype=float)
    runs = runs[np.isfinite(runs).all(axis=1)]
    ax = axes_or_new(ax, 8, 5.2)
    if len(runs) >= 2:
        key: Any = ax.fill_between(at, runs.min(axis=0), runs.max(axis=0), color=BLANK, lw=0)
        ax.plot(at, runs.T, color=PALETTE["grey"], lw=0.8)
        note = f"range of {_seeds(len(runs))}"
    else:
        key = ax.plot(at, band.runs.T, color=PALETTE["grey"], lw=0.8)[0]
        note = f"no range: {_seeds(band.seeds)}"
    (line,) = ax.plot(at, mine, "o-", color=PALETTE["red"], ms=5, gid="mine")
    failed = f", {band.failed} failed" if band.failed else ""
    entries = [(line, "your run"), (key, note + failed)]
    _frame(ax, entries, optimum, vmin, vmax)
    _legends.below(ax, entries)
    return _text.finish(ax, title, "Is my run normal?", xlabel, ylabel)


def seed_dots(
    scores: Mapping[str, ArrayLike],
    *,
    optimum: float | None = None,
    label: str = "score",
    lower_is_better: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw {name: a score per seed} as a row of dots each, with their median.

    A seed whose score is NaN or infinite has failed. It is counted under its row's name, and ranks
    worst in the median: lowest, or highest if `lower_is_better`, as for a loss or a regret.
    """
    rows = {name: _inputs.numbers(name, row) for name, row in _labelled(scores).items()}
    for name, row in rows.items():
        if row.ndim != 1 or len(row) == 0:
            raise ValueError(f"{name} needs one score per seed, but it has shape {row.shape}.")
    ax = axes_or_new(ax, 8, min(2.2 + 0.65 * len(rows), TALL[1]))
    names, crosses, counts = [], [], {len(row) for row in rows.values()}
    worst, edge = (np.inf, 0.97) if lower_is_better else (-np.inf, 0.03)
    at_edge: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "scalex": False}
    for y, ((name, row), colour) in enumerate(zip(rows.items(), cycle(SERIES))):
        finite = np.sort(row[np.isfinite(row)])
        spread = (0.5 + 0.618 * np.arange(len(finite))) % 1 - 0.5  # even, with no random numbers
        ax.plot(finite, y + 0.5 * spread, "o", color=colour, mec="white", mew=0.6, ms=8, alpha=0.85)
        median = np.median(np.where(np.isfinite(row), row, worst))
        x, place = (median, {}) if np.isfinite(median) else (edge, at_edge)
        (bar,) = ax.plot([x, x], [y - 0.36, y + 0.36], color=INK, lw=3, gid="median", **place)
        if failed := len(row) - len(finite):
            look: dict[str, Any] = {
                "color": PALETTE["red"],
                "mec": "white",
                "ms": 15,
                "gid": "failed",
            }
            crosses = ax.plot([edge], [y], "X", **look, **at_edge)
            name += f"\n{failed} of {len(row)} failed"
        elif len(counts) > 1:
            name += f"\n{_seeds(len(row))}"
        if not len(finite):
            ax.text(0.5, y, "all failed", ha="center", va="center", transform=at_edge["transform"])
        names.append(name)
    entries = [(bar, f"median of {_seeds(*counts)}" if len(counts) == 1 else "median")]
    if crosses:
        entries.append((crosses[0], "failed: ranked worst"))
        ax.margins(x=0.12)
    if optimum is not None:
        at = _settings.number("optimum", optimum)
        entries.append((ax.axvline(at, color=INK, ls=":", lw=1.6), "optimum"))
    _text.name_ticks(ax.yaxis, names, len(names))
    ax.set_xlim(vmin, vmax, auto=vmin is None and vmax is None)
    ax.set(ylim=(len(rows) - 0.5, -0.5), axisbelow=True)
    ax.grid(axis="x", color=BLANK)
    ax.tick_params(axis="y", length=0)
    ax.add_artist(_text.TickThinner(ax.xaxis))
    _legends.below(ax, entries)
    return _text.finish(ax, title, "One dot per seed", label)


def _labelled(data: Any) -> dict[str, Any]:
    if not isinstance(data, Mapping) or not data:
        raise ValueError('Give a dict from labels to results, such as {"Q-learning": runs}.')
    return {str(label): value for label, value in data.items()}


def _band(label: str, run: Any, x: ArrayLike | None) -> tuple[Any, np.ndarray]:
    """Return a run's band and the x of its points."""
    seeds = run if isinstance(run, list | tuple) and run else [run]
    snapshots = [getattr(seed, "snapshots", seed) for seed in seeds]
    if isinstance(run, experiments.Study):
        run = run.band()
    elif all(map(is_snapshots, snapshots)):
        steps, values = on_shared_steps(snapshots)
        run = experiments.band(values, steps)
    elif hasattr(seeds[0], "snapshots"):
        raise ValueError(f"{label} has no snapshots. Learn with a callback that returns a number.")
    elif not isinstance(run, experiments.Band):
        run = _inputs.numbers(label, run)
        if run.ndim != 2:
            raise ValueError(f"{label} needs an array [seed, point], but it has shape {run.shape}.")
        run = experiments.band(run)
    return run, _inputs.shaped(
        "x", run.x if x is None else x, run.mean.shape, "one position per point"
    )


def _seeds(n: int) -> str:
    return "1 seed" if n == 1 else f"{n} seeds"


def _frame(
    ax: Axes, entries: list, optimum: float | None, vmin: float | None, vmax: float | None
) -> None:
    """Add the optimum (to the legend's entries too), the y range and short x ticks."""
    if optimum is not None:
        at = _settings.number("optimum", optimum)
        entries.append((ax.axhline(at, color=INK, ls=":", lw=1.6), "optimum"))
    if vmin is not None and vmax is None and ax.get_yscale() == "linear" and vmin < ax.dataLim.y1:
        vmax = ax.dataLim.y1 + 0.05 * (ax.dataLim.y1 - vmin)  # a margin for what is left in view
    ax.set_ylim(vmin, vmax, auto=vmin is None and vmax is None)
    ax.set_axisbelow(True)
    ax.grid(axis="y", color=BLANK)
    if ax.dataLim.x1 >= 5000:
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
