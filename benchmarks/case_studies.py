"""Families of models after well-known case studies, on which the planners were also tuned."""

import itertools

import numpy as np
from scipy import special

from benchmarks.families import from_columns, shuffled


def taxi(n):
    """Fetch a passenger from one of four corners and drive to another, with no chance."""
    side = round((n / 20) ** 0.5)
    s, a, _ = np.ix_(np.arange(20 * side**2), np.arange(6), [0])
    cell, rider, goal = s // 20, s // 4 % 5, s % 4
    stops = np.array([0, side - 1, side**2 - side, side**2 - 1, -1])
    x = np.clip(cell // side + (a == 0) - (a == 1), 0, side - 1)
    y = np.clip(cell % side + (a == 2) - (a == 3), 0, side - 1)
    boards, done = (
        (a == 4) & (cell == stops[rider]),
        (a == 5) & (rider == 4) & (cell == stops[goal]),
    )
    s_next = (x * side + y) * 20 + np.where(boards, 4, rider) * 4 + goal
    return from_columns(s_next, 1.0, np.where(done, 20.0, -1 - 9 * ((a > 3) & ~boards)), done)


def card_sort(n):
    """Sort a pack by swapping its top two cards, or moving one between top and bottom."""
    cards = 3 + abs(np.log(special.factorial(np.arange(3, 12)) / n)).argmin()
    packs, order = np.array(list(itertools.permutations(range(cards)))), np.arange(cards)
    moves = np.array([np.roll(order, 1), np.roll(order, -1), np.r_[1, 0, 2:cards]])
    digits = cards ** order[::-1]
    s_next = np.searchsorted(packs @ digits, packs[:, moves] @ digits)[..., np.newaxis]
    return from_columns(s_next, 1.0, -1.0, terminated=s_next == 0)


def hospital(n):
    """Admit or turn away three kinds of patient, who share the beds and leave at their own pace."""
    beds = round((6 * n) ** (1 / 3)) - 2
    fits = np.indices((beds + 1,) * 3).sum(axis=0) <= beds
    held, number = np.argwhere(fits), fits.cumsum().reshape(fits.shape) - 1
    s, a, event = np.ix_(np.arange(len(held)), np.arange(8), np.arange(7))
    rate = np.hstack([np.tile([0.1, 0.15, 0.2], (len(held), 1)), held * [0.2, 0.35, 0.5] / beds])
    p = np.column_stack([rate, 1 - rate.sum(axis=1)])[s, event]
    admitted = (event < 3) & (a >> event & 1 == 1) & (held.sum(axis=1)[s] < beds)
    after = [held[s, i] + admitted * (event == i) - (event == i + 3) for i in range(3)]
    return from_columns(number[tuple(after)], p, admitted * (8.0 - 3 * event))


def freshness(n):
    """Poll one of three sensors over a link that drops messages, while the other readings age."""
    oldest = round(n ** (1 / 3))
    ages = np.indices((oldest,) * 3).reshape(3, -1, 1, 1)
    sensor, _, polled, heard = np.ix_(np.arange(3), [0], np.arange(3), np.arange(2))
    after = np.where((sensor == polled) & (heard == 1), 0, np.minimum(ages + 1, oldest - 1))
    chance = np.array([[0.8], [0.4], [0.15]])
    p, r = np.hstack([1 - chance, chance]), -0.1 * ((1 + sensor) * ages).sum(axis=0)
    return from_columns(np.ravel_multi_index(after, (oldest,) * 3), p, r)


def darts(n):
    """Aim at a single, double or treble to bring a score down, and finish exactly on a double."""
    board = np.array([20, 1, 18, 4, 13, 6, 10, 15, 2, 17, 3, 19, 7, 16, 8, 11, 14, 9, 12, 5])
    score, aim, k = np.ix_(np.arange(2, n + 2), np.arange(60), np.arange(12))
    rings = np.array([[0.04, 0.86, 0.05, 0.05], [0.4, 0.35, 0.25, 0], [0, 0.78, 0, 0.22]])
    times, stray = k // 3, k % 3 - 1
    left = score - times * board[(aim + stray) % 20]
    p = rings[aim // 20, times] * np.where(stray, 0.17, 0.66)
    return from_columns(np.where(left < 2, score, left) - 2, p, -1.0, (left == 0) & (times == 2))


def dividends(n):
    """Pay out an insurer's reserve, or keep it against claims of any size that could ruin it."""
    step = max(n // 50, 1)
    reserve, paid, s_next = np.ix_(np.arange(n), step * np.arange(8), np.arange(n))
    claim = (reserve - paid + 2 * step).clip(0, n - 1) - s_next
    at_least = (1 + np.maximum(claim, 0) / (2.5 * step)) ** -2.5
    more = (1 + np.maximum(claim + 1, 0) / (2.5 * step)) ** -2.5
    p = np.where(s_next == 0, at_least, at_least - more)
    return from_columns(s_next, p, paid / step, terminated=s_next == 0, allowed=paid <= reserve)


def transplant(n):
    """Accept an organ or wait for a better one, while health mostly declines."""
    levels = n // 10
    s, accept, s_next = np.ix_(np.arange(10 * levels), np.arange(2), np.arange(10 * levels))
    health, change = s // 10 / levels, (s_next // 10 - s // 10) / levels
    p = np.exp(np.where(change > 0, -90 * change, 30 * change)) * 0.6 ** (s_next % 10)
    p = np.where(accept, s_next == 0, p / p.sum(axis=2, keepdims=True))
    r = np.where(accept, (3 + s % 10) * (0.6 + 0.4 * health), 0.1 * health)
    ends = (accept == 1) | (s_next < 10)
    return from_columns(s_next, p, r, terminated=ends, allowed=accept <= s % 10)


def sailing(n):
    """Sail across a bay to a buoy, never straight into a wind that keeps shifting."""
    side = round((n / 8) ** 0.5)
    s, heading, shift = np.ix_(np.arange(8 * side**2), np.arange(8), np.arange(-1, 2))
    wind, cell = np.divmod(s, side**2)
    dx, dy = np.array([[0, 1, 1, 1, 0, -1, -1, -1], [1, 1, 0, -1, -1, -1, 0, 1]])[:, heading]
    cell = np.clip(cell // side + dx, 0, side - 1) * side + np.clip(cell % side + dy, 0, side - 1)
    angle, arrived = abs((heading - wind + 4) % 8 - 4), cell == side // 2 * side + side - 1
    s_next, r = (wind + shift) % 8 * side**2 + cell, -(1 + angle) * np.hypot(dx, dy)
    return from_columns(s_next, np.where(shift, 0.3, 0.4), r, arrived, allowed=angle < 4)


def central_bank(n):
    """Set an interest rate that cannot fall below zero, to steady inflation and output."""
    side = round(n**0.5)
    s, rate, k = np.ix_(np.arange(side**2), np.linspace(0, 10, 21), np.arange(9))
    levels = np.linspace(-6, 6, side)
    excess, gap = levels[s // side], levels[s % side]
    prices = 0.95 * excess + 0.15 * gap + 0.7 * (k // 3 - 1)
    output = 0.85 * gap - 0.2 * (rate - 3 - excess) + 1.1 * (k % 3 - 1)
    i, j = (np.rint((x.clip(-6, 6) + 6) / 12 * (side - 1)).astype(int) for x in (prices, output))
    p, r = np.outer([1, 4, 1], [1, 4, 1]).ravel() / 36, -(excess**2) - 0.5 * gap**2
    return from_columns(i * side + j, p, 0.1 * r - 0.01 * (rate - 3) ** 2)


def congestion(n):
    """Widen or narrow a sender's window, which a lost packet halves and a time-out resets."""
    window, change, event = np.ix_(np.arange(n), np.array([-4, 0, 1, 4]), np.arange(3))
    sent = np.clip(window + change, 0, n - 1)
    loss = 1e-4 + 0.2 * (sent / n) ** 6 + 1e-4 * np.maximum(change, 0) ** 2
    p = np.where(event == 0, 1 - loss, loss * np.where(event == 1, 0.95, 0.05))
    s_next = np.where(event == 0, sent, (event == 1) * (sent // 2))
    return from_columns(s_next, p, np.where(event == 0, sent / n, -2.0))


def mailing(n):
    """Send offers to customers, in a model counted from a log where most pairs were seldom seen."""
    rng = np.random.default_rng(0)
    visits = rng.zipf(1.7, size=(n, 5, 1)).clip(max=40)
    seen, drift = np.arange(40) < visits, rng.standard_t(2, size=(n, 5, 40)) * n / 100
    s_next = (np.arange(n)[:, np.newaxis, np.newaxis] + drift).clip(0, n - 1).astype(int)
    bought = rng.random(seen.shape) < 0.05 + 0.3 * s_next / n
    r = bought * rng.lognormal(size=seen.shape) - 0.05 * np.arange(5)[:, np.newaxis]
    return shuffled(from_columns(s_next, seen / visits, r, rng.random(seen.shape) < 0.002))


def ride_hailing(n):
    """Wait for a fare to any zone of a city, or drive empty to one of the five nearest zones."""
    rng = np.random.default_rng(0)
    place, busy = rng.normal(scale=4, size=(n, 2)), rng.lognormal(size=n)
    distance = np.linalg.norm(place[:, np.newaxis] - place, axis=2)
    trips = special.softmax(np.log(busy) - distance / 2, axis=1) * (busy / (1 + busy))[:, None]
    trips[np.diag_indices(n)] += 1 - trips.sum(axis=1)
    s, a, s_next = np.ix_(np.arange(n), np.arange(6), np.arange(n))
    p = np.where(a == 0, trips[s, s_next], s_next == distance.argsort(axis=1)[s, a])
    r = np.where(a == 0, 2.0 * (s != s_next) + distance[s, s_next], -0.3 * distance[s, s_next])
    return from_columns(s_next, p, r)


def crop_rotation(n):
    """Sow one of three crops or rest a field, whose yield depends on what it grew in past years."""
    years = round(np.log(n) / np.log(4))
    s, sown, failed = np.ix_(np.arange(4**years), np.arange(4), np.arange(2))
    effect = np.random.default_rng(0).normal(scale=0.2, size=(4, 4)) - 0.5 * np.eye(4)
    soil = sum(0.7**ago * effect[s // 4**ago % 4, sown] for ago in range(years))
    grown = sown * (1 - failed)
    r = grown**0.5 * np.exp(soil) - 0.3 * (sown > 0)
    return from_columns((4 * s + grown) % 4**years, np.where(failed, 0.08, 0.92), r)


def overhaul(n):
    """Renew any of a machine's four parts for one call-out fee. The states are in random order."""
    grades = round(n**0.25)
    wear = np.indices((grades,) * 4).reshape(4, -1, 1, 1)
    part, _, chosen, event = np.ix_(np.arange(4), [0], np.arange(16), np.arange(5))
    renewed = chosen >> part & 1
    kept = wear * (1 - renewed)
    s_next = np.ravel_multi_index(kept + (event == part), (grades,) * 4, mode="clip")
    cost = 4 * renewed.any(axis=0) + ((1 + part) * renewed).sum(axis=0)
    r = (kept < grades - 1).all(axis=0) * (1 - 0.5 * kept.mean(axis=0) / grades) - cost
    return shuffled(from_columns(s_next, np.array([0.08, 0.05, 0.03, 0.01, 0.83]), r))


def pension(n):
    """Spend part of a pension pot each year and put part in shares, as death grows likelier."""
    levels = max(n // 40, 2)
    s, a, k = np.ix_(np.arange(40 * levels), np.arange(30), np.arange(5))
    year, pot = s // levels, 30 * (s % levels) / (levels - 1)
    spent, shares = pot * 0.02 * 1.8 ** (a // 5), a % 5 / 4
    after = (pot - spent) * (1.01 + shares * np.array([-0.25, -0.04, 0.12, 0.3, 0])[k])
    level = np.rint(after / 30 * (levels - 1)).clip(max=levels - 1).astype(int)
    death = np.where(year == 39, 1, 0.01 * 1.1**year)
    p = np.where(k == 4, death, (1 - death) * np.array([0.15, 0.3, 0.35, 0.2, 0])[k])
    return from_columns(np.minimum(year + 1, 39) * levels + level, p, np.log1p(spent), k == 4)


CASES = [
    (taxi, 50_000, 0.99),
    (card_sort, 40_320, 0.95),
    (hospital, 12_000, 0.9995),
    (freshness, 27_000, 0.99),
    (darts, 2_000, 0.9999),
    (dividends, 500, 0.995),
    (transplant, 1_000, 0.997),
    (sailing, 28_800, 0.9999),
    (central_bank, 6_400, 0.98),
    (congestion, 5_000, 0.9999),
    (mailing, 15_000, 0.9),
    (ride_hailing, 900, 0.999),
    (crop_rotation, 65_536, 0.93),
    (overhaul, 10_000, 0.999),
    (pension, 8_000, 0.96),
]
