"""Value iteration with its defaults against QuantEcon's DiscreteDP: gamma 0.99, V within 1e-6."""

import time

import numpy as np
from scipy import sparse

from benchmarks.harness import alternate, middle, ratio
from rlcourse import FiniteMDP, planning, worlds
from rlcourse.model.outcomes import Outcomes

GAMMA, TOLERANCE, ROUNDS = 0.99, 1e-6, 5


def grid(side=300):
    return worlds.gridworld(side, side, slip=0.2)


def random_sparse(n=20_000, actions=4, successors=5):
    rng, pairs = np.random.default_rng(0), n * actions
    table = Outcomes(
        offsets=successors * np.arange(pairs + 1),
        probability=rng.dirichlet(np.ones(successors), size=pairs).ravel(),
        next_state=rng.integers(n, size=pairs * successors),
        reward=rng.random(pairs).repeat(successors),
        terminated=np.zeros(pairs * successors, dtype=bool),
    )
    return FiniteMDP(table, n, actions)


def as_discrete_dp(mdp):
    """The same problem in QuantEcon's sparse form, where terminal states loop for nothing."""
    from quantecon.markov import DiscreteDP

    s, a = np.divmod(np.arange(mdp.allowed.size), mdp.n_actions)
    offsets, p, s_next, _, _ = (np.array(column) for column in mdp.table)
    P = sparse.csr_matrix((p, s_next, offsets), shape=(len(s), mdp.n_states))
    loops = np.flatnonzero(mdp.terminal[s])
    P = P + sparse.csr_matrix((np.ones(len(loops)), (loops, s[loops])), shape=P.shape)
    return DiscreteDP(np.array(mdp.expected_reward).ravel(), P, GAMMA, s, a)


def compare(build):
    peer = as_discrete_dp(build())

    def timed(solve, problem):
        start = time.perf_counter()
        V = solve(problem)
        seconds = time.perf_counter() - start
        # One backup bounds the error, whoever made V.
        error = np.abs(peer.bellman_operator(V) - V).max() / (1 - GAMMA)
        assert error <= TOLERANCE or np.abs(V - exact).max() <= TOLERANCE, "V is wrong"
        return {"seconds": seconds}

    def quantecon(method, k=20):
        # Its epsilon bounds the error of V by epsilon / 2.
        settings = dict(method=method, epsilon=2 * TOLERANCE, max_iter=10**5, k=k)
        return lambda _: timed(lambda problem: problem.solve(**settings).v, peer)

    def ours(_):  # on a new model, so that nothing is left over from the round before
        return timed(lambda mdp: planning.value_iteration(mdp, gamma=GAMMA).V, build())

    exact = peer.solve(method="mpi", epsilon=1e-9, max_iter=10**5).v
    # Its policy iteration is left out: its sparse LU solves take far longer than any of these.
    methods = {
        f"modified policy iteration, k={k}": quantecon("mpi", k) for k in (5, 10, 20, 40, 80)
    }
    methods["value iteration"] = quantecon("vi")
    trial = alternate({"ours": ours, **methods}, rounds=2)
    fastest = min(methods, key=lambda name: min(run["seconds"] for run in trial[name]))
    results = alternate({"ours": ours, "peer": methods[fastest]}, ROUNDS)
    print(
        f"{build.__name__}: rlcourse {middle(results['ours'], 'seconds'):.3f} s; QuantEcon's "
        f"fastest ({fastest}) {middle(results['peer'], 'seconds'):.3f} s\n"
        f"  speed-up {ratio(results['peer'], results['ours'], 'seconds')}"
    )


def main():
    compare(grid)
    compare(random_sparse)
