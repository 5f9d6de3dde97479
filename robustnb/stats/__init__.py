"""Statistics for cross-validated models: arrays in, tidy tables out."""

from typing import TYPE_CHECKING

from robustnb.lazy import lazy_names
from robustnb.stats.checks import fold_diagnostics, label_permutation_test, validation_check
from robustnb.stats.classification import (
    binary_metrics,
    confusion_matrix,
    multiclass_metrics,
    predictive_values,
)
from robustnb.stats.corrected import mean_score
from robustnb.stats.curves import (
    calibration_curve,
    decision_curve,
    operating_points,
    precision_recall_curve,
    roc_curve,
)
from robustnb.stats.design import sample_size
from robustnb.stats.methods import MethodComparison, compare_methods
from robustnb.stats.paired_predictions import by_subgroup, compare_predictions
from robustnb.stats.regression import regression_metrics
from robustnb.stats.selections import selection_disagreement, selection_stability
from robustnb.stats.shift import feature_shift
from robustnb.stats.table_one import describe_features
from robustnb.stats.verdicts import ScoreComparison, Verdict, verdict

if TYPE_CHECKING:
    from robustnb.stats.battery import compare_scores

__all__ = [
    "MethodComparison",
    "ScoreComparison",
    "Verdict",
    "binary_metrics",
    "by_subgroup",
    "calibration_curve",
    "compare_methods",
    "compare_predictions",
    "compare_scores",
    "confusion_matrix",
    "decision_curve",
    "describe_features",
    "feature_shift",
    "fold_diagnostics",
    "label_permutation_test",
    "mean_score",
    "multiclass_metrics",
    "operating_points",
    "precision_recall_curve",
    "predictive_values",
    "regression_metrics",
    "roc_curve",
    "sample_size",
    "selection_disagreement",
    "selection_stability",
    "validation_check",
    "verdict",
]


# The battery needs pingouin, which takes seconds to import.
__getattr__, _ = lazy_names(__name__, {"compare_scores": "battery"})
