"""A table of features as numbers and as levels, for describing and comparing it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

OTHER_LEVELS = "(other)"


def as_features(X: ArrayLike, name: str) -> pd.DataFrame:
    if np.ndim(X) != 2 or np.shape(X)[0] == 0:
        raise ValueError(f"{name} must be a table with at least one row; got shape {np.shape(X)}.")
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X)).add_prefix("x")
    frame = frame.set_axis(frame.columns.map(str), axis=1).infer_objects()
    if not frame.columns.is_unique:
        raise ValueError(
            f"{name} has two columns named {frame.columns[frame.columns.duplicated()][0]!r}."
        )
    return frame


def is_measured(frame: pd.DataFrame, kinds: str = "iuf") -> np.ndarray:
    return np.array([dtype.kind in kinds for dtype in frame.dtypes], dtype=bool)


def by_feature(frame: pd.DataFrame) -> np.ndarray:
    """One row per feature, with infinite values as missing."""
    values = frame.to_numpy(dtype=float, na_value=np.nan).T
    return np.ascontiguousarray(np.where(np.isfinite(values), values, np.nan))


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n = np.count_nonzero(~np.isnan(values), axis=1)
    mean = np.nansum(values, axis=1) / np.where(n > 0, n, np.nan)
    squares = np.nansum((values - mean[:, None]) ** 2, axis=1)
    return n, mean, np.sqrt(squares / np.where(n > 1, n - 1, np.nan))


def pooled_levels(values: pd.Series | np.ndarray, max_levels: int) -> tuple[np.ndarray, list[str]]:
    """Codes (-1 if missing) for the commonest levels. One seen once may identify someone."""
    ordered = isinstance(values.dtype, pd.CategoricalDtype)
    codes, levels = pd.factorize(values, sort=ordered)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    common = np.argsort(-counts, kind="stable")[: min(max_levels, np.count_nonzero(counts > 1))]
    kept = np.array(sorted(common, key=lambda code: code if ordered else str(levels[code])), int)
    recoded = np.r_[np.full(len(levels), kept.size), -1]
    recoded[kept] = np.arange(kept.size)
    names = [str(levels[code]) for code in kept] + [OTHER_LEVELS] * (kept.size < len(levels))
    return recoded[codes], names
