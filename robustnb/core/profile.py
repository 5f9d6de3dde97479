"""What a result keeps of its training rows, to compare new rows with them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from robustnb.data.coded import Coded
from robustnb.data.cohort import row_digests

# Equal rows count as training rows only if chance would give so many less often than this.
COINCIDENCE = 1e-3
# Allows for correlated features, which agree together more often than independent ones.
DEPENDENCE = 3


@dataclass(frozen=True, eq=False)
class TrainingProfile:
    """What validation needs to know of the training rows.

    ``marginals`` holds each selected feature's values sorted on their own, so rows are broken up.
    ``row_hashes`` recognise a training row that turns up in a validation set.
    """

    marginals: pd.DataFrame
    row_hashes: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, y: np.ndarray) -> "TrainingProfile":
        numeric = table.select_dtypes("number")
        marginals = pd.DataFrame(np.sort(numeric.to_numpy(), axis=0), columns=numeric.columns)
        for name in table.columns.difference(numeric.columns):
            marginals[name] = table[name].sort_values(ignore_index=True)
        return cls(marginals[table.columns], np.sort(_row_hashes(table, y, table)))

    def count_seen(self, table: pd.DataFrame, y: np.ndarray) -> int:
        """How many of these rows equal a training row; 0 if coincidence could explain them."""
        hashes = _row_hashes(table, y, self.marginals)
        seen = np.isin(hashes, self.row_hashes)
        # A new row that is there twice is still one coincidence.
        n_matches = len(np.unique(hashes[seen]))
        expected = len(table) * len(self.row_hashes) * self._chance_of_equal_rows()
        return int(seen.sum()) if n_matches and pdtrc(n_matches - 1, expected) < COINCIDENCE else 0

    def _chance_of_equal_rows(self) -> float:
        """For two unrelated rows: from the features' ties, kept near the rate of tied rows."""
        n_pairs = len(self.row_hashes) * (len(self.row_hashes) - 1) / 2
        ties = np.array([_tied_pairs(column) for _, column in self.marginals.items()])
        by_feature = np.minimum(DEPENDENCE * (ties + 1) / n_pairs, 1).prod()
        tied = _tied_pairs(pd.Series(self.row_hashes))
        # If some feature ties only where whole rows do, those rows are copies and not chance.
        by_chance = np.min(ties - tied, initial=tied)
        return float(np.clip(by_feature, by_chance / n_pairs, (tied + 1) / n_pairs))


def _tied_pairs(values: pd.Series) -> float:
    counts = values.value_counts(dropna=False).to_numpy()
    return float(counts @ (counts - 1) / 2)


def _row_hashes(table: pd.DataFrame, y: np.ndarray, like: pd.DataFrame) -> np.ndarray:
    categories = Coded.of(like[:0]).categories
    digests = row_digests(Coded.of(table, categories).values, y)
    return np.frombuffer(b"".join(digest[:8] for digest in digests), dtype="<u8")
