"""What every learner promises, apart from the forests."""

import json
from dataclasses import replace

import numpy as np
import pytest
import skops.io
from sklearn.datasets import make_circles

import robustnb.learners
from robustnb.learners import get_learner
from robustnb.learners.base import Panel, predictions_of
from robustnb.learners.scoring import score
from robustnb.learners.tuning import tune
from tests.learners.tables import TASKS, panels_of, simulated, subsamples_of, training_set

pytestmark = pytest.mark.filterwarnings("error")

TUNED = ["eln", "las", "rdg", "svm", "xgb", "mlp"]
CASES = [(alg, task) for alg in TUNED for task in TASKS]
CASES += [("log", "binary"), ("log", "multiclass"), ("lin", "regression")]


def candidates_of(learner, n_iter):
    return learner.candidates(n_iter, np.random.default_rng(0))


@pytest.mark.parametrize(("alg", "task"), CASES)
def test_learns_and_ranks_the_signal(alg, task):
    data, learner = simulated(task, 200), get_learner(alg, task)
    tuning = tune(learner, data, panels_of(data), candidates_of(learner, 3), 0)
    assert score(data.y[tuning.rows], tuning.predictions, task) > (
        -22 if task == "regression" else 0.84
    )
    importances = learner.importances(data, subsamples_of(data, 3), 0)
    assert importances.shape == (3, 8) and importances.min() >= 0
    assert set(np.argsort(-importances.mean(axis=0))[:3]) == {0, 3, 6}


@pytest.mark.parametrize("alg", TUNED)
@pytest.mark.parametrize("n_iter", [1, 2, 10, 31, 100])
def test_there_are_n_iter_distinct_plain_candidates(alg, n_iter):
    candidates = candidates_of(get_learner(alg, "binary"), n_iter)
    assert len({json.dumps(one) for one in candidates}) == len(candidates) == n_iter
    assert json.loads(json.dumps(candidates)) == candidates


@pytest.mark.parametrize("alg", [*TUNED, "lin"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_the_target_changes_nothing(alg, unit):
    data, learner = simulated("regression", 60), get_learner(alg, "regression")
    rescaled, subsamples = replace(data, y=data.y * unit), subsamples_of(data, 2)
    np.testing.assert_allclose(
        learner.importances(rescaled, subsamples, 0), learner.importances(data, subsamples, 0), 1e-6
    )
    params = candidates_of(learner, 1)[0]
    plain, scaled = (learner.fit(one, params, 0).predict(data.X) for one in (data, rescaled))
    np.testing.assert_allclose(scaled / unit, plain, atol=1e-3)


@pytest.mark.parametrize("task", TASKS)
def test_a_stage_of_a_longer_run_is_the_final_network_of_that_length(task):
    data, learner = simulated(task), get_learner("mlp", task)
    data = replace(data, X=3 * data.X + 5)
    panel = replace(panels_of(data)[0], support=np.arange(8) != 2)
    candidates = candidates_of(learner, 5)[::-1]
    (found,) = learner.held_out(data, [panel], candidates, 7)
    narrowed = data.take_features(panel.support)
    for params, predictions in zip(candidates, found, strict=True):
        model = learner.fit(narrowed.take_rows(panel.train), params, 7)
        expected = predictions_of(model, narrowed.X[panel.test], task)
        np.testing.assert_allclose(predictions, expected, atol=1e-3)


@pytest.mark.parametrize("alg", ["eln", "rdg", "svm", "xgb", "mlp"])
def test_labels_of_test_rows_do_not_reach_their_predictions(alg):
    data, learner = simulated("binary", 60, 70), get_learner(alg, "binary", class_weight="balanced")
    panel = Panel(np.arange(40), np.arange(40, 60), data.usable)
    flipped = replace(data, y=np.where(np.arange(60) < 40, data.y, 1 - data.y))
    found = [
        learner.held_out(one, [panel], candidates_of(learner, 1), 0) for one in (data, flipped)
    ]
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("alg", ["xgb", "mlp"])
def test_nonlinear_learners_find_a_ring(alg):
    X, y = make_circles(240, noise=0.1, factor=0.5, random_state=0)
    data = training_set(
        np.column_stack([X, np.random.default_rng(0).random((240, 3))]), y, "binary"
    )
    learner = get_learner(alg, "binary")
    tuning = tune(learner, data, panels_of(data), candidates_of(learner, 3), 0)
    assert score(y[tuning.rows], tuning.predictions, "binary") > 0.97
    assert set(np.argsort(-learner.importances(data, subsamples_of(data, 1), 0)[0])[:2]) == {0, 1}


@pytest.mark.parametrize("alg", ["eln", "xgb", "mlp"])
def test_class_weights_are_opt_in(alg):
    data = simulated("binary", 400, noise=4)

    def mean_risk(class_weight):
        learner = get_learner(alg, "binary", class_weight=class_weight)
        model = learner.fit(data, candidates_of(learner, 3)[0], 0)
        return model.predict_proba(data.X)[:, 1].mean()

    assert mean_risk(None) == pytest.approx(0.25, abs=0.02)
    assert mean_risk("balanced") > 0.4
    assert mean_risk(np.array([10, 30])) == pytest.approx(mean_risk("balanced"), abs=1e-4)


@pytest.mark.parametrize(("alg", "task"), CASES)
def test_final_models_are_saved_without_pickle(alg, task):
    data, learner = simulated(task, 60), get_learner(alg, task)
    model = learner.fit(data, candidates_of(learner, 3)[0 if alg == "xgb" else -1], 0)
    trusted = [
        f"xgboost.{name}"
        for name in ("core.Booster", "sklearn.XGBClassifier", "sklearn.XGBRegressor")
    ]
    loaded = skops.io.loads(skops.io.dumps(model), trusted=trusted)
    np.testing.assert_array_equal(*(predictions_of(one, data.X, task) for one in (model, loaded)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("alg", ["eln", "svm", "xgb"])
def test_shap_values_add_up_to_the_models_output(alg, task):
    shap = pytest.importorskip("shap")
    data, learner = simulated(task, 60), get_learner(alg, task)
    model = learner.fit(data, candidates_of(learner, 3)[1], 0)
    if alg == "xgb":
        explainer, expected = shap.TreeExplainer(model), model.predict(data.X, output_margin=True)
    else:
        explainer = shap.LinearExplainer(model, data.X)
        expected = (model.predict if task == "regression" else model.decision_function)(data.X)
    explained = explainer(data.X)
    totals = explained.values.sum(axis=1) + explained.base_values.reshape(expected.shape)
    np.testing.assert_allclose(totals, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("alg", "task", "options", "message"),
    [
        ("elm", "binary", {}, "Did you mean 'eln'"),
        ("log", "regression", {}, "use alg='lin'"),
        ("lin", "multiclass", {}, "use alg='log'"),
        ("eln", "binary", {"search_space": {"C": [1]}}, "its own search space"),
        ("eln", "regression", {"class_weight": "balanced"}, "class_weight needs classes"),
    ],
)
def test_a_wrong_request_names_its_remedy(alg, task, options, message):
    with pytest.raises(ValueError, match=message):
        get_learner(alg, task, **options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(robustnb.learners, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match=r"robustnb\[xgboost\]"):
        get_learner("xgb", "binary")
