"""Findings that qualify an analysis's headline, in its report and on its card alike."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from robustnb.core.result import RobustResult

UNUSUAL_SIZE_RATIO = 1.5
#: An AUC or R² from here on is more often a leak than a discovery.
NEAR_PERFECT = 0.999


def typical_size(result: "RobustResult") -> float:
    return float(np.median(result.nested_cv_result.selection_masks.sum(axis=1)))


def size_is_unusual(result: "RobustResult") -> bool:
    """Whether the final panel is far from the size of those that the nested loop scored."""
    size = len(result.selected_features)
    smaller, larger = sorted([size, typical_size(result)])
    return size > 0 and larger >= max(UNUSUAL_SIZE_RATIO * smaller, smaller + 2)


def is_near_perfect(result: "RobustResult") -> bool:
    nested = result.nested_cv_result
    if nested.greater_is_better:
        return nested.mean_score >= NEAR_PERFECT
    return bool(1 - nested.mean_score**2 / nested.y.var() >= NEAR_PERFECT)
