"""Wall-clock time of each thing that users call, on a small and a large simulated table.

The tables are new to every other benchmark: 150 x 20 and 2,000 x 300, with a text column and gaps.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import robustnb as rnb
from benchmarks.common import parser, print_table
from robustnb.learners import ALGORITHMS
from robustnb.parallel import time_limit
from robustnb.selection import get_selector
from robustnb.stats import compare_scores
from robustnb.study import STUDY_METHODS

SHAPES = {"small": (150, 20), "large": (2000, 300)}
SETTINGS = dict(outer_cv=5, inner_cv=3, n_iter=10, n_bootstrap=20)
TASKS = ("binary", "multiclass", "regression")
# Selectors that try each size get this step on the large table, and all get this long.
LARGE_STEP, MOST_SECONDS = 0.2, 120
Step = tuple[str, Callable[[], Any]]


def simulate(n_rows: int, n_columns: int) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    rng = np.random.default_rng(7)
    values = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1)) / 2
    signal = values[:, :6] @ [1.5, -1.2, 1, -0.8, 0.6, 0.4] + rng.normal(size=n_rows)
    values[rng.random(values.shape) < 0.02] = np.nan
    X = pd.DataFrame(values.round(4)).add_prefix("m").assign(site=rng.choice(list("ABC"), n_rows))
    classes = np.array(["low", "mid", "high"])[np.digitize(signal, [-1, 1.5])]
    return X, dict(zip(TASKS, [(signal > 1).astype(int), classes, signal], strict=True))


def python(*arguments: Any) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def fit(alg: str, X: pd.DataFrame, y: np.ndarray) -> rnb.RobustResult:
    return rnb.RobustModelMaker(alg, verbose=False, **SETTINGS).fit(X, y).result_


def around_an_analysis(X: pd.DataFrame, y: np.ndarray, folder: Path) -> Iterator[Step]:
    table, saved, result = folder / "table.csv", folder / "result.robustnb", fit("eln", X, y)
    X.assign(outcome=y).to_csv(table, index=False)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in SETTINGS.items()]
    command = partial(python, "-m", "robustnb")
    scores = result.nested_cv_result.outer_scores, result.baseline_result.outer_scores
    yield "`import robustnb`", partial(python, "-c", "import robustnb")
    yield "`robustnb --help`", partial(command, "--help")
    yield "`read_table`", partial(rnb.read_table, table)
    yield "`compare_scores`", partial(compare_scores, *scores)
    yield "`methods_text`", partial(rnb.methods_text, result)
    for suffix in ("html", "pdf", "docx", "tex"):
        yield f"`write_report`, {suffix}", partial(rnb.write_report, result, folder / f"r.{suffix}")
    yield "`explore`", lambda: rnb.explore(result)._repr_mimebundle_()
    yield "`save`", partial(rnb.save, result, saved)
    yield "`load`", partial(rnb.load, saved)
    yield "`predict`", partial(result.predict, X)
    run = ["run", table, "--target", "outcome", "--out", folder / "run", "--overwrite", *options]
    yield "`robustnb run` (its notebook and all files)", partial(command, *run)
    predictions = ["--out", folder / "predictions.csv", "--overwrite"]
    yield "`robustnb predict`", partial(command, "predict", saved, table, *predictions)
    pdf = ["--out", folder / "again.pdf", "--overwrite"]
    yield "`robustnb report`, pdf", partial(command, "report", saved, *pdf)
    pd.DataFrame(np.transpose(scores), columns=["few", "all"]).to_csv(folder / "auc.csv")
    study = ["--methods=none,anova,axis_sfe", "--n-replications=2"]
    for name, words in {
        "validate": [saved, table, "--target=outcome"],
        "compare": [folder / "auc.csv", "--metric=AUC"],
        "sweep": [table, "--target=outcome", *options],
        "benchmark": [table, "--target=outcome", *study],
    }.items():
        out = ["--out", folder / name, "--overwrite"]
        yield f"`robustnb {name}` (its notebook)", partial(command, name, *words, *out)


def steps(part: str, size: str, folder: Path) -> Iterator[Step]:
    X, targets = simulate(*SHAPES[size])
    if part == "interfaces":
        yield from around_an_analysis(X, targets["binary"], folder)
    elif part == "algorithms":
        for alg in ALGORITHMS:
            for task in {"log": TASKS[:2], "lin": TASKS[2:]}.get(alg, TASKS):
                yield f"`{alg}`, {task}", partial(fit, alg, X, targets[task])
    else:
        for name in STUDY_METHODS[1:]:
            selector = get_selector(name, random_state=0)
            if size == "large" and "step" in selector.get_params():
                selector.set_params(step=LARGE_STEP)
            yield f"`{name}`", partial(selector.fit, X, targets["regression"])


def seconds(step: Callable[[], Any], n_runs: int) -> float | str:
    """The shortest run, which is free of first loads and of other work on the machine."""
    times = []
    for _ in range(n_runs):
        started = time.perf_counter()
        try:
            with time_limit(MOST_SECONDS):
                step()
        except TimeoutError:
            return f"over {MOST_SECONDS}"
        times.append(time.perf_counter() - started)
    return float(f"{min(times):.2g}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=["interfaces", "algorithms", "selectors"])
    arguments.add_argument("--sizes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = arguments.parse_args()
    rows: dict[str, dict[str, Any]] = {}
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for name, step in steps(options.part, size, Path(folder)):
                row = rows.setdefault(name, {"Step": name} | dict.fromkeys(options.sizes, ""))
                row[size] = seconds(
                    step, 1 if (options.part, size) == ("selectors", "large") else 2
                )
                print(name, size, row[size], file=sys.stderr)
    print_table(rows.values())


if __name__ == "__main__":
    main()
