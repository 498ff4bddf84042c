"""Families of models from home, school, town, sport and play, held out from tuning."""

import itertools
import math

import numpy as np
from scipy import spatial, special

from benchmarks.building import (
    STEPS,
    axes,
    bell,
    chance_that,
    from_columns,
    nearest_state,
    shuffled,
)


def laundry(n):
    """Wait, or wash a load for the line or the dryer, so as never to be without a clean shirt."""
    shirts = round((n / 14) ** 0.5)
    shape = shirts, shirts, 7, 2
    clean, wet, day, rain, a, outcome = axes(shape, range(3), range(4))
    spill, rain_next = outcome % 2, outcome // 2
    dirty = np.maximum(shirts - 1 - clean - wet, 0)
    load, dried = np.minimum(dirty, 12), np.where(rain, wet // 4, wet)
    left = np.maximum(clean - 1 - spill, 0) + dried + load * (a == 2)
    s_next = nearest_state(shape, left, wet - dried + load * (a == 1), (day + 1) % 7, rain_next)
    p = chance_that(spill, 0.15) * chance_that(rain_next, 0.2 + 0.45 * rain)
    cost = np.array([0, 1, 3])[a] * np.where(day < 5, 2, 1) + 15 * (clean <= spill)
    return from_columns(s_next, p, -cost, allowed=(a == 0) | (dirty > 0))


def housework(n):
    """Tidy one room an evening, or rest, while the family makes a mess of another."""
    rooms = round(math.log(n, 3))
    *mess, tidied, used = axes((3,) * rooms, range(rooms + 1), range(rooms))
    after = [m * (tidied != i) + (used == i) for i, m in enumerate(mess)]
    traffic = 1 / np.arange(2, rooms + 2)
    cost = sum(t * m**2 for t, m in zip(traffic, mess, strict=True)) + 1.5 * (tidied < rooms)
    return from_columns(nearest_state((3,) * rooms, *after), traffic / traffic.sum(), -cost)


def bedtime(n):
    """Work, drink coffee or sleep, by the half hour, against a mounting debt of sleep."""
    shape = 48, n // 192, 4
    time, debt, caffeine, a, outcome = axes(shape, range(3), range(4))
    stirs, fades = outcome % 2, outcome // 2
    daylight = 0.5 - 0.5 * np.cos(2 * np.pi * time / 48)
    debt_next = np.where(a == 2, debt - 3 * (1 - stirs), debt + 1)
    s_next = nearest_state(shape, (time + 1) % 48, debt_next, caffeine + 2 * (a == 1) - fades)
    p = chance_that(stirs, 0.05 + 0.3 * daylight + 0.2 * caffeine) * chance_that(fades, 0.25)
    work = (0.3 + daylight) * (1 + 0.1 * caffeine) * np.exp(-3 * debt / shape[1])
    return from_columns(s_next, p, work * (a == 0) - 0.1 * (a == 1))


def puppy_school(n):
    """Train a puppy with praise or treats, or let it play, until it comes when called."""
    shape = n // 4, 4
    skill, boredom, a, obeys = axes(shape, range(3), range(2))
    keen = np.array([0.55, 0.85, 0.9])[a] * np.where(a == 2, 1, 1 - 0.2 * boredom)
    learnt = skill + np.where(a == 2, obeys - 1, 2 * obeys - 1)
    s_next = nearest_state(shape, learnt, np.where(a == 2, 0, boredom + 1 - obeys * (a == 1)))
    trained = learnt == shape[0]
    return from_columns(s_next, chance_that(obeys, keen), 50 * trained - 0.5 * (a == 1), trained)


def piano_practice(n):
    """Share practice between scales, pieces and sight reading, while neglected skills fade."""
    side = round(n ** (1 / 3))
    *skills, practised, outcome = axes((side,) * 3, range(3), range(8))
    after, p = [], 1.0
    for i, skill in enumerate(skills):
        changes = outcome >> i & 1
        learning = 0.1 + 0.3 * (1 - skill / side) + 0.2 * skills[0] / side
        p = p * chance_that(changes, np.where(practised == i, learning, 0.2 * skill / side))
        after.append(skill + changes * np.where(practised == i, 1, -1))
    joy = (practised == 1) * skills[1] * (skills[0] + skills[2]) / side**2
    return from_columns(nearest_state((side,) * 3, *after), p, joy)


def classroom(n):
    """Lecture, set group work or call for order, to get a restless class through the syllabus."""
    shape = n // 60, 10, 6
    topic, noise, confusion, a, outcome = axes(shape, range(3), range(6))
    grasped, stir = outcome % 2, outcome // 2 - 1
    clear = np.array([0.9, 0.7, 0.2])[a] * (1 - noise / 12) * (1 - confusion / 10)
    p = chance_that(grasped, clear) * bell(np.arange(3) - 1, 0.1, 0.8)[stir + 1]
    covered = grasped * (a == 0) - (1 - grasped) * (confusion == 5)
    muddle = confusion + np.where(a == 0, 1 - grasped, -2 * grasped)
    s_next = nearest_state(shape, topic + covered, noise + stir + np.array([0, 1, -3])[a], muddle)
    return from_columns(s_next, p, covered - 0.03 * noise, topic + covered == shape[0])


def taxi_rank(n):
    """Wait for a fare, drive to the station or cruise for a long ride, in a town of many zones."""
    rng = np.random.default_rng(21)
    zones, draw = rng.normal(0, 3, (n, 2)), rng.lognormal(0, 1, n)
    km = spatial.distance.cdist(zones, zones)[:, None]
    reach = np.array([1.5, 4, 6])[:, None]
    p = special.softmax(np.log(draw) - km / reach, axis=2)
    p[:, 1] = p[draw.argmax(), 1]
    idle = np.stack([4 / draw**0.5, 1 + 0.8 * km[:, 0, draw.argmax()], np.full(n, 7.0)], axis=1)
    ride = np.concatenate([km, np.broadcast_to(km[draw.argmax()], km.shape), km], axis=1)
    return from_columns(np.arange(n), p, 3 + 1.2 * ride - idle[..., None])


def cycle_route(n):
    """Ride to the town hall through a web of streets, some of which are shut now and then."""
    rng = np.random.default_rng(22)
    corners = rng.random((n, 2)) * n**0.5
    length, ahead = spatial.KDTree(corners).query(corners, k=range(2, 9))
    height = np.sin(corners / 6).sum(axis=1)
    effort = length + 8 * np.maximum(height[ahead] - height[:, None], 0)
    shut, blocked = rng.beta(1, 9, (n, 7, 1)), np.arange(2)
    s_next = np.where(blocked, np.arange(n).reshape(-1, 1, 1), ahead[..., None])
    cost = np.where(blocked, 2, effort[..., None])
    return from_columns(s_next, chance_that(blocked, shut), -cost, s_next == 0)


def bus_bunching(n):
    """Hold a bus at the depot to even out the gaps between the four buses on a circular line."""
    side = round(n ** (1 / 3))
    first, second, third, hold, delay = axes((side,) * 3, range(5), range(-2, 3))
    usual = (side - 1) / 2
    fourth = np.maximum(4 * usual - first - second - third, 0)
    shift = hold + delay + 0.2 * (first - usual)
    s_next = nearest_state((side,) * 3, second - shift, third, fourth)
    waiting = ((first + hold) ** 2 + second**2 + third**2 + fourth**2) / (4 * usual**2)
    return from_columns(s_next, bell(delay, 0, 1.1), -waiting - 0.05 * hold)


def bin_lorry(n):
    """Send the lorry to one of four bottle banks, paying for the drive and for any overflow."""
    levels = round((n / 4) ** 0.25)
    shape = 4, *(levels,) * 4
    lorry, *fills, visit, outcome = axes(shape, range(4), range(16))
    after, p, cost = [], 1.0, 1.0 * abs(lorry - visit)
    for i, fill in enumerate(fills):
        added = outcome >> i & 1
        after.append(fill * (visit != i) + added)
        p, cost = p * chance_that(added, 0.2 + 0.2 * i), cost + 12 * (after[i] == levels)
    return shuffled(from_columns(nearest_state(shape, visit, *after), p, -cost))


def darts(n):
    """Count down to exactly nothing, finishing on a double, with darts that stray."""
    board = np.array([20, 1, 18, 4, 13, 6, 10, 15, 2, 17, 3, 19, 7, 16, 8, 11, 14, 9, 12, 5])
    left, aim, outcome = axes((n,), range(60), range(12))
    ring, stray = outcome // 3, outcome % 3 - 1
    rings = np.array([[0.02, 0.9, 0.03, 0.05], [0.35, 0.35, 0.3, 0], [0, 0.75, 0, 0.25]])
    p = rings[aim // 20, ring] * np.where(stray == 0, 0.7, 0.15)
    rest = left + 2 - ring * board[(aim + stray) % 20]
    won = (rest == 0) & (ring == 2)
    return from_columns(np.where(rest >= 2, rest - 2, left), p, -1.0, won)


def golf(n):
    """Pick a club and a line for each stroke, over a fairway with bunkers and a pond."""
    width = round((n / 4) ** 0.5)
    shape, pin = (4 * width, width), (round(3.6 * width), width // 2)
    x, y, a, miss = axes(shape, range(25), range(9))
    sand = np.sin(9 * x / width) * np.sin(7 * y / width) > 0.7
    carry = np.geomspace(1, 1.3 * width, 5)[a // 5] ** np.where(sand, 0.7, 1)
    line = np.arctan2(pin[1] - y, pin[0] - x) + 0.2 * (a % 5 - 2) + 0.12 * (miss % 3 - 1)
    flight = carry * (1 + 0.15 * (miss // 3 - 1))
    to_x, to_y = x + flight * np.cos(line), y + flight * np.sin(line)
    lost = (np.hypot(to_x / width - 2.4, to_y / width - 0.4) < 0.3) | (abs(to_y - pin[1]) > pin[1])
    s_next = nearest_state(shape, np.where(lost, x, to_x), np.where(lost, y, to_y))
    p = np.outer([0.25, 0.5, 0.25], [0.2, 0.6, 0.2]).ravel()
    return from_columns(s_next, p, -1.0 - lost, s_next == nearest_state(shape, *pin))


def run_chase(n):
    """Block, push or slog each ball at cricket, to reach the target with a wicket to spare."""
    balls = round((n / 15) ** 0.5)
    shape = balls, 10, round(1.5 * balls)
    left, wickets, needed, stroke, result = axes(shape, range(3), range(6))
    odds = np.array([[70, 26, 2, 1, 0, 1], [33, 42, 11, 9, 1, 4], [27, 19, 9, 19, 14, 12]])
    out, runs = result == 5, np.array([0, 1, 2, 4, 6, 0])[result]
    weight = odds[stroke, result] * np.where(out, 2 - wickets / 9, 1)
    won = runs > needed
    s_next = nearest_state(shape, left - 1, wickets - out, needed - runs)
    over = won | (left == 0) | (wickets < out)
    return from_columns(s_next, weight / weight.sum(axis=2, keepdims=True), 1.0 * won, over)


def marathon(n):
    """Set the pace for each stretch of a hilly race, without running out of strength."""
    stretches = round((n / 3) ** 0.5)
    shape = stretches, 3 * stretches
    place, strength, pace, wind = axes(shape, range(7), range(-1, 2))
    slope = np.sin(place / 4) * np.cos(place / 11)
    spent = np.maximum(np.rint(0.5 + 0.2 * pace**2 + slope + wind), 0)
    minutes = np.where(spent > strength, 10, 7 - 0.5 * pace + 0.4 * slope)
    s_next = nearest_state(shape, place + 1, strength - spent)
    return from_columns(s_next, bell(wind, 0, 0.8), -minutes, place == stretches - 1)


def regatta(n):
    """Sail to a buoy in a shifting wind, never straight into it, losing time on every tack."""
    side = round((n / 16) ** 0.5)
    shape = side, side, 8, 2
    x, y, wind, tack, heading, veer = axes(shape, range(8), range(-1, 2))
    x, y = x + np.rint(np.cos(heading * np.pi / 4)), y + np.rint(np.sin(heading * np.pi / 4))
    angle = (heading - wind) % 8
    new_tack = np.where(angle == 4, tack, angle > 4)
    time = np.array([0, 4, 3, 2, 1, 2, 3, 4])[angle] * np.where(heading % 2, 2**0.5, 1)
    afloat = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < side)
    s_next = nearest_state(shape, x, y, (wind + veer) % 8, new_tack)
    p, home = bell(veer, 0.3 * np.sin(wind * np.pi / 4), 1), (x == side - 2) & (y == side // 2)
    return from_columns(s_next, p, -time - 3 * (new_tack != tack), home, afloat & (angle > 0))


def chess_rating(n):
    """Study, or enter a club, open or elite event, for prizes that depend on a moving rating."""
    rating, event, new = np.ix_(np.linspace(1000, 2400, n), range(4), np.linspace(1000, 2400, n))
    drift = np.array([18, -4, 3, 9])[event] - 0.03 * (rating - 1600)
    p = bell(new, rating + drift, np.array([40, 50, 70, 90])[event])
    field, purse = np.array([[0, 1400, 1800, 2200], [0, 10, 40, 200]])[:, event]
    r = purse * special.expit((rating - field) / 120) - np.array([3, 2, 10, 35])[event]
    return from_columns(np.arange(n), p, r, allowed=(event < 3) | (rating >= 1900))


def snakes_and_ladders(n):
    """Choose a die with four, six or twelve faces for each throw on a very long board."""
    rng = np.random.default_rng(23)
    square, faces, throw = axes((n,), [4, 6, 12], range(1, 13))
    slide = np.rint(rng.normal(-0.01 * n, 0.05 * n, n)).astype(int) * (rng.random(n) < 0.12)
    leads_to = np.clip(np.arange(n) + slide, 0, n - 2)
    leads_to[-1] = n - 1
    s_next = leads_to[n - 1 - abs(n - 1 - square - throw)]
    return from_columns(s_next, (throw <= faces) / faces, -1.0, s_next == n - 1)


def shut_the_box(n):
    """Shut one or two flaps that add up to the throw, scoring their numbers, until stuck."""
    flaps = round(math.log2(n / 10))
    shape = 2**flaps, 10
    up, throw, low, throw_next = axes(shape, range(flaps // 2 + 1), range(10))
    total = 1 + (throw + 3 * np.bitwise_count(up).astype(int)) % flaps
    mask = (1 << low >> 1) | (1 << np.maximum(total - low, 0) >> 1)
    allowed = (2 * low < total) & (up & mask == mask)
    s_next = nearest_state(shape, up ^ mask, throw_next)
    return from_columns(s_next, bell(throw_next, 4.5, 2.5), total, up == mask, allowed)


def falling_blocks(n):
    """Drop dominoes and corners into a well four columns wide, scoring for each full row."""
    depth = round((n / 3) ** 0.25)
    shape = *(depth,) * 4, 3
    *heights, piece, a, piece_next = axes(shape, range(6), range(3))
    column, turned = a % 3, a // 3
    left, right = np.array([[[1, 1], [2, 0]], [[2, 1], [1, 2]], [[3, 0], [0, 3]]]).T[
        :, turned, piece
    ]
    added = [left * (column == i) + right * (column + 1 == i) for i in range(4)]
    piled = np.array([h + more for h, more in zip(heights, added, strict=True)])
    rows = piled.min(axis=0)
    s_next = nearest_state(shape, *(piled - rows), piece_next)
    full = piled.max(axis=0) - rows >= depth
    return from_columns(s_next, np.array([0.3, 0.4, 0.3]), rows**2, full)


def quiz_show(n):
    """Answer, phone a friend or walk away with the winnings, as the questions get harder."""
    shape = n // 9, 3, 3
    level, calls, hunch, a, outcome = axes(shape, range(3), range(4))
    doubt = (0.1 + 0.6 * level / shape[0]) * np.array([1.2, 0.5, 0.1])[hunch] / (1 + 2 * (a == 1))
    stops = outcome == 3
    p = np.where(a == 2, stops, chance_that(stops, doubt) * np.where(stops, 1, 1 / 3))
    last = level == shape[0] - 1
    prize = 200 * ((level + ~stops) / shape[0]) ** 3 * np.where(stops, a == 2, last)
    s_next = nearest_state(shape, level + 1, calls - (a == 1), outcome)
    return from_columns(s_next, p, prize, stops | last, (a != 1) | (calls > 0))


def sliding_tiles(n):
    """Slide tiles into the gap until they are in order, which half of all layouts never are."""
    rows, columns = min(
        [(2, 2), (2, 3), (2, 4), (3, 3)],
        key=lambda box: abs(math.log(math.factorial(math.prod(box)) / n)),
    )
    layouts = np.array(list(itertools.permutations(range(rows * columns))))
    digits, gap = (rows * columns) ** np.arange(rows * columns)[::-1], layouts.argmin(1)[:, None]
    row, column = gap // columns + STEPS[0], gap % columns + STEPS[1]
    allowed = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    source, codes = np.where(allowed, row * columns + column, gap), layouts @ digits
    change = np.take_along_axis(layouts, source, axis=1) * (digits[gap] - digits[source])
    s_next = np.searchsorted(codes, codes[:, None] + change)[..., None]
    return from_columns(s_next, 1.0, -1.0, s_next == 0, allowed[..., None])


def crate_pushing(n):
    """Push a crate to the middle of a cellar with pillars; it can never be pulled back."""
    side = round(n**0.25)
    wall = np.random.default_rng(24).random((side, side)) < 0.1
    wall[side // 2, side // 2] = False
    wall = np.pad(wall, 1, constant_values=True)
    x, y, crate_x, crate_y, a, _ = axes((side,) * 4, range(4), [0])
    x, y = x + STEPS[0, a], y + STEPS[1, a]
    pushed = (x == crate_x) & (y == crate_y)
    crate_x, crate_y = crate_x + pushed * STEPS[0, a], crate_y + pushed * STEPS[1, a]
    allowed = ~wall[x + 1, y + 1] & ~wall[crate_x + 1, crate_y + 1]
    done = (crate_x == side // 2) & (crate_y == side // 2)
    s_next = nearest_state((side,) * 4, x, y, crate_x, crate_y)
    return shuffled(from_columns(s_next, 1.0, 20.0 * done - 0.1, done, allowed))


def broken_calculator(n):
    """Reach a target on a calculator with only six working operations, some needing more keys."""
    x = np.arange(n)
    shown = np.stack([x + 7, x - 3, 2 * x, x // 3, 10 * x + 1, x**2], axis=1)[..., None]
    keys, fits = np.array([3, 3, 2, 3, 1, 2])[:, None], (shown >= 0) & (shown < n)
    return from_columns(shown % n, 1.0, -keys, shown == round(0.618 * n), fits)


CASES = [
    (laundry, 12_600, 0.99),
    (housework, 6_561, 0.95),
    (bedtime, 19_200, 0.998),
    (puppy_school, 48, 0.98),
    (piano_practice, 27_000, 0.999),
    (classroom, 9_000, 0.995),
    (taxi_rank, 450, 0.97),
    (cycle_route, 50_000, 0.999),
    (bus_bunching, 15_625, 0.98),
    (bin_lorry, 9_604, 0.96),
    (darts, 300, 0.9999),
    (golf, 3_600, 0.99),
    (run_chase, 48_000, 0.9999),
    (marathon, 21_168, 0.9995),
    (regatta, 40_000, 0.995),
    (chess_rating, 300, 0.99),
    (snakes_and_ladders, 10_000, 0.999),
    (shut_the_box, 40_960, 0.98),
    (falling_blocks, 30_000, 0.97),
    (quiz_show, 135, 0.99),
    (sliding_tiles, 40_320, 0.98),
    (crate_pushing, 65_536, 0.96),
    (broken_calculator, 80_000, 0.9),
]
POWER = {"housework": 1.2, "taxi_rank": 2, "chess_rating": 2, "shut_the_box": 1.1}
