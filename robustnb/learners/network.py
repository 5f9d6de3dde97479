"""A multilayer perceptron."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import LabelBinarizer

from robustnb.arrays import Floats, Ints
from robustnb.data.training import TrainingSet
from robustnb.learners import adam
from robustnb.learners.base import LearnerInfo, Params
from robustnb.learners.design import standardised_design
from robustnb.learners.scaling import Outputs
from robustnb.learners.staged import StagedFit, StagedLearner, log_uniform
from robustnb.learners.weights import row_weights
from robustnb.parallel import stop_if_interrupted

SHAPES = ([16], [32], [64], [32, 16], [64, 32])
RANKING = {"hidden_layer_sizes": [32], "penalty": 0.02}
RANKING_EPOCHS = 20

#: Each layer's weights, shaped (inputs + 1, outputs), with the biases last.
Layers = list[np.ndarray]


class NetworkLearner(StagedLearner):
    """Minimises mean loss + penalty * |weights|^2 / 2, on standardised columns and target."""

    importance_norm = 2
    length = "epochs"
    lengths = (5, 10, 20, 40, 80)
    usual = {"hidden_layer_sizes": [32], "penalty": 0.01}

    @property
    def info(self) -> LearnerInfo:
        return LearnerInfo(
            self.key,
            "a multilayer perceptron (ReLU units, trained by Adam)",
            "the hidden layers' sizes, the L2 penalty and the number of epochs",
            "the root mean square slope of a network's output by each standardised feature",
            self.usual_loss,
        )

    def draw(self, rng: np.random.Generator) -> Params:
        shape = SHAPES[rng.integers(len(SHAPES))]
        return {"hidden_layer_sizes": list(shape), "penalty": log_uniform(1e-4, 0.2, rng)}

    def staged_fit(self, train: TrainingSet, X_test: Floats, seed: int) -> StagedFit:
        trainer = _Trainer(train, self.class_weight)

        def fit(params: Params, lengths: list[int]) -> list[Floats]:
            networks = map(trainer.for_raw_columns, trainer.run(params, lengths, seed))
            return [trainer.outputs.predictions(_forward(one, X_test)) for one in networks]

        return fit

    def column_importances(
        self, data: TrainingSet, subsamples: Sequence[Ints], seed: int
    ) -> Floats:
        seeds = np.random.default_rng(seed).integers(2**31, size=len(subsamples))
        importances = []
        for rows, own_seed in zip(subsamples, seeds, strict=True):
            stop_if_interrupted()
            trainer = _Trainer(data.take_rows(rows), self.class_weight)
            ((first, second),) = trainer.run(RANKING, [RANKING_EPOCHS], int(own_seed))
            active = (_forward([first], trainer.rows.X) > 0).astype(float)
            between_units = active.T @ active / len(rows) * (second[:-1] @ second[:-1].T)
            squares = (first[:-1] @ between_units * first[:-1]).sum(axis=1)
            importances.append(np.sqrt(np.maximum(squares, 0)) * np.isfinite(trainer.scale))
        return np.array(importances)

    def fit(self, data: TrainingSet, params: Params, seed: int) -> Any:
        trainer = _Trainer(data, self.class_weight)
        (layers,) = map(trainer.for_raw_columns, trainer.run(params, [params["epochs"]], seed))
        layers[-1] *= trainer.outputs.scale
        layers[-1][-1] += trainer.outputs.center
        regression = self.task == "regression"
        estimator = (MLPRegressor if regression else MLPClassifier)(
            hidden_layer_sizes=tuple(params["hidden_layer_sizes"]), random_state=seed
        )
        estimator.coefs_ = [layer[:-1].copy() for layer in layers]
        estimator.intercepts_ = [layer[-1].copy() for layer in layers]
        estimator.n_features_in_, estimator.n_outputs_ = data.X.shape[1], layers[-1].shape[1]
        estimator.n_layers_ = len(layers) + 1
        links = {"binary": "logistic", "multiclass": "softmax", "regression": "identity"}
        estimator.out_activation_ = links[self.task]
        if not regression:
            estimator._label_binarizer = LabelBinarizer().fit(data.y)
            estimator.classes_ = estimator._label_binarizer.classes_
        return estimator


class _Trainer:
    def __init__(self, data: TrainingSet, class_weight: Any) -> None:
        design, self.center, self.scale = standardised_design(data.X)
        self.outputs = Outputs.of(data)
        arrays = design[:-1].T, self.outputs.target.T, row_weights(data.y, class_weight)
        X, target, weights = (np.ascontiguousarray(one, dtype=np.float32) for one in arrays)
        self.rows = adam.Rows(X, target, weights, data.task == "regression")

    def run(self, params: Params, lengths: list[int], seed: int) -> Iterator[Layers]:
        """The network after each number of epochs."""
        rng = np.random.default_rng(seed)
        n_rows, n_columns = self.rows.X.shape
        sizes = np.array([n_columns, *params["hidden_layer_sizes"], self.rows.target.shape[1]])
        layers = self._initial_layers(sizes, rng)
        edges = np.cumsum([layer.size for layer in layers])
        state = np.zeros((4, edges[-1]), dtype=np.float32)
        state[0] = np.concatenate(layers, axis=None)
        penalties = np.full(edges[-1], params["penalty"], dtype=np.float32)
        for edge, width in zip(edges, sizes[1:], strict=True):
            penalties[edge - width : edge] = 0
        for done, wanted in pairwise([0, *lengths]):
            orders = rng.permuted(np.tile(np.arange(n_rows), (wanted - done, 1)), axis=1)
            adam.train(self.rows, orders, done, sizes, penalties, state)
            parts = np.split(state[3].astype(float), edges[:-1])
            yield [part.reshape(layer.shape) for part, layer in zip(parts, layers, strict=True)]

    def for_raw_columns(self, layers: Layers) -> Layers:
        weights = layers[0][:-1] / self.scale[:, None]
        return [np.vstack([weights, layers[0][-1] - self.center @ weights]), *layers[1:]]

    def _initial_layers(self, sizes: Ints, rng: np.random.Generator) -> Layers:
        # Random blends of rows, unlike random weights, do not depend on the columns' order.
        X = self.rows.X
        first = X.T @ rng.standard_normal((len(X), sizes[1]), dtype=np.float32)
        first /= np.maximum(2 * np.linalg.norm(first, axis=0), 1e-6)
        later = [rng.normal(0, shape[0] ** -0.5, shape) for shape in pairwise(sizes[1:])]
        layers = [np.vstack([weights, np.zeros(weights.shape[1])]) for weights in [first, *later]]
        if not self.rows.is_regression:
            layers[-1][-1] = self.outputs.base_margins(self.rows.weights)
        return layers


def _forward(layers: Layers, X: Floats) -> Floats:
    values = X @ layers[0][:-1] + layers[0][-1]
    for layer in layers[1:]:
        values = np.maximum(values, 0) @ layer[:-1] + layer[-1]
    return np.asarray(values)
