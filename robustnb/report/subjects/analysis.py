"""The facts of one analysis, as its templates need them."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from robustnb import stats
from robustnb.core.result import RobustResult
from robustnb.report import cautions, formatting
from robustnb.report.subjects.base import Scale, Subject
from robustnb.report.subjects.cohort import CohortFacts
from robustnb.report.subjects.equation import Equation
from robustnb.report.templating import keyed, rows
from robustnb.selection.result import StabilityResult

Row = dict[str, Any]
CHANCE_AUC = 0.5
MOST_CUTOFF_DECIMALS = 8


class Analysis(Subject):
    folder = "analysis"
    topics = (
        "answers",
        "data",
        "selection",
        "performance",
        "comparison",
        "cutoff",
        "model",
        "validation",
        "limitations",
    )
    result: RobustResult

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = self.result.tables()
        if self.equation:
            fills = np.tile([np.nan, *self.equation.fills], len(self.equation.outcomes))
            tables["coefficients"] = tables["coefficients"].assign(if_missing=fills)
            if self.equation.curves is not None:
                tables["calibration_curve"] = self.equation.curves
        return tables

    @cached_property
    def cohort(self) -> CohortFacts:
        return CohortFacts(self.result.audit, self.result)

    @cached_property
    def equation(self) -> Equation | None:
        return None if self.result.coefficients is None else Equation(self.result)

    @cached_property
    def score(self) -> float:
        return float(self.result.nested_cv_result.reported_scores.mean())

    @cached_property
    def interval(self) -> tuple[float, float]:
        return self.result.nested_cv_result.score_interval

    @cached_property
    def scale(self) -> Scale:
        unit = self.unit if self.result.task_type == "regression" else ""
        return Scale(self.result.nested_cv_result.metric, self.score, unit)

    @cached_property
    def performance(self) -> pd.DataFrame:
        return self.result.performance()

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        return self.result.diagnostics()

    @cached_property
    def beats_chance(self) -> bool:
        """Whether the interval excludes an AUC of 0.5, or an R² of 0."""
        if self.result.task_type != "regression":
            return self.score > CHANCE_AUC and not self.interval[0] <= CHANCE_AUC
        explained = keyed(self.performance)["r2"]
        return bool(explained["estimate"] > 0 and not explained["ci_low"] <= 0)

    @property
    def selects(self) -> bool:
        """False if every feature was kept by design."""
        return self.result.stability_result.method != "none"

    @property
    def by_frequency(self) -> bool:
        return isinstance(self.result.stability_result, StabilityResult)

    @cached_property
    def selected(self) -> list[str]:
        """The final features, best first."""
        return self.result.stability_result.best_first

    @cached_property
    def required(self) -> list[str]:
        """The final features that were kept on request."""
        asked = {*self.result.settings.always_select}
        asked |= {*self.result.stability_result.settings.get("required", ())}
        return [name for name in self.selected if name in asked]

    @cached_property
    def found(self) -> list[str]:
        """The final features that the data chose."""
        return [name for name in self.selected if name not in self.required]

    @property
    def comparison(self) -> Any:
        """The comparison with all features, unless that was all the run used."""
        return self.result.comparison if self.selects else None

    @cached_property
    def fold_sizes(self) -> pd.Series:
        return pd.Series(self.result.nested_cv_result.selection_masks.sum(axis=1))

    @property
    def size_is_unusual(self) -> bool:
        return cautions.size_is_unusual(self.result)

    @property
    def is_near_perfect(self) -> bool:
        return cautions.is_near_perfect(self.result)

    @cached_property
    def features(self) -> pd.DataFrame:
        """The selector's evidence, best first, with the number of folds that chose each feature."""
        selection = self.result.stability_result
        n_folds = self.result.nested_cv_result.selection_masks.sum(axis=0)
        return selection.summary().assign(n_folds=n_folds[selection.ranking])

    @cached_property
    def unsteady(self) -> list[str]:
        """The final features that most outer folds went without."""
        nested, selection = self.result.nested_cv_result, self.result.stability_result
        odd = stats.selection_disagreement(
            nested.selection_masks, selection.support, selection.features
        )
        return list(odd.loc[odd["in_final"], "feature"])

    @cached_property
    def stand_ins(self) -> dict[str, list[Row]]:
        selection, by_feature = self.result.stability_result, dict[str, list[Row]]()
        for row in rows(selection.stand_ins) if isinstance(selection, StabilityResult) else ():
            by_feature.setdefault(row["feature"], []).append(row)
        return by_feature

    @cached_property
    def at_cutoff(self) -> pd.DataFrame:
        """The internal rates at the cutoff, with their intervals."""
        cutoff, groups = self.result.cutoff_result, self.result.nested_cv_result.groups
        assert cutoff is not None
        return stats.binary_metrics(
            cutoff.y, cutoff.predictions, groups=groups, cutoff=cutoff.cutoff_median
        )

    def as_cutoff(self, probability: float) -> str:
        """With digits enough to apply it, even if all probabilities lie close together."""
        cutoff = self.result.cutoff_result
        assert cutoff is not None
        spread = float(np.nanstd(cutoff.predictions))
        sizes = (spread / 2, cutoff.cutoff_median, 1 - cutoff.cutoff_median)
        needed = max(3, *(formatting.decimals_for(size, 2) for size in sizes))
        return formatting.fixed(probability, min(needed, MOST_CUTOFF_DECIMALS))

    @property
    def gives_risks(self) -> bool:
        """Class weights move probabilities away from risks, unless calibration moves them back."""
        settings = self.result.settings
        # A user's estimator may bring its own weights, and is then tuned by AUC.
        weighted = settings.class_weight is not None or self.result.learner.loss == "auc"
        return not weighted or settings.calibration != "none"

    @cached_property
    def validation_counts(self) -> list[int]:
        """The validation rows of each class."""
        validation = self.result.validation_result
        assert validation is not None
        return list(np.bincount(validation.y, minlength=len(self.result.target.classes)))
