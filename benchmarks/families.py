"""Models of many structures, on which the planners were tuned.

Each function takes a rough number of states.
"""

import numpy as np
from scipy import stats

from benchmarks.building import from_columns, shuffled
from rlcourse import FiniteMDP, worlds


def grid(n):
    side = round(n**0.5)
    return worlds.gridworld(side, side, slip=0.2)


def shuffled_grid(n):
    return shuffled(grid(n))


def random_sparse(n, actions=4, successors=5):
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(successors), size=(n, actions))
    return from_columns(rng.integers(n, size=p.shape), p, rng.random((n, actions, 1)))


def dense(n, actions=4):
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(n), size=(n, actions))
    return from_columns(np.arange(n), p, rng.random((n, actions, 1)))


def inventory(n, orders=50, most=30):
    """Order stock at a fixed and a unit cost, then sell what a Poisson demand takes."""
    stock, order, demand = np.ix_(np.arange(n), np.arange(orders), np.arange(most))
    p = stats.poisson.pmf(demand, most / 3)
    sold = np.minimum(stock + order, demand)
    r = 3.0 * sold - order - 10 * (order > 0) - 0.05 * stock
    return from_columns(stock + order - sold, p / p.sum(), r, allowed=stock + order < n)


def queue(n):
    """Choose a server's speed. The queue's length is a random walk, so it mixes slowly."""
    length, speed, move = np.ix_(np.arange(n), np.array([0.2, 0.3, 0.4]), np.array([-1, 0, 1]))
    p = np.where(move < 0, speed, np.where(move > 0, 0.3, 0.7 - speed))
    return from_columns(np.clip(length + move, 0, n - 1), p, -length / n - speed**2)


def snake(n):
    """One slippery corridor that winds through a square."""
    side = round(n**0.5) | 1
    cells = np.full((side, side), ".")
    cells[1::4, :-1] = cells[3::4, 1:] = "#"
    cells[0, 0], cells[-1, side // 2] = "S", "G"
    return worlds.grid_from_text("\n".join(map("".join, cells)), slip=0.2)


def pastures(n):
    """A slippery plane with no end, on which a few cells pay for every visit."""
    side, rng = round(n**0.5), np.random.default_rng(0)
    s, a, turn = np.ix_(np.arange(side**2), np.arange(4), np.array([0, 1, 3]))
    down, right = np.array([[-1, 0, 1, 0], [0, 1, 0, -1]])[:, (a + turn) % 4]
    s_next = (s // side + down) % side * side + (s + right) % side
    pay = np.zeros(side**2)
    pay[rng.integers(side**2, size=8)] = rng.random(8)
    return from_columns(s_next, np.where(turn == 0, 0.8, 0.1), pay[s_next])


def forest(n):
    """Wait and risk a fire, or cut. Every state can fall back to the first."""
    age, cut, fire = np.ix_(np.arange(n), np.arange(2), np.arange(2))
    s_next = np.where(cut | fire, 0, np.minimum(age + 1, n - 1))
    return from_columns(s_next, np.where(fire, 0.01, 0.99), cut * np.sqrt(age))


def savings(n, incomes=10):
    """Choose any level of wealth for tomorrow, while income wanders: very many actions."""
    levels = n // incomes
    s, saved, change = np.ix_(np.arange(levels * incomes), np.arange(levels), np.arange(-1, 2))
    wealth, income = np.divmod(s, incomes)
    spent = 1 + 0.2 * income + (1.03 * wealth - saved) * 20 / levels
    s_next = saved * incomes + np.clip(income + change, 0, incomes - 1)
    r = np.log(np.maximum(spent, 1e-9))
    return from_columns(s_next, np.where(change, 0.15, 0.7), r, allowed=spent > 0)


def gambler(n):
    """Stake any part of one's capital, up to 100, until ruin or a fortune of n."""
    capital, stake, won = np.ix_(np.arange(n + 1), np.arange(1, 101), np.array([-1, 1]))
    s_next, allowed = capital + won * stake, stake <= np.minimum(capital, n - capital)
    return from_columns(s_next, np.where(won > 0, 0.45, 0.55), s_next == n, allowed=allowed)


def lake(n):
    """A slippery square with a hole in every twentieth cell, and a reward only at the goal."""
    side = round(n**0.5)
    cells = np.random.default_rng(0).choice([".", "-1"], size=(side, side), p=[0.95, 0.05])
    cells[0, 0], cells[-1, -1] = "S", "1"
    return worlds.grid_from_text("\n".join(map(" ".join, cells)), slip=0.2, step_reward=0)


def cube(n):
    """Six slippery moves in three dimensions, at random costs, with states in random order."""
    side, rng = round(n ** (1 / 3)), np.random.default_rng(0)
    place = np.indices((side,) * 3).reshape(3, -1, 1) + np.hstack([np.eye(3), -np.eye(3)])[:, None]
    s_next = np.ravel_multi_index(place.astype(int), (side,) * 3, mode="clip")[:, np.newaxis]
    r = -rng.random((side**3, 1, 1))
    return shuffled(from_columns(s_next, 0.05 + 0.7 * np.eye(6), r, terminated=s_next == 0))


def islands(n, count=20):
    """Groups of states that mix quickly within, and seldom with one another."""
    size, rng = n // count, np.random.default_rng(0)
    island = np.arange(size * count)[:, np.newaxis, np.newaxis] // size
    s_next = island * size + rng.integers(size, size=(size * count, 3, 4))
    s_next[..., -1] = rng.integers(size * count, size=s_next.shape[:2])
    r = rng.random(count)[island] + rng.random((size * count, 3, 1))
    return from_columns(s_next, np.array([0.333, 0.333, 0.333, 0.001]), r)


def leaky(n):
    """Far-reaching moves and many actions, where one step in a hundred ends the episode."""
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(3), size=(n, 20))
    ends = rng.random(p.shape) < 0.01
    return from_columns(rng.integers(n, size=p.shape), p, rng.normal(size=p.shape), ends)


def half_dense(n):
    """Each action leads to half of all states."""
    rng = np.random.default_rng(0)
    p = rng.random((n, 10, n)) * (rng.random((n, 10, n)) < 0.5)
    return FiniteMDP.from_arrays(p / p.sum(axis=2, keepdims=True), rng.random((n, 10)))


def stages(n, horizon=100):
    """A game of a fixed number of turns, so that no state is ever visited twice."""
    width, rng = n // horizon, np.random.default_rng(0)
    turn = np.arange(width * horizon)[:, np.newaxis, np.newaxis] // width + 1
    p = rng.dirichlet(np.ones(3), size=(width * horizon, 5))
    s_next = turn % horizon * width + rng.integers(width, size=p.shape)
    return from_columns(s_next, p, rng.normal(size=p.shape), terminated=turn == horizon)


def two_queues(n):
    """Choose which of two lines to serve. Waiting costs more in the second."""
    side = round(n**0.5)
    s, line, event = np.ix_(np.arange(side**2), np.arange(2), np.arange(3))
    x = np.clip(s // side + (event == 0) - (event == 2) * (1 - line), 0, side - 1)
    y = np.clip(s % side + (event == 1) - (event == 2) * line, 0, side - 1)
    return from_columns(x * side + y, np.where(event == 2, 0.54, 0.23), -(x + 1.5 * y) / side)


def replacement(n):
    """Run an engine that wears, or replace it: one long cycle, with a hub."""
    age, new, wear = np.ix_(np.arange(n), np.arange(2), np.arange(3))
    r = -np.where(new, 10, 10 * age / n)
    return from_columns(np.minimum((1 - new) * age + wear, n - 1), np.array([0.35, 0.6, 0.05]), r)


def ring(n):
    """One step or two around a circle, with no chance and no end."""
    s, a, _ = np.ix_(np.arange(n), np.arange(2), [0])
    return from_columns((s + 1 + a) % n, 1.0, np.sin(s / 10 + a))


CASES = [
    (grid, 90_000, 0.99),
    (shuffled_grid, 90_000, 0.9),
    (random_sparse, 20_000, 0.99),
    (dense, 632, 0.999),
    (inventory, 1_000, 0.99),
    (queue, 10_000, 0.9999),
    (snake, 20_000, 0.9999),
    (pastures, 10_000, 0.999),
    (forest, 50_000, 0.999),
    (savings, 2_000, 0.96),
    (gambler, 2_000, 0.9999),
    (lake, 40_000, 0.99),
    (cube, 27_000, 0.99),
    (islands, 10_000, 0.999),
    (leaky, 10_000, 0.95),
    (half_dense, 400, 0.9),
    (stages, 40_000, 0.999),
    (two_queues, 10_000, 0.99),
    (replacement, 20_000, 0.9999),
    (ring, 5_000, 0.999),
]
POWER = {"dense": 2, "half_dense": 2, "savings": 2}
