"""The features on which several algorithms' stability selections agree."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from robustnb.checks import check_choice, check_count, check_flag
from robustnb.core.settings import seed_of
from robustnb.data.audit import Audit
from robustnb.data.cohort import prepare
from robustnb.data.target import Target
from robustnb.display import Displayed, draw
from robustnb.learners import ALGORITHMS, get_learner
from robustnb.parallel import run_tasks
from robustnb.provenance import Provenance
from robustnb.selection import StabilityResult, StabilitySelector
from robustnb.selection.inputs import training_set

DEFAULT_ALGORITHMS = ("eln", "rf", "svm")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Consensus(Displayed):
    """Each algorithm's selection on all rows. A feature is agreed if ``min_agreement`` chose it."""

    selections: dict[str, StabilityResult]
    min_agreement: int
    notes: tuple[str, ...]
    target: Target
    n_rows: int
    n_groups: int | None
    provenance: Provenance
    audit: Audit | None = None  # None only in a file saved by 0.1.0.

    @property
    def threshold(self) -> float:
        return self._first.threshold

    @property
    def n_candidates(self) -> int:
        """The columns that the audit let in; ``table`` also has rows for the others."""
        return len(self.audit.kept if self.audit else self._first.features)

    @property
    def frequencies(self) -> pd.DataFrame:
        """Selection frequencies as features by algorithms, the most agreed feature first."""
        found = self.selections.values()
        order = np.lexsort(
            (
                np.mean([np.argsort(own.ranking) for own in found], axis=0),
                -np.mean([own.frequencies for own in found], axis=0),
                -np.sum([own.support for own in found], axis=0),
            )
        )
        columns = {name: own.frequencies for name, own in self.selections.items()}
        return pd.DataFrame(columns, pd.Index(self._first.features, name="feature")).iloc[order]

    @property
    def support(self) -> pd.DataFrame:
        """Which algorithm selected which feature, laid out as ``frequencies``."""
        return self.frequencies >= self.threshold

    @property
    def table(self) -> pd.DataFrame:
        frequencies, counts = self.frequencies, self.support.sum(axis=1)
        totals = {
            "n_algorithms": counts,
            "mean_frequency": frequencies.mean(axis=1),
            "agreed": counts >= self.min_agreement,
        }
        return pd.DataFrame(totals).join(frequencies).reset_index()

    @property
    def selected_features(self) -> np.ndarray:
        """The agreed names, the most agreed first."""
        table = self.table
        return np.asarray(table.loc[table["agreed"], "feature"], dtype=object)

    @property
    def agreement(self) -> pd.DataFrame:
        """The Jaccard index of each two algorithms' sets; NaN if both are empty."""
        support = self.support.astype(float)
        both, sizes = support.T @ support, support.sum().to_numpy()
        return both / (sizes[:, None] + sizes - both)

    @property
    def reading(self) -> str:
        counts, total = self.support.sum(axis=1), len(self.selections)
        if not counts.any():
            return f"None of the {total} algorithms selected any feature."
        agreed, by_all = (int((counts >= least).sum()) for least in (self.min_agreement, total))
        subject = {0: "No feature was", 1: "1 feature was"}.get(agreed, f"{agreed:,} features were")
        if self.min_agreement == total:
            return f"{subject} selected by all {total} algorithms."
        unanimous = f", and {by_all or 'none'} by all" if agreed else ""
        return (
            f"{subject} selected by at least {self.min_agreement} of the {total} "
            f"algorithms{unanimous}."
        )

    def summary(self) -> pd.DataFrame:
        return self.table

    def plot(self, top_n: int = 30, ax: Any = None) -> Any:
        return draw("plot_consensus", self, top_n=top_n, ax=ax)

    @property
    def _first(self) -> StabilityResult:
        return next(iter(self.selections.values()))


def consensus(
    X: Any,
    y: Any,
    algs: Iterable[Any] | Mapping[str, Any] = DEFAULT_ALGORITHMS,
    *,
    groups: Any = None,
    min_agreement: int | None = None,
    task_type: str = "auto",
    positive_class: Any = None,
    allow_columns: Iterable[str] = (),
    random_state: int | None = 42,
    n_jobs: int | None = -1,
    verbose: bool = True,
    **params: Any,
) -> Consensus:
    """Run stability selection with each algorithm on the same subsamples, and count the votes.

    ``algs`` lists names or estimators, or maps your own labels to them. ``min_agreement`` is a
    majority by default. ``params`` go to each ``StabilitySelector``. No score is estimated.

    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> "bmi" in consensus(X, y, ["eln", "svm"], n_bootstrap=20).selected_features
    True
    """
    started, named = time.perf_counter(), check_consensus(algs, min_agreement)
    check_flag("verbose", verbose)
    seed = seed_of(random_state)
    cohort = prepare(
        X,
        y,
        groups=groups,
        task_type=task_type,
        positive_class=positive_class,
        allow_columns=allow_columns,
        ask=False,
    )
    data = training_set(cohort)
    selectors = [StabilitySelector(alg, **params) for alg in named.values()]
    for selector in selectors:
        selector.check(int(data.usable.sum()))
    on_threads = [selector.releases_gil(data.task) for selector in selectors]
    found = run_tasks(
        [partial(selector.select, data, np.random.default_rng(seed)) for selector in selectors],
        n_jobs=n_jobs,
        threads=all(on_threads),
        label="Consensus" if verbose else None,
    )
    given = params | {"alg": list(named), "min_agreement": min_agreement, "random_state": seed}
    notes = (
        "No score was estimated for the agreed set. It was chosen on all rows, so "
        "cross-validating it on the same rows would be optimistic.",
        "Algorithms may differ only in which of several correlated features they took; each "
        "selection lists its stand-ins.",
        *cohort.audit.decisions["sentence"],
    )
    return Consensus(
        selections={
            name: selector.explained(data, replace(own, panels=()))
            for name, selector, own in zip(named, selectors, found, strict=True)
        },
        min_agreement=min_agreement or len(named) // 2 + 1,
        notes=notes,
        target=cohort.target,
        n_rows=len(cohort.y),
        n_groups=cohort.n_groups,
        provenance=Provenance.of(cohort.fingerprint, given, time.perf_counter() - started),
        audit=cohort.audit,
    )


def check_consensus(algs: Any, min_agreement: int | None = None) -> dict[str, Any]:
    """Check these arguments of ``consensus`` without data, and return the algorithms by label."""
    if isinstance(algs, Mapping):
        pairs = [(str(label), alg) for label, alg in algs.items()]
    else:
        listed = algs if isinstance(algs, Iterable) and not isinstance(algs, str) else [algs]
        pairs = [(alg if isinstance(alg, str) else type(alg).__name__, alg) for alg in listed]
    named = dict(pairs)
    if len(named) < max(2, len(pairs)):
        raise ValueError(
            "algs must list at least two algorithms, each once, or map a label to each; "
            f"got {[label for label, _ in pairs]}."
        )
    for alg in named.values():
        if isinstance(alg, str):
            check_choice("Each of algs", alg, ALGORITHMS)
            get_learner(alg, "regression" if alg == "lin" else "binary")
    if min_agreement is not None:
        check_count("min_agreement", min_agreement)
        if min_agreement > len(named):
            raise ValueError(
                f"min_agreement is {min_agreement}, but there are only {len(named)} algorithms."
            )
    return named
