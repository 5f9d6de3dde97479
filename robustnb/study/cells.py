"""One cell of a selector study: a method on one replication of one data set."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from robustnb.arrays import Bools, Ints, Split
from robustnb.core.splits import resampler_of
from robustnb.data.cohort import Cohort
from robustnb.data.training import TrainingSet
from robustnb.learners.scoring import score
from robustnb.parallel import time_limit
from robustnb.selection import Selector
from robustnb.study.preprocessing import Predictors, preprocess

FORESTS = ("axis", "oblique")


@dataclass(frozen=True, kw_only=True)
class StudySettings:
    n_replications: int
    test_size: float
    max_features: int | None
    max_train_rows: int | None
    inclusion_criteria: bool
    n_trees: int
    timeout: float | None
    random_state: int


@dataclass(frozen=True, eq=False)
class Cell:
    """Every method of a replication gets the same columns, split and downstream seed."""

    cohort: Cohort
    truth: tuple[str, ...] | None
    replication: int
    selector: Selector
    settings: StudySettings

    def run(self) -> dict[str, Any]:
        """The cell's measures, or why there are none."""
        try:
            return self._measure()
        except TimeoutError:
            return {"status": "timed out", "message": f"Not done in {self.settings.timeout:g} s."}
        except Exception as error:  # noqa: BLE001  Whatever one method raises, the rest go on.
            return {"status": "failed", "message": f"{type(error).__name__}: {error}"}

    def _measure(self) -> dict[str, Any]:
        cohort, settings = self.cohort, self.settings
        rng = np.random.default_rng([settings.random_state, self.replication])
        table = cohort.X.iloc[
            :, np.sort(rng.permutation(cohort.X.shape[1])[: settings.max_features])
        ]
        train, test = self._split(rng)
        predictors = preprocess(table, train, test)
        n_columns = len(predictors.sources)
        if not n_columns or len(np.unique(cohort.y[test])) < 2:
            raise ValueError("This split leaves no usable feature, or one outcome to test on.")
        data = TrainingSet(
            X=(predictors.train - predictors.train.mean(axis=0)) / predictors.train.std(axis=0),
            y=cohort.y[train],
            task=cohort.target.task,
            features=tuple(map(str, range(n_columns))),
            feature_of_column=np.arange(n_columns),
            groups=None if cohort.groups is None else cohort.groups[train],
        )
        seed = int(rng.integers(2**63))
        started = time.thread_time()
        with time_limit(settings.timeout):
            support = self.selector.select(data, rng).support
        measures = {
            "status": "ok" if support.any() else "empty",
            "message": "",
            "seconds": time.thread_time() - started,
            "n_features": n_columns,
            "n_selected": int(support.sum()),
            "reduction": float(1 - support.mean()),
        }
        for forest in FORESTS:
            measures[f"score_{forest}"] = self._score(forest, data, predictors, support, test, seed)
        return measures | self._against_truth(set(predictors.sources[support]), set(table.columns))

    def _split(self, rng: np.random.Generator) -> Split:
        n_rows, cap = len(self.cohort.y), self.settings.max_train_rows
        share = min(1 - self.settings.test_size, (cap or n_rows) / n_rows)
        train = resampler_of(self.cohort).subsample(share, rng)
        return train, np.setdiff1d(np.arange(n_rows), train)

    def _score(
        self,
        forest: str,
        data: TrainingSet,
        predictors: Predictors,
        support: Bools,
        test: Ints,
        seed: int,
    ) -> float:
        """Test R² or AUC. With nothing selected, that of the training mean or of chance."""
        # Opening any saved result imports this module, and need not wait for numba.
        from robustnb.forests import ForestSettings, code_table, grow_forest

        y, n_classes = self.cohort.y[test], len(self.cohort.target.classes)
        if support.any():
            table = code_table(predictors.train[:, support])
            settings = ForestSettings(forest, self.settings.n_trees)
            grown = grow_forest(table, data.y, settings, seed=seed, n_classes=n_classes)
            predictions = grown.trees.predict(predictors.test[:, support])
        else:
            predictions = np.full((len(y), n_classes) if n_classes else len(y), data.y.mean())
        achieved = float(score(y, predictions, data.task))
        return achieved if n_classes else float(1 - achieved**2 / y.var())

    def _against_truth(self, selected: set[str], offered: set[str]) -> dict[str, float]:
        if self.truth is None:
            return {}
        true = offered.intersection(self.truth)
        found = len(selected & true)
        return {
            "precision": found / len(selected) if selected else np.nan,
            "recall": found / len(true) if true else np.nan,
        }
