"""The forests' accuracy beside the recorded runs of R's packages, and beside scikit-learn."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

from benchmarks.common import data_file, load, parser, print_table, recorded_r_runs, usable_columns
from robustnb import forests
from robustnb.arrays import Floats
from robustnb.learners.base import predictions_of
from robustnb.learners.scoring import score

OURS = {
    "forest_ranger": forests.AxisForestRegressor,
    "forest_cforest": forests.ConditionalForestRegressor,
    "forest_aorsf": forests.ObliqueForestRegressor,
}
REAL_TABLES = ["breast_cancer", "ad_data", "urban_land_cover", "musk1", "secom", "graphene_oxide"]


def r_runs(data_dir: Path) -> pd.DataFrame:
    runs = recorded_r_runs(data_dir)
    return runs[runs["method"].isin(OURS)]


def reference_table(data_dir: Path, name: str, part: str) -> tuple[Floats, Floats]:
    table = pd.read_csv(data_file(data_dir, f"reference/tables/{name}.{part}.csv"))
    y = table.pop("outcome")
    return table.to_numpy(float), y.to_numpy(float)


def r(data_dir: Path) -> Iterator[dict[str, Any]]:
    """Test R² over seeds, and rank correlations of permutation importance between single runs."""
    for (method, name), runs in r_runs(data_dir).groupby(["method", "table"]):
        train, test = (reference_table(data_dir, str(name), part) for part in ("train", "test"))
        forest = OURS[str(method)]
        fits = [forest(importance="permutation", random_state=s).fit(*train) for s in range(10)]
        theirs = [list(run.values()) for run in runs["importance"]]
        ours = [fit.feature_importances_ for fit in fits]
        yield {
            "Package": str(method).removeprefix("forest_"),
            "Table": name,
            "Our R²": np.mean([fit.score(*test) for fit in fits]),
            "R's R²": runs["test_r2"].mean(),
            "Ranks, ours with R": np.mean([spearmanr(a, b)[0] for a in ours for b in theirs]),
            "Ranks, R with R": np.mean([spearmanr(*pair)[0] for pair in combinations(theirs, 2)]),
        }


def sklearn(data_dir: Path) -> Iterator[dict[str, Any]]:
    """AUC or RMSE over ten 75/25 splits, with scikit-learn's defaults on both sides."""
    for name in REAL_TABLES:
        data = usable_columns(load(name, data_dir))
        table = pd.get_dummies(data.X, dtype=float)
        X = table.fillna(table.median()).to_numpy(float)
        task: Any = data.task
        if task == "regression":
            y, splitter = data.y.to_numpy(), ShuffleSplit
            pair = [
                forests.AxisForestRegressor(30, max_features="all", min_samples_split=2),
                RandomForestRegressor(30),
            ]
        else:
            y, splitter = np.unique(data.y, return_inverse=True)[1], StratifiedShuffleSplit
            # On a small table, the seed of 300 trees alone moves the mean AUC by 0.003.
            n_trees = 1000 if len(y) < 400 else 300
            pair = [forests.AxisForestClassifier(n_trees), RandomForestClassifier(n_trees)]
        scores = np.empty((10, 2))
        for split, (train, test) in enumerate(
            splitter(10, test_size=0.25, random_state=0).split(X, y)
        ):
            for side, forest in enumerate(pair):
                forest.set_params(random_state=split).fit(X[train], y[train])
                scores[split, side] = abs(
                    score(y[test], predictions_of(forest, X[test], task), task)
                )
        yield {
            "Table": name,
            "Metric": "RMSE" if task == "regression" else "AUC",
            "Ours": scores[:, 0].mean(),
            "scikit-learn": scores[:, 1].mean(),
            "SE of difference": np.diff(scores).std(ddof=1) / np.sqrt(len(scores)),
        }


def main() -> None:
    parts = {part.__name__: part for part in (r, sklearn)}
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=parts)
    options = arguments.parse_args()
    print_table(parts[options.part](options.data_dir))


if __name__ == "__main__":
    main()
