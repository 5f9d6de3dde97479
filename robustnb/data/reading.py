"""``read_table``: a file as people save it becomes the table that they meant."""

import bz2
import csv
import gzip
import lzma
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from robustnb.checks import check_choice, check_count
from robustnb.data import typed_files
from robustnb.data.cells import as_number, as_text
from robustnb.data.columns import check_distinct
from robustnb.data.delimited import arff_rows, delimited_rows, open_text
from robustnb.data.grid import ABSENT, COMMA, POINT, TEXT, WHOLE, Grid
from robustnb.data.layout import find_header, find_layout
from robustnb.data.limits import check_bytes
from robustnb.data.numerals import BELOW_LIMIT, ColumnReader, marks_shown
from robustnb.data.workbooks import check_archive, sheet_grid
from robustnb.words import listed, suggestion

_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (EOFError, struct.error, zlib.error, zipfile.BadZipFile, lzma.LZMAError, csv.Error)


def read_table(
    path: str | Path,
    *,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    missing: Iterable[str | float] = (),
    below_limit: str | None = None,
) -> pd.DataFrame:
    """Read CSV or TSV (also compressed), Excel, Parquet, Stata, SPSS or ARFF.

    The options are needed only where the file is ambiguous, and the error then names the one to
    pass. What was substituted or skipped is kept in the table's ``attrs`` for the report.

    Parameters
    ----------
    sheet : name, or position from 0
    sep, decimal, encoding
        The separator, the decimal mark ("." or ",") and the text encoding.
    header : int or False
        The row of column names, counting every row from 0; False if there is none.
    missing : marks
        Further marks of a missing value, such as "-999".
    below_limit : "half", "zero", "limit" or "missing"
        What "<0.01" or "BDL" becomes in a column of numbers.
    """
    if encoding is not None:
        _check_encoding(encoding)
    check_choice("decimal", decimal, (None, ".", ","))
    check_choice("below_limit", below_limit, (None, *BELOW_LIMIT))
    if header is not None and header is not False:
        check_count("header", header, 0)
    sep = "\t" if sep in ("\\t", "tab") else sep
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'):
        raise ValueError(f"sep must be one character, such as ';'; got {sep!r}.")
    marks = frozenset(
        map(as_text, [missing] if isinstance(missing, str | int | float) else missing)
    )
    file = _existing(path)
    reader = ColumnReader(decimal, marks, below_limit)
    try:
        check_bytes(file.stat().st_size, "Its size")
        table = _read(file, reader, sheet, sep, header, encoding)
    except PermissionError:
        raise
    except UnicodeError as error:
        raise ValueError(f"{file.name}: Its text cannot be decoded; check encoding=.") from error
    except (*_DAMAGE, pa.ArrowException, OSError, LookupError, RuntimeError) as error:
        raise ValueError(f"{file.name}: It is damaged or cannot be read ({error}).") from error
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None
    for doubt in reader.doubts[:10]:
        warnings.warn(f"{file.name}: {doubt}", stacklevel=2)
    table.attrs = {"source": file.name, "decisions": tuple(reader.decisions)}
    return table


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise ValueError(f"encoding must be a name such as 'utf-8'; got {encoding!r}.") from None


def _existing(path: str | Path) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise ValueError(f"{file} is a folder; name a file in it.")
    if not file.is_file():
        beside = [other.name for other in file.parent.glob("*")]
        raise FileNotFoundError(f"There is no file {file}.{suggestion(file.name, beside)}")
    return file


def _read(
    file: Path,
    reader: ColumnReader,
    sheet: str | int | None,
    sep: str | None,
    header: int | None,
    encoding: str | None,
) -> pd.DataFrame:
    """Read by what the file is; instruments often call a text file .xls."""
    with file.open("rb") as stream:
        start = stream.read(8)
    unpack = next((how for magic, how in _UNPACKERS.items() if start.startswith(magic)), None)
    unpack = bz2.open if file.suffix == ".bz2" else unpack
    opener: Callable[[], Any] = partial(unpack, file) if unpack else partial(file.open, "rb")
    name, is_workbook = file.name, start.startswith(b"\xd0\xcf\x11\xe0")
    with ExitStack() as stack:
        if start.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(file))
            if is_workbook := "xl/workbook.xml" in archive.namelist():
                check_archive(archive)
            else:
                name = _only_member(archive)
                opener = partial(archive.open, name)
        if is_workbook:
            reader.stored_numbers = True
            return _table(sheet_grid(file, sheet, reader.missing), header, reader)
        if sheet is not None:
            raise ValueError("It is not a workbook, so sheet= does not apply.")
        if start.startswith(b"PAR1") and file.suffix.lower() not in (".csv", ".tsv", ".txt"):
            return _tidied(typed_files.read_parquet(file), reader)
        if start.startswith((b"$FL2", b"$FL3")):
            return _tidied(typed_files.read_spss(file), reader)
        if file.suffix.lower() == ".dta":
            return _tidied(typed_files.read_stata(file), reader)
        with open_text(opener, encoding) as text:
            if ".arff" in Path(name.lower()).suffixes:
                rows, nominal = arff_rows(text)
                reader.stored_numbers = True
                return _table(Grid.of(rows, reader.missing), 0, reader, nominal)
            grid = Grid.of(delimited_rows(text, sep), reader.missing)
    return _table(grid, header, reader)


def _only_member(archive: zipfile.ZipFile) -> str:
    files = [member for member in archive.infolist() if not member.is_dir()]
    files = [file for file in files if not Path(file.filename).name.startswith(".")]
    if len(files) != 1:
        names = listed(file.filename for file in files)
        raise ValueError(f"It holds {len(files)} files ({names}); give one table as CSV or xlsx.")
    check_bytes(files[0].file_size, "The unpacked size")
    return files[0].filename


def _table(
    grid: Grid, header: int | None, reader: ColumnReader, nominal: Collection[str] = ()
) -> pd.DataFrame:
    row = find_header(grid) if header is None else None if header is False else header
    layout = find_layout(grid, row)
    check_distinct(layout.names)
    reader.decisions += [("", "reading", note) for note in layout.notes]
    reader.doubts += layout.notes
    within = np.ix_(layout.rows, layout.columns)
    kinds, numbers = grid.kinds[within], grid.numbers[within]
    numbers[np.isin(numbers, _missing_numbers(reader))] = np.nan
    names = np.array(layout.names, dtype=object)
    plain = ~(kinds == TEXT).any(axis=0) & np.array([name not in nominal for name in names], bool)
    if not reader.stored_numbers:
        proven = kinds[grid.proof[within] & plain]
        reader.marks |= {mark for mark, kind in [(".", POINT), (",", COMMA)] if kind in proven}
    plain &= _beyond_doubt(kinds, reader) & (kinds > ABSENT).any(axis=0)
    whole = plain & (kinds == WHOLE).all(axis=0) & ~np.isnan(numbers).any(axis=0)
    texts = grid.texts(layout.rows, layout.columns[~plain])
    cells = {name: reader.cells(text) for name, text in zip(names[~plain], texts, strict=True)}
    if not reader.stored_numbers:
        reader.marks.update(*(marks_shown(column.texts) for column in cells.values()))
    others = {
        name: pd.Categorical(column.labels()) if name in nominal else reader.read(name, column)
        for name, column in cells.items()
    }
    parts = [
        pd.DataFrame(numbers[:, plain & ~whole], columns=names[plain & ~whole], copy=False),
        pd.DataFrame(numbers[:, whole].astype(np.int64), columns=names[whole], copy=False),
        pd.DataFrame(others, index=range(len(numbers))),
    ]
    table = pd.concat(parts, axis=1)[layout.names].set_axis(layout.names, axis=1)
    return table if layout.row_names is None else table.set_axis(layout.row_names)


def _beyond_doubt(kinds: np.ndarray, reader: ColumnReader) -> np.ndarray:
    """The columns that use no other decimal mark than the file's own."""
    point, comma = (kinds == POINT).any(axis=0), (kinds == COMMA).any(axis=0)
    marks = {reader.decimal} if reader.decimal else reader.marks
    if reader.stored_numbers or "," not in marks:
        return ~comma
    return ~point if marks == {","} else ~point & ~comma


def _missing_numbers(reader: ColumnReader) -> list[float]:
    return [number for mark in reader.missing if (number := as_number(mark)) is not None]


def _tidied(table: pd.DataFrame, reader: ColumnReader) -> pd.DataFrame:
    """A table that came with types, with its names and its text cleaned as a CSV's would be."""
    reader.stored_numbers = True
    names = [as_text(name) for name in table.columns]
    check_distinct(names)
    if table.empty:
        raise ValueError("There are no rows of data in it.")
    table = table.set_axis(names, axis=1)
    for name, dtype in table.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            table[name] = pd.Categorical(reader.cells(table[name]).labels())
        elif dtype.kind == "O":
            table[name] = reader.read(name, reader.cells(table[name]))
        elif dtype.kind in "fiu" and reader.missing:
            table[name] = table[name].mask(table[name].isin(_missing_numbers(reader)))
    return table
