"""Helpers for a first course in reinforcement learning.

Importing the package registers its Gymnasium environments. `rlcourse.deep` (TensorFlow) and
`rlcourse.plots` (Matplotlib) load only when they are imported.
"""

from rlcourse import car, planning, schedules, tabular, worlds
from rlcourse.claims import claim
from rlcourse.model import FiniteMDP
from rlcourse.worlds.envs import register

register()

__all__ = ["FiniteMDP", "car", "claim", "planning", "schedules", "tabular", "worlds"]
