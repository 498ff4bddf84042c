"""Families of models from economics, operations, networks, ecology, medicine and energy."""

import math

import numpy as np
from scipy import special, stats

from benchmarks.families import from_columns, shuffled
from benchmarks.pastimes import _axes, _bell, _chance, _nearest


def optimal_growth(n):
    """Split output between consumption and capital, under persistent productivity shocks."""
    levels = n // 7
    capital, shock, saved, new_shock = _axes((levels, 7), np.linspace(0.05, 0.6, 25), range(7))
    stock = 8 * (capital + 1) / levels
    output = np.exp(0.05 * (shock - 3)) * stock**0.36
    s_next = _nearest((levels, 7), (0.92 * stock + saved * output) * levels / 8 - 1, new_shock)
    p = _bell(new_shock - 3, 0.9 * (shock - 3), 0.8)
    return from_columns(s_next, p, np.log((1 - saved) * output))


def copper_mine(n):
    """Dig a finite deposit quickly or slowly as the price of its metal wanders."""
    shape = n // 25, 25
    ore, price, dug, move = _axes(shape, range(12), [-1, 0, 1])
    r = dug * np.exp(0.06 * (price - 12)) - 0.6 * dug - 0.04 * dug**2 - 0.2
    p = _bell(move, 0.02 * (12 - price), 0.8)
    return from_columns(
        _nearest(shape, ore - dug, price + move), p, r, allowed=(dug <= ore) & (ore > 0)
    )


def blood_bank(n):
    """Order platelets that keep for three days, and issue the oldest first."""
    side = round(n ** (1 / 3))
    shape = (side,) * 3
    old, middle, young, order, demand = _axes(shape, np.linspace(0, side - 1, 8), range(12))
    p, demand = stats.binom.pmf(demand, 11, 0.45), np.rint(demand * side / 10)
    unmet = np.maximum(demand - old, 0)
    still_unmet = np.maximum(unmet - middle, 0)
    r = -order - 3 * np.maximum(old - demand, 0) - 10 * np.maximum(still_unmet - young, 0)
    return from_columns(_nearest(shape, middle - unmet, young - still_unmet, order), p, r)


def trunk_reservation(n):
    """Admit or refuse three classes of traffic on a link of limited bandwidth."""
    side = round(n ** (1 / 3))
    shape = (side,) * 3
    *held, admitted, event = _axes(shape, range(8), range(7))
    p = sum((event == k) * 0.12 + (event == k + 3) * 0.2 * held[k] / side for k in range(3))
    p = p + (event == 6) * (1 - p.sum(axis=2, keepdims=True))
    used = held[0] + 2 * held[1] + 3 * held[2]
    joins = [
        (event == k) * (admitted >> k & 1) * (used + k < 3 * side) * (held[k] < side - 1)
        for k in range(3)
    ]
    after = [held[k] + joins[k] - (event == k + 3) for k in range(3)]
    return from_columns(_nearest(shape, *after), p, joins[0] + 3 * joins[1] + 8 * joins[2])


def block_trade(n):
    """Sell a large holding in lots, each of which depresses the price for a while."""
    shape = n // 20, 20
    shares, impact, lot, noise = _axes(shape, range(60), [-1, 0, 1])
    r = -lot * (0.01 * impact + 0.002 * lot) - 2 * (shares / shape[0]) ** 2
    s_next = _nearest(shape, shares - lot, 0.7 * impact + lot / 10 + noise)
    return from_columns(s_next, _bell(noise, 0, 0.8), r, lot == shares, lot <= shares)


def rebalancing(n):
    """Trade two funds back towards their target weights, paying a fee on each trade."""
    side = round(n**0.5)
    stocks, bonds, a, market = _axes((side, side), range(25), range(9))
    trade_stocks, trade_bonds = 3 * (a // 5 - 2), 3 * (a % 5 - 2)
    stocks, bonds = stocks + trade_stocks, bonds + trade_bonds
    error = (stocks / side - 0.6) ** 2 + 0.5 * (bonds / side - 0.3) ** 2
    r = -error - 0.004 * (abs(trade_stocks) + abs(trade_bonds))
    s_next = _nearest((side, side), stocks + 2 * (market // 3 - 1), bonds + market % 3 - 1)
    inside = (np.minimum(stocks, bonds) >= 0) & (np.maximum(stocks, bonds) < side)
    return from_columns(s_next, 1 / 9, r, allowed=inside)


def adaptive_trial(n):
    """Give each patient one of two drugs, knowing the successes and failures so far."""
    side = round(n**0.25)
    shape = (side,) * 4
    *counts, drug, cured = _axes(shape, range(2), range(2))
    good, bad = np.where(drug, counts[2], counts[0]), np.where(drug, counts[3], counts[1])
    learning = np.maximum(good, bad) < side - 1
    after = [counts[k] + learning * (2 * drug + 1 - cured == k) for k in range(4)]
    return from_columns(
        _nearest(shape, *after), _chance(cured, (good + 1) / (good + bad + 2)), cured
    )


def unit_commitment(n):
    """Switch one of six generators at a time to follow a daily load."""
    levels = max(round(n / (64 * 24)), 1)
    shape = 24, levels, 64
    hour, weather, running, switch, change = _axes(shape, range(7), [-1, 0, 1])
    after = running ^ (1 << switch & 63)
    capacity = sum((after >> k & 1) * (k + 2) for k in range(6))
    load = 13 - 6 * np.cos(hour * np.pi / 12) + 6 * weather / levels
    r = -capacity - 8.0 * (after > running) - 20 * np.maximum(load - capacity, 0)
    s_next = _nearest(shape, (hour + 1) % 24, weather + change, after)
    return from_columns(s_next, _bell(change, 0, 0.8), r)


def wind_contract(n):
    """Promise tomorrow's wind power, and pay for any part of today's promise that is unmet."""
    levels = n // 10
    promised, wind, promise, new_wind = _axes((10, levels), range(10), range(levels))
    power = 9 * np.minimum(1.4 * wind / levels, 1) ** 3
    r = promise - 2.5 * np.maximum(promised - power, 0) - 0.1 * abs(promise - promised)
    p = _bell(new_wind / levels, 0.15 + 0.7 * wind / levels, 0.15)
    return from_columns(promise * levels + new_wind, p, r)


def irrigation(n):
    """Water a crop through its season, from an allowance that is renewed at harvest."""
    side = round(n ** (1 / 3))
    shape = (side,) * 3
    week, allowance, soil, water, rain = _axes(shape, range(5), [0, 1, 3, 8])
    r = np.sin(np.pi * (week + 0.5) / side) * np.minimum(2 * soil / side, 1) - 0.03 * water
    left = np.where(week == side - 1, side - 1, allowance - water)
    s_next = _nearest(shape, (week + 1) % side, left, 0.85 * soil + 2 * water + rain - 1)
    return from_columns(s_next, np.array([0.6, 0.2, 0.15, 0.05]), r, allowed=water <= allowance)


def phosphorus(n):
    """Limit farm runoff into a shallow lake that can tip into a lasting murky state."""
    level, runoff, storm = _axes((n,), np.linspace(0, 0.12, 20), np.linspace(-2, 2, 9))
    load = 2.5 * level / n
    after = 0.58 * load + load**2 / (1 + load**2) + runoff * np.exp(0.3 * storm)
    r = 4 * runoff - 0.5 * load**2
    return from_columns(_nearest((n,), after * n / 2.5), _bell(storm, 0, 1), r)


def pesticide(n):
    """Spray against a pest, knowing that every dose breeds resistance."""
    side = round(n**0.5)
    pests, resistance, dose, season = _axes((side, side), np.linspace(0, 1, 6), range(-2, 3))
    density, share = (pests + 1) / side, (resistance + 0.5) / side
    survival = 1 - 0.9 * dose * (1 - share)
    after = density * survival * np.exp(0.8 * (1 - density) + 0.15 * season)
    share = share * (0.93 + 0.07 * share) / survival
    s_next = _nearest((side, side), after * side - 1, share * side - 0.5)
    return from_columns(s_next, _bell(season, 0, 1), -density * survival - 0.15 * dose)


def chemotherapy(n):
    """Dose a tumour hard enough to clear it while the marrow still recovers."""
    side = round(n**0.5)
    tumour, marrow, dose, response = _axes((side, side), range(5), range(9))
    tumour = tumour + 1 - dose * (response // 3)
    marrow = marrow + 2 - dose * (1 + response % 3 / 2)
    died = (tumour >= side) | (marrow < 0)
    cured = ~died & (tumour < 0)
    r = np.where(died, 0, 1 - 0.15 * dose + 300 * cured)
    return from_columns(_nearest((side, side), tumour, marrow), 1 / 9, r, died | cured)


def anticoagulant(n):
    """Pick a weekly dose that keeps a noisy clotting measure within its safe range."""
    level, dose, new_level = _axes((n,), np.linspace(0, 1, 10), range(n))
    ratio = 1 + 5 * level / n
    p = _bell(1 + 5 * new_level / n, 0.5 * ratio + 0.4 + 2 * dose, 0.2 + 0.08 * ratio)
    r = -np.maximum(2 - ratio, 0) - np.maximum(ratio - 3, 0) ** 2 - 0.05 * dose
    return from_columns(new_level, p, r)


def traffic_lights(n):
    """Keep or change the green at a crossing. No car moves during a change."""
    side = round((n / 2) ** 0.5)
    shape = side, side, 2
    main, minor, green, change, arrivals = _axes(shape, range(2), range(9))
    p = stats.binom.pmf(arrivals // 3, 2, 0.5) * stats.binom.pmf(arrivals % 3, 2, 0.35)
    flow, r = 2 * (1 - change), -(main + minor) / 10
    main = np.maximum(main - flow * (1 - green), 0) + arrivals // 3
    minor = np.maximum(minor - flow * green, 0) + arrivals % 3
    return from_columns(_nearest(shape, main, minor, green ^ change), p, r)


def slotted_aloha(n):
    """Set how eagerly the stations waiting on a shared radio channel try again."""
    waiting, attempts, event = _axes((n,), np.geomspace(0.1, 4, 12), range(8))
    fresh, lone_retry = event // 2, event % 2
    rate = attempts * (waiting > 0)
    p = stats.binom.pmf(fresh, 3, 0.11) * _chance(lone_retry, rate * np.exp(-rate))
    sent = (fresh == 0) & (lone_retry == 1)
    return from_columns(_nearest((n,), waiting + fresh - sent), p, -np.log1p(waiting) - 0.1 * rate)


def video_bitrate(n):
    """Choose each chunk's quality as bandwidth varies, avoiding stalls and sudden changes."""
    levels = n // 72
    shape = levels, 12, 6
    buffer, link, last, quality, new_link = _axes(shape, range(6), range(12))
    seconds, download = 30 * buffer / levels, 1.2 * 1.7**quality / 1.3**new_link
    r = quality - 0.5 * abs(quality - last) - 4 * np.maximum(download - seconds, 0)
    after = (np.maximum(seconds - download, 0) + 2) * levels / 30
    return from_columns(_nearest(shape, after, new_link, quality), _bell(new_link, link, 1.2), r)


def server_farm(n):
    """Start or stop machines to follow a drifting load, trading power against delay."""
    side = round(n**0.5)
    machines, load, started, drift = _axes((side, side), range(-4, 5), range(-2, 3))
    after = machines + started
    r = -after - 3 * np.maximum(started, 0) - 6 * np.logaddexp(0, load - machines)
    s_next, p = (
        _nearest((side, side), after, load + drift),
        _bell(drift, 0.1 - 0.2 * load / side, 1),
    )
    return shuffled(from_columns(s_next, p, r / side, allowed=(after >= 0) & (after < side)))


def patent_race(n):
    """Fund research to finish a long series of steps before a competitor does."""
    side = round(n**0.5)
    ours, theirs, budget, luck = _axes((side, side), np.linspace(0, 3, 10), range(4))
    p = _chance(luck // 2, budget / (1 + budget)) * _chance(luck % 2, 0.4 + 0.1 * (ours > theirs))
    ours, theirs = ours + luck // 2, theirs + luck % 2
    r = 6.0 * side * (ours == side) - budget
    return from_columns(
        _nearest((side, side), ours, theirs), p, r, np.maximum(ours, theirs) == side
    )


def refinancing(n):
    """Keep a mortgage or pay a fee to take the market's rate, month by month until it is repaid."""
    side = round((n / 120) ** 0.5)
    shape = 120, side, side
    months, fixed, market, switch, move = _axes(shape, range(2), [-1, 0, 1])
    fixed = np.where(switch, market, fixed)
    r = -(months + 1) * (0.02 + 0.06 * fixed / side) / 12 - 0.6 * switch
    p = _bell(move, 0.2 - 0.4 * market / side, 0.7)
    return from_columns(_nearest(shape, months - 1, fixed, market + move), p, r, months == 0)


def playlist(n):
    """Suggest one of twenty related songs to a listener who may accept, wander or leave."""
    rng = np.random.default_rng(8)
    popularity = 1 / np.arange(10, n + 10)
    s_next = rng.choice(n, size=(n, 20, 4), p=popularity / popularity.sum())
    s_next[:, :, 1:] = s_next[:, :1, 1:]
    p = rng.dirichlet([8, 2, 2, 0.4], size=(n, 20))
    leaves = np.arange(4) == 3
    return from_columns(s_next, p, rng.gamma(4, 0.25, size=n)[s_next] * ~leaves, leaves)


def beehive(n):
    """Take honey or feed sugar each month, leaving the colony enough to get through winter."""
    side = round((n / 12) ** 0.5)
    shape = 12, side, side
    month, bees, honey, taken, bloom = _axes(shape, np.linspace(-0.1, 0.4, 6), [0.5, 1, 1.5])
    summer = np.maximum(-np.cos(month * np.pi / 6), 0)
    stores = honey - taken * side + (bees + 1) * (0.5 * summer * bloom - 0.08)
    grown = (bees + 1) * (0.9 + 0.5 * summer * bloom * (1 - bees / side)) - 1
    s_next, r = _nearest(shape, (month + 1) % 12, grown, stores), taken - 3 * (stores < 0)
    return from_columns(s_next, 1 / 3, r, stores < 0, taken * side <= honey)


def sea_wall(n):
    """Decide when and how far to raise a dike against a sea that creeps upwards."""
    side = round(n**0.5)
    wall, sea, raised, rise = _axes((side, side), range(16), range(3))
    wall = wall + raised
    flood = special.expit(20 * (sea - wall) / side - 4)
    r = -500 * flood - (raised > 0) * (10 + raised * np.exp(wall / side))
    s_next = _nearest((side, side), wall, sea + rise)
    return from_columns(s_next, np.array([0.6, 0.3, 0.1]), r, allowed=wall < side)


def web_crawler(n):
    """Revisit one of four pages at a time, so that their stored copies seldom go stale."""
    side = round(n**0.25)
    shape = (side,) * 4
    *ages, page, fetched = _axes(shape, range(4), range(2))
    r = sum((k + 1) * math.exp(-0.02 * 2**k) ** ages[k] for k in range(4))
    after = [np.where((page == k) & (fetched == 1), 0, ages[k] + 1) for k in range(4)]
    return from_columns(_nearest(shape, *after), _chance(fetched, 0.9 - 0.15 * page), r)


def land_parcels(n):
    """Buy one parcel of habitat a year for a reserve, while developers bid for the others."""
    parcels, rng = round(math.log(n, 3)), np.random.default_rng(9)
    s, bought, wanted = _axes((3**parcels,), range(parcels), range(parcels))
    species, threat = rng.gamma(2, size=parcels), rng.dirichlet(np.ones(parcels))
    after = s + 3**bought
    s_next = after + 2 * 3**wanted * (after // 3**wanted % 3 == 0)
    return from_columns(s_next, threat, species[bought], allowed=s // 3**bought % 3 == 0)


CASES = [
    (optimal_growth, 4_200, 0.96),
    (copper_mine, 15_000, 0.99),
    (blood_bank, 8_000, 0.99),
    (trunk_reservation, 13_824, 0.9999),
    (block_trade, 5_000, 0.999),
    (rebalancing, 3_600, 0.998),
    (adaptive_trial, 104_976, 0.97),
    (unit_commitment, 23_040, 0.999),
    (wind_contract, 900, 0.99),
    (irrigation, 27_000, 0.995),
    (phosphorus, 3_000, 0.98),
    (pesticide, 16_900, 0.93),
    (chemotherapy, 10_000, 0.998),
    (anticoagulant, 300, 0.95),
    (traffic_lights, 20_000, 0.995),
    (slotted_aloha, 4_000, 0.9995),
    (video_bitrate, 7_200, 0.97),
    (server_farm, 10_000, 0.999),
    (patent_race, 12_100, 0.995),
    (refinancing, 75_000, 0.997),
    (playlist, 8_000, 0.9),
    (beehive, 30_000, 0.99),
    (sea_wall, 14_400, 0.98),
    (web_crawler, 50_625, 0.9999),
    (land_parcels, 19_683, 0.95),
]
POWER = {"wind_contract": 2, "anticoagulant": 2, "land_parcels": 1.2}
