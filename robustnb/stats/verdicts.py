"""The verdict on two models scored on the same folds, and the results that carry it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from robustnb.checks import check_number
from robustnb.display import Displayed
from robustnb.stats.corrected import Mean, size_ratio, too_few
from robustnb.stats.inputs import (
    as_scores,
    check_names,
    check_same_order,
    direction,
    paired_differences,
)
from robustnb.stats.margins import default_margin, resolve_direction
from robustnb.stats.tables import ALPHA, Interval, number
from robustnb.words import counted

BETTER = "sig. better"
PRESERVED = "preserved"
WORSE = "sig. worse"
INCONCLUSIVE = "inconclusive"

ONE_SIDED_LEVEL = 1 - 2 * ALPHA
# The fewest folds whose all falling on one side has a one-sided probability under 0.05.
UNANIMOUS_FOLDS = 5


def outcome_of(mean: Mean, margin: float) -> str:
    if np.isnan(mean.standard_error):
        unanimous = mean.df + 1 >= UNANIMOUS_FOLDS and mean.estimate > -margin
        return PRESERVED if unanimous else INCONCLUSIVE
    low, high = mean.interval()
    if low > 0:
        return BETTER
    if mean.interval(ONE_SIDED_LEVEL)[0] > -margin:
        return PRESERVED
    return WORSE if high < 0 else INCONCLUSIVE


def with_doubled_correction(mean: Mean, test_train_ratio: float) -> Mean:
    """A sensitivity analysis: unstable selection ties folds closer than the correction assumes."""
    overlap = (mean.df + 1) * test_train_ratio
    widening = np.sqrt((1 + 2 * overlap) / (1 + overlap))
    return Mean(mean.estimate, mean.standard_error * widening, mean.df)


def why_no_variance(mean: Mean) -> str:
    if mean.df < 1:
        return too_few(int(mean.df) + 1, 2)
    if mean.estimate == 0:
        return "the two models have the same score on every fold"
    return "the difference is the same on every fold"


def _reading(mean: Mean, margin: float, names: tuple[str, str], metric: str | None) -> str:
    a, b = names
    outcome = outcome_of(mean, margin)
    limit = f"the margin of {number(margin)}"
    if np.isnan(mean.standard_error):
        opening = f"There is no interval or p-value, because {why_no_variance(mean)}."
        if outcome == PRESERVED:
            return f"{opening} None of the {mean.df + 1} folds shows a loss as large as {limit}."
        return f"{opening} A loss as large as {limit} is not ruled out."
    low, high = mean.interval()
    found = (
        f"The mean difference{f' in {metric}' if metric else ''} is {number(mean.estimate)} "
        f"(95% CI {number(low)} to {number(high)}; positive favours {a})"
    )
    if outcome == BETTER:
        return (
            f"{found}: {a} does better than {b}, which also rules out a loss of {number(margin)}."
        )
    if outcome == PRESERVED:
        small_loss = f"{a} does slightly worse than {b}, but " if high < 0 else ""
        return f"{found}: {small_loss}a loss as large as {limit} is ruled out."
    if outcome == WORSE:
        return f"{found}: {a} does worse than {b}, and a loss as large as {limit} is not ruled out."
    return f"{found}: the folds neither show a difference nor rule out a loss as large as {limit}."


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Displayed):
    """Whether the first model keeps the second one's score.

    ``delta``, ``ci`` and ``lower_bound`` (one-sided 95%) are positive when the first model is
    better, for errors too. ``n`` counts the folds on which both models have a score.
    """

    outcome: str
    delta: float
    ci: Interval
    p_value: float
    lower_bound: float
    standard_error: float
    n: int
    margin: float
    margin_basis: str
    metric: str | None
    greater_is_better: bool
    names: tuple[str, str]
    scores_a: np.ndarray
    scores_b: np.ndarray
    test_train_ratio: float
    reading: str
    notes: tuple[str, ...]

    @property
    def folds(self) -> pd.DataFrame:
        """Both scores on each fold, and the first model's gain."""
        gain = direction(self.greater_is_better) * (self.scores_a - self.scores_b) + 0.0
        columns = {"score_a": self.scores_a, "score_b": self.scores_b, "difference": gain}
        return pd.DataFrame({"fold": np.arange(1, gain.size + 1), **columns})

    @property
    def mean_difference(self) -> Mean:
        return Mean(self.delta, self.standard_error, self.n - 1)

    @property
    def cautious_outcome(self) -> str:
        """The verdict with the correction for shared training rows doubled."""
        cautious = with_doubled_correction(self.mean_difference, self.test_train_ratio)
        return outcome_of(cautious, self.margin)

    def outcome_at(self, margin: float) -> str:
        """The verdict had another margin been set."""
        return outcome_of(self.mean_difference, check_number("margin", margin, 0))

    def by_margin(self, margins: ArrayLike | None = None) -> pd.DataFrame:
        """All that depends on the margin; by default from 0 to past where the verdict changes."""
        if margins is None:
            reach = np.nanmax([2.5 * self.margin, -1.25 * self.lower_bound, -1.25 * self.delta])
            margins = np.linspace(0, reach, 101)
            margins[np.abs(margins - self.margin).argmin()] = self.margin
        grid = np.unique(as_scores(margins, "margins"))
        mean = self.mean_difference
        worse, better = mean.below(-grid), mean.above(grid)
        return pd.DataFrame(
            {
                "margin": grid,
                "prespecified": grid == self.margin,
                "outcome": [self.outcome_at(margin) for margin in grid],
                "p_noninferiority": worse,
                "p_equivalence": np.maximum(worse, better),
                "prob_worse": worse,
                "prob_equivalent": np.maximum(1 - worse - better, 0),
                "prob_better": better,
                "reading": [_reading(mean, margin, self.names, self.metric) for margin in grid],
            }
        )

    def summary(self) -> str:
        heading = f"{self.names[0]} against {self.names[1]}: {self.outcome}"
        margin = f"Margin: {number(self.margin)} ({self.margin_basis})."
        return "\n".join([heading, self.reading, margin, *self.notes])


@dataclass(frozen=True, repr=False, eq=False)
class ScoreComparison(Verdict):
    """A verdict with the whole battery in ``table``, and the label that Wilcoxon's test gives."""

    wilcoxon_outcome: str
    wilcoxon_p_value: float
    floor: float | None
    n_features: tuple[float, float] | None
    table: pd.DataFrame

    @property
    def feature_reduction(self) -> float:
        """The share of the second model's features that the first does without."""
        return self._estimate("feature_reduction")

    @property
    def efficiency_ratio(self) -> float:
        """Score per feature relative to the second model; errors enter inverted."""
        return self._estimate("efficiency_ratio")

    def _estimate(self, key: str) -> float:
        return float(self.table.set_index("key")["estimate"].get(key, np.nan))


def complete_pairs(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = ~np.isnan(a + b)
    return a[both], b[both]


def verdict(
    a: ArrayLike,
    b: ArrayLike,
    *,
    margin: float | None = None,
    greater_is_better: bool | None = None,
    n_train: ArrayLike | None = None,
    n_test: ArrayLike | None = None,
    n_repeats: int = 1,
    names: tuple[str, str] = ("A", "B"),
    metric: str | None = None,
) -> Verdict:
    """The verdict of ``compare_scores`` without its battery; the arguments are the same.

    >>> verdict([0.81, 0.78, 0.84, 0.80, 0.79], [0.80, 0.79, 0.84, 0.81, 0.78]).outcome
    'preserved'
    """
    check_same_order(a=a, b=b)
    names = check_names(names)
    scores_a, scores_b = as_scores(a, "a"), as_scores(b, "b")
    if scores_a.size != scores_b.size:
        raise ValueError(
            f"a has {scores_a.size} scores and b has {scores_b.size}; "
            "give one score each for the same folds."
        )
    ratio = size_ratio(scores_a.size, n_train, n_test, n_repeats)
    first, second = complete_pairs(scores_a, scores_b)
    scores = np.concatenate([first, second])
    greater_is_better = resolve_direction(scores, metric, greater_is_better)
    if margin is None:
        margin, basis = default_margin(scores, second, metric, greater_is_better)
    else:
        margin, basis = check_number("margin", margin, 0), "as specified"

    notes = []
    if n_train is None and n_repeats == 1 and scores_a.size > 10:
        notes.append(
            f"The {scores_a.size} scores are read as one {scores_a.size}-fold run. If they come "
            "from repeated cross-validation, the interval is too narrow: give the number of "
            "repeats, or the training and test sizes."
        )
    if missing := scores_a.size - first.size:
        notes.append(
            f"Left out for a missing score: {missing} of {counted(scores_a.size, 'fold')}."
        )

    mean = Mean.of(direction(greater_is_better) * paired_differences(first, second) + 0.0, ratio)
    outcome = outcome_of(mean, margin)
    if (cautious := outcome_of(with_doubled_correction(mean, ratio), margin)) != outcome:
        notes.append(
            f'The verdict is borderline: it becomes "{cautious}" if the correction for shared '
            "training rows is doubled, as is prudent when features are selected from more "
            "candidates than there are rows."
        )
    return Verdict(
        outcome=outcome,
        delta=mean.estimate,
        ci=mean.interval(),
        p_value=mean.p_value,
        lower_bound=mean.interval(ONE_SIDED_LEVEL)[0],
        standard_error=mean.standard_error,
        n=first.size,
        margin=margin,
        margin_basis=basis,
        metric=metric,
        greater_is_better=greater_is_better,
        names=names,
        scores_a=scores_a,
        scores_b=scores_b,
        test_train_ratio=ratio,
        reading=_reading(mean, margin, names, metric),
        notes=tuple(notes),
    )
