"""Whether a lecture is being tested, or worked in."""

import os

STRICT_VARIABLE = "RLCOURSE_STRICT"


def switched_on(variable: str) -> bool:
    """Read an environment variable as a yes or a no."""
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")


def strict() -> bool:
    """Say whether a false claim or a stale study is an error: under pytest, or if asked for."""
    if STRICT_VARIABLE in os.environ:
        return switched_on(STRICT_VARIABLE)
    return "PYTEST_CURRENT_TEST" in os.environ  # which nbval's kernels inherit
