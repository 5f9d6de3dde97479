import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from robustnb import RobustModelMaker

TASKS = ["binary", "multiclass", "regression"]
ALGORITHMS = ["eln", "rdg", "las", "svm", "rf", "cif", "orf", "xgb", "mlp"]
CASES = [(alg, task) for alg in ALGORITHMS for task in TASKS]
CASES += [("log", "binary"), ("log", "multiclass"), ("lin", "regression")]


@pytest.mark.parametrize(("alg", "task"), CASES)
def test_every_algorithm_finds_the_signal_and_predicts_new_rows(alg, task, simulate, quick_maker):
    X, y = simulate(task, p=8)
    maker = quick_maker(alg=alg, keep=0.5, outer_cv=2, n_iter=3, n_bootstrap=6).fit(X, y)
    assert {"f0", "f1"} <= set(maker.result_.selected_features)
    X_new, y_new = simulate(task, n=400, p=8, seed=1)
    if task == "regression":
        assert root_mean_squared_error(y_new, maker.predict(X_new)) < 0.7 * y_new.std()
    else:
        assert maker.score(X_new, y_new) > 0.75
        np.testing.assert_allclose(maker.predict_proba(X_new).sum(axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_fold_scores_are_scikit_learns_on_the_out_of_fold_predictions(task, simulate, quick_maker):
    nested = quick_maker().fit(*simulate(task)).result_.nested_cv_result
    for fold in nested.folds:
        y, predicted = nested.outer_true_labels[fold.test], nested.outer_predictions[fold.test]
        if task == "regression":
            expected = -root_mean_squared_error(y, predicted)
        else:
            expected = roc_auc_score(y, predicted, multi_class="ovr", average="weighted")
        assert fold.score == pytest.approx(expected)


def test_any_estimator_is_tuned_over_its_search_space(simulate, quick_maker):
    maker = quick_maker(
        alg=KNeighborsClassifier(), search_space={"n_neighbors": [1, 15]}, keep=3, outer_cv=2
    )
    assert maker.fit(*simulate(p=5)).result_.robust_model.n_neighbors == 15


def test_probability_columns_follow_the_sorted_labels(simulate, quick_maker):
    X, y = simulate()
    maker = quick_maker().fit(X, y)
    assert maker.result_.target.positive_class == "cancer"
    assert list(maker.classes_) == ["cancer", "control"]
    risk = maker.predict_proba(X)[:, 0]
    assert roc_auc_score(y == "cancer", risk) > 0.9
    called = maker.predict(X) == "cancer"
    np.testing.assert_array_equal(called, risk > maker.result_.cutoff_result.cutoff_median)
    np.testing.assert_array_equal(maker.predict(X, cutoff=0.5) == "cancer", risk > 0.5)


@pytest.mark.parametrize(
    ("task", "scoring", "floor"), [("binary", "roc_auc", 0.85), ("regression", "r2", 0.7)]
)
def test_works_in_a_pipeline_under_cross_val_score(task, scoring, floor, simulate, quick_maker):
    pipeline = make_pipeline(StandardScaler(), clone(quick_maker()))
    scores = cross_val_score(pipeline, *simulate(task), cv=2, scoring=scoring, error_score="raise")
    assert scores.min() > floor


@pytest.mark.parametrize("alg", ["eln", "rf", "svm"])
def test_one_seed_gives_one_result_for_any_n_jobs(alg, simulate, quick_maker):
    X, y = simulate()
    one, two = (quick_maker(alg=alg, n_jobs=n_jobs).fit(X, y).result_ for n_jobs in (1, 2))
    for name, table in one.tables().items():
        pd.testing.assert_frame_equal(table, two.tables()[name], check_exact=True)


def test_an_unseeded_run_records_the_seed_that_repeats_it(simulate, quick_maker):
    first = quick_maker(random_state=None).fit(*simulate()).result_
    again = quick_maker(random_state=first.settings.random_state).fit(*simulate()).result_
    np.testing.assert_array_equal(
        first.nested_cv_result.outer_predictions, again.nested_cv_result.outer_predictions
    )


def test_text_and_missing_values_are_used_under_the_columns_name(simulate, quick_maker):
    X, y = simulate("regression")
    site = np.random.default_rng(1).choice(["north", "south", "None"], len(X))
    y += 40 * (site == "south")
    X["site"] = site
    X.loc[::7, ["f0", "site"]] = np.nan
    X["rare"] = np.nan
    X.loc[[0, 1], "rare"] = [1.0, 2.0]
    folds = [(np.arange(40, 160), np.arange(40)), (np.arange(120), np.arange(120, 160))]
    result = quick_maker(outer_cv=folds, baseline=True).fit(X, y).result_
    assert {"site", "f0"} <= set(result.selected_features)
    assert "rare" not in result.baseline_result.folds[0].selection.selected_features
    selected_only = X[result.selected_features[::-1]]
    np.testing.assert_array_equal(result.predict(selected_only), result.predict(X))
    with pytest.warns(UserWarning, match="never saw"):
        assert np.isfinite(result.predict(X.assign(site="west", extra=1))).all()
    with pytest.raises(ValueError, match="'f0'"):
        result.predict(X.drop(columns="f0"))


def test_the_missingness_filter_is_learnt_from_each_folds_training_rows(simulate, quick_maker):
    X, y = simulate("regression")
    X.loc[:49, "f0"] = np.nan
    folds = [(np.arange(80), np.arange(80, 160)), (np.arange(80, 160), np.arange(80))]
    nested = quick_maker(outer_cv=folds, max_missing=0.5).fit(X, y).result_.nested_cv_result
    assert list(nested.selection_masks[:, 0]) == [False, True]


def test_required_features_stay_in_every_fold(simulate, quick_maker):
    result = quick_maker(always_select=["f9"]).fit(*simulate()).result_
    assert "f9" in result.selected_features
    assert result.nested_cv_result.selection_masks[:, 9].all()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"alg": "elm"}, "Did you mean 'eln'"),
        ({"task_type": "classification"}, "task_type must be one of"),
        ({"calibration": "platt"}, "calibration must be one of"),
        ({"preprocess": "scale"}, "preprocess must be one of"),
        ({"class_weight": "balance"}, "class_weight must be one of"),
        ({"class_weight": {"cancer": -1}}, "above 0"),
        ({"selector": "borota"}, "selector must be one of"),
        ({"selector": "none", "keep": 3}, "keep sets the default"),
        ({"keep": "half"}, "keep"),
        ({"spec": 98}, "spec must be"),
        ({"n_iter": True}, "n_iter must be"),
        ({"baseline": "false"}, "baseline must be True or False"),
        ({"outer_cv": "5"}, "outer_cv must be"),
        ({"outer_cv": 100}, r"outer_cv is 100 but class 'cancer' has \d+ rows; use \d+ or fewer"),
        ({"always_select": ["f00"]}, "Did you mean 'f0'"),
        ({"time_ordered": True, "repeated_outer_cv": 2}, "repeated_outer_cv must be 1"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_parameters_are_refused_before_fitting(params, message, simulate):
    with pytest.raises(ValueError, match=message):
        RobustModelMaker(**params).plan(*simulate())


def test_a_bad_validation_set_is_refused_before_fitting(simulate, monkeypatch):
    monkeypatch.setattr("robustnb.core.maker.run_analysis", lambda plan: pytest.fail("ran"))
    X, y = simulate()
    with pytest.raises(ValueError, match="'f3'"):
        RobustModelMaker().fit(X, y, X_validation=X.drop(columns="f3"), y_validation=y)
    with pytest.raises(ValueError, match="both X_validation and y_validation"):
        RobustModelMaker().fit(X, y, X_validation=X)


def test_different_indexes_are_never_paired_by_position(simulate, quick_maker):
    X, y = simulate()
    with pytest.raises(ValueError, match="different indexes"):
        quick_maker().fit(X, y.sample(frac=1, random_state=0))


def test_max_missing_never_silently_drops_a_required_feature(simulate, quick_maker):
    X, y = simulate()
    X.loc[:79, "f4"] = np.nan
    with pytest.raises(ValueError, match="'f4', but it is missing in up to 5"):
        quick_maker(always_select=["f4"], max_missing=0.3).plan(X, y)
    assert quick_maker(always_select=["f4"], max_missing=0.7).plan(X, y).folds


@pytest.mark.parametrize("alg", ["eln", "rf"])
def test_a_fold_that_keeps_every_feature_is_the_baseline(simulate, quick_maker, alg):
    X, y = simulate("regression", p=3)
    result = quick_maker(alg=alg, baseline=True).fit(X, y).result_
    assert result.nested_cv_result.selection_masks.all()
    assert result.comparison.folds["difference"].tolist() == [0, 0, 0, 0]
