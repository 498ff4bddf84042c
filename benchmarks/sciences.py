"""Families of models from engineering, biology, economics and computing, held out from tuning."""

import math

import numpy as np
from scipy import special, stats

from benchmarks.building import (
    axes,
    bell,
    chance_that,
    from_columns,
    nearest_state,
    shuffled,
)


def mountain_car(n):
    """Rock a weak car to and fro until it climbs out of a valley, interpolating between states."""
    side = round(n**0.5)
    i, j, push, corner = axes((side, side), range(-1, 2), range(4))
    x, speed = -1.2 + 1.8 * i / (side - 1), 0.14 * j / (side - 1) - 0.07
    speed = np.clip(speed + 0.001 * push - 0.0025 * np.cos(3 * x), -0.07, 0.07)
    x = x + speed
    i, j = (x + 1.2) / 1.8 * (side - 1), (speed * (x > -1.2) + 0.07) / 0.14 * (side - 1)
    p = chance_that(corner % 2, i % 1) * chance_that(corner // 2, j % 1)
    s_next = nearest_state((side, side), i // 1 + corner % 2, j // 1 + corner // 2)
    return from_columns(s_next, p, -1.0, x >= 0.5)


def robot_arm(n):
    """Turn one of three joints at a time to bring a gripper to a part, avoiding a post."""
    side = round(n ** (1 / 3))
    *joints, a, turn = axes((side,) * 3, range(6), range(3))
    after = [(q + (a // 2 == i) * (2 * (a % 2) - 1) * turn) % side for i, q in enumerate(joints)]
    tips = np.exp(2j * np.pi * np.cumsum(after, axis=0) / side).cumsum(axis=0)
    bump, grasp = (abs(tips - 1.2 - 1.2j) < 0.5).any(axis=0), abs(tips[-1] + 1 - 2j) < 0.3
    s_next = nearest_state((side,) * 3, *np.where(bump, joints, after))
    r = np.where(bump, -5, 30 * grasp) - 0.1 * (3 - a // 2)
    return from_columns(s_next, np.array([0.05, 0.9, 0.05]), r, grasp & ~bump)


def reaction_wheel(n):
    """Point a satellite with a wheel that saturates, firing thrusters to unload it."""
    side = round((n / 3) ** (1 / 3))
    shape = 3 * side, side, side
    angle, spin, wheel, a, drag = axes(shape, range(5), range(-1, 2))
    motor, jet = np.array([[0, -1, 1, 0, 0], [0, 0, 0, -1, 1]])[:, a]
    turned = (angle + spin - side // 2) % shape[0]
    s_next = nearest_state(shape, turned, spin + motor + jet + drag, wheel - motor)
    cost = 1 - np.cos(2 * np.pi * angle / shape[0]) + 0.01 * abs(motor) + 0.8 * abs(jet)
    allowed = (wheel - motor >= 0) & (wheel - motor < side)
    return from_columns(s_next, np.array([0.02, 0.9, 0.08]), -cost, allowed=allowed)


def stirred_reactor(n):
    """Cool an exothermic reactor just enough for a good yield without a runaway."""
    side = round(n**0.5)
    i, j, cooling, upset = axes((side, side), np.linspace(0.2, 3, 8), range(-2, 3))
    feed, heat = i / (side - 1), j / (side - 1)
    reacted = feed * -np.expm1(-0.02 * np.exp(4 * heat))
    feed = feed + 0.1 * (1 - feed) - reacted
    heat = heat + 0.9 * reacted - 0.06 * cooling * heat + 0.015 * upset
    s_next = nearest_state((side, side), feed * (side - 1), heat * (side - 1))
    r = 20 * reacted - 0.2 * cooling - 200 * (heat > 1)
    return from_columns(s_next, bell(upset, 0, 1), r, heat > 1)


def grid_battery(n):
    """Charge a battery when power is cheap and sell when it is dear, hour after hour."""
    shape = 24, 5, n // 120
    hour, market, charge, flow, swing = axes(shape, range(-7, 8), range(-1, 2))
    price = (3 - np.cos(np.pi * hour / 12) - np.cos(np.pi * (hour - 1) / 6)) * 1.3 ** (market - 2)
    stored = charge + flow * max(shape[2] // 40, 1)
    r = -price * flow * np.where(flow > 0, 1.08, 0.92) - 0.02 * flow**2
    s_next = nearest_state(shape, (hour + 1) % 24, market + swing, stored)
    p = bell(swing, 0.2 * (2 - market), 0.7)
    return from_columns(s_next, p, r, allowed=(stored >= 0) & (stored < shape[2]))


def hydro_dam(n):
    """Release water through turbines each month, with power rising with the head behind the dam."""
    shape = 12, n // 12
    month, level, gate, weather = axes(shape, np.linspace(0, 0.25, 20), np.linspace(-2, 2, 9))
    held = level / (shape[1] - 1)
    inflow = 0.08 * np.exp(0.8 * np.sin(np.pi * month / 6) + 0.4 * weather)
    after = held - gate + inflow
    power = 100 * gate * (0.5 + held) * (1 + 0.3 * np.cos(np.pi * month / 6))
    s_next = nearest_state(shape, (month + 1) % 12, after * (shape[1] - 1))
    r = power - 300 * np.maximum(after - 1, 0)
    return from_columns(s_next, bell(weather, 0, 1), r, allowed=gate <= held)


def control_chart(n):
    """Run, sample or reset a process, knowing only the odds that it has drifted out of tune."""
    log_odds, a, log_odds_next = np.ix_(np.linspace(-8, 6, n), range(3), np.linspace(-8, 6, n))
    faulty = np.where(a == 2, 0.01, 0.01 + 0.99 * special.expit(log_odds))
    prior, signal = special.logit(faulty), np.array([0.5, 1.8, 0.5])[a]
    if_faulty = bell(log_odds_next, prior + signal**2 / 2, signal)
    if_sound = bell(log_odds_next, prior - signal**2 / 2, signal)
    cost = 10 * faulty + np.array([0, 1, 25])[a]
    return from_columns(np.arange(n), faulty * if_faulty + (1 - faulty) * if_sound, -cost)


def epidemic(n):
    """Choose how far to restrict contact, case by case, until an infection dies out."""
    side = round(n**0.5)
    healthy, ill, curb, event = axes((side, side), np.linspace(0, 0.75, 4), range(4))
    immune = np.maximum(side - 1 - healthy - ill, 0)
    catch = 0.55 * (1 - curb) * healthy * ill / side**2
    recover, wane = 0.2 * ill / side, 0.02 * immune / side
    p = np.choose(event, [catch, recover, wane, 1 - catch - recover - wane])
    ill_next = ill + (event == 0) - (event == 1)
    s_next = nearest_state((side, side), healthy - (event == 0) + (event == 2), ill_next)
    cost = 5 * ill / side + 40 * np.maximum(ill / side - 0.1, 0) + 2 * curb**2
    return from_columns(s_next, p, -cost, ill_next == 0)


def gene_network(n):
    """Flip one of two genes in a noisy Boolean network, to keep a harmful gene switched off."""
    genes, rng = round(math.log2(n)), np.random.default_rng(31)
    on = np.arange(2**genes)[:, None] >> np.arange(genes) & 1
    inputs, rules = rng.integers(genes, size=(genes, 3)), rng.integers(2, size=(genes, 8))
    follows = rules[np.arange(genes), on[:, inputs] @ [1, 2, 4]] @ (1 << np.arange(genes))
    state, flip, noise = axes((2**genes,), range(3), range(genes + 1))
    s_next = follows[state ^ flip] ^ (1 << noise >> 1)
    cost = 5 * (state >> genes - 1) + (flip > 0)
    return from_columns(s_next, np.where(noise, 0.1 / genes, 0.9), -cost)


def winter_robin(n):
    """Shelter, or forage in a safe or a rich patch, to survive both hunger and hawks."""
    shape = n // 8, 8
    fat, hour, patch, outcome = axes(shape, range(3), range(3))
    hawk = np.array([0, 0.0005, 0.003])[patch] * (1 + 2 * fat / shape[0])
    food = np.array([0, 0.6, 0.75])[patch]
    p = np.where(outcome == 2, hawk, (1 - hawk) * chance_that(outcome, food))
    after = fat - 1 + (outcome == 1) * (2 + patch)
    dead, s_next = (outcome == 2) | (after < 0), nearest_state(shape, after, (hour + 1) % 8)
    return from_columns(s_next, p, 1.0 * ~dead, dead, (patch == 0) | (hour < 5))


def selective_breeding(n):
    """Select weakly or strongly for a gene that drifts at random in a herd of fixed size."""
    copies, pressure, copies_next = axes((n,), [0, 0.03, 0.1], range(n))
    share = copies / (n - 1)
    chosen = share * (1 + pressure) / (1 + share * pressure)
    log_p = special.xlogy(copies_next, 0.001 + 0.99 * chosen)
    log_p += special.xlogy(n - 1 - copies_next, 0.999 - 0.99 * chosen)
    log_p -= special.gammaln(copies_next + 1) + special.gammaln(n - copies_next)
    return from_columns(copies_next, special.softmax(log_p, axis=2), 10 * share - 25 * pressure)


def butterfly_meadows(n):
    """Restock one meadow at a time, as colonies die out and spread, to keep a species alive."""
    meadows, rng = round(math.log2(n)), np.random.default_rng(32)
    sites, state = rng.random(meadows) + 1j * rng.random(meadows), np.arange(2**meadows)
    held = state[:, None] >> np.arange(meadows) & 1
    arrivals = held @ np.exp(-4 * abs(sites[:, None] - sites))
    change = np.where(held, rng.uniform(0.1, 0.4, meadows), 0.6 * -np.expm1(-0.4 * arrivals))
    p = np.c_[1 - change.mean(axis=1), change / meadows]
    bits = 1 << np.arange(meadows + 1) >> 1
    stocked = state[:, None] | bits
    s_next, r = stocked[..., None] ^ bits, held.mean(axis=1)[:, None] - 2 * (bits > 0)
    allowed = state[:, None] & bits == 0
    return from_columns(s_next, p[stocked], r[..., None], s_next == 0, allowed[..., None])


def central_bank(n):
    """Set the real interest rate to steady inflation and output, both hit by shocks."""
    side = round(n**0.5)
    levels = np.linspace(-4, 4, side)
    i, j, rate, s_next = axes((side, side), np.linspace(-3, 3, 5), range(side**2))
    inflation, output = levels[i], levels[j]
    off_inflation = (levels[s_next // side] - 0.9 * inflation - 0.25 * output) / 0.5
    off_output = (levels[s_next % side] - 0.8 * output + 0.4 * rate) / 0.7
    p = bell(np.hypot(off_inflation, off_output), 0, 1)
    return from_columns(s_next, p, -(inflation**2) - 0.5 * output**2 - 0.1 * rate**2)


def menu_costs(n):
    """Keep a price that inflation erodes, or pay to print a new one, as production costs wander."""
    shape = n // 15, 15
    price, cost, a, outcome = axes(shape, range(17), range(6))
    erodes, shock = outcome % 2, outcome // 2 - 1
    posted = np.where(a == 0, price, a * (shape[0] - 1) // 16)
    real, unit = 0.9 + 0.9 * posted / shape[0], 0.75 + 0.03 * cost
    p = chance_that(erodes, 0.6) * 2 * bell(shock, 0.04 * (7 - cost), 0.6)
    s_next = nearest_state(shape, posted - erodes, cost + shock)
    return from_columns(s_next, p, 100 * (real - unit) / real**4 - 4 * (a > 0))


def sovereign_debt(n):
    """Borrow, repay or default, when lenders charge more for large debts in lean years."""
    shape = 2, 9, n // 18
    barred, boom, debt, a, outcome = axes(shape, range(12), range(6))
    forgiven, shock = outcome % 2, outcome // 2 - 1
    income, unit = np.exp(0.04 * (boom - 4)), 0.8 / shape[2]
    owed = np.where(a == 11, 0, debt + (a - 5) * max(shape[2] // 50, 1))
    bond = 0.98 * special.expit(12 * (0.7 * income**2 - owed * unit))
    spent = np.where(a == 11, 0.9 * income, income + (bond * owed - debt) * unit)
    p = chance_that(forgiven, 0.2) * 2 * bell(shock, 0.08 * (4 - boom), 0.8)
    s_next = nearest_state(shape, (a == 11) & (forgiven == 0), boom + shock, owed)
    allowed = (a == 11) | ((barred == 0) & (owed >= 0) & (owed < shape[2]) & (spent > 0.1))
    return from_columns(s_next, p, np.log(np.maximum(spent, 0.1)), allowed=allowed)


def seat_pricing(n):
    """Post one of a hundred fares each day, to fill an aeroplane before it leaves."""
    seats = round((n / 2) ** 0.5)
    shape = 2 * seats, seats
    days, left, fare, asked = axes(shape, np.linspace(2, 200, 100), range(3))
    demand = 1.8 * np.exp(-fare / (100 - 60 * days / shape[0]))
    p = np.where(asked < 2, stats.poisson.pmf(asked, demand), stats.poisson.sf(1, demand))
    s_next = nearest_state(shape, days - 1, left - asked)
    return from_columns(s_next, p, fare * np.minimum(asked, left + 1), (days == 0) | (asked > left))


def market_maker(n):
    """Quote a bid and an ask, earning the spread while keeping a risky position small."""
    shape = n // 9, 9
    held, mood, quote, event = axes(shape, range(25), range(5))
    bid, ask, position = 1 + quote % 5, 1 + quote // 5, 2 * held / (shape[0] - 1) - 1
    buy = 0.4 * np.exp(-0.5 * bid - 0.1 * (mood - 4)) * (held < shape[0] - 1)
    sell = 0.4 * np.exp(-0.5 * ask + 0.1 * (mood - 4)) * (held > 0)
    p = np.choose(event, [buy, sell, 0.01 * (8 - mood), 0.01 * mood, 0.92 - buy - sell])
    change = np.array([[1, -1, 0, 0, 0], [0, 0, 1, -1, 0]])[:, event]
    r = bid * (event == 0) + ask * (event == 1) + 0.1 * position * (mood - 4) - 2 * position**2
    return shuffled(from_columns(nearest_state(shape, held + change[0], mood + change[1]), p, r))


def garbage_collector(n):
    """Run on, or pause for a minor or a full collection, as the young and old heaps fill."""
    young_size = round((n / 4) ** 0.5)
    shape = young_size, 4 * young_size
    young, old, a, burst = axes(shape, range(3), range(6))
    survivors = np.ceil(young * 0.06 * burst)
    old_next = np.choose(a, [old, old + survivors, old * (0.2 + 0.08 * burst) + survivors])
    s_next = nearest_state(shape, np.where(a == 0, young + burst, 0), old_next)
    pause = np.choose(a, [0, 1 + 0.1 * survivors, 10 + 0.2 * old_next])
    allowed = np.choose(a, [young < young_size - 1, old + 0.3 * young < shape[1] - 1, True])
    return from_columns(s_next, bell(burst, 1.5, 1.5), (a == 0) - pause, allowed=allowed)


def disk_spin_down(n):
    """Keep a disk spinning, slow it or stop it, as a lengthening silence hints at a long one."""
    shape = n // 3, 3
    silence, mode, mode_next, request = axes(shape, range(3), range(2))
    p = chance_that(request, 0.01 + 1.2 / (3 + silence))
    watts, wake = np.array([[1, 0.45, 0.05], [0, 3, 14]])
    cost = watts[mode_next] + request * wake[mode_next] + 0.5 * (mode_next != mode)
    s_next = np.where(request, 0, nearest_state(shape, silence + 1, mode_next))
    return from_columns(s_next, p, -cost)


def stale_sensors(n):
    """Poll one of three sensors over lossy links, to keep the latest readings fresh."""
    side = round(n ** (1 / 3))
    *ages, polled, heard = axes((side,) * 3, range(3), range(2))
    after = [np.where((polled == i) & (heard == 1), 0, age + 1) for i, age in enumerate(ages)]
    p = chance_that(heard, np.array([0.9, 0.5, 0.2])[polled])
    cost = 0.1 * (ages[0] + 2 * ages[1] + 1.5 * ages[2])
    return shuffled(from_columns(nearest_state((side,) * 3, *after), p, -cost))


def block_withholding(n):
    """Give up a private chain of blocks, publish it or mine on, for more than a fair share."""
    side = round(n**0.5)
    own, public, a, found = axes((side, side), range(3), range(2))
    own_next = np.choose(a, [0, own - public - 1, own]) + found
    public_next = public * (a == 2) + 1 - found
    r = np.choose(a, [-0.4 * public, 0.6 * (public + 1), 0])
    allowed = np.choose(a, [True, own > public, np.maximum(own, public) < side - 1])
    s_next = nearest_state((side, side), own_next, public_next)
    return from_columns(s_next, chance_that(found, 0.38), r, allowed=allowed)


def compiler_passes(n):
    """Apply rewrites that each alter a few features of a program, then stop and take its speed."""
    features, rng = round(math.log2(n)), np.random.default_rng(33)
    program, a, works = axes((2**features,), range(13), range(2))
    sets, clears, needs = 1 << rng.integers(features, size=(3, 13, 2))
    sets[:, 0] = 1 << np.arange(13) % features
    sets, clears, needs = sets[:, 0] | sets[:, 1], clears[:, 0] | clears[:, 1], needs.sum(axis=1)
    has = np.arange(2**features)[:, None] >> np.arange(features) & 1
    speed = 20 + (has @ rng.normal(0, 1, (features, features)) * has).sum(axis=1)
    s_next = np.where(works * (a > 0), program & ~clears[a] | sets[a], program)
    r, allowed = np.where(a == 0, speed[program], -0.2), (a == 0) | (program & needs[a] > 0)
    return shuffled(from_columns(s_next, chance_that(works, 0.85), r, a == 0, allowed))


CASES = [
    (mountain_car, 62_500, 0.995),
    (robot_arm, 32_768, 0.98),
    (reaction_wheel, 46_875, 0.99),
    (stirred_reactor, 14_400, 0.98),
    (grid_battery, 18_000, 0.9995),
    (hydro_dam, 4_800, 0.995),
    (control_chart, 540, 0.99),
    (epidemic, 40_000, 0.9999),
    (gene_network, 16_384, 0.9),
    (winter_robin, 240, 0.999),
    (selective_breeding, 401, 0.95),
    (butterfly_meadows, 4_096, 0.998),
    (central_bank, 225, 0.99),
    (menu_costs, 6_000, 0.997),
    (sovereign_debt, 14_400, 0.95),
    (seat_pricing, 2_888, 0.999),
    (market_maker, 2_709, 0.9995),
    (garbage_collector, 25_600, 0.999),
    (disk_spin_down, 90, 0.995),
    (stale_sensors, 74_088, 0.93),
    (block_withholding, 400, 0.9999),
    (compiler_passes, 32_768, 0.94),
]
POWER = {
    "control_chart": 2,
    "gene_network": 1.1,
    "selective_breeding": 2,
    "butterfly_meadows": 1.2,
    "central_bank": 2,
}
