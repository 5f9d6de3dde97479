"""The tidy table that every statistic is returned in, and the words its readings share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

ALPHA = 0.05
Z_95 = float(stats.norm.isf(ALPHA / 2))
NO_INTERVAL = (np.nan, np.nan)

Row = dict[str, Any]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Entry:
    """What a row is about, whether or not the data can answer it."""

    key: str
    test: str
    family: str
    method: str
    n: int

    def row(
        self,
        reading: str,
        *,
        estimate: float = np.nan,
        ci: Interval = NO_INTERVAL,
        statistic: float = np.nan,
        p_value: float = np.nan,
    ) -> Row:
        return {
            "key": self.key,
            "test": self.test,
            "family": self.family,
            "estimate": float(estimate),
            "ci_low": float(ci[0]),
            "ci_high": float(ci[1]),
            "statistic": float(statistic),
            "p_value": float(p_value),
            "n": int(self.n),
            "method": self.method,
            "reading": reading,
        }

    def no_answer(self, why: str, *, estimate: float = np.nan) -> Row:
        return self.row(no_answer(why), estimate=estimate)


def no_answer(why: str) -> str:
    return f"No answer: {why}."


def tidy(rows: Iterable[Row]) -> pd.DataFrame:
    return pd.DataFrame(list(rows))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm-adjusted p-values; a test without an answer does not count towards the family."""
    # statsmodels' version runs a full garbage collection, which costs more than a whole battery.
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(p.shape, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(order.size, 0, -1)), 1)
    return adjusted


def evidence(p_value: float, claim: str) -> str:
    """Word a test's result without ever taking a large p-value as proof of the opposite."""
    return f"{'Evidence' if p_value < ALPHA else 'No clear evidence'} that {claim}."


def who_is_better(p_value: float, difference: float, names: tuple[str, str]) -> str:
    if p_value >= ALPHA or difference == 0:
        return "No clear evidence of a difference."
    return (
        f"Evidence that {names[0]} does {'better' if difference > 0 else 'worse'} than {names[1]}."
    )


def number(value: float) -> str:
    """Three significant digits for a reading, in plain notation wherever that is legible."""
    if value != 0 and not 1e-6 <= abs(value) < 1e12:
        return f"{value:.2e}"
    return np.format_float_positional(value + 0.0, 3, unique=False, fractional=False, trim="-")
