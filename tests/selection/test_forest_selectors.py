import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from robustnb.data.resampling import Resampler
from robustnb.selection import get_selector
from robustnb.selection.forest import base
from robustnb.selection.forest.minimal_depth import null_depths
from robustnb.selection.forest.permutation_tests import sequential_decision
from robustnb.selection.forest.pruned_steps import lowest_step, over_pruned_leaves
from robustnb.selection.forest.sizes import ascending_sizes

SMALL = {
    "svetnik": dict(n_repeats=1),
    "jiang": {},
    "caret": dict(n_resamples=3),
    "altmann": dict(n_permutations=21),
    "boruta": dict(max_rounds=20),
    "aorsf_menze": {},
    "aorsf_negation": {},
    "aorsf_permutation": {},
    "rrf": {},
    "src": {},
    "vsurf": dict(n_threshold_forests=4, n_step_forests=3, n_step_trees=30),
    "axis_sfe": {},
    "rfvimptest": dict(max_rounds=20),
}
pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")
GENEROUS = {"rrf", "src", "axis_sfe"}


def small(name, n_trees=60, **params):
    return get_selector(name, **({"n_trees": n_trees, "random_state": 0} | SMALL[name] | params))


@parametrize_with_checks([small(name, 5) for name in SMALL if not name.startswith("aorsf_p")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("name", SMALL)
def test_each_method_keeps_the_signal_and_shows_its_evidence(name, task, simulate):
    X, y = simulate(task, n=200, p=8)
    selector = small(name).fit(X, y)
    kept = list(selector.get_feature_names_out())
    assert {"f0", "f1"} <= set(kept)
    if task == "regression" and name not in GENEROUS:
        assert len(kept) < 7
    evidence = selector.evidence_
    assert set(evidence["feature"][: len(kept)]) == set(kept)
    assert set(evidence["feature"][:3]) >= {"f0", "f1"}
    assert selector.selection_.method == name


@pytest.mark.parametrize("name", SMALL)
def test_each_method_runs_inside_nested_cv_with_groups(name, simulate, quick_maker, monkeypatch):
    grow, whole = base.grow_forest, []

    def checked(*args, groups, **options):
        forest = grow(*args, groups=groups, **options)
        bags = pd.DataFrame(forest.bags.T).groupby(groups[forest.sample.rows])
        whole.append((bags.min() == bags.max()).all(axis=None) and not (bags.size() % 4).any())
        return forest

    monkeypatch.setattr(base, "grow_forest", checked)
    X, y = simulate(p=4)
    maker = quick_maker(selector=small(name, 20), outer_cv=2)
    result = maker.fit(X, y, groups=np.arange(160) // 4).result_
    assert result.nested_cv_result.mean_score > 0.7
    assert whole and all(whole)


def test_a_group_shuffle_moves_groups_as_blocks():
    groups = np.tile(np.arange(10), 3)
    order = Resampler.of(groups, "regression", groups).permutation(np.random.default_rng(0))
    assert sorted(order) == list(range(30))
    assert (groups[order] != groups).any()
    assert pd.Series(groups[order]).groupby(groups).nunique().eq(1).all()


@pytest.mark.parametrize("name", ["jiang", "aorsf_menze", "aorsf_permutation"])
def test_friedmans_five_features_are_found_as_in_r(name):
    X, y = make_friedman1(300, 15, noise=1, random_state=0)
    kept = get_selector(name, random_state=0).fit(X, y).get_support()
    assert kept[:5].all()
    assert kept[5:].sum() <= 1


@pytest.mark.parametrize(
    ("name", "params", "low", "high"),
    [
        ("altmann", dict(n_permutations=40), 0.02, 0.09),
        ("rfvimptest", dict(max_rounds=30), 0.02, 0.11),
        ("boruta", dict(max_rounds=30), 0, 0.03),
        ("axis_sfe", {}, 0.35, 0.6),
    ],
)
def test_the_share_of_pure_noise_that_is_kept(name, params, low, high):
    rng = np.random.default_rng(0)
    shares = [
        small(name, 15, **params).fit(rng.normal(size=(50, 20)), rng.normal(size=50)).get_support()
        for _ in range(8)
    ]
    assert low <= np.mean(shares) <= high


@pytest.mark.parametrize("name", ["svetnik", "jiang"])
def test_the_empty_set_usually_wins_on_noise(name):
    rng = np.random.default_rng(0)
    fits = [small(name, 40).fit(rng.normal(size=(80, 3)), rng.normal(size=80)) for _ in range(12)]
    assert sum(not fit.get_support().any() for fit in fits) >= 6


@pytest.mark.parametrize("name", ["altmann", "boruta", "vsurf", "rfvimptest"])
def test_nothing_is_selected_when_no_column_can_help(name):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (30, 1))
    y = np.repeat(np.random.default_rng(0).normal(size=30), 4)
    selector = small(name).fit(X, y, groups=np.arange(120) // 4)
    assert not selector.get_support().any()


@pytest.mark.parametrize(
    ("rounds", "reached", "decision"),
    [
        (5, 5, None),
        (6, 6, False),
        (109, 0, None),
        (110, 0, True),
        (500, 25, True),
        (500, 26, False),
    ],
)
def test_the_sequential_test_stops_at_its_published_bounds(rounds, reached, decision):
    assert sequential_decision(rounds, reached, 500) is decision


def test_the_null_depth_of_a_small_tree_worked_by_hand():
    # With p = 2, depth 0 has chance 1/2, depth 1 has 1/2 * 3/4, and depth 2 the remaining 1/8.
    assert null_depths(np.array([[1, 2, 0]]), np.array([2]), 2) == pytest.approx([3 / 8 + 2 / 8])


def test_pruning_matches_scikit_learn_at_every_penalty():
    rng = np.random.default_rng(0)
    x, y = np.arange(40)[:, None], np.sort(rng.exponential(size=40)) + rng.normal(0, 0.2, 40)
    tree, penalties = DecisionTreeRegressor().fit(x, y).tree_, np.logspace(-5, 0.5, 25)
    expected = [DecisionTreeRegressor(ccp_alpha=a).fit(x, y).predict(x).min() for a in penalties]
    found = over_pruned_leaves(tree, penalties, tree.value.ravel(), np.minimum)
    np.testing.assert_allclose(found, expected)


def test_vsurfs_threshold_is_the_floor_of_the_curve():
    rng = np.random.default_rng(0)
    steps = np.repeat([9.0, 4.0, 1.0], [10, 10, 40])
    floors = [lowest_step(steps + rng.normal(0, 0.2, 60), rng) for _ in range(15)]
    # The lowest single values lie near 0.55.
    assert np.median(floors) == pytest.approx(1, abs=0.1)


def test_vsurf_falls_back_to_its_second_step(simulate):
    selection = small("vsurf").fit(*simulate("regression", p=3)).selection_
    assert selection.settings["step_sizes"] == (3, 3, 3)
    assert not selection.settings["prediction_step"]
    assert "second step's set was kept" in selection.notes[0]


def test_a_step_drops_a_share_of_the_columns_at_a_time(simulate):
    assert list(ascending_sizes(4, 0)) == [1, 2, 3, 4]
    selector = small("jiang", step=0.5).fit(*simulate("regression", p=12))
    assert list(selector.selection_.path["size"]) == [0, 1, 3, 6, 12]
    assert list(selector.get_feature_names_out()) == ["f0", "f1", "f2"]


@pytest.mark.parametrize(
    ("name", "params"),
    [("boruta", {"alpha": 5}), ("caret", {"n_resamples": 0}), ("aorsf_menze", {"importance": "x"})],
)
def test_a_bad_setting_is_named(name, params, simulate):
    with pytest.raises(ValueError, match=next(iter(params))):
        get_selector(name, **params).fit(*simulate())


@pytest.mark.parametrize(("name", "too_few"), [("jiang", 28), ("svetnik", 36)])
def test_a_table_too_small_for_any_split_is_not_passed_off_as_noise(simulate, name, too_few):
    for n_rows, noted in [(too_few, True), (120, False)]:
        selector = get_selector(name, n_trees=10, random_state=0)
        found = selector.fit(*simulate("regression", n=n_rows, p=3)).selection_
        assert any("no tree could split" in note for note in found.notes) == noted
        assert found.support.any() != noted
