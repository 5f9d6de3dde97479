"""The held-out score of panels of each size, on inner folds that chose their own features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from robustnb.arrays import Floats
from robustnb.auc import auc_and_placements
from robustnb.data.training import TrainingSet
from robustnb.learners.base import Learner, Params
from robustnb.learners.tuning import tune
from robustnb.parallel import stop_if_interrupted
from robustnb.selection.votes import RankedPanel


class SizeCurve:
    """Scores a size when first asked. Scores are AUC or R², over all held-out rows together."""

    def __init__(
        self,
        learner: Learner,
        data: TrainingSet,
        panels: Sequence[RankedPanel],
        candidates: list[Params],
        seed: int,
    ) -> None:
        self.learner, self.data, self.panels = learner, data, panels
        self.candidates, self.seed = candidates, seed
        self.rows = np.concatenate([panel.test for panel in panels])
        self._predictions = {0: self._base_rates()}
        y = data.y[self.rows]
        by_chance = np.full(len(y), 0.5)
        self._shares = {0: self._row_shares(0) if data.task == "regression" else by_chance}

    @property
    def sizes(self) -> list[int]:
        """The sizes scored so far, from 0."""
        return sorted(self._shares)

    def add(self, size: int) -> None:
        if size in self._shares:
            return
        stop_if_interrupted()
        panels = [panel.resized(size) for panel in self.panels]
        data = self.data.take_features(np.any([panel.support for panel in panels], axis=0))
        tuning = tune(self.learner, data, panels, self.candidates, self.seed)
        self._predictions[size] = tuning.predictions
        self._shares[size] = self._row_shares(size)

    def score(self, size: int) -> float:
        # Rounding keeps a tie a tie in any units.
        return round(float(self._shares[size].mean()), 10)

    def departures(self, size: int) -> Floats:
        """How far the held-out predictions are from their folds' base rates, free of units."""
        scale = self.data.y.std() if self.data.task == "regression" else 1.0
        return np.asarray((self._predictions[size] - self._predictions[0]) / scale).round(6)

    def error_of_difference(self, first: int, second: int) -> float:
        """The standard error of the paired difference in score between two sizes."""
        return self._standard_error(self._shares[first] - self._shares[second])

    def table(self, chosen: int) -> pd.DataFrame:
        """The curve in the scores of the nested loop: AUC or negative RMSE."""
        scores = np.array([self._shares[size].mean() for size in self.sizes])
        errors = np.array([self._standard_error(self._shares[size]) for size in self.sizes])
        if self.data.task == "regression":
            variance = self.data.y.var()
            rmse = np.sqrt(np.maximum(1 - scores, 0) * variance)
            scores, errors = -rmse, errors * variance / (2 * np.where(rmse > 0, rmse, np.inf))
        return pd.DataFrame(
            {
                "size": self.sizes,
                "score": scores,
                "standard_error": errors,
                "chosen": np.equal(self.sizes, chosen),
            }
        )

    def _base_rates(self) -> Floats:
        y = self.data.y
        values = y if self.data.task == "regression" else np.eye(y.max() + 1)[y]
        means = [values[panel.train].mean(axis=0) for panel in self.panels]
        return np.repeat(means, [len(panel.test) for panel in self.panels], axis=0)

    def _row_shares(self, size: int) -> Floats:
        """One value per row, whose mean is the score and whose spread gives its variance."""
        y, predictions = self.data.y[self.rows], self._predictions[size]
        if self.data.task == "regression":
            return np.asarray(1 - np.square(predictions - y) / (self.data.y.var() or 1.0))
        if self.data.task == "binary":
            return _auc_shares(y == 1, predictions[:, 1])
        weighted = [np.mean(y == k) * _auc_shares(y == k, predictions[:, k]) for k in np.unique(y)]
        return np.asarray(np.sum(weighted, axis=0))

    def _standard_error(self, shares: Floats) -> float:
        by_unit = np.bincount(self.data.resampler.units[self.rows], shares - shares.mean())
        return float(np.linalg.norm(by_unit) / len(shares))


def _auc_shares(members: np.ndarray, predictions: Floats) -> Floats:
    """The AUC plus each row's influence on it, from DeLong's placement values."""
    auc, placements = auc_and_placements(members, predictions.round(10))
    return auc + (placements - auc) / np.where(members, members.mean(), 1 - members.mean())
