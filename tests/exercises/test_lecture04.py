"""Lecture 04's checks accept what students would write, and its worked answers are true."""

import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rlcourse import car, planning, plots
from rlcourse.course import lectures
from rlcourse.exercises import lecture04


@pytest.fixture(scope="module")
def cells():
    (path,) = (path for path in lectures.find([]) if path.name.startswith("04"))
    return lectures.read(path).cells


def source(cells, *marks):
    return "\n".join(next(c.source for c in cells if mark in c.source) for mark in marks)


def test_the_five_values_are_the_exact_ones():
    assert lecture04.by_hand.check(car.exact_q([(-1.4, 0.3)], gamma=1)[0])
    assert "past the end" in lecture04.by_hand.check((9.9, 9.8, 9.8, 9.8, 20.0)).misconception


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_which_test_catches_which_planted_bug(cells):
    code = source(cells, "import math", "def move(", "BOUND = 22", 'class Car(gym.Env):\n    "')
    code = code.replace("plots.use_style()", "") + "\n" + source(cells, "def record(")
    actions = np.random.default_rng(0).integers(5, size=300)

    def caught(old, new):
        assert old in code
        page = {}
        exec(code.replace(old, new), page)
        ours = page["record"](gym.wrappers.TimeLimit(page["Car"](), 100), actions, 0)
        theirs = page["record"](gym.make("rlcourse/Car2D-v0"), actions, 0)
        differs = not np.array_equal(ours, theirs)
        try:
            check_env(page["Car"]())
        except AssertionError:
            return True, differs
        return False, differs

    assert caught("", "") == (False, False)
    by_checker, by_comparison = zip(
        caught("(0, 1), (0, -1)", "(0, -1), (0, 1)"),
        caught("BOUND = 22", "BOUND = 5"),
        caught("self.np_random.uniform", "np.random.default_rng().uniform"),
        strict=True,
    )
    assert lecture04.fool_the_checker.check(by_checker)
    assert by_comparison == (True, False, True)


def test_flags():
    def early_return(d, steps, limit):
        if not 1 < d < 21:
            return [True, False]
        return [False, steps == limit]

    def merged(d, steps, limit):
        late = steps == limit
        return late or not 1 < d < 21, late

    check = lecture04.two_endings.check
    assert check(early_return)
    assert "truncation as the end" in check(merged).misconception
    assert "late" in check(lambda d, steps, limit: (not 1 < d < 21, limit < steps)).misconception


def test_uneven_bins():
    def numbered(x, y, edges, side="right"):
        return np.ravel_multi_index(np.searchsorted(edges, [y, x], side), [len(edges) + 1] * 2)

    check = lecture04.uneven_bins.check
    assert check(numbered)
    assert numbered(2, 0, [-1, 1]) == 5
    assert "swapped" in check(lambda x, y, edges: numbered(y, x, edges)).misconception
    assert "on an edge" in check(lambda x, y, edges: numbered(x, y, edges, "left")).misconception


def outcome(p, x, y):
    _, r, terminated = car.move((x, y), 0)
    return [p, x, y, r, terminated]


def test_wind():
    def gust_first(x, y, dx, dy, wind):
        return outcome(wind, x + dx + 1, y + dy), outcome(1 - wind, x + dx, y + dy)

    def paid_early(x, y, dx, dy, wind):
        _, x, y, r, end = outcome(1, x + dx, y + dy)
        return [(1 - wind, x, y, r, end), (wind, x + 1, y, r, end)]

    assert lecture04.wind.check(gust_first)
    assert "before the gust" in lecture04.wind.check(paid_early).misconception


def test_the_windy_pyramid_leans_left(cells):
    code = re.search(r"```python\n(.*?)plt.show", source(cells, "### 5. Wind"), re.DOTALL)[1]
    page = {"car": car, "planning": planning, "plots": plots, "gamma": 0.9}
    page["windy_outcomes"] = lecture04.windy_outcomes
    exec(source(cells, "def move(") + "\n" + code, page)
    windy = page["windy"]
    V = planning.value_iteration(windy, gamma=0.9).V
    assert V[windy.layout.state_at((-6, 0))] > V[windy.layout.state_at((6, 0))] + 1
