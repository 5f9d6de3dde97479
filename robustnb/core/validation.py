"""The final model's performance on rows that took no part in building it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from robustnb import stats
from robustnb.arrays import Floats, Ints
from robustnb.core.cutoff import CutoffResult
from robustnb.core.model import Model, as_reported
from robustnb.core.nested import NestedCVResult
from robustnb.core.profile import TrainingProfile
from robustnb.data.cells import as_text, label_key
from robustnb.data.cohort import Cohort
from robustnb.data.columns import conform
from robustnb.data.pairing import paired
from robustnb.data.target import Target
from robustnb.display import Displayed
from robustnb.learners.scoring import score
from robustnb.words import listed


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ValidationResult(Displayed):
    """A validation set's scores, read against the nested estimate.

    ``score`` is an AUC or a positive RMSE. ``table`` has the metrics with their intervals,
    ``check`` the reading against the fold scores, and ``shift`` the features that moved.
    ``n_seen`` rows equal a training row; if there are any, the set is not fully independent.
    """

    target: Target
    metric: str
    score: float
    y: np.ndarray
    groups: Ints | None
    predictions: Floats
    table: pd.DataFrame
    check: pd.DataFrame
    shift: pd.DataFrame
    n_seen: int
    n_missing_target: int = 0

    @property
    def metrics(self) -> dict[str, float]:
        """The overall estimates by name."""
        overall = self.table[self.table["class"] == ""] if "class" in self.table else self.table
        return dict(zip(overall["key"], overall["estimate"].tolist(), strict=True))


def performance(
    target: Target, y: np.ndarray, predictions: Floats, groups: Ints | None, **options: Any
) -> pd.DataFrame:
    """The metrics table for this kind of target. ``options`` apply to binary targets."""
    if target.task == "binary":
        return stats.binary_metrics(y, predictions, groups=groups, **options)
    if target.task == "regression":
        return stats.regression_metrics(y, predictions, groups=groups)
    labels = target.decode(y)
    return stats.multiclass_metrics(labels, predictions, classes=target.classes, groups=groups)


def labelled_rows(
    target: Target, X: Any, y: Any, groups: Any
) -> tuple[Any, np.ndarray, Ints | None]:
    """New rows paired with their encoded target and their groups, ready to be scored."""
    pairs = paired(X, y, groups)
    encoded = target.encode(pairs.y)
    if len(np.unique(encoded)) < 2:
        raise ValueError(
            f"The new rows cannot be scored: {target.name!r} takes only one value in them."
        )
    return pairs.X, encoded, pairs.groups


def check_validation_set(cohort: Cohort, X: Any, y: Any, groups: Any) -> None:
    """Refuse before the long work rows that cannot be scored, or that share its groups."""
    if X is None or y is None:
        raise ValueError("Validation needs both X_validation and y_validation.")
    table, _, _ = labelled_rows(cohort.target, X, y, groups)
    categorical = cohort.X.select_dtypes("category").columns
    conform(table, list(cohort.X.columns), categorical, all_features=cohort.audit.input_features)
    if (labels := paired(X, y, groups).groups) is None:
        return
    if shared := [
        as_text(name) for name in labels.unique() if label_key(name) in cohort.group_keys
    ]:
        raise ValueError(
            f"The validation set shares the group{'s' * (len(shared) > 1)} {listed(shared, 3)} "
            "with the training data, which would flatter its score. Keep each group in one set "
            "or, if only the labels coincide, relabel the validation set's groups."
        )


def validate(
    model: Model,
    nested: NestedCVResult,
    cutoff: CutoffResult | None,
    profile: TrainingProfile,
    table: pd.DataFrame,
    y: np.ndarray,
    groups: Ints | None,
) -> ValidationResult:
    predictions = model.predict(table)
    reported = as_reported(predictions, model.task)
    achieved = abs(float(score(y, predictions, model.task)))
    threshold = cutoff.cutoff_median if cutoff else None
    return ValidationResult(
        target=nested.target,
        metric=nested.metric,
        score=achieved,
        y=y,
        groups=groups,
        predictions=reported,
        table=performance(nested.target, y, reported, groups, cutoff=threshold),
        check=stats.validation_check(
            achieved,
            nested.reported_scores,
            greater_is_better=nested.greater_is_better,
            metric=nested.metric,
        ),
        shift=stats.feature_shift(
            profile.marginals, table, groups_train=nested.groups, groups_new=groups
        ),
        n_seen=profile.count_seen(table, y),
    )
