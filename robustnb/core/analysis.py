"""Running a plan: the folds, the baseline, the final model and its cutoff."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from robustnb import stats
from robustnb.checkpoints import Checkpoints
from robustnb.core.calibration import Calibrator
from robustnb.core.cutoff import CutoffResult, bootstrap_cutoffs
from robustnb.core.model import Model, Recipe, as_reported
from robustnb.core.nested import FoldResult, NestedCVResult, by_repeat
from robustnb.core.permutation import null_score
from robustnb.core.plan import Plan
from robustnb.core.procedure import Development, Procedure
from robustnb.core.profile import TrainingProfile
from robustnb.core.result import RobustResult
from robustnb.core.settings import random_stream
from robustnb.core.splits import resampler_of
from robustnb.parallel import run_tasks, unconverged_so_far
from robustnb.provenance import Provenance
from robustnb.selection import KeepAll
from robustnb.selection.result import Selection, StabilityResult


def run_analysis(plan: Plan) -> RobustResult:
    started = time.perf_counter()
    procedure, folds, given = plan.procedure, plan.folds, plan.given
    cohort, settings = procedure.cohort, procedure.settings
    all_rows = np.arange(len(cohort.y))
    selectors = [plan.selector, KeepAll()] if given["baseline"] else [plan.selector]
    tasks: list[Callable[[], Any]] = [
        partial(procedure.develop, plan.selector, all_rows, len(folds)),
        *(partial(procedure.run_fold, selector, fold) for fold in folds for selector in selectors),
        *(partial(null_score, plan, number) for number in range(settings.n_permutations)),
    ]
    done = iter(run_planned(plan, tasks, "Nested cross-validation"))
    final: Development = next(done)
    fold_results: list[FoldResult] = list(islice(done, len(folds) * len(selectors)))
    nested = nested_result(plan, fold_results[:: len(selectors)])
    baseline = nested_result(plan, fold_results[1::2]) if given["baseline"] else None
    model, importances, unconverged, cutoff = _final_model(plan, final, nested)

    support = final.selection.support
    selected = cohort.X.iloc[:, support]
    labels = cohort.target.decode(cohort.y) if cohort.target.classes else None
    comparison = None
    if baseline is not None:
        sizes = (int(support.sum()), len(support))
        comparison = nested.compare_with(baseline, margin=given["margin"], n_features=sizes)
    unconverged += final.n_unconverged + sum(fold.n_unconverged for fold in fold_results)
    return RobustResult(
        settings=settings,
        learner=procedure.learner.info,
        audit=cohort.audit,
        rows=cohort.rows,
        n_parameters=final.n_columns,
        nested_cv_result=nested,
        stability_result=final.selection,
        best_params=final.recipe.params,
        model=model,
        coefficients=model.coefficients(cohort.target),
        importances=importances,
        profile=TrainingProfile.of(selected, cohort.y),
        feature_summary=stats.describe_features(selected, labels) if support.any() else None,
        cutoff_result=cutoff,
        baseline_result=baseline,
        comparison=comparison,
        null_scores=np.array(list(done), dtype=float),
        n_unconverged=unconverged,
        provenance=Provenance.of(cohort.fingerprint, given, time.perf_counter() - started),
    )


def run_planned(plan: Plan, tasks: Sequence[Callable[[], Any]], label: str | None) -> list[Any]:
    """Run tasks with the plan's workers; a ``label`` shows the progress bar if it is wanted.

    Labelled tasks are the long ones, which are checkpointed; each must be a ``partial``.
    """
    return run_tasks(
        tasks,
        n_jobs=plan.given["n_jobs"],
        threads=plan.runs_on_threads,
        label=label if plan.given["verbose"] else None,
        checkpoints=_checkpoints(plan, tasks) if label and plan.given["cache_dir"] else None,
    )


def _checkpoints(plan: Plan, tasks: Sequence[Any]) -> Checkpoints:
    procedure = plan.procedure
    return Checkpoints(
        plan.given["cache_dir"],
        (vars(procedure) | {"cohort": procedure.cohort.fingerprint}, plan.selector, plan.folds),
        [(task.func.__name__, [part for part in task.args if part is not plan]) for task in tasks],
        (Development, FoldResult, Recipe, Calibrator, Selection, StabilityResult),
    )


def nested_result(plan: Plan, folds: Sequence[FoldResult]) -> NestedCVResult:
    cohort = plan.procedure.cohort
    return NestedCVResult(cohort.target, cohort.y, cohort.groups, tuple(folds))


def _final_model(
    plan: Plan, final: Development, nested: NestedCVResult
) -> tuple[Model, pd.DataFrame, int, CutoffResult | None]:
    """Fit the final model and, for its cutoff, its likeness in each outer fold.

    The nested loop's own models will not do for that: each has its own penalty and size, and so
    its own scale. Nor will the final features, which were chosen with the test rows in view.
    """
    procedure = plan.procedure
    cohort, settings = procedure.cohort, procedure.settings
    size = int(final.selection.support.sum())
    tasks: list[Callable[[], Any]] = [partial(_fit_final, procedure, final)]
    if cohort.target.task == "binary" and size:
        optional = ~cohort.X.columns.isin(settings.always_select)
        for fold, result in zip(plan.folds, nested.folds, strict=True):
            place = np.argsort(result.selection.ranking)
            best = np.argsort(np.lexsort((place, optional))) < size
            tasks.append(partial(procedure.predict_fold, fold, best, final.recipe))
    (model, importances, unconverged), *refitted = run_planned(plan, tasks, None)
    if not refitted:
        return model, importances, unconverged, None
    risks = as_reported(by_repeat(nested.folds, refitted, len(cohort.y)), "binary")
    draws = bootstrap_cutoffs(
        cohort.y,
        risks,
        resampler_of(cohort).units,
        settings.spec,
        settings.cutoff_n_bootstrap,
        random_stream(settings.random_state, "cutoff"),
    )
    cutoff = CutoffResult(
        positive_class=cohort.target.positive_class,
        target_specificity=settings.spec,
        bootstrap_cutoffs=draws,
        predictions=risks,
        y=cohort.y,
    )
    return model, importances, unconverged, cutoff


def _fit_final(procedure: Procedure, final: Development) -> tuple[Model, pd.DataFrame, int]:
    unconverged = unconverged_so_far()
    rows, support = np.arange(len(procedure.cohort.y)), final.selection.support
    model = procedure.fit(rows, support, final.recipe)
    _, data = procedure.encode(rows, support)
    values = (
        procedure.learner.importances(data, [rows], final.recipe.seed)[0] if support.any() else []
    )
    table = pd.DataFrame({"feature": data.features, "importance": np.array(values, dtype=float)})
    ranked = table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)
    return model, ranked, unconverged_so_far() - unconverged
