"""Families of models from operations research, economics, health, ecology, networks and data."""

import numpy as np
from scipy import spatial, special, stats

from benchmarks.families import from_columns, shuffled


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


def river_weeds(n):
    """Clear one reach of a branching river, down which an invasive plant spreads."""
    reaches = round(np.log2(n))
    s, cleared, seeded = np.ix_(np.arange(2**reaches), np.arange(reaches), np.arange(reaches + 1))
    left = s & ~(1 << cleared)
    upstream = (left >> 2 * seeded + 1 & 1) + (left >> 2 * seeded + 2 & 1)
    p = (seeded < reaches) * (left >> seeded & 1 == 0) * (0.1 + 0.9 * upstream) / reaches
    p = np.where(seeded == reaches, 1 - p.sum(axis=2, keepdims=True), p)
    damage = sum((s >> i & 1) / (1 + i) ** 0.5 for i in range(reaches))
    allowed = (left != s) | (cleared == 0)
    return from_columns((left | 1 << seeded) % 2**reaches, p, -damage, allowed=allowed)


def insulin(n):
    """Dose insulin that acts over hours, against meals of unknown size."""
    side = round(n**0.5)
    s, dose, k = np.ix_(np.arange(side**2), np.linspace(0, 3, 7), np.arange(9))
    glucose, active = np.linspace(40, 400, side)[s // side], np.linspace(0, 10, side)[s % side]
    after = 0.95 * glucose + 12 - 9 * active + np.array([0, 40, 90])[k // 3] + 8 * (k % 3 - 1)
    i = np.rint((after.clip(40, 400) - 40) / 360 * (side - 1))
    j = np.rint((0.7 * active + dose) / 10 * (side - 1))
    p = np.outer([0.8, 0.12, 0.08], [0.25, 0.5, 0.25]).ravel()
    return from_columns((i * side + j).astype(int), p, -10 * (np.log(glucose) ** 1.084 - 5.38) ** 2)


def intensive_care(n, records=30):
    """Choose fluids and drugs, in a model counted from made-up records of clustered patients."""
    rng = np.random.default_rng(0)
    signs = rng.normal(size=(n, 4))
    alike = spatial.KDTree(signs).query(0.9 * signs, k=60)[1]
    s, a, _ = np.ix_(np.arange(n), np.arange(25), [0])
    usual = np.clip(np.rint(2 + signs[:, :2]), 0, 4)
    unusual = abs(a // 5 - usual[s, 0]) + abs(a % 5 - usual[s, 1])
    s_next = alike[s, (60 * rng.random((n, 25, records)) ** 2).astype(int)]
    luck, risk = rng.random(s_next.shape), 0.005 * (signs**2).sum(axis=1)[s]
    r = 1.0 * (luck > 0.94) - (luck < risk)
    tried = rng.random(unusual.shape) < 0.6**unusual
    return from_columns(s_next, 1 / records, r, terminated=r != 0, allowed=tried)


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


def courier(n):
    """Call at every address in the best order, when people may be out. States in random order."""
    stops = 3 + abs(np.log(np.arange(3, 20) * 2.0 ** np.arange(3, 20) / n)).argmin()
    rng = np.random.default_rng(0)
    place, at_home = rng.random(stops) + 1j * rng.random(stops), rng.uniform(0.6, 0.95, stops)
    s, to, met = np.ix_(np.arange(stops << stops), np.arange(stops), np.arange(2))
    parcels, here = np.divmod(s, stops)
    s_next = (parcels ^ met << to) * stops + to
    p, r = np.where(met, at_home[to], 1 - at_home[to]), -0.1 - abs(place[to] - place[here])
    allowed = (parcels >> to & 1 == 1) & ((to != here) | (parcels == 1 << to))
    return shuffled(from_columns(s_next, p, r, allowed=allowed))


def flash_cards(n):
    """Pick one of six cards to review, while the others may slip from a learner's memory."""
    boxes = round(n ** (1 / 6))
    known = np.indices((boxes,) * 6).reshape(6, -1).T
    s, card, event = np.ix_(np.arange(boxes**6), np.arange(6), np.arange(8))
    level, other = known[s, card], np.minimum(event, 5)
    slips = (event < 6) * (known[s, other] > 0) * 0.08 * 0.6 ** known[s, other]
    recall = special.expit(0.5 + 0.6 * level - 0.2 * card)
    p = slips + (1 - slips.sum(axis=2, keepdims=True)) * (event > 5) * abs(7 - event - recall)
    learnt = np.where(event == 7, level < boxes - 1, -level) * boxes ** (5 - card)
    s_next = s + np.where(event < 6, -(boxes ** (5 - other)), learnt)
    return from_columns(s_next, p, known.mean(axis=1)[s] / boxes)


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


CASES = [
    (production_line, 27_000, 0.999),
    (river_weeds, 8_192, 0.9),
    (insulin, 10_000, 0.98),
    (intensive_care, 2_000, 0.99),
    (elevator, 22_528, 0.995),
    (ferry, 7_200, 0.998),
    (courier, 49_152, 0.999),
    (flash_cards, 15_625, 0.95),
    (help_desk, 500, 0.9),
]
POWER = {
    "river_weeds": 1.2,
    "elevator": 1.1,
    "courier": 1.1,
    "help_desk": 2,
}
