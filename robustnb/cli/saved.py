"""``robustnb report`` and ``robustnb predict``: the commands that work from a saved result."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from robustnb import report as reporting
from robustnb.cli.messages import note, say
from robustnb.cli.options import Request, UsageError
from robustnb.core import RobustResult
from robustnb.data.cells import label_key
from robustnb.data.reading import read_table
from robustnb.files import csv_bytes, write_atomically
from robustnb.notebook.cohorts import load_analysis
from robustnb.notebook.folder import RESULT_FILE, check_free, result_file
from robustnb.notebook.naming import distinct, stem
from robustnb.notebook.parameters import READING
from robustnb.notebook.tables import columns
from robustnb.report.document import Document
from robustnb.report.formatting import counted, number
from robustnb.storage import load

_TEXTS = {".md": reporting.methods_text, ".bib": reporting.bibtex}
_SUFFIXES = (".html", ".pdf", ".docx", ".tex", *_TEXTS, ".xlsx")


def report(request: Request) -> None:
    files = [result_file(path) for path in request.required("result")]
    names = distinct([_name_of(file) for file in files])
    usual = f"{names[0]}-report.html" if len(files) == 1 else "comparison.html"
    paths = [Path(path) for path in request.value("out") or [usual]]
    for path in paths:
        if path.suffix.lower() not in _SUFFIXES:
            raise UsageError(f"--out must end in one of {', '.join(_SUFFIXES)}; got {str(path)!r}.")
        check_free(path, request.value("overwrite"))
    results = {name: load(file, model=False) for name, file in zip(names, files, strict=True)}
    wording = {name: request.value(name) for name in ("title", "unit", "templates")}
    built = reporting.build_report(results if len(files) > 1 else results[names[0]], **wording)
    for path in paths:
        _write(built, path)
        say(f"Wrote {path}")


def _name_of(file: Path) -> str:
    return file.absolute().parent.name if file.name == RESULT_FILE else stem(file)


def _write(built: Document, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in _TEXTS:
        write_atomically(path, _TEXTS[suffix](built).encode())
    elif suffix == ".xlsx":
        reporting.export_tables(built, path)
    else:
        reporting.write_report(built, path)


def predict(request: Request) -> None:
    file, data, out = request.required("result"), request.required("data"), request.value("out")
    if out:
        if Path(out).suffix.lower() != ".csv":
            raise UsageError(f"--out must end in .csv; got {out!r}.")
        check_free(Path(out), request.value("overwrite"))
    result = load_analysis(file)
    reading = [name for name, one in request.parameters.items() if one.section == READING]
    table = read_table(data, **{name: request.value(name) for name in reading})
    copied = columns(table, "copy", request.value("copy")) or _identifiers(result, table)
    predicted = _predictions(result, table, request.value("cutoff"))
    rows = pd.concat([_row_names(table), table[copied].reset_index(drop=True), predicted], axis=1)
    if result.cutoff_result is not None:
        cutoff = request.value("cutoff")
        cutoff = result.cutoff_result.cutoff_median if cutoff is None else cutoff
        positive = str(result.target.positive_class)
        note(f"Rows with a probability of {positive!r} above {number(cutoff)} get that label.")
    if out:
        write_atomically(Path(out), csv_bytes(rows))
        say(f"Wrote {out}: {counted(len(rows), 'row')}")
    else:
        sys.stdout.write(csv_bytes(rows).decode("utf-8-sig"))


def _identifiers(result: RobustResult, table: pd.DataFrame) -> list[Any]:
    """The columns that named the rows or their groups in the analysed table."""
    left_out = result.audit.left_out
    naming = left_out["feature"][left_out["kind"].isin(["identifier", "row number", "group"])]
    keys = {label_key(name) for name in [*naming, result.audit.group_name] if name is not None}
    return [name for name in table.columns if label_key(name) in keys]


def _row_names(table: pd.DataFrame) -> pd.Series:
    numbered = isinstance(table.index, pd.RangeIndex)
    return pd.Series(range(1, len(table) + 1) if numbered else table.index.to_list(), name="row")


def _predictions(result: RobustResult, table: pd.DataFrame, cutoff: float | None) -> pd.DataFrame:
    predicted = pd.DataFrame({"prediction": result.predict(table, cutoff=cutoff)})
    if result.task_type == "regression":
        return predicted
    names = [f"probability of {label}" for label in result.classes]
    return predicted.join(pd.DataFrame(result.predict_proba(table), columns=names))
