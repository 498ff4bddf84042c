from itertools import combinations

import numpy as np
import pytest

from rlcourse import plots


@pytest.mark.parametrize("ends", [(0.02, 0.09), (0.3, 2.5), (1.1, 1.9), (0.5, 4)])
def test_labels_on_a_narrow_log_axis_do_not_overlap(ends):
    plots.use_style()
    (ax,) = plots.panels(1, size=(4.5, 3))
    plots.seed_dots({"a": ends}, ax=ax).set(xscale="log", xlim=ends)
    ax.figure.canvas.draw()
    labels = [t for t in ax.get_xticklabels(which="both") if t.get_text() and t.get_alpha() != 0]
    boxes = [t.get_window_extent() for t in labels if ends[0] <= t.get_position()[0] <= ends[1]]
    assert len(boxes) >= 2
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.parametrize(
    ("reference", "note"),
    [
        ([[1, 2]], "no range: 1 seed"),
        ([[1, 2], [3, np.nan]], "no range: 2 seeds, 1 failed"),
        ([[1, np.nan], [np.nan, np.nan]], "no range: 2 seeds, 2 failed"),
    ],
)
def test_a_run_is_drawn_though_too_few_others_finished(reference, note, legend, part):
    ax = plots.is_my_run_normal([0, 9], reference)
    assert legend(ax) == ["your run", note]
    assert part(ax, "mine").get_ydata().tolist() == [0, 9]
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines[:-1]], reference)
    assert not ax.collections
