from types import SimpleNamespace

import numpy as np
import pytest

from rlcourse import car, experiments, plots
from rlcourse.experiments import difference


def study(learner, **settings):
    return experiments.study(learner, workers=1, progress=False, **{"seeds": 4} | settings)


def rising(seed, slope=1, fails=None):
    if (seed, slope) == fails:
        raise FloatingPointError("diverged")
    return {step: 100 * seed + slope * step for step in (0, 10, 20)}


def test_pairing_finds_a_gap_that_the_spread_of_the_seeds_would_hide():
    luck = 100 * np.arange(10)
    found = difference(luck + [1, 3] * 5, luck)
    assert found.mean == 2 and 1 < found.low < 2 < found.high < 3
    assert f"{difference(luck + 2, luck):.1f}" == "2.0 (95% interval 2.0 to 2.0; 10 seeds)"


def test_a_failed_seed_is_never_dropped():
    one, other = [5, 5, np.nan], [1, 1, 4]
    assert np.isnan(difference(one, other).mean)
    assert "1 of 3 seeds failed" in str(difference(one, other))
    counted = difference(one, other, failed_as=2)
    assert (counted.mean, counted.failed) == (2, 1)
    assert "1 failed, counted as 2" in str(counted)
    with pytest.raises(ValueError, match="same seeds"):
        difference(one, [1])


def test_a_study_compares_two_of_its_settings():
    runs = study(rising, grid={"slope": [1, 2, 4]}, fails=(1, 4))
    assert runs.difference("snapshots", by="slope", between=(2, 1)).mean == 20
    assert np.isnan(runs.difference("snapshots", by="slope", between=(4, 1)).mean)
    found = runs.difference("snapshots", by="slope", between=(4, 1), failed_as=0)
    assert (found.mean, found.failed) == ((3 * 60 - 120) / 4, 1)
    with pytest.raises(ValueError, match="same seeds"):
        experiments.Study(runs.runs[:-1]).difference("snapshots", by="slope", between=(4, 1))
    numbers = study(lambda seed, k: seed + k, grid={"k": [1, 4]})
    assert numbers.difference("result", by="k", between=(1, 4)).mean == -3


def result(seed):
    return SimpleNamespace(returns=[1], lengths=[20], snapshots=rising(seed))


@pytest.mark.parametrize(
    "make",
    [
        lambda: study(rising),
        lambda: study(result),
        lambda: study(lambda seed: {"curve": rising(seed), "other": 1}).band("curve"),
        lambda: study(lambda seed: {t: {"a": v} for t, v in rising(seed).items()}).band("a"),
        lambda: [rising(seed) for seed in range(4)],
        lambda: [result(seed) for seed in range(4)],
        lambda: rising(1.5),
        lambda: result(1.5),
    ],
)
def test_snapshots_are_drawn_over_their_steps(make):
    lines = plots.curves({"a": make(), "b": {0: 1, 500: 2}}).lines
    assert lines[0].get_xydata().tolist() == [[0, 150], [10, 160], [20, 170]]
    assert lines[1].get_xydata().tolist() == [[0, 1], [500, 2]]


def test_a_stored_study_keeps_the_steps(tmp_path):
    for _ in range(2):
        runs = experiments.stored_study(tmp_path / "a.json", rising, seeds=2, workers=1)
        assert runs.band().x.tolist() == [0, 10, 20]


def test_scorecards_give_a_curve_for_each_field():
    runs = study(lambda seed: {t: car.Scorecard(t / 10, 0, 1, 0) for t in (0, 5)})
    assert runs.band("success").mean.tolist() == [0, 0.5]


def test_snapshots_that_are_not_numbers_do_not_spoil_a_result():
    runs = study(lambda seed: SimpleNamespace(returns=[3], lengths=[1], snapshots={0: "a view"}))
    assert runs.values("mean_return").tolist() == [3] * 4


def test_failed_seeds_stay_in_the_curves():
    runs = study(rising, seeds=1, grid={"slope": [1, 2]}, fails=(0, 2))
    good, bad = runs.bands(by="slope", failed_as=-1).values()
    assert (good.mean.tolist(), bad.mean.tolist(), bad.failed) == ([0, 10, 20], [-1] * 3, 1)
    assert bad.x.tolist() == [0, 10, 20]


@pytest.mark.filterwarnings("error")
def test_a_log_axis_where_every_seed_failed():
    ax = plots.curves({"a": study(rising, seeds=1, fails=(0, 1))}, log=True)
    ax.figure.canvas.draw()
    assert "1 failed" in ax.get_legend().get_texts()[0].get_text()


def test_runs_of_different_lengths_share_their_common_steps():
    runs = study(lambda seed: {0: 1, 10: 2, 11 + seed: 3})
    assert runs.band().x.tolist() == [0, 10]
    with pytest.raises(ValueError, match="different steps"):
        study(lambda seed: {0: 1, 11 + seed: 3}).band()
