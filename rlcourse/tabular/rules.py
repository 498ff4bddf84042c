"""One episode of Q-learning, and one of SARSA.

An episode can pause after `until` steps and go on later, as a schedule or a callback needs.
`compilable` leaves a function as it is, but lets compiled code call it.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse._compiled import compilable
from rlcourse.tabular._world import step

# The state, the action chosen for it (by SARSA), the rewards so far, the steps, and if it is over.
Episode = tuple[int, int, float, int, bool]


@compilable
def best_value(Q: np.ndarray, s: int) -> float:
    """Return the max over a of Q[s, a]."""
    best = Q[s, 0]
    for a in range(1, Q.shape[1]):
        best = max(best, Q[s, a])
    return best


@compilable
def epsilon_greedy(Q: np.ndarray, s: int, epsilon: float, rng: Generator) -> int:
    """With probability epsilon take any allowed action, otherwise a best one; ties by lot."""
    # An action that is not allowed is worth -inf, which is below even the lowest float.
    bar = np.finfo(np.float64).min if rng.random() < epsilon else best_value(Q, s)
    choice, seen = 0, 0
    for a in range(Q.shape[1]):
        if Q[s, a] >= bar:
            seen += 1
            if seen == 1 or rng.random() * seen < 1:  # leaves each of them the same chance
                choice = a
    return choice


@compilable
def q_learning_episode(
    world: Any,
    Q: np.ndarray,
    episode: Episode,
    gamma: float,
    alpha: float,
    epsilon: float,
    until: int,
    rng: Generator,
) -> Episode:
    """Move Q[s, a] towards the reward plus the value of the best next action."""
    s, a, G, t, over = episode
    while not over and t < until:
        a = epsilon_greedy(Q, s, epsilon, rng)
        s_next, r, terminated, truncated = step(world, s, a, rng)
        target = r if terminated else r + gamma * best_value(Q, s_next)
        Q[s, a] += alpha * (target - Q[s, a])
        s, G, t, over = s_next, G + r, t + 1, terminated or truncated
    return s, a, G, t, over


@compilable
def sarsa_episode(
    world: Any,
    Q: np.ndarray,
    episode: Episode,
    gamma: float,
    alpha: float,
    epsilon: float,
    until: int,
    rng: Generator,
) -> Episode:
    """Like `q_learning_episode`, but the target uses the action that is really taken next."""
    s, a, G, t, over = episode
    if t == 0:
        a = epsilon_greedy(Q, s, epsilon, rng)
    while not over and t < until:
        s_next, r, terminated, truncated = step(world, s, a, rng)
        a_next = epsilon_greedy(Q, s_next, epsilon, rng)
        target = r if terminated else r + gamma * Q[s_next, a_next]
        Q[s, a] += alpha * (target - Q[s, a])
        s, a, G, t, over = s_next, a_next, G + r, t + 1, terminated or truncated
    return s, a, G, t, over
