"""Families of models from applications, on which the planners were also tuned."""

import numpy as np
from scipy import special, stats

from benchmarks.families import from_columns, shuffled


def job_search(n, offers=50):
    """Keep a wage and risk the sack, or draw another offer: a few states that all lead to."""
    wage, stay, k = np.ix_(np.arange(n), np.arange(2), np.arange(offers))
    s_next = np.where(stay, np.where(k, np.minimum(wage + 1, n - 1), 0), k * (n // offers))
    p = np.where(stay, 0.02 * (k == 0) + 0.98 * (k == 1), 1 / offers)
    return from_columns(s_next, p, np.where(stay, np.log1p(10 * wage / n), 1.0))


def option(n):
    """Sell now or wait, while a price moves up or down until a deadline."""
    side = round(n**0.5)
    s, sell, move = np.ix_(np.arange(side**2), np.arange(2), np.array([-1, 1]))
    day, price = np.divmod(s, side)
    s_next = (day + 1) % side * side + np.clip(price + move, 0, side - 1)
    r = sell * np.maximum(1 - np.exp(price / side - 0.5), 0)
    return from_columns(s_next, 0.5, r, terminated=(sell == 1) | (day == side - 1))


def small_world(n):
    """Find one place on a slippery circle, where a fiftieth of the moves are short cuts."""
    rng = np.random.default_rng(0)
    links = (np.arange(n)[:, np.newaxis] + [-2, -1, 1, 2]) % n
    links = np.where(rng.random(links.shape) < 0.02, rng.integers(n, size=links.shape), links)
    s_next = links[:, np.newaxis]
    return from_columns(s_next, 0.05 + 0.8 * np.eye(4), -1.0, terminated=s_next == 0)


def web(n):
    """Pages that mostly link to a few popular ones."""
    rng = np.random.default_rng(0)
    s_next = (n ** rng.random((n, 6, 8))).astype(int) - 1
    return shuffled(from_columns(s_next, 1 / 8, rng.exponential(size=(n, 6, 1))))


def reservoir(n):
    """Release water for power, while rain refills the lake."""
    level, release, rain = np.ix_(np.arange(n), np.arange(20), np.arange(16))
    s_next, r = np.minimum(level - release + rain, n - 1), np.sqrt(release) * (1 + level / n)
    return from_columns(s_next, stats.binom.pmf(rain, 15, 0.4), r, allowed=release <= level)


def switches(n):
    """Turn all the switches off, when one try in four also flips the next switch."""
    bits = round(np.log2(n))
    s, a, also = np.ix_(np.arange(2**bits), np.arange(bits), np.arange(2))
    s_next = s ^ (1 << a) ^ (also << (a + 1) % bits)
    return from_columns(s_next, np.where(also, 0.25, 0.75), -1.0, terminated=s_next == 0)


def pendulum(n):
    """Swing a pendulum up, on a grid of angles and speeds with interpolation."""
    side = round(n**0.5)
    s, push, corner = np.ix_(np.arange(side**2), np.array([-1, 0, 1]), np.arange(4))
    angle, speed = 2 * np.pi * (s // side) / side, 16 * (s % side) / (side - 1) - 8
    speed = np.clip(speed + 0.75 * np.sin(angle) + 0.3 * push, -8, 7.999)
    i, di = np.divmod((angle + 0.05 * speed) * side / (2 * np.pi), 1)
    j, dj = np.divmod((speed + 8) * (side - 1) / 16, 1)
    p = np.where(corner // 2, di, 1 - di) * np.where(corner % 2, dj, 1 - dj)
    s_next = (i + corner // 2) % side * side + j + corner % 2
    return from_columns(s_next.astype(int), p, np.cos(angle) - 0.01 * speed**2)


def epidemic(n):
    """Pay for fewer contacts, until nobody is ill. Each row is a wide band."""
    ill, care, s_next = np.ix_(np.arange(n), np.arange(5), np.arange(n))
    p = stats.binom.pmf(s_next, n - 1, 1 - np.exp(-(1.6 - 0.2 * care) * ill / n))
    p = np.where(p < 1e-12, 0, p)
    return from_columns(s_next, p, -ill / n - 0.02 * care**2, terminated=s_next == 0)


def tree(n):
    """Climb a binary tree to a leaf that pays, and start again. The states are in random order."""
    n = 2 ** round(np.log2(n)) - 1
    s, a, child = np.ix_(np.arange(n), np.arange(2), np.arange(2))
    leaf, pay = s >= n // 2, np.random.default_rng(0).random((n, 1, 1))
    s_next = np.where(leaf, 0, 2 * s + 1 + child)
    return shuffled(from_columns(s_next, np.where(a == child, 0.9, 0.1), leaf * pay))


def thermostat(n, actions=15):
    """Steer a noisy temperature to a target: dense rows that mix slowly."""
    x, heat, y = np.ix_(*(np.linspace(-1, 1, size) for size in (n, actions, n)))
    p = 1 / (1 + ((y - x - 0.05 * heat) / 0.03) ** 2) ** 2
    return from_columns(np.arange(n), p / p.sum(axis=2, keepdims=True), -(x**2) - 0.1 * heat**2)


def car_rental(n):
    """Move cars overnight between two lots, where rentals and returns change the stock."""
    side = round(n**0.5)
    s, moved, k = np.ix_(np.arange(side**2), np.arange(-5, 6), np.arange(49))
    x, y, dx, dy = s // side - moved, s % side + moved, k // 7 - 3, k % 7 - 3
    p = stats.skellam.pmf(dx, 3, 3) * stats.skellam.pmf(dy, 2, 4)
    s_next = np.clip(x + dx, 0, side - 1) * side + np.clip(y + dy, 0, side - 1)
    r = 10.0 * (np.minimum(x, 3) + np.minimum(y, 4)) - 2 * abs(moved)
    return from_columns(s_next, p / p.sum(), r, allowed=(x >= 0) & (y >= 0))


def airline(n):
    """Set a fare each day, until the seats are sold or the plane leaves."""
    side = round(n**0.5)
    s, fare, asked = np.ix_(np.arange(side**2), np.linspace(1, 4, 12), np.arange(6))
    days, seats = np.divmod(s, side)
    p = stats.binom.pmf(asked, 5, np.exp(-fare * (0.5 + 0.5 * days / side)))
    sold = np.minimum(asked, seats)
    s_next = np.maximum(days - 1, 0) * side + seats - sold
    return from_columns(s_next, p, fare * sold, terminated=(days == 0) | (sold == seats))


def fishery(n):
    """Catch a share of a stock that regrows with noise, and that collapses when it is small."""
    levels = np.linspace(0.01, 2, n)
    stock, share, after = np.ix_(levels, np.linspace(0, 0.7, 8), levels)
    left = stock * (1 - share)
    mean = 1.25 * left**2 / (0.09 + left**2) + 0.005
    p = np.exp(-0.5 * (np.log(after / mean) / 0.15) ** 2) / after
    p /= p.sum(axis=2, keepdims=True)
    p[p < 1e-9] = 0
    r = 10 * stock * share - share
    return from_columns(np.arange(n), p / p.sum(axis=2, keepdims=True), r)


def battery(n):
    """Buy and sell power around the clock, at a price that wanders about a daily cycle."""
    levels = max(round(n / 120), 2)
    s, flow, k = np.ix_(np.arange(120 * levels), np.arange(-3, 4), np.arange(5))
    hour, shock, charge = s // (5 * levels), s // levels % 5, s % levels
    step = max(levels // 20, 1)
    after, price = charge + flow * step, 2 + np.sin(np.pi * hour / 12) + 0.4 * (shock - 2)
    s_next = ((hour + 1) % 24 * 5 + k) * levels + after
    p, r = stats.binom.pmf(k, 4, 0.1 + 0.2 * shock), -price * (flow + 0.05 * abs(flow))
    return from_columns(s_next, p, r, allowed=(after >= 0) & (after < levels))


def firm(n):
    """Invest at a fixed cost or close down, while productivity can jump to any level."""
    side = round(n**0.5)
    s, a, k = np.ix_(np.arange(side**2), np.arange(6), np.arange(side))
    capital, z, close = s // side, np.linspace(-1, 1, side), a == 5
    p = special.softmax(-0.5 * ((z[k] - 0.9 * z[s % side]) / 0.25) ** 2, axis=2)
    s_next = np.clip(capital - 1 + a, 0, side - 1) * side + k
    profit = np.exp(z[s % side]) * np.sqrt(capital / side) - 0.6 - 0.1 * (a > 0) - 4 * a / side
    r = np.where(close, 2 * capital / side, profit)
    return from_columns(s_next, np.where(close, k == 0, p), r, terminated=close)


CASES = [
    (job_search, 5_000, 0.99),
    (option, 40_000, 0.9999),
    (small_world, 30_000, 0.995),
    (web, 20_000, 0.9),
    (reservoir, 2_000, 0.995),
    (switches, 16_384, 0.99),
    (pendulum, 22_500, 0.99),
    (epidemic, 500, 0.999),
    (tree, 65_536, 0.999),
    (thermostat, 400, 0.9999),
    (car_rental, 1_600, 0.9),
    (airline, 10_000, 0.9999),
    (fishery, 500, 0.97),
    (battery, 12_000, 0.9995),
    (firm, 2_500, 0.95),
]
