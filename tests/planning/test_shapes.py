"""Models of every shape, against SciPy's direct solver and against exact fractions."""

import pickle
import subprocess
import sys
import threading
from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.linalg import spsolve

from benchmarks import catalogue, everyday, families, games, operations, sciences
from benchmarks.building import from_columns
from rlcourse import FiniteMDP, planning, worlds
from rlcourse.planning import chains
from rlcourse.planning.fast import elimination, in_place, linear
from rlcourse.planning.rows import Rows
from rlcourse.planning.solution import Work

QUICK = [planning.value_iteration, planning.policy_iteration]
both = pytest.mark.parametrize("plan", QUICK)
FAMILIES = [case[0] for case in catalogue.TUNED_ON + catalogue.HELD_OUT]


def direct(mdp, pi, gamma):
    weights = sparse.csr_array(
        (pi.ravel(), np.arange(pi.size), np.arange(len(pi) + 1) * pi.shape[1])
    )
    A = sparse.eye(mdp.n_states) - gamma * weights @ mdp.transition_matrix
    return spsolve(A.tocsc(), (pi * mdp.expected_reward).sum(axis=1))


@pytest.mark.parametrize("gamma", [0.5, 0.99, 0.9999])
@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_every_family(family, gamma):
    mdp = family(600)
    V = direct(
        mdp, np.eye(mdp.n_actions)[planning.policy_iteration(mdp, gamma=gamma).policy], gamma
    )
    # This one has values of 500, where a gain of 4.8e-10 is a tie by the documented rule.
    gain = 5e-10 if (family.__name__, gamma) == ("dungeon_crawl", 0.5) else 1e-10
    for plan in QUICK:
        best = plan(mdp, gamma=gamma)
        Q = planning.q_from_v(mdp, V, gamma=gamma)
        rounding = 1e-15 * np.abs(V).max() / (1 - gamma)  # the direct solver's
        assert_allclose(best.V, V, rtol=0, atol=1e-9 + rounding)
        assert_allclose(best.Q, Q, rtol=0, atol=1e-9 + rounding)
        assert (Q.max(axis=1) - V).max() <= gain + rounding  # so V is V*
        assert_allclose(
            direct(mdp, np.eye(mdp.n_actions)[best.policy], gamma), V, rtol=1e-8, atol=1e-7
        )
    evenly = mdp.allowed / np.maximum(mdp.allowed.sum(axis=1, keepdims=True), 1)
    V = direct(mdp, evenly, gamma)
    assert_allclose(planning.evaluate_policy(mdp, evenly, gamma=gamma), V, rtol=1e-9, atol=1e-10)


def corridor(n):
    return worlds.grid_from_text("S" + "." * n + "G")


@both
@pytest.mark.parametrize(
    ("build", "gamma"),
    [
        (lambda: corridor(1900), 0.99),
        (lambda: corridor(2100), 0.99),
        (lambda: families.shuffled(corridor(3000)), 0.99),
        (lambda: families.shuffled(corridor(3000)), 1),
        (lambda: families.random_sparse(20_000), 0.99999),
        (lambda: families.snake(20_000), 0.9999),
        (lambda: families.dense(632), 0.999999),
        (lambda: families.replacement(20_000), 0.9999),
        (lambda: operations.congestion(20_000), 0.9999),
        (lambda: operations.congestion(11_000), 0.99999),
        (lambda: operations.congestion(14_000), 0.99999),
        (lambda: families.grid(20_000), 0.999999),
        (lambda: games.small_world(10_000), 0.999999),
        (lambda: games.river_swim(4500), 0.99999),
        (lambda: games.river_swim(50_000), 0.9999),
        (lambda: operations.ferry(1080), 0.99999),
    ],
)
def test_no_shape_takes_thousands_of_sweeps(plan, build, gamma):
    best = plan(mdp := build(), gamma=gamma)
    assert best.sweeps < 1000 and best.rounds < 30
    Q = planning.q_from_v(mdp, best.V, gamma=gamma)
    assert_allclose(Q.max(axis=1), best.V, rtol=1e-13, atol=1e-10)


@both
@pytest.mark.parametrize("gap", [5e-6, 1e-8])
@pytest.mark.parametrize("gamma", [0.999999, 1 - 1e-9])
def test_a_near_tie_goes_to_the_better_action(plan, gap, gamma):
    loops = [[(1, 0, 1, False)], [(1, 0, 1 + gap, False)]]
    elsewhere = [[(1, 1, -1, False)], [(1, 1, -1 - gap, False)]]
    for P in ([loops], [loops, elsewhere]):
        best = plan(FiniteMDP.from_transitions(P), gamma=gamma)
        assert best.optimal_actions.tolist() == [[False, True], [True, False]][: len(P)]
        assert best.V[0] == pytest.approx((1 + gap) / (1 - gamma), rel=1e-15)


def in_fractions(P, r, gamma):
    """Gaussian elimination without rounding."""
    n = len(r)
    rows = [
        [(i == j) - Fraction(gamma) * Fraction(P[i, j]) for j in range(n)] + [Fraction(r[i])]
        for i in range(n)
    ]
    for i in range(n):
        rows[i] = [x / rows[i][i] for x in rows[i]]
        for k in set(range(n)) - {i}:
            rows[k] = [x - rows[k][i] * y for x, y in zip(rows[k], rows[i], strict=True)]
    return [row[-1] for row in rows]


@both
@pytest.mark.parametrize("gamma", [0.9999, 0.999999, 1 - 1e-8])
def test_tol_holds_up_to_the_last_digits(plan, gamma):
    rng = np.random.default_rng(0)
    for _ in range(25):
        P = np.eye(6)[rng.integers(6, size=(6, 3, 2))].mean(axis=2)
        P[rng.random(6) < 0.3] = np.eye(6)[0]
        P[5] = np.eye(6)[5]  # a second place to stay for ever
        r = 1 + rng.integers(3, size=(6, 3)) * rng.choice([1, 1e-6])
        best = plan(FiniteMDP.from_arrays(P, r), gamma=gamma)
        V = in_fractions(P[range(6), best.policy], r[range(6), best.policy], gamma)
        assert_allclose(best.V, np.array(V, dtype=float), rtol=1e-14, atol=1e-9)
        for s, a in np.ndindex(r.shape):
            onward = sum(Fraction(p) * v for p, v in zip(P[s, a], V, strict=True))
            assert Fraction(r[s, a]) + Fraction(gamma) * onward - V[s] < 1e-11


@pytest.mark.parametrize("gamma", [0, 0.9, 0.999])
def test_a_model_with_no_way_back_takes_one_backup_of_each_state(gamma):
    rng = np.random.default_rng(0)
    for _ in range(20):
        P = rng.random((30, 3, 30)) * (rng.random((30, 3, 30)) < 0.2) + np.eye(30)[-1]
        P *= np.triu(np.ones((30, 30)))[:, np.newaxis]  # a state may stay, or move on
        mdp = FiniteMDP.from_arrays(P / P.sum(axis=2, keepdims=True), rng.normal(size=(30, 3)))
        best = planning.value_iteration(mdp := families.shuffled(mdp), gamma=gamma)
        V = direct(mdp, np.eye(3)[best.policy], gamma)
        assert_allclose(best.V, V, rtol=0, atol=1e-9)
        assert_allclose(planning.q_from_v(mdp, V, gamma=gamma).max(axis=1), V, rtol=0, atol=1e-9)
        assert best.sweeps == 2  # the second makes Q


def test_with_many_actions_a_slow_policy_is_solved_and_not_swept(monkeypatch):
    monkeypatch.setattr(in_place.Search, "renumber", lambda _: pytest.fail("The rounds were slow."))
    best = planning.value_iteration(families.inventory(500), gamma=0.9995)
    assert best.sweeps < 200 and best.rounds == 0


@both
def test_the_counts_are_of_all_the_work(plan):
    best = plan(mdp := worlds.gridworld(60, 60, slip=0.2), gamma=0.99)
    assert best.backups == best.sweeps * mdp.n_states and best.sweeps > 50
    assert plan is planning.value_iteration or best.rounds >= 1


def test_elimination_keeps_within_its_memory(monkeypatch):
    mdp, found, eliminate = families.grid(10_000), [], elimination.eliminate
    monkeypatch.setattr(elimination, "MAX_FILL", 20_000)
    monkeypatch.setattr(linear, "eliminate", lambda *a: found.append(eliminate(*a)) or found[-1])
    pi = np.full(mdp.allowed.shape, 0.25)
    assert_allclose(planning.evaluate_policy(mdp, pi, gamma=1), direct(mdp, pi, 1), rtol=1e-9)
    assert max(factors.size for factors in found) <= 4 * mdp.n_states + 30_000


def test_an_interrupt_leaves_nothing_running(press_stop):
    mdp, threads = families.grid(250_000), set(threading.enumerate())
    press_stop(0.3)
    with pytest.raises(KeyboardInterrupt):
        while True:
            planning.evaluate_policy(mdp, np.full(mdp.allowed.shape, 0.25), gamma=1)
    assert all(isinstance(t, threading.Timer) for t in set(threading.enumerate()) - threads)


def test_an_interrupt_is_never_taken_for_an_error(press_stop):
    planning.value_iteration(mdp := families.grid(10_000), gamma=0.99)
    for delay in np.linspace(0.01, 0.03, 20):
        with pytest.raises(KeyboardInterrupt):
            press_stop(delay)
            while True:
                planning.value_iteration(mdp, gamma=0.99)


@both
def test_values_too_large_are_refused(plan):
    mdp = FiniteMDP.from_transitions([[[(1, 0, 1e308, False)]], [[(1, 1, 0, False)]]])
    with pytest.raises(OverflowError, match="Scale the rewards"):
        plan(mdp, gamma=0.9)


@pytest.mark.parametrize(("family", "gamma"), [(families.forest, 0.999), (families.leaky, 0.99)])
def test_one_slow_mode_is_summed_and_not_swept_away(family, gamma, monkeypatch):
    monkeypatch.setattr(linear, "eliminate", lambda *_: pytest.fail("The sweeps stalled."))
    best = planning.value_iteration(family(2000), gamma=gamma)
    assert best.sweeps < 500  # sweeps alone would need over 2,000


def test_an_edit_to_an_inner_loop_is_not_hidden_by_the_cache(tmp_path):
    head = "from rlcourse._compiled import inner_loop, jit\n"
    (tmp_path / "outer.py").write_text(
        head + "from middle import part\n@jit\ndef total(): return part()\nprint(total())"
    )
    (tmp_path / "middle.py").write_text(
        head + "import inner\n@jit\ndef part(): return inner.term()"
    )
    for value in ("1", "22"):
        (tmp_path / "inner.py").write_text(head + f"N = {value}\n@inner_loop\ndef term(): return N")
        output = subprocess.check_output([sys.executable, "outer.py"], cwd=tmp_path, text=True)
        assert output.strip() == value


@pytest.mark.parametrize("unit", [1e-150, 1e150])
@pytest.mark.parametrize("family", [families.leaky, families.random_sparse, families.queue])
def test_the_unit_of_reward_does_not_matter(family, unit):
    mdp = family(3000)
    scaled = FiniteMDP(mdp.table._replace(reward=unit * mdp.table.reward), 3000, mdp.n_actions)
    for gamma in (0.3, 0.999):
        best, found = (planning.value_iteration(m, gamma=gamma) for m in (mdp, scaled))
        assert_allclose(found.V / unit, best.V, rtol=0, atol=1e-8)
        assert found.sweeps < 1000


@pytest.mark.parametrize("n", [14, 24])
def test_a_policy_that_all_but_never_ends_keeps_its_digits(n):
    rng = np.random.default_rng(0)
    for _ in range(20):
        # Sixty-fourths add up exactly. The end lies n unlikely steps away.
        P = np.zeros((n + 1, 1, n + 1))
        for s in range(n):
            P[s, 0, : s + 1], P[s, 0, s + 1] = rng.multinomial(63, np.ones(s + 1) / (s + 1)), 1
        P[n, 0, n], r = 64, -rng.random((n + 1, 1))
        mdp = FiniteMDP.from_arrays(P / 64, r, terminal=[n])
        V = np.array(in_fractions(P[:n, 0, :n] / 64, r[:n, 0], 1), dtype=float)
        assert V.max() < -1e18
        found = planning.evaluate_policy(mdp, np.zeros(n + 1, int), gamma=1)
        assert_allclose(found[:n], V, rtol=1e-12)
        assert_allclose(planning.value_iteration(mdp, gamma=1).V[:n], V, rtol=1e-12)


def test_a_tiny_chance_of_a_huge_reward_counts():
    P, r = np.full((40, 2, 40), 1 / 39), np.zeros((40, 2))
    P[:, :, -1], P[-1], r[-1], r[:-1, 0] = [0, 1e-25], np.eye(40)[-1], 1e30, 1
    mdp = FiniteMDP.from_arrays(P, r)
    for plan in QUICK:
        best = plan(mdp, gamma=0.5)
        assert best.policy[0] == 1 and best.V[0] == pytest.approx(2e5, rel=1e-5)


def test_where_an_ended_episode_lands_makes_no_cycle():
    P = [[[(0.5, s + 1, 1, False), (0.5, 0, 0, True)]] for s in range(50)] + [[[]]]
    best = planning.value_iteration(FiniteMDP.from_transitions(P), gamma=0.9)
    assert best.sweeps == 2 and best.V[0] == pytest.approx(0.5 / (1 - 0.45))


def test_a_guess_is_dropped_where_a_policy_collects_nothing():
    table = families.random_sparse(5000).table
    rows = Rows.of(FiniteMDP(table._replace(reward=0 * table.reward), 5000, 4))
    (solver := linear.Solver(rows, 0.99, work := Work())).take(rows.first[:-1])
    V, last_digits = solver.evaluate(np.random.default_rng(0).normal(size=5000))
    assert not V.any() and not last_digits.any() and work.sweeps < 20


@both
def test_tol_holds_without_cycles_where_each_gain_is_tiny(plan):
    """Going on gains 4e-12 a step, which one array cannot see beside a value of a million."""
    n, gamma, r = 2000, 0.999999, 1 + 2.0**-38
    P = [[[(1, s, 1, False)], [(0.01, s + 1, r, False), (0.99, s, r, False)]] for s in range(n)]
    best = plan(mdp := FiniteMDP.from_transitions([*P, [[(1, n, 1, False)], []]]), gamma=gamma)
    gain = mdp.expected_reward[0, 1] - 1
    onward = 0.01 * gamma / (1 - gamma + 0.01 * gamma)  # the discount over one state
    extra = gain * (1 - onward ** np.arange(n, -1, -1)) / (1 - gamma)
    assert extra[0] > 5e-7
    assert_allclose(best.V, 1 / (1 - gamma) + extra, rtol=0, atol=1e-9)


@pytest.mark.parametrize("n", [30, 3000])
def test_a_failed_induction_leaves_no_trace(n):
    """The first states end at once and pay, so they have values before the cycle is found."""
    table = families.queue(n).table
    outcome = np.arange(len(table.reward))
    mdp = FiniteMDP(table._replace(terminated=outcome < table.offsets[9]), n, 3)
    best = planning.value_iteration(mdp, gamma=0.999)
    assert_allclose(best.V, direct(mdp, np.eye(3)[best.policy], 0.999), rtol=0, atol=1e-9)


def test_long_rows_may_have_gaps_repeats_and_any_order():
    rng, n = np.random.default_rng(0), 40
    rows = [np.arange(5, 25), np.r_[5:15, 16:26], np.r_[5, 30, 7:25], np.r_[5, 5, 7:25]]
    P = [[[(0.05, int(j), rng.normal(), False) for j in row] for row in rows] for _ in range(n)]
    mdp = FiniteMDP.from_transitions(P)
    for model in (mdp, pickle.loads(pickle.dumps(mdp, protocol=4))):  # that unfreezes its arrays
        best = planning.value_iteration(model, gamma=0.9)
        Q = [[sum(p * (r + 0.9 * best.V[j]) for p, j, r, _ in row) for row in rows] for rows in P]
        assert_allclose(best.Q, Q, rtol=0, atol=1e-8)
        assert_allclose(best.V, np.max(Q, axis=1), rtol=0, atol=1e-8)


@pytest.mark.parametrize("family", [games.card_sort, games.ice_cave])
def test_a_puzzle_with_sure_moves_takes_a_few_sweeps(family):
    assert planning.value_iteration(family(40_000), gamma=0.97).sweeps < 12


def test_rough_factors_are_not_taken_for_exact_ones():
    mdp = families.grid(2500)
    pi = mdp.allowed / 4
    P = chains.Chain.of(mdp, pi)
    s, V = np.arange(2501), direct(mdp, pi, 0.99)
    chain = Rows.made(s, s[:-1], P.r, P.end, P.P.indptr[:-1], P.P.indptr[1:], P.P.indices, P.P.data)
    found = [elimination.eliminate(chain, 0.99, effort) for effort in 10 ** np.arange(3, 9)]
    errors = [np.abs(factors.values(P.r) - V).max() for factors in found]
    assert [factors.exact for factors in found] == [error < 1e-10 for error in errors]
    assert found[-1].exact and not found[0].exact


@pytest.mark.parametrize("family", [everyday.piano_practice, sciences.stale_sensors])
def test_the_level_of_an_endless_model_is_found_without_elimination(family, monkeypatch):
    monkeypatch.setattr(linear, "eliminate", lambda *_: pytest.fail("The sweeps stalled."))
    assert planning.value_iteration(family(27_000), gamma=0.999999).sweeps < 1000


def limit_calls(monkeypatch, owner, name, most):
    """Fail, and do not hang, if a function is called more often than that."""
    function, calls = getattr(owner, name), count()

    def limited(*args):
        assert next(calls) < most, f"{name} was called too often."
        return function(*args)

    monkeypatch.setattr(owner, name, limited)


@both
@pytest.mark.parametrize("gamma", [0.9999, 0.999999, 1 - 1e-9])
@pytest.mark.parametrize("seed", range(3))
def test_loops_that_only_rounding_tells_apart_end_the_search(plan, gamma, seed, monkeypatch):
    # Rewards that are all shaping make every policy worth -phi (Ng, Harada and Russell, 1999).
    rng, s = np.random.default_rng(seed), np.arange(2000)[:, np.newaxis, np.newaxis]
    s_next, phi = (s + rng.choice([-40, -1, 1, 40], (2000, 2, 1))) % 2000, rng.random(2000)
    mdp = from_columns(s_next, 1.0, gamma * phi[s_next] - phi[s])
    limit_calls(monkeypatch, in_place.Search, "improve", 500)
    assert_allclose(plan(mdp, gamma=gamma).V, -phi, rtol=0, atol=1e-9 + 1e-15 / (1 - gamma))


def test_sure_moves_are_evaluated_only_once_the_policy_stands(monkeypatch):
    rng = np.random.default_rng(0)
    s_next, price = rng.integers(20_000, size=(20_000, 5, 1)), rng.uniform(1, 9, (20_000, 5, 1))
    mdp = from_columns(s_next, 1.0, -price, s_next == 0)
    limit_calls(monkeypatch, in_place.Search, "evaluate", 2)
    V = planning.value_iteration(mdp, gamma=0.95).V
    assert_allclose(V, planning.value_iteration(mdp, gamma=0.95, order="two_array").V, atol=2e-9)


def test_sweeps_get_another_turn_when_rough_factors_do_harm(monkeypatch):
    mdp = everyday.bedtime(192_000)
    limit_calls(monkeypatch, linear, "eliminate", 1)
    V = planning.evaluate_policy(mdp, mdp.allowed / 3, gamma=0.998)
    assert_allclose(planning.q_from_v(mdp, V, gamma=0.998).mean(axis=1), V, rtol=0, atol=1e-11)


def test_a_vast_gain_is_refused_at_first_sight(monkeypatch):
    # Every rung pays, and the end is only at the top of a ladder that mostly slips.
    rung, _, up = np.ix_(np.arange(60), np.arange(2), np.arange(2))
    s_next, p = (rung + 2 * up - 1).clip(0, 59), np.array([[0.8, 0.2], [0.75, 0.25]])
    mdp = from_columns(s_next, p, 1.0, (rung == 59) & (up == 1))
    limit_calls(monkeypatch, linear.Solver, "evaluate", 2)  # the first looks for endless gains
    with pytest.raises(OverflowError, match="Use a smaller gamma"):
        planning.value_iteration(mdp, gamma=1)
