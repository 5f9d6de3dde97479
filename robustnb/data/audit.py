"""The record that the audit of a table leaves."""

from dataclasses import dataclass

import pandas as pd

from robustnb.display import Displayed

MOST_CATEGORIES = 200
LEFT_OUT = {
    "empty": "it is empty",
    "constant": "it has the same value in every row",
    "row number": "it numbers the rows",
    "identifier": "it is an identifier",
    "group": "it identifies the groups",
    "date": "it holds dates or times",
    "free text": "it is free text",
    "many categories": f"it has more than {MOST_CATEGORIES} categories",
}


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Displayed):
    """What was found in the table and decided about it. It holds no row of data.

    ``features`` has one row per input column: ``feature``, ``kind`` ("numeric", "categorical" or
    the reason for leaving it out), ``n_missing`` among the analysed rows, and ``kept``.
    ``decisions`` has the columns ``column`` (empty for the whole table), ``kind`` and ``sentence``.
    """

    n_input_rows: int
    input_features: tuple[str, ...]
    group_name: str | None
    n_missing_target: int
    n_duplicate_rows: int
    features: pd.DataFrame
    decisions: pd.DataFrame

    @property
    def n_rows(self) -> int:
        return self.n_input_rows - self.n_missing_target

    @property
    def kept(self) -> tuple[str, ...]:
        return tuple(self.features["feature"][self.features["kept"]])

    @property
    def categorical(self) -> tuple[str, ...]:
        return tuple(self.features["feature"][self.features["kind"] == "categorical"])

    @property
    def incomplete(self) -> pd.DataFrame:
        """The kept features that have missing values."""
        return self.features[self.features["kept"] & (self.features["n_missing"] > 0)]

    @property
    def missing_share(self) -> float:
        """The share of the analysed cells that are missing."""
        return float(self.incomplete["n_missing"].sum() / (self.n_rows * len(self.kept)))

    @property
    def cautions(self) -> list[str]:
        return list(self.decisions.loc[self.decisions["kind"] == "caution", "sentence"])

    @property
    def left_out(self) -> pd.DataFrame:
        return self.features.loc[~self.features["kept"], ["feature", "kind"]]
