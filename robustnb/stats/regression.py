"""Figures and residual checks for a regression model's held-out predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from robustnb.stats import held_out
from robustnb.stats.calibration import departure_row, last_coefficient, squared_errors
from robustnb.stats.corrected import Mean, too_few
from robustnb.stats.held_out import HeldOut, interval_row, log_interval
from robustnb.stats.inputs import varies, without_rounding_noise
from robustnb.stats.tables import Row, evidence, tidy
from robustnb.words import counted

FEWEST_FOR_RESIDUAL_CHECKS = 20
LARGE_RESIDUAL_SDS = 3


def regression_metrics(
    y: ArrayLike, predictions: ArrayLike, *, groups: ArrayLike | None = None
) -> pd.DataFrame:
    """RMSE, MAE and R² of the pooled predictions, their calibration, and residual checks.

    >>> float(regression_metrics([1, 2, 3, 4], [1.5, 2, 3, 3.5]).estimate[1])
    0.25
    """
    data = held_out.continuous(y, predictions, groups)
    residual = data.y - data.predicted
    return tidy(
        [
            *_errors(data, residual),
            *_calibration(data, residual),
            *_residual_trends(data, residual),
            *_residual_shape(data, residual),
        ]
    )


def _errors(data: HeldOut, residual: np.ndarray) -> Iterator[Row]:
    method = "delta method, log"
    squared = squared_errors(data)
    mse, mae = data.mean(squared), data.mean(np.abs(residual))
    yield interval_row(
        data.entry("rmse", "RMSE", "error", method),
        "The typical error in the target's units, with large errors weighing more.",
        np.sqrt(mse.estimate),
        tuple(np.sqrt(log_interval(mse))),
    )
    reading = "The average error in the target's units."
    entry = data.entry("mae", "MAE", "error", method)
    yield interval_row(entry, reading, mae.estimate, log_interval(mae))

    entry = data.entry("r2", "R²", "error", method)
    if not varies(data.y):
        yield entry.no_answer("the target does not vary")
        return
    deviations = (data.y - data.average(data.y)) ** 2
    total = data.average(deviations)
    unexplained = mse.estimate / total
    influence = data.influence_on_average(squared - unexplained * deviations) / total
    low, high = log_interval(data.estimate(unexplained, influence))
    reading = (
        f"The predictions account for {1 - unexplained:.1%} of the target's variance."
        if unexplained < 1
        else "The predictions do no better than the mean of these rows."
    )
    yield interval_row(entry, reading, 1 - unexplained, (1 - high, 1 - low))


def _highest_term(data: HeldOut, response: np.ndarray, degree: int) -> Mean:
    """The top coefficient of a polynomial in the standardised prediction."""
    design = np.vander(stats.zscore(data.predicted), degree + 1, increasing=True)
    root = np.sqrt(data.weight)
    coefficients = np.linalg.lstsq(design * root[:, None], response * root)[0]
    left = response - design @ coefficients
    left *= np.abs(left).max() > 1e-10 * np.abs(data.y).max()  # an exact fit leaves only rounding
    return last_coefficient(data, design, coefficients[-1], left, np.ones(left.size))


def _distinct_predictions(data: HeldOut) -> int:
    return np.unique(without_rounding_noise(data.predicted)).size if varies(data.predicted) else 1


def _calibration(data: HeldOut, residual: np.ndarray) -> Iterator[Row]:
    entry = data.entry("bias", "Mean residual", "calibration", "observed minus predicted, t")
    low, high = "Predictions are too high.", "Predictions are too low."
    yield departure_row(entry, data.mean(residual), 0, low, high)
    method = "least squares, sandwich interval"
    entry = data.entry("calibration_slope", "Calibration slope", "calibration", method)
    if _distinct_predictions(data) < 2:
        yield entry.no_answer("every row has the same prediction")
        return
    fit, spread = _highest_term(data, data.y, 1), data.predicted.std()
    slope = Mean(fit.estimate / spread, fit.standard_error / spread, fit.df)
    low, high = "Predictions are too extreme.", "Predictions are too close to the mean."
    yield departure_row(entry, slope, 1, low, high)


def _residual_trends(data: HeldOut, residual: np.ndarray) -> Iterator[Row]:
    for key, test, response, degree, method, claim in (
        (
            "residual_spread",
            "Spread of residuals (Glejser)",
            np.abs(residual),
            1,
            "absolute residual on prediction, sandwich t",
            "the size of the errors changes with the prediction",
        ),
        (
            "residual_curvature",
            "Curvature of residuals",
            residual,
            2,
            "residual on squared prediction, sandwich t",
            "the residuals curve with the prediction",
        ),
    ):
        entry = data.entry(key, test, "residuals", method)
        if data.n < FEWEST_FOR_RESIDUAL_CHECKS:
            yield entry.no_answer(too_few(data.n, FEWEST_FOR_RESIDUAL_CHECKS, "row"))
        elif _distinct_predictions(data) <= degree:
            yield entry.no_answer("there are too few distinct predictions")
        elif np.isnan((term := _highest_term(data, response, degree)).standard_error):
            yield entry.no_answer("there are too few groups, or the residuals do not scatter")
        else:
            reading = evidence(term.p_value, claim)
            yield entry.row(reading, statistic=term.statistic, p_value=term.p_value)


def _residual_shape(data: HeldOut, residual: np.ndarray) -> Iterator[Row]:
    per_row = np.bincount(data.row, data.weight * residual)[np.unique(data.row)]
    method = "D'Agostino-Pearson, on each row's mean residual"
    normality = data.entry("residual_normality", "Normality of residuals", "residuals", method)
    large = data.entry("large_residuals", "Large residuals", "residuals", "share of rows")
    if data.n < FEWEST_FOR_RESIDUAL_CHECKS or per_row.std() <= 1e-10 * np.abs(data.y).max():
        why = "the residuals do not vary"
        if data.n < FEWEST_FOR_RESIDUAL_CHECKS:
            why = too_few(data.n, FEWEST_FOR_RESIDUAL_CHECKS, "row")
        yield from (normality.no_answer(why), large.no_answer(why))
        return
    standardised = stats.zscore(per_row)
    if data.grouped:
        yield normality.no_answer("the test needs independent rows, and these are grouped")
    else:
        statistic, p = stats.normaltest(standardised)
        reading = evidence(p, "the residuals depart from a normal distribution")
        yield normality.row(reading, statistic=statistic, p_value=p)
    count = int((np.abs(standardised) > LARGE_RESIDUAL_SDS).sum())
    expected = 2 * stats.norm.sf(LARGE_RESIDUAL_SDS) * data.n
    reading = (
        f"Beyond {LARGE_RESIDUAL_SDS} SD: {counted(count, 'row')}, "
        f"where normal errors would give {expected:.1f}."
    )
    yield large.row(reading, estimate=count / data.n, statistic=count)
