"""What the nested loop and the selectors ask of an algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from robustnb.arrays import Floats, Ints, Task
from robustnb.data.training import TrainingSet

Params = dict[str, Any]
Loss = Literal["log_loss", "brier", "auc", "squared_error"]


@dataclass(frozen=True)
class LearnerInfo:
    """How an algorithm ran, in words that the methods text can use as they are."""

    key: str
    name: str  # "elastic-net logistic regression"
    search: str  # "the penalty strength and the L1 share"; empty if nothing is tuned
    ranking: str  # "the absolute standardised coefficients of an elastic net"
    loss: Loss  # what tuning minimises on the inner held-out rows


@dataclass(frozen=True, eq=False)
class Panel:
    """An inner fold: its training rows, its test rows and the features it may use."""

    train: Ints
    test: Ints
    support: np.ndarray


class Learner(ABC):
    """One algorithm for one task. It holds no data, so threads may share it.

    Predictions are shaped (rows,) for regression, in the target's units, and (rows, classes)
    otherwise. A built-in learner standardises a regression target itself, so that its parameters
    and rankings are free of units. ``class_weight`` is None, "balanced" or one weight per code.
    """

    #: Whether ``preprocess="auto"`` standardises the columns.
    needs_scaling = True
    #: False if classifiers give margins, which the core then calibrates.
    gives_probabilities = True
    #: Whether threads run in parallel; otherwise the folds go to processes.
    releases_gil = False
    #: Whether the model is linear in its columns, and so cannot use bends or products.
    is_linear = False
    #: How many candidates score a panel size. One does where the first is a sound setting.
    n_sizing_candidates = 1
    #: The norm that joins the importances of one feature's dummy columns.
    importance_norm = 1

    def __init__(self, key: str, task: Task, class_weight: Any = None) -> None:
        self.key = key
        self.task = task
        self.class_weight = class_weight

    @property
    def usual_loss(self) -> Loss:
        """Log loss keeps probabilities true to risk; margins and class weights give up on that."""
        if self.task == "regression":
            return "squared_error"
        return "log_loss" if self.gives_probabilities and self.class_weight is None else "auc"

    @property
    @abstractmethod
    def info(self) -> LearnerInfo: ...

    @abstractmethod
    def candidates(self, n_iter: int, rng: np.random.Generator) -> list[Params]:
        """Up to ``n_iter`` settings to try, as plain values. On a tie, the earlier one wins."""

    @abstractmethod
    def held_out(
        self, data: TrainingSet, panels: Sequence[Panel], candidates: list[Params], seed: int
    ) -> list[Floats]:
        """For each panel, every candidate's test predictions, shaped (candidates, rows, ...)."""

    @abstractmethod
    def column_importances(
        self, data: TrainingSet, subsamples: Sequence[Ints], seed: int
    ) -> Floats:
        """Importances of at least 0, shaped (subsamples, columns). 0 means unused."""

    @abstractmethod
    def fit(self, data: TrainingSet, params: Params, seed: int) -> Any:
        """A fitted scikit-learn estimator that predicts from ``data.X``'s columns."""

    def importances(self, data: TrainingSet, subsamples: Sequence[Ints], seed: int) -> Floats:
        """Importances shaped (subsamples, features)."""
        by_column = self.column_importances(data, subsamples, seed) ** self.importance_norm
        joined = [np.bincount(data.feature_of_column, row, len(data.features)) for row in by_column]
        return np.asarray(np.array(joined) ** (1 / self.importance_norm), dtype=np.float64)


def predictions_of(estimator: Any, X: Floats, task: Task) -> Floats:
    """A fitted estimator's values, probabilities or margins, shaped as ``Learner`` describes."""
    if task == "regression":
        return np.asarray(estimator.predict(X), dtype=np.float64).reshape(len(X))
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X), dtype=np.float64)
    margins = np.asarray(estimator.decision_function(X), dtype=np.float64)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
