"""Figures for a classifier's held-out predictions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from robustnb.checks import check_number, check_share
from robustnb.stats import held_out
from robustnb.stats.calibration import brier_row, calibration_rows
from robustnb.stats.held_out import HeldOut, interval_row, logit_interval
from robustnb.stats.inputs import as_numbers
from robustnb.stats.ranking import (
    ONE_CLASS,
    auc_row,
    average_precision_row,
    has_both_classes,
    weighted_auc_with_influence,
)
from robustnb.stats.tables import Interval, Row, tidy

FAMILY = "classification"
Share = tuple[float, Interval]


def _share_row(data: HeldOut, hits: np.ndarray, key: str, test: str, of: str, that: str) -> Row:
    entry = data.entry(key, test, FAMILY, "Wilson")
    if hits.size == 0:
        return entry.no_answer(f"there are no {of}")
    share, ci = data.proportion(hits)
    return interval_row(entry, f"{share:.1%} of {of} {that}.", share, ci)


def _rates(data: HeldOut, called: np.ndarray) -> list[Row]:
    right = called == data.y
    return [
        _share_row(data.where(among), right[among], key, test, of, that)
        for key, test, among, of, that in (
            ("sensitivity", "Sensitivity", data.y, "positive rows", "are found"),
            ("specificity", "Specificity", ~data.y, "negative rows", "are cleared"),
            ("ppv", "PPV", called, "positive calls", "are right"),
            ("npv", "NPV", ~called, "negative calls", "are right"),
        )
    ]


def _accuracy_row(data: HeldOut, called: np.ndarray) -> Row:
    return _share_row(data, called == data.y, "accuracy", "Accuracy", "rows", "are called rightly")


def predictive_values(
    sensitivity: ArrayLike, specificity: ArrayLike, prevalence: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """PPV and NPV by Bayes' rule. The arguments broadcast; a call that is never made gives NaN."""
    named = {"sensitivity": sensitivity, "specificity": specificity, "prevalence": prevalence}
    found, cleared, share = arrays = [as_numbers(value, name) for name, value in named.items()]
    for name, array in zip(named, arrays, strict=True):
        if ((array < 0) | (array > 1)).any():
            raise ValueError(f"{name} must be between 0 and 1.")
    with np.errstate(invalid="ignore"):
        ppv = found * share / (found * share + (1 - cleared) * (1 - share))
        npv = cleared * (1 - share) / (cleared * (1 - share) + (1 - found) * share)
    return ppv, npv


def _ratio_floor(top: Share, bottom: Share) -> float:
    """The lower limit of a ratio of shares, from their own limits (Donner and Zou, 2012)."""
    (p, (low, _)), (q, (_, high)) = top, bottom
    if low == 0:
        return 0.0
    inner = low * (2 * p - low)
    return inner / (p * q + np.sqrt(max((p * q) ** 2 - inner * high * (2 * q - high), 0)))


def _rates_at_prevalence(data: HeldOut, called: np.ndarray, prevalence: float) -> Iterator[Row]:
    for key, side, word, prior in (
        ("ppv", True, "positive", prevalence),
        ("npv", False, "negative", 1 - prevalence),
    ):
        method = f"Bayes' rule at {100 * prevalence:g}% prevalence, MOVER interval"
        entry = data.entry(key, key.upper(), FAMILY, method)
        if not has_both_classes(data) or not (called == side).any():
            why = f"there are no {word} calls" if has_both_classes(data) else ONE_CLASS
            yield entry.no_answer(why)
            continue
        right, wrong = (
            data.where(among).proportion(called[among] == side)
            for among in (data.y == side, data.y != side)
        )
        odds = prior / (1 - prior)
        estimate = odds * right[0] / (odds * right[0] + wrong[0])
        least = odds * _ratio_floor(right, wrong)
        ci = (least / (1 + least), odds / (odds + _ratio_floor(wrong, right)))
        if np.isnan([*right[1], *wrong[1]]).any():
            ci = (np.nan, np.nan)
        reading = f"At {100 * prevalence:g}% prevalence, {estimate:.1%} of {word} calls are right."
        yield interval_row(entry, reading, estimate, ci)


def binary_metrics(
    y: ArrayLike,
    predictions: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cutoff: float | None = None,
    prevalence: float | None = None,
) -> pd.DataFrame:
    """Discrimination and calibration and, given a ``cutoff``, the rates above and below it.

    ``y`` is 0 or 1, and a row is called positive when its prediction exceeds the cutoff. PPV and
    NPV are for ``prevalence``, by default that of the sample. Intervals take the cutoff as fixed.

    >>> float(binary_metrics([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).estimate[0])
    0.75
    """
    data = held_out.binary(y, predictions, groups)
    if prevalence is not None and cutoff is None:
        raise ValueError("prevalence applies to PPV and NPV, which need a cutoff.")
    mean = data.mean(data.predicted)
    mean_entry = data.entry("mean_prediction", "Mean prediction", "calibration", "t interval")
    rows = [
        auc_row(data),
        average_precision_row(data),
        brier_row(data),
        *calibration_rows(data),
        interval_row(
            mean_entry, "Ideally equal to the prevalence.", mean.estimate, mean.interval()
        ),
        _share_row(data, data.y, "prevalence", "Prevalence", "rows", "are positive"),
    ]
    if cutoff is not None:
        called = data.predicted > check_number("cutoff", cutoff)
        rates = _rates(data, called)
        if prevalence is not None:
            rates[2:] = _rates_at_prevalence(data, called, check_share("prevalence", prevalence))
        rows += [*rates, _accuracy_row(data, called)]
    return tidy(rows)


def multiclass_metrics(
    y: ArrayLike,
    predictions: ArrayLike,
    *,
    classes: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """Overall figures, then each class against the rest; a row is called its likeliest class.

    ``classes`` names the last axis of ``predictions``; by default it is the sorted labels.
    """
    data, names = held_out.multiclass(y, predictions, groups, classes)
    called = data.predicted.argmax(axis=1)
    overall = [_weighted_auc_row(data), _accuracy_row(data, called), brier_row(data)]
    rows = [row | {"class": ""} for row in overall]
    for code, name in enumerate(names):
        versus_rest = data.one_against_rest(code)
        own = [auc_row(versus_rest), *_rates(versus_rest, called == code)[:3]]
        rows += [row | {"class": name} for row in own]
    return tidy(rows)


def _weighted_auc_row(data: HeldOut) -> Row:
    test = "Weighted one-vs-rest AUC"
    entry = data.entry("weighted_auc", test, "discrimination", "DeLong, log odds")
    if np.unique(data.y).size < 2:
        return entry.no_answer("this needs rows of at least two classes")
    auc = data.estimate(*weighted_auc_with_influence(data))
    reading = "Each class's AUC against the rest, weighted by its size; chance is 0.5."
    return interval_row(entry, reading, auc.estimate, logit_interval(auc))


def confusion_matrix(
    y: ArrayLike,
    predictions: ArrayLike,
    *,
    cutoff: float | None = None,
    classes: ArrayLike | None = None,
) -> pd.DataFrame:
    """One row per cell. With a ``cutoff`` the task is binary, and ``classes`` names 0 and 1.

    Each row of data counts once, so with repeats the counts are averages.
    """
    if cutoff is not None:
        data = held_out.binary(y, predictions)
        data = replace(data, predicted=data.predicted > check_number("cutoff", cutoff))
        sides = ["negative", "positive"] if classes is None else classes
        names = [str(name) for name in held_out.as_labels(sides, "classes", 2)]
    elif np.shape(predictions)[-1:] == np.shape(y) and np.ndim(predictions) == 1:
        raise ValueError("Give a cutoff, or one column of predictions per class.")
    else:
        data, names = held_out.multiclass(y, predictions, None, classes)
        data = replace(data, predicted=data.predicted.argmax(axis=1))
    k = len(names)
    counts = np.bincount(data.y * k + data.predicted, data.weight, k * k).round(9)
    cells = pd.DataFrame(
        {"observed": np.repeat(names, k), "predicted": np.tile(names, k), "count": counts}
    )
    return cells.assign(share=cells["count"] / np.repeat(counts.reshape(k, k).sum(axis=1), k))
