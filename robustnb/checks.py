"""Argument checks whose errors name the argument, what is allowed and what arrived."""

from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from robustnb.words import suggestion


def check_choice(name: str, value: object, allowed: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in allowed:
        listed = ", ".join(repr(choice) for choice in allowed)
        raise ValueError(
            f"{name} must be one of {listed}; got {value!r}.{suggestion(value, allowed)}"
        )


def check_count(name: str, value: object, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")
    return int(value)


def check_number(name: str, value: object, low: float = -np.inf, high: float = np.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not np.isfinite(float(value)):
        raise ValueError(f"{name} must be a finite number; got {value!r}.")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
        raise ValueError(f"{name} must be {allowed}; got {value!r}.")
    return float(value)


def check_share(name: str, value: object, *, zero: bool = False, one: bool = False) -> float:
    """Require a number between 0 and 1; ``zero`` and ``one`` admit the ends."""
    if isinstance(value, Real) and not isinstance(value, bool):
        share = float(value)
        if 0 < share < 1 or (zero and share == 0) or (one and share == 1):
            return share
    low, high = "at least 0" if zero else "above 0", "at most 1" if one else "below 1"
    raise ValueError(f"{name} must be a number {low} and {high}; got {value!r}.")


def check_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a number above 0; got {value!r}.")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
