"""Every family of models, with its size and gamma, by whether the planners were tuned on it."""

from benchmarks import applications, case_studies, decisions, families, games, operations, pastimes

TUNED_ON = families.CASES + applications.CASES + case_studies.CASES + games.CASES + operations.CASES
# Written without sight of the planners, and first timed after the tuning.
HELD_OUT = pastimes.CASES + decisions.CASES

# The power of n with which a family's outcomes grow, where it is not 1.
POWER = dict.fromkeys(["dense", "half_dense", "savings", "thermostat", "fishery", "dividends"], 2)
POWER |= games.POWER | operations.POWER | pastimes.POWER | decisions.POWER
