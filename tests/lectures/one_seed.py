"""The first cell of a changed lecture under test.

A stored study that the change makes stale computes its first seed alone, and repeats it for the
others. That keeps the test short, and still runs the changed code.
"""


def one_seed_for_all():
    from rlcourse.experiments import _package, storage

    def complete(plan, finished, workers, progress, keep=lambda i, outcome: outcome):
        n = len(plan.seeds)
        for first, outcome in plan.run([i for i in range(0, len(plan), n) if i not in finished], 1):
            finished |= {i: keep(i, outcome) for i in range(first, first + n)}
        return whole(plan, finished, workers, progress, keep)

    whole, storage.complete = storage.complete, complete
    _package.edited = lambda libraries: {}  # as in the other tests, the package is the course's


one_seed_for_all()
