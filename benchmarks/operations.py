"""Families of models from operations, networks and medicine, on which the planners were tuned."""

import math

import numpy as np
from scipy import stats

from benchmarks.building import axes, bell, chance_that, from_columns, nearest_state, shuffled


def anticoagulant(n):
    """Pick a weekly dose that keeps a noisy clotting measure within its safe range."""
    level, dose, new_level = axes((n,), np.linspace(0, 1, 10), range(n))
    ratio = 1 + 5 * level / n
    p = bell(1 + 5 * new_level / n, 0.5 * ratio + 0.4 + 2 * dose, 0.2 + 0.08 * ratio)
    r = -np.maximum(2 - ratio, 0) - np.maximum(ratio - 3, 0) ** 2 - 0.05 * dose
    return from_columns(new_level, p, r)


def slotted_aloha(n):
    """Set how eagerly the stations waiting on a shared radio channel try again."""
    waiting, attempts, event = axes((n,), np.geomspace(0.1, 4, 12), range(8))
    fresh, lone_retry = event // 2, event % 2
    rate = attempts * (waiting > 0)
    p = stats.binom.pmf(fresh, 3, 0.11) * chance_that(lone_retry, rate * np.exp(-rate))
    sent = (fresh == 0) & (lone_retry == 1)
    return from_columns(
        nearest_state((n,), waiting + fresh - sent), p, -np.log1p(waiting) - 0.1 * rate
    )


def web_crawler(n):
    """Revisit one of four pages at a time, so that their stored copies seldom go stale."""
    side = round(n**0.25)
    shape = (side,) * 4
    *ages, page, fetched = axes(shape, range(4), range(2))
    r = sum((k + 1) * math.exp(-0.02 * 2**k) ** ages[k] for k in range(4))
    after = [np.where((page == k) & (fetched == 1), 0, ages[k] + 1) for k in range(4)]
    return from_columns(nearest_state(shape, *after), chance_that(fetched, 0.9 - 0.15 * page), r)


def land_parcels(n):
    """Buy one parcel of habitat a year for a reserve, while developers bid for the others."""
    parcels, rng = round(math.log(n, 3)), np.random.default_rng(9)
    s, bought, wanted = axes((3**parcels,), range(parcels), range(parcels))
    species, threat = rng.gamma(2, size=parcels), rng.dirichlet(np.ones(parcels))
    after = s + 3**bought
    s_next = after + 2 * 3**wanted * (after // 3**wanted % 3 == 0)
    return from_columns(s_next, threat, species[bought], allowed=s // 3**bought % 3 == 0)


def traffic_lights(n):
    """Keep or change the green at a crossing. No car moves during a change."""
    side = round((n / 2) ** 0.5)
    shape = side, side, 2
    main, minor, green, change, arrivals = axes(shape, range(2), range(9))
    p = stats.binom.pmf(arrivals // 3, 2, 0.5) * stats.binom.pmf(arrivals % 3, 2, 0.35)
    flow, r = 2 * (1 - change), -(main + minor) / 10
    main = np.maximum(main - flow * (1 - green), 0) + arrivals // 3
    minor = np.maximum(minor - flow * green, 0) + arrivals % 3
    return from_columns(nearest_state(shape, main, minor, green ^ change), p, r)


def unit_commitment(n):
    """Switch one of six generators at a time to follow a daily load."""
    levels = max(round(n / (64 * 24)), 1)
    shape = 24, levels, 64
    hour, weather, running, switch, change = axes(shape, range(7), [-1, 0, 1])
    after = running ^ (1 << switch & 63)
    capacity = sum((after >> k & 1) * (k + 2) for k in range(6))
    load = 13 - 6 * np.cos(hour * np.pi / 12) + 6 * weather / levels
    r = -capacity - 8.0 * (after > running) - 20 * np.maximum(load - capacity, 0)
    s_next = nearest_state(shape, (hour + 1) % 24, weather + change, after)
    return from_columns(s_next, bell(change, 0, 0.8), r)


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


def elevator(n):
    """Move a lift or open its doors, while calls come in from any floor."""
    floors = 3 + abs(np.log(np.arange(3, 20) * 2.0 ** np.arange(3, 20) / n)).argmin()
    s, move, call = np.ix_(np.arange(floors << floors), np.arange(-1, 2), np.arange(floors + 1))
    floor, waiting = np.divmod(s, 2**floors)
    left = np.where(move == 0, waiting & ~(1 << floor), waiting)
    s_next = (floor + move) * 2**floors + (left | 1 << call) % 2**floors
    p = np.where(call == floors, 0.7, np.where(call == 0, 0.12, 0.18 / (floors - 1)))
    r = -sum(waiting >> i & 1 for i in range(floors)) - 0.1 * abs(move)
    return from_columns(s_next, p, r, allowed=(floor + move >= 0) & (floor + move < floors))


def help_desk(n):
    """Answer a caller or ask for more, in a model counted from a made-up log and then smoothed."""
    rng = np.random.default_rng(0)
    common = rng.permutation(1 / np.arange(1, n + 1))
    topics = rng.dirichlet(20 * common / common.sum(), size=12)
    calls = np.ceil(2000 * common)[:, np.newaxis, np.newaxis]
    counts = rng.poisson(calls * topics[rng.integers(12, size=(n, 2))]) + 1 / n
    closed = rng.random(n) < 0.03
    r = closed * rng.normal(10, 8, size=n) - np.array([[1.0], [0.5]])
    return from_columns(np.arange(n), counts / counts.sum(axis=2, keepdims=True), r, closed)


def ferry(n):
    """Wait at one bank of a river or cross with a load, while cars gather on both sides."""
    side = round((n / 2) ** 0.5)
    bank, here, there = np.indices((2, side, side)).reshape(3, -1, 1, 1)
    _, cross, k = np.ix_([0], np.arange(2), np.arange(25))
    near, far = (1 + cross) * (0.2 + 0.1 * bank), (1 + cross) * (0.3 - 0.1 * bank)
    p = stats.binom.pmf(k // 5, 4, near) * stats.binom.pmf(k % 5, 4, far)
    left, other = np.maximum(here - cross * (side // 3), 0) + k // 5, there + k % 5
    after = (bank ^ cross, np.where(cross, other, left), np.where(cross, left, other))
    s_next = np.ravel_multi_index(after, (2, side, side), mode="clip")
    return from_columns(s_next, p, -(1 + cross) * (here + there) / side - 8 * cross)


def production_line(n):
    """Send one worker to any of three stations in a row, and decide whether to take new jobs."""
    side = round(n ** (1 / 3))
    jobs = np.indices((side,) * 3).reshape(3, -1, 1, 1)
    _, a, event = np.ix_([0], np.arange(6), np.arange(3))
    station, buffer = a // 2, np.arange(3).reshape(3, 1, 1, 1)
    served = (event == 1) * ((buffer == station + 1) * 1 - (buffer == station))
    after = jobs + served + (buffer == 0) * (event == 0) * (a % 2)
    moves = ((after >= 0) & (after < side)).all(axis=0)
    s_next = np.ravel_multi_index(np.where(moves, after, jobs), (side,) * 3)
    rate = np.array([0.7, 0.55, 0.65])[station]
    p = np.where(event == 0, 0.2, np.where(event == 1, rate, 0.8 - rate))
    r = 20.0 * (moves & (event == 1) & (station == 2)) - 0.02 * ((1 + buffer) * jobs).sum(axis=0)
    return from_columns(s_next, p, r)


def thermostat(n, actions=15):
    """Steer a noisy temperature to a target: dense rows that mix slowly."""
    x, heat, y = np.ix_(*(np.linspace(-1, 1, size) for size in (n, actions, n)))
    p = 1 / (1 + ((y - x - 0.05 * heat) / 0.03) ** 2) ** 2
    return from_columns(np.arange(n), p / p.sum(axis=2, keepdims=True), -(x**2) - 0.1 * heat**2)


CASES = [
    (anticoagulant, 300, 0.95),
    (slotted_aloha, 4_000, 0.9995),
    (web_crawler, 50_625, 0.9999),
    (land_parcels, 19_683, 0.95),
    (traffic_lights, 20_000, 0.995),
    (unit_commitment, 23_040, 0.999),
    (congestion, 5_000, 0.9999),
    (mailing, 15_000, 0.9),
    (elevator, 22_528, 0.995),
    (help_desk, 500, 0.9),
    (ferry, 7_200, 0.998),
    (production_line, 27_000, 0.999),
    (thermostat, 400, 0.9999),
]
POWER = {"anticoagulant": 2, "land_parcels": 1.2, "elevator": 1.1, "help_desk": 2, "thermostat": 2}
