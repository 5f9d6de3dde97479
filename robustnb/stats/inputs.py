"""Checks that the public functions share."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from robustnb.checks import check_count, check_flag

# Scores closer than this, relative to their size, differ only by floating-point rounding.
SIGNIFICANT_DIGITS = 12


def as_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """A float copy of ``values``, with NaN for whatever is missing."""
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array)
        numbers = array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only numbers: {error}.") from None
    if np.isinf(numbers).any():
        raise ValueError(f"{name} holds an infinite value; correct it, or mark it missing as NaN.")
    return numbers


def as_scores(values: ArrayLike, name: str) -> np.ndarray:
    scores = as_numbers(values, name)
    if scores.ndim != 1 or scores.size == 0:
        raise ValueError(f"{name} must be a flat list of scores; got shape {scores.shape}.")
    return scores


def check_same_order(**named: object) -> None:
    """Refuse pandas objects that hold the same rows in different orders."""
    indexed = [(k, v.index) for k, v in named.items() if isinstance(v, pd.Series | pd.DataFrame)]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if not index.equals(first) and len(index) == len(first) and set(index) == set(first):
            raise ValueError(
                f"{first_name} and {name} have the same index in a different order; "
                "sort both by their index first."
            )


def check_names(names: tuple[str, str]) -> tuple[str, str]:
    if isinstance(names, str) or len(names) != 2 or str(names[0]) == str(names[1]):
        raise ValueError(f"names must be two different names; got {names!r}.")
    return str(names[0]), str(names[1])


def direction(greater_is_better: bool) -> int:
    """The factor that turns scores into ones where higher is better."""
    check_flag("greater_is_better", greater_is_better)
    return 1 if greater_is_better else -1


def folds_per_repeat(n_scores: int, n_repeats: int) -> int:
    if n_scores % check_count("n_repeats", n_repeats):
        raise ValueError(f"{n_scores} scores cannot be {n_repeats} repeats of the same folds.")
    return n_scores // n_repeats


def without_rounding_noise(values: np.ndarray, size: float | None = None) -> np.ndarray:
    """Round so that 0.8 - 0.7 ties with 0.3 - 0.2; ``size`` is that of the numbers subtracted."""
    size = np.abs(values).max(initial=0) if size is None else size
    if size == 0:
        return values
    return np.round(values, SIGNIFICANT_DIGITS - int(np.ceil(np.log10(size)))) + 0.0


def paired_differences(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return without_rounding_noise(a - b, np.abs([a, b]).max(initial=0))


def varies(values: np.ndarray) -> bool:
    if values.size < 2:
        return False
    return bool(np.ptp(values) > 10.0 ** (2 - SIGNIFICANT_DIGITS) * np.abs(values).max())
