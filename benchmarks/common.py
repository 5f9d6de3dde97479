"""What the benchmarks share: their tables, their clock and their printed output."""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn import datasets
from threadpoolctl import threadpool_limits

T = TypeVar("T")

BUNDLED = {
    "breast_cancer": (datasets.load_breast_cancer, "binary"),
    "wine": (datasets.load_wine, "multiclass"),
    "diabetes": (datasets.load_diabetes, "regression"),
}


@dataclass(frozen=True)
class Dataset:
    name: str
    X: pd.DataFrame
    y: pd.Series
    task: str
    positive_class: Any = None
    groups: pd.Series | None = None

    def rows(self, positions: np.ndarray) -> "Dataset":
        groups = None if self.groups is None else self.groups.iloc[positions]
        return replace(self, X=self.X.iloc[positions], y=self.y.iloc[positions], groups=groups)


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data-dir", type=Path, help="folder that holds data/ and reference/")
    return arguments


def data_file(data_dir: Path | None, name: str) -> Path:
    if data_dir is None:
        raise SystemExit(f"This needs {name}; pass --data-dir.")
    return data_dir / name


def catalog(data_dir: Path | None) -> dict[str, dict[str, Any]]:
    entries = json.loads(data_file(data_dir, "data/catalog.json").read_text())
    return {entry["name"]: entry for entry in entries}


def recorded_r_runs(data_dir: Path) -> pd.DataFrame:
    recorded = json.loads(data_file(data_dir, "reference/r-results.json").read_text())
    return pd.DataFrame(recorded["runs"])


def load(name: str, data_dir: Path | None) -> Dataset:
    """One of scikit-learn's bundled tables, or one from the catalog in ``data_dir``."""
    if name in BUNDLED:
        loader, task = BUNDLED[name]
        return Dataset(name, *loader(return_X_y=True, as_frame=True), task)
    entry = catalog(data_dir)[name]
    path = data_file(data_dir, f"data/{entry['file']}")
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    groups = table.pop(entry["groups"]) if entry["groups"] else None
    y = table.pop(entry["target"])
    X = table.drop(columns=entry["drop"])
    return Dataset(name, X, y, entry["task"], entry.get("positive_class"), groups)


def usable_columns(data: Dataset) -> Dataset:
    """Keep the columns that vary and are under half missing, as the guide does for graphene."""
    usable = (data.X.isna().mean() < 0.5) & (data.X.nunique() > 1)
    return replace(data, X=data.X.loc[:, usable])


def guide_split(name: str, data_dir: Path) -> tuple[Dataset, Dataset]:
    """The training and held-out rows of one of the guide's three scenarios."""
    data = load(name, data_dir)
    if name == "graphene_oxide":
        data = usable_columns(data)
    test_rows = json.loads(data_file(data_dir, "reference/guide-test-rows.json").read_text())
    test = np.array(test_rows[name])
    return data.rows(np.setdiff1d(np.arange(len(data.y)), test)), data.rows(test)


def cpu_seconds(work: Callable[[], T]) -> tuple[float, T]:
    """Run ``work`` with one BLAS and OpenMP thread; return its CPU time and its value."""
    with threadpool_limits(1):
        start = time.process_time()
        value = work()
        return time.process_time() - start, value


def print_table(rows: Iterable[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table."""
    frame = pd.DataFrame(list(rows))
    cells = frame.map(lambda value: f"{value:.4g}" if isinstance(value, float) else str(value))
    for line in [frame.columns, ["---"] * frame.shape[1], *cells.to_numpy()]:
        print("| " + " | ".join(line) + " |", flush=True)
