"""The outer folds: made or taken from the user, and checked before any fitting."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from robustnb.arrays import Ints, Split
from robustnb.checks import check_count
from robustnb.core.settings import random_stream
from robustnb.data.cohort import Cohort
from robustnb.data.resampling import Resampler
from robustnb.words import counted


class UnusableFolds(ValueError):
    """The data cannot be split as asked."""


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows of the cohort. No row is tested twice within one repeat."""

    number: int
    repeat: int
    train: Ints
    test: Ints


def resampler_of(cohort: Cohort, ordered: bool = False) -> Resampler:
    return Resampler.of(cohort.y, cohort.target.task, cohort.groups, ordered)


def is_supplied(outer_cv: Any) -> bool:
    return not isinstance(outer_cv, str) and (
        hasattr(outer_cv, "split") or isinstance(outer_cv, Iterable)
    )


def k_folds(cohort: Cohort, n_folds: int, repeats: int, ordered: bool, seed: int) -> list[Fold]:
    """Stratified, grouped and repeated folds, or expanding windows if ``ordered``."""
    check_count("outer_cv", n_folds, 2)
    resampler = resampler_of(cohort, ordered)
    _check_enough_units(cohort, resampler, n_folds)
    if ordered and (np.diff(resampler.units) < 0).any():
        raise UnusableFolds(
            "With time_ordered=True each group's rows must be consecutive, or a fold would "
            "train on the future; sort the table by group, in order of time."
        )
    splits = [
        (repeat, split)
        for repeat in range(repeats)
        for split in resampler.folds(n_folds, random_stream(seed, "folds", repeat))
    ]
    return [Fold(number, repeat, *split) for number, (repeat, split) in enumerate(splits)]


def supplied_folds(cohort: Cohort, outer_cv: Any) -> list[Fold]:
    """A splitter's folds, or listed (train, test) positions in the user's table."""
    if isinstance(outer_cv, PredefinedSplit):
        # It numbers the user's rows, whatever table it is shown.
        outer_cv = list(outer_cv.split())
    if hasattr(outer_cv, "split"):
        wants_groups = "groups" in outer_cv.get_metadata_routing().split.requests
        splits = list(outer_cv.split(cohort.X, cohort.y, cohort.groups if wants_groups else None))
    else:
        splits = [_in_cohort(cohort, split) for split in outer_cv]
    if len(splits) < 2:
        raise UnusableFolds(
            f"outer_cv must give at least 2 splits; got {len(splits)}. "
            "For one held-out set, pass it as X_validation and y_validation."
        )
    folds, repeat = [], 0
    tested = np.zeros(len(cohort.y), dtype=bool)
    for number, (train, test) in enumerate(splits):
        if tested[test].any():
            repeat += 1
            tested[:] = False
        tested[test] = True
        folds.append(Fold(number, repeat, np.sort(train), np.sort(test)))
    return folds


def runs_forward(folds: list[Fold]) -> bool:
    """Whether every fold tests only rows that come after its training rows."""
    return all(fold.train.max() < fold.test.min() for fold in folds)


def check_folds(cohort: Cohort, folds: list[Fold]) -> None:
    """Refuse folds that leak, cannot be scored, or leave too little to tune on."""
    resampler = resampler_of(cohort)
    classes = cohort.target.classes
    unit = "row" if cohort.groups is None else "group"
    for fold in folds:
        where = f"Outer fold {fold.number + 1}"
        if np.intersect1d(resampler.units[fold.train], resampler.units[fold.test]).size:
            raise UnusableFolds(
                f"{where} has the same {unit} in its training and its test rows; "
                "use splits that keep them apart, or give outer_cv a number."
            )
        if len(np.unique(resampler.strata[fold.test])) < (2 if classes else 1):
            raise UnusableFolds(
                f"{where} cannot be scored: its test rows "
                f"{'hold only one class' if len(fold.test) else 'are empty'}. Use fewer folds."
            )
        units = (resampler.counts[np.unique(resampler.units[fold.train])] > 0).sum(axis=0)
        if units.min() < (2 if classes else 3):
            of_class = f" of class {classes[units.argmin()]!r}" if classes else ""
            raise UnusableFolds(
                f"{where} leaves only {counted(units.min(), unit)}{of_class} to train on, "
                "too few to tune a model."
            )


def check_inner_windows(cohort: Cohort, folds: list[Fold], n_inner: int) -> None:
    """Refuse time-ordered folds in which a class comes too late for any inner fold to learn it."""
    for fold in folds:
        groups = None if cohort.groups is None else cohort.groups[fold.train]
        resampler = Resampler.of(cohort.y[fold.train], cohort.target.task, groups, ordered=True)
        if not resampler.usable_folds(n_inner, np.random.default_rng(0)):
            raise UnusableFolds(
                f"Outer fold {fold.number + 1} has no inner fold whose earlier rows hold every "
                "class, so there is nothing to tune on; use fewer outer folds."
            )


def _check_enough_units(cohort: Cohort, resampler: Resampler, n_folds: int) -> None:
    units = (resampler.counts > 0).sum(axis=0)
    fewest = int(units.min())
    if fewest >= n_folds:
        return
    classes = cohort.target.classes
    owner = f"class {classes[units.argmin()]!r}" if classes else "the table"
    size = counted(fewest, "row" if cohort.groups is None else "group")
    remedy = f"use {fewest} or fewer" if fewest > 2 else "cross-validation needs at least 3"
    raise UnusableFolds(f"outer_cv is {n_folds} but {owner} has {size}; {remedy}.")


def _in_cohort(cohort: Cohort, split: Any) -> Split:
    """Positions in the user's table as positions in the cohort, which may lack some rows."""
    n_rows = cohort.audit.n_input_rows
    parts = [np.asarray(part) for part in split] if isinstance(split, Iterable) else []
    if len(parts) != 2 or any(
        part.ndim != 1
        or part.dtype.kind not in "iu"
        or not np.all((part >= 0) & (part < n_rows))
        or len(np.unique(part)) < len(part)
        for part in parts
    ):
        raise UnusableFolds(
            "Each split in outer_cv must be a (train, test) pair of distinct row positions "
            f"from 0 to {n_rows - 1}."
        )
    train, test = (np.flatnonzero(np.isin(cohort.rows, part)) for part in parts)
    return train, test
