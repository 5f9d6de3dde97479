"""How well scores rank positive rows above negative ones: AUC and average precision."""

import numpy as np

from robustnb.auc import auc_and_placements, score_levels
from robustnb.stats.corrected import Mean
from robustnb.stats.held_out import HeldOut, interval_row, logit_interval
from robustnb.stats.tables import Row

FAMILY = "discrimination"
ONE_CLASS = "this needs rows of both classes"


def has_both_classes(data: HeldOut) -> bool:
    return bool(data.y.any() and not data.y.all())


def _clusters_per_class(data: HeldOut) -> tuple[int, int]:
    return data.where(data.y).n_clusters, data.where(~data.y).n_clusters


def auc_with_influence(data: HeldOut) -> tuple[float, np.ndarray]:
    """DeLong et al. (1988), in Obuchowski's (1997) form for clustered rows."""
    auc, placement = auc_and_placements(data.y, data.predicted, data.weight)
    scale = [
        np.sqrt(clusters / max(clusters - 1, 1)) / data.weight[side].sum()
        for clusters, side in zip(_clusters_per_class(data), (data.y, ~data.y), strict=True)
    ]
    return auc, data.weight * (placement - auc) * np.where(data.y, *scale)


def delong(data: HeldOut, estimate: float, influence: np.ndarray) -> Mean:
    """Normal for independent rows; with groups, t on the groups of the rarer class."""
    fewest = min(_clusters_per_class(data))
    error = float(np.sqrt((data.by_cluster(influence) ** 2).sum()))
    usable = fewest > 1 and error > 1e-12
    return Mean(estimate, error if usable else np.nan, fewest - 1 if data.grouped else np.inf)


def auc_row(data: HeldOut) -> Row:
    entry = data.entry("auc", "AUC", FAMILY, "DeLong")
    if not has_both_classes(data):
        return entry.no_answer(ONE_CLASS)
    auc = delong(data, *auc_with_influence(data))
    reading = (
        f"A positive row outranks a negative one {auc.estimate:.1%} of the time; chance is 50%."
    )
    return interval_row(entry, reading, auc.estimate, tuple(np.clip(auc.interval(), 0, 1)))


def weighted_auc_with_influence(data: HeldOut) -> tuple[float, np.ndarray]:
    """The one-against-rest AUCs, weighted by the share of each class that is present."""
    own_class_auc, influence = np.zeros(data.y.size), np.zeros(data.y.size)
    for code in np.unique(data.y):
        versus_rest = data.one_against_rest(code)
        auc, on_auc = auc_with_influence(versus_rest)
        own_class_auc[versus_rest.y] = auc
        influence += data.average(versus_rest.y) * on_auc
    return data.average(own_class_auc), influence + data.influence_on_average(own_class_auc)


def average_precision_row(data: HeldOut) -> Row:
    entry = data.entry("average_precision", "Average precision", FAMILY, "delta method, log odds")
    if not has_both_classes(data):
        return entry.no_answer(ONE_CLASS)
    _, level, positive, negative = score_levels(data.y, data.predicted, data.weight)
    called = (positive + negative)[::-1].cumsum()[::-1]
    precision = positive[::-1].cumsum()[::-1] / called
    estimate = float(min(positive @ precision / positive.sum(), 1))
    # An entry adds its own precision, if positive, and alters that of every positive below it.
    as_hit = (positive / called).cumsum() + precision - estimate
    as_call = (positive * precision / called).cumsum()
    influence = data.weight * (data.y * as_hit[level] - as_call[level]) / positive.sum()
    error = delong(data, estimate, influence).standard_error
    ci = logit_interval(Mean(estimate, error, min(_clusters_per_class(data)) - 1))
    reading = (
        f"The mean precision over recalls; chance is the prevalence, {data.average(data.y):.1%}."
    )
    return interval_row(entry, reading, estimate, ci)
