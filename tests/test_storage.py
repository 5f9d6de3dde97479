"""Saved results come back whole, and damaged or hostile files are refused."""

import io
import json
import zipfile
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import robustnb as rnb
from robustnb import records
from robustnb.learners import ALGORITHMS
from robustnb.selection import SELECTOR_NAMES, get_selector
from robustnb.selection.result import Selection, StabilityResult

TINY = dict(outer_cv=2, inner_cv=2, n_iter=2, n_bootstrap=3, keep=0.5)
FIXTURES = Path(__file__).parent / "fixtures"


def assert_same(first, second):
    if is_dataclass(first):
        assert type(first) is type(second)
        for field in fields(first):
            if field.name != "model":
                assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    elif isinstance(first, tuple | list):
        assert type(first) is type(second)
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    elif isinstance(first, dict):
        assert_same(list(first.items()), list(second.items()))
    else:
        np.testing.assert_equal(first, second)


@pytest.fixture(scope="module")
def saved(simulate, quick_maker, tmp_path_factory):
    X, y = simulate(n=90, p=5)
    X["site"] = np.where(X["f0"] > 0.3, "Zürich", "Oslo")
    X.loc[::9, "f1"] = np.nan
    maker = quick_maker(baseline=True, calibration="isotonic", always_select=["site"])
    result = maker.fit(X[:70], y[:70], X_validation=X[70:], y_validation=y[70:]).result_
    return result, X, rnb.save(result, tmp_path_factory.mktemp("saved") / "run.robustnb")


def rewritten(path, folder, edit=None, **replaced):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if edit:
        members["record.json"] = edit(members["record.json"].decode())
    with zipfile.ZipFile(folder / "edited.robustnb", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, replaced.get(name.split(".")[0], content))
    return folder / "edited.robustnb"


def test_a_loaded_result_is_the_same_in_every_field_and_text(saved):
    result, X, path = saved
    loaded = rnb.load(path)
    assert_same(result, loaded)
    np.testing.assert_array_equal(loaded.predict_proba(X), result.predict_proba(X))
    assert rnb.methods_text(loaded) == rnb.methods_text(result)
    assert rnb.results_text(loaded) == rnb.results_text(result)


@pytest.mark.parametrize("alg", ALGORITHMS)
def test_every_algorithm_predicts_identically(alg, simulate, quick_maker, tmp_path):
    for task in {"log": ["binary"], "lin": ["regression"]}.get(alg, ["multiclass", "regression"]):
        X, y = simulate(task, n=45, p=3)
        maker = quick_maker(alg=alg, outer_cv=2, inner_cv=2, n_iter=1, selector="none")
        result = maker.fit(X, y).result_
        loaded = rnb.load(rnb.save(result, tmp_path / "run.robustnb"))
        assert_same(result, loaded)
        method = "predict" if task == "regression" else "predict_proba"
        np.testing.assert_array_equal(getattr(loaded, method)(X), getattr(result, method)(X))


@pytest.mark.parametrize("name", SELECTOR_NAMES)
def test_every_selectors_evidence_survives(name, simulate):
    selector = get_selector(name, random_state=0)
    small = {"n_trees": 20, "n_estimators": 20, "n_bootstrap": 4}
    selector.set_params(**{key: small[key] for key in selector.get_params() if key in small})
    selection = replace(selector.fit(*simulate("regression", n=40, p=4)).selection_, panels=())
    packed = io.BytesIO(records.pack(selection))
    assert_same(selection, records.unpack(packed, [Selection, StabilityResult])[0])


@pytest.mark.parametrize(
    "name", ["mlp", *(n for n in SELECTOR_NAMES if n not in ("stability", "none"))]
)
def test_a_whole_analysis_predicts_and_reads_the_same(name, simulate, quick_maker, tmp_path):
    X, y = simulate(n=120, p=3)
    X["site"] = np.array(["north", "south", "west"])[np.arange(120) % 3]
    if name == "mlp":
        choice = {"alg": "mlp", "keep": 2, "n_bootstrap": 2}
    else:
        selector = get_selector(name)
        counts = [key for key in selector.get_params() if key.startswith("n_") and key != "n_jobs"]
        small = {key: 10 if "trees" in key else 2 for key in counts}
        if "max_rounds" in selector.get_params():
            small["max_rounds"] = 12
        choice = {"selector": selector.set_params(**small)}
    result = quick_maker(outer_cv=2, inner_cv=2, n_iter=1, **choice).fit(X, y).result_
    loaded = rnb.load(rnb.save(result, tmp_path / "run.robustnb"))
    assert len(result.selected_features)
    assert_same(result, loaded)
    np.testing.assert_array_equal(loaded.predict_proba(X), result.predict_proba(X))
    assert rnb.methods_text(loaded) == rnb.methods_text(result)
    assert rnb.results_text(loaded) == rnb.results_text(result)


def test_studies_and_comparisons_survive(simulate, quick_maker, tmp_path):
    from robustnb import stats, study

    X, y = simulate(n=60, p=4)
    scores = pd.DataFrame(np.random.default_rng(0).random((6, 3)), columns=["a", "b", "c"])
    for result in [
        stats.compare_methods(scores.set_axis(list("uvwxyz"))),
        stats.compare_scores(scores["a"], scores["b"]),
        study.sweep_thresholds(quick_maker(**TINY), X, y, thresholds=[0.6, 0.9]),
        study.consensus(X, y, algs=("las", "rdg"), n_bootstrap=4, n_jobs=1),
        study.benchmark_selectors({"a": (X, y)}, ["none"], n_replications=1, n_trees=5, n_jobs=1),
    ]:
        assert_same(result, rnb.load(rnb.save(result, tmp_path / "study.robustnb")))


def test_the_version_1_file_still_opens():
    expected = json.loads((FIXTURES / "version-1.json").read_text())
    result = rnb.load(FIXTURES / "version-1.robustnb")
    assert result.selected_features.tolist() == expected["selected"]
    assert result.predict_proba(pd.DataFrame(expected["rows"]))[:, 0] == pytest.approx(
        expected["risks"]
    )
    assert expected["selected"][0] in rnb.results_text(result)


def test_a_field_added_later_gets_its_default():
    def release(**defaults):
        namespace = {"__annotations__": {"a": int} | dict.fromkeys(defaults, int), **defaults}
        return dataclass(type("Settings", (), namespace))

    old, new = release(), release(b=7)
    assert records.unpack(io.BytesIO(records.pack(old(1))), [new])[0] == new(1, 7)
    with pytest.raises(ValueError, match="newer release"):
        records.unpack(io.BytesIO(records.pack(new(1))), [old])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "newer robustnb"),
        ('"class":"Target"', '"class":"Popen"', "not to be trusted"),
        ('"dtype":"<f8"', '"dtype":"O"', "damaged"),
        ('"shape":[70]', '"shape":[70000000000]', "damaged"),
    ],
)
def test_an_edited_record_is_refused(saved, tmp_path, old, new, message):
    with pytest.raises(ValueError, match=f"edited.robustnb .*{message}"):
        rnb.load(rewritten(saved[2], tmp_path, lambda text: text.replace(old, new)))


def test_damage_anywhere_is_refused_or_harmless(saved, tmp_path):
    result, _, path = saved
    content, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for trial in range(80):
        damaged = bytearray(content)
        at = rng.integers(len(content)) if trial % 2 else -rng.integers(1, 200)
        damaged[at] ^= rng.integers(1, 256)
        (tmp_path / "bad").write_bytes(damaged if trial % 10 else content[:at])
        try:
            loaded = rnb.load(tmp_path / "bad")
        except ValueError as error:
            assert str(error).startswith("bad ")
            refused += 1
        else:
            assert_same(result.nested_cv_result, loaded.nested_cv_result)
    assert refused > 50


def test_a_file_that_unpacks_too_far_is_refused(saved, monkeypatch):
    monkeypatch.setattr(records, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="more than the limit"):
        rnb.load(saved[2])


def test_other_types_load_only_when_trusted(simulate, quick_maker, tmp_path):
    X, y = simulate(n=60, p=3)
    result = quick_maker(alg=DecisionTreeClassifier(max_depth=2), selector="none").fit(X, y).result_
    path = rnb.save(result, tmp_path / "tree.robustnb")
    with pytest.raises(ValueError, match="not trusted: 'sklearn.tree._tree.Tree'"):
        rnb.load(path)
    assert rnb.load(path, model=False).model is None
    loaded = rnb.load(path, trusted=["sklearn.tree._tree.Tree"])
    np.testing.assert_array_equal(loaded.predict(X), result.predict(X))


def test_a_forest_that_points_outside_its_arrays_is_refused(simulate, quick_maker, tmp_path):
    from skops import io as skops

    maker = quick_maker(alg="rf", outer_cv=2, n_iter=1, selector="none")
    result = maker.fit(*simulate("regression", n=40, p=3)).result_
    path = rnb.save(result, tmp_path / "forest.robustnb")
    result.robust_model.arrays_["feature"][0] = 60_000
    model = skops.dumps([result.preprocessor, result.robust_model])
    with pytest.raises(ValueError, match="damaged model"):
        rnb.load(rewritten(path, tmp_path, model=model))


def test_texts_outlive_a_model_from_another_scikit_learn(saved, tmp_path, monkeypatch):
    result, X, path = saved
    monkeypatch.setattr("sklearn.__version__", "9.0")
    np.testing.assert_array_equal(rnb.load(path).predict(X), result.predict(X))
    monkeypatch.setattr(LogisticRegression, "predict_proba", lambda model, X: np.ones((8, 2)) / 3)
    with pytest.warns(UserWarning, match="no longer predicts as it did"):
        loaded = rnb.load(path)
    assert rnb.results_text(loaded) == rnb.results_text(result)
    assert_same(result.tables(), loaded.tables())
    with pytest.raises(ValueError, match="could not be restored"):
        loaded.predict(X)


def test_a_model_with_a_lambda_does_not_cost_the_result(simulate, quick_maker, tmp_path):
    alg = make_pipeline(FunctionTransformer(lambda X: X), LogisticRegression())
    result = quick_maker(alg=alg, outer_cv=2, selector="none").fit(*simulate(n=60, p=3)).result_
    with pytest.warns(UserWarning, match="all but the model"):
        path = rnb.save(result, tmp_path / "run.robustnb")
    assert_same(result, rnb.load(path))


@pytest.mark.parametrize("kind", ["sweep", "consensus"])
def test_a_study_saved_without_its_audit_still_gives_its_report(kind):
    found = rnb.load(Path(__file__).parent / "fixtures" / f"version-1-{kind}.robustnb")
    assert found.audit is None
    assert "five candidate features in 80 observations" in rnb.methods_text(found)
    assert "5 candidate features" in rnb.report.build_report(found).blocks[0].text[0].text
