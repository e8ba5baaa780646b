"""Checks on options. Each error names the argument, its value and what to give instead."""

import math
import numbers
import reprlib
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def refuse(name: str, value: Any, remedy: str) -> ValueError:
    """Return the error for a bad option; `remedy` completes "name=value is not allowed: ..."."""
    shown = value.item() if isinstance(value, np.generic) else value
    return ValueError(f"{name}={reprlib.repr(shown)} is not allowed: {remedy}.")


def check_integer(name: str, value: Any, low: int, high: int | None = None, *, odd: bool = False) -> int:
    """Return `value` as an int from `low` to `high`, both included."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or int(value) < low or (high is not None and int(value) > high) or (odd and value % 2 == 0):
        span = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise refuse(name, value, f"give {'an odd' if odd else 'a whole'} number {span}")
    return int(value)


def check_positive(name: str, value: Any) -> float:
    """Return `value` as a finite float above zero."""
    if not (_is_number(value) and 0 < value < math.inf):
        raise refuse(name, value, "give a finite number above 0")
    return float(value)


def check_fraction(name: str, value: Any, *, zero: bool = False) -> float:
    """Return `value` as a float between 0 and 1; `zero` allows 0 itself."""
    if not (_is_number(value) and (0 < value < 1 or (zero and value == 0))):
        raise refuse(name, value, f"give a number {'from' if zero else 'above'} 0 and below 1")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[T]) -> T:
    """Return the member of `choices` that equals `value`."""
    for choice in choices:
        if (value is None or np.isscalar(value)) and value == choice:
            return choice
    raise refuse(name, value, "choose one of " + ", ".join(map(repr, choices)))


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
