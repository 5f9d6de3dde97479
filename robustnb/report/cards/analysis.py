"""The cards of an analysis and of its parts."""

from typing import TYPE_CHECKING

import numpy as np

from robustnb.report import cautions
from robustnb.report.cards.layout import MOST_NAMES, MOST_ROWS, Card, Fact, interval_detail
from robustnb.report.formatting import counted, listed, number, percent, score, short, whole

if TYPE_CHECKING:
    from robustnb.core.cutoff import CutoffResult
    from robustnb.core.importance import PermutationImportance
    from robustnb.core.nested import NestedCVResult
    from robustnb.core.result import RobustResult
    from robustnb.core.validation import ValidationResult
    from robustnb.data.audit import Audit
    from robustnb.data.target import Target
    from robustnb.selection.result import Selection

_EVIDENCE = {
    "selection_frequency": "Frequency",
    "importance": "Importance",
    "minimal_depth": "Minimal depth",
    "p_value": "p",
    "decision": "Decision",
}


def _outcome(target: "Target") -> str:
    if target.task == "binary":
        return f"{target.name} (positive class: {target.positive_class})"
    return f"{target.name} ({len(target.classes)} classes)" if target.classes else target.name


def _nested_score(nested: "NestedCVResult") -> Fact:
    mean = nested.reported_scores.mean()
    detail = interval_detail(*nested.score_interval, like=mean)
    return Fact(f"Nested {nested.metric}", score(mean), detail)


def _selected(selection: "Selection") -> str:
    best = selection.best_first
    return f"Selected: {listed(best, MOST_NAMES)}." if best else "No feature was selected."


def _rates(cutoff: "CutoffResult") -> str:
    return (
        f"internal sensitivity {percent(cutoff.achieved_sensitivity, 0)}, "
        f"specificity {percent(cutoff.achieved_specificity, 0)}"
    )


def _cutoff_notes(cutoff: "CutoffResult | None") -> list[str]:
    if cutoff is None or cutoff.enough_controls:
        return []
    aim = percent(cutoff.target_specificity, None)
    return [f"With {counted(cutoff.n_controls, 'control')}, {aim} specificity cannot be assured."]


def _validation_notes(validation: "ValidationResult | None") -> list[str]:
    if validation is None or not validation.n_seen:
        return []
    seen = counted(validation.n_seen, "training row")
    return [f"The validation set repeats {seen}, so it is not fully independent."]


def result_card(result: "RobustResult") -> Card:
    nested, selection = result.nested_cv_result, result.stability_result
    size = f"{whole(selection.support.sum())} of {whole(len(selection.features))}"
    sizes = nested.selection_masks.sum(axis=1)
    facts = [_nested_score(nested), Fact("Features", size, f"{_range(sizes)} in the outer folds")]
    sentences, notes = [_selected(selection)], list(selection.notes)
    if cautions.is_near_perfect(result):
        notes.append(
            "The predictions are almost perfect. Check that no feature is part of the outcome, "
            "or was derived from it."
        )
    if cautions.size_is_unusual(result):
        notes.append(
            "The scores are those of the outer folds' own selections, whose median size was "
            f"{short(cautions.typical_size(result), 6)}."
        )
    if comparison := result.comparison:
        full = f"{nested.metric} {score(np.mean(comparison.scores_b))} with all"
        facts.append(Fact("Against all features", comparison.outcome, full))
        sentences.append(comparison.reading)
        notes += comparison.notes
    if cutoff := result.cutoff_result:
        facts.append(Fact("Cutoff", score(cutoff.cutoff_median), _rates(cutoff)))
    if validation := result.validation_result:
        reading = f"{validation.check['outcome'].iloc[0]}, {counted(len(validation.y), 'row')}"
        facts.append(Fact(f"Validation {validation.metric}", score(validation.score), reading))
    notes += result.audit.cautions
    if result.n_unconverged:
        notes.append(f"{counted(result.n_unconverged, 'fit')} did not converge.")
    groups = "" if nested.groups is None else f" in {counted(len(set(nested.groups)), 'group')}"
    rows = counted(len(nested.y), "row") + groups
    return Card(
        title=f"Analysis of {_outcome(result.target)}",
        subtitle=f"{result.learner.name}, {rows}, {_folds(nested)}",
        facts=facts,
        sentences=sentences,
        notes=[*_validation_notes(validation), *_cutoff_notes(cutoff), *notes],
        more=".summary(), .tables(), robustnb.explore(result)",
    )


def _range(sizes: np.ndarray) -> str:
    return " to ".join(map(whole, sorted({sizes.min(), sizes.max()})))


def _folds(nested: "NestedCVResult") -> str:
    folds = counted(len(nested.folds), "outer fold")
    return folds if nested.n_repeats == 1 else f"{folds} in {nested.n_repeats} repeats"


def nested_card(nested: "NestedCVResult") -> Card:
    scores = nested.reported_scores
    spread = f"{score(scores.min())} to {score(scores.max())}"
    return Card(
        title=f"Nested cross-validation of {_outcome(nested.target)}",
        subtitle=_folds(nested),
        facts=[
            _nested_score(nested),
            Fact("Fold scores", spread, f"SD {score(nested.std_score, like=scores.mean())}"),
            Fact("Features per fold", _range(nested.selection_masks.sum(axis=1))),
        ],
        more=".summary(), .feature_stability",
    )


def selection_card(selection: "Selection") -> Card:
    from robustnb.selection import METHOD_LABELS

    size = int(selection.support.sum())
    facts = [Fact("Selected", f"{whole(size)} of {whole(len(selection.features))}")]
    if (threshold := getattr(selection, "threshold", None)) is not None:
        facts.append(Fact("Threshold", short(threshold)))
    if (bound := getattr(selection, "false_selection_bound", None)) is not None:
        facts.append(Fact("Expected false selections", f"at most {short(bound)}"))
    best = selection.summary().head(min(size, MOST_ROWS))
    columns = [name for name in _EVIDENCE if name in best]
    rows = [
        [feature, *(cell if isinstance(cell, str) else number(cell) for cell in cells)]
        for feature, *cells in best[["feature", *columns]].itertuples(index=False)
    ]
    rest = [f"These are the first {len(best)}."] if size > len(best) else []
    return Card(
        title="Feature selection",
        subtitle=METHOD_LABELS.get(selection.method, selection.method),
        facts=facts,
        table=[["Feature", *(_EVIDENCE[name] for name in columns)], *rows],
        sentences=rest if size else ["No feature was selected."],
        notes=selection.notes,
        more=".summary(), .plot_evidence()",
    )


def cutoff_card(cutoff: "CutoffResult") -> Card:
    middle = cutoff.cutoff_median
    ends = interval_detail(cutoff.cutoff_ci_lower, cutoff.cutoff_ci_upper, like=middle)
    return Card(
        title=f"Cutoff for {percent(cutoff.target_specificity, None)} specificity",
        subtitle=f"a row is called {cutoff.positive_class} above it",
        facts=[
            Fact("Cutoff", score(middle), ends),
            Fact("Sensitivity", percent(cutoff.achieved_sensitivity), "internal estimate"),
            Fact("Specificity", percent(cutoff.achieved_specificity), "internal estimate"),
        ],
        notes=_cutoff_notes(cutoff),
        more=".summary(), .bootstrap_cutoffs",
    )


def validation_card(validation: "ValidationResult") -> Card:
    check, shift = validation.check.iloc[0], validation.shift
    moved = shift.loc[shift["shifted"], "feature"].tolist() if len(shift) else []
    shifted = [f"Shifted from the training rows: {listed(moved, MOST_NAMES)}."] if moved else []
    return Card(
        title=f"Validation of {_outcome(validation.target)}",
        subtitle=counted(len(validation.y), "row"),
        facts=[
            Fact(validation.metric, score(validation.score)),
            Fact("Against the nested estimate", check["outcome"]),
        ],
        sentences=[check["reading"]],
        notes=[*_validation_notes(validation), *shifted],
        more=".table, .shift, .metrics",
    )


def importance_card(importance: "PermutationImportance") -> Card:
    table = importance.summary()
    rows = [
        [feature, number(mean), number(spread, 2)]
        for feature, mean, spread in table.head(MOST_ROWS).itertuples(index=False)
    ]
    shuffles = counted(importance.losses.shape[1], "shuffle")
    return Card(
        title="Permutation importance",
        subtitle=f"{counted(len(table), 'feature')}, {shuffles} of each",
        table=[["Feature", f"Worsening of {importance.metric}", "SD"], *rows],
        more=".summary()",
    )


def audit_card(audit: "Audit") -> Card:
    reasons = audit.left_out["kind"].value_counts()
    return Card(
        title="Data audit",
        facts=[
            Fact("Rows analysed", f"{whole(audit.n_rows)} of {whole(audit.n_input_rows)}"),
            Fact(
                "Features", whole(len(audit.kept)), f"{whole(len(audit.categorical))} categorical"
            ),
            Fact(
                "Columns left out",
                whole(reasons.sum()),
                ", ".join(f"{kind}: {whole(count)}" for kind, count in reasons.items()),
            ),
            Fact("Missing cells", percent(audit.missing_share)),
        ],
        notes=audit.decisions.loc[audit.decisions["kind"] != "constant", "sentence"].tolist(),
        more=".decisions, .features",
    )
