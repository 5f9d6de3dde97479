"""Which figures apply to a result."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from robustnb.core.result import RobustResult
from robustnb.report.figures import (
    choices,
    classes,
    evidence,
    features,
    ranks,
    regression,
    scores,
    selectors,
)
from robustnb.selection.result import StabilityResult
from robustnb.stats import MethodComparison, Verdict
from robustnb.study import Consensus, SelectorStudy, ThresholdSweep

Plot = Callable[..., Axes]


def figures_of(subject: Any) -> dict[str, Plot]:
    """The figures that have something to show for this result, by name and in reading order."""
    if isinstance(subject, RobustResult):
        return _of_analysis(subject)
    if isinstance(subject, Verdict):
        return _named(scores.plot_fold_scores, scores.plot_difference)
    if isinstance(subject, MethodComparison):
        return _named(ranks.plot_critical_difference)
    if isinstance(subject, ThresholdSweep):
        return _named(choices.plot_sweep)
    if isinstance(subject, Consensus):
        return _named(choices.plot_consensus) if subject.frequencies.any(axis=None) else {}
    if isinstance(subject, SelectorStudy):
        return _of_study(subject)
    raise TypeError(f"There are no figures for a {type(subject).__name__}.")


def _named(*plots: Plot) -> dict[str, Plot]:
    return {plot.__name__.removeprefix("plot_"): plot for plot in plots}


def _wanted(applies: dict[Plot, object]) -> dict[str, Plot]:
    return _named(*(plot for plot, wanted in applies.items() if wanted))


def _of_study(study: SelectorStudy) -> dict[str, Plot]:
    finished = study.runs["score_axis"].notna().any()
    return _wanted(
        {
            selectors.plot_tradeoff: finished,
            selectors.plot_z_scores: study.z_scores()["score_axis"].notna().any(),
            selectors.plot_forest_types: finished,
            ranks.plot_critical_difference: study.ranks(),
            selectors.plot_datasets: len(study.datasets) > 1,
        }
    )


def _of_analysis(result: RobustResult) -> dict[str, Plot]:
    selection, task = result.stability_result, result.task_type
    any_selected = bool(selection.support.any())
    frequencies = isinstance(selection, StabilityResult) and selection.frequencies.any()
    selects = selection.method != "none"
    ever_selected = any_selected or result.nested_cv_result.selection_masks.any()
    linear = result.coefficients is not None
    applies: dict[Plot, object] = {
        features.plot_missingness: len(result.audit.incomplete),
        features.plot_stability: frequencies,
        evidence.plot_evidence: evidence.evidence_column(selection)
        not in (None, "selection_frequency"),
        evidence.plot_path: selection.path is not None and len(selection.path) > 1,
        features.plot_fold_selection: selects and ever_selected,
        features.plot_coefficients: any_selected and linear,
        features.plot_importances: any_selected and not linear,
        scores.plot_fold_scores: True,
        scores.plot_difference: result.comparison,
    }
    of_predictions: dict[Plot, object] = {
        classes.plot_roc: task != "regression",
        classes.plot_precision_recall: task == "binary",
        classes.plot_calibration: task == "binary",
        classes.plot_decision_curve: task == "binary",
        classes.plot_cutoff: task == "binary",
        classes.plot_confusion: task != "regression",
        regression.plot_predictions: task == "regression",
        regression.plot_residuals: task == "regression",
    }
    if any_selected:
        applies |= of_predictions
    found = _wanted(applies)
    if result.validation_result and any_selected:
        for name in ("roc", "calibration", "confusion", "predictions"):
            if name in found:
                found[f"validation_{name}"] = partial(found[name], validation=True)
    return found
