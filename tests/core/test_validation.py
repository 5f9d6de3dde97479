"""New rows: their overlap with the training rows, and their categories."""

import numpy as np
import pandas as pd
import pytest

from robustnb.core.profile import TrainingProfile


def test_shared_groups_are_refused_before_fitting(simulate, quick_maker, monkeypatch):
    monkeypatch.setattr("robustnb.core.maker.run_analysis", lambda plan: 1 / 0)
    X, y = simulate()
    numbers = np.arange(160) // 4

    def fit(groups, new_groups):
        quick_maker().fit(X, y, groups, *simulate(seed=1), new_groups)

    with pytest.raises(ValueError, match="shares the groups '38', '39' with the training"):
        fit(numbers, numbers + 38.0)
    with pytest.raises(ValueError, match="shares the group 'p39"):
        fit([f"P{number}" for number in numbers], [f"p{number + 39} " for number in numbers])
    with pytest.raises(ZeroDivisionError):
        fit(numbers, numbers + 40)


def test_rows_that_are_equal_by_coincidence_are_not_called_training_rows(simulate):
    for seed in range(20):
        X, y = simulate(n=200, p=3, seed=seed)
        X, y = X[["f0", "f1"]].round(1), (y == "cancer").to_numpy(int)
        profile = TrainingProfile.of(X[:100], y[:100])
        assert profile.count_seen(X[100:], y[100:]) == 0
        assert profile.count_seen(X[:100], y[:100]) == 100


def test_one_training_row_is_noticed_although_the_table_has_duplicates(simulate):
    X, y = simulate("regression", p=3)
    rows = np.r_[:80, :5]
    profile = TrainingProfile.of(X.iloc[rows], y.to_numpy()[rows])
    assert profile.count_seen(X[79:], y.to_numpy()[79:]) == 1


def test_a_category_that_the_model_never_saw_draws_a_warning(simulate, quick_maker, recwarn):
    X, y = simulate(n=60, p=3)
    X["sex"] = np.where(X["f0"] > 0, "female", "male")
    maker = quick_maker(selector="none", n_iter=1).fit(X, y)
    recwarn.clear()
    maker.predict(X.assign(sex=None))
    assert not recwarn.list
    with pytest.warns(UserWarning, match=r"In 1 row, column 'sex' .* never saw \('other'\)"):
        maker.predict(X.assign(sex=["other", *X["sex"][1:]]))
    with pytest.warns(UserWarning, match="In 60 rows, column 'sex' has a category"):
        maker.predict(X.assign(sex=X["sex"].str[0]))


def test_labels_may_mix_numbers_and_text(simulate, quick_maker):
    X, y = simulate(n=60, p=3)
    y = pd.Series([0 if label == "control" else "yes" for label in y])
    maker = quick_maker(selector="none", n_iter=1).fit(X, y)
    assert maker.classes_.tolist() == [0, "yes"]
    assert maker.predict_proba(X)[y == "yes", 1].mean() > 0.5
