"""A Table 1: each feature described, overall and by class."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from robustnb.checks import check_count
from robustnb.stats.features import as_features, by_feature, is_measured, moments, pooled_levels
from robustnb.stats.held_out import complete_labels
from robustnb.stats.inputs import check_same_order
from robustnb.stats.tables import Row

OVERALL = "Overall"
TABLE_ONE = [
    "feature",
    "level",
    "group",
    "n",
    "missing",
    "mean",
    "sd",
    "median",
    "q1",
    "q3",
    "count",
    "percent",
]


def _quartiles(values: np.ndarray, n: np.ndarray) -> np.ndarray:
    # np.nanquantile loops over features in Python; one sort puts every NaN last instead.
    ordered = np.sort(values, axis=1)
    position = np.maximum(n - 1, 0)[:, None] * np.array([0.25, 0.5, 0.75])
    low, high = (
        np.take_along_axis(ordered, side(position).astype(int), 1) for side in (np.floor, np.ceil)
    )
    return (low + (high - low) * (position % 1)).T


def describe_features(
    X: ArrayLike, y: ArrayLike | None = None, *, max_levels: int = 10
) -> pd.DataFrame:
    """A Table 1 in long form: each feature overall and, given class labels ``y``, by class.

    Numbers get their mean, SD and quartiles. Other columns get a row per level, with ``percent``
    of the rows that are not missing; rare levels are pooled as "(other)".
    """
    check_same_order(X=X, y=y)
    frame, max_levels = as_features(X, "X"), check_count("max_levels", max_levels)
    subsets = [(OVERALL, np.ones(len(frame), dtype=bool))]
    if y is not None:
        codes, classes = pd.factorize(complete_labels(y, "y", len(frame)), sort=True)
        subsets += [(str(label), codes == code) for code, label in enumerate(classes)]
    measured = is_measured(frame)
    values = by_feature(frame.loc[:, measured])
    parts = []
    for group, rows in subsets:
        n, mean, sd = moments(part := values[:, rows])
        q1, median, q3 = _quartiles(part, n)
        summary = {"mean": mean, "sd": sd, "median": median, "q1": q1, "q3": q3}
        about = {"feature": frame.columns[measured], "level": "", "group": group}
        parts.append(pd.DataFrame(about | {"n": n, "missing": rows.sum() - n} | summary))
    counts = [
        row
        for name in frame.columns[~measured]
        for row in _level_counts(name, *pooled_levels(frame[name], max_levels), subsets)
    ]
    table = pd.concat([*parts, pd.DataFrame(counts)], ignore_index=True).reindex(columns=TABLE_ONE)
    order = np.argsort(frame.columns.get_indexer(pd.Index(table["feature"])), kind="stable")
    return table.iloc[order].astype({"n": int, "missing": int}).reset_index(drop=True)


def _level_counts(
    name: str, column: np.ndarray, levels: list[str], subsets: list[tuple[str, np.ndarray]]
) -> Iterator[Row]:
    for code, level in enumerate(levels or [""]):
        for group, rows in subsets:
            codes = column[rows]
            n, count = np.count_nonzero(codes >= 0), np.count_nonzero(codes == code)
            about = {"feature": name, "level": level, "group": group}
            percent = 100 * count / n if n else np.nan
            yield about | {"n": n, "missing": codes.size - n, "count": count, "percent": percent}
