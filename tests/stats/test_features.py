import numpy as np
import pandas as pd
import pytest
from scipy import stats

from robustnb.stats import describe_features, feature_shift
from robustnb.stats.shift import _missingness_p_values


def cohort(seed, n=200):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "site": rng.choice(["north", "south", None], n),
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(50, 10, n)),
            "visits": pd.array(rng.poisson(3, n), dtype="Int64"),
            "smoker": rng.random(n) < 0.3,
            "name": [f"person {seed}-{i}" for i in range(n)],
            "empty": np.nan,
            "constant": 0.1,
        }
    )


def test_table_one_matches_pandas():
    X, y = cohort(0), np.tile(["case", "control"], 100)
    table = describe_features(X, y)
    assert table.feature.unique().tolist() == X.columns.tolist()
    rows = table.set_index(["feature", "level", "group"]).sort_index()
    for group, part in [("Overall", X), *X.groupby(y)]:
        for name in ("age", "visits"):
            expected = part[name].describe()[["count", "mean", "std", "25%", "50%", "75%"]]
            found = rows.loc[(name, "", group), ["n", "mean", "sd", "q1", "median", "q3"]]
            assert found.tolist() == pytest.approx(expected.tolist())
        north = rows.loc[("site", "north", group)]
        assert north.percent == pytest.approx(100 * part.site.value_counts(normalize=True)["north"])
        assert north.missing == part.site.isna().sum()


def test_table_one_prints_no_value_that_identifies_a_row():
    assert describe_features(cohort(0)[["name"]]).level.tolist() == ["(other)"]


def test_table_one_keeps_the_order_of_categories():
    grade = pd.Categorical(["high", "low", "high", "low"], ["low", "unused", "high"])
    assert describe_features(pd.DataFrame({"grade": grade})).level.tolist() == ["low", "high"]


def test_shift_finds_only_what_moved(check_tidy):
    train, new = cohort(0), cohort(1, 120)
    check_tidy(same := feature_shift(train, new[new.columns[::-1]]))
    assert not same.shifted.any()
    distances = same.set_index("feature").statistic
    for name in ("age", "visits"):
        samples = (part[name].dropna().to_numpy(float) for part in (train, new))
        assert distances[name] == pytest.approx(stats.ks_2samp(*samples).statistic)
    counts = [part.site.value_counts().sort_index() for part in (train, new)]
    expected = stats.chi2_contingency(counts, correction=False).pvalue
    assert same.set_index("feature").p_value["site"] == pytest.approx(expected)

    new["age"] += 10
    new["site"] = "east"
    new.loc[:60, "visits"] = pd.NA
    new["smoker"] = new["smoker"].astype(int)
    moved = feature_shift(train, new).set_index("feature")
    assert set(moved.index[:3]) == set(moved.index[moved.shifted]) == {"age", "site", "visits"}
    assert moved.ci_low["age"] < 1 < moved.ci_high["age"]


def test_missingness_test_is_fishers():
    found = _missingness_p_values(np.array([0.1, 0.2]), np.array([0.4, 0.2]), 50, 20)
    one_sided = stats.fisher_exact([[8, 12], [5, 45]], alternative="greater").pvalue
    assert found[0] == pytest.approx(2 * one_sided) and np.isnan(found[1])


def test_shift_needs_the_same_columns():
    with pytest.raises(ValueError, match="lacks 1"):
        feature_shift(cohort(0), cohort(1).drop(columns="age"))
    with pytest.raises(ValueError, match="hold numbers"):
        feature_shift(cohort(0), cohort(1).assign(age="old"))


def test_shift_allows_for_rows_that_repeat_their_groups_values():
    rng, groups = np.random.default_rng(0), np.arange(180) // 6

    def subjects():
        table = pd.DataFrame(rng.normal(size=(30, 150))).assign(sex=rng.choice(["f", "m"], 30))
        table[0] = table[0].where(rng.random(30) < 0.7)
        return table.rename(columns=str)

    train, new = subjects(), subjects()
    new["1"] += 3
    by_subject = feature_shift(train, new).set_index("feature")
    repeated = train.iloc[groups], new.iloc[groups]
    by_row = feature_shift(*repeated, groups_train=groups, groups_new=groups).set_index("feature")
    np.testing.assert_allclose(by_row.p_value[by_subject.index], by_subject.p_value)
    assert by_row.index[by_row.shifted].tolist() == ["1"]
    assert feature_shift(*repeated).shifted.sum() > 20
