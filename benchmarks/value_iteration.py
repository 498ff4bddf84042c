"""Value iteration with its defaults against the fastest method of QuantEcon's DiscreteDP."""

import multiprocessing
import time
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import catalogue, families
from benchmarks.harness import alternate, middle, ratio
from rlcourse import planning

ROUNDS = 5
SMALL = [(family, 30, 0.99) for family in (families.dense, families.inventory, families.savings)]
SMALL += [(family, 200, 0.99) for family in (families.grid, families.queue, families.random_sparse)]


def as_discrete_dp(mdp, gamma):
    """The same problem for QuantEcon, in each form that fits, with one state for "ended"."""
    from quantecon.markov import DiscreteDP

    n, usable = mdp.n_states, mdp.allowed.copy()
    usable[mdp.terminal, 0] = True
    s, a = np.nonzero(usable)
    P, r = mdp.transition_matrix[usable.ravel()], mdp.expected_reward[usable]
    if mdp.can_end.any():
        end = (mdp.end_probability + mdp.terminal[:, np.newaxis])[usable]
        P = sparse.block_array([[P, sparse.coo_array(end[:, np.newaxis])], [None, [[1.0]]]])
        s, a, r = np.append(s, n), np.append(a, 0), np.append(r, 0)
    P = sparse.csr_matrix(P, copy=True)
    P.sum_duplicates()
    forms = {"sparse": DiscreteDP(r, P, gamma, s, a)}
    if P.nnz > P.shape[0] * P.shape[1] / 20:
        forms["dense"] = DiscreteDP(r, P.toarray(), gamma, s, a)
    return forms


def methods_of(mdp, gamma, accuracy):
    for form, problem in as_discrete_dp(mdp, gamma).items():
        # Its epsilon bounds the error of V by epsilon / 2.
        solve = partial(problem.solve, epsilon=2 * accuracy, max_iter=10**6)
        problem.solve(method="mpi", max_iter=2)  # compiles
        for k in (20, 5, 10, 40, 80, 320):
            yield f"{form} modified policy iteration, k={k}", partial(solve, method="mpi", k=k)
        yield f"{form} policy iteration", partial(solve, method="pi")
        yield f"{form} value iteration", partial(solve, method="vi")


def trial(solve, limit):
    """Time a method in a child process, since some take hours and cannot be interrupted."""

    def child():
        for _ in range(3):
            start = time.perf_counter()
            solve()
            seconds.value = min(seconds.value, time.perf_counter() - start)

    context = multiprocessing.get_context("fork")
    seconds = context.Value("d", np.inf, lock=False)
    (process := context.Process(target=child)).start()
    process.join(limit)
    process.kill()
    return seconds.value


def compare(name, build, gamma):
    planning.value_iteration(mdp := build(), gamma=gamma)  # compiles
    exact = planning.policy_iteration(mdp, gamma=gamma).V  # both sides must agree with it
    # Our default is 1e-9. Near gamma = 1 the peer's stopping rule lacks the digits for that.
    accuracy = max(1e-9, 1e-14 * np.abs(exact).max() / (1 - gamma))
    methods, times = dict(methods_of(mdp, gamma, accuracy)), {}
    for method, solve in methods.items():
        times[method] = trial(solve, min(1.5 * min(times.values(), default=np.inf) + 0.3, 20))
    fastest = min(times, key=times.get)

    def timed(solve):
        start = time.perf_counter()
        V = solve()[: mdp.n_states]
        seconds = time.perf_counter() - start
        assert np.abs(V - exact).max() <= 2 * accuracy, "a fast wrong answer does not count"
        return {"seconds": seconds}

    def ours(_):  # on a new model, so that nothing is left over from the round before
        new = build()
        return timed(lambda: planning.value_iteration(new, gamma=gamma).V)

    results = alternate(
        {"ours": ours, "peer": lambda _: timed(lambda: methods[fastest]().v)}, ROUNDS
    )
    mine, peer = results.values()
    print(
        f"{name}, {mdp.n_states:,} states, gamma {gamma}: {1000 * middle(mine, 'seconds'):.1f} ms "
        f"against {1000 * middle(peer, 'seconds'):.1f} ms ({fastest}): "
        f"{ratio(peer, mine, 'seconds')}",
        flush=True,
    )


def main():
    groups = {"Held out": catalogue.HELD_OUT, "Tuned on": catalogue.TUNED_ON, "Small": SMALL}
    for title, cases in groups.items():
        print(f"{title}:")
        for family, n, gamma in cases:
            compare(family.__name__, partial(family, n), gamma)
