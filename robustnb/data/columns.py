"""Bringing any table's columns into the two forms that models take: floats and categories."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from robustnb.arrays import Floats
from robustnb.data.cells import Cells, are_dates, as_number, as_text, label_key
from robustnb.words import listed, suggestion

_GENOTYPE = re.compile(r"(([a-z])/?\2)+")
_DAY = pd.Timedelta(days=1)


def find_column(table: pd.DataFrame | Iterable[Any], name: object) -> Any:
    """The column that ``name`` means, forgiving case and spaces if only one column fits."""
    columns = list(table)
    if name in columns:
        return name
    fitting = [column for column in columns if label_key(column) == label_key(name)]
    if len(fitting) > 1:
        raise ValueError(f"{name!r} could be {listed(fitting)}; type one of them exactly.")
    if not fitting:
        hint = suggestion(name, columns) or f" The columns are {listed(columns, 12)}."
        raise ValueError(f"There is no column {name!r}.{hint}")
    return fitting[0]


def check_table(X: Any) -> pd.DataFrame | np.ndarray:
    """``X`` as a DataFrame or, if its columns have no names, a two-dimensional array."""
    if sparse.issparse(X):
        raise TypeError("X is a sparse matrix, which is not supported; pass X.toarray().")
    if not isinstance(X, pd.DataFrame):
        if hasattr(X, "to_pandas"):
            return check_table(X.to_pandas())
        X = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if X.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns; got {X.ndim} dimensions. Reshape your data: "
            "use X.reshape(-1, 1) for one feature, or X.reshape(1, -1) for one row."
        )
    return X


def named(X: pd.DataFrame | np.ndarray) -> pd.DataFrame:
    """The table with text names; an array's columns are x0, x1, ..."""
    if isinstance(X, np.ndarray):
        return pd.DataFrame(X, columns=[f"x{at}" for at in range(X.shape[1])], copy=False)
    return X.set_axis([str(name) for name in X.columns.tolist()], axis=1)


def check_distinct(names: Iterable[str]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(
            f"More than one column is named {listed(repeated)}; give each its own name."
        )


def are_numeric(X: pd.DataFrame) -> np.ndarray:
    """Which columns are numbers or truth values already."""
    return np.array([dtype.kind in "fiub" for dtype in X.dtypes.tolist()], dtype=bool)


def as_numbers(name: str, column: pd.Series) -> Floats:
    """A column of any type as floats. Durations are days, and dates are days since 1970."""
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r} holds complex numbers.")
    if column.dtype.kind == "m":
        return (column / _DAY).to_numpy(dtype=float)
    cells = Cells.of(column)
    if (numbers := cells.numbers()) is not None:
        return numbers
    others = [text for text in cells.texts if as_number(text) is None]
    if not others:
        return np.full(len(column), np.nan)
    if not are_dates(others):
        raise ValueError(
            f"Column {name!r} should hold numbers, but has {others[0]!r}. Correct such cells or "
            "leave them empty."
        )
    labels = pd.Series(cells.labels())
    dates = pd.to_datetime(labels, format="ISO8601", utc=True, errors="coerce")
    if len(unread := labels[dates.isna() & labels.notna()]):
        raise ValueError(
            f"Column {name!r} has the date {unread.iloc[0]!r}; to use dates as a feature, "
            "write them as 2024-01-31."
        )
    return ((dates - pd.Timestamp(0, tz="UTC")) / _DAY).to_numpy(dtype=float)


def as_categories(column: pd.Series, known: Collection[str] = ()) -> pd.Categorical:
    """A column as categories of text, each in its ``known`` spelling or else its commonest."""
    labels = pd.Series(Cells.of(column).labels(known), dtype=object)
    counts = labels.value_counts()
    spelling: dict[str, str] = {}
    for text in [*known, *sorted(counts.index, key=lambda text: (-counts[text], text))]:
        spelling.setdefault(_category_key(text), text)
    return pd.Categorical(
        labels.map({text: spelling[_category_key(text)] for text in counts.index}).astype("str")
    )


def _category_key(text: str) -> str:
    # Case is all that tells the genotypes AA, Aa and aa apart.
    return text if _GENOTYPE.fullmatch(text.lower()) else label_key(text)


def check_finite(values: Floats, names: Sequence[str]) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        columns = [names[at] for at in np.flatnonzero(infinite.any(axis=0)).tolist()]
        raise ValueError(
            f"Column {listed(columns)} has infinite values ({infinite.sum():,} in all), perhaps "
            "from log(0) or a division by zero. Replace them with numbers or leave them empty."
        )


def assemble(
    values: Floats, names: Sequence[str], categories: Mapping[str, pd.Categorical]
) -> pd.DataFrame:
    """A table of ``values``, with ``categories`` in place of the columns that they name."""
    if not categories:
        return pd.DataFrame(values, columns=names, copy=False)
    numeric = [at for at, name in enumerate(names) if name not in categories]
    numbers = pd.DataFrame(values[:, numeric], columns=[names[at] for at in numeric], copy=False)
    return pd.concat([numbers, pd.DataFrame(categories)], axis=1)[list(names)]


def numeric_part(X: pd.DataFrame, numeric: np.ndarray) -> Floats:
    """A fresh matrix of the table's shape: the ``numeric`` columns' values, and NaN elsewhere."""
    if numeric.all():
        return X.to_numpy(dtype=float, na_value=np.nan, copy=True)
    values = np.full(X.shape, np.nan, order="F")
    values[:, numeric] = X.iloc[:, numeric].to_numpy(dtype=float, na_value=np.nan)
    return values


def conform(
    X: Any,
    features: Sequence[str],
    categorical: Container[str],
    *,
    all_features: Sequence[str] | None = None,
) -> pd.DataFrame:
    """The ``features`` of new data, in that order and cleaned as in training.

    If ``categorical`` maps names to their training categories, other spellings of a category
    are brought to the training one. An array must hold ``all_features`` or just ``features``.
    """
    table = _pick(check_table(X), list(features), all_features)
    as_is = are_numeric(table) & np.array([name not in categorical for name in features], bool)
    values = numeric_part(table, as_is)
    categories = {}
    for at in np.flatnonzero(~as_is).tolist():
        name, column = features[at], table.iloc[:, at]
        if name in categorical:
            known = categorical[name] if isinstance(categorical, Mapping) else ()
            categories[name] = as_categories(column, known)
        else:
            values[:, at] = as_numbers(name, column)
    check_finite(values, features)
    return assemble(values, features, categories)


def _pick(
    X: pd.DataFrame | np.ndarray, features: list[str], all_features: Sequence[str] | None
) -> pd.DataFrame:
    everything = features if all_features is None else list(all_features)
    if isinstance(X, np.ndarray):
        if X.shape[1] not in (len(everything), len(features)):
            shorter = f", or the {len(features)} selected" if everything != features else ""
            raise ValueError(
                f"X has {X.shape[1]} features, but the model is expecting {len(everything)} "
                f"features as input{shorter}. A DataFrame is matched by column name."
            )
        X = pd.DataFrame(X, columns=everything if X.shape[1] == len(everything) else features)
    table = named(X)
    columns = table.columns.tolist()
    present = set(columns)
    if not present.issuperset(features):
        # A column that has a training name of its own never stands in for another.
        spare = present.difference(everything)
        keys = Counter(map(label_key, spare))
        respelled = {label_key(name): name for name in spare if keys[label_key(name)] == 1}
        found = [
            name if name in present else respelled.pop(label_key(name), None) for name in features
        ]
        if absent := [name for name, at in zip(features, found, strict=True) if at is None]:
            raise ValueError(
                f"The data lack the column {listed(absent, 10)}, which the model needs."
                + suggestion(absent[0], map(as_text, spare))
            )
        features = [name for name in found if name is not None]
    wanted = set(features)
    check_distinct(name for name in columns if name in wanted)
    return table[features]
