"""Spread runs over processes, so that a process that dies takes only its own run with it."""

import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from functools import lru_cache
from itertools import islice
from typing import Any

import cloudpickle
import joblib
from joblib.externals import loky
from joblib.parallel import get_active_backend

from rlcourse.experiments._attempt import WORKER_DIED, Outcome, attempt

Task = tuple[int, bytes, int]  # its place in the study, the packed learner and settings, the seed
Outcomes = Generator[tuple[int, Outcome], None, None]

BATCH_SECONDS = 0.1  # quicker runs travel together, since each message costs a millisecond
IDLE_SECONDS = 300
DESERTED_SECONDS = 120  # how long a cluster may be without workers
THREADS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")]

_pools: dict[Any, Any] = {}  # the latest stays, as starting one takes seconds


def outcomes(tasks: Iterator[Task], shared: list[Any], workers: int | None) -> Outcomes:
    """Yield (place, outcome) as each run finishes, so that an interrupt loses none."""
    client = getattr(get_active_backend()[0], "client", None)  # Dask's, under joblib
    n = workers or joblib.effective_n_jobs(-1)
    if workers == 1 or (n == 1 and client is None):
        yield from ((i, attempt(parcel, seed, shared)) for i, parcel, seed in tasks)
        return
    try:
        common = cloudpickle.dumps(shared)
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(
            f"The learner cannot go to other processes: {error}. Use workers=1."
        ) from None
    pool = (lambda: client.get_executor(pure=False)) if client else (lambda: _local_pool(n))
    yield from _spread(tasks, common, pool, max(n, 1), _watch(client))


def _watch(client: Any) -> Callable[[], None]:
    """Dask waits for ever once its last worker has died. Return a check that does not."""
    staffed_at = time.monotonic()

    def check() -> None:
        nonlocal staffed_at
        if client is None or client.nthreads():
            staffed_at = time.monotonic()
        elif time.monotonic() > staffed_at + DESERTED_SECONDS:
            raise TimeoutError(f"The cluster has had no workers for {DESERTED_SECONDS} seconds.")

    return check


def _spread(
    tasks: Iterator[Task], common: bytes, pool: Callable[[], Any], n: int, check: Callable[[], None]
) -> Outcomes:
    running: dict[Future, list[Task]] = {}
    suspects: deque[Task] = deque()  # under way when a process died; each is tried again alone
    size, alone = 1, False
    try:
        while True:
            if suspects and not running:
                batch, alone = [suspects.popleft()], True
                running[pool().submit(_run_batch, batch, common)] = batch
            while (
                not (suspects or alone) and len(running) < n and (batch := [*islice(tasks, size)])
            ):
                running[pool().submit(_run_batch, batch, common)] = batch
            if not running:
                return
            done, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            if not done:
                check()
            for future in sorted(done, key=lambda future: future.exception() is not None):
                if _died(future.exception()):
                    _stop_local_pool()
                    if alone:
                        yield running[future][0][0], Outcome(error=WORKER_DIED)
                    else:
                        suspects.extend(running[future])
                else:
                    finished, seconds = future.result()
                    size = max(1, min(2 * size, int(BATCH_SECONDS * len(finished) / seconds)))
                    yield from finished
                del running[future]
                alone = False
    finally:
        if running:  # an interrupt or an error: the other runs must really end
            _stop_local_pool()
            for future in running:
                future.cancel()


def _died(error: BaseException | None) -> bool:
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"  # Dask's


def _run_batch(batch: list[Task], common: bytes) -> tuple[list[tuple[int, Outcome]], float]:
    start, shared = time.perf_counter(), _load_once(common)
    finished = [(i, attempt(parcel, seed, shared)) for i, parcel, seed in batch]
    return finished, time.perf_counter() - start + 1e-6


_load_once = lru_cache(maxsize=1)(pickle.loads)


def _local_pool(n: int) -> Any:
    """Workers inherit the folder and the environment, so a change in those needs new ones."""
    variables = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    key = n, os.getcwd(), tuple(sys.path), tuple(sorted(variables.items()))
    if key not in _pools or _pools[key]._flags.broken:
        _stop_local_pool()
        share = str(max(joblib.cpu_count() // n, 1))
        threads = {name: os.environ.get(name, share) for name in THREADS}
        _pools[key] = loky.ProcessPoolExecutor(n, timeout=IDLE_SECONDS, env=threads)
    return _pools[key]


def _stop_local_pool() -> None:
    while _pools:
        _pools.popitem()[1].shutdown(kill_workers=True)
