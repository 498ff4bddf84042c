"""Checks that turn a bad setting into a plain error before any work starts."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

PROGRESS = np.linspace(0, 1, 201)  # where a schedule is checked


def number(name: str, value: Any) -> float:
    """Return a finite number as a float."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, but it is {value!r}.")
    return float(value)


def fraction(name: str, value: Any) -> float:
    """Return a number from 0 to 1, such as gamma or epsilon."""
    if not 0 <= number(name, value) <= 1:
        raise ValueError(f"{name} must be between 0 and 1, but it is {value}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """Return a number above 0, such as a tolerance."""
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be greater than 0, but it is {value}.")
    return float(value)


def count(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """Return a whole number from `least` to `most`. 1e5 counts as whole."""
    if not number(name, value).is_integer() or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, but it is {value}.")
    if most is not None and value > most:
        raise ValueError(f"{name} is {int(value):,}, which is more than the limit of {most:,}.")
    return int(value)


def choice(name: str, value: Any, *options: str) -> str:
    """Return one of a few words."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, but it is {value!r}.")
    return value


def switch(name: str, value: Any) -> bool:
    """Return True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, but it is {value!r}.")
    return bool(value)


def not_negative(name: str, value: Any) -> float:
    """Return a number of at least 0."""
    if number(name, value) < 0:
        raise ValueError(f"{name} cannot be negative, but it is {value}.")
    return float(value)


def schedule(name: str, value: Any, check: Callable[[str, Any], float]) -> Any:
    """Return a number that passes the check, or a schedule that does all along the run."""
    if not callable(value):
        return check(name, value)
    for progress in PROGRESS.tolist():
        check(f"{name} at {progress:.1%} of the run", value(progress))
    return value


def seed(value: Any) -> int | None:
    """Return a whole number from 0, or None for a different run every time."""
    return None if value is None else count("seed", value, least=0)
