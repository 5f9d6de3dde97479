"""Sorting a table's columns, before any fitting, into features and those to leave out."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from robustnb.arrays import Floats, Ints
from robustnb.data import identifiers
from robustnb.data.audit import LEFT_OUT, MOST_CATEGORIES
from robustnb.data.cells import Cells, are_dates, as_bound, as_number
from robustnb.data.columns import are_numeric, as_categories, as_numbers, check_finite, numeric_part
from robustnb.data.leaks import fixes_the_class, ties_to_target
from robustnb.data.target import Target
from robustnb.words import listed

_FEWEST_SUBJECTS = 5
_MISSING_CODES = (-9999, -999, -99, 999, 9999)


class ColumnAudit:
    """Sorts one table's columns into numbers, categories and those to leave out.

    ``values`` holds every column as floats, with codes in place of text. ``groups`` is the user's
    column of groups, and the columns in ``allowed`` are kept whatever they look like.
    """

    def __init__(
        self,
        X: pd.DataFrame,
        y: np.ndarray,
        target: Target,
        groups: pd.Series | None,
        allowed: Collection[str],
    ) -> None:
        self.X, self.y, self.target, self.groups, self.allowed = X, y, target, groups, allowed
        self.names: list[str] = X.columns.tolist()
        self.kinds = np.full(X.shape[1], "numeric", dtype=object)
        self.values = numeric_part(X, are_numeric(X))
        self.categories: dict[str, pd.Categorical] = {}
        self.decisions: list[tuple[str, str, str]] = []

    @property
    def kept(self) -> Ints:
        return np.flatnonzero((self.kinds == "numeric") | (self.kinds == "categorical"))

    def run(self) -> None:
        for at in np.flatnonzero(~are_numeric(self.X)).tolist():
            self._read_text(at)
        low, high = np.fmin.reduce(self.values, axis=0), np.fmax.reduce(self.values, axis=0)
        for at in np.intersect1d(self.kept, np.flatnonzero(~(high > low) & ~np.isinf(low))):
            self._leave_out(at, "empty" if np.isnan(low[at]) else "constant")
        self._find_identifiers()
        kept = self.kept
        check_finite(np.array([low[kept], high[kept]]), [self.names[at] for at in kept])
        self._find_leaks()
        for extreme in (low, high):
            for at in np.intersect1d(kept, np.flatnonzero(np.isin(extreme, _MISSING_CODES))):
                self._note_missing_code(at, extreme[at])
        # How a column was read is of no interest once it is left out.
        analysed = {self.names[at] for at in kept}
        self.decisions = [
            (name, kind, sentence)
            for name, kind, sentence in self.decisions
            if name in analysed or kind in LEFT_OUT or kind == "caution"
        ]

    def _note(self, at: int, kind: str, statement: str) -> None:
        name = self.names[at]
        self.decisions.append((name, kind, f"The column “{name}” {statement}."))

    def _leave_out(self, at: int, kind: str) -> None:
        if self.names[at] in self.allowed:
            self._note(at, "allowed", f"was kept on request, although {LEFT_OUT[kind]}")
        else:
            self.kinds[at] = kind
            self._note(at, kind, f"was left out because {LEFT_OUT[kind]}")

    def _stop(self, at: int, finding: str, remedy: str) -> None:
        name = self.names[at]
        if name not in self.allowed:
            raise ValueError(
                f"Column {name!r} {finding}. {remedy} To use it as it is, name it in allow_columns."
            )
        self._note(at, "allowed", f"was kept on request, although it {finding}")

    def _read_text(self, at: int) -> None:
        name, column = self.names[at], self.X.iloc[:, at]
        declared = isinstance(column.dtype, pd.CategoricalDtype)
        cells = Cells.of(column)
        if column.dtype.kind in "mc" or (not declared and cells.numbers() is not None):
            self.values[:, at] = as_numbers(name, column)
            return
        categories = as_categories(column)
        labels = categories.categories.tolist()
        if column.dtype.kind == "M" or are_dates(labels):
            self._leave_out(at, "date")
            dates = as_numbers(name, column) if name in self.allowed else _floats(categories)
            self.values[:, at] = dates
            return
        self.kinds[at], self.categories[name] = "categorical", categories
        self.values[:, at] = _floats(categories)
        if (
            not declared
            and not identifiers.looks_like_an_identifier(name)
            and (strays := cells.strays())
        ):
            self._stop_at_strays(at, strays)
        elif not declared and 2 * sum(as_number(text) is not None for text in labels) > len(labels):
            self._note(at, "categories", "mixes numbers with text, and was read as categories")
        if len(set(cells.labels()) - {None}) > len(labels):
            self._note(
                at,
                "merged labels",
                "had labels that differ only in case or spaces, which were merged",
            )

    def _stop_at_strays(self, at: int, strays: list[str]) -> None:
        remedy = "Correct such cells or leave them empty; read_table(missing=[...]) empties them."
        if any(map(as_bound, strays)):
            remedy = "read_table(below_limit='half') substitutes half the detection limit."
        if self.names[at] in self.allowed:
            self._note(
                at, "allowed", "mixes numbers with text, and was read as categories on request"
            )
            return
        source = self.X.attrs.get("source")
        place = f" of {source}" if source else ""
        raise ValueError(
            f"Column {self.names[at]!r}{place} looks numeric, but has {listed(strays, 3)}. "
            f"{remedy} If its values are categories, name it in allow_columns."
        )

    def _find_identifiers(self) -> None:
        kept = self.kept
        # The first row rules out most columns of measurements at no cost.
        kept = kept[
            ~(self.values[0, kept] != np.rint(self.values[0, kept]))
            | np.isnan(self.values[0, kept])
        ]
        candidates = self.values[:, kept]
        whole = ((candidates == np.rint(candidates)) | np.isnan(candidates)).all(axis=0)
        whole &= ~np.isinf(candidates).any(axis=0)
        counting = identifiers.are_row_numbers(candidates) & whole
        for at, counts_rows in zip(kept[whole], counting[whole], strict=True):
            name = self.names[at]
            if self.kinds[at] == "categorical":
                kind = self._identifier_kind(at) or self._text_kind(at)
            elif counts_rows and "rank" not in name.lower():
                kind = "row number"
            elif identifiers.names_a_date(name) and np.nanmin(self.values[:, at]) > 10_000:
                kind = "date"
            else:
                kind = self._identifier_kind(at)
            if kind:
                self._leave_out(at, kind)

    def _identifier_kind(self, at: int) -> str | None:
        name, column = self.names[at], self.values[:, at]
        if self.groups is not None and self._repeats_the_groups(at, self.groups):
            return "group"
        subject = identifiers.names_a_subject(name)
        if not (subject or identifiers.names_an_identifier(name, unique=True)):
            return None
        n_present, n_distinct = _counts(column)
        if n_distinct == n_present:
            return "identifier"
        identifier = identifiers.names_an_identifier(name, unique=False)
        if (
            subject
            and n_distinct >= _FEWEST_SUBJECTS
            or identifier
            and n_distinct >= max(10, n_present / 20)
        ):
            self._check_grouped(at)
            return None if name in self.allowed and self.groups is None else "identifier"
        return "identifier" if identifier else None

    def _repeats_the_groups(self, at: int, groups: pd.Series) -> bool:
        column = self.values[:, at]
        if self.names[at] == str(groups.name):
            return True
        if self.kinds[at] == "numeric":
            return bool(column[0] == groups.iloc[0] and (column == groups.to_numpy()).all())
        return _counts(column)[1] == groups.nunique() and not self._straddles(at, groups)

    def _straddles(self, at: int, groups: pd.Series) -> bool:
        return bool(groups.groupby(self.values[:, at]).nunique().max() > 1)

    def _check_grouped(self, at: int) -> None:
        if self.groups is None:
            self._stop(
                at,
                "looks like a subject identifier whose values repeat",
                "Rows of one subject would fall on both sides of a split and inflate the score. "
                "Pass the column as groups or, if the rows are independent, drop it.",
            )
        elif self._straddles(at, self.groups):
            self._note(
                at,
                "caution",
                "looks like an identifier, and some of its values occur in several groups",
            )

    def _text_kind(self, at: int) -> str | None:
        n_present, n_distinct = _counts(self.values[:, at])
        labels = self.categories[self.names[at]].categories
        wordy = np.mean([label.count(" ") + 1 for label in labels]) >= 4
        if n_distinct > max(10, n_present / 2) or n_distinct == n_present:
            return "free text" if wordy else "identifier"
        if wordy and n_distinct > max(20, n_present / 5):
            return "free text"
        classes = self.target.classes
        if (
            n_distinct >= max(10, 3 * len(classes))
            and self.groups is None
            and self._fixes_target(at)
        ):
            self._check_grouped(at)
            return None
        return "many categories" if n_distinct > MOST_CATEGORIES else None

    def _fixes_target(self, at: int) -> bool:
        codes = np.unique(self.y, return_inverse=True)[1]
        return fixes_the_class(self.values[:, [at]], codes)

    def _find_leaks(self) -> None:
        kept, target = self.kept, self.target
        remedy = "The model would be given the answer; drop the column."
        regression = target.task == "regression"
        ties = ties_to_target(self.values, self.y, regression=regression)
        for at in kept[ties.copies[kept] | (self.kinds[kept] == "categorical")]:
            if ties.copies[at]:
                self._stop(at, f"is a copy of the target {target.name!r}", remedy)
            elif not regression and self._fixes_target(at):
                self._stop(at, f"fixes the class of {target.name!r} in every row", remedy)
        for at in np.flatnonzero(~ties.copies & (np.array(self.names) == target.name)).tolist():
            if self.kinds[at] == "numeric" and regression and (self.values[:, at] == self.y).all():
                self._stop(at, "is the target itself", remedy)
        derived = [at for at in kept[ties.derived[kept]] if self.names[at] not in self.allowed]
        if len(derived) > 1 and fixes_the_class(self.values[:, derived], self.y):
            others = listed(self.names[at] for at in derived[1:])
            finding = f"spells out the target {target.name!r} together with {others}"
            self._stop(derived[0], finding, "The model would be given the answer; drop them.")
        for at in kept[ties.separating[kept] & (self.kinds[kept] == "numeric")]:
            self._note(at, "caution", "separates the classes perfectly by itself")

    def _note_missing_code(self, at: int, code: float) -> None:
        column = self.values[:, at]
        rest = column[(column != code) & ~np.isnan(column)]
        if len(rest) and np.abs(rest - code).min() > 3 * np.ptp(rest) > 0:
            self._note(
                at,
                "caution",
                f"has the value {code:.0f}, far from all others, which was analysed as a "
                "measurement but may be a code for a missing value",
            )


def _floats(categories: pd.Categorical) -> Floats:
    return np.where(categories.codes < 0, np.nan, categories.codes)


def _counts(column: Floats) -> tuple[int, int]:
    """How many values are present, and how many of them differ."""
    present = column[~np.isnan(column)]
    return len(present), len(np.unique(present))
