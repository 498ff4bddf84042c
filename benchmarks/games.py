"""Families of models from games, puzzles and mazes, on which the planners were tuned."""

import itertools
import math

import numpy as np
from scipy import special

from benchmarks.building import (
    STEPS,
    axes,
    bell,
    from_columns,
    nearest_state,
)


def pontoon(n):
    """Twist or stick, hand after hand, until the purse is empty or full."""
    shape = n // 22, 22
    purse, hand, twist, card = axes(shape, range(2), range(1, 11))
    drawn, banker = hand + card, 16 + card
    settled = np.where(banker > 21, 1, np.sign(hand - banker - 0.5))
    gain = np.where(twist, -1.0 * (drawn > 21), settled)
    p = np.where(twist, np.where(card == 10, 4, 1) / 13, bell(card, 3, 2.5))
    s_next = nearest_state(shape, purse + gain, drawn * twist * (drawn <= 21))
    over = (purse + gain < 0) | (purse + gain >= shape[0])
    return from_columns(s_next, p, gain, over, (twist == 1) | (hand >= 12))


def pancakes(n):
    """Sort a stack of pancakes by flipping its top part, which costs more the taller it is."""
    height = min(range(3, 11), key=lambda k: abs(math.log(math.factorial(k) / n)))
    stacks = np.array(list(itertools.permutations(range(height))))
    places, sizes = height ** np.arange(height)[::-1], np.arange(2, height + 1)
    flips = np.array([np.r_[places[:k][::-1], places[k:]] for k in sizes])
    s_next = np.searchsorted(stacks @ places, stacks @ flips.T)[..., None]
    return from_columns(s_next, 1.0, -1 - 0.1 * sizes[:, None], s_next == 0)


def cat_and_mouse(n):
    """Corner a mouse that tends to run away from the cat."""
    side = round(n**0.25)
    shape = (side,) * 4
    x, y, mouse_x, mouse_y, a, dash = axes(shape, range(4), range(4))
    x, y = np.clip(x + STEPS[0, a], 0, side - 1), np.clip(y + STEPS[1, a], 0, side - 1)
    pounced = (x == mouse_x) & (y == mouse_y)
    mouse_x = np.clip(mouse_x + STEPS[0, dash], 0, side - 1)
    mouse_y = np.clip(mouse_y + STEPS[1, dash], 0, side - 1)
    gap = abs(x - mouse_x) + abs(y - mouse_y)
    caught, p = pounced | (gap == 0), special.softmax(0.6 * gap, axis=2)
    return from_columns(nearest_state(shape, x, y, mouse_x, mouse_y), p, caught, caught)


def bar_billiards(n):
    """Choose among twelve shots for a pot now and a good lie of the cue ball afterwards."""
    side, rng = round(n**0.5), np.random.default_rng(6)
    x, y, shot, lie = axes((side, side), range(12), range(side**2))
    aim_x, aim_y = side * rng.random((2, side**2, 12, 1))
    spread = side * (0.08 + 0.02 * shot)
    p = bell(np.hypot(lie // side - aim_x, lie % side - aim_y), 0, spread)
    pot = np.exp(-2 * np.hypot(x, y) / side) * rng.random((side**2, 12, 1))
    return from_columns(lie, p, pot)


def wumpus_tunnels(n):
    """Seek gold in caves joined at random, among pits and bats that carry visitors away."""
    rng = np.random.default_rng(7)
    tunnels = np.stack([np.roll(np.arange(n), 1), np.roll(np.arange(n), -1), rng.permutation(n)], 1)
    kind = rng.choice(4, size=n, p=[0.85, 0.1, 0.04, 0.01])
    roosts, entered = rng.integers(n, size=(n, 4)), tunnels[..., None]
    bats = kind[entered] == 1
    s_next = np.where(bats, roosts[tunnels], entered)
    p, r = np.where(bats, 0.25, np.arange(4) == 0), np.array([-1, -1, -100, 100])[kind[s_next]]
    return from_columns(s_next, p, r, kind[s_next] >= 2)


def card_sort(n):
    """Sort a pack by swapping its top two cards, or moving one between top and bottom."""
    cards = 3 + abs(np.log(special.factorial(np.arange(3, 12)) / n)).argmin()
    packs, order = np.array(list(itertools.permutations(range(cards)))), np.arange(cards)
    moves = np.array([np.roll(order, 1), np.roll(order, -1), np.r_[1, 0, 2:cards]])
    digits = cards ** order[::-1]
    s_next = np.searchsorted(packs @ digits, packs[:, moves] @ digits)[..., np.newaxis]
    return from_columns(s_next, 1.0, -1.0, terminated=s_next == 0)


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


def peg_solitaire(n):
    """Jump pegs over one another on a board four holes wide, with a prize for leaving only one."""
    holes = round(np.log2(n))
    lines = [(i, i + 1, i + 2) for i in range(holes - 2) if i % 4 < 2]
    lines += [(i, i + 4, i + 8) for i in range(holes - 8)]
    start, over, end = 1 << np.array(lines + [line[::-1] for line in lines]).T[..., np.newaxis]
    pegs = np.arange(2**holes).reshape(-1, 1, 1)
    allowed, s_next = pegs & (start | over | end) == start | over, pegs ^ (start | over | end)
    return from_columns(s_next, 1.0, 1.0 + 10 * (s_next == end), allowed=allowed)


def river_swim(n):
    """Drift down to a small reward, or struggle upstream to a large one, through eddies."""
    place, swim, move = np.ix_(np.arange(n), np.arange(2), np.array([-1, 0, 1]))
    current = np.random.default_rng(0).uniform(0.05, 0.3, size=(n, 1, 1))
    effort = np.where(move < 0, current, np.where(move > 0, 0.35, 0.65 - current))
    p = np.where(swim, effort, move < 0)
    r = 0.005 * ((place == 0) & (swim == 0)) + 1.0 * ((place == n - 1) & (swim == 1))
    return from_columns(np.clip(place + move, 0, n - 1), p, r)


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


def small_world(n):
    """Find one place on a slippery circle, where a fiftieth of the moves are short cuts."""
    rng = np.random.default_rng(0)
    links = (np.arange(n)[:, np.newaxis] + [-2, -1, 1, 2]) % n
    links = np.where(rng.random(links.shape) < 0.02, rng.integers(n, size=links.shape), links)
    s_next = links[:, np.newaxis]
    return from_columns(s_next, 0.05 + 0.8 * np.eye(4), -1.0, terminated=s_next == 0)


CASES = [
    (pontoon, 22_000, 0.9995),
    (pancakes, 40_320, 0.9),
    (cat_and_mouse, 38_416, 0.95),
    (bar_billiards, 256, 0.96),
    (wumpus_tunnels, 80_000, 0.97),
    (card_sort, 40_320, 0.95),
    (water_jugs, 30_000, 0.95),
    (peg_solitaire, 32_768, 0.99),
    (river_swim, 5_000, 0.9999),
    (ice_cave, 90_000, 0.97),
    (ball_and_beam, 484, 0.97),
    (small_world, 30_000, 0.995),
]
POWER = {"pancakes": 1.05, "bar_billiards": 2, "peg_solitaire": 1.2, "ball_and_beam": 2}
