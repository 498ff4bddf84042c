"""Every family of models, with its size and gamma, by whether the planners were tuned on it."""

from benchmarks import applications, case_studies, families, games, operations

TUNED_ON = families.CASES + applications.CASES + case_studies.CASES
# Written without sight of the planners, and first timed after the tuning.
HELD_OUT = games.CASES + operations.CASES

# The power of n with which a family's outcomes grow, where it is not 1.
POWER = dict.fromkeys(["dense", "half_dense", "savings", "epidemic", "thermostat", "fishery"], 2)
POWER |= {"dividends": 2, "transplant": 2, "ride_hailing": 2, "firm": 1.5}
POWER |= games.POWER | operations.POWER
