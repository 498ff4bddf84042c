from types import SimpleNamespace

import numpy as np
import pytest

from rlcourse import experiments, plots


def test_curves_say_what_the_band_is_and_count_failures(legend):
    runs = [[1, 2], [2, 4], [np.nan, 9]]
    ax = plots.curves({"_a": runs}, x=[10, 20], optimum=5)
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines[:4]], [[np.nan, 5], *runs])
    assert legend(ax) == ["_a (1 failed: each run drawn)", "optimum"]
    ax = plots.curves({"a": experiments.band(runs, failed_as=0)}, x=[10, 20])
    assert ax.lines[0].get_xydata().tolist() == [[10, 1], [20, 5]]
    assert legend(ax) == ["a (1 failed, counted as 0)"]
    assert ax.get_legend().get_title().get_text() == "mean of 3 seeds, 95% confidence interval"


def test_a_band_is_drawn_as_given():
    band = experiments.Band(*np.array([[5, 6], [1, 2], [0, 1], [3, 4]]), seeds=7)
    (shade,) = plots.curves({"a": band}).collections
    assert set(map(tuple, shade.get_paths()[0].vertices)) == {(5, 0), (6, 1), (5, 3), (6, 4)}


def test_a_run_is_drawn_over_steps_with_a_trailing_average(legend):
    ax = plots.reward_curve(SimpleNamespace(returns=[0, 2, 6], lengths=[5, 1, 4]), window=2)
    assert ax.lines[0].get_xydata().tolist() == [[5, 0], [6, 2], [10, 6]]
    assert ax.lines[1].get_xydata().tolist() == [[6, 1], [10, 4]]
    assert "moving average of 2" in legend(ax)
    assert plots.reward_curve([1, 2]).get_xlabel() == "episodes"


def test_seed_dots_count_failed_seeds(part):
    ax = plots.seed_dots({"a": [1, 9, np.nan, 2]})
    assert list(part(ax, "median").get_xdata()) == [1.5, 1.5]
    assert ax.get_yticklabels()[0].get_text() == "a\n1 of 4 failed"
    assert "2 of 2 failed" in plots.seed_dots({"a": [np.nan] * 2}).get_yticklabels()[0].get_text()


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("lower_is_better", "median"), [(False, 1), (True, 9)])
def test_failed_seeds_rank_worst_in_the_median(part, failure, lower_is_better, median):
    ax = plots.seed_dots({"a": [1, 9, 2, failure, failure]}, lower_is_better=lower_is_better)
    assert list(part(ax, "median").get_xdata()) == [median, median]


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_a_row_of_failures_is_marked_beyond_the_worst_score(part, lower_is_better):
    ax = plots.seed_dots({"a": [10, 20], "b": [np.nan] * 2}, lower_is_better=lower_is_better)
    ax.figure.canvas.draw()
    cross = part(ax, "failed")
    ((x, y),) = (cross.get_transform() - ax.transData).transform(cross.get_xydata())
    low, high = ax.get_xlim()
    assert (20 < x < high if lower_is_better else low < x < 10) and y == pytest.approx(1)
    assert [text.get_text() for text in ax.texts] == ["all failed"]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.curves([[1, 2]]), "Give a dict"),
        (lambda: plots.curves({"a": [1, 2]}), r"\[seed, point\]"),
        (lambda: plots.curves({"a": [[1, 2], [1]]}), "rows of one length"),
        (lambda: plots.curves({"a": [[1, 2]]}, x=[1]), "one position per point"),
        (lambda: plots.reward_curve([]), "No episode"),
        (lambda: plots.seed_dots({"a": [[1]]}), "one score per seed"),
    ],
)
def test_bad_input_is_explained(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
