"""Comparing selection methods over repeated splits of many data sets."""

import time
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from robustnb.checkpoints import Checkpoints
from robustnb.checks import check_count, check_flag, check_positive, check_share
from robustnb.parallel import run_tasks
from robustnb.provenance import Provenance
from robustnb.study.cells import Cell, StudySettings
from robustnb.study.entrants import STUDY_METHODS, as_entrants
from robustnb.study.inputs import as_tables, describe, unmet_criterion
from robustnb.study.selector_study import RUN_COLUMNS, SelectorStudy


def benchmark_selectors(
    datasets: Any,
    methods: Any = STUDY_METHODS,
    *,
    n_replications: int = 20,
    test_size: float = 0.25,
    max_features: int | None = None,
    max_train_rows: int | None = None,
    inclusion_criteria: bool = False,
    n_trees: int = 500,
    timeout: float | None = None,
    random_state: int = 42,
    n_jobs: int | None = -1,
    verbose: bool = True,
    cache_dir: str | Path | None = None,
) -> SelectorStudy:
    """Run the study of O'Connell, Jaeger, Bullock and Speiser (2025) on these data sets.

    ``datasets`` lists ``StudyTable`` objects and OpenML ids, or maps names to ``(X, y)``.
    ``methods`` lists names, or maps labels to selectors. Each method selects on the training rows
    of each split, and an axis and an oblique forest of ``n_trees`` are scored on the rest.

    The published study drew ``max_features=150`` columns at random, trained on at most
    ``max_train_rows=1000`` and applied its ``inclusion_criteria``. A cell that fails, or selects
    for longer than ``timeout`` CPU seconds, is recorded as such. With ``cache_dir``, finished
    cells are kept and an interrupted study resumes.

    >>> from robustnb.study import simulated_table
    >>> study = benchmark_selectors([simulated_table()], ["jiang"], n_replications=1, verbose=False)
    >>> float(study.runs["recall"].iloc[0])
    1.0
    """
    started = time.perf_counter()
    settings = StudySettings(
        n_replications=n_replications,
        test_size=test_size,
        max_features=max_features,
        max_train_rows=max_train_rows,
        inclusion_criteria=inclusion_criteria,
        n_trees=n_trees,
        timeout=timeout,
        random_state=random_state,
    )
    _check(settings)
    audited = [(table, table.audited()) for table in as_tables(datasets)]
    reasons = {table.name: unmet_criterion(cohort) for table, cohort in audited}
    excluded = {name: why for name, why in reasons.items() if why and inclusion_criteria}
    included = [(table, cohort) for table, cohort in audited if table.name not in excluded]
    if not included:
        name, why = next(iter(excluded.items()))
        raise ValueError(f"No data set meets the inclusion_criteria; {name!r} fails as {why}.")
    kinds = {cohort.target.task == "regression": table.name for table, cohort in included}
    if len(kinds) > 1:
        raise ValueError(
            f"{kinds[True]!r} is scored by R² and {kinds[False]!r} by AUC, which cannot be "
            "pooled; run one study for regression and one for classes."
        )
    regression = True in kinds
    entrants = as_entrants(methods, regression)
    for entrant in entrants:
        entrant.selector.check(min(cohort.X.shape[1] for _, cohort in included))
    cells = {
        (table.name, number, entrant.label): Cell(
            cohort, table.truth, number, entrant.selector, settings
        )
        for number in range(1, n_replications + 1)
        for table, cohort in included
        for entrant in entrants
    }
    # Cells are keyed one by one, so that a longer study reuses a shorter one's.
    keys = [
        vars(cell) | {"cohort": cell.cohort.fingerprint, "settings": None}
        for cell in cells.values()
    ]
    shared = replace(settings, n_replications=1)
    measures = run_tasks(
        [cell.run for cell in cells.values()],
        n_jobs=n_jobs,
        threads=True,
        label="Selector study" if verbose else None,
        checkpoints=Checkpoints(cache_dir, shared, keys) if cache_dir else None,
    )
    runs = pd.DataFrame(list(cells), columns=RUN_COLUMNS[:3]).join(pd.DataFrame(measures))
    data_hash = sha256("".join(cohort.fingerprint for _, cohort in included).encode()).hexdigest()
    given = asdict(settings) | {entrant.label: entrant.selector for entrant in entrants}
    return SelectorStudy(
        runs=runs.reindex(columns=RUN_COLUMNS),
        datasets=pd.DataFrame([describe(table.name, cohort) for table, cohort in included]),
        excluded=pd.DataFrame(list(excluded.items()), columns=["dataset", "reason"]),
        metric="R²" if regression else "AUC",
        methods={entrant.label: entrant.name for entrant in entrants},
        settings=settings,
        provenance=Provenance.of(data_hash, given, time.perf_counter() - started),
    )


def _check(settings: StudySettings) -> None:
    check_count("n_replications", settings.n_replications)
    check_share("test_size", settings.test_size)
    check_count("n_trees", settings.n_trees)
    check_count("random_state", settings.random_state, 0)
    check_flag("inclusion_criteria", settings.inclusion_criteria)
    if settings.max_features is not None:
        check_count("max_features", settings.max_features)
    if settings.max_train_rows is not None:
        check_count("max_train_rows", settings.max_train_rows, 10)
    if settings.timeout is not None:
        check_positive("timeout", settings.timeout)
