"""The ROBUST guide's benchmark: three random-forest analyses with their baselines, on all cores.

It prints each scenario and the table across them, and writes them as reports. Graphene is run
again by composition, since its ungrouped score mostly measures recognising one of 20 of those.
"""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import robustnb as rnb
from benchmarks.analyses import GUIDE
from benchmarks.common import Dataset, guide_split, load, parser, print_table, usable_columns
from benchmarks.publishers import published
from robustnb.stats import ScoreComparison, compare_scores

FLOORS = {"secom": 0.60, "urban_land_cover": 0.75, "graphene_oxide": 8.0}
# The guide's table: features, the selected model's score and its SD, and the baseline's score.
IN_THE_GUIDE = {
    "secom": "301; 0.6835 ± 0.0630; 0.6814",
    "urban_land_cover": "66; 0.9849 ± 0.0092; 0.9827",
    "graphene_oxide": "150; 0.0343 ± 0.0257; 0.0266",
}
COMPOSITION = ["C_concentration", "H_concentration", "O_concentration"]


def archetypal_split(data: Dataset) -> tuple[Dataset, Dataset]:
    """BenchMake's split. Its indices are in its own order, so row numbers go in as the target."""
    from benchmake import BenchMake

    rows = np.arange(len(data.y))
    filled = data.X.fillna(data.X.median()).to_numpy(dtype=float)
    *_, test = BenchMake(n_jobs=1).partition(filled, rows, test_size=0.2, data_type="tabular")
    test = np.sort(np.ravel(test).astype(int))
    return data.rows(np.setdiff1d(rows, test)), data.rows(test)


def split(name: str, options: Any) -> tuple[Dataset, Dataset]:
    if options.split == "guide":
        return guide_split(name, options.data_dir)
    data = load(name, options.data_dir) if options.data_dir else published(name)
    return archetypal_split(usable_columns(data) if name == "graphene_oxide" else data)


def analyse(train: Dataset, test: Dataset | None, keep: Any) -> rnb.RobustResult:
    maker = rnb.RobustModelMaker(
        "rf", train.task, positive_class=train.positive_class, keep=keep, **GUIDE
    )
    if train.task != "regression":
        # An archetypal split can take nearly all of a class for its test rows.
        maker.set_params(outer_cv=min(maker.outer_cv, int(train.y.value_counts().min())))
    result = maker.fit(train.X, train.y, train.groups).result_
    return result.with_validation(test.X, test.y) if test else result


def battery_with_floor(result: rnb.RobustResult, floor: float) -> ScoreComparison:
    nested = result.nested_cv_result
    return compare_scores(
        nested.reported_scores,
        result.baseline_result.reported_scores,
        floor=floor,
        metric=nested.metric,
        names=result.comparison.names,
        n_features=result.comparison.n_features,
        **nested.design,
    )


def print_scenario(title: str, result: rnb.RobustResult, battery: ScoreComparison) -> None:
    print(f"\n## {title}\n\n{len(battery.folds)} outer folds. {battery.reading}")
    for table in (
        result.summary(),
        result.stability_result.summary().head(15)[["feature", "selection_frequency"]],
        battery.folds,
        battery.table[["test", "estimate", "ci_low", "ci_high", "p_value", "reading"]],
    ):
        print()
        print_table(table.to_dict("records"))


def headline(title: str, result: rnb.RobustResult, seconds: float) -> dict[str, Any]:
    nested, validation = result.nested_cv_result, result.validation_result
    return {
        "Scenario": title,
        "Features": f"{len(result.selected_features)} of {len(result.feature_names)}",
        "Score": f"{nested.metric} {abs(nested.mean_score):.4f} ± {nested.std_score:.4f}",
        "Baseline": abs(result.baseline_result.mean_score),
        "Verdict": result.comparison.outcome,
        "Wilcoxon label": result.comparison.wilcoxon_outcome,
        "Held out": validation.score if validation else "",
        "Seconds": round(seconds),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--split", choices=["guide", "archetypal"])
    arguments.add_argument("--keep", nargs="+", choices=["0.5", "auto"], default=["0.5", "auto"])
    arguments.add_argument("--only", nargs="+", choices=FLOORS, default=list(FLOORS))
    arguments.add_argument("--out", type=Path, default=Path("robustnb-guide"))
    options = arguments.parse_args()
    options.split = options.split or ("guide" if options.data_dir else "archetypal")
    scenarios: dict[str, tuple[Dataset, Dataset | None]] = {
        name: split(name, options) for name in options.only
    }
    if "graphene_oxide" in scenarios:
        train, _ = scenarios["graphene_oxide"]
        groups = train.X.groupby(COMPOSITION).ngroup().rename("composition")
        # The held-out rows share their compositions with the training rows, so they are no test.
        scenarios["graphene_oxide by composition"] = replace(train, groups=groups), None
    results, rows = {}, []
    for keep in options.keep:
        for name, (train, test) in scenarios.items():
            title, started = f"{name}, keep={keep}", time.perf_counter()
            result = results[title] = analyse(train, test, keep if keep == "auto" else float(keep))
            guide = IN_THE_GUIDE.get(name, "") if keep == "0.5" else ""
            rows.append(headline(title, result, time.perf_counter() - started) | {"Guide": guide})
            battery = battery_with_floor(result, FLOORS[train.name])
            print_scenario(title, result, battery)
            stem = f"{name}-{keep}".replace(" ", "-")
            rnb.write_report(result, options.out / f"{stem}.html", title=title)
            rnb.write_report(battery, options.out / f"{stem}-battery.html", title=title)
    print("\n## Across scenarios\n")
    print_table(rows)
    rnb.write_report(results, options.out / "report.html")
    pd.DataFrame(rows).to_csv(options.out / "scenarios.csv", index=False)


if __name__ == "__main__":
    main()
