"""The mean of cross-validation scores, with a variance that allows for shared training rows.

Nadeau and Bengio (2003), Inference for the generalization error, Machine Learning 52, 239-281.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from robustnb.stats.inputs import as_numbers, as_scores, folds_per_repeat, varies
from robustnb.stats.tables import ALPHA, Entry, Interval, Row, number, tidy
from robustnb.words import counted

CORRECTED_T = "Nadeau-Bengio corrected t"


@dataclass(frozen=True)
class Mean:
    """A mean and its t distribution. Without a standard error, all that follows is NaN."""

    estimate: float
    standard_error: float
    df: float

    @classmethod
    def of(cls, values: np.ndarray, test_train_ratio: float = 0.0) -> "Mean":
        n = values.size
        if not varies(values):
            return cls(float(values.mean()) if n else np.nan, np.nan, n - 1)
        error = values.std(ddof=1) * np.sqrt(1 / n + test_train_ratio)
        return cls(float(values.mean()), float(error), n - 1)

    @property
    def statistic(self) -> float:
        return self.estimate / self.standard_error

    @property
    def p_value(self) -> float:
        return float(2 * special.stdtr(self.df, -abs(self.statistic)))

    def interval(self, level: float = 1 - ALPHA) -> Interval:
        half = float(special.stdtrit(self.df, (1 + level) / 2)) * self.standard_error
        return self.estimate - half, self.estimate + half

    def below(self, value: ArrayLike) -> np.ndarray:
        """The one-sided p-value against "at most ``value``", also its flat-prior probability."""
        return special.stdtr(self.df, (np.asarray(value) - self.estimate) / self.standard_error)

    def above(self, value: ArrayLike) -> np.ndarray:
        return special.stdtr(self.df, (self.estimate - np.asarray(value)) / self.standard_error)


def mean_row(entry: Entry, mean: Mean, reading: str) -> Row:
    return entry.row(
        reading,
        estimate=mean.estimate,
        ci=mean.interval(),
        statistic=mean.statistic,
        p_value=mean.p_value,
    )


def size_ratio(
    n_scores: int, n_train: ArrayLike | None, n_test: ArrayLike | None, n_repeats: int
) -> float:
    """Test rows per training row; without sizes, that of k-fold cross-validation."""
    if n_train is None and n_test is None:
        n_folds = folds_per_repeat(n_scores, n_repeats)
        if n_folds == 1 and n_repeats > 1:
            raise ValueError("With one split per repeat, give n_train and n_test.")
        return 1 / max(n_folds - 1, 1)
    if n_train is None or n_test is None:
        raise ValueError("Give both n_train and n_test, or neither.")
    return _mean_size(n_test, "n_test", n_scores) / _mean_size(n_train, "n_train", n_scores)


def _mean_size(sizes: ArrayLike, name: str, n_scores: int) -> float:
    rows = as_numbers(sizes, name)
    if rows.shape not in ((), (n_scores,)) or not (rows > 0).all():
        raise ValueError(f"{name} must be a positive number, or one for each of {n_scores} folds.")
    return float(rows.mean())


def too_few(n: int, needed: int, noun: str = "scored fold") -> str:
    return f"this needs at least {counted(needed, noun)} and there {'is' if n == 1 else 'are'} {n}"


def mean_score(
    scores: ArrayLike,
    *,
    n_train: ArrayLike | None = None,
    n_test: ArrayLike | None = None,
    n_repeats: int = 1,
    bounds: Interval = (-np.inf, np.inf),
) -> pd.DataFrame:
    """One model's mean cross-validation score with its corrected 95% interval, cut at ``bounds``.

    >>> round(float(mean_score([0.76, 0.70, 0.80, 0.74, 0.72]).ci_low[0]), 3)
    0.672
    """
    values = as_scores(scores, "scores")
    ratio = size_ratio(values.size, n_train, n_test, n_repeats)
    values = values[~np.isnan(values)]
    mean = Mean.of(values, ratio)
    entry = Entry("mean_score", "Mean score", "cross-validation", CORRECTED_T, values.size)
    if np.isnan(mean.standard_error):
        why = too_few(values.size, 2) if values.size < 2 else "every fold has the same score"
        return tidy([entry.row(f"No interval: {why}.", estimate=mean.estimate)])
    low, high = np.clip(mean.interval(), *bounds)
    reading = f"The expected score on new rows is plausibly {number(low)} to {number(high)}."
    return tidy([entry.row(reading, estimate=mean.estimate, ci=(low, high))])
