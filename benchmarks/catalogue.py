"""Every family of models, with its size and gamma, by whether the planners were tuned on it."""

from benchmarks import everyday, families, games, operations, sciences

TUNED_ON = families.CASES + games.CASES + operations.CASES
# Written without sight of the planners, and first timed after the tuning.
HELD_OUT = everyday.CASES + sciences.CASES

# The power of n with which a family's outcomes grow, where it is not 1.
POWER = families.POWER | games.POWER | operations.POWER | everyday.POWER | sciences.POWER
