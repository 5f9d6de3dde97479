"""What a selector found, with its evidence."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from robustnb.arrays import Bools, Ints
from robustnb.display import Displayed, draw
from robustnb.learners.base import Panel


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Selection(Displayed):
    """One selector's answer on one set of rows.

    ``ranking`` lists feature positions from best to worst, the selected ones first. ``evidence``
    has one row per feature, in the order of ``features``. ``path`` is the held-out performance by
    number of features (column ``size``), for methods that have one. ``settings`` holds the plain
    values that really ran. ``panels`` are inner folds with features chosen from their own training
    rows; where a selector has them, tuning and calibration use them and so escape selection bias.
    """

    method: str
    features: tuple[str, ...]
    support: Bools
    ranking: Ints
    evidence: pd.DataFrame
    path: pd.DataFrame | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    panels: tuple[Panel, ...] = ()

    @property
    def selected_features(self) -> np.ndarray:
        """The selected names, in the table's column order."""
        return np.array(self.features, dtype=object)[self.support]

    @property
    def best_first(self) -> list[str]:
        """The selected names, in the order of ``ranking``."""
        return [self.features[at] for at in self.ranking if self.support[at]]

    def summary(self) -> pd.DataFrame:
        """The evidence for each feature, best first."""
        table = self.evidence.assign(selected=self.support)
        table.insert(0, "feature", self.features)
        return table.iloc[self.ranking].reset_index(drop=True)

    def plot_evidence(self, top_n: int = 30, ax: Any = None) -> Any:
        return draw("plot_evidence", self, top_n=top_n, ax=ax)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class StabilityResult(Selection):
    """A selection by frequency over subsamples (``evidence["selection_frequency"]``).

    ``path`` has the columns ``size``, ``score``, ``standard_error`` and ``chosen``. ``stand_ins``
    has ``feature``, ``stand_in`` and ``correlation``; it is left empty in an outer fold.
    ``false_selection_bound`` bounds the expected number of false selections, and is None unless
    error control was asked for.
    """

    threshold: float
    stand_ins: pd.DataFrame
    false_selection_bound: float | None = None

    @property
    def frequencies(self) -> np.ndarray:
        return self.evidence["selection_frequency"].to_numpy()

    def selected(self, threshold: float) -> np.ndarray:
        """The names that reach another threshold. No score was validated for that set."""
        return np.array(self.features, dtype=object)[self.frequencies >= threshold]

    def plot_feature_stability(self, top_n: int = 30, ax: Any = None) -> Any:
        return draw("plot_stability", self, top_n=top_n, ax=ax)
