"""From someone's table of scores to the comparison that it asks for."""

import re
from typing import Any

import pandas as pd

from robustnb import stats
from robustnb.data.columns import as_numbers
from robustnb.notebook import examples
from robustnb.notebook.run import Run
from robustnb.notebook.tables import column, columns, table_at
from robustnb.stats.margins import ERROR_WORDS, UNIT_SCALE_WORDS, resolve_direction
from robustnb.words import listed

# What the columns that hold no scores are called, without case, spaces and punctuation.
_ROLES = {
    "fold": r"(outer|cv)?(fold|split|resample)s?(id|no|number)?|id|index|row",
    "repeat": r"(repeat|repetition|rep|run|seed)s?(id|no|number)?",
    "n_train": r"ntrain|trainsize",
    "n_test": r"ntest|testsize",
    "dataset": r"(data|dataset|task)s?(name|id)?",
    "model": r"(model|method|algorithm|alg|learner|classifier|estimator)s?(name)?",
}


class Scores:
    """``table`` has one column for each model, and one row for each fold or data set."""

    def __init__(self, run: Run, table: pd.DataFrame, metric: str | None) -> None:
        self._run = run
        roles = _roles(table, run["datasets"])
        design = table[list(roles.values())].set_axis(list(roles), axis=1)
        values = table.drop(columns=list(roles.values()))
        if "model" in design:
            metric = metric or (values.columns[0] if values.shape[1] == 1 else None)
            values, design = _widened(values, design, metric)
        names = columns(values, "models", run["models"]) or list(values.columns)
        self._design, self._by_dataset = design, "dataset" in design
        self.table = pd.DataFrame({str(name): as_numbers(name, values[name]) for name in names})
        self.metric = metric or _metric_in(self.table.columns)
        self._check_models()

    def compare(self) -> "stats.ScoreComparison | stats.MethodComparison":
        """The battery for two models on shared folds, or ranks for methods on many data sets."""
        run = self._run
        if self._by_dataset:
            # Folds of one data set are not independent, so each data set counts once.
            means = self.table.groupby(self._design["dataset"].to_numpy(), sort=False).mean()
            scores = means.dropna().to_numpy()
            better = resolve_direction(scores, self.metric, run["greater_is_better"])
            return stats.compare_methods(means, greater_is_better=better)
        first, second = self.table.columns
        sizes = {name: run[name] or self._design.get(name) for name in ("n_train", "n_test")}
        repeats = self._design["repeat"].nunique() if "repeat" in self._design else None
        return stats.compare_scores(
            self.table[first],
            self.table[second],
            names=(first, second),
            metric=self.metric,
            n_repeats=run["n_repeats"] or repeats or self._passes_over_folds(),
            **sizes,
            **run.pick("margin", "floor", "greater_is_better"),
        )

    def _passes_over_folds(self) -> int:
        """Fold numbers that come round again mean repeated cross-validation."""
        return int(self._design["fold"].value_counts().max()) if "fold" in self._design else 1

    def _check_models(self) -> None:
        names = list(self.table.columns)
        if len(names) < 2:
            raise ValueError(
                f"A comparison needs the scores of two models; found {listed(names) or 'none'}. "
                "Give the table one column for each model and one row for each fold."
            )
        if len(names) > 2 and not self._by_dataset:
            raise ValueError(
                f"There are scores for {listed(names, 10)}. Set models to the two to compare, the "
                "baseline last; or, if each row is a data set, name that column with datasets=."
            )


def read_scores(run: Run) -> Scores:
    if run["data"] is None:
        return Scores(run, examples.fold_scores(), run["metric"] or "AUC")
    return Scores(run, table_at(run["data"], run.reading), run["metric"])


def _roles(table: pd.DataFrame, datasets: str | None) -> dict[str, Any]:
    roles = {} if datasets is None else {"dataset": column(table, "datasets", datasets)}
    for name in table.columns.drop(list(roles.values())):
        key = re.sub(r"[\W_]+", "", str(name).lower())
        numeric = table[name].dtype.kind == "f" and (table[name].dropna() % 1 != 0).any()
        for role, pattern in _ROLES.items():
            if role not in roles and not numeric and re.fullmatch(pattern, key):
                roles[role] = name
    return roles


def _widened(
    values: pd.DataFrame, design: pd.DataFrame, metric: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row for each fold, from a table with one row for each model and fold."""
    scores = values[column(values, "metric", metric)]
    keys = [role for role in design if role != "model"]
    if not {"fold", "dataset"} & set(keys):
        raise ValueError("Scores listed by model need a column 'fold' or 'dataset' to pair them.")
    if design.duplicated().any():
        raise ValueError(
            "A model has several scores for one fold; add a column 'repeat' to tell them apart."
        )
    wide = design.assign(score=scores).pivot(index=keys, columns="model", values="score")
    in_order = wide[design["model"].unique()].reset_index(drop=True).rename_axis(columns=None)
    return in_order, wide.index.to_frame(index=False)


def _metric_in(names: pd.Index) -> str | None:
    """The metric that every column's name mentions, as in "rmse_panel" and "rmse_full"."""
    known = f"{ERROR_WORDS}|{UNIT_SCALE_WORDS}"
    words = [set(re.split(r"[\W_]+", name.lower())) for name in names]
    for word in sorted(set().union(*words)):
        if re.fullmatch(known, word) and all(word in one for one in words):
            return word.upper() if len(word) <= 4 and word != "loss" else word
    return None
