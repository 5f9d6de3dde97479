"""The explorer's Python side, which needs no browser."""

import json
import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

import robustnb as rnb
from robustnb.stats import compare_scores
from robustnb.widgets.page import explorer_html


def state_of(subject):
    return json.loads(re.search(r'class="rnb-state">(.*?)</script>', explorer_html(subject))[1])


def test_each_result_has_the_views_that_apply(binary, regression, study):
    assert list(state_of(binary)["_views"]) == ["features", "cutoff", "comparison", "fit"]
    assert list(state_of(regression)["_views"]) == ["features", "fit"]
    assert list(state_of(study)["_views"]) == ["study"]
    assert explorer_html(study.ranks()) == ""


def test_choices_start_at_the_analysis_s_own(binary):
    explorer = rnb.explore(binary, "cutoff")
    cutoff = binary.cutoff_result
    assert (explorer.view, explorer.threshold, explorer.margin) == ("cutoff", 0.7, 0.02)
    assert explorer.cutoff == cutoff.cutoff_median
    assert explorer.operating_point["sensitivity"] == pytest.approx(cutoff.achieved_sensitivity)
    assert explorer.outcome == binary.comparison.outcome
    assert explorer.selected_features.tolist() == binary.selected_features.tolist()


def test_a_value_set_from_python_is_kept_and_gets_its_own_answers(binary):
    explorer = rnb.explore(binary)
    explorer.threshold, explorer.prevalence, explorer.margin = 0.123, 0.0123, 0.321
    views = explorer.get_state()["_views"]
    assert 0.123 in views["features"]["thresholds"]["values"]
    assert 0.0123 in views["cutoff"]["prevalences"]["values"]
    assert 0.321 in views["comparison"]["margins"]["values"]
    assert explorer.selected_features.tolist() == binary.stability_result.selected(0.123).tolist()


def test_study_medians_follow_the_filters(study):
    explorer = rnb.explore(study)
    explorer.dataset, explorer.methods = "linear", ["RRF"]
    runs = study.runs.query("dataset == 'linear' and method == 'RRF'")
    assert explorer.medians["score"].tolist() == [np.median(runs["score_axis"])]


def test_a_method_that_timed_out_on_the_hard_table_is_not_ranked_over_all(study):
    runs = study.runs.copy()
    late = (runs["method"] == "RRF") & (runs["dataset"] == "friedman")
    runs.loc[late, ["score_axis", "score_oblique", "seconds", "reduction"]] = np.nan
    explorer = rnb.explore(replace(study, runs=runs))
    panels = explorer.get_state()["_views"]["study"]["panels"]
    listed = [{row["method"] for row in panel["axis"]["rows"]} for panel in panels]
    assert ["RRF" in methods for methods in listed] == [False, False, True]
    assert set(explorer.medians["method"]) == {"None", "ANOVA"}


@pytest.mark.parametrize(
    "name, value, message",
    [
        ("threshold", 70, "threshold must be a number above 0 and at most 1"),
        ("feature", "twn", "Did you mean 'twin'"),
        ("view", "study", "view must be one of"),
        ("margin", -1, "margin must be a number above 0"),
        ("dataset", "x", "no dataset to explore"),
    ],
)
def test_a_bad_choice_is_refused(binary, name, value, message):
    with pytest.raises(ValueError, match=message):
        setattr(rnb.explore(binary), name, value)


def test_other_objects_are_refused():
    with pytest.raises(TypeError, match="explore takes an analysis"):
        rnb.explore([1, 2])


def test_output_has_a_still_figure(binary):
    data, _ = rnb.explore(binary.comparison)._repr_mimebundle_()
    assert b64decode(data["image/png"]).startswith(b"\x89PNG")
    assert "application/vnd.jupyter.widget-view+json" in data


def test_page_holds_no_row_and_no_group(regression):
    page, nested = explorer_html(regression), regression.nested_cv_result
    assert "PATIENT" not in page
    numbers = np.array(re.findall(r"\d+\.\d+", page), dtype=float)
    for private in (nested.y, nested.outer_predictions):
        assert np.abs(numbers[:, None] - private).min() > 1e-6


def test_results_with_little_to_show_still_open(simulate, quick_maker, study):
    X, y = simulate()
    empty = quick_maker(baseline=True).fit(X.iloc[:, 3:], y).result_
    assert list(state_of(empty)["_views"]) == ["features", "comparison"]
    everything = quick_maker(selector="none").fit(X, y).result_
    assert state_of(everything)["_views"]["features"]["thresholds"] is None
    equal = compare_scores([0.8] * 5, [0.8] * 5)
    assert state_of(equal)["_views"]["comparison"]["interval"] is None
    failed = replace(study, runs=study.runs.assign(score_axis=np.nan))
    assert state_of(failed)["_views"]["study"]["panels"][0]["axis"]["rows"] == []
