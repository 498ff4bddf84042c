import os
import time

import gymnasium
import joblib
import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from rlcourse import experiments, tabular, worlds

CALL = dict(
    seeds=4,
    grid={"alpha": [0.1, 0.5]},
    world=worlds.gridworld(),
    gamma=0.9,
    episodes=500,
    progress=False,
)


def test_each_run_is_the_plain_call_whatever_the_workers():
    alone = tabular.q_learning(worlds.gridworld(), gamma=0.9, episodes=500, alpha=0.5, seed=3)
    one, two = (experiments.study(tabular.q_learning, workers=n, **CALL) for n in (1, 2))
    assert one.table.equals(two.table)
    assert_array_equal(two.values("returns", alpha=0.5)[3], alone.returns)
    assert list(two.bands("returns", by="alpha")) == ["alpha = 0.1", "alpha = 0.5"]
    with pytest.raises(ValueError, match="differ in alpha"):
        two.values("returns")


def test_failed_seeds_are_counted():
    def fragile(seed):
        return {"score": 6 / seed, "curve": [1, np.nan if seed == 1 else seed]}

    result = experiments.study(fragile, seeds=4, workers=1, progress=False)
    assert result.table.failed.tolist() == [True, True, False, False]
    assert "ZeroDivisionError" in result.table.error[0]
    assert_array_equal(result.values("score"), [np.nan, np.nan, 3, 2])
    curve = result.band("curve")
    assert (curve.seeds, curve.failed) == (4, 2) and np.isnan(curve.mean).all()
    assert result.band("curve", failed_as=0).mean.tolist() == [0.5, 1.25]
    assert result.values("score", failed_as=0).mean() == 1.25


def test_an_interrupt_keeps_finished_runs():
    def stopped(seed):
        if seed == 3:
            raise KeyboardInterrupt
        return seed

    with pytest.warns(UserWarning, match="3 of its 10"):
        result = experiments.study(stopped, workers=1, progress=False)
    assert (result.values("result").tolist(), result.unfinished) == ([0, 1, 2], 7)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"seeds": [1, 1]}, "twice"),
        ({"grid": {"alpha": [1, 0.5, 1.0]}}, "twice"),
        ({"grid": {"alpha": [np.ones(2), np.ones(2)]}}, "twice"),
        ({"grid": {"alpha": [worlds.rooms(), worlds.rooms()]}}, "twice"),
        ({"grid": {"alpha": [1]}, "alpha": 1}, "both"),
        ({"seeds": 10**12}, "runs"),
        ({"grid": {"alpha": 0.1}}, "list of values"),
        ({"grid": {"aplha": [0.1]}}, "aplha"),
    ],
)
def test_bad_studies_are_refused_before_any_run(settings, problem):
    with pytest.raises((ValueError, TypeError), match=problem):
        experiments.study(lambda seed, alpha=0: pytest.fail("ran"), **settings)


def test_the_band_is_a_confidence_interval_for_the_mean():
    runs = np.random.default_rng(0).normal(size=(40, 1000))
    curve = experiments.band(runs)
    assert np.mean((curve.low < 0) & (curve.high > 0)) == pytest.approx(0.94, abs=0.025)
    scipys = stats.bootstrap((runs[:, 0],), np.mean, method="percentile", rng=0)
    assert_allclose([curve.low[0], curve.high[0]], scipys.confidence_interval, atol=0.03)
    assert np.isnan(experiments.band(runs[:1]).low).all()


def test_returns_by_step():
    curve = experiments.returns_by_step([1, 3, 10], [2, 2, 6], [4, 6, 8, 12])
    assert curve.tolist() == [2, 10, 10, 10]
    assert_array_equal(experiments.returns_by_step([7], [5], [10, 10**5]), [7, np.nan])
    assert np.isnan(experiments.returns_by_step([], [], [10, 20])).all()


def test_a_curve_that_ends_early_is_no_failure():
    def learner(seed):
        return experiments.returns_by_step([seed], [5 + 10 * seed], [10, 20])

    curve = experiments.study(learner, seeds=2, workers=1, progress=False).band("result")
    assert curve.failed == 0
    assert_array_equal(curve.mean, [0.5, np.nan])


each_way = pytest.mark.parametrize("workers", [1, 2])
VISITS = []


def test_worlds_that_print_alike_get_a_band_each():
    grids = [worlds.gridworld(slip=slip) for slip in (0, 0.3, 0.6)]
    call = dict(seeds=3, grid={"world": grids}, gamma=1, episodes=500, workers=1, progress=False)
    bands = experiments.study(tabular.q_learning, **call).bands("mean_return", by="world")
    means = [band.mean[0] for band in bands.values()]
    assert len(means) == 3 and means == sorted(means, reverse=True)


@each_way
@pytest.mark.parametrize("size", [1, 300_000])
def test_each_run_has_its_own_settings_and_globals(workers, size):
    class Tally:
        total = 0

    def learner(seed, Q, world, memory=[]):  # noqa: B006
        Q += 1
        Tally.total += 1
        VISITS.append(seed)
        memory.append(seed)
        world.time_limit = (world.time_limit or 0) + 1
        return [Q[0], Tally.total, len(VISITS), len(memory), world.time_limit]

    Q, world = np.zeros(size), worlds.gridworld()
    result = experiments.study(learner, seeds=4, Q=Q, world=world, workers=workers, progress=False)
    assert (result.values("result") == 1).all()
    assert (Q[0], Tally.total, VISITS, world.time_limit) == (0, 0, [], None)


@each_way
def test_each_run_has_its_own_environment(workers):
    def make():
        return gymnasium.wrappers.NormalizeReward(worlds.gridworld().to_env())

    call = dict(gamma=0.9, episodes=20)
    result = experiments.study(
        tabular.q_learning, seeds=3, world=make(), workers=workers, progress=False, **call
    )
    assert_array_equal(
        result.values("returns")[2], tabular.q_learning(make(), seed=2, **call).returns
    )


@each_way
def test_an_id_registered_here_works(workers, monkeypatch):
    class Once(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return super().reset(seed=seed) or (0, {})

        def step(self, a):
            return 1, pay, True, False, {}

    spec = gymnasium.envs.registration.EnvSpec("Once-v0", Once)
    monkeypatch.setitem(gymnasium.registry, "Once-v0", spec)
    for pay in (3, 4):
        call = dict(world="Once-v0", gamma=1, episodes=2, workers=workers, progress=False)
        assert (experiments.study(tabular.q_learning, **call).table.mean_return == pay).all()
    assert gymnasium.registry["Once-v0"] is spec


def test_a_dead_worker_costs_one_run():
    def learner(seed):
        if seed == 13:
            os._exit(1)
        return seed

    table = experiments.study(learner, seeds=20, workers=2, progress=False).table
    assert table.seed[table.failed].tolist() == [13] and "WorkerDied" in table.error[13]
    assert table.result.sum() == sum(range(20)) - 13


def test_the_stop_button_ends_the_workers_runs(press_stop, tmp_path):
    def learner(seed):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(600 * (seed > 1))
        return seed

    experiments.study(learner, seeds=2, workers=2, progress=False)
    press_stop(2)
    with pytest.warns(UserWarning, match="Interrupted"):
        assert experiments.study(learner, workers=2, progress=False).unfinished >= 8
    assert not [path for path in tmp_path.iterdir() if psutil.pid_exists(int(path.name))]


@each_way
@pytest.mark.parametrize(
    ("learner", "error"),
    [
        (lambda seed: missing, NameError),  # noqa: F821
        (lambda seed: [1][seed], IndexError),
        (lambda seed: tabular.q_learning(worlds.rooms(), gamma=1, aplha=1), TypeError),
        (lambda seed: tabular.q_learning(worlds.rooms(), gamma=2), ValueError),
        (lambda seed: "text", TypeError),
        (lambda seed: seed / 0, ZeroDivisionError),
    ],
)
def test_a_mistake_in_the_program_is_raised(learner, error, workers):
    with pytest.raises(error):
        experiments.study(learner, seeds=2, workers=workers, progress=False)


def test_a_learner_may_give_up():
    class Stuck(Exception):
        pass

    def learner(seed):
        raise [Stuck(), RuntimeError("no progress"), OverflowError()][seed]

    result = experiments.study(learner, seeds=3, workers=1, progress=False)
    assert result.table.failed.all() and result.band("score", failed_as=0).mean == 0


def test_a_sequential_backend_keeps_the_runs_here():
    with joblib.parallel_config(backend="sequential"):
        result = experiments.study(lambda seed: os.getpid(), seeds=2, progress=False)
    assert set(result.table.result) == {os.getpid()}
