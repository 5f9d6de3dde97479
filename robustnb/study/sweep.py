"""The nested score, stability and size of the stable set at each of several thresholds."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from robustnb import stats
from robustnb.arrays import Bools, Floats
from robustnb.checks import check_share
from robustnb.core import RobustModelMaker
from robustnb.core.analysis import nested_result, run_planned
from robustnb.core.nested import FoldResult, NestedCVResult
from robustnb.core.plan import Plan
from robustnb.core.settings import Settings, random_stream
from robustnb.core.splits import Fold
from robustnb.data.audit import Audit
from robustnb.data.target import Target
from robustnb.data.training import TrainingSet
from robustnb.display import Displayed, draw
from robustnb.provenance import Provenance
from robustnb.selection import KeepAll, StabilityResult, StabilitySelector
from robustnb.selection.votes import RankedPanel

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_HOLDING = ("preserved", "sig. better")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ThresholdSweep(Displayed):
    """One row of ``table`` per threshold, all on the same folds and the same subsample fits.

    Scores are AUC or positive RMSE. ``delta`` is above 0 where the stable set beats all features,
    and ``stability`` is Nogueira's index over the outer folds. A threshold is on the Pareto front
    if no other is as good in score, mean size and stability, and better in one of them.
    ``selections`` holds each threshold's stable set on all rows.
    """

    table: pd.DataFrame
    fold_scores: pd.DataFrame
    baseline_scores: Floats
    selections: dict[float, tuple[str, ...]]
    metric: str
    greater_is_better: bool
    margin: float
    algorithm: str
    notes: tuple[str, ...]
    settings: Settings
    selection_settings: dict[str, Any]
    target: Target
    n_rows: int
    n_groups: int | None
    n_candidates: int
    provenance: Provenance
    audit: Audit | None = None  # None only in a file saved by 0.1.0.

    @property
    def baseline_score(self) -> float:
        return float(self.baseline_scores.mean())

    @property
    def pareto_front(self) -> pd.DataFrame:
        return self.table[self.table["pareto"]].reset_index(drop=True)

    @property
    def highest_preserved(self) -> float | None:
        """The highest threshold with any features that was shown to hold the score, if any."""
        holds = self.table["outcome"].isin(_HOLDING) & (self.table["n_features"] > 0)
        return float(self.table.loc[holds, "threshold"].max()) if holds.any() else None

    @property
    def reading(self) -> str:
        if not any(self.selections.values()):
            return "No feature was stable at any threshold."
        if (threshold := self.highest_preserved) is None:
            return f"No threshold was shown to preserve the {self.metric} of all features."
        size = len(self.selections[threshold])
        return (
            f"The highest threshold that preserved the {self.metric} of all features was "
            f"{threshold:g}, with {size:,} of {self.n_candidates:,} features. Its score is "
            "optimistic, because it was picked from this sweep."
        )

    def summary(self) -> pd.DataFrame:
        return self.table

    def plot(self, ax: Any = None) -> Any:
        return draw("plot_sweep", self, ax=ax)


def sweep_thresholds(
    maker: RobustModelMaker,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    thresholds: Iterable[float] = THRESHOLDS,
) -> ThresholdSweep:
    """Run the maker's nested cross-validation at each threshold, beside all features.

    Each outer fold fits its subsamples once, and every threshold reads the same selection
    frequencies. The row at the maker's own threshold is what ``maker.fit`` gives.

    >>> from sklearn.datasets import load_diabetes
    >>> maker = RobustModelMaker(outer_cv=5, n_iter=10, n_bootstrap=20, verbose=False)
    >>> sweep = sweep_thresholds(maker, *load_diabetes(return_X_y=True), thresholds=[0.6, 0.9])
    >>> sweep.table["threshold"].tolist()
    [0.6, 0.9]
    """
    started, levels = time.perf_counter(), _checked(thresholds)
    if not isinstance(maker, RobustModelMaker):
        raise TypeError(f"maker must be a RobustModelMaker; got {type(maker).__name__}.")
    plan = maker.plan(X, y, groups)
    if not isinstance(plan.selector, StabilitySelector):
        raise ValueError("Only stability selection has a threshold to sweep; drop selector.")
    procedure, folds = plan.procedure, plan.folds
    cohort = procedure.cohort
    tasks: list[Callable[[], Any]] = [
        partial(_select_on_all_rows, plan),
        *(partial(_sweep_fold, plan, fold, levels) for fold in folds),
        *(partial(procedure.run_fold, KeepAll(), fold) for fold in folds),
    ]
    final, *done = run_planned(plan, tasks, "Threshold sweep")
    runs = [nested_result(plan, own) for own in zip(*done[: len(folds)], strict=True)]
    baseline = nested_result(plan, done[len(folds) :])
    selections = {level: tuple(final.selected(level)) for level in levels}
    verdicts = [
        stats.verdict(
            run.reported_scores,
            baseline.reported_scores,
            margin=plan.given["margin"],
            greater_is_better=run.greater_is_better,
            n_repeats=run.n_repeats,
            metric=run.metric,
            **run.design,
        )
        for run in runs
    ]
    table = pd.DataFrame(map(_row, selections.items(), runs, verdicts))
    merits = [[run.mean_score for run in runs], -table["mean_size"], table["stability"].fillna(-1)]
    return ThresholdSweep(
        table=table.assign(pareto=_undominated(np.column_stack(merits))),
        fold_scores=pd.DataFrame(np.transpose([r.reported_scores for r in runs]), columns=levels),
        baseline_scores=baseline.reported_scores,
        selections=selections,
        metric=baseline.metric,
        greater_is_better=baseline.greater_is_better,
        margin=verdicts[0].margin,
        algorithm=procedure.learner.info.name,
        notes=_notes(final),
        settings=procedure.settings,
        selection_settings=final.settings,
        target=cohort.target,
        n_rows=len(cohort.y),
        n_groups=cohort.n_groups,
        n_candidates=cohort.X.shape[1],
        provenance=Provenance.of(cohort.fingerprint, plan.given, time.perf_counter() - started),
        audit=cohort.audit,
    )


def _checked(thresholds: Iterable[float]) -> list[float]:
    given = list(thresholds) if isinstance(thresholds, Iterable) else []
    if not given or isinstance(thresholds, str):
        raise ValueError(f"thresholds must list at least one frequency; got {thresholds!r}.")
    for threshold in given:
        check_share("Each threshold", threshold, one=True)
    # np.arange's 0.7000000000000001 would miss a frequency of exactly 0.7.
    return sorted({round(float(threshold), 10) for threshold in given})


def _select_on_all_rows(plan: Plan) -> StabilityResult:
    _, data = plan.procedure.encode(np.arange(len(plan.procedure.cohort.y)))
    return replace(_select(plan, data, len(plan.folds)), panels=())


def _select(plan: Plan, data: TrainingSet, number: int) -> StabilityResult:
    rng = random_stream(plan.procedure.settings.random_state, "selection", number)
    return cast(StabilityResult, plan.selector.select(data, rng))


def _sweep_fold(plan: Plan, fold: Fold, levels: list[float]) -> list[FoldResult]:
    procedure = plan.procedure
    _, data = procedure.encode(fold.train)
    found = _select(plan, data, fold.number)
    # The sets are nested, so thresholds that give one size give one set.
    by_size: dict[int, FoldResult] = {}
    sizes = [int(np.sum(found.frequencies >= level)) for level in levels]
    for level, size in zip(levels, sizes, strict=True):
        if size not in by_size:
            development = procedure.tuned(data, _at_threshold(found, level), fold.number)
            by_size[size] = procedure.assess(fold, development)
    return [by_size[size] for size in sizes]


def _at_threshold(found: StabilityResult, threshold: float) -> StabilityResult:
    support = found.frequencies >= threshold
    size = int(support.sum())
    panels = tuple(own.resized(size) for own in found.panels if isinstance(own, RankedPanel))
    return replace(found, support=support, threshold=threshold, panels=panels)


def _row(
    selection: tuple[float, tuple[str, ...]], run: NestedCVResult, verdict: Any
) -> dict[str, Any]:
    stability = stats.selection_stability(run.selection_masks).set_index("key")
    return {
        "threshold": selection[0],
        "score": run.reported_scores.mean(),
        "ci_low": run.score_interval[0],
        "ci_high": run.score_interval[1],
        "n_features": len(selection[1]),
        "mean_size": run.selection_masks.sum(axis=1).mean(),
        "stability": stability.loc["nogueira", "estimate"],
        "delta": verdict.delta,
        "delta_low": verdict.ci[0],
        "delta_high": verdict.ci[1],
        "outcome": verdict.outcome,
    }


def _undominated(merits: Floats) -> Bools:
    """Which rows no other row matches in every column and beats in one."""
    gaps = merits[:, None] - merits
    return np.asarray(~((gaps >= 0).all(axis=2) & (gaps > 0).any(axis=2)).any(axis=0))


def _notes(final: StabilityResult) -> tuple[str, ...]:
    notes = [
        "Each score is a nested estimate for a threshold fixed in advance. The score of a "
        "threshold picked from this sweep is optimistic; confirm it on new data."
    ]
    if final.settings["rule"] != "share" or final.settings["max_features"]:
        notes.append(
            f"The subsamples' picks were set at the threshold {final.threshold:g} and held fixed, "
            "so other thresholds trim or widen that panel. A new run at another threshold would "
            "set its picks afresh; to fit a panel of one of these sizes, set keep to that number."
        )
    return (*notes, *final.notes)
