"""Whole commands. Few of these start a kernel, because each start takes seconds."""

import json
import os
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest

import robustnb as rnb
from robustnb.cli import main, runs
from robustnb.notebook.folder import Folder
from robustnb.notebook.parameters import bundled
from robustnb.runner import NotebookFailed

QUICK = [
    "--outer-cv",
    "3",
    "--inner-cv",
    "3",
    "--n-iter",
    "4",
    "--n-bootstrap",
    "12",
    "--n-jobs",
    "1",
]
ODD_NAME = '=<b>IL-6</b> $a_b$ {{7*7}} "x"'


def write_notebook(path, parameters, *cells, origin=None):
    first = nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    metadata = {"kernelspec": kernel, "robustnb": {"notebook": origin}}
    rest = map(nbformat.v4.new_code_cell, cells)
    nbformat.write(nbformat.v4.new_notebook(cells=[first, *rest], metadata=metadata), path)


def outputs_of(path):
    return [out for cell in nbformat.read(path, 4).cells for out in cell.get("outputs", ())]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def without_kernel(monkeypatch):
    """Runs a notebook's cells in this process, and lists the parameters of each run."""
    calls = []

    def execute(notebook, executed, parameters, preload):
        calls.append(parameters)
        executed.write_text(json.dumps(parameters))
        variables = {}
        for cell in nbformat.read(notebook, 4).cells:
            if cell.cell_type == "code":
                try:
                    exec(cell.source, variables)
                except ValueError as error:
                    raise NotebookFailed(str(error)) from error
                variables.update(parameters if cell.metadata.get("tags") else {})

    monkeypatch.setattr(runs, "execute", execute)
    return calls


@pytest.fixture(scope="module")
def analysed(tmp_path_factory, simulate):
    """A folder in which `robustnb run` has analysed an awkward file in a real kernel."""
    root = tmp_path_factory.mktemp("a {study}")
    X, y = simulate(n=200, p=6)
    table = X.rename(columns={"f0": ODD_NAME}).assign(
        diagnosis=y.map({"cancer": "no", "control": "b"})
    )
    table.insert(0, "Sample ID", [f"=S{number}" for number in range(len(table))])
    table[:140].to_csv(root / "cohort.csv", sep=";", decimal=",", index=False)
    table[140:].to_csv(root / "new.csv", index=False)
    words = (
        "run cohort.csv --target Diagnosis --positive-class no --drop f4,f5 --validation new.csv"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert main([*words.split(), *QUICK]) == 0
    return root


def test_run_leaves_everything_and_the_notebook_shows_every_figure(analysed):
    out = analysed / "cohort-analysis"
    assert {path.name for path in out.iterdir()} == {
        *("analysis.ipynb", "report.html", "report.pdf", "methods.md", "results.md"),
        *("result.robustnb", "tables", "figures", ".robustnb"),
    }
    assert not Folder(out).checkpoints.exists()
    result = rnb.load(out / "result.robustnb")
    assert (result.target.positive_class, result.settings.outer_cv) == ("no", 3)
    assert list(result.feature_names) == [ODD_NAME, "f1", "f2", "f3"]
    assert ODD_NAME in result.selected_features and result.validation_result
    assert (out / "methods.md").read_text() == rnb.methods_text(result)
    assert f"{result.nested_cv_result.mean_score:.3f}" in Folder(out).record["headline"]

    outputs = outputs_of(out / "analysis.ipynb")
    assert not [one for one in outputs if one.get("name") == "stderr"]
    shown = [one.data for one in outputs if one.output_type == "display_data"]
    assert sum("image/png" in one for one in shown) == len(list(out.glob("figures/*.png")))
    rich = [one.get("data", {}) for one in outputs]
    markup = "".join(one.get("text/html", "") + one.get("text/markdown", "") for one in rich)
    assert "IL-6" in markup and "<b>IL-6" not in markup.replace("\\<", "")


def test_predict_matches_the_model_and_keeps_text_inert(analysed, monkeypatch, capsys):
    monkeypatch.chdir(analysed)
    assert main(["predict", "cohort-analysis", "new.csv", "--out", "p.csv"]) == 0
    written, new = pd.read_csv("p.csv"), rnb.read_table("new.csv")
    result = rnb.load("cohort-analysis/result.robustnb")
    assert list(written["Sample ID"][:2]) == ["'=S140", "'=S141"]
    assert list(written["prediction"]) == list(result.predict(new))
    risks = result.predict_proba(new)[:, list(result.classes).index("no")]
    np.testing.assert_allclose(written["probability of no"], risks)
    assert main(["predict", "cohort-analysis", "new.csv", "--out", "p.csv"]) == 1
    capsys.readouterr()
    assert (
        main(["predict", "cohort-analysis", "new.csv", "--cutoff", "0", "--copy", "diagnosis"]) == 0
    )
    header, *rows = capsys.readouterr().out.splitlines()
    assert header == "row,diagnosis,prediction,probability of b,probability of no"
    assert [row.split(",")[2] for row in rows] == ["no"] * 60


def test_report_works_from_the_saved_result(analysed, monkeypatch):
    monkeypatch.chdir(analysed)
    assert (
        main(["report", "cohort-analysis", "--out", "m.md", "--out", "refs.bib", "--out", "t.xlsx"])
        == 0
    )
    assert Path("m.md").read_text() == Path("cohort-analysis/methods.md").read_text()
    assert "@article" in Path("refs.bib").read_text()
    assert "estimate" in rnb.read_table("t.xlsx", sheet="summary")
    assert main(["report", "cohort-analysis", "--out", "m.md"]) == 1


def test_the_other_notebooks_run(analysed, here, without_kernel, monkeypatch, capsys):
    from robustnb import notebook

    assert main(["compare", "--margin", "0.05"]) == 0
    assert "preserved" in capsys.readouterr().out.partition("Saved in")[2].lower()
    assert (here / "robustnb-compare" / "report.pdf").read_bytes().startswith(b"%PDF")

    saved = []
    monkeypatch.setattr(notebook, "show", lambda *_, **__: None, raising=False)
    monkeypatch.setattr(
        notebook,
        "save",
        lambda _, report, **more: saved.append(report.subject.result),
        raising=False,
    )
    cohort = [str(analysed / "cohort.csv"), "--target", "diagnosis"]
    sweep = ["--positive-class", "no", "--thresholds", "[0.9,0.6]", "--algs", "eln,svm"]
    study = ["--methods", "anova,none", "--n-replications", "2", "--n-trees", "20", "--n-jobs", "1"]
    assert main(["sweep", *cohort, *sweep, *QUICK]) == 0
    assert main(["benchmark", *cohort, *study]) == 0
    assert main(["validate", str(analysed / "cohort-analysis"), str(analysed / "new.csv")]) == 0
    swept, studied, validated = saved
    assert list(swept.table["threshold"]) == [0.6, 0.9]
    assert list(studied.runs["status"]) == ["ok"] * 4
    original = rnb.load(analysed / "cohort-analysis" / "result.robustnb")
    assert validated.validation_result.score == original.validation_result.score


def test_a_users_notebook_runs_in_this_interpreter_and_fails_in_one_line(here, monkeypatch, capfd):
    decoy = here / "jupyter" / "kernels" / "python3"
    decoy.mkdir(parents=True)
    (decoy / "kernel.json").write_text('{"argv": ["absent-python"], "language": "python"}')
    monkeypatch.setenv("JUPYTER_PATH", str(here / "jupyter"))
    record = "open('seen.json', 'w').write(json.dumps([sys.executable, code, plot, doses, kept]))"
    write_notebook(
        "mine.ipynb",
        "code = 'a'\nplot = True\ndoses = [0.5]\nkept = 3",
        f"import json, sys\n{record}",
        "1 / 0",
    )
    text = '007"\\\n{0} é'
    words = ["run", "--notebook", "mine.ipynb", "--code", text, "--plot", "false"]
    assert main([*words, "--doses", "1,2", "--out", "{out}"]) == 1
    assert json.loads(Path("seen.json").read_text()) == [sys.executable, text, False, [1, 2], 3]
    (line,) = capfd.readouterr().err.splitlines()
    assert line.startswith("robustnb: ZeroDivisionError: division by zero")
    assert str(Path("{out}", "mine.ipynb")) in line
    assert outputs_of("{out}/mine.ipynb")[-1].ename == "ZeroDivisionError"


@pytest.mark.parametrize("while_starting", [True, False])
def test_a_killed_kernel_is_one_line_of_error(here, capfd, while_starting):
    code = "import os; os._exit(1)"
    if while_starting:
        # A kernel is started as a module, so one in the current folder comes first.
        Path("ipykernel_launcher.py").write_text(code)
    write_notebook("mine.ipynb", "n = 1", code)
    assert main(["run", "--notebook", "mine.ipynb", "--out", "run"]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert "kernel was killed" in line


def test_plain_papermill_shows_progress_in_the_terminal_and_not_in_the_notebook(
    here, monkeypatch, capfd
):
    # Under pytest, ipykernel would not redirect standard error as it does for users.
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    cell = """
import time
from concurrent.futures import ThreadPoolExecutor
from robustnb import progress
progress.QUIET_SECONDS = 0
with progress.progress_bar(2, "Folds"):
    with ThreadPoolExecutor() as pool:
        pool.submit(progress.notice, "Compiling").result()
    time.sleep(0.5)
"""
    write_notebook("in.ipynb", "", cell)
    papermill.execute_notebook("in.ipynb", "out.ipynb", progress_bar=False)
    terminal = capfd.readouterr().err
    assert "Folds: 0/2" in terminal and "Compiling" in terminal
    assert outputs_of("out.ipynb") == []


SMALL = """
from pathlib import Path
from robustnb.notebook.folder import Folder
if fail:
    raise ValueError("fail must be off.")
folder = Folder(Path(out))
folder.clear()
(folder.path / name).write_text("new")
folder.finish([folder.path / name], "Done")
"""


def test_a_finished_run_is_never_replaced_unasked(here, without_kernel, capsys):
    write_notebook("n.ipynb", "out = ''\noverwrite = False\nfail = False\nname = 'a'", SMALL)

    def run(words=""):
        return main(["run", "--notebook", "n.ipynb", *words.split()])

    def files(folder):
        return sorted(path.name for path in Path(folder).glob("[!.]*"))

    assert [run("--fail"), run(), run()] == [1, 0, 0]
    assert files(".") == ["n.ipynb", "robustnb-n", "robustnb-n-2"]
    assert [run("--out o"), run("--out o --name b")] == [0, 1]
    assert "'o' already holds a finished run. Name another with --out, or set --overwrite." in (
        capsys.readouterr().err
    )
    before = Path("o/n.ipynb").read_text()
    assert [run("--out o --overwrite --fail"), run("--out o")] == [1, 1]
    assert Path("o/n.ipynb").read_text() == before and Path("o/a").exists()
    Path("o/notes").write_text("mine")
    assert run("--out o --overwrite --name b") == 0
    assert files("o") == ["b", "n.ipynb", "notes"]

    Path("paper/figures").mkdir(parents=True)
    assert run("--out paper") == 1
    with Folder(here / "busy").locked():
        assert run("--out busy") == 1
    assert "Another run is writing to 'busy'" in capsys.readouterr().err


FIT_ONLY = """
from pathlib import Path
import robustnb as rnb
from robustnb import notebook as nb
run = nb.start("analysis", globals())
if alg == "rdg" and Path("broken").exists():
    raise ValueError("It broke.")
cohort = nb.read_cohort(run)
result = rnb.RobustModelMaker(**nb.maker_settings(run, cohort)).fit(cohort.X, cohort.y).result_
rnb.save(result, Path(out) / "result.robustnb")
"""


def test_a_batch_is_checked_first_survives_a_failure_and_ends_with_one_page(
    here, without_kernel, simulate, capsys
):
    X, y = simulate("regression", n=80, p=5)
    X.assign(y=y).to_csv("d.csv", index=False)
    (parameters,) = [c for c in nbformat.read(bundled("analysis").path, 4).cells if c.metadata]
    write_notebook("n.ipynb", parameters.source, FIT_ONLY, origin="analysis")
    words = ["run", "--notebook", "n.ipynb", "--config", "b.yaml", *QUICK]

    Path("b.yaml").write_text("data: d.csv\ntarget: y\nalg: [las, ridge]")
    assert main(words) == 1
    assert "In the run 'ridge': --alg must be" in capsys.readouterr().err
    assert not without_kernel

    Path("b.yaml").write_text("data: d.csv\ntarget: y\nalg: [rdg, las]")
    Path("broken").touch()
    assert main(words) == 1
    assert "1 of 2 runs failed: 'rdg'" in capsys.readouterr().err
    Path("broken").unlink()
    X.assign(y=-y).to_csv("d.csv", index=False)
    assert main(words) == 1
    assert "las' already holds a finished run" in capsys.readouterr().err
    X.assign(y=y).to_csv("d.csv", index=False)
    assert main(words) == 0
    assert [call["alg"] for call in without_kernel] == ["rdg", "las", "rdg"]
    page = Path("b-batch/report.html").read_text()
    for name in ("rdg", "las"):
        score = rnb.load(f"b-batch/{name}/result.robustnb").nested_cv_result.reported_scores.mean()
        assert f"{score:.3g}" in page
