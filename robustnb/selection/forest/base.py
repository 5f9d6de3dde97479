"""What the forest selectors share: the coded rows, their forests and the form of an answer."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from robustnb.arrays import Bools, Floats, Ints, Task
from robustnb.checks import check_count, check_share
from robustnb.data.training import TrainingSet
from robustnb.forests import CodedTable, ForestSettings, GrownForest, code_table, grow_forest
from robustnb.selection.base import Selector, selection_from_columns
from robustnb.selection.result import Selection

NOT_SETTINGS = ("task_type", "random_state", "n_jobs")
UNSPLIT = (
    "In most of the selector's forests no tree could split, as happens with too few rows, so this "
    "selection says little about the features."
)


class Nursery:
    """Grows any number of forests on one training set, which it codes once."""

    def __init__(self, data: TrainingSet, rng: np.random.Generator, n_jobs: int | None) -> None:
        self.data, self.rng, self.n_jobs = data, rng, n_jobs
        self.table = code_table(data.X, n_jobs)
        self.n_columns = self.table.n_columns
        self.n_classes = 0 if data.task == "regression" else int(data.y.max()) + 1
        self.n_forests = self.n_unsplit = 0

    def grow(
        self,
        settings: ForestSettings,
        table: CodedTable | None = None,
        *,
        rows: Ints | None = None,
        y: np.ndarray | None = None,
        seed: int | None = None,
    ) -> GrownForest:
        """A forest on the whole table, or on a table derived from it. Groups are bagged whole."""
        grown = grow_forest(
            table or self.table,
            self.data.y if y is None else y,
            settings,
            seed=self.rng if seed is None else seed,
            n_classes=self.n_classes,
            rows=rows,
            groups=self.data.groups,
            n_jobs=self.n_jobs,
        )
        self.n_forests += 1
        self.n_unsplit += bool(grown.trees.sizes.max() == 1)
        return grown

    def breiman(self, n_trees: int, **more: Any) -> ForestSettings:
        """The defaults of R's randomForest, which tries a third of the columns in regression."""
        return ForestSettings("axis", n_trees, "sqrt" if self.n_classes else "third", **more)

    def permutation(self) -> Ints:
        return self.data.resampler.permutation(self.rng)

    def shuffled(self, table: CodedTable, columns: Ints) -> CodedTable:
        """A copy with each of these columns shuffled on its own."""
        return table.permuted(columns, np.array([self.permutation() for _ in columns]))

    def error(self, rows: Ints, predictions: Floats) -> float:
        """The mean squared error, or the share misclassified."""
        y = self.data.y[rows]
        losses = predictions.argmax(axis=-1) != y if self.n_classes else (predictions - y) ** 2
        return float(losses.mean())

    def featureless_error(self, train: Ints, test: Ints) -> float:
        """The error of predicting the mean or the commonest class."""
        y = self.data.y[train]
        return self.error(test, np.bincount(y).astype(float) if self.n_classes else y.mean())

    def error_name(self, regression: str) -> str:
        return "misclassification rate" if self.n_classes else regression


@dataclass(frozen=True, eq=False)
class Finding:
    """A method's answer by encoded column. Higher ``merit`` is better."""

    chosen: Bools
    merit: Floats
    evidence: dict[str, np.ndarray]
    path: pd.DataFrame | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class ForestSelector(Selector):
    """A subclass names its ``method`` and its ``forest`` rule, and implements ``find``."""

    forest = "axis"
    n_jobs: int | None

    @property
    @abstractmethod
    def method(self) -> str: ...

    @abstractmethod
    def find(self, nursery: Nursery) -> Finding: ...

    def check(self, n_features: int) -> None:
        for name, value in self._settings().items():
            if name in ("n_folds", "n_threshold_forests", "n_step_forests"):
                check_count(name, value, 2)
            elif name.startswith(("n_", "max_", "min_")):
                check_count(name, value)
            elif name in ("alpha", "penalty", "step"):
                check_share(name, value, zero=name == "step")

    def releases_gil(self, task: Task) -> bool:
        return True

    def select(self, data: TrainingSet, rng: np.random.Generator) -> Selection:
        finding, n_forests = Finding(np.zeros(0, dtype=bool), np.zeros(0), {}), 0
        if data.X.shape[1]:
            if data.resampler.n_units < 2:
                raise ValueError("A forest selector needs at least 2 groups, to leave one out.")
            nursery = Nursery(data, rng, self.n_jobs)
            finding, n_forests = self.find(nursery), nursery.n_forests
            if 2 * nursery.n_unsplit > n_forests:
                finding = replace(finding, notes=(*finding.notes, UNSPLIT))
        grown = {"forest": self.forest, "n_forests": n_forests}
        return selection_from_columns(
            data,
            self.method,
            chosen=finding.chosen,
            merit=finding.merit,
            evidence=finding.evidence,
            path=finding.path,
            settings=self._settings() | grown | finding.settings,
            notes=finding.notes,
        )

    def _settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.get_params().items() if key not in NOT_SETTINGS}
