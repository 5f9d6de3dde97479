"""Finding the table and the columns that parameters name."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from robustnb.data.columns import find_column
from robustnb.data.reading import read_table
from robustnb.notebook.values import as_list
from robustnb.words import listed


def table_at(source: Any, reading: Mapping[str, Any]) -> pd.DataFrame:
    """The table in this file. In Jupyter a parameter may also hold the DataFrame itself."""
    return source if isinstance(source, pd.DataFrame) else read_table(source, **reading)


def column(table: pd.DataFrame, parameter: str, name: Any) -> Any:
    if name is None:
        raise ValueError(f"{parameter} must name a column of the table: {listed(table, 12)}.")
    try:
        return find_column(table, name)
    except ValueError as error:
        raise ValueError(f"{parameter} must name one column. {error}") from None


def columns(table: pd.DataFrame, parameter: str, entries: Iterable[Any]) -> list[Any]:
    """The named columns. An entry that is no column's name may be a list, ``a,b`` or ``[a, b]``."""
    found = []
    for entry in entries:
        try:
            found.append(find_column(table, entry))
        except ValueError:
            found += [column(table, parameter, name) for name in as_list(entry)]
    return list(dict.fromkeys(found))
