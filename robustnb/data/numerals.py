"""Giving each column of a file its type, however its numbers are written."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from robustnb.data.cells import MISSING, Cells, as_bound, as_number
from robustnb.data.identifiers import looks_like_an_identifier
from robustnb.words import listed

BELOW_LIMIT = {
    "half": (0.5, "replaced by half the limit"),
    "zero": (0.0, "replaced by zero"),
    "limit": (1.0, "replaced by the limit"),
    "missing": (np.nan, "treated as missing"),
}
_WRITTEN = {
    mark: re.compile(
        rf"(?P<bound>[<>≤≥]=? ?)?(?P<sign>[+−-]?)(?P<before>[$€£¥] ?)?"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:[{group}'’ ]\d{{3}})+)(?:[{mark}](?P<part>\d*))?"
        r"(?P<power>[eE][+-]?\d+)?(?P<after> ?[%$€£¥])?",
        re.ASCII,
    )
    for mark, group in [(".", ","), (",", ".")]
}
_CODE = re.compile(r"0\d+|\d{16,}")


def plain_spellings(text: str) -> dict[str, tuple[str, str]]:
    """By each decimal mark under which the text is a number: its plain spelling and its unit."""
    found = {}
    for mark, pattern in _WRITTEN.items():
        if (parts := pattern.fullmatch(text)) and (parts["whole"] or parts["part"]):
            whole = parts["sign"].replace("−", "-") + re.sub(r"\D", "", parts["whole"])
            fraction = f".{parts['part']}" if parts["part"] else ""
            unit = f"{parts['before'] or ''}{parts['after'] or ''}".strip()
            found[mark] = f"{parts['bound'] or ''}{whole}{fraction}{parts['power'] or ''}", unit
    return found


def marks_shown(texts: Collection[str]) -> set[str]:
    """The decimal marks that these cells prove to be in use, if they are mostly numbers."""
    spellings = [plain_spellings(text) for text in texts if as_number(text) is None or "." in text]
    if 2 * sum(not found for found in spellings) > len(texts):
        return set()
    return {mark for found in spellings if len(found) == 1 for mark in found}


@dataclass
class ColumnReader:
    """Reads columns of text under one file's options, and keeps what it decided.

    ``marks`` are the decimal marks that the file shows. With ``stored_numbers`` the file keeps
    numbers apart from text, as a workbook does, so a decimal point is never in doubt.
    """

    decimal: str | None
    missing: Collection[str]
    below_limit: str | None
    stored_numbers: bool = False
    marks: set[str] = field(default_factory=set)
    decisions: list[tuple[str, str, str]] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def cells(self, column: Any) -> Cells:
        cells = Cells.of(column)
        return Cells(cells.codes, ["" if text in self.missing else text for text in cells.texts])

    def read(self, name: str, cells: Cells) -> Any:
        """Numbers or truth values if every cell is one, and otherwise text."""
        # A few new rows may all be negative, with no plus beside them to show it.
        if "-" in cells.texts and set(cells.texts) <= MISSING | {"-"}:
            return pd.array(cells.labels(["+"]), dtype="str")
        labels = pd.array(cells.labels(), dtype="str")
        present = {text.casefold() for text in labels.dropna().unique()}
        if present and present <= {"true", "false"}:
            truth = pd.array(cells.numbers(), dtype="boolean")
            return truth if truth.isna().any() else truth.to_numpy(dtype=bool)
        if any(map(_CODE.fullmatch, present)) and all(map(str.isdigit, present)):
            return labels
        plain, remarks = self._respell(name, cells)
        if self._holds_limits(plain):
            return self._substitute(name, plain, cells)
        numbers = plain.numbers()
        if numbers is None or present & {"true", "false"}:
            if not looks_like_an_identifier(name) and (strays := plain.strays()):
                self.doubts.append(
                    f"Column {name!r} looks numeric, but has {listed(strays, 3)}, so it stays "
                    "text and cannot be analysed as numbers. Correct such cells, or list them in "
                    "missing= if they mark a missing value."
                )
            return labels
        if words := sorted(present & {"none", "unknown"}):
            remarks.append(f"“{'” and “'.join(words)}” was read as a missing value")
        self.decisions += [(name, "reading", f"In the column “{name}”, {it}.") for it in remarks]
        whole = all(re.fullmatch(r"[+-]?\d{1,15}", text) for text in plain.texts)
        return numbers.astype(np.int64) if whole else numbers

    def _respell(self, name: str, cells: Cells) -> tuple[Cells, list[str]]:
        """The cells with numbers in plain spelling, and remarks on what that took."""
        spellings = [plain_spellings(text) for text in cells.texts]
        others = [text for text, found in zip(cells.texts, spellings, strict=True) if not found]
        if 2 * sum(as_number(text) is None and not as_bound(text) for text in others) > len(
            spellings
        ):
            return cells, []
        own = marks_shown(
            [text for text in cells.texts if "." not in text or not self.stored_numbers]
        )
        evidence = {self.decimal} if self.decimal else own or self.marks
        texts, units = [], set()
        remarks: list[str] = []
        for text, found in zip(cells.texts, spellings, strict=True):
            mark = self._mark(name, text, found, evidence)
            texts.append(found[mark][0] if mark else text)
            units |= {found[mark][1]} if mark and not as_bound(texts[-1]) else set()
            if mark and not self.decimal and not own and len(set(found.values())) > 1:
                remarks = [_mark_remark(mark)] if "." not in found[mark][0] else remarks
        if len(units) > 1:
            return cells, []
        if "," in own and "." in self.marks and not self.decimal:
            remarks = ["commas were read as decimal marks, although the file also uses points"]
        remarks += [f"the sign “{unit}” was removed from the numbers" for unit in units if unit]
        return Cells(cells.codes, texts), remarks

    def _mark(
        self, name: str, text: str, found: dict[str, tuple[str, str]], evidence: set[str]
    ) -> str | None:
        """The decimal mark to read one cell by, or None if it is no number."""
        pointed = "." in text and "," not in text and "." in found
        if pointed and (self.stored_numbers or not evidence):
            return "."
        if self.decimal:
            return self.decimal if self.decimal in found else None
        if len(set(found.values())) < 2:
            return next(iter(found), None)
        if len(evidence) != 1:
            raise ValueError(
                f"Column {name!r} has {text!r}, which could be {found[','][0]} or {found['.'][0]}. "
                "Pass decimal=',' or decimal='.' to say which mark is the decimal one."
            )
        return next(iter(evidence))

    @staticmethod
    def _holds_limits(plain: Cells) -> bool:
        strays = plain.strays()
        return bool(strays) and all(map(as_bound, strays))

    def _substitute(self, name: str, plain: Cells, written: Cells) -> np.ndarray:
        bounds = [as_bound(text) for text in plain.texts]
        if self.below_limit is None:
            examples = [text for text, bound in zip(written.texts, bounds, strict=True) if bound]
            raise ValueError(
                f"Column {name!r} has {listed(examples, 3)} among its numbers. Say what a value "
                "below the detection limit becomes: below_limit='half' (half the limit), 'zero', "
                "'limit' or 'missing'. If it means not measured, list it in missing=."
            )
        factor, action = BELOW_LIMIT[self.below_limit]
        values = plain.spread(
            (None if b else as_number(t) for t, b in zip(plain.texts, bounds, strict=True)), float
        )
        limits = plain.spread((bound[1] if bound else np.nan for bound in bounds), float)
        below = plain.spread((bool(bound and bound[0]) for bound in bounds), bool)
        above = ~below & ~np.isnan(limits)
        unstated = below & np.isnan(limits)
        if unstated.any() and factor > 0:
            known = np.concatenate([values, limits[below]])
            limits[unstated] = min(known[known > 0], default=0.0)
            action += (
                f"; where none was stated, the limit was taken as {limits[unstated][0]:g}, the "
                "column's smallest positive value or limit"
            )
        values[below] = factor * np.nan_to_num(limits[below])
        values[above] = np.nan if np.isnan(factor) else limits[above]
        capped = BELOW_LIMIT["missing" if np.isnan(factor) else "limit"][1]
        for which, where, done in [
            (below, "below the detection", action),
            (above, "above the upper", capped),
        ]:
            if which.any():
                sentence = (
                    f"In the column “{name}”, values {where} limit ({which.sum():,} of "
                    f"{len(which):,}) were {done}."
                )
                self.decisions.append((name, "substitution", sentence))
        return values


def _mark_remark(mark: str) -> str:
    separator = "commas" if mark == "." else "points"
    return f"{separator} were read as separating thousands, in keeping with the rest of the file"
