"""Families of models from pastimes: games, puzzles, sports, mazes, robots and control."""

import itertools
import math

import numpy as np
from scipy import special, stats

from benchmarks.families import from_columns, shuffled

STEPS = np.array([[-1, 0, 1, 0], [0, 1, 0, -1]])


def _axes(shape, actions, outcomes):
    """Each coordinate of a box of states, the actions and the outcomes, as [s, a, outcome]."""
    _, a, outcome = np.ix_([0], actions, outcomes)
    return *np.indices(shape).reshape(len(shape), -1, 1, 1), a, outcome


def _nearest(shape, *coordinates):
    """The number of the state of a box that is nearest to a point."""
    return np.ravel_multi_index([np.rint(c).astype(int) for c in coordinates], shape, mode="clip")


def _bell(points, mean, spread):
    """Normal weights on the points of the last axis, scaled to sum to one."""
    return special.softmax(-0.5 * ((points - mean) / spread) ** 2, axis=-1)


def _chance(happens, p):
    """The probability that an event of probability p happens, or that it does not."""
    return np.where(happens, p, 1 - p)


def pig(n):
    """Roll on or bank the turn's points, racing a rival who banks twenty or nothing."""
    goal = round((n / 30) ** 0.5)
    shape = goal, goal, 30
    mine, theirs, turn, roll, luck = _axes(shape, range(2), range(12))
    face, scored = luck % 6 + 1, luck // 6
    goes_on = (roll == 1) & (face > 1)
    mine, turn = mine + turn * (1 - roll), (turn + face) * goes_on
    theirs = theirs + 20 * scored * ~goes_on
    won = mine + turn >= goal
    p = _chance(scored, 0.38) / 6
    return from_columns(_nearest(shape, mine, theirs, turn), p, won, won | (theirs >= goal))


def pontoon(n):
    """Twist or stick, hand after hand, until the purse is empty or full."""
    shape = n // 22, 22
    purse, hand, twist, card = _axes(shape, range(2), range(1, 11))
    drawn, banker = hand + card, 16 + card
    settled = np.where(banker > 21, 1, np.sign(hand - banker - 0.5))
    gain = np.where(twist, -1.0 * (drawn > 21), settled)
    p = np.where(twist, np.where(card == 10, 4, 1) / 13, _bell(card, 3, 2.5))
    s_next = _nearest(shape, purse + gain, drawn * twist * (drawn <= 21))
    over = (purse + gain < 0) | (purse + gain >= shape[0])
    return from_columns(s_next, p, gain, over, (twist == 1) | (hand >= 12))


def hanoi(n):
    """Move a tower of discs to the last peg, never putting a disc on a smaller one."""
    discs = round(math.log(n, 3))
    s, move, _ = _axes((3**discs,), range(6), [0])
    source, target = move // 2, (move // 2 + 1 + move % 2) % 3
    lifted = covered = discs
    for disc in reversed(range(discs)):
        peg = s // 3**disc % 3
        lifted = np.where(peg == source, disc, lifted)
        covered = np.where(peg == target, disc, covered)
    s_next = s + (target - source) * 3**lifted
    return from_columns(s_next, 1.0, -1.0, s_next == 3**discs - 1, lifted < covered)


def lights_out(n):
    """Darken a panel four lamps wide, where a press also flips the neighbouring lamps."""
    lamps = round(math.log2(n))
    row, column = np.divmod(np.arange(lamps), 4)
    near = abs(row[:, None] - row) + abs(column[:, None] - column) <= 1
    lit, flipped, _ = _axes((2**lamps,), near @ 2 ** np.arange(lamps), [0])
    return from_columns(lit ^ flipped, 1.0, -1.0, lit == flipped)


def pancakes(n):
    """Sort a stack of pancakes by flipping its top part, which costs more the taller it is."""
    height = min(range(3, 11), key=lambda k: abs(math.log(math.factorial(k) / n)))
    stacks = np.array(list(itertools.permutations(range(height))))
    places, sizes = height ** np.arange(height)[::-1], np.arange(2, height + 1)
    flips = np.array([np.r_[places[:k][::-1], places[k:]] for k in sizes])
    s_next = np.searchsorted(stacks @ places, stacks @ flips.T)[..., None]
    return from_columns(s_next, 1.0, -1 - 0.1 * sizes[:, None], s_next == 0)


def racetrack(n):
    """Accelerate round a bend on a slick track. Leaving it means starting again."""
    side = round((n / 25) ** 0.5)
    shape = side, side, 5, 5
    x, y, east, north, a, grips = _axes(shape, range(9), range(2))
    east, north = (
        np.clip(east + grips * (a // 3 - 1), 0, 4),
        np.clip(north + grips * (a % 3 - 1), 0, 4),
    )
    x, y = x + east, y + north
    off = (y >= side) | ((x > side / 3) & (y < 2 * side / 3))
    s_next = np.where(off, 0, _nearest(shape, x, y, east, north))
    return from_columns(s_next, _chance(grips, 0.9), -1.0, ~off & (x >= side))


def lunar_lander(n):
    """Burn scarce fuel so as to touch down gently."""
    side = round((n / 2) ** (1 / 3))
    shape = 2 * side, side, side
    height, fall, fuel, burn, sputter = _axes(shape, range(4), [-1, 0, 1])
    fall = fall + 1 - burn + sputter * (burn > 0)
    speed = fall - side // 3
    height = height - speed / 2
    r = np.where(height <= 0, 100.0 - 15 * abs(speed), 0) - 0.3 * burn
    s_next = _nearest(shape, height, fall, fuel - burn)
    return from_columns(s_next, _bell(sputter, 0, 0.5), r, height <= 0, burn <= fuel)


def puddle_world(n):
    """Stride unsteadily to the far corner of a field, keeping out of the puddles."""
    side, rng = round(n**0.5), np.random.default_rng(1)
    x, y, a, wobble = _axes((side, side), range(4), range(9))
    stride = max(side // 20, 2)
    x, y = x + stride * STEPS[0, a] + wobble // 3 - 1, y + stride * STEPS[1, a] + wobble % 3 - 1
    depth = sum(
        np.maximum(0.1 - np.hypot(x / side - i, y / side - j), 0) for i, j in rng.random((5, 2))
    )
    return from_columns(_nearest((side, side), x, y), 1 / 9, -1 - 400 * depth, x + y > 1.9 * side)


def cat_and_mouse(n):
    """Corner a mouse that tends to run away from the cat."""
    side = round(n**0.25)
    shape = (side,) * 4
    x, y, mouse_x, mouse_y, a, dash = _axes(shape, range(4), range(4))
    x, y = np.clip(x + STEPS[0, a], 0, side - 1), np.clip(y + STEPS[1, a], 0, side - 1)
    pounced = (x == mouse_x) & (y == mouse_y)
    mouse_x = np.clip(mouse_x + STEPS[0, dash], 0, side - 1)
    mouse_y = np.clip(mouse_y + STEPS[1, dash], 0, side - 1)
    gap = abs(x - mouse_x) + abs(y - mouse_y)
    caught, p = pounced | (gap == 0), special.softmax(0.6 * gap, axis=2)
    return from_columns(_nearest(shape, x, y, mouse_x, mouse_y), p, caught, caught)


def badminton(n):
    """Choose how hard to play each rally of a long game, as the legs tire and recover."""
    points = round((n / 12) ** 0.5)
    shape = points, points, 12
    mine, theirs, legs, effort, won = _axes(shape, range(4), range(2))
    p = _chance(won, special.expit(0.3 * (effort - 1) + 0.04 * (legs - 8)))
    mine, theirs = mine + won, theirs + 1 - won
    s_next, over = _nearest(shape, mine, theirs, legs + 1 - effort), np.maximum(mine, theirs)
    return from_columns(s_next, p, mine == points, over == points, effort <= legs + 1)


def run_chase(n):
    """Bat boldly or carefully to reach a cricket target before balls or wickets run out."""
    overs = round((n / 15) ** 0.5)
    shape = overs, round(1.5 * overs), 10
    balls, needed, wickets, boldness, ball = _axes(shape, np.linspace(0, 1, 5), range(6))
    runs, out = np.array([0, 0, 1, 2, 4, 6])[ball], ball == 0
    careful, bold = np.array([[1, 50, 38, 7, 4, 0], [14, 20, 18, 12, 21, 15]])[:, ball] / 100
    s_next, won = _nearest(shape, balls - 1, needed - runs, wickets - out), runs > needed
    over = won | (balls == 0) | (out & (wickets == 0))
    return from_columns(s_next, careful + boldness * (bold - careful), won, over)


def flappy_bird(n):
    """Flap through an endless row of pipes, whose gaps come at random heights."""
    side = round((n / 35) ** 0.5)
    shape = side, side, 7, 5
    ahead, height, climb, gap, flap, new_gap = _axes(shape, range(2), range(5))
    climb, at_pipe = np.where(flap, 6, np.maximum(climb - 1, 0)), ahead == 0
    height = height + climb - 4
    missed = at_pipe & (abs(height - (gap + 1) * side / 6) > side / 10 + 1)
    crashed = missed | (height < 0) | (height >= side)
    s_next = _nearest(shape, (ahead - 1) % side, height, climb, np.where(at_pipe, new_gap, gap))
    return from_columns(s_next, np.where(at_pipe, 0.2, new_gap == 0), at_pipe & ~crashed, crashed)


def knight_errant(n):
    """Lead a chess knight to the middle of a large board that is strewn with other pieces."""
    side, rng = round(n**0.5), np.random.default_rng(2)
    x, y, a, _ = _axes((side, side), range(8), [0])
    dx, dy = np.array([[1, 2, 2, 1, -1, -2, -2, -1], [2, 1, -1, -2, -2, -1, 1, 2]])[:, a]
    free, goal = rng.random(side**2) > 0.3, side // 2 * (side + 1)
    free[goal] = True
    x, y = x + dx, y + dy
    s_next = _nearest((side, side), x, y)
    allowed = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < side) & free[s_next]
    return from_columns(s_next, 1.0, s_next == goal, s_next == goal, allowed)


def sticker_album(n):
    """Fill an album by buying packets or singles, or by swapping spare stickers."""
    size = n // 20
    owned, spares, a, new = _axes((size, 20), range(3), range(6))
    p = np.where(a == 0, stats.binom.pmf(new, 5, 1 - owned / size), new == 1)
    allowed = (a < 2) | (spares >= 8)
    spares = spares + np.where(a == 0, 5 - new, -8 * (a == 2))
    s_next, price = _nearest((size, 20), owned + new, spares), np.array([1, 4, 0.1])[a]
    return from_columns(s_next, p, -price, owned + new >= size, allowed)


def parallel_parking(n):
    """Steer a car forwards and backwards into a space by the kerb."""
    side = round((n / 24) ** 0.5)
    shape = side, side, 24
    x, y, facing, a, _ = _axes(shape, range(6), [0])
    gear = 1 - 2 * (a // 3)
    facing = (facing + gear * (a % 3 - 1)) % 24
    x = np.rint(x + 2 * gear * np.cos(facing * np.pi / 12))
    y = np.rint(y + 2 * gear * np.sin(facing * np.pi / 12))
    in_space = abs(x - side // 2) <= side / 8
    clear = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < side) & (in_space | (y > side / 5))
    parked = in_space & (y <= 1) & (facing == 0)
    return from_columns(_nearest(shape, x, y, facing), 1.0, -1.0 - (gear < 0), parked, clear)


def glider(n):
    """Fly laps of a course without an engine, circling in thermals or dashing between them."""
    legs, rng = n // 40, np.random.default_rng(3)
    place, height, speed, air = _axes((legs, 40), range(4), range(-2, 3))
    lift = 3.0 * (rng.random(legs) < 0.15) * rng.random(legs)
    height = height + lift[place] - 0.6 - 0.2 * speed**2 + air
    s_next = _nearest((legs, 40), (place + speed) % legs, height)
    return from_columns(s_next, _bell(air, 0, 0.8), speed - 50.0 * (height < 0), height < 0)


def rock_sampler(n):
    """Drive a rover over loose sand to drill six rocks, and then leave by the eastern edge."""
    side, rng = round((n / 64) ** 0.5), np.random.default_rng(4)
    shape = 64, side, side
    drilled, x, y, a, works = _axes(shape, range(5), range(2))
    rocks = np.zeros(side**2, int)
    rocks[rng.choice(side**2, 6, replace=False)] = 2 ** np.arange(6)
    fresh = rocks[x * side + y] & ~drilled
    taken, drives = fresh * works * (a == 4), works * (a < 4)
    x, y = x + drives * STEPS[0, a % 4], y + drives * STEPS[1, a % 4]
    s_next, r = _nearest(shape, drilled | taken, x, y), 10.0 * (taken > 0) + 5 * (x == side)
    return from_columns(s_next, _chance(works, 0.85), r, x == side, (a < 4) | (fresh > 0))


def roshambo(n):
    """Play rock, paper, scissors against a rival whose habits depend on the last few throws."""
    memory, rng = 3 ** round(math.log(n, 3)), np.random.default_rng(5)
    history, mine, theirs = _axes((memory,), range(3), range(3))
    habits = rng.dirichlet([2, 2, 2], size=(memory, 1))
    s_next = (9 * history + 3 * mine + theirs) % memory
    return from_columns(s_next, habits, (mine - theirs + 1) % 3 - 1)


def time_trial(n):
    """Pace a bicycle over hills, spending a reserve of strength that returns when coasting."""
    length = n // 50
    place, reserve, power, gust = _axes((length, 50), range(8), [-1, 0, 1])
    slope = np.sin(place / 17) + 0.5 * np.sin(place / 5)
    place = place + np.maximum(2 * np.sqrt(power + 1) - 1.5 * slope + gust, 1)
    s_next = _nearest((length, 50), place, reserve + 3 - power)
    return from_columns(s_next, _bell(gust, 0, 0.7), -1.0, place >= length, power <= reserve + 3)


def dungeon_crawl(n):
    """Rest, or pick one of nine monsters to fight for experience, at the risk of dying."""
    top = n // 30
    skill, health, monster, blows = _axes((top, 30), range(10), range(7))
    p = stats.binom.pmf(
        blows, 6, special.expit(0.5 * monster - 2 - 4 * skill / top) * (monster > 0)
    )
    health = health - 2 * blows + 3 * (monster == 0)
    dead, skill = health < 0, skill + monster
    r = np.where(dead, -100.0, 500.0 * (skill >= top) - 1)
    return shuffled(from_columns(_nearest((top, 30), skill, health), p, r, dead | (skill >= top)))


def bar_billiards(n):
    """Choose among twelve shots for a pot now and a good lie of the cue ball afterwards."""
    side, rng = round(n**0.5), np.random.default_rng(6)
    x, y, shot, lie = _axes((side, side), range(12), range(side**2))
    aim_x, aim_y = side * rng.random((2, side**2, 12, 1))
    spread = side * (0.08 + 0.02 * shot)
    p = _bell(np.hypot(lie // side - aim_x, lie % side - aim_y), 0, spread)
    pot = np.exp(-2 * np.hypot(x, y) / side) * rng.random((side**2, 12, 1))
    return from_columns(lie, p, pot)


def bidding_tug(n):
    """Bid chips to pull a marker home. The higher bidder pays the other."""
    length = n // 101
    marker, chips, bid, style = _axes((length, 101), range(101), range(4))
    rival = np.floor((100 - chips) * np.array([0.05, 0.15, 0.3, 0.5])[style])
    wins = bid > rival
    marker = marker + 2 * wins - 1
    s_next = _nearest((length, 101), marker, chips + np.where(wins, -bid, rival))
    r = 1.0 * (marker == length) - (marker < 0)
    return from_columns(s_next, 0.25, r, r != 0, bid <= chips)


def hovering_drone(n):
    """Hold a drone at one height against turbulence, with interpolation between levels."""
    side = round(n**0.5)
    height, climb, thrust, luck = _axes((side, side), range(-3, 4), range(6))
    middle = (side - 1) / 2
    climb = climb + thrust - 0.03 * (climb - middle) + luck // 2 - 1
    after = height + 0.1 * (climb - middle)
    p = _chance(luck % 2, after % 1) / 3
    r = -(((height - middle) / middle) ** 2) - 0.002 * thrust**2
    return from_columns(_nearest((side, side), np.floor(after) + luck % 2, climb), p, r)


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


def tightrope(n):
    """Shift weight, and step or pause, along a rope. A fall means climbing up at the start."""
    length = n // 21
    place, lean, a, sway = _axes((length, 21), range(6), range(-2, 3))
    steps = a // 3
    lean = 1.15 * (lean - 10) + 2 * (a % 3 - 1) + sway * (1 + steps)
    fell = abs(lean) > 10
    s_next = np.where(fell, 10, _nearest((length, 21), place + steps, lean + 10))
    across = ~fell & (place + steps == length)
    return from_columns(s_next, _bell(sway, 0, 1.2), across, across)


CASES = [
    (pig, 48_000, 0.999),
    (pontoon, 22_000, 0.9995),
    (hanoi, 59_049, 0.999),
    (lights_out, 32_768, 0.95),
    (pancakes, 40_320, 0.9),
    (racetrack, 40_000, 0.99),
    (lunar_lander, 54_000, 0.995),
    (puddle_world, 14_400, 0.99),
    (cat_and_mouse, 38_416, 0.95),
    (badminton, 30_000, 0.9999),
    (run_chase, 24_000, 0.9999),
    (flappy_bird, 87_500, 0.99),
    (knight_errant, 90_000, 0.98),
    (sticker_album, 24_000, 0.9999),
    (parallel_parking, 60_000, 0.97),
    (glider, 20_000, 0.995),
    (rock_sampler, 40_000, 0.95),
    (roshambo, 59_049, 0.9),
    (time_trial, 25_000, 0.999),
    (dungeon_crawl, 9_000, 0.998),
    (bar_billiards, 256, 0.96),
    (bidding_tug, 3_131, 0.99),
    (hovering_drone, 14_641, 0.98),
    (wumpus_tunnels, 80_000, 0.97),
    (tightrope, 10_500, 0.999),
]
POWER = {"lights_out": 1.1, "pancakes": 1.05, "bar_billiards": 2}
