"""Every kind of result gives texts, tables and a whole report."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from robustnb import load, methods_text, results_text, save
from robustnb.report import build_report, export_tables, reading
from robustnb.report.document import Answer, Heading, Paragraph, plain
from robustnb.selection import get_selector
from robustnb.stats import compare_methods, compare_scores
from robustnb.study import benchmark_selectors, consensus, simulated_table, sweep_thresholds

SCORES = np.random.default_rng(0).normal(0.7, 0.01, size=(12, 3))
FEW = dict(n_jobs=1, verbose=False)


@pytest.fixture(scope="module")
def subjects(binary, multiclass, regression, empty, simulate, quick_maker, compared):
    X, y = simulate()
    tables = [simulated_table(design, 60, 6) for design in ("friedman", "linear")]
    methods = {"None": "none", "Quick": get_selector("axis_sfe", n_trees=10), "ANOVA": "anova"}
    return {
        "binary": binary.with_validation(*simulate(seed=1)),
        "multiclass": multiclass.with_validation(*simulate("multiclass", seed=1)),
        "regression": regression.with_validation(*simulate("regression", seed=1)),
        "empty": empty,
        "comparison": compared(0.0, 0.01, floor=0.6, n_features=(5, 50)),
        "one fold": compare_scores([0.8, np.nan], [0.7, 0.6]),
        "ranking": compare_methods(SCORES + [0, 0.05, 0.1], names=["x", "y", "z"]),
        "tied ranking": compare_methods(np.ones((3, 2))),
        "sweep": sweep_thresholds(quick_maker(margin=0.1), X, y, thresholds=[0.6, 0.9]),
        "empty sweep": sweep_thresholds(
            quick_maker(margin=0.4), X.iloc[:, 3:], y, thresholds=[0.7]
        ),
        "consensus": consensus(X, y, ["eln", "las"], n_bootstrap=12, n_folds=3, **FEW),
        "study": benchmark_selectors(tables, methods, n_replications=2, n_trees=10, **FEW),
        "batch": {"first": binary, "second": binary, "noise": empty, "level": regression},
    }


def all_text(report):
    texts = [
        block.text for block in report.blocks if isinstance(block, Paragraph | Answer | Heading)
    ]
    texts += [block.headline for block in report.blocks if isinstance(block, Answer)]
    texts += [part.caption for part in (*report.figures, *report.tables)]
    for table in report.tables:
        texts += [cell for row in table.rows for cell in row if table.key != "table:record"]
    return "\n".join(map(plain, texts))


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("binary", "separate validation set of 160 observations"),
        ("multiclass", "the final model had a weighted AUC of"),
        ("regression", "the final model had an RMSE of"),
        ("empty", "No feature was selected"),
        ("comparison", "5 features and the second 50, a reduction of 90.0%"),
        ("comparison", "floor of 0.6, “A” was better (p < 0.001) and “B” was better"),
        ("one fold", "One fold lacked a score and was left out"),
        ("ranking", "The best mean rank over 12 data sets was 1.00, for “z”"),
        ("tied ranking", "All methods had the same mean rank"),
        ("sweep", "preserved the performance of all features was 0.9"),
        ("empty sweep", "No feature was stable at any threshold"),
        ("consensus", "three were selected by both algorithms"),
        ("study", "All 12 runs finished"),
        ("batch", "The analysis “noise” selected no feature"),
    ],
)
def test_texts_tables_and_report(subjects, tmp_path, name, phrase):
    subject = subjects[name]
    assert phrase in results_text(subject, "text")
    assert "robustnb 0." in methods_text(subject, "latex")
    assert reading(subject, "answers").startswith("**")
    assert all(len(pd.read_csv(path).columns) for path in export_tables(subject, tmp_path))

    report = build_report(subject)
    assert [type(block) for block in report.blocks[:2]] == [Paragraph, Answer]
    assert not re.search(r"\bnan\b|\binf\b|[<{]\w|  | [,;)]|\(\)|\( ", all_text(report))
    captioned = {figure.picture.name for figure in report.figures}
    assert set(report.subject.pictures) - captioned == (
        {"difference"} if name == "empty" else set()
    )


@pytest.mark.parametrize("kind", ["sweep", "consensus"])
def test_a_sweep_and_a_consensus_report_what_the_audit_decided(simulate, quick_maker, kind):
    X, y = simulate()
    n_candidates = X.shape[1]
    X = X.assign(record_id=np.arange(len(X)), blank=np.nan)
    X.iloc[0, 0], X.iloc[1:17, 1] = -999, np.nan
    y = pd.Series(y, dtype=object).mask(np.arange(len(X)) == 5)
    if kind == "sweep":
        found = sweep_thresholds(quick_maker(), X, y, thresholds=[0.7])
    else:
        found = consensus(X, y, ["eln", "las"], n_bootstrap=12, n_folds=3, **FEW)
    methods, report = methods_text(found, "text"), all_text(build_report(found))
    assert "one was excluded for lack of an outcome" in methods
    assert "one numbered the rows (“record_id”)" in methods
    assert "0.9% were missing. Missing values were imputed with the median." in methods
    assert "may be a code for a missing value" in results_text(found, "text")
    assert set(re.findall(r"(\d+) candidate", report)) == {str(n_candidates)}


def test_a_study_whose_runs_failed_says_so(subjects):
    study = subjects["study"]
    measures = ["score_axis", "score_oblique", "reduction", "seconds", "precision", "recall"]
    runs = study.runs.copy()
    runs.loc[runs["method"] == "Quick", ["status", *measures]] = ["failed", *[np.nan] * 6]
    text = results_text(replace(study, runs=runs), "text")
    assert "Of the 12 runs, 8 finished" in text and "no complete-case analysis" in text
    runs[["status", *measures]] = ["failed", *[np.nan] * 6]
    assert "No run finished" in reading(replace(study, runs=runs), "answers")


def test_the_first_page_answers_the_three_questions(binary):
    answers = [block for block in build_report(binary).blocks if isinstance(block, Answer)]
    assert [plain(answer.headline) for answer in answers] == [
        f"AUC {binary.nested_cv_result.mean_score:.3f}",
        "3 of 10",
        binary.comparison.outcome.capitalize(),
    ]


def test_the_tripod_appendix_has_every_item_and_claims_nothing(binary):
    report = build_report(binary)
    items = [plain(row[0]) for row in report.tables[-1].rows if len(row) > 1]
    assert len(set(items)) == 52
    assert {int(item.rstrip("abcdefg")) for item in items} == set(range(1, 28))
    assert all(plain(row[2]) for row in report.tables[-1].rows if len(row) > 1)
    assert not re.search("complia|complies|adheres|accordance", all_text(report))


def test_a_wide_table_does_not_make_a_long_report(simulate, quick_maker, binary):
    X, y = simulate(n=60, p=3000)
    wide = quick_maker(alg="rdg", keep=0.5, n_iter=1, n_bootstrap=4, outer_cv=3).fit(X, y).result_
    assert len(wide.selected_features) > 300
    assert len(all_text(build_report(wide))) < 1.25 * len(all_text(build_report(binary)))


def test_an_empty_selection_can_be_validated(empty, simulate):
    text = all_text(build_report(empty.with_validation(*simulate(seed=1))))
    assert "the final model had an AUC of 0.500" in text


def test_a_saved_result_gives_the_same_report(subjects, tmp_path):
    for name in ("sweep", "study"):
        save(subjects[name], tmp_path / f"{name}.robustnb")
        loaded = load(tmp_path / f"{name}.robustnb")
        assert all_text(build_report(loaded)) == all_text(build_report(subjects[name]))


def test_a_batch_holds_analyses_only(binary):
    with pytest.raises(TypeError, match="'b' is a float"):
        build_report({"a": binary, "b": 0.5})
    with pytest.raises(ValueError, match="at least one analysis"):
        build_report({})


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, robustnb.report.formatting; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "robustnb.report" in loaded.split()
    assert not {"matplotlib", "jinja2", "pandas", "typst", "docx"} & set(loaded.split())
