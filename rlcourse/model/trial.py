"""Hold a table P against the environment that it claims to describe."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import rel_entr

from rlcourse.model.adapter import Adapter
from rlcourse.model.dynamics import Dynamics

RESETS, ROUND, MOST_ROUNDS = 20_000, 50_000, 10
RARE = 0.01  # an outcome that is less likely than this need not be seen


class UntrueError(ValueError):
    """The environment did not bear its table out."""


def starts(world: Adapter, stated: Any) -> Any:
    """Return the stated start distribution if the resets fit it, or their one state."""
    rows = [world.states.row(world.reset()) for _ in range(RESETS)]
    seen = np.bincount(rows, minlength=world.states.n_states)
    if stated is not None and not np.any(_unlikely(seen, RESETS, stated)):
        return stated
    if seen.max() < RESETS:
        raise UntrueError("reset() draws its starts in a way that no initial_state_distrib states")
    return rows[0]


def steps(world: Adapter, mdp: Dynamics) -> int | None:
    """Seek out every outcome, and compare. Return the step at which the environment truncates."""
    pairs = np.argwhere(mdp.allowed & mdp.reachable[:, np.newaxis]).tolist()
    listed = {(s, a): _chances(mdp, s, a) for s, a in pairs}
    seen: dict[tuple[int, int], Counter] = {pair: Counter() for pair in listed}
    # The cheapest action is taken, and then costs 1 more than the best one after it. That draws
    # the walk towards what it has tried least, however far away.
    cost = np.where(mdp.allowed | mdp.terminal[:, np.newaxis], 0, np.inf).tolist()
    cut_at, longest = set(), 0
    s, t = _begin(world, mdp), 0
    for _ in range(MOST_ROUNDS):
        for _ in range(ROUND):
            a = cost[s].index(min(cost[s]))
            if (s, a) not in listed:
                raise UntrueError(f"an episode began in state {s}, which is not a stated start")
            if world.allowed is not None and not world.allowed[a]:
                raise UntrueError(f"state {s}, action {a} is barred by the mask, but not by P")
            s_next, r, terminated, truncated = world.step(a)
            s_next, t = world.states.row(s_next), t + 1
            terminated = terminated or bool(mdp.terminal[s_next])
            seen[s, a][_match(listed[s, a], (s_next, r, terminated), s, a)] += 1
            longest = max(longest, t)
            if truncated and not terminated:
                cut_at.add(t)
            if terminated or truncated:
                s_next, t = _begin(world, mdp), 0
            cost[s][a], s = 1 + min(cost[s_next]), s_next
        if cut_at - {longest}:
            raise UntrueError("step() truncates episodes, but not after a fixed number of steps")
        if not (unseen := _compare(listed, seen)):
            return max(cut_at, default=None)
    raise UntrueError(f"{ROUND * MOST_ROUNDS:,} steps never showed {unseen}")


def _begin(world: Adapter, mdp: Dynamics) -> int:
    for _ in range(RESETS):
        if not mdp.terminal[s := world.states.row(world.reset())]:
            return s
    raise UntrueError("every episode starts in a state with no action")


def _chances(mdp: Dynamics, s: int, a: int) -> dict[tuple, float]:
    chances: dict[tuple, float] = {}
    for p, *outcome in mdp.outcomes(s, a):
        chances[tuple(outcome)] = chances.get(tuple(outcome), 0) + p
    return chances


def _match(chances: dict[tuple, float], got: tuple, s: int, a: int) -> tuple:
    if got in chances:
        return got
    for outcome in chances:
        if outcome[::2] == got[::2] and abs(outcome[1] - got[1]) <= 1e-9 + 1e-6 * abs(got[1]):
            return outcome
    raise UntrueError(f"state {s}, action {a} gave (next state, reward, terminated) = {got}")


def _compare(listed: dict, seen: dict) -> str | None:
    """Test each outcome's share, alone and pooled with its like. Name one that is still unseen."""
    counts, tries, unseen = Counter[tuple](), Counter[tuple](), None
    for (s, a), chances in listed.items():
        n = seen[s, a].total()
        for place, (outcome, p) in enumerate(chances.items()):
            alone = f"the outcome {outcome} of state {s}, action {a}"
            for name in (alone, f"outcome number {place} of many lists"):
                counts[name, round(p, 12)] += seen[s, a][outcome]
                tries[name, round(p, 12)] += n
            unseen = alone if p >= RARE and not seen[s, a][outcome] else unseen
    for (name, p), n in tries.items():
        if n and _unlikely(k := counts[name, p], n, p):
            raise UntrueError(f"{name} has probability {p:.3g}, but came {k} times in {n}")
    return unseen


def _unlikely(k: Any, n: int, p: Any) -> Any:
    """By Chernoff's bound, a true p gives such a count with a chance below 2 exp(-20)."""
    return n * (rel_entr(k / n, p) + rel_entr(1 - k / n, 1 - p)) > 20
