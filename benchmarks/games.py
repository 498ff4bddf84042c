"""Families of models from games, puzzles, mazes, robots and control."""

import itertools

import numpy as np
from scipy import special

from benchmarks.families import from_columns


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


def river_swim(n):
    """Drift down to a small reward, or struggle upstream to a large one, through eddies."""
    place, swim, move = np.ix_(np.arange(n), np.arange(2), np.array([-1, 0, 1]))
    current = np.random.default_rng(0).uniform(0.05, 0.3, size=(n, 1, 1))
    effort = np.where(move < 0, current, np.where(move > 0, 0.35, 0.65 - current))
    p = np.where(swim, effort, move < 0)
    r = 0.005 * ((place == 0) & (swim == 0)) + 1.0 * ((place == n - 1) & (swim == 1))
    return from_columns(np.clip(place + move, 0, n - 1), p, r)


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
    (peg_solitaire, 32_768, 0.99),
    (nim, 2_744, 0.9),
    (water_jugs, 30_000, 0.95),
    (ice_cave, 90_000, 0.97),
    (river_swim, 5_000, 0.9999),
    (word_ladder, 20_000, 0.9),
    (ball_and_beam, 484, 0.97),
    (kicked_rotor, 40_000, 0.93),
]
POWER = {
    "peg_solitaire": 1.2,
    "nim": 5 / 3,
    "word_ladder": 1.2,
    "ball_and_beam": 2,
}
