"""The record of one analysis. Every number and claim in a report is read from it."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from robustnb.arrays import Floats, Ints, Task
from robustnb.checks import check_count, check_share
from robustnb.core import tables
from robustnb.core.cutoff import CutoffResult
from robustnb.core.importance import PermutationImportance, ShapExport, shuffling_losses
from robustnb.core.model import Model
from robustnb.core.nested import NestedCVResult
from robustnb.core.profile import TrainingProfile
from robustnb.core.settings import Settings
from robustnb.core.validation import ValidationResult, labelled_rows, performance, validate
from robustnb.data.audit import Audit
from robustnb.data.columns import conform
from robustnb.data.encoding import Preprocessor
from robustnb.data.target import Target
from robustnb.display import Displayed
from robustnb.learners.base import LearnerInfo, Params
from robustnb.learners.scoring import score
from robustnb.provenance import Provenance
from robustnb.selection.result import Selection
from robustnb.words import counted, listed

if TYPE_CHECKING:
    from robustnb.stats import ScoreComparison


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class RobustResult(Displayed):
    """What ``RobustModelMaker.fit`` found, and how.

    ``stability_result`` is the final selection, made on all rows by whichever selector ran.
    ``rows`` are the analysed rows' positions in the user's table, and ``n_parameters`` counts the
    encoded candidate columns. ``importances`` and ``coefficients`` describe the final model, and
    ``feature_summary`` its features. ``null_scores`` are mean nested scores with shuffled targets.
    ``model`` is None only in a loaded result whose model could not be restored.
    """

    settings: Settings
    learner: LearnerInfo
    audit: Audit
    provenance: Provenance
    rows: Ints
    n_parameters: int
    nested_cv_result: NestedCVResult
    stability_result: Selection
    best_params: Params
    model: Model | None
    coefficients: pd.DataFrame | None
    importances: pd.DataFrame
    profile: TrainingProfile
    feature_summary: pd.DataFrame | None
    cutoff_result: CutoffResult | None
    baseline_result: NestedCVResult | None
    comparison: "ScoreComparison | None"
    null_scores: Floats
    n_unconverged: int
    validation_result: ValidationResult | None = None

    @property
    def target(self) -> Target:
        return self.nested_cv_result.target

    @property
    def task_type(self) -> Task:
        return self.target.task

    @property
    def feature_names(self) -> np.ndarray:
        """The candidates: the user's columns, less those that the audit kept out."""
        return np.array(self.stability_result.features, dtype=object)

    @property
    def selected_features(self) -> np.ndarray:
        return self.stability_result.selected_features

    @property
    def classes(self) -> np.ndarray:
        """The labels in sorted order, which is the order of ``predict_proba``'s columns."""
        return self.target.decode(self._class_order)

    @property
    def robust_model(self) -> Any:
        """The final estimator, before any calibration. It reads ``preprocessor``'s output."""
        return self._model.estimator

    @property
    def preprocessor(self) -> Preprocessor:
        return self._model.preprocessor

    def predict(self, X: Any, *, cutoff: float | None = None) -> np.ndarray:
        """Values or labels. A binary model says positive above its cutoff, or above this one."""
        if cutoff is not None:
            check_share("cutoff", cutoff, zero=True, one=True)
            if self.task_type != "binary":
                raise ValueError(f"cutoff applies to binary models; this is {self.task_type}.")
        elif self.cutoff_result is not None:
            cutoff = self.cutoff_result.cutoff_median
        predictions = self._model.predict(self._conform(X))
        if self.task_type == "regression":
            return predictions
        codes = predictions.argmax(axis=1) if cutoff is None else predictions[:, 1] > cutoff
        return self.target.decode(codes.astype(np.intp))

    def predict_proba(self, X: Any) -> Floats:
        """One column of probabilities per label in ``classes``."""
        if self.task_type == "regression":
            raise ValueError("A regression model has no probabilities; use predict.")
        return self._model.predict(self._conform(X))[:, self._class_order]

    def score(self, X: Any, y: Any) -> float:
        """AUC, weighted one-vs-rest AUC or negative RMSE on these rows."""
        table, encoded, _ = self._labelled(X, y, None)
        return float(score(encoded, self._model.predict(table), self.task_type))

    def evaluate_verification(self, X: Any, y: Any, groups: Any = None) -> ValidationResult:
        """Score the final model on new rows, and read that against the nested estimate."""
        table, encoded, units = self._labelled(X, y, groups)
        validation = validate(
            self._model,
            self.nested_cv_result,
            self.cutoff_result,
            self.profile,
            table,
            encoded,
            units,
        )
        return replace(validation, n_missing_target=len(X) - len(table))

    def with_validation(self, X: Any, y: Any, groups: Any = None) -> "RobustResult":
        """A copy whose texts and reports include this validation set."""
        return replace(self, validation_result=self.evaluate_verification(X, y, groups))

    def permutation_importance(
        self, X: Any, y: Any, *, n_repeats: int = 20, random_state: int | None = 0
    ) -> PermutationImportance:
        """How much the score on these rows, ideally new ones, relies on each selected feature."""
        check_count("n_repeats", n_repeats, 2)
        table, encoded, _ = self._labelled(X, y, None)
        rng = np.random.default_rng(random_state)
        losses = shuffling_losses(self._model, table, encoded, n_repeats, rng)
        return PermutationImportance(tuple(table.columns), self.nested_cv_result.metric, losses)

    def export_shap_ready(self, X: Any) -> ShapExport:
        """The final estimator and ``X`` as it reads it, with named columns."""
        encoded = self._model.encode(self._conform(X))
        names = self.preprocessor.get_feature_names_out()
        index = X.index if isinstance(X, pd.DataFrame) else None
        return ShapExport(self.robust_model, pd.DataFrame(encoded, index=index, columns=names))

    def performance(self) -> pd.DataFrame:
        """Metrics of the pooled out-of-fold predictions, with intervals."""
        nested = self.nested_cv_result
        return performance(self.target, nested.y, nested.predictions_by_repeat, nested.groups)

    def diagnostics(self) -> pd.DataFrame:
        """Sample size, fold checks, selection stability and any label-permutation test."""
        return tables.diagnostics(self.nested_cv_result, self.n_parameters, self.null_scores)

    def summary(self) -> pd.DataFrame:
        """The headline figures, one per row."""
        return tables.headlines(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of the analysis, by name. Only "predictions" has one line per data row."""
        return tables.all_tables(self)

    @property
    def _model(self) -> Model:
        if self.model is None:
            raise ValueError(
                "This result's model could not be restored; to predict with it, install "
                f"scikit-learn {self.provenance.versions['scikit-learn']} and load it again."
            )
        return self.model

    @property
    def _class_order(self) -> Ints:
        labels = self.target.classes
        has_text = any(isinstance(label, str) for label in labels)
        return np.argsort(np.array(labels, dtype=str if has_text else None))

    def _conform(self, X: Any) -> pd.DataFrame:
        encoding = self.preprocessor
        table = conform(
            X, encoding.features_, encoding.categories_, all_features=self.audit.input_features
        )
        for name, known in encoding.categories_.items():
            unseen = table[name][table[name].notna() & ~table[name].isin(known)]
            if len(unseen):
                warnings.warn(
                    f"In {counted(len(unseen), 'row')}, column {name!r} has a category that the "
                    f"model never saw ({listed(unseen.unique(), 3)}), which is taken for the "
                    f"commonest one. The model knows {listed(known, 8)}.",
                    stacklevel=3,
                )
        return table

    def _labelled(
        self, X: Any, y: Any, groups: Any
    ) -> tuple[pd.DataFrame, np.ndarray, Ints | None]:
        X, encoded, units = labelled_rows(self.target, X, y, groups)
        return self._conform(X), encoded, units
