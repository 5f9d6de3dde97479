"""The data of the Study view: medians over all data sets, and over each one."""

import math

import numpy as np
import pandas as pd

from robustnb.report.formatting import duration, fixed, percent, short
from robustnb.study.cells import FORESTS
from robustnb.study.selector_study import MEASURES, SHORTEST_SECONDS, SelectorStudy
from robustnb.widgets.parts import Data, axis


def medians_of(study: SelectorStudy, dataset: str | None, forest: str) -> pd.DataFrame:
    """One row per method, the most accurate first. Over all data sets, the comparable ones."""
    runs = study.runs
    comparable = runs["method"].isin(study.comparable_methods)
    runs = runs[comparable if dataset is None else runs["dataset"] == dataset]
    medians = runs.groupby("method", sort=False)[MEASURES].median()
    table = medians[["seconds", "reduction"]].assign(score=medians[f"score_{forest}"]).dropna()
    ordered = table.sort_values("score", ascending=False, kind="stable").reset_index()
    return ordered[["method", "score", "seconds", "reduction"]]


def study_view(study: SelectorStudy) -> Data:
    datasets = study.runs["dataset"].unique().tolist()
    return {
        "datasets": datasets,
        "methods": list(study.methods),
        "forests": list(FORESTS),
        "metric": study.metric,
        "panels": [
            {forest: _panel(medians_of(study, dataset, forest), study.metric) for forest in FORESTS}
            for dataset in (None, *datasets)
        ],
    }


def _panel(medians: pd.DataFrame, metric: str) -> Data:
    powers = np.log10(medians["seconds"].clip(SHORTEST_SECONDS)).tolist()
    low, high = math.floor(min(powers, default=0)), math.ceil(max(powers, default=1))
    ticks = [[power, short(10.0**power)] for power in range(low, high + 1)]
    return {
        "across": axis(f"Median test {metric}", medians["score"].tolist() or [0, 1], 0.1),
        "up": {
            "name": "Median CPU seconds",
            "low": low - 0.15,
            "high": high + 0.15,
            "ticks": ticks,
        },
        "rows": [
            {
                "place": str(place + 1),
                "method": row.method,
                "x": row.score,
                "y": powers[place],
                "score": fixed(row.score, 3),
                "time": duration(row.seconds),
                "reduction": row.reduction,
                "removed": percent(row.reduction, 0),
            }
            for place, row in enumerate(medians.itertuples())
        ],
    }
