"""Checks on one model's cross-validation: its folds, a new cohort, and shuffled labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from robustnb.stats.corrected import too_few
from robustnb.stats.inputs import (
    as_numbers,
    as_scores,
    direction,
    folds_per_repeat,
    paired_differences,
    varies,
    without_rounding_noise,
)
from robustnb.stats.margins import are_negated_errors, resolve_direction
from robustnb.stats.tables import ALPHA, Entry, Row, evidence, number, tidy
from robustnb.words import counted

VALIDATION_SDS = 2
FEWEST_FOLDS_TO_CHECK = 5


def _one_score(value: float, name: str) -> float:
    score = as_numbers(value, name)
    if score.ndim:
        raise ValueError(f"{name} must be one number; got shape {score.shape}.")
    return float(score)


def validation_check(
    score: float,
    fold_scores: ArrayLike,
    *,
    greater_is_better: bool | None = None,
    metric: str = "score",
) -> pd.DataFrame:
    """Read an external score against the fold scores: is it within two SDs of their mean?

    The estimate is positive when the external score is better, and the statistic is that gap in
    SDs. ``outcome`` is "consistent", "lower" (meaning worse), "suspiciously high" or "unknown".
    """
    external, folds = _one_score(score, "score"), as_scores(fold_scores, "fold_scores")
    folds = folds[~np.isnan(folds)]
    if external > 0 and are_negated_errors(folds, metric):
        raise ValueError(
            "score is positive but fold_scores look like negated errors; give both the same sign, "
            "or metric='R2' if that is what they are."
        )
    scores = np.append(folds, np.nan_to_num(external))
    sign = direction(resolve_direction(scores, metric, greater_is_better))
    method = f"{VALIDATION_SDS} SD rule"
    entry = Entry("validation", "External against nested score", "validation", method, folds.size)
    if np.isnan(external) or folds.size < 2:
        why = "the external score is missing" if np.isnan(external) else too_few(folds.size, 2)
        return tidy([entry.no_answer(why) | {"outcome": "unknown"}])
    gain = sign * (external - folds.mean())
    if not varies(folds):
        why = "every fold has the same score, so there is no SD to judge by"
        return tidy([entry.no_answer(why, estimate=gain) | {"outcome": "unknown"}])
    gap = gain / folds.std(ddof=1)
    if gap < -VALIDATION_SDS:
        outcome, where = "lower", f"more than {VALIDATION_SDS} SD worse than"
        advice = " Look for a shift in the features, drift over time, or noisy labels."
    elif gap > VALIDATION_SDS:
        outcome, where = "suspiciously high", f"more than {VALIDATION_SDS} SD better than"
        advice = " Check that the external rows are independent of the training rows."
    else:
        outcome, where, advice = "consistent", f"within {VALIDATION_SDS} SD of", ""
    reading = (
        f"The external {metric} of {number(external)} is {where} the nested estimate of "
        f"{number(folds.mean())}.{advice}"
    )
    return tidy([entry.row(reading, estimate=gain, statistic=gap) | {"outcome": outcome}])


def fold_diagnostics(
    scores: ArrayLike, *, n_repeats: int = 1, greater_is_better: bool = True
) -> pd.DataFrame:
    """Flag folds that stand apart from the rest, and a trend from the first fold to the last.

    Scores come repeat by repeat. ``fold`` numbers them from 1, and is 0 on rows about all folds.
    """
    values = as_scores(scores, "scores")
    n_folds, sign = folds_per_repeat(values.size, n_repeats), direction(greater_is_better)
    trend = _trend(sign * values.reshape(n_repeats, n_folds))
    return tidy(
        [*_outliers(values, sign), trend | {"flagged": trend["p_value"] < ALPHA, "fold": 0}]
    )


def _why_unchecked(values: np.ndarray) -> str:
    if values.size < FEWEST_FOLDS_TO_CHECK:
        return too_few(values.size, FEWEST_FOLDS_TO_CHECK)
    return "" if varies(values) else "every fold has the same score"


def _outliers(scores: np.ndarray, sign: int) -> Iterator[Row]:
    folds = np.flatnonzero(~np.isnan(scores))
    values, n = scores[folds], folds.size
    method = "Grubbs' test, repeated on the remaining folds"
    summary = Entry("outlying_folds", "Outlying folds", "folds", method, n)
    if why := _why_unchecked(values):
        yield summary.no_answer(why) | {"flagged": False, "fold": 0}
        return
    found: list[Row] = []
    while values.size >= FEWEST_FOLDS_TO_CHECK and len(found) < n // 5:
        furthest = np.abs(values - values.mean()).argmax()
        rest = np.delete(values, furthest)
        if not varies(rest):  # one fold off a ceiling gives no scale to call it far by
            break
        t = (values[furthest] - rest.mean()) / (rest.std(ddof=1) * np.sqrt(1 + 1 / rest.size))
        p = 2 * values.size * stats.t.sf(abs(t), rest.size - 1)
        if p >= ALPHA:
            break
        fold, score = int(folds[furthest]) + 1, values[furthest]
        reading = (
            f"Fold {fold} scores {number(score)}, much {'better' if sign * t > 0 else 'worse'} "
            f"than the others' {number(rest.mean())}; look at what sets its rows apart."
        )
        entry = Entry("outlying_fold", f"Fold {fold}", "folds", method, n)
        row = entry.row(reading, estimate=score, statistic=sign * t, p_value=p)
        found.append(row | {"flagged": True, "fold": fold})
        values, folds = rest, np.delete(folds, furthest)
    reading = f"Standing apart: {counted(len(found), 'fold')}." if found else "No fold is flagged."
    yield summary.row(reading, estimate=len(found)) | {"flagged": bool(found), "fold": 0}
    yield from found


def _trend(by_repeat: np.ndarray) -> Row:
    by_position = pd.DataFrame(by_repeat).mean().dropna()
    values = without_rounding_noise(by_position.to_numpy())
    entry = Entry("trend", "Trend across folds", "folds", "Kendall's tau", values.size)
    if why := _why_unchecked(values):
        return entry.no_answer(why)
    tau, p = stats.kendalltau(by_position.index, values)
    reading = evidence(p, f"later folds score {'better' if tau > 0 else 'worse'}")
    if p < ALPHA:
        reading += " If the folds follow time or batches, the rows may drift."
    return entry.row(reading, estimate=tau, p_value=p)


def label_permutation_test(
    observed: float, null_scores: ArrayLike, *, greater_is_better: bool = True
) -> pd.DataFrame:
    """Test a pipeline's score against the same pipeline's scores on shuffled labels.

    The estimate is the gain over their mean. The observed run counts as one permutation, so the
    p-value is never 0 (Ojala and Garriga, 2010).

    >>> float(label_permutation_test(0.9, [0.5, 0.4, 0.6]).p_value[0])
    0.25
    """
    score, null = _one_score(observed, "observed"), as_scores(null_scores, "null_scores")
    sign, failed = direction(greater_is_better), int(np.isnan(null).sum())
    null = null[~np.isnan(null)]
    method = "one-sided permutation test"
    entry = Entry("label_permutation", "Label permutation", "permutation", method, null.size)
    if np.isnan(score) or null.size == 0:
        return tidy([entry.no_answer("the observed score or every shuffled score is missing")])
    as_good = int((sign * paired_differences(null, np.full(null.size, score)) >= 0).sum())
    p = (as_good + 1) / (null.size + 1)
    runs = counted(null.size, "shuffled run")
    if 1 / (null.size + 1) >= ALPHA:
        reading = f"With {runs} this test cannot reach p < {ALPHA}."
    else:
        reading = evidence(p, "the pipeline does better than on shuffled labels")
    reading += f" Scoring as well or better: {as_good} of {runs}."
    if failed:
        reading += f" Left out for a missing score: {failed}."
    gain = sign * (score - null.mean())
    return tidy([entry.row(reading, estimate=gain, statistic=as_good, p_value=p)])
