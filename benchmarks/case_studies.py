"""Families of models after well-known case studies, on which the planners were also tuned."""

import itertools

import numpy as np
from scipy import special

from benchmarks.families import from_columns, shuffled


def card_sort(n):
    """Sort a pack by swapping its top two cards, or moving one between top and bottom."""
    cards = 3 + abs(np.log(special.factorial(np.arange(3, 12)) / n)).argmin()
    packs, order = np.array(list(itertools.permutations(range(cards)))), np.arange(cards)
    moves = np.array([np.roll(order, 1), np.roll(order, -1), np.r_[1, 0, 2:cards]])
    digits = cards ** order[::-1]
    s_next = np.searchsorted(packs @ digits, packs[:, moves] @ digits)[..., np.newaxis]
    return from_columns(s_next, 1.0, -1.0, terminated=s_next == 0)


def dividends(n):
    """Pay out an insurer's reserve, or keep it against claims of any size that could ruin it."""
    step = max(n // 50, 1)
    reserve, paid, s_next = np.ix_(np.arange(n), step * np.arange(8), np.arange(n))
    claim = (reserve - paid + 2 * step).clip(0, n - 1) - s_next
    at_least = (1 + np.maximum(claim, 0) / (2.5 * step)) ** -2.5
    more = (1 + np.maximum(claim + 1, 0) / (2.5 * step)) ** -2.5
    p = np.where(s_next == 0, at_least, at_least - more)
    return from_columns(s_next, p, paid / step, terminated=s_next == 0, allowed=paid <= reserve)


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


def crop_rotation(n):
    """Sow one of three crops or rest a field, whose yield depends on what it grew in past years."""
    years = round(np.log(n) / np.log(4))
    s, sown, failed = np.ix_(np.arange(4**years), np.arange(4), np.arange(2))
    effect = np.random.default_rng(0).normal(scale=0.2, size=(4, 4)) - 0.5 * np.eye(4)
    soil = sum(0.7**ago * effect[s // 4**ago % 4, sown] for ago in range(years))
    grown = sown * (1 - failed)
    r = grown**0.5 * np.exp(soil) - 0.3 * (sown > 0)
    return from_columns((4 * s + grown) % 4**years, np.where(failed, 0.08, 0.92), r)


CASES = [
    (card_sort, 40_320, 0.95),
    (dividends, 500, 0.995),
    (congestion, 5_000, 0.9999),
    (mailing, 15_000, 0.9),
    (crop_rotation, 65_536, 0.93),
]
