"""Families of models from games, puzzles, mazes, robots and control."""

import itertools

import numpy as np
from scipy import special, stats

from benchmarks.families import from_columns, shuffled


def mountain_car(n):
    """Rock a weak car out of a valley, with position and speed rounded to the nearest level."""
    side = round(n**0.5)
    s, push, _ = np.ix_(np.arange(side**2), np.array([-1, 0, 1]), [0])
    x, speed = np.linspace(-1.2, 0.6, side)[s // side], np.linspace(-0.07, 0.07, side)[s % side]
    dt = max(200 / side, 1)
    speed = np.clip(speed + dt * (0.001 * push - 0.0025 * np.cos(3 * x)), -0.07, 0.07)
    x = np.clip(x + dt * speed, -1.2, 0.6)
    i = np.rint((x + 1.2) / 1.8 * (side - 1))
    j = np.rint((speed * (x > -1.2) + 0.07) / 0.14 * (side - 1))
    return from_columns((i * side + j).astype(int), 1.0, -1.0, terminated=x >= 0.5)


def cart_pole(n, tries=12):
    """Balance a pole on a cart, in a model simulated from a few random points in each box."""
    side, rng = round(n**0.25), np.random.default_rng(0)
    limit = np.array([2.4, 3, 0.21, 3]).reshape(4, 1, 1, 1)
    box = np.indices((side,) * 4).reshape(4, -1, 1, 1)
    x, speed, angle, spin = limit * (2 * (box + rng.random((4, side**4, 1, tries))) / side - 1)
    force = np.array([[-9.1], [9.1]]) + 0.045 * spin**2 * np.sin(angle)
    torque = (9.8 * np.sin(angle) - force * np.cos(angle)) / 0.62
    speed, spin = speed + 0.02 * (force - 0.045 * torque), spin + 0.02 * torque
    after = np.array([x + 0.02 * speed, speed, angle + 0.02 * spin, spin]) / limit
    s_next = np.ravel_multi_index(((after + 1) * side / 2).astype(int), (side,) * 4, mode="clip")
    return from_columns(s_next, 1 / tries, 1.0, terminated=(abs(after[::2]) > 1).any(axis=0))


def windy_cliff(n):
    """Walk like a chess king along a cliff, in gusts. A fall leads back to the start."""
    rows = round((n / 3) ** 0.5)
    width = 3 * rows
    s, a, gust = np.ix_(np.arange(rows * width), np.arange(8), np.arange(3))
    dx, dy = np.array([[0, 1, 1, 1, 0, -1, -1, -1], [1, 1, 0, -1, -1, -1, 0, 1]])[:, a]
    wind = 0.05 + 0.35 * np.sin(np.pi * (s % width) / width) ** 2
    x, y = np.clip(s % width + dx, 0, width - 1), np.clip(s // width + dy - gust, 0, rows - 1)
    fell = (y == 0) & (x > 0) & (x < width - 1)
    s_next, r = np.where(fell, 0, y * width + x), np.where(fell, -100.0, -1.0)
    return from_columns(s_next, stats.binom.pmf(gust, 2, wind), r, s_next == width - 1)


def snakes_and_ladders(n):
    """Choose which of four dice to throw on a long board, and land exactly on the last square."""
    rng, leads_to = np.random.default_rng(0), np.arange(n)
    marked = rng.choice(np.arange(1, n - 1), size=n // 6, replace=False)
    leads_to[marked] = np.clip(marked + rng.laplace(scale=n / 40, size=n // 6), 0, n - 2)
    square, faces, roll = np.ix_(np.arange(n), np.array([4, 6, 8, 12]), np.arange(1, 13))
    s_next = leads_to[n - 1 - abs(n - 1 - square - roll)]
    return from_columns(s_next, (roll <= faces) / faces, -1.0, terminated=s_next == n - 1)


def shut_the_box(n):
    """Shut one or two tiles that add up to the throw of two dice, until none fit."""
    tiles = round(np.log2(n / 11))
    faces = tiles // 2
    throws = 2 * faces - 1
    s, low, throw = np.ix_(np.arange(2**tiles * throws), np.arange(faces), np.arange(throws))
    standing, total = s // throws, s % throws + 2
    shut = (1 << low | 1 << np.maximum(total - low, 0)) >> 1
    p = (faces - abs(throw + 1 - faces)) / faces**2
    allowed = (2 * low < total) & (standing & shut == shut)
    return from_columns((standing ^ shut) * throws + throw, p, total, allowed=allowed)


def poker_dice(n):
    """Pay to throw any of three dice again, or stop and score their sum, pairs and triples."""
    faces = round(n ** (1 / 3))
    dice = np.indices((faces,) * 3).reshape(3, -1)
    s, thrown, s_next = np.ix_(np.arange(faces**3), np.arange(8), np.arange(faces**3))
    p = 1.0
    for i, die in enumerate(dice):
        p = p * np.where(thrown >> i & 1, 1 / faces, die[s] == die[s_next])
    score = (3 + dice.sum(axis=0)) * (1 + (dice == np.roll(dice, 1, axis=0)).sum(axis=0))
    return from_columns(s_next, p, np.where(thrown, -1.0, score[s]), terminated=thrown == 0)


def tetris(n):
    """Drop blocks into a well four columns wide, to clear rows and leave few gaps."""
    depth = round((n / 4) ** 0.25)
    *skyline, block = np.indices((depth,) * 4 + (4,)).reshape(5, -1, 1, 1)
    column, _, left, coming = np.ix_(np.arange(4), [0], np.arange(4), np.arange(4))
    wide, tall = np.array([[1, 2, 2, 3], [3, 1, 2, 1]])[:, block]
    under = (column >= left) & (column < left + wide)
    floor = (under * skyline).max(axis=0)
    after = np.where(under, floor + tall, skyline)
    cleared, gaps = after.min(axis=0), (under * (floor - skyline)).sum(axis=0)
    s_next = 4 * np.ravel_multi_index(after - cleared, (depth,) * 4, mode="clip") + coming[0]
    full = after.max(axis=0) - cleared >= depth
    return from_columns(s_next, 0.25, cleared - 0.25 * gaps, full, allowed=left[0] + wide <= 4)


def peg_solitaire(n):
    """Jump pegs over one another on a board four holes wide, with a prize for leaving only one."""
    holes = round(np.log2(n))
    lines = [(i, i + 1, i + 2) for i in range(holes - 2) if i % 4 < 2]
    lines += [(i, i + 4, i + 8) for i in range(holes - 8)]
    start, over, end = 1 << np.array(lines + [line[::-1] for line in lines]).T[..., np.newaxis]
    pegs = np.arange(2**holes).reshape(-1, 1, 1)
    allowed, s_next = pegs & (start | over | end) == start | over, pegs ^ (start | over | end)
    return from_columns(s_next, 1.0, 1.0 + 10 * (s_next == end), allowed=allowed)


def nim(n):
    """Take the last match from three heaps, against an opponent who moves at random."""
    side = round(n ** (1 / 3))
    heaps, place = np.indices((side,) * 3).reshape(3, -1).T, side ** np.arange(2, -1, -1)
    heap, taken = np.repeat(np.arange(3), side - 1), np.tile(np.arange(1, side), 3)
    legal = heaps[:, heap] >= taken
    after = np.arange(side**3)[:, np.newaxis] - legal * taken * place[heap]
    replies = legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)
    replies[0, 0] = 1
    s_next, won = after[after], after[..., np.newaxis] == 0
    r = np.where(won, 1.0, -1.0 * (s_next == 0))
    return from_columns(s_next, replies[after], r, allowed=legal[..., np.newaxis])


def water_jugs(n):
    """Fill, empty and pour between three jugs, until the largest is exactly half full."""
    sizes = np.rint(n ** (1 / 3) * np.array([0.7, 1, 1.4])).astype(int) - 1
    held, jug = np.indices(sizes + 1).reshape(3, -1), np.eye(3, dtype=int)[..., np.newaxis]
    moves = [held + jug[i] * (level - held[i]) for i in range(3) for level in (0, sizes[i])]
    for i, j in itertools.permutations(range(3), 2):
        moves.append(held + (jug[j] - jug[i]) * np.minimum(held[i], sizes[j] - held[j]))
    after = np.stack(moves, axis=2)[..., np.newaxis]
    s_next = np.ravel_multi_index(after, sizes + 1)
    return from_columns(s_next, 1.0, -1.0, terminated=after[2] == sizes[2] // 2)


def ice_cave(n):
    """Slide over ice until a rock or a wall is in the way, and come to rest on an exit."""
    side, rng = round(n**0.5), np.random.default_rng(0)
    rock, cells = rng.random(side**2) < 0.12, np.arange(side**2).reshape(side, side)
    stops = np.empty((side**2, 4, 1), dtype=int)
    for a in range(4):
        view = np.rot90(cells, a)
        blocked = np.pad(rock[view][:, :-1], ((0, 0), (1, 0)))
        column = np.maximum.accumulate(blocked * np.arange(side), axis=1)
        stops[view, a, 0] = np.take_along_axis(view, column, axis=1)
    done = np.isin(stops, rng.choice(stops[~rock].ravel(), size=5))
    return from_columns(stops, 1.0, done, done, allowed=~rock.reshape(-1, 1, 1))


def sokoban(n):
    """Push a crate to the middle of a room with pillars. Against a wall it is stuck for good."""
    side = round(n**0.25)
    wall = np.pad(np.random.default_rng(0).random((side, side)) < 0.1, 1, constant_values=True)
    goal = (side // 2 + 1) * (side + 3)
    wall.flat[goal] = False
    free, number = np.flatnonzero(~wall), (~wall).cumsum() - 1
    s, step, _ = np.ix_(np.arange(len(free) ** 2), np.array([-1, 1, -side - 2, side + 2]), [0])
    keeper, crate = free[s // len(free)], free[s % len(free)]
    pushed = crate + step * (keeper + step == crate)
    blocked = wall.ravel()[keeper + step] | wall.ravel()[pushed]
    s_next = np.where(blocked, s, number[keeper + step] * len(free) + number[pushed])
    return from_columns(s_next, 1.0, 10 * (pushed == goal) - 0.1, pushed == goal, keeper != crate)


def treasure_maze(n):
    """Gather three treasures in a slippery maze without loops. The states are in random order."""
    side, rng = round((n / 8) ** 0.5), np.random.default_rng(0)
    cell, gold = np.arange(side**2), np.zeros(side**2, dtype=int)
    north = (cell >= side) & ((cell % side == 0) | (rng.random(side**2) < 0.5))
    west = (cell % side > 0) & ~north
    doors = np.column_stack([north, np.roll(west, -1), np.roll(north, -side), west])
    leads_to = cell[:, np.newaxis] + doors * [-side, 1, side, -1]
    gold[rng.choice(side**2, size=3, replace=False)] = [1, 2, 4]
    s, a, turn = np.ix_(np.arange(8 * side**2), np.arange(4), np.array([0, 1, 3]))
    after = leads_to[s // 8, (a + turn) % 4]
    bag = s % 8 | gold[after]
    r = 50.0 * (bag != s % 8) - 1
    return shuffled(from_columns(8 * after + bag, np.where(turn, 0.05, 0.9), r, bag == 7))


def robot_arm(n):
    """Turn three joints at once to reach a point behind a post, with motors that may overshoot."""
    side = round(n ** (1 / 3))
    joints = np.indices((side,) * 3).reshape(3, -1, 1, 1)
    elbows = np.exp(2j * np.pi * joints.cumsum(axis=0) / side).cumsum(axis=0).reshape(3, -1)
    hits, miss = (abs(elbows - (1.2 + 1.2j)) < 0.5).any(axis=0), abs(elbows[2] - 2.4j)
    turn = np.indices((3, 3, 3)).reshape(3, 1, 27, 1) - 1
    aimed = np.ravel_multi_index(joints + turn * [1, 2], (side,) * 3, mode="wrap")
    s_next = np.where(hits[aimed], np.arange(side**3).reshape(-1, 1, 1), aimed)
    r = -0.1 * miss[s_next] - 0.05 * abs(turn).sum(axis=0) - 5 * hits[aimed]
    return from_columns(s_next, np.array([0.85, 0.15]), r, terminated=miss[s_next] < 5 / side)


def golf(n):
    """Choose a club and a line to the hole. Long shots scatter widely, and sand shortens them."""
    width = round((n / 4) ** 0.5)
    s, a, x, y = np.ix_(*map(np.arange, (4 * width**2, 12, 4 * width, width)))
    hole, sand = 4 * width**2 - 3 * width // 2, np.random.default_rng(0).random(s.shape) < 0.15
    ball, flag = (cell // width + 1j * (cell % width) for cell in (s, hole))
    reach = np.array([0.1, 0.4, 0.9, 1.6])[a // 3] * width * np.where(sand, 0.5, 1)
    length = np.minimum(reach, abs(flag - ball))
    aim = ball + length * np.exp(1j * (np.angle(flag - ball) + 0.25 * (a % 3 - 1)))
    errors = [abs(off) / (0.4 + 0.1 * length) for off in (x - aim.real, y - aim.imag)]
    along, across = (np.exp(-0.5 * e**2) * (e < e.min((2, 3), keepdims=True) + 3.5) for e in errors)
    p, s_next = (along * across).reshape(4 * width**2, 12, -1), np.arange(4 * width**2)
    p /= p.sum(axis=2, keepdims=True)
    return from_columns(s_next, p, -1.0, terminated=s_next == hole)


def pong(n):
    """Keep a ball in play against a rough wall, which sends it back at a random slope."""
    side = round((n / 6) ** (1 / 3))
    shape = (2 * side, side, 3, side)
    lap, y, slope, bat = np.indices(shape).reshape(4, -1, 1, 1)
    _, move, bounce = np.ix_([0], np.arange(-1, 2), np.arange(3))
    slope = np.where((y + slope < 1) | (y + slope > side), 2 - slope, slope)
    y, bat = y + slope - 1, np.clip(bat + move, 0, side - 1)
    p = np.where(lap == side - 1, 1 / 3, bounce == slope)
    s_next = np.ravel_multi_index(((lap + 1) % (2 * side), y, bounce, bat), shape)
    r = (lap == 2 * side - 1) * np.where(abs(bat - y) <= 1, 1.0, -1.0)
    return from_columns(s_next, p, r)


def river_swim(n):
    """Drift down to a small reward, or struggle upstream to a large one, through eddies."""
    place, swim, move = np.ix_(np.arange(n), np.arange(2), np.array([-1, 0, 1]))
    current = np.random.default_rng(0).uniform(0.05, 0.3, size=(n, 1, 1))
    effort = np.where(move < 0, current, np.where(move > 0, 0.35, 0.65 - current))
    p = np.where(swim, effort, move < 0)
    r = 0.005 * ((place == 0) & (swim == 0)) + 1.0 * ((place == n - 1) & (swim == 1))
    return from_columns(np.clip(place + move, 0, n - 1), p, r)


def tiger(n):
    """Listen for a tiger, more or less carefully, or open a door. The state is one's belief."""
    belief, a, left = np.ix_(np.linspace(0, 1, n), np.arange(5), np.arange(2))
    accuracy = np.array([0.6, 0.75, 0.85, 0.5, 0.5])[a]
    likely = np.where(left, accuracy, 1 - accuracy)
    p = belief * likely + (1 - belief) * (1 - likely)
    after = np.where(a < 3, belief * likely / p, 0.5)
    r = np.where(a < 3, -0.25 * 2.0**a, 10 - 110 * np.where(a == 3, belief, 1 - belief))
    return from_columns(np.rint(after * (n - 1)).astype(int), p, r)


def frogger(n):
    """Hop across lanes of moving traffic again and again. Some hops come too late."""
    side, rng = round(n ** (1 / 3)), np.random.default_rng(0)
    cars, speed = rng.random((side, side)) < 0.2, rng.choice([-2, -1, 1, 2], size=side)
    cars[::4] = False
    tick, lane, x = np.indices((side,) * 3).reshape(3, -1, 1, 1)
    _, a, hops = np.ix_([0], np.arange(5), np.arange(2))
    ahead, across = np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])[:, a] * hops
    lane, x = np.clip(lane + ahead, 0, side - 1), np.clip(x + across, 0, side - 1)
    home = lane == side - 1
    hit = cars[lane, (x - speed[lane] * (tick + 1)) % side] & ~home
    s_next = (tick + 1) % side * side**2 + np.where(hit | home, side // 2, lane * side + x)
    return from_columns(s_next, np.where(hops, 0.95, 0.05), 10.0 * home - 5 * hit)


def cleaning_robot(n):
    """Sweep a floor or drive about it, and get back to the dock before the battery runs out."""
    side = round((n / 3) ** (1 / 3))
    shape = (side, side, 3 * side)
    x, y, charge = np.indices(shape).reshape(3, -1, 1, 1)
    _, a, drain = np.ix_([0], np.arange(5), np.array([1, 2]))
    dirt = np.random.default_rng(0).exponential(size=(side, side))[x, y] * (x + y) / side
    x, y = x + (a == 0) - (a == 1), y + (a == 2) - (a == 3)
    charge = np.where((x <= 0) & (y <= 0), charge + 5, charge - drain)
    s_next = np.where(charge < 0, 0, np.ravel_multi_index((x, y, charge), shape, mode="clip"))
    return from_columns(s_next, np.array([0.8, 0.2]), np.where(charge < 0, -30, (a == 4) * dirt))


def duel(n):
    """Jab, swing or drink one of three potions, while a troll hits back."""
    full = round((n / 4) ** 0.5)
    potions, mine, theirs = np.indices((4, full, full)).reshape(3, -1, 1, 1)
    _, a, k = np.ix_([0], np.arange(3), np.arange(16))
    dealt = np.array([[2, 3, 3, 4], [0, 0, 4, 9], [0, 0, 0, 0]])[a, k // 4]
    healed = np.minimum(mine + (a == 2) * (full // 3), full - 1)
    after = (potions - (a == 2), healed - np.array([0, 3, 5, 9])[k % 4], theirs - dealt)
    r = np.where(after[2] < 0, 1 + 0.1 * potions, -1.0 * (after[1] < 0))
    s_next = np.ravel_multi_index(after, (4, full, full), mode="clip")
    return from_columns(s_next, 1 / 16, r, terminated=r != 0, allowed=after[0] >= 0)


def word_ladder(n):
    """Change one letter at a time to reach a word, through a made-up list of five-letter words."""
    letters, rng = round((8 * n) ** 0.2), np.random.default_rng(0)
    words, number = rng.choice(letters**5, size=n, replace=False), np.full(letters**5, -1)
    number[words] = np.arange(n)
    word, a, _ = np.ix_(words, np.arange(5 * letters), [0])
    place = letters ** (a // letters)
    changed = word + (a % letters - word // place % letters) * place
    s_next = number[changed]
    return from_columns(s_next, 1.0, -1.0, s_next == 0, allowed=(s_next >= 0) & (changed != word))


def ball_and_beam(n):
    """Tilt a beam to keep a ball near its middle, under noise that can lead to any state."""
    side = int(n**0.5)
    levels = np.linspace(-1, 1, side)
    s, tilt, s_next = np.ix_(np.arange(side**2), np.array([-1, 0, 1]), np.arange(side**2))
    x, speed = levels[s // side], levels[s % side]
    off_x = (levels[s_next // side] - x - 0.2 * speed) / 0.08
    off_speed = (levels[s_next % side] - 0.98 * speed - 0.2 * tilt) / 0.12
    p = special.softmax(-0.5 * (off_x**2 + off_speed**2), axis=2)
    return from_columns(s_next, p, -(x**2) - 0.1 * speed**2 - 0.02 * tilt**2)


def football(n):
    """Run, pass or kick at goal, with four downs to gain each ten yards."""
    shape = (n // 40, 4, 10)
    yards, down, needed = np.indices(shape).reshape(3, -1, 1, 1)
    _, play, gain = np.ix_([0], np.arange(4), np.arange(-3, 37))
    p = stats.poisson.pmf(gain + 3, np.array([6.5, 10, 25, 0])[play])
    dropped = np.array([0, 0.35, 0.75, 0])[play]
    p = (1 - dropped) * p / p.sum(axis=2, keepdims=True) + dropped * (gain == 0)
    first, scored, kick = gain > needed, gain > yards, play == 3
    after = (yards - gain, np.where(first, 0, down + 1), np.where(first, 9, needed - gain))
    lost = (down == 3) & ~first
    r = np.where(kick, 3 * special.expit(5 - yards / 7), np.where(scored, 7.0, -1.0 * lost))
    return from_columns(np.ravel_multi_index(after, shape, mode="clip"), p, r, kick | scored | lost)


def kicked_rotor(n):
    """Hold a chaotic rotor near an unstable point, with small nudges between its kicks."""
    side = round(n**0.5)
    s, nudge, noise = np.ix_(np.arange(side**2), np.arange(-3, 4), np.array([-1, 0, 1]))
    angle, spin = np.divmod(s, side)
    kick = np.rint(2.5 * side / (2 * np.pi) * np.sin(2 * np.pi * angle / side)).astype(int)
    r = np.cos(2 * np.pi * angle / side) + np.cos(2 * np.pi * spin / side) - 0.02 * nudge**2
    spin = (spin + kick + nudge + noise) % side
    return from_columns((angle + spin) % side * side + spin, np.where(noise, 0.1, 0.8), r)


CASES = [
    (mountain_car, 62_500, 0.999),
    (cart_pole, 20_736, 0.99),
    (windy_cliff, 19_200, 0.995),
    (snakes_and_ladders, 10_000, 0.999),
    (shut_the_box, 45_056, 0.9999),
    (poker_dice, 729, 0.98),
    (tetris, 40_000, 0.95),
    (peg_solitaire, 32_768, 0.99),
    (nim, 2_744, 0.9),
    (water_jugs, 30_000, 0.95),
    (ice_cave, 90_000, 0.97),
    (sokoban, 65_536, 0.99),
    (treasure_maze, 20_000, 0.999),
    (robot_arm, 13_824, 0.98),
    (golf, 576, 0.9999),
    (pong, 48_000, 0.99),
    (river_swim, 15_000, 0.9999),
    (tiger, 10_001, 0.95),
    (frogger, 27_000, 0.995),
    (cleaning_robot, 24_000, 0.998),
    (duel, 14_400, 0.999),
    (word_ladder, 20_000, 0.9),
    (ball_and_beam, 484, 0.97),
    (football, 4_000, 0.9995),
    (kicked_rotor, 40_000, 0.93),
]
POWER = {
    "shut_the_box": 1.2,
    "poker_dice": 2,
    "peg_solitaire": 1.2,
    "nim": 5 / 3,
    "golf": 2,
    "word_ladder": 1.2,
    "ball_and_beam": 2,
}
