import gymnasium
import numpy as np
import pytest

from rlcourse import car
from rlcourse.car import rules, steering

HEADINGS = np.linspace(-1, 1, 1440, endpoint=False)


def square(reach, n, seed=0):
    return np.random.default_rng(seed).uniform(-reach, reach, (n, 2))


def started(start=(3, 4)):
    env = gymnasium.make("rlcourse/SteeringCar-v0")
    env.reset(options={"start": start})
    return env


@pytest.mark.parametrize(("heading", "action"), [(0, 4), (0.5, 1), (1, 3), (-1, 3), (-0.5, 2)])
def test_the_compass_headings_are_the_moves_of_car2d(heading, action):
    points = np.vstack([square(12, 500), car.lattice_starts()])
    for ours, theirs in zip(steering.move(points, heading), car.move(points, action), strict=True):
        assert np.allclose(ours, theirs)


@pytest.mark.parametrize(
    ("start", "k"),
    [((0, 0), 1), ((2, 0), 1), ((2.01, 0), 2), ((5, 3), 5), ((4, 4), 5), ((-10, 10), 14)],
)
def test_fewest_moves_by_hand(start, k):
    assert steering.fewest_moves(start) == k
    assert np.isclose(steering.exact_v(start, gamma=1), 10 - 0.1 * (k - 1))


def test_one_move_is_enough_exactly_where_a_search_finds_one():
    points = square(2.5, 1500)
    found = [(steering.move(point, HEADINGS)[1] == 10).any() for point in points]
    assert np.array_equal(found, steering.fewest_moves(points) == 1)


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_the_values_solve_the_bellman_equation_by_search_over_headings(gamma):
    points = np.vstack([square(10, 500), square(2, 200), square(21, 300, seed=1)])
    for point in points[~rules.crashed(points)]:
        there, r, terminated = steering.move(point, HEADINGS)
        Q = np.where(terminated, r, r + gamma * steering.exact_v(there, gamma=gamma))
        assert np.isclose(Q.max(), steering.exact_v(point, gamma=gamma)), point


def test_the_optimal_policy_takes_the_fewest_moves_from_anywhere():
    tenths = np.mgrid[-25:26, -25:26].reshape(2, -1).T / 10  # the goal's centre, edges and corners
    starts = np.vstack([square(21, 4000), square(2, 4000), tenths, car.lattice_starts()])
    starts = starts[~rules.crashed(starts)]
    driven = steering.drives(steering.optimal_policy, starts)
    assert all(drive.reached_goal for drive in driven)
    assert np.array_equal([len(drive.rewards) for drive in driven], steering.fewest_moves(starts))
    assert not steering.regrets(driven).any()


def test_steering_is_never_slower_than_five_actions():
    points = square(10, 2000)
    saved = car.fewest_moves(points) - steering.fewest_moves(points)
    assert saved.min() == 0 and saved.max() >= 5


def test_the_environment_follows_the_same_drive():
    env = started()
    (drive,) = steering.drives(steering.optimal_policy, (3, 4))
    for here, there, reward in zip(drive.path, drive.path[1:], drive.rewards, strict=False):
        s, r, terminated, truncated, _ = env.step([steering.optimal_policy(here)])
        assert np.allclose(s, there, atol=1e-5) and s in env.observation_space
        assert (r, terminated, truncated) == (reward, reward == 10, False)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_a_crash_terminates_and_the_time_limit_truncates():
    env = started((20.5, 0))
    s, r, terminated, _, _ = env.step(0)
    assert (r, terminated) == (-50, True) and s in env.observation_space
    env = started()
    assert [env.step(t)[3] for t in range(100)] == [False] * 99 + [True]


@pytest.mark.parametrize("action", [0.5, [0.5], np.float32([0.5]), 2.5, -1.5])
def test_ways_to_say_up(action):
    assert np.allclose(started().step(action)[0], (3, 5))


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ([0.1, 0.2], "one heading"),
        ([[0.1]], "one heading"),
        ([], "one heading"),
        ("up", "real number"),
        (None, "real number"),
    ],
)
def test_bad_actions_are_refused_and_leave_the_car_where_it_was(action, words):
    env = started().unwrapped
    with pytest.raises(ValueError, match=words):
        env.step(action)
    assert env.position.tolist() == [3, 4]


def test_a_column_of_headings_does_not_broadcast_into_a_square():
    with pytest.raises(ValueError, match=r"headings of shape \(3,\)"):
        steering.move(np.ones((3, 2)), np.zeros((3, 1)))


def test_scorecard_by_hand():
    # Heading right: the goal in 4 moves, and a crash in 16 where 4 would have done.
    card = steering.scorecard(lambda s: 0, starts=[(-5, 0), (5, 0)])
    assert (card.success, card.optimal_share) == (0.5, 0.5)
    assert np.isclose(card.regret, (9.7 + 51.5) / 2)


def test_every_form_of_a_policy_scores_alike():
    class Model:
        observation_space = None

        def predict(self, points, deterministic):
            return homeward(points)[:, np.newaxis], None

    def homeward(s):
        return np.arctan2(-s[..., 1], -s[..., 0]) / np.pi

    card = steering.scorecard(homeward, starts=200, batched=True)
    assert card.success == 1 and 0 < card.regret < 0.03
    for policy in (homeward, lambda s: [homeward(s)], Model()):
        assert steering.scorecard(policy, starts=200) == card


@pytest.mark.parametrize("action", [np.nan, [np.inf]])
def test_a_heading_that_is_not_finite_counts_as_divergence(action):
    with pytest.raises(FloatingPointError, match="finite"):
        started().step(action)


def test_bad_policies_are_refused():
    with pytest.raises(ValueError, match="one heading for each point"):
        steering.scorecard(lambda s: -s, starts=5)
    with pytest.raises(FloatingPointError, match="diverged"):
        steering.scorecard(lambda s: np.nan, starts=5)
    with pytest.raises(TypeError, match="five actions"):
        steering.scorecard(car.optimal_policy)
