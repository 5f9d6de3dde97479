"""Excel workbooks: which sheet holds the table, and its cells."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from robustnb.data.cells import as_text
from robustnb.data.grid import Grid
from robustnb.data.layout import find_header, numeric_columns
from robustnb.data.limits import check_bytes, check_shape, chunks
from robustnb.words import listed, suggestion

_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]+)\d""")
_SHARED = re.compile(rb"""t=["']s["'][^>]*><v>(\d+)<""")
_SHARED_TEXTS = "xl/sharedStrings.xml"
_ROW = re.compile(rb"""\sr=["'][A-Za-z]*(\d+)""")


def check_archive(archive: zipfile.ZipFile) -> None:
    """Refuse a workbook that unpacks too far, or whose sheets reach too far to be laid out."""
    check_bytes(sum(member.file_size for member in archive.infolist()), "The unpacked size")
    n_cells = n_text_bytes = 0
    text_sizes = _shared_text_sizes(archive)
    for member in archive.infolist():
        n_rows = n_columns = 0
        tail = b""
        with archive.open(member) as stream:
            for chunk in chunks(stream):
                if "sheets/" in member.filename:
                    xml, tail = tail + chunk, chunk[-40:]
                    n_rows = max([n_rows, *map(int, set(_ROW.findall(xml)))])
                    n_columns = max([n_columns, *map(_column_number, set(_COLUMN.findall(xml)))])
                    check_shape(n_rows, n_columns, n_cells + n_rows * n_columns)
                    n_text_bytes += sum(text_sizes.get(int(at), 0) for at in _SHARED.findall(xml))
                    check_bytes(n_text_bytes, "The unpacked size")
        n_cells += n_rows * n_columns


def _shared_text_sizes(archive: zipfile.ZipFile) -> dict[int, int]:
    """A workbook stores each text once, however many cells repeat it."""
    sizes = [0]
    if _SHARED_TEXTS in archive.namelist():
        with archive.open(_SHARED_TEXTS) as stream:
            for chunk in chunks(stream):
                first, *others = map(len, re.split(rb"<si[ />]", chunk))
                sizes[-1] += first
                sizes += others
                check_shape(0, 0, len(sizes))
    return dict(enumerate(sizes[1:]))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters[:8].upper())))


def sheet_grid(path: Path, sheet: str | int | None, missing: Collection[str]) -> Grid:
    """The named sheet or, if none is named, the only one that holds a table."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = _candidates(book) if sheet is None else [_named(book.sheet_names, sheet)]
            grids = {name: _grid(book, name, missing) for name in names}
    except BaseException as error:
        # A panic in the compiled reader is no Exception, and has no importable class.
        if isinstance(error, CalamineError) or type(error).__name__ == "PanicException":
            raise ValueError(f"It cannot be read as a workbook ({error}).") from error
        raise
    grids = {name: grid for name, grid in grids.items() if grid.kinds.any()}
    if not grids:
        raise ValueError("There is no table in it.")
    fit = {name: _fit(grid) for name, grid in grids.items()}
    size = {name: np.count_nonzero(grid.kinds) for name, grid in grids.items()}
    best = max(grids, key=lambda name: (fit[name], size[name]))
    # A larger sheet may be the table, however odd it looks.
    rivals = [name for name in grids if fit[name] == fit[best] or size[name] > size[best]]
    if len(rivals) > 1:
        raise ValueError(
            f"The sheets {listed(rivals, 10)} could each be the table; pass sheet={best!r} or "
            "another of them."
        )
    return grids[best]


def _candidates(book: CalamineWorkbook) -> list[str]:
    return [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _named(names: list[str], sheet: str | int) -> str:
    for name in names:
        if isinstance(sheet, str) and as_text(name).casefold() == as_text(sheet).casefold():
            return name
    if str(sheet).isdecimal() and int(sheet) < len(names):
        return names[int(sheet)]
    raise ValueError(
        f"It has no sheet {sheet!r}; its sheets are {listed(names, 20)}.{suggestion(sheet, names)}"
    )


def _grid(book: CalamineWorkbook, name: str, missing: Collection[str]) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.iter_rows() if sheet.end else ()
    return Grid.of(([*map(as_text, row)] for row in rows), missing)


def _fit(grid: Grid) -> int:
    """0 for prose, 1 for a table of text such as a codebook, 2 for a table with numbers."""
    try:
        header = find_header(grid)
    except ValueError:
        return 0
    if np.count_nonzero(grid.kinds[header]) < 2 or grid.kinds[header + 1 :].any(axis=1).sum() < 2:
        return 0
    return 1 + int(numeric_columns(grid).any())
