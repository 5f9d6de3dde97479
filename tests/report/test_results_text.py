import re
from dataclasses import replace

import pytest

from robustnb import methods_text, results_text
from robustnb.report import build_report, reading
from robustnb.report.document import Paragraph

CLAIMS = {
    "sig. better": "significantly better",
    "preserved": "performance was preserved",
    "sig. worse": "significantly worse",
    "inconclusive": "was inconclusive",
}


def results(result, **options):
    return results_text(result, "text", references=False, **options)


def test_all_that_a_paper_needs_is_reported(binary):
    text, cutoff, comparison = results(binary), binary.cutoff_result, binary.comparison
    nested = binary.nested_cv_result
    low, high = nested.score_interval
    for fact in (
        "3 of the 10 candidate features, a reduction of 70.0%",
        f"was {nested.mean_score:.3f} (95% CI {low:.3f} to {high:.3f}",
        f"SD across four folds, {nested.std_score:.3f}",
        f"same folds was {binary.baseline_result.mean_score:.3f}",
        f"Wilcoxon test, p = {comparison.wilcoxon_p_value:.2f}",
        f"{cutoff.cutoff_median:.3f} (95% CI {cutoff.cutoff_ci_lower:.3f} to",
        f"sensitivity of {cutoff.achieved_sensitivity:.1%}",
        f"specificity of {cutoff.achieved_specificity:.1%}",
        "not how large its effect is",
        "All estimates are internal",
    ):
        assert fact in text
    assert all(f"“{name}”" in text for name in binary.selected_features)


@pytest.mark.parametrize(
    ("gain", "spread", "outcome", "phrase"),
    [
        (0.05, 0.01, "sig. better", "+0.050 (95% CI 0.040 to 0.060; corrected t test, p < 0.001"),
        (0.0, 0.01, "preserved", "limited any loss to 0.008, within the margin of 0.02"),
        (-0.008, 0.004, "preserved", "Although the loss was statistically significant"),
        (-0.06, 0.01, "sig. worse", "the loss exceeded the margin of 0.02"),
        (-0.018, 0.01, "sig. worse", "margin of 0.02 could not be excluded"),
        (0.0, 0.06, "inconclusive", "neither did it exclude a loss of up to 0.051"),
        (0.0, 0.0, "preserved", "identical in all 10 folds"),
        (-0.05, 0.0, "inconclusive", "differed by the same 0.050"),
    ],
)
def test_the_verdict_is_worded_by_its_numbers(binary, with_verdict, gain, spread, outcome, phrase):
    result = with_verdict(binary, gain, spread)
    assert result.comparison.outcome == outcome
    for text in (reading(result, "comparison", "text"), reading(result.comparison, "findings")):
        assert phrase in text
        assert [name for name, claim in CLAIMS.items() if claim in text] == [outcome]
        assert not re.search("equivalen|comparable|no difference", text)


def test_a_bound_is_not_rounded_onto_the_margin(compared):
    bound = -compared(0.0, 0.01).lower_bound
    text = reading(compared(bound - 0.019996, 0.01), "findings")
    assert "limited it to 0.0199960, within the margin of 0.02" in text


@pytest.mark.parametrize(("gain", "spread"), [(0.0, 0.001), (0.05, 0.01), (0.0, 0.06)])
def test_an_empty_selection_is_no_success(empty, with_verdict, gain, spread):
    result = with_verdict(empty, gain, spread)
    text = results(result) + reading(result, "answers")
    assert "No feature was selected from the 7 candidates" in text
    assert "no evidence that the predictions were better than chance" in text
    assert not re.search("preserved|significantly better|cutoff|reduction of", text)
    assert reading(result, "cutoff") == reading(result, "model") == ""
    assert "cutoff" not in methods_text(result)


def test_preserving_chance_performance_is_not_called_useful(simulate, quick_maker, with_verdict):
    X, y = simulate()
    result = with_verdict(
        quick_maker(keep=2, baseline=True).fit(X.iloc[:, 3:], y).result_, 0, 0.001
    )
    assert "this does not show that it is useful" in results(result)
    assert "may be a chance finding" in results(result)


def test_a_final_panel_unlike_those_of_the_folds_is_pointed_out(binary):
    assert "median size" not in reading(binary, "answers")
    selection = binary.stability_result
    larger = replace(selection, support=selection.ranking.argsort() < 7)
    result = replace(binary, stability_result=larger)
    assert "the folds’ own selections, whose median size was 3" in reading(result, "answers")
    assert "The final set is larger than was typical" in reading(result, "limitations")


def test_errors_are_positive_and_carry_the_unit(regression):
    rmse = -regression.nested_cv_result.mean_score
    assert f"was {rmse:.1f} in the units of “outcome”" in results(regression)
    assert f"was {rmse:.1f} mg/L (95% CI" in results(regression, unit="mg/L")
    assert f"margin of {regression.comparison.margin:.3g} mg/L" in results(regression, unit="mg/L")
    assert not re.search("AUC|cutoff|class", results(regression))


def test_classes_are_reported_without_a_cutoff(multiclass):
    text = results(multiclass)
    assert "mean weighted AUC" in text and "of class “high”" in text
    assert "cutoff" not in text


def test_one_feature_is_singular(fit):
    result = fit(keep=1)
    text = results(result) + reading(result, "answers") + methods_text(result)
    assert "This was “f0”" in text and "The selected feature is “f0”" in text
    assert not re.search(r"\b(1|one) features", text)


def test_a_validation_set_that_repeats_training_rows_is_not_called_new(binary, simulate):
    separate = binary.with_validation(*simulate(seed=1, n=80))
    assert f"an AUC of {separate.validation_result.score:.3f}" in results(separate)
    assert "separate validation set of 80 observations" in results(separate)

    repeated = binary.with_validation(*(part[:40] for part in simulate()))
    text = results(repeated) + methods_text(repeated) + reading(repeated, "answers")
    assert "40 of these observations (100%) also occur in the development data" in text
    assert not re.search("(separate|external|independent) (validation|set|data)", text)


def test_a_shifted_validation_set_is_reported(binary, simulate):
    X, y = simulate(seed=1)
    text = reading(binary.with_validation(X.assign(f0=-X["f0"] - 3), y), "validation", "text")
    assert "worse than the nested estimate" in text
    assert "The distribution of “f0” differed" in text


def test_weighted_probabilities_are_risks_only_after_calibration(fit):
    assert "not absolute risks" in results(fit(class_weight="balanced"))
    assert "not absolute risks" not in results(fit(class_weight="balanced", calibration="sigmoid"))


def test_limitations_come_from_the_run(binary, fit):
    assert "stopped before converging" not in results(binary)
    assert "one model fit stopped before" in results(replace(binary, n_unconverged=1))
    assert "too few to set a cutoff for 99.9% specificity" in results(fit(spec=0.999))
    assert "too few" not in results(binary)


@pytest.mark.parametrize("name", ["binary", "multiclass", "regression", "empty", "awkward"])
def test_the_prose_has_no_seams(request, name):
    result = request.getfixturevalue(name)
    text = methods_text(result, "text") + results(result) + reading(result, "answers", "text")
    assert not re.search(r"\bnan\b|None|True|  | [,.;:)]|\( |\(\)|\.\.|\b(\w+) \1\b", text)
    assert not re.search("Figure|Table|external", text)


def test_an_unknown_topic_is_refused(binary):
    with pytest.raises(ValueError, match="Did you mean 'selection'"):
        reading(binary, "selections")


def test_an_outcome_that_two_features_add_up_to_draws_a_caution(simulate, quick_maker, regression):
    X, _ = simulate()
    leaky = quick_maker().fit(X, X["f0"] + X["f1"]).result_
    for text in (results, repr):
        assert "almost perfect" in text(leaky)
        assert "almost perfect" not in text(regression)


def test_each_multiclass_sentence_points_to_the_figure_that_shows_it(multiclass):
    report = build_report(multiclass)
    spans = [span for block in report.blocks if isinstance(block, Paragraph) for span in block.text]

    def figure_after(words):
        start = next(at for at, span in enumerate(spans) if words in span.text)
        return next(key for span in spans[start:] for key in span.keys if "figure" in key)

    assert figure_after("always predicting the largest class") == "figure:confusion"
    assert figure_after("The AUC of single classes") == "figure:roc"
