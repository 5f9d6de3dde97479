"""Two models' predictions for the same rows, and one model's by subgroup."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from robustnb.arrays import TASKS
from robustnb.checks import check_choice, check_number
from robustnb.stats import held_out
from robustnb.stats.calibration import NOT_PROBABILITIES, are_probabilities, squared_errors
from robustnb.stats.classification import multiclass_metrics
from robustnb.stats.corrected import Mean, mean_row
from robustnb.stats.held_out import HeldOut
from robustnb.stats.inputs import as_numbers, check_names, check_same_order
from robustnb.stats.ranking import auc_with_influence, delong, weighted_auc_with_influence
from robustnb.stats.tables import Entry, Row, tidy, who_is_better

FAMILY = "paired predictions"
MISSING_SUBGROUP = "(missing)"
Names = tuple[str, str]


def compare_predictions(
    y: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    task: str,
    groups: ArrayLike | None = None,
    cutoff: float | tuple[float, float] | None = None,
    classes: ArrayLike | None = None,
    names: Names = ("A", "B"),
) -> pd.DataFrame:
    """Paired tests on the rows that both models predicted; positive means that ``a`` is better.

    Classifiers get the paired DeLong test, the Brier difference and McNemar's test (binary ones
    at ``cutoff``, one for both or one each). Regression gets the RMSE and MAE differences. These
    take the fitted models as given; ``compare_scores`` also allows for their being refitted.
    """
    check_choice("task", task, TASKS)
    check_same_order(y=y, a=a, b=b, groups=groups)
    names = check_names(names)
    if cutoff is not None and task != "binary":
        raise ValueError(f"cutoff applies only to a binary task; this one is {task}.")
    both = as_numbers(a, "a"), as_numbers(b, "b")
    if both[0].shape != both[1].shape:
        raise ValueError(f"a has shape {both[0].shape} and b has {both[1].shape}; they must match.")
    shared = [np.where(np.isnan(both[0] + both[1]), np.nan, side) for side in both]

    if task == "multiclass":
        labels = held_out.complete_labels(y, "y")
        order, other = (held_out.class_order(labels, side, classes) for side in (a, b))
        if not order.equals(other):
            raise ValueError("a and b have their classes in different column orders.")
        first, second = (held_out.multiclass(y, side, groups, order)[0] for side in shared)
    else:
        read = held_out.binary if task == "binary" else held_out.continuous
        first, second = (read(y, side, groups) for side in shared)
    if task == "regression":
        return tidy(_error_differences(first, second, names))

    rows = [_auc_difference(first, second, names), _brier_difference(first, second, names)]
    if task == "multiclass":
        rows.append(
            _mcnemar(first, *(x.predicted.argmax(axis=1) for x in (first, second)), names=names)
        )
    elif cutoff is not None:
        if np.shape(cutoff) not in ((), (2,)):
            raise ValueError(f"cutoff must be one number, or one for each model; got {cutoff!r}.")
        at_a, at_b = (check_number("cutoff", value) for value in np.broadcast_to(cutoff, 2))
        rows.append(_mcnemar(first, first.predicted > at_a, second.predicted > at_b, names=names))
    return tidy(rows)


def _difference_row(entry: Entry, gain: Mean, names: Names) -> Row:
    if np.isnan(gain.standard_error):
        why = "there are too few rows or groups, or the difference does not vary between them"
        return entry.no_answer(why, estimate=gain.estimate)
    return mean_row(entry, gain, who_is_better(gain.p_value, gain.estimate, names))


def _auc_difference(a: HeldOut, b: HeldOut, names: Names) -> Row:
    entry = a.entry("auc", "AUC difference", FAMILY, "paired DeLong")
    if np.unique(a.y).size < 2:
        return entry.no_answer("this needs rows of at least two classes")
    is_binary = a.predicted.ndim == 1
    measure = auc_with_influence if is_binary else weighted_auc_with_influence
    (auc_a, on_a), (auc_b, on_b) = measure(a), measure(b)
    gain = (auc_a - auc_b, on_a - on_b)
    return _difference_row(entry, delong(a, *gain) if is_binary else a.estimate(*gain), names)


def _brier_difference(a: HeldOut, b: HeldOut, names: Names) -> Row:
    entry = a.entry("brier", "Reduction in Brier score", FAMILY, "paired t")
    if not (are_probabilities(a) and are_probabilities(b)):
        return entry.no_answer(NOT_PROBABILITIES)
    return _difference_row(entry, a.mean(squared_errors(b) - squared_errors(a)), names)


def _mcnemar(data: HeldOut, a: np.ndarray, b: np.ndarray, *, names: Names) -> Row:
    """McNemar's test on cluster totals, which for single rows is the usual corrected statistic."""
    entry = data.entry("mcnemar", "McNemar", FAMILY, "continuity-corrected chi-squared")
    gain = (a == data.y).astype(float) - (b == data.y)
    totals = data.by_cluster(data.weight * gain).round(9)
    accuracy = data.mean(gain)
    if not totals.any() or data.n_clusters < 2:
        why = "this needs at least two rows or groups"
        if not totals.any():
            why = "neither model is right more often on any row or group"
        return entry.no_answer(why, estimate=accuracy.estimate)
    statistic = max(abs(totals.sum()) - 1, 0) ** 2 / (totals @ totals)
    p = stats.chi2.sf(statistic, 1)
    reading = f"{who_is_better(p, accuracy.estimate, names)} The estimate is the gain in accuracy."
    ci = tuple(np.clip(accuracy.interval(), -1, 1))
    return entry.row(reading, estimate=accuracy.estimate, ci=ci, statistic=statistic, p_value=p)


def _error_differences(a: HeldOut, b: HeldOut, names: Names) -> Iterator[Row]:
    squared = [squared_errors(side) for side in (a, b)]
    rmse_a, rmse_b = (np.sqrt(a.average(errors)) for errors in squared)
    on_a, on_b = (
        a.influence_on_average(errors) / (2 * rmse or 1)
        for errors, rmse in zip(squared, (rmse_a, rmse_b), strict=True)
    )
    entry = a.entry("rmse", "Reduction in RMSE", FAMILY, "paired t, delta method")
    yield _difference_row(entry, a.estimate(rmse_b - rmse_a, on_b - on_a), names)
    entry = a.entry("mae", "Reduction in MAE", FAMILY, "paired t")
    yield _difference_row(entry, a.mean(np.sqrt(squared[1]) - np.sqrt(squared[0])), names)


def by_subgroup(
    function: Callable[..., pd.DataFrame],
    y: ArrayLike,
    predictions: ArrayLike,
    subgroups: ArrayLike,
    **options: Any,
) -> pd.DataFrame:
    """Run any function of ``(y, predictions)`` within each subgroup, and stack the tables.

    ``options``, such as ``groups`` and ``cutoff``, go to the function; for ``compare_predictions``
    give the second model as ``b=``. Subgroups with no prediction at all are left out.
    """
    check_same_order(
        y=y, predictions=predictions, subgroups=subgroups, groups=options.get("groups")
    )
    n_rows = held_out.as_labels(y, "y").size
    codes, levels = pd.factorize(held_out.as_labels(subgroups, "subgroups", n_rows), sort=True)
    values = as_numbers(predictions, "predictions")
    per_class = function is multiclass_metrics or values.shape[-1:] != (n_rows,)
    held_out.by_repeat(values, n_rows, per_class)
    tables = []
    for code, level in [*enumerate(levels), (-1, MISSING_SUBGROUP)]:
        # Hiding the other rows' predictions keeps y, groups and the class order whole.
        inside = (codes == code)[:, None] if per_class else codes == code
        masked = np.where(inside, values, np.nan)
        if np.isnan(masked).all():
            continue
        if isinstance(predictions, pd.DataFrame):
            table = function(y, pd.DataFrame(masked, columns=predictions.columns), **options)
        else:
            table = function(y, masked, **options)
        tables.append(table.assign(subgroup=str(level)))
    if not tables:
        raise ValueError("Every prediction is missing.")
    return pd.concat(tables, ignore_index=True)
