"""Between a target and the unit-free outputs of a model."""

from dataclasses import dataclass

import numpy as np

from robustnb.arrays import Floats, Task
from robustnb.data.training import TrainingSet


def standardised_target(y: Floats) -> tuple[Floats, float, float]:
    """The target with mean 0 and variance 1, and the mean and scale that restore it."""
    center, scale = float(np.mean(y)), float(np.std(y)) or 1.0
    return (y - center) / scale, center, scale


@dataclass(frozen=True, eq=False)
class Outputs:
    """``target`` is shaped (outputs, rows): standardised values, or 0/1 class membership."""

    task: Task
    target: Floats
    center: float = 0.0
    scale: float = 1.0

    @classmethod
    def of(cls, data: TrainingSet) -> "Outputs":
        if data.task == "regression":
            y, center, scale = standardised_target(data.y)
            return cls(data.task, y[None], center, scale)
        classes = np.array([1]) if data.task == "binary" else np.arange(data.y.max() + 1)
        return cls(data.task, (classes[:, None] == data.y).astype(float))

    def base_margins(self, weights: Floats) -> Floats:
        """The margins of a model without features, given row weights that average 1."""
        means = self.target @ weights / len(weights)
        if self.task == "regression":
            return np.asarray(means)
        shares = np.clip(means, 1e-6, 1 - 1e-6)
        return np.asarray(np.log(shares / (1 - shares) if self.task == "binary" else shares))

    def predictions(self, margins: Floats, probabilities: bool = True) -> Floats:
        """Turn margins, with the outputs last, into predictions as ``Learner`` shapes them."""
        if self.task == "regression":
            return self.center + self.scale * margins[..., 0]
        if self.task == "binary":
            both = np.concatenate([-margins, margins], axis=-1)
            return 1 / (1 + np.exp(np.minimum(-both, 700))) if probabilities else both
        if not probabilities:
            return margins
        odds = np.exp(margins - margins.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
