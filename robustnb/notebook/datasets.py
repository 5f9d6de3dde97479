"""From the selector study's parameters to the arguments of ``benchmark_selectors``."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sklearn.datasets import load_diabetes

from robustnb.notebook.cohorts import split
from robustnb.notebook.naming import distinct, stem
from robustnb.notebook.run import Run
from robustnb.notebook.tables import columns, table_at
from robustnb.study import STUDY_METHODS, StudyTable, simulated_table
from robustnb.words import listed

_FULL = {"methods": STUDY_METHODS, "n_replications": 20}
# The whole study takes longer than anyone should wait for an example.
_QUICK = {
    "methods": ("none", "boruta", "aorsf_menze", "rrf", "src", "axis_sfe", "anova"),
    "n_replications": 2,
}


def read_datasets(run: Run) -> list[StudyTable | int]:
    """The user's tables and OpenML ids or, without either, three small tables as an example."""
    if _is_example(run):
        diabetes = StudyTable("diabetes", *load_diabetes(return_X_y=True, as_frame=True))
        return [diabetes, simulated_table("friedman"), simulated_table("correlated")]
    tables = [table_at(source, run.reading) for source in run["data"]]
    names = distinct([stem(table.attrs.get("source", "table")) for table in tables])
    # Each name need only be in one of the tables.
    every_column = pd.DataFrame(columns=list(dict.fromkeys(c for table in tables for c in table)))
    named = {key: columns(every_column, key, run[key]) for key in ("target", "groups", "drop")}
    own = [_study_table(run, *pair, named) for pair in zip(names, tables, strict=True)]
    return [*own, *run["openml"]]


def study_settings(run: Run) -> dict[str, Any]:
    usual = _QUICK if _is_example(run) else _FULL
    settings = {name: usual[name] if run[name] in (None, []) else run[name] for name in usual}
    design = ("test_size", "max_features", "max_train_rows", "inclusion_criteria", "n_trees")
    running = ("timeout", "random_state", "n_jobs", "verbose")
    return settings | run.pick(*design, *running) | {"cache_dir": run.cache_dir}


def _is_example(run: Run) -> bool:
    return not (run["data"] or run["openml"])


def _study_table(
    run: Run, name: str, table: pd.DataFrame, named: dict[str, list[Any]]
) -> StudyTable:
    targets, groups, dropped = (_among(table, named[key]) for key in ("target", "groups", "drop"))
    if len(targets) != 1 or len(groups) > 1:
        key, found = ("target", targets) if len(targets) != 1 else ("groups", groups)
        raise ValueError(
            f"{key} must name one column of each table, but in {name!r} it names "
            f"{listed(found) or 'none of ' + listed(table, 8)}."
        )
    sample = split(table, targets[0], next(iter(groups), None), dropped)
    return StudyTable(name, sample.X, sample.y, sample.groups, run["task_type"])


def _among(table: pd.DataFrame, names: Sequence[Any]) -> list[Any]:
    return [name for name in names if name in table]
