"""Scores and tuning losses for many candidates at once, without per-call validation."""

import numpy as np

from robustnb.arrays import Floats, Task
from robustnb.auc import auc
from robustnb.learners.base import Loss

SMALLEST_PROBABILITY = 1e-12


def score(y: np.ndarray, predictions: Floats, task: Task) -> Floats:
    """AUC, weighted one-vs-rest AUC or negative RMSE. Leading axes are kept."""
    if task == "regression":
        return -np.sqrt(row_losses(y, predictions, "squared_error").mean(axis=-1))
    classes = np.array([1]) if task == "binary" else np.unique(y)
    tables = predictions.reshape(-1, *predictions.shape[-2:])
    areas = [[auc(y == code, table[:, code]) for code in classes] for table in tables]
    means = np.average(areas, axis=1, weights=[np.sum(y == code) for code in classes])
    return np.asarray(means.reshape(predictions.shape[:-2]))


def row_losses(y: np.ndarray, predictions: Floats, loss: Loss) -> Floats:
    """Each row's squared error, log loss or Brier score. Leading axes are kept."""
    if loss == "squared_error":
        return (predictions - y) ** 2
    of_true_class = predictions[..., np.arange(len(y)), y]
    if loss == "brier":
        return (predictions**2).sum(axis=-1) - 2 * of_true_class + 1
    return -np.log(np.maximum(of_true_class, SMALLEST_PROBABILITY))
