"""The result of a selector study, and the summaries of its runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from robustnb.checks import check_choice
from robustnb.display import Displayed, draw
from robustnb.provenance import Provenance
from robustnb.stats import MethodComparison, compare_methods
from robustnb.study.cells import FORESTS, StudySettings

PAIR = ["dataset", "replication"]
MEASURES = ["score_axis", "score_oblique", "reduction", "seconds"]
WITH_TRUTH = ["precision", "recall"]
RUN_COLUMNS = [*PAIR, "method", "status", "message", "n_features", "n_selected"]
RUN_COLUMNS += MEASURES + WITH_TRUTH
# Times are compared as logarithms, and any below this are as good as none.
SHORTEST_SECONDS = 0.001
N_CLUSTERS = 3


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SelectorStudy(Displayed):
    """``runs`` has one row per data set, replication and method.

    Its ``status`` is "ok", "empty" (nothing selected, scored as the base rate), "failed" or
    "timed out" (no measures). ``seconds`` is the CPU time of selection alone. ``methods`` maps
    each label to the method's name, or to "custom".
    """

    runs: pd.DataFrame
    datasets: pd.DataFrame
    excluded: pd.DataFrame
    metric: str
    methods: dict[str, str]
    settings: StudySettings
    provenance: Provenance

    @property
    def n_pairs(self) -> int:
        """Data sets times replications."""
        return len(self.runs) // len(self.methods)

    @property
    def n_complete_pairs(self) -> int:
        """The pairs in which every method finished and selected something."""
        return len(self._complete_runs) // len(self.methods)

    @property
    def comparable_methods(self) -> list[str]:
        """The methods with results on the same data sets as the one that finished on most.

        Data sets differ far more than methods do, so one that timed out on the hard ones would
        otherwise look best.
        """
        finished = self.runs.groupby(["method", "dataset"])["score_axis"].count().unstack() > 0
        widest = finished.loc[finished.sum(axis=1).idxmax()]
        return [method for method in self.methods if finished.loc[method].equals(widest)]

    @property
    def notes(self) -> tuple[str, ...]:
        endings = {
            "empty": "selected nothing, and was scored as the base rate,",
            "failed": "failed, and has no measures,",
            "timed out": "timed out, and has no measures,",
        }
        counts = self.runs.groupby(["method", "status"], sort=False).size()
        return tuple(
            f"{method} {endings[status]} in {count:,} of {self.n_pairs:,} "
            f"{'run' if self.n_pairs == 1 else 'runs'}."
            for (method, status), count in counts.items()
            if status != "ok"
        )

    def summary(self, complete_cases: bool = False) -> pd.DataFrame:
        """Each method's measures, pooled over data sets and replications with equal weight."""
        runs = self._complete_runs if complete_cases else self.runs
        rows = [
            {
                "method": method,
                "measure": measure,
                "mean": (values := runs.loc[runs["method"] == method, measure]).mean(),
                "sd": values.std(),
                "median": values.quantile(0.5),
                "q1": values.quantile(0.25),
                "q3": values.quantile(0.75),
                "n": values.count(),
            }
            for method in self.methods
            for measure in self._measures
        ]
        return pd.DataFrame(rows)

    def medians(self, complete_cases: bool = False) -> pd.DataFrame:
        """One row per method, the best with the axis forest first; NaN if it is not comparable."""
        summary = self.summary(complete_cases)
        wide = summary.pivot(index="method", columns="measure", values="median")
        shown = wide if complete_cases else wide.loc[self.comparable_methods]
        ordered = shown.reindex(list(self.methods))[self._measures]
        ordered = ordered.rename_axis("method", columns=None)
        return ordered.sort_values("score_axis", ascending=False, kind="stable").reset_index()

    def z_scores(self) -> pd.DataFrame:
        """Each measure standardised across the methods of one data set and replication."""
        runs = self.runs.assign(log_seconds=_log_seconds(self.runs["seconds"]))
        columns = [*MEASURES, "log_seconds"]
        within = runs.groupby(PAIR)[columns]
        spread = within.transform("std")
        scores = (runs[columns] - within.transform("mean")) / spread.where(spread > 1e-12)
        return runs[[*PAIR, "method"]].join(scores)

    def tradeoff(self, forest: str = "axis") -> pd.DataFrame:
        """Median score, time and reduction, with k-means clusters on scaled score and log time.

        Clusters are numbered from the best, whose centre is most accurate for its time; it is
        ``top``. Keeping all features takes no time and selects nothing, so it joins none (-1).
        """
        table = self.medians().rename(columns={_score_column(forest): "score"})
        table = table[["method", "score", "seconds", "reduction"]].dropna(ignore_index=True)
        selecting = table["method"].map(self.methods) != "none"
        points = np.column_stack([table["score"], -_log_seconds(table["seconds"])])[selecting]
        table["cluster"] = -1
        if len(points):
            spread = points.std(axis=0)
            points = (points - points.mean(axis=0)) / np.where(spread > 0, spread, 1)
            n_clusters = min(N_CLUSTERS, len(np.unique(points, axis=0)))
            fitted = KMeans(n_clusters, n_init=25, random_state=0).fit(points)
            place = np.argsort(np.argsort(-fitted.cluster_centers_.sum(axis=1)))
            table.loc[selecting, "cluster"] = place[fitted.labels_]
        return table.assign(top=table["cluster"] == 0)

    def forest_types(self) -> pd.DataFrame:
        """Axis against oblique downstream forests: median scores and their paired difference."""
        runs = self.runs.dropna(subset="score_axis")
        gain = runs["score_oblique"] - runs["score_axis"]
        by_method = runs.assign(gain=gain, wins=gain > 0).groupby("method", sort=False)
        columns = {
            "axis": by_method["score_axis"].median(),
            "oblique": by_method["score_oblique"].median(),
            "difference": by_method["gain"].median(),
            "oblique_wins": by_method["wins"].mean(),
            "n": by_method.size(),
        }
        return pd.DataFrame(columns).reset_index()

    def ranks(self, forest: str = "axis") -> MethodComparison | None:
        """Friedman ranks of the mean scores per data set; None below two data sets or methods.

        It takes the comparable methods, and the replications that they all finished.
        """
        scores = self.runs.pivot(index=PAIR, columns="method", values=_score_column(forest))
        shared = scores[self.comparable_methods].dropna()
        means = shared.groupby("dataset").mean()
        return compare_methods(means) if min(means.shape) >= 2 else None

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "runs": self.runs,
            "datasets": self.datasets,
            "summary": self.summary(),
            "complete_cases": self.summary(complete_cases=True),
            "z_scores": self.z_scores(),
            "forest_types": self.forest_types(),
        }
        for forest in FORESTS:
            tables[f"tradeoff_{forest}"] = self.tradeoff(forest)
            if ranks := self.ranks(forest):
                tables[f"ranks_{forest}"] = ranks.mean_ranks
        return tables

    def plot_datasets(self, ax: Any = None) -> Any:
        return draw("plot_datasets", self, ax=ax)

    def plot_tradeoff(self, forest: str = "axis", ax: Any = None) -> Any:
        return draw("plot_tradeoff", self, forest=forest, ax=ax)

    def plot_z_scores(self, measure: str = "score_axis", ax: Any = None) -> Any:
        return draw("plot_z_scores", self, measure=measure, ax=ax)

    def plot_forest_types(self, ax: Any = None) -> Any:
        return draw("plot_forest_types", self, ax=ax)

    def plot_critical_difference(self, ax: Any = None) -> Any:
        return draw("plot_critical_difference", self, ax=ax)

    @property
    def _measures(self) -> list[str]:
        return MEASURES + (WITH_TRUTH if self.runs["recall"].notna().any() else [])

    @property
    def _complete_runs(self) -> pd.DataFrame:
        runs = self.runs.assign(ok=self.runs["status"] == "ok")
        return self.runs[runs.groupby(PAIR)["ok"].transform("all")]


def _score_column(forest: str) -> str:
    check_choice("forest", forest, FORESTS)
    return f"score_{forest}"


def _log_seconds(seconds: pd.Series) -> pd.Series:
    return np.log(seconds.clip(lower=SHORTEST_SECONDS))
