"""The tables of a selector study: the user's own, OpenML's, or simulated with a known truth."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import fetch_openml, make_friedman1

from robustnb.checks import check_choice, check_count
from robustnb.data.cohort import Cohort, prepare
from robustnb.data.target import as_column

DESIGNS = ("friedman", "linear", "correlated")
N_TRUE = 5


@dataclass(frozen=True, eq=False)
class StudyTable:
    """One data set. ``truth`` names the features that really matter, where that is known."""

    name: str
    X: Any
    y: Any
    groups: Any = None
    task_type: str = "auto"
    positive_class: Any = None
    truth: tuple[str, ...] | None = None

    def audited(self) -> Cohort:
        try:
            cohort = prepare(
                self.X,
                self.y,
                groups=self.groups,
                task_type=self.task_type,
                positive_class=self.positive_class,
                # Numbers may be classes or a score; which class is positive changes no AUC.
                ask=as_column(self.y, "y").dtype.kind in "fiu",
            )
        except ValueError as error:
            raise ValueError(f"In the data set {self.name!r}: {error}") from None
        if unknown := set(self.truth or ()) - set(cohort.audit.input_features):
            raise ValueError(f"truth names {min(unknown)!r}, which {self.name!r} does not have.")
        return cohort


def simulated_table(
    design: str = "friedman", n_rows: int = 200, n_features: int = 20, seed: int = 0
) -> StudyTable:
    """A regression table in which only x1 to x5 matter.

    "friedman" is the first test function of Friedman (1991). "linear" adds five independent normal
    features and noise for an R² of 0.8, and "correlated" does so with a correlation of 0.5 between
    any two features.
    """
    check_choice("design", design, DESIGNS)
    check_count("n_rows", n_rows, 20)
    check_count("n_features", n_features, N_TRUE)
    if design == "friedman":
        X, y = make_friedman1(n_rows, n_features, noise=1.0, random_state=seed)
    else:
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows, n_features))
        if design == "correlated":
            X = (X + rng.normal(size=(n_rows, 1))) / np.sqrt(2)
        signal = X[:, :N_TRUE].sum(axis=1)
        y = signal + rng.normal(scale=signal.std() / 2, size=n_rows)
    names = [f"x{number + 1}" for number in range(n_features)]
    return StudyTable(design, pd.DataFrame(X, columns=names), y, truth=tuple(names[:N_TRUE]))


def as_tables(datasets: Any) -> list[StudyTable]:
    if isinstance(datasets, Mapping):
        tables = [_named(str(name), entry) for name, entry in datasets.items()]
    else:
        several = isinstance(datasets, Iterable) and not isinstance(datasets, str | pd.DataFrame)
        tables = [_listed(entry) for entry in (datasets if several else [datasets])]
    names = [table.name for table in tables]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"datasets must hold tables with distinct names; got {names}.")
    return tables


def _named(name: str, entry: Any) -> StudyTable:
    if not isinstance(entry, tuple) or len(entry) not in (2, 3):
        raise TypeError(f"The data set {name!r} must be (X, y) or (X, y, groups).")
    return StudyTable(name, *entry)


def _listed(entry: Any) -> StudyTable:
    if isinstance(entry, StudyTable):
        return entry
    if isinstance(entry, bool) or not isinstance(entry, Integral):
        raise TypeError(
            "datasets must list StudyTable objects or OpenML ids, or map names to (X, y); "
            f"got a {type(entry).__name__}."
        )
    try:
        fetched = fetch_openml(data_id=int(entry), as_frame=True)
    except OSError as error:
        raise OSError(f"OpenML data set {entry} could not be downloaded: {error}") from None
    task = "regression" if pd.api.types.is_numeric_dtype(fetched.target) else "auto"
    name = f"{fetched.details['name']} ({entry})"
    return StudyTable(name, fetched.data, fetched.target, task_type=task)


def describe(name: str, cohort: Cohort) -> dict[str, Any]:
    return {
        "dataset": name,
        "task": cohort.target.task,
        "n_rows": len(cohort.y),
        "n_features": cohort.X.shape[1],
        "n_categorical": cohort.X.select_dtypes("category").shape[1],
        "incomplete_rows": cohort.X.isna().any(axis=1).mean(),
        "n_groups": cohort.n_groups or np.nan,
    }


def unmet_criterion(cohort: Cohort) -> str | None:
    """Why the published study would have left this table out, if it would."""
    n_rows, n_features = cohort.X.shape
    if not 100 <= n_rows <= 10_000:
        return f"it has {n_rows:,} rows, not 100 to 10,000"
    if not 10 <= n_features <= 1000:
        return f"it has {n_features:,} features, not 10 to 1,000"
    if cohort.X.isna().any(axis=1).mean() > 0.5:
        return "over half of its rows are incomplete"
    if cohort.target.task == "regression" and len(np.unique(cohort.y)) < 10:
        return "its outcome has fewer than 10 distinct values"
    return None
