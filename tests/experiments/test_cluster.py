import importlib
import os

import dask
import joblib
import pytest
from dask.distributed import Client, LocalCluster

from rlcourse import experiments, tabular, worlds
from rlcourse.experiments import _workers

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


def test_the_same_call_runs_on_a_dask_cluster():
    def learner(seed, alpha):
        run = tabular.q_learning(worlds.gridworld(), gamma=0.9, alpha=alpha, seed=seed)
        return {"total": run.returns.sum(), "share": 1 / seed, "process": os.getpid()}

    call = dict(seeds=4, grid={"alpha": [0.1, 0.5]}, progress=False)
    here = experiments.study(learner, workers=1, **call).table
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),  # to restart less
        LocalCluster(n_workers=3, **LOCAL) as cluster,
        Client(cluster) as client,
    ):
        # A worker that imports while it unpacks a task stops answering the scheduler meanwhile.
        client.run(lambda: bool(importlib.import_module("rlcourse.experiments")))
        with joblib.parallel_config(backend="dask"):
            there = experiments.study(learner, **call).table
            workers = set(client.run(os.getpid).values())
            fatal = experiments.study(
                lambda seed: os._exit(1) if seed == 2 else seed, seeds=6, progress=False
            ).table
    assert set(there.process.dropna()) <= workers
    assert there.drop(columns="process").equals(here.drop(columns="process"))
    assert there.failed.sum() == 2
    assert fatal.seed[fatal.failed].tolist() == [2] and fatal.result.sum() == 13


def test_a_cluster_without_workers_is_not_awaited_for_ever(monkeypatch):
    monkeypatch.setattr(_workers, "DESERTED_SECONDS", 0)
    with (
        LocalCluster(n_workers=0, **LOCAL) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
        pytest.raises(TimeoutError, match="no workers"),
    ):
        experiments.study(lambda seed: seed, workers=2, progress=False)
