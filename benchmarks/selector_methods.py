"""The forest selectors beside R: speed on one core, agreement of the selections, and noise.

R is timed directly where its package is installed. Otherwise its recorded time is scaled by
ranger's time here over ranger's recorded time on the same table.
"""

import subprocess
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.common import cpu_seconds, data_file, parser, print_table, recorded_r_runs
from robustnb.selection import METHOD_LABELS, get_selector
from robustnb.study import STUDY_METHODS

METHODS = [name for name in STUDY_METHODS if name != "none"]


def r_seconds(rscripts: list[str], method: str, path: Path) -> float:
    """The time in the first R installation that has the method's package; NaN if none has."""
    for rscript in rscripts:
        command = [rscript, str(Path(__file__).with_suffix(".R")), method, str(path)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        if (printed := done.stdout.split()[-1]) != "NA":
            return float(printed)
    return np.nan


def jaccard(pairs: Any) -> float:
    shares = [len(a & b) / len(a | b) if a | b else 1.0 for a, b in pairs]
    return float(np.mean(shares)) if shares else np.nan


def select(method: str, seed: int, X: pd.DataFrame, y: Any) -> set[str]:
    return set(get_selector(method, random_state=seed).fit(X, y).get_feature_names_out())


def boruta_py(X: pd.DataFrame, y: pd.Series) -> Any:
    """BorutaPy with ranger's forest: 500 full-depth trees that try the root of the columns."""
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(max_features="sqrt", min_samples_split=6, n_jobs=1)
    return BorutaPy(forest, 500, alpha=0.01, two_step=False, random_state=1).fit(X.values, y.values)


def against_r(options: Any) -> None:
    recorded = recorded_r_runs(options.data_dir)
    rows = []
    for name in options.tables:
        path = data_file(options.data_dir, f"reference/tables/{name}.train.csv")
        X, runs = pd.read_csv(path), recorded[recorded["table"] == name]
        y = X.pop("outcome")
        seconds = runs.groupby("method")["cpu_seconds"].median()
        pace = r_seconds(options.rscript, "ranger", path) / seconds["forest_ranger"]
        for method in (method for method in options.methods if method in seconds):
            get_selector(method, n_trees=1).fit(X.iloc[:, :2], y)  # Loads the compiled code.
            theirs = [set(names) for names in runs.loc[runs["method"] == method, "selected"]]
            timed = [cpu_seconds(partial(select, method, s, X, y)) for s in range(len(theirs))]
            ours = np.median([spent for spent, _ in timed])
            direct = r_seconds(options.rscript, method, path)
            r_time = seconds[method] * pace if np.isnan(direct) else direct
            rows.append(
                {
                    "Method": METHOD_LABELS[method],
                    "Table": name,
                    "R, s": r_time,
                    "R timed": "scaled" if np.isnan(direct) else "directly",
                    "Ours, s": ours,
                    "Ratio": r_time / ours,
                    "Jaccard, ours and R": jaccard(product([kept for _, kept in timed], theirs)),
                    "Jaccard, R and R": jaccard(combinations(theirs, 2)),
                }
            )
            if method == "boruta" and options.boruta_py:
                print(f"BorutaPy on {name}: {cpu_seconds(partial(boruta_py, X, y))[0] / ours:.1f}x")
    print_table(rows)
    ratios = pd.DataFrame(rows).groupby("Method")["Ratio"].agg(gmean)
    print(f"Geometric mean over methods: {gmean(ratios):.1f}x; lowest {ratios.min():.1f}x")


def on_noise(n_tables: int) -> None:
    """The share of features kept from tables of 60 rows and 20 useless features."""
    rng = np.random.default_rng(0)
    tables = [
        (pd.DataFrame(rng.normal(size=(60, 20))), rng.normal(size=60)) for _ in range(n_tables)
    ]
    print_table(
        {
            "Method": METHOD_LABELS[method],
            "Share kept": np.mean([len(select(method, 0, X, y)) / 20 for X, y in tables]),
        }
        for method in ("altmann", "rfvimptest", "boruta")
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--tables", nargs="+", default=["auto_price", "friedman1"])
    arguments.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    arguments.add_argument("--rscript", nargs="+", default=["Rscript"])
    arguments.add_argument("--boruta-py", action="store_true", help="also time BorutaPy")
    arguments.add_argument("--noise", type=int, metavar="TABLES", help="run on noise instead")
    options = arguments.parse_args()
    if options.noise:
        on_noise(options.noise)
    else:
        against_r(options)


if __name__ == "__main__":
    main()
