"""Gradient-boosted trees. XGBoost fits every model that is scored or returned.

The thousands of fits behind ranking and tuning run on a compiled form of its algorithm, which
builds histograms only for the columns that a node draws.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import xgboost

from robustnb.arrays import Floats, Ints
from robustnb.data.training import TrainingSet
from robustnb.forests import CodedTable, boosted, code_table
from robustnb.forests.spaces import column_draws
from robustnb.learners.base import LearnerInfo, Params
from robustnb.learners.scaling import Outputs
from robustnb.learners.staged import StagedFit, StagedLearner, log_uniform
from robustnb.learners.weights import row_weights
from robustnb.parallel import stop_if_interrupted

RANKING = {
    "max_depth": 4,
    "learning_rate": 0.2,
    "subsample": 0.7,
    "colsample_bynode": 1.0,
    "min_child_weight": 0.5,
    "reg_lambda": 1.0,
}
RANKING_ROUNDS = 40
_OWN = "robustnb’s implementation of the XGBoost algorithm"
_OBJECTIVES = {
    "binary": "binary:logistic",
    "multiclass": "multi:softprob",
    "regression": "reg:squarederror",
}


class BoostingLearner(StagedLearner):
    """XGBoost's histogram trees; parameters have its scikit-learn names."""

    needs_scaling = False
    length = "n_estimators"
    lengths = (25, 45, 75, 120, 200)
    usual = {
        "max_depth": 3,
        "learning_rate": 0.1,
        "subsample": 0.7,
        "colsample_bynode": 0.4,
        "min_child_weight": 1.0,
        "reg_lambda": 1.0,
    }

    @property
    def info(self) -> LearnerInfo:
        return LearnerInfo(
            self.key,
            "gradient-boosted trees (XGBoost)",
            "the number and depth of trees, the learning rate, the shares of rows and columns "
            "sampled, the least leaf weight and the L2 penalty "
            f"(searched with {_OWN})",
            f"the total gain in {RANKING_ROUNDS} rounds of boosted trees (grown with {_OWN})",
            self.usual_loss,
        )

    def draw(self, rng: np.random.Generator) -> Params:
        # A row weighs 1 in regression, and at most 0.25 under log loss.
        lightest, heaviest = (1.0, 20.0) if self.task == "regression" else (0.2, 3.0)
        return {
            "max_depth": int(rng.integers(1, 8)),
            "learning_rate": log_uniform(0.04, 0.3, rng),
            "subsample": log_uniform(0.5, 1, rng),
            "colsample_bynode": log_uniform(0.15, 1, rng),
            "min_child_weight": log_uniform(lightest, heaviest, rng),
            "reg_lambda": log_uniform(0.3, 10, rng),
        }

    def staged_fit(self, train: TrainingSet, X_test: Floats, seed: int) -> StagedFit:
        n_train = len(train.y)
        table = code_table(np.vstack([train.X, X_test]))
        rows = np.arange(table.n_rows)
        search = _Search(table, rows[:n_train], rows[n_train:], train, self.class_weight)

        def fit(params: Params, lengths: list[int]) -> list[Floats]:
            stages = search.run(params, lengths, seed)
            return [search.outputs.predictions(margins[:, n_train:].T) for margins, _ in stages]

        return fit

    def column_importances(
        self, data: TrainingSet, subsamples: Sequence[Ints], seed: int
    ) -> Floats:
        table, importances = code_table(data.X), []
        seeds = np.random.default_rng(seed).integers(2**31, size=len(subsamples))
        for rows, own_seed in zip(subsamples, seeds, strict=True):
            search = _Search(table, rows, rows[:0], data.take_rows(rows), self.class_weight)
            ((_, gains),) = search.run(RANKING, [RANKING_ROUNDS], int(own_seed))
            importances.append(gains)
        return np.array(importances)

    def fit(self, data: TrainingSet, params: Params, seed: int) -> Any:
        outputs, regression = Outputs.of(data), self.task == "regression"
        weights = None if self.class_weight is None else row_weights(data.y, self.class_weight)
        y = outputs.target[0] if regression else data.y
        matrix = xgboost.DMatrix(data.X, y, weight=weights, nthread=1)
        settings = {name: value for name, value in params.items() if name != self.length}
        settings |= {"objective": _OBJECTIVES[self.task], "max_bin": _n_bins(data)}
        if self.task == "multiclass":
            settings["num_class"] = len(outputs.target)
        booster = xgboost.Booster(settings | {"seed": seed, "nthread": 1}, [matrix])
        for round_number in range(params[self.length]):
            stop_if_interrupted()
            booster.update(matrix, round_number)
        model = booster.save_raw("json")
        estimator = (xgboost.XGBRegressor if regression else xgboost.XGBClassifier)(
            **params, max_bin=_n_bins(data), random_state=seed, n_jobs=1
        )
        estimator.load_model(
            _in_units(model, outputs.center, outputs.scale) if regression else model
        )
        return estimator


class _Search:
    """Boosts on the ``train`` rows of a table, which ``data`` holds, with ``test`` rows along."""

    def __init__(
        self, table: CodedTable, train: Ints, test: Ints, data: TrainingSet, class_weight: Any
    ) -> None:
        self.table = boosted.binned(table, train, test, _n_bins(data))
        self.outputs, weights = Outputs.of(data), row_weights(data.y, class_weight)
        self.outcome = boosted.Outcome(self.outputs.target, weights, data.task == "regression")
        self.start = self.outputs.base_margins(weights)

    def run(self, params: Params, lengths: list[int], seed: int) -> Iterator[tuple[Floats, Floats]]:
        """All rows' margins and each column's total gain, after each number of rounds."""
        n_columns, n_rows = self.table.bins.shape
        depth, *others = (params[name] for name in boosted.Boosting._fields)
        settings = boosted.Boosting(int(depth), *map(float, others))
        margins, gains = np.repeat(self.start[:, None], n_rows, axis=1), np.zeros(n_columns)
        draws = column_draws(n_columns)
        draws.state[0] = seed
        for done, wanted in pairwise([0, *lengths]):
            stop_if_interrupted()
            boosted.boost(self.table, self.outcome, settings, wanted - done, draws, margins, gains)
            yield margins, gains


def _n_bins(data: TrainingSet) -> int:
    """A split search costs time per bin, and bins of under 32 rows do not lower the error."""
    return int(np.clip(len(data.y) // 32, 32, boosted.MOST_BINS))


def _in_units(saved: bytearray, center: float, scale: float) -> bytearray:
    """Turn a model of the standardised target into a model of the target."""
    model = json.loads(saved)
    fixed = model["learner"]["learner_model_param"]
    fixed["base_score"] = repr(center + scale * float(fixed["base_score"].strip("[]")))
    for tree in model["learner"]["gradient_booster"]["model"]["trees"]:
        tree["base_weights"] = [scale * weight for weight in tree["base_weights"]]
        # A leaf keeps its value where an inner node keeps its threshold.
        tree["split_conditions"] = [
            scale * value if child < 0 else value
            for value, child in zip(tree["split_conditions"], tree["left_children"], strict=True)
        ]
    return bytearray(json.dumps(model), "ascii")
