"""The docs' other calls, on a small input and on one ten times larger: seconds of processor."""

import io
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

from benchmarks.harness import fresh
from rlcourse import FiniteMDP, car, experiments, planning, plots, tabular, views, worlds
from rlcourse.car import steering

GAMMA = 0.9
QUIET = {"workers": 1, "progress": False}
PARKER = SimpleNamespace(q_values=partial(car.exact_q, gamma=GAMMA))


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


@cache
def grid(states):
    rows = int(states**0.5)
    return worlds.gridworld(rows, states // rows, slip=0.2)


def lake(states):
    side = int(states**0.5)
    rows = ["S" + "F" * (side - 1), *["F" * side] * (side - 2), "F" * (side - 1) + "G"]
    return gymnasium.make("FrozenLake-v1", desc=rows)


def text_map(cells):
    return "\n".join(["S" + "." * 98 + "G"] * (cells // 100))


def matrix(rooms):
    """A ring of rooms, each with four more doors on average."""
    doors = np.random.default_rng(0).random((rooms, rooms)) < 2 / rooms
    doors |= np.roll(np.eye(rooms, dtype=bool), 1, axis=1)
    R = np.where(doors | doors.T, 0, -1)
    R[R[:, -1] == 0, -1] = 100
    return R


def house(rooms):
    return worlds.rooms(matrix(rooms))


def outcome_lists(states):
    return [[[(1, (s + a) % states, -1, False)] for a in range(4)] for s in range(states)]


def arrays(states):
    return np.full((states, 4, states), 1 / states), noise(states, 4)


def values(mdp):
    return noise(mdp.n_states)


def table(mdp):
    return noise(mdp.n_states, mdp.n_actions)


def policy(mdp):
    return np.ones(mdp.n_states, dtype=int)


def points(n):
    return car.random_starts(n, np.random.default_rng(0))


def drives(n):
    return car.drives(car.optimal_policy, points(n), batched=True)


def homeward(observation):
    x, y = observation
    return (3 if x > 0 else 4) if abs(x) > abs(y) else (2 if y > 0 else 1)


def heading(observation):
    return np.arctan2(-observation[1], -observation[0]) / np.pi


def learner(seed):
    return {"curve": np.random.default_rng(seed).random(100)}


def study(seeds):
    return experiments.study(learner, seeds=seeds, **QUIET)


def modelling(folder):
    """Yield (name and what n counts, the small n, a function from n to the call)."""

    def saved(text):
        (folder / "input.txt").write_text(text)
        return folder / "input.txt"

    def csv(rooms):
        return saved("\n".join(",".join(map(str, row)) for row in matrix(rooms).tolist()))

    yield "rooms: rooms", 100, lambda n: partial(worlds.rooms, matrix(n))
    yield "load_rooms: rooms", 100, lambda n: partial(worlds.load_rooms, csv(n))
    yield "gridworld: cells", 10_000, lambda n: partial(worlds.gridworld, n // 100, 100, slip=0.2)
    yield "grid_from_text: cells", 10_000, lambda n: partial(worlds.grid_from_text, text_map(n))
    yield "load_grid: cells", 10_000, lambda n: partial(worlds.load_grid, saved(text_map(n)))
    yield "gambler: goal", 100, lambda n: partial(worlds.gambler, goal=n)
    yield "random_walk: states", 10_000, lambda n: partial(worlds.random_walk, n)
    yield "blackjack: calls", 1, lambda n: lambda: [worlds.blackjack() for _ in range(n)]
    yield "lattice_mdp: calls", 1, lambda n: lambda: [car.lattice_mdp() for _ in range(n)]
    lists, dense, live = FiniteMDP.from_transitions, FiniteMDP.from_arrays, FiniteMDP.from_gymnasium
    yield "from_transitions: states", 5000, lambda n: partial(lists, outcome_lists(n))
    yield "from_arrays: states", 100, lambda n: partial(dense, *arrays(n))
    yield "from_gymnasium: states", 1000, lambda n: partial(live, lake(n))
    yield "to_env: states", 10_000, lambda n: grid(n).to_env


def learning(folder):
    def solve(function, *arguments, **settings):
        return lambda n: partial(
            function, grid(n), *(make(grid(n)) for make in arguments), gamma=GAMMA, **settings
        )

    def learn(function, world):
        return lambda n: partial(function, world, gamma=GAMMA, total_steps=n, seed=0)

    def store(seeds):
        path = Path(tempfile.mkdtemp(dir=folder)) / "study.json"
        return partial(experiments.stored_study, path, learner, seeds=seeds, **QUIET)

    def error(n):
        return partial(tabular.q_error, grid(n), table(grid(n)), table(grid(n)))

    def score(n):
        return partial(experiments.score, homeward, "rlcourse/Car2D-v0", episodes=n)

    def by_step(n):
        return partial(experiments.returns_by_step, noise(n), np.full(n, 10), np.arange(1, n))

    binned = tabular.binned("MountainCar-v0", 20)
    yield "value_within: states", 10_000, solve(planning.value_within, steps=100)
    yield "sweep_values: states", 10_000, solve(planning.sweep_values, sweeps=10, order="in_place")
    yield "q_from_v: states", 10_000, solve(planning.q_from_v, values)
    yield "q_learning: steps", 100_000, learn(tabular.q_learning, grid(100))
    yield "sarsa: steps", 100_000, learn(tabular.sarsa, grid(100))
    yield "q_learning, live: steps", 5000, learn(tabular.q_learning, "Taxi-v4")
    yield "q_learning, binned: steps", 2000, learn(tabular.q_learning, binned)
    yield "q_error: states", 10_000, error
    greedy = tabular.greedy_probabilities
    yield "greedy_probabilities: states", 10_000, lambda n: partial(greedy, noise(n, 4))
    yield "study: runs", 100, lambda n: partial(study, n)
    yield "stored_study: runs", 100, store
    yield "Study.band: runs", 100, lambda n: partial(study(n).band, "curve")
    yield "score: episodes", 100, score
    yield "band: points", 10_000, lambda n: partial(experiments.band, noise(20, n))
    yield "difference: seeds", 100, lambda n: partial(experiments.difference, *noise(2, n))
    yield "returns_by_step: episodes", 10_000, by_step


def driving():
    def at_points(function, **settings):
        return lambda n: partial(function, points(n), **settings)

    def scored(module, driver):
        return lambda n: partial(module.scorecard, driver, starts=n)

    for name, module, driver in (("car", car, homeward), ("steering", steering, heading)):
        yield f"{name}.exact_v: points", 10_000, at_points(module.exact_v, gamma=GAMMA)
        yield f"{name}.fewest_moves: points", 10_000, at_points(module.fewest_moves)
        yield f"{name}.optimal_policy: points", 10_000, at_points(module.optimal_policy)
        yield f"{name}.drives: starts", 200, at_points(partial(module.drives, driver))
        yield f"{name}.scorecard: starts", 2000, scored(module, driver)
    yield "car.exact_q: points", 10_000, at_points(car.exact_q, gamma=GAMMA)
    yield "car.optimal_actions: points", 10_000, at_points(car.optimal_actions)
    yield "steering.move: points", 10_000, at_points(steering.move, headings=0.5)
    yield "steering.regrets: drives", 1000, lambda n: partial(steering.regrets, drives(n))


def drawing():
    def of(plot, world, *arguments):
        return lambda n: partial(plot, world(n), *(make(world(n)) for make in arguments))

    def outlined(mdp):
        return partial(plots.q_matrix, mdp, table(mdp), highlight=mdp.allowed)

    def repeated(plot, *arguments, **settings):
        return lambda n: lambda: [plot(*arguments, **settings) for _ in range(n)]

    def normal(n):
        return partial(plots.is_my_run_normal, noise(n), noise(20, n))

    yield "panels: panels", 3, lambda n: partial(plots.panels, n)
    yield "floor_plan: figures", 1, repeated(plots.floor_plan, worlds.rooms(), route=[2, 3, 1, 5])
    yield "door_graph: rooms", 30, of(plots.door_graph, house)
    yield "transition_graph, walk: states", 29, of(plots.transition_graph, worlds.random_walk)
    yield "transition_graph, grid: states", 30, of(plots.transition_graph, grid)
    yield "q_matrix: states", 1000, of(plots.q_matrix, grid, table)
    yield "q_matrix, outlined: states", 50, lambda n: outlined(grid(n))
    yield "grid: cells", 50, of(plots.grid, grid)
    yield "value_map: cells", 10_000, of(plots.value_map, grid, values, policy)
    yield "value_map, by state: states", 10_000, of(plots.value_map, worlds.random_walk, values)
    yield "curves: points", 10_000, lambda n: partial(plots.curves, {"runs": noise(20, n)})
    yield "reward_curve: episodes", 10_000, lambda n: partial(plots.reward_curve, noise(n))
    yield "is_my_run_normal: points", 1000, normal
    yield "seed_dots: seeds", 1000, lambda n: partial(plots.seed_dots, {"runs": noise(n)})
    yield "car_world: figures", 1, repeated(plots.car_world)
    yield "car_values: reach", 2, lambda n: partial(plots.car_values, PARKER, reach=n)
    wrong = partial(plots.car_policy, lambda _: 1, mark_wrong=True)
    yield "car_policy: reach", 2, lambda n: partial(wrong, reach=n)
    yield "car_drives: drives", 200, lambda n: partial(plots.car_drives, drives(n))


def viewing():
    def steps(view, world):
        return lambda n: partial(view, world, gamma=GAMMA, steps=n)

    def backups(n):
        return partial(views.value_iteration_steps, grid(n), gamma=GAMMA, sweeps=2)

    def film(n):
        return partial(views.car_training, dict.fromkeys(range(n), snapshot), gamma=GAMMA)

    def sliders(n):
        V = values(grid(n))
        return partial(views.Sliders, lambda gamma: plots.value_map(grid(n), gamma * V), gamma=0.8)

    snapshot = views.car_snapshot(PARKER)
    yield "rooms_steps: steps", 100, steps(views.rooms_steps, worlds.rooms())
    yield "q_learning_steps: steps", 100, steps(views.q_learning_steps, grid(9))
    yield "value_iteration_steps: states", 50, backups
    yield "car_training: snapshots", 4, film
    yield "Sliders: states", 25, sliders


def seconds(call):
    """Time a call, and the drawing of any figure that it leaves open."""
    start = time.process_time()
    call()
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO(), format="png")
    spent = time.process_time() - start
    plt.close("all")
    return spent


def measure():
    plt.switch_backend("agg")
    plots.use_style()
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        groups = modelling(folder), learning(folder), driving(), drawing(), viewing()
        for label, n, prepare in (case for group in groups for case in group):
            seconds(prepare(n))  # compiles, and loads fonts
            rows[label] = n, seconds(prepare(n)), seconds(prepare(10 * n))
    return rows


def main():
    rows = fresh(measure, threads=1)  # threads that wait for work would count as processor time
    print(f"{'call: what n counts':36}{'n':>8}{'at n':>8}{'at 10 n':>9}")
    for label, (n, small, large) in sorted(rows.items(), key=lambda row: -row[1][2]):
        print(f"{label:36}{n:8,}{small:8.2f}{large:9.2f}")
