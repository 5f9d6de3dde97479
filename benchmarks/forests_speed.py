"""One forest beside scikit-learn, ranger, party and aorsf, with equal settings on one core.

Needs Rscript with ranger and party. aorsf's recorded time is scaled by ranger's on the same table.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks.common import cpu_seconds, parser, print_table
from benchmarks.forests_accuracy import r_runs, reference_table
from robustnb import forests
from robustnb.arrays import Floats

# Rows, columns and trees. Few trees on the largest table leave our coding of it a larger share.
SHAPES = [(100, 10, 500), (1_000, 100, 200), (100, 20_000, 500), (10_000, 1_000, 20)]


def simulate(n_rows: int, n_columns: int, n_classes: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    y = X[:, :3].sum(axis=1) + X[:, 3] * X[:, 4] + rng.normal(size=n_rows)
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y) * 1.0
    return X, y


def fit_seconds(forest: Any, X: Floats, y: Floats, repeats: int) -> float:
    return min(cpu_seconds(lambda: forest.fit(X, y))[0] for _ in range(repeats))


def r_seconds(package: str, X: Floats, y: Floats, classes: int, trees: int, repeats: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.bin")
        np.vstack([X.T, y]).tofile(table)
        script = Path(__file__).with_name("forests.R")
        command = ["Rscript", script, package, table, len(y), classes, trees, repeats]
        return float(subprocess.check_output(list(map(str, command))))


def axis_pair(n_trees: int, n_classes: int) -> tuple[Any, Any]:
    """Our axis forest, and scikit-learn's with the same settings."""
    if n_classes:
        return forests.AxisForestClassifier(n_trees), RandomForestClassifier(n_trees)
    theirs = RandomForestRegressor(n_trees, max_features="sqrt", min_samples_split=6)
    return forests.AxisForestRegressor(n_trees), theirs


def axis(_: Path) -> Iterator[dict[str, Any]]:
    for n_rows, n_columns, n_trees in SHAPES:
        for n_classes in (0, 2, 5):
            X, y = simulate(n_rows, n_columns, n_classes)
            repeats = 3 if X.size < 10**6 else 1
            ours, theirs = axis_pair(n_trees, n_classes)
            seconds = fit_seconds(ours, X, y, repeats)
            yield {
                "Table": f"{n_rows:,} x {n_columns:,}",
                "Target": f"{n_classes} classes" if n_classes else "number",
                "Trees": n_trees,
                "Our seconds": seconds,
                "x scikit-learn": fit_seconds(theirs, X, y, repeats) / seconds,
                "x ranger": r_seconds("ranger", X, y, n_classes, n_trees, repeats) / seconds,
            }


def large(_: Path) -> Iterator[dict[str, Any]]:
    """The largest table again, with scikit-learn's default of 100 trees."""
    for n_classes in (0, 2, 5):
        X, y = simulate(10_000, 1_000, n_classes)
        ours, theirs = (fit_seconds(forest, X, y, 1) for forest in axis_pair(100, n_classes))
        yield {"Classes": n_classes, "Our seconds": ours, "x scikit-learn": theirs / ours}


def reference(data_dir: Path) -> Iterator[dict[str, Any]]:
    recorded = r_runs(data_dir).groupby(["table", "method"])["cpu_seconds"].mean().unstack()
    for name, times in recorded.iterrows():
        X, y = reference_table(data_dir, str(name), "train")
        ranger = r_seconds("ranger", X, y, 0, 500, 3)
        aorsf = ranger * times["forest_aorsf"] / times["forest_ranger"]
        party = r_seconds("party", X, y, 0, 500, 1)
        yield {
            "Table": f"{name} ({len(y):,} x {X.shape[1]})",
            "Axis, x ranger": ranger / fit_seconds(forests.AxisForestRegressor(), X, y, 3),
            "Conditional, x party": party
            / fit_seconds(forests.ConditionalForestRegressor(), X, y, 3),
            "Oblique, x aorsf": aorsf / fit_seconds(forests.ObliqueForestRegressor(), X, y, 3),
        }


def threads(_: Path) -> Iterator[dict[str, Any]]:
    """Wall time, so this needs two idle cores."""
    X, y = simulate(2_000, 200, 0)
    for rule in ("Axis", "Conditional", "Oblique"):
        seconds = {1: np.inf, 2: np.inf}
        for n_jobs in (1, 2) * 3:
            start = time.perf_counter()
            getattr(forests, f"{rule}ForestRegressor")(n_jobs=n_jobs).fit(X, y)
            seconds[n_jobs] = min(seconds[n_jobs], time.perf_counter() - start)
        yield {"Forest": rule, "Seconds on one": seconds[1], "Two cores": seconds[1] / seconds[2]}


def main() -> None:
    parts = {part.__name__: part for part in (axis, large, reference, threads)}
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=parts)
    options = arguments.parse_args()
    # Compiled code loads once per process, and no fit is charged for that.
    for forest in (forests.AxisForestRegressor, forests.ObliqueForestRegressor):
        forest(2).fit(*simulate(50, 5, 0))
    print_table(parts[options.part](options.data_dir))


if __name__ == "__main__":
    main()
