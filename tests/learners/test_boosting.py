"""The compiled booster that ranks and tunes gives XGBoost's own answers."""

from dataclasses import replace

import numpy as np
import pytest

from robustnb.data.training import TrainingSet
from robustnb.forests import code_table
from robustnb.forests.boosted import binned
from robustnb.learners import boosting, get_learner
from robustnb.learners.base import predictions_of
from robustnb.learners.scoring import row_losses

TASKS = ("binary", "multiclass", "regression")
# Without sampling, and with leaves too large for two columns to tie, nothing is left to chance.
EXACT = {
    "max_depth": 3,
    "learning_rate": 0.2,
    "subsample": 1.0,
    "colsample_bynode": 1.0,
    "min_child_weight": 6.0,
    "reg_lambda": 2.0,
}


def table(task, n_rows, seed=0, levels=None):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 6))
    signal = X[:, 0] - X[:, 1] * X[:, 2] + rng.normal(size=n_rows) / 2
    y = {"binary": np.digitize(signal, [0.5]), "multiclass": np.digitize(signal, [-1, 0.5])}
    X = X if levels is None else np.clip((X * 3).round(), -levels // 2, levels // 2)
    return TrainingSet(X, y.get(task, 40 + 7 * signal), task, tuple("abcdef"), np.arange(6))


@pytest.mark.parametrize(
    ("task", "class_weight"), [*((task, None) for task in TASKS), ("binary", "balanced")]
)
def test_each_stage_predicts_as_xgboost_does(task, class_weight):
    data, learner = table(task, 600, levels=12), get_learner("xgb", task, class_weight=class_weight)
    stages = learner.staged_fit(data, data.X[:200], 0)(EXACT, [1, 12])
    for n_rounds, stage in zip([1, 12], stages, strict=True):
        fitted = learner.fit(data, EXACT | {"n_estimators": n_rounds}, 0)
        np.testing.assert_allclose(stage, predictions_of(fitted, data.X[:200], task), atol=1e-4)


@pytest.mark.parametrize("task", TASKS)
def test_importances_are_the_total_gains_of_xgboost(task, monkeypatch):
    monkeypatch.setattr(boosting, "RANKING", EXACT)
    monkeypatch.setattr(boosting, "RANKING_ROUNDS", 10)
    data, learner, rows = table(task, 900, levels=12), get_learner("xgb", task), np.arange(300, 900)
    fitted = learner.fit(data.take_rows(rows), EXACT | {"n_estimators": 10}, 0)
    gains = fitted.get_booster().get_score(importance_type="total_gain")
    expected = [gains.get(f"f{column}", 0) for column in range(6)]
    np.testing.assert_allclose(learner.importances(data, [rows], 0)[0], expected, rtol=1e-3)


@pytest.mark.parametrize("task", TASKS)
def test_with_sampling_and_binning_the_loss_on_new_rows_is_that_of_xgboost(task):
    learner, new, losses = get_learner("xgb", task), table(task, 1000, seed=99), []
    for seed in range(40):
        data = table(task, 400, seed)
        (own,) = learner.staged_fit(data, new.X, seed)(learner.usual, [60])
        fitted = learner.fit(data, learner.usual | {"n_estimators": 60}, seed)
        both = np.array([own, predictions_of(fitted, new.X, task)])
        losses.append(row_losses(new.y, both, learner.usual_loss).mean(axis=1))
    own, theirs = np.mean(losses, axis=0)
    assert own == pytest.approx(theirs, rel=0.04)


@pytest.mark.parametrize("n_bins", [2, 32, 256])
def test_bins_keep_the_order_and_fill_evenly(n_bins):
    X = np.random.default_rng(0).normal(size=(1324, 3))
    found = binned(code_table(X), np.arange(1024), np.arange(1024, 1324), n_bins)
    for column, bins, levels in zip(X.T, found.bins, found.levels, strict=True):
        assert (np.diff(bins[np.argsort(column)].astype(int)) >= 0).all()
        assert np.bincount(bins[:1024]).tolist() == [1024 // n_bins] * levels


def test_a_held_out_row_does_not_depend_on_the_others():
    data, learner = table("binary", 300), get_learner("xgb", "binary")
    new = table("binary", 200, seed=1).X
    (alone,), (together,) = (
        learner.staged_fit(data, rows, 3)(learner.usual, [30]) for rows in (new[:1], new)
    )
    np.testing.assert_array_equal(alone[0], together[0])


def test_a_constant_target_and_constant_columns_give_no_gain():
    data, learner = table("regression", 40), get_learner("xgb", "regression")
    for flat in (replace(data, y=np.full(40, 3.0)), replace(data, X=np.ones((40, 6)))):
        assert not learner.importances(flat, [np.arange(40)], 0).any()
