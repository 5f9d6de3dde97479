"""From the maker's parameters and a table to a checked plan, before any long work."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from robustnb.checks import check_choice, check_positive
from robustnb.core.procedure import Procedure
from robustnb.core.settings import Settings, check_parameters, random_stream, seed_of
from robustnb.core.splits import (
    Fold,
    check_folds,
    check_inner_windows,
    is_supplied,
    k_folds,
    runs_forward,
    supplied_folds,
)
from robustnb.data.cohort import Cohort, prepare
from robustnb.data.target import Target
from robustnb.learners import get_learner
from robustnb.selection import Selector, StabilitySelector, as_selector
from robustnb.words import suggestion


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a run needs. ``given`` holds the maker's parameters as the user set them."""

    procedure: Procedure
    selector: Selector
    folds: list[Fold]
    given: dict[str, Any]

    @property
    def runs_on_threads(self) -> bool:
        task = self.procedure.cohort.target.task
        return self.procedure.learner.releases_gil and self.selector.releases_gil(task)


def make_plan(given: dict[str, Any], X: Any, y: Any, groups: Any = None) -> Plan:
    check_parameters(given)
    seed = seed_of(given["random_state"])
    required = _names(given["always_select"])
    cohort = prepare(
        X,
        y,
        groups=groups,
        task_type=given["task_type"],
        positive_class=given["positive_class"],
        allow_columns=_names(given["allow_columns"]),
    )
    task = cohort.target.task
    _check_required(required, cohort)
    if task == "regression" and (given["calibration"] != "none" or given["class_weight"]):
        raise ValueError("calibration and class_weight apply to classes; this is a regression.")
    folds = _folds(given, cohort, seed)
    check_folds(cohort, folds)
    _check_complete_enough(required, given["max_missing"], cohort, folds)
    weights = _class_weights(given["class_weight"], cohort.target)
    learner = get_learner(
        given["alg"], task, class_weight=weights, search_space=given["search_space"]
    )
    candidates = learner.candidates(given["n_iter"], random_stream(seed, "candidates"))
    selector = _selector(given, weights)
    selector.check(cohort.X.shape[1])
    supplied = is_supplied(given["outer_cv"])
    n_repeats = folds[-1].repeat + 1
    gives_margins = task != "regression" and not learner.gives_probabilities
    uncalibrated = given["calibration"] == "none"
    settings = Settings(
        splits="supplied" if supplied else "time-ordered" if given["time_ordered"] else "k-fold",
        outer_cv=len(folds) if supplied else len(folds) // n_repeats,
        repeated_outer_cv=n_repeats,
        inner_cv=int(given["inner_cv"]),
        ordered=runs_forward(folds),
        n_candidates=len(candidates),
        scaled=given["preprocess"] == "standard"
        or (given["preprocess"] == "auto" and learner.needs_scaling),
        max_missing=given["max_missing"],
        calibration="sigmoid" if gives_margins and uncalibrated else given["calibration"],
        class_weight=weights,
        always_select=required,
        spec=float(given["spec"]),
        cutoff_n_bootstrap=int(given["cutoff_n_bootstrap"]),
        n_permutations=int(given["n_permutations"]),
        random_state=seed,
    )
    if settings.ordered and (len(candidates) > 1 or settings.calibration != "none"):
        check_inner_windows(cohort, folds, settings.inner_cv)
    return Plan(Procedure(cohort, settings, learner, candidates), selector, folds, given)


def _folds(given: dict[str, Any], cohort: Cohort, seed: int) -> list[Fold]:
    outer_cv, repeats, ordered = (
        given["outer_cv"],
        given["repeated_outer_cv"],
        given["time_ordered"],
    )
    if repeats > 1 and (ordered or is_supplied(outer_cv)):
        raise ValueError(
            "repeated_outer_cv must be 1 with time-ordered or supplied splits, which would only "
            f"repeat themselves; got {repeats}."
        )
    if not is_supplied(outer_cv):
        return k_folds(cohort, outer_cv, repeats, ordered, seed)
    folds = supplied_folds(cohort, outer_cv)
    if ordered and not runs_forward(folds):
        raise ValueError("time_ordered is True, but a split in outer_cv trains on later rows.")
    return folds


def _selector(given: dict[str, Any], class_weight: Any) -> Selector:
    selector = given["selector"]
    if selector is None or (isinstance(selector, str) and selector == "stability"):
        return StabilitySelector(
            given["alg"],
            keep=given["keep"],
            threshold=given["stability_threshold"],
            n_bootstrap=given["n_bootstrap"],
            sample_fraction=given["sample_fraction"],
            n_folds=given["inner_cv"],
            max_features=given["max_features"],
            max_false_selections=given["max_false_selections"],
            class_weight=class_weight,
            search_space=given["search_space"],
        )
    for name, unset in [("keep", "auto"), ("max_features", None), ("max_false_selections", None)]:
        if given[name] != unset:
            raise ValueError(f"{name} sets the default stability selection; drop it or selector.")
    return as_selector(selector)


def _names(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(map(str, () if value is None else value))


def _check_required(required: tuple[str, ...], cohort: Cohort) -> None:
    for name in required:
        if name in cohort.X.columns:
            continue
        if name in cohort.audit.input_features:
            raise ValueError(
                f"always_select names {name!r}, which the audit kept out of the features; "
                "if it is a real measurement, name it in allow_columns too."
            )
        hint = suggestion(name, cohort.X.columns)
        raise ValueError(f"always_select names {name!r}, which is not a column.{hint}")


def _check_complete_enough(
    required: tuple[str, ...], max_missing: float | None, cohort: Cohort, folds: list[Fold]
) -> None:
    if max_missing is None:
        return
    for name in required:
        missing = cohort.X[name].isna().to_numpy()
        share = max(missing.mean(), *(missing[fold.train].mean() for fold in folds))
        if share > max_missing:
            raise ValueError(
                f"always_select names {name!r}, but it is missing in up to {share:.1%} of the "
                f"training rows, so max_missing={max_missing} would leave it out. Raise "
                "max_missing, or take the name out of always_select."
            )


def _class_weights(class_weight: Any, target: Target) -> str | tuple[float, ...] | None:
    """None, "balanced", or one weight per class code; a class that is not named weighs 1."""
    if not isinstance(class_weight, Mapping):
        check_choice("class_weight", class_weight, (None, "balanced"))
        return class_weight
    for label, weight in class_weight.items():
        check_positive(f"The class_weight of {label!r}", weight)
    weights = np.ones(len(target.classes))
    weights[target.encode(list(class_weight))] = list(class_weight.values())
    return tuple(weights.tolist())
