"""The numbers behind ROC, precision-recall, calibration and decision curves."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from robustnb.auc import score_levels
from robustnb.checks import check_count, check_share
from robustnb.stats import held_out
from robustnb.stats.calibration import NOT_PROBABILITIES, are_probabilities
from robustnb.stats.classification import predictive_values
from robustnb.stats.held_out import HeldOut
from robustnb.stats.inputs import as_scores
from robustnb.stats.ranking import has_both_classes

MAX_DEFAULT_CUTOFFS = 201


def _points(data: HeldOut, cutoffs: np.ndarray, prevalence: float | None = None) -> pd.DataFrame:
    scores, _, positive, negative = score_levels(data.y, data.predicted, data.weight)
    at_or_below = np.searchsorted(scores, cutoffs, side="right")
    missed, cleared = (np.r_[0, side.cumsum()].round(6) for side in (positive, negative))
    fn, tn = missed[at_or_below], cleared[at_or_below]
    points = pd.DataFrame(
        {"cutoff": cutoffs, "tp": missed[-1] - fn, "fp": cleared[-1] - tn, "tn": tn, "fn": fn}
    )
    points["sensitivity"] = points["tp"] / missed[-1]
    points["specificity"] = points["tn"] / cleared[-1]
    if prevalence is None:
        points["ppv"] = points["tp"] / (points["tp"] + points["fp"])
        points["npv"] = points["tn"] / (points["tn"] + points["fn"])
    else:
        points["ppv"], points["npv"] = predictive_values(
            points["sensitivity"], points["specificity"], check_share("prevalence", prevalence)
        )
    return points


def _every_cutoff(data: HeldOut) -> np.ndarray:
    scores = np.unique(data.predicted)
    return np.r_[np.nextafter(scores[0], -np.inf), scores]


def operating_points(
    y: ArrayLike,
    predictions: ArrayLike,
    *,
    cutoffs: ArrayLike | None = None,
    prevalence: float | None = None,
) -> pd.DataFrame:
    """Counts and rates when rows above each cutoff are called positive.

    By default there are up to 201 cutoffs, from calling every row positive to calling none.
    """
    data = held_out.binary(y, predictions)
    if cutoffs is None:
        every = _every_cutoff(data)
        cutoffs = np.unique(every[np.linspace(0, every.size - 1, MAX_DEFAULT_CUTOFFS).astype(int)])
    return _points(data, as_scores(cutoffs, "cutoffs"), prevalence)


def roc_curve(y: ArrayLike, predictions: ArrayLike) -> pd.DataFrame:
    """The corners of the ROC curve, from (0, 0) to (1, 1). A rate is NaN if its class is absent."""
    data = held_out.binary(y, predictions)
    points = _points(data, _every_cutoff(data)[::-1])
    points["false_positive_rate"] = 1 - points["specificity"]
    counts = points[["tp", "fp"]]
    on_a_straight = (counts.shift(1) == counts.shift(-1)).any(axis=1)
    corners = points.loc[~on_a_straight, ["cutoff", "false_positive_rate", "sensitivity"]]
    return corners.reset_index(drop=True)


def precision_recall_curve(y: ArrayLike, predictions: ArrayLike) -> pd.DataFrame:
    """Precision at each rise in recall. Draw it as steps: each precision holds up to its recall."""
    data = held_out.binary(y, predictions)
    points = _points(data, _every_cutoff(data)[::-1])
    rises = points.loc[points["tp"].diff() > 0, ["cutoff", "sensitivity", "ppv"]]
    return rises.set_axis(["cutoff", "recall", "precision"], axis=1).reset_index(drop=True)


def _risks(y: ArrayLike, predictions: ArrayLike, groups: ArrayLike | None) -> HeldOut:
    data = held_out.binary(y, predictions, groups)
    if not are_probabilities(data):
        raise ValueError(f"There is no such curve: {NOT_PROBABILITIES}.")
    return data


def calibration_curve(
    y: ArrayLike, predictions: ArrayLike, *, groups: ArrayLike | None = None, n_bins: int = 10
) -> pd.DataFrame:
    """The observed share of positives, with its interval, in equally filled bins of risk."""
    data = _risks(y, predictions, groups)
    _, level, positive, negative = score_levels(data.y, data.predicted, data.weight)
    size = positive + negative
    position = (size.cumsum() - size / 2) / size.sum()
    bins = (position.round(9) * check_count("n_bins", n_bins)).astype(int)[level]
    rows = []
    for part in (data.where(bins == index) for index in np.unique(bins)):
        share, (low, high) = part.proportion(part.y)
        rows.append((part.average(part.predicted), share, low, high, part.weight.sum().round(6)))
    return pd.DataFrame(rows, columns=["predicted", "observed", "ci_low", "ci_high", "n"])


def decision_curve(
    y: ArrayLike,
    predictions: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    thresholds: ArrayLike | None = None,
    prevalence: float | None = None,
) -> pd.DataFrame:
    """Net benefit of acting on risks above each threshold (Vickers and Elkin, 2006).

    Give ``prevalence`` when the sample's own is not the population's, as in a case-control study;
    the predictions must then be risks for that population.
    """
    data = _risks(y, predictions, groups)
    grid = np.arange(1, 100) / 100 if thresholds is None else as_scores(thresholds, "thresholds")
    share = data.average(data.y) if prevalence is None else check_share("prevalence", prevalence)
    if prevalence is not None and not has_both_classes(data):
        raise ValueError("A decision curve at a given prevalence needs rows of both classes.")
    rows = []
    for threshold in grid:
        harm = check_share("thresholds", float(threshold)) / (1 - threshold)
        gain = (data.predicted > threshold) * np.where(data.y, 1, -harm)
        if prevalence is None:
            benefit = data.mean(gain)
        else:
            value, influence = 0.0, np.zeros(gain.size)
            for side, weight in ((data.y, share), (~data.y, 1 - share)):
                part = data.where(side)
                value += weight * part.average(gain[side])
                influence[side] = weight * part.influence_on_average(gain[side])
            benefit = data.estimate(value, influence)
        treat_all = share - (1 - share) * harm
        rows.append((threshold, benefit.estimate, *benefit.interval(), treat_all, 0.0))
    columns = ["threshold", "net_benefit", "ci_low", "ci_high", "treat_all", "treat_none"]
    return pd.DataFrame(rows, columns=columns)
