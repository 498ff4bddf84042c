"""Families of models from applications, on which the planners were also tuned."""

import numpy as np
from scipy import stats

from benchmarks.families import from_columns, shuffled


def job_search(n, offers=50):
    """Keep a wage and risk the sack, or draw another offer: a few states that all lead to."""
    wage, stay, k = np.ix_(np.arange(n), np.arange(2), np.arange(offers))
    s_next = np.where(stay, np.where(k, np.minimum(wage + 1, n - 1), 0), k * (n // offers))
    p = np.where(stay, 0.02 * (k == 0) + 0.98 * (k == 1), 1 / offers)
    return from_columns(s_next, p, np.where(stay, np.log1p(10 * wage / n), 1.0))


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


CASES = [
    (job_search, 5_000, 0.99),
    (small_world, 30_000, 0.995),
    (web, 20_000, 0.9),
    (switches, 16_384, 0.99),
    (pendulum, 22_500, 0.99),
    (thermostat, 400, 0.9999),
    (car_rental, 1_600, 0.9),
    (fishery, 500, 0.97),
]
