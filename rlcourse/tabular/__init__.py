"""Learning a Q-table from experience. The update rules are in `rules.py`."""

from rlcourse.tabular._decorator import compiled
from rlcourse.tabular._world import reset, step
from rlcourse.tabular.bins import binned
from rlcourse.tabular.learners import q_learning, sarsa
from rlcourse.tabular.results import Learned, greedy_probabilities, q_error
from rlcourse.tabular.rules import best_value, epsilon_greedy

__all__ = [
    "Learned",
    "best_value",
    "binned",
    "compiled",
    "epsilon_greedy",
    "greedy_probabilities",
    "q_error",
    "q_learning",
    "reset",
    "sarsa",
    "step",
]
