"""From what the user passed to the rows and columns that are analysed."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from robustnb.arrays import Floats, Ints
from robustnb.data.audit import Audit
from robustnb.data.cells import label_key
from robustnb.data.coded import Coded
from robustnb.data.column_audit import ColumnAudit
from robustnb.data.columns import (
    as_categories,
    assemble,
    check_distinct,
    find_column,
    named,
)
from robustnb.data.identifiers import names_a_subject
from robustnb.data.pairing import Paired, paired
from robustnb.data.target import Target, infer_target


@dataclass(frozen=True, eq=False)
class Cohort:
    """The analysed data. ``rows`` gives each row's position in the user's table.

    ``group_keys`` are the groups' labels, by which to recognise them in another table.
    """

    X: pd.DataFrame
    y: np.ndarray
    target: Target
    groups: Ints | None
    rows: Ints
    audit: Audit
    fingerprint: str
    group_keys: frozenset[str]

    @property
    def n_groups(self) -> int | None:
        return None if self.groups is None else len(np.unique(self.groups))

    @cached_property
    def coded(self) -> Coded:
        return Coded.of(self.X)


def prepare(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    task_type: str = "auto",
    positive_class: Any = None,
    allow_columns: Iterable[str] = (),
    ask: bool = True,
) -> Cohort:
    """Audit the data, and keep the rows that have a target and the columns that are features.

    Without ``ask``, a doubtful target is read as scikit-learn would, not refused.
    """
    data = paired(X, y, groups)
    table = named(data.X)
    if not table.shape[1]:
        raise ValueError(
            f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    check_distinct(table.columns.tolist())
    _check_index(table, data.groups)
    target = infer_target(data.y, task_type, positive_class, ask=ask)
    outcome = target.encode(data.y)
    asked = [allow_columns] if isinstance(allow_columns, str) else allow_columns
    columns = ColumnAudit(
        table, outcome, target, data.groups, {find_column(table, name) for name in asked}
    )
    columns.run()
    kept = columns.kept
    if not len(kept):
        reasons = " ".join(sentence for _, _, sentence in columns.decisions[:5])
        raise ValueError(f"X has no column that can serve as a feature. {reasons}".strip())
    names = [columns.names[at] for at in kept]
    values = columns.values if len(kept) == table.shape[1] else columns.values[:, kept]
    categories = {name: columns.categories[name] for name in names if name in columns.categories}
    group_codes = None if data.groups is None else _group_codes(data.groups)
    digests = row_digests(values, outcome)
    n_duplicates = len(digests) - len(set(digests))
    decisions = [
        *_reading_decisions(table, data, target),
        *_row_decisions(data, target, task_type, n_duplicates),
        *columns.decisions,
    ]
    audit = Audit(
        n_input_rows=data.n_input_rows,
        input_features=tuple(columns.names),
        group_name=None if data.groups is None else str(data.groups.name or "groups"),
        n_missing_target=data.n_input_rows - len(outcome),
        n_duplicate_rows=n_duplicates,
        features=pd.DataFrame(
            {
                "feature": columns.names,
                "kind": columns.kinds.tolist(),
                "n_missing": np.isnan(columns.values).sum(axis=0),
                "kept": np.isin(np.arange(table.shape[1]), kept),
            }
        ),
        decisions=pd.DataFrame(decisions, columns=["column", "kind", "sentence"], dtype="str"),
    )
    layout = [
        names,
        {name: column.categories.tolist() for name, column in categories.items()},
        [target.task, *target.classes],
        None if group_codes is None else group_codes.tolist(),
    ]
    fingerprint = sha256(json.dumps(layout).encode() + b"".join(digests)).hexdigest()
    X = assemble(values, names, categories)
    keys = frozenset(() if data.groups is None else map(label_key, data.groups.unique()))
    return Cohort(X, outcome, target, group_codes, data.rows, audit, fingerprint, keys)


def _group_codes(groups: pd.Series) -> Ints:
    if groups.dtype.kind in "fiub":
        return pd.factorize(groups)[0]
    return pd.factorize(as_categories(groups))[0]


def _check_index(table: pd.DataFrame, groups: pd.Series | None) -> None:
    for name in table.index.names if groups is None else ():
        if names_a_subject(str(name)) and table.index.get_level_values(name).has_duplicates:
            raise ValueError(
                f"The index {name!r} looks like a subject identifier whose values repeat. Pass it "
                "as groups or, if the rows are independent, use reset_index(drop=True)."
            )


def row_digests(values: Floats, y: np.ndarray) -> list[bytes]:
    rows = np.empty((len(y), values.shape[1] + 1), dtype="<f8")
    rows[:, :-1], rows[:, -1] = values, y
    # Zero and NaN each have several bit patterns.
    rows += 0.0
    rows[np.isnan(rows)] = np.nan
    return [sha256(row).digest() for row in rows]


def _reading_decisions(
    table: pd.DataFrame, data: Paired, target: Target
) -> list[tuple[str, str, str]]:
    """What ``read_table`` did to the columns that are analysed here."""
    notes = [*table.attrs.get("decisions", ()), *data.y.attrs.get("decisions", ())]
    analysed = {"", target.name, *table.columns.tolist()}
    return [note for note in dict.fromkeys(map(tuple, notes)) if note[0] in analysed]


def _row_decisions(
    data: Paired, target: Target, task_type: str, n_duplicates: int
) -> list[tuple[str, str, str]]:
    name, decisions = target.name, []
    if n_dropped := data.n_input_rows - len(data.rows):
        verb = "was" if n_dropped == 1 else "were"
        sentence = f"{n_dropped:,} had no value of “{name}” and {verb} dropped."
        decisions.append((name, "missing target", f"Of {data.n_input_rows:,} rows, {sentence}"))
    if target.classes and data.y.nunique() > len(target.classes):
        sentence = f"Labels of “{name}” that differ only in case or spaces were read as one class."
        decisions.append((name, "merged labels", sentence))
    if task_type == "auto" and target.task == "multiclass" and data.y.dtype.kind in "fiu":
        sentence = f"The whole numbers in “{name}” were read as classes, not as a score."
        decisions.append((name, "assumed classes", sentence))
    if n_duplicates:
        rows = "row repeats" if n_duplicates == 1 else "rows repeat"
        sentence = (
            f"In the analysed columns, {n_duplicates:,} {rows} an earlier row exactly; "
            "duplicates were kept."
        )
        decisions.append(("", "duplicate rows", sentence))
    return decisions
