"""The area under the ROC curve, and each row's part in it (DeLong et al. 1988)."""

import numpy as np

from robustnb.arrays import Bools, Floats, Ints


def score_levels(
    is_case: Bools, scores: Floats, weights: Floats | float = 1.0
) -> tuple[Floats, Ints, np.ndarray, np.ndarray]:
    """The distinct scores, each row's level, and the weight of cases and of others per level."""
    distinct, level = np.unique(scores, return_inverse=True)
    cases, others = (
        np.bincount(level, weights * side, distinct.size) for side in (is_case, ~is_case)
    )
    return distinct, level, cases, others


def auc_and_placements(
    is_case: Bools, scores: Floats, weights: Floats | float = 1.0
) -> tuple[float, Floats]:
    """A row's placement is the share of the other class that it is ranked rightly against.

    A tie counts half. The placements of either class average to the AUC.
    """
    distinct, level, cases, others = score_levels(is_case, scores, weights)
    beaten, beating = others.cumsum() - others / 2, cases.sum() - cases.cumsum() + cases / 2
    # Dividing last keeps equal counts of pairs exactly equal.
    area = min(cases @ beaten / (cases.sum() * others.sum()), 1.0)
    placements = np.where(is_case, beaten[level] / others.sum(), beating[level] / cases.sum())
    return np.nan if np.isnan(distinct[-1]) else float(area), placements


def auc(is_case: Bools, scores: Floats, weights: Floats | float = 1.0) -> float:
    """NaN if any score is."""
    return auc_and_placements(is_case, scores, weights)[0]
