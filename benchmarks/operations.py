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


def secretary(n, ranks=5):
    """Hire the applicant at hand or see the next, hoping to end up with one of the best."""
    count = n // ranks
    s, hire, rank = np.ix_(np.arange(count * ranks), np.arange(2), np.arange(ranks))
    seen = s // ranks + 1
    p = np.where(rank < ranks - 1, rank <= seen, np.maximum(seen + 2 - ranks, 0)) / (seen + 1)
    expected_rank = (s % ranks + 1) * (count + 1) / (seen + 1)
    r = hire * (s % ranks < ranks - 1) / expected_rank
    s_next, ends = seen % count * ranks + rank, (hire == 1) | (seen == count)
    return from_columns(s_next, np.where(hire, rank == 0, p), r, terminated=ends)


def cutting_stock(n, pieces=60):
    """Cut a long roll into pieces of listed lengths and prices, with no chance."""
    rng = np.random.default_rng(0)
    lengths = 1 + rng.choice(max(n // 20, pieces), size=pieces, replace=False)
    prices = lengths**0.95 * rng.uniform(0.8, 1.2, size=pieces)
    left, piece, _ = np.ix_(np.arange(n), np.arange(pieces), [0])
    s_next = left - lengths[piece]
    return from_columns(s_next, 1.0, prices[piece] - 2, allowed=s_next >= 0)


def cache(n):
    """Choose which of two cached pages to drop, if any, as each request hints at the next."""
    pages, rng = round(n ** (1 / 3)), np.random.default_rng(0)
    follows = rng.dirichlet(3 / np.arange(1, pages + 1), size=pages)
    first, second, asked = np.indices((pages,) * 3).reshape(3, -1, 1, 1)
    _, drop, request = np.ix_([0], np.arange(3), np.arange(pages))
    miss = (asked != first) & (asked != second)
    kept = np.where(drop == 1, asked, first) * pages + np.where(drop == 2, asked, second)
    r = -rng.uniform(1, 3, size=pages)[asked] * miss - 0.2 * (drop > 0)
    allowed = miss | (drop == 0)
    return from_columns(kept * pages + request, follows[asked, request], r, allowed=allowed)


def system_administrator(n):
    """Reboot one computer of a ring, in which a failed one tends to bring down its neighbour."""
    machines = round(np.log2(n))
    up = np.arange(2**machines)[:, np.newaxis] >> np.arange(machines) & 1
    stays = np.where(up, 0.7 + 0.27 * np.roll(up, 1, axis=1), 0.02)
    stays = np.where(np.eye(machines + 1, machines), 1, stays[:, np.newaxis])
    p = np.ones((2**machines, machines + 1, 1))
    for chance in np.split(stays, machines, axis=2):
        p = np.concatenate([p * (1 - chance), p * chance], axis=2)
    p[p < 1e-6] = 0
    r = up.sum(axis=1).reshape(-1, 1, 1) - 0.5 * (np.arange(machines + 1) < machines)[:, None]
    return from_columns(np.arange(2**machines), p / p.sum(axis=2, keepdims=True), r)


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


def winter_bird(n, days=120):
    """Feed in safe or in risky patches, to live through the cold nights until spring."""
    levels = max(n // days, 4)
    s, patch, k = np.ix_(np.arange(days * levels), np.arange(3), np.arange(5))
    day, fat = np.divmod(s, levels)
    found = np.array([0, 0.55, 0.8])[patch]
    eaten = np.array([0, 0.001, 0.004])[patch] * (1 + fat / levels)
    p = np.where(k % 2, found, 1 - found) * np.where(k // 2, 0.25, 0.75) * (1 - eaten)
    after = fat + np.rint(levels * (0.23 * (k % 2) - 0.09 - 0.07 * (k // 2))).astype(int)
    dead, spring = (k == 4) | (after < 0), day == days - 1
    s_next = (day + 1) % days * levels + after.clip(0, levels - 1)
    return from_columns(s_next, np.where(k == 4, eaten, p), spring & ~dead, dead | spring)


def sovereign_debt(n, incomes=7):
    """Borrow at a rate that rises with debt, or default and be shut out of markets for a time."""
    levels = n // incomes - 1
    s, a, k = np.ix_(np.arange((levels + 1) * incomes), np.arange(22), np.arange(2 * incomes))
    debt, z, z_next = s // incomes, s % incomes, k % incomes
    out, back, output = a == 21, k // incomes, 0.85 + 0.3 * z / (incomes - 1)
    after = debt + (a - 10) * max(levels // 100, 1)
    price = 0.98 * special.expit(10 * (output - after / levels))
    spent = np.where(out, np.minimum(output, 0.93), output + 0.4 * (price * after - debt) / levels)
    p = stats.binom.pmf(z_next, incomes - 1, 0.1 + 0.8 * z / (incomes - 1))
    p = p * np.where(out, np.where(back, 0.2, 0.8), back)
    s_next = np.where(out, (1 - back) * levels, after) * incomes + z_next
    allowed = out | ((debt < levels) & (after >= 0) & (after < levels))
    return from_columns(s_next, p, -1 / spent, allowed=allowed)


def menu_cost(n):
    """Let inflation wear a price down, or pay to set any new one, while costs wander."""
    side = round(n**0.5)
    s, a, k = np.ix_(np.arange(side**2), np.arange(side + 1), np.arange(6))
    chosen, cost = np.where(a == side, s // side, a), s % side
    price, unit_cost = np.exp(0.6 * chosen / side), np.exp(0.4 * cost / side - 0.2)
    s_next = np.maximum(chosen - k // 3, 0) * side + np.clip(cost + k % 3 - 1, 0, side - 1)
    p = np.outer([0.7, 0.3], [0.25, 0.5, 0.25]).ravel()
    return from_columns(s_next, p, (price - unit_cost) * price**-4 - 0.02 * (a < side))


def market_maker(n):
    """Quote a bid and an offer, and keep one's position small while the market's mood shifts."""
    limit = n // 10
    s, a, event = np.ix_(np.arange(5 * (2 * limit + 1)), np.arange(25), np.arange(5))
    position, mood, bid, offer = s // 5 - limit, s % 5 - 2, 1 + a // 5, 1 + a % 5
    buys = 0.4 * np.exp(-0.5 * bid - 0.2 * mood) * (position < limit)
    sells = 0.4 * np.exp(-0.5 * offer + 0.2 * mood) * (position > -limit)
    p = np.choose(event, [buys, sells, 0.05, 0.05, 0.9 - buys - sells])
    after = position + limit + (event == 0) - (event == 1)
    s_next = 5 * after + np.clip(mood + 2 + (event == 2) - (event == 3), 0, 4)
    risk = 0.2 * mood * position / limit - (position / limit) ** 2
    return from_columns(s_next, p, bid * (event == 0) + offer * (event == 1) + risk)


def selfish_mining(n, share=0.35):
    """Give up a private chain of blocks, publish it to beat the public one, or mine on."""
    side = round(n**0.5)
    s, a, mine = np.ix_(np.arange(side**2), np.arange(3), np.arange(2))
    private, public = np.divmod(s, side)
    kept = np.choose(a, [0, private - public - 1, private]) + mine
    s_next = kept * side + (a == 2) * public + 1 - mine
    r = np.choose(a, [-0.37 * public, 0.63 * (public + 1), 0])
    allowed = np.choose(a, [True, private > public, np.maximum(private, public) < side - 1])
    return from_columns(s_next, np.where(mine, share, 1 - share), r, allowed=allowed)


def no_claims_bonus(n, classes=20):
    """Claim for a loss and lose part of a bonus, or pay for it oneself."""
    sizes = n // classes
    s, claim, k = np.ix_(np.arange(classes * sizes), np.arange(2), np.arange(sizes))
    grade, loss = s // sizes, 8 * (s % sizes) / sizes
    p = stats.lognorm.pdf(8 * k / sizes, 1)
    p = 0.2 * p / p.sum() + 0.8 * (k == 0)
    after = np.clip(np.where(claim, grade + 4, grade - 1), 0, classes - 1)
    r = -0.3 * 1.09**grade - np.where(claim, np.minimum(loss, 0.2), loss)
    return from_columns(after * sizes + k, p, r)


def screening(n, years=50):
    """Offer no test, a cheap one or a good one each year, given an age and a risk of cancer."""
    levels = n // years
    s, test, event = np.ix_(np.arange(years * levels), np.arange(3), np.arange(3))
    year, risk = s // levels, (s % levels / (levels - 1)) ** 2
    found = risk * np.array([0.1, 0.7, 0.95])[test]
    death = np.where(year == years - 1, 1, 0.002 * 1.09**year + 0.15 * risk)
    p = np.choose(event, [(1 - death) * (1 - found), (1 - death) * found, death])
    missed = (risk - found) / (1 - found)
    level = np.rint((missed + (1 - missed) * 1e-4 * (20 + year)) ** 0.5 * (levels - 1)).astype(int)
    r = np.choose(event, [1, 0.6 * (years - year), 0.5]) - np.array([0, 0.004, 0.02])[test]
    return from_columns((year + 1) % years * levels + level, p, r, terminated=event > 0)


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


def advertising(n):
    """Spend on a brand whose goodwill fades and pays off only once it is high, with no chance."""
    goodwill, spent, _ = np.ix_(np.linspace(0, 1, n), np.linspace(0, 1, 80), [0])
    after = 0.96 * goodwill + 0.1 * np.sqrt(spent) * (1 - goodwill)
    sales = 2 * special.expit(12 * (goodwill - 0.5))
    s_next = np.rint(after * (n - 1)).astype(int)
    return from_columns(s_next, 1.0, sales - spent - 0.15 * (spent > 0))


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


def cash_machine(n):
    """Refill or empty a cash machine for a fee, against a day's flow that can be of any size."""
    cash, a, s_next = np.ix_(np.arange(n), np.arange(2), np.arange(n))
    start = np.where(a, 0.6 * n, cash)
    below = stats.t.cdf((s_next[..., :-1] + 0.5 - start) / (0.03 * n) + 1.5, df=3)
    p = np.diff(below, prepend=0, append=1)
    r = -0.5 * start / n - 2 * a - 10 * (s_next == 0)
    return from_columns(s_next, p, r)


def wolves_and_deer(n):
    """Set a quota for deer and for wolves, whose numbers cycle, and let neither die out."""
    side = round(n**0.5)
    s, a, k = np.ix_(np.arange(side**2), np.arange(12), np.arange(9))
    deer, wolves = 3 * (s // side + 1) / side, 3 * (s % side + 1) / side
    hunted, culled = 0.05 * (a // 3), 0.1 * (a % 3)
    r = 10 * hunted * deer + 0.3 * np.log(wolves) - culled
    prey = deer * np.exp(0.5 * (1 - deer / 3) - 0.35 * wolves - hunted + 0.12 * (k // 3 - 1))
    packs = wolves * np.exp(0.3 * (deer - 1) - culled + 0.12 * (k % 3 - 1))
    i, j = (np.rint(x * side / 3).astype(int) - 1 for x in (prey, packs))
    s_next, gone = np.ravel_multi_index((i, j), (side, side), mode="clip"), (i < 0) | (j < 0)
    p = np.outer([1, 2, 1], [1, 2, 1]).ravel() / 16
    return from_columns(s_next, p, r - 100 * gone, terminated=gone)


def climate(n):
    """Cut emissions at a cost, as carbon warms a planet that may pass a tipping point for good."""
    side = round((n / 2) ** 0.5)
    tipped, i, j = np.indices((2, side, side)).reshape(3, -1, 1, 1)
    _, cut, k = np.ix_([0], np.linspace(0, 1, 11), np.arange(6))
    carbon, heat = i / (side - 1), j / (side - 1)
    stock = np.rint((0.98 * carbon + 0.06 * (1 - cut) + 0.01 * tipped) * (side - 1)).astype(int)
    warmth = np.rint((0.8 * heat + 0.2 * carbon) * (side - 1)).astype(int) + k % 3 - 1
    hazard = np.maximum(tipped, 0.1 * np.maximum(heat - 0.25, 0))
    p = np.where(k // 3, hazard, 1 - hazard) / 3
    s_next = np.ravel_multi_index((k // 3, stock, warmth), (2, side, side), mode="clip")
    return from_columns(s_next, p, np.log((1 - 0.04 * cut**2.6) / (1 + 0.2 * heat**2 + tipped / 9)))


def mesh_network(n):
    """Pass a packet by radio to one of eight near neighbours, on its way to any gateway."""
    rng = np.random.default_rng(0)
    place = rng.random((n, 2)) * n**0.5
    distance, neighbour = spatial.KDTree(place).query(place, k=range(2, 10))
    node, a, heard = np.ix_(np.arange(n), np.arange(8), np.arange(2))
    link = special.expit(4 - 2.5 * distance + rng.normal(size=(n, 8)))[node, a]
    s_next = np.where(heard, neighbour[node, a], node)
    r = -1 - rng.exponential(0.5, size=n)[s_next]
    return from_columns(s_next, np.where(heard, link, 1 - link), r, terminated=s_next < 4)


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
    (secretary, 25_000, 0.9999),
    (cutting_stock, 10_000, 0.9999),
    (cache, 8_000, 0.99),
    (system_administrator, 512, 0.95),
    (river_weeds, 8_192, 0.9),
    (winter_bird, 24_000, 0.9999),
    (sovereign_debt, 3_500, 0.953),
    (menu_cost, 2_500, 0.996),
    (market_maker, 2_000, 0.9995),
    (selfish_mining, 40_000, 0.999),
    (no_claims_bonus, 3_000, 0.93),
    (screening, 20_000, 0.97),
    (insulin, 10_000, 0.98),
    (intensive_care, 2_000, 0.99),
    (elevator, 22_528, 0.995),
    (advertising, 5_000, 0.96),
    (ferry, 7_200, 0.998),
    (courier, 49_152, 0.999),
    (flash_cards, 15_625, 0.95),
    (cash_machine, 700, 0.9998),
    (wolves_and_deer, 6_400, 0.97),
    (climate, 12_800, 0.985),
    (mesh_network, 50_000, 0.995),
    (help_desk, 500, 0.9),
]
POWER = {
    "cache": 4 / 3,
    "system_administrator": 1.7,
    "river_weeds": 1.2,
    "menu_cost": 1.5,
    "no_claims_bonus": 2,
    "elevator": 1.1,
    "courier": 1.1,
    "cash_machine": 2,
    "help_desk": 2,
}
