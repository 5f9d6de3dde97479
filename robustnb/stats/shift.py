"""Which features shifted in a new cohort."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from robustnb.stats.features import as_features, by_feature, is_measured, moments, pooled_levels
from robustnb.stats.held_out import complete_labels
from robustnb.stats.inputs import check_same_order
from robustnb.stats.tables import ALPHA, Z_95, Entry, Row, holm, tidy

SMALLEST_SHIFT = 0.1
MAX_SHIFT_LEVELS = 20
CELLS_PER_BLOCK = 2_000_000
NO_SHIFT = "No clear shift in the distribution."
TOO_FEW_VALUES = "one of the two tables has fewer than two values"


def feature_shift(
    X_train: ArrayLike,
    X_new: ArrayLike,
    *,
    groups_train: ArrayLike | None = None,
    groups_new: ArrayLike | None = None,
) -> pd.DataFrame:
    """How each training feature differs in the new rows, the most shifted first.

    ``statistic`` is a distance from 0 to 1: Kolmogorov-Smirnov for numbers, total variation for
    levels. The estimate for numbers is the change in mean, in pooled SDs. A feature is ``shifted``
    when its distance, or the change in its missing share, is at least 0.1 and significant after
    Holm's adjustment. With ``groups_new``, the tests allow for how alike a group's rows are, which
    is learnt from the new rows; of ``groups_train`` only the sizes matter.
    """
    check_same_order(X_new=X_new, groups_new=groups_new)
    train, new = as_features(X_train, "X_train"), as_features(X_new, "X_new")
    if absent := train.columns.difference(new.columns).tolist():
        raise ValueError(f"X_new lacks {len(absent)} of the training columns: {absent[:5]}.")
    if train.columns.empty:
        extra = ["feature", "p_holm", "missing_train", "missing_new"]
        return pd.DataFrame(columns=[*Entry("", "", "", "", 0).row(""), *extra]).assign(
            shifted=False
        )
    new = new[train.columns]
    missing_train, missing_new = train.isna().mean(), new.isna().mean()
    measured = is_measured(train)
    if changed := train.columns[measured & ~is_measured(new, "iufb") & (missing_new < 1)].tolist():
        raise ValueError(f"These columns hold numbers in X_train but not in X_new: {changed[:5]}.")

    effect, gap_effect = _design_effects(new, measured, len(train), groups_train, groups_new)
    rows = [
        _level_shift(name, train[name], new[name], effect[name])
        for name in train.columns[~measured]
    ]
    names = train.columns[measured]
    step = max(CELLS_PER_BLOCK // (len(train) + len(new)), 1)
    for block in (names[start : start + step] for start in range(0, names.size, step)):
        sides = by_feature(train[block]), by_feature(new[block])
        rows += _measured_shifts(block, *sides, effect[block].to_numpy())
    table = tidy(rows)
    table["p_holm"] = holm(table["p_value"])
    table["missing_train"] = before = missing_train[table["feature"]].to_numpy()
    table["missing_new"] = after = missing_new[table["feature"]].to_numpy()

    moved = (table["p_holm"] < ALPHA) & (table["statistic"] >= SMALLEST_SHIFT)
    sizes = (ceil(len(side) / gap_effect) for side in (train, new))
    p_missing = holm(_missingness_p_values(before, after, *sizes))
    gaps = (p_missing < ALPHA) & (np.abs(after - before) >= SMALLEST_SHIFT)
    table["shifted"] = moved | gaps
    table.loc[moved, "reading"] = "The distribution has shifted."
    table.loc[gaps, "reading"] += " The share of missing values has changed."
    size = np.fmax(table["statistic"], np.abs(after - before))
    return table.iloc[np.lexsort((-size, ~table["shifted"]))].reset_index(drop=True)


def _design_effects(
    new: pd.DataFrame,
    measured: np.ndarray,
    n_train: int,
    groups_train: ArrayLike | None,
    groups_new: ArrayLike | None,
) -> tuple[pd.Series, float]:
    """How groups inflate the variance of each feature's shift, and at most of a missing share."""
    if groups_new is None:
        return pd.Series(1.0, new.columns), 1.0
    groups = complete_labels(groups_new, "groups_new", len(new))
    own_size, train_size = _size_of_a_rows_group(groups), 1.0
    if groups_train is not None:
        train_size = _size_of_a_rows_group(complete_labels(groups_train, "groups_train", n_train))
    n_groups = groups.nunique()
    if n_groups in (1, len(new)):
        return pd.Series(1.0, new.columns), 1.0
    size = np.average([train_size, own_size], weights=[len(new), n_train])

    def effects(values: pd.DataFrame) -> pd.Series:
        centred = values - values.mean()
        between = centred.groupby(groups.to_numpy()).sum().pow(2).sum() * n_groups / (n_groups - 1)
        correlation = (between / centred.pow(2).sum() - 1) / (own_size - 1)
        return 1 + (size - 1) * correlation.clip(0, 1).fillna(0)

    levels = new.loc[:, ~measured].apply(lambda column: pd.factorize(column)[0])
    ranks = pd.concat([new.loc[:, measured].astype(float), levels.astype(float)], axis=1).rank()
    return effects(ranks), float(effects(new.isna().astype(float)).max())


def _size_of_a_rows_group(groups: pd.Series) -> float:
    return float(groups.value_counts().pow(2).sum() / len(groups))


def _missingness_p_values(
    before: np.ndarray, after: np.ndarray, n_before: int, n_after: int
) -> np.ndarray:
    """Fisher's exact test, as twice the smaller tail; NaN where the share has not changed."""
    p = np.full(before.size, np.nan)
    changed = before != after
    counts = np.rint([before[changed] * n_before, after[changed] * n_after]).astype(int)
    (old, new), inverse = np.unique(counts, axis=1, return_inverse=True)
    # The tail is summed here because SciPy's hypergeom.sf takes a millisecond per value.
    tails = []
    for total, seen in zip(old + new, new, strict=True):
        drawn = np.arange(max(total - n_before, 0), min(total, n_after) + 1)
        cells = np.array([drawn, n_after - drawn, total - drawn, n_before - total + drawn])
        mass = special.softmax(-special.gammaln(cells + 1).sum(axis=0))
        tails.append(min(mass[drawn <= seen].sum(), mass[drawn >= seen].sum(), 0.5))
    p[changed] = 2 * np.array(tails)[inverse.ravel()]
    return p


def _measured_shifts(
    names: pd.Index, train: np.ndarray, new: np.ndarray, design_effect: np.ndarray
) -> Iterator[Row]:
    (n, mean, sd), (m, new_mean, new_sd) = moments(train), moments(new)
    usable = np.minimum(n, m) > 1
    size = np.where(usable, n * m / np.maximum(n + m, 1), np.nan) / design_effect
    pooled_sd = np.sqrt((sd**2 + new_sd**2) / 2)
    change = (new_mean - mean) / np.where(pooled_sd > 1e-10 * np.abs(mean), pooled_sd, np.nan)
    half = Z_95 * np.sqrt(1 / size + design_effect * change**2 / (2 * (n + m)))

    both = np.hstack([train, new])
    order = np.argsort(both, axis=1)
    ordered = np.take_along_axis(both, order, 1)
    steps = np.where(order < train.shape[1], m[:, None], -n[:, None]).cumsum(axis=1)
    between_values = ordered[:, 1:] > ordered[:, :-1]
    distance = np.abs(steps[:, :-1] * between_values).max(axis=1) / np.maximum(n * m, 1)
    p = special.kolmogorov(distance * np.sqrt(size))
    for i, name in enumerate(names):
        entry = Entry("shift", name, "feature shift", "asymptotic Kolmogorov-Smirnov", m[i])
        ci = (change[i] - half[i], change[i] + half[i])
        row = entry.row(NO_SHIFT, estimate=change[i], ci=ci, statistic=distance[i], p_value=p[i])
        yield (row if usable[i] else entry.no_answer(TOO_FEW_VALUES)) | {"feature": name}


def _level_shift(name: str, train: pd.Series, new: pd.Series, design_effect: float) -> Row:
    both = np.concatenate([train.to_numpy(object), new.to_numpy(object)])
    codes, levels = pooled_levels(both, MAX_SHIFT_LEVELS)
    sides = np.split(codes, [train.size])
    counts = np.array([np.bincount(side[side >= 0], minlength=len(levels)) for side in sides])
    totals = counts.sum(axis=1)
    entry = Entry("shift", name, "feature shift", "chi-squared", totals[1])
    if totals.min() < 2:
        return entry.no_answer(TOO_FEW_VALUES) | {"feature": name}
    gaps = counts[0] / totals[0] - counts[1] / totals[1]
    chi_squared = totals.prod() * (gaps**2 / counts.sum(axis=0)).sum() / design_effect
    p = special.chdtrc(max(len(levels) - 1, 1), chi_squared)
    return entry.row(NO_SHIFT, statistic=np.abs(gaps).sum() / 2, p_value=p) | {"feature": name}
