"""The facts about the data that an analysis was given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from robustnb.core.result import RobustResult
from robustnb.data.audit import LEFT_OUT, Audit
from robustnb.report.templating import rows

# Decisions that the text words in its own way, or keeps for the limitations.
_WORDED_ELSEWHERE = (*LEFT_OUT, "missing target", "duplicate rows", "caution")


@dataclass(frozen=True)
class AuditFacts:
    audit: Audit

    @property
    def n_candidates(self) -> int:
        return len(self.audit.kept)

    @cached_property
    def left_out(self) -> dict[Any, list[str]]:
        """The columns that were no candidates, by the reason."""
        columns = self.audit.left_out.groupby("kind", sort=False)["feature"]
        return {kind: list(names) for kind, names in columns}

    @cached_property
    def decisions(self) -> list[str]:
        """The audit's other decisions, in its words."""
        table = self.audit.decisions
        return list(table.loc[~table["kind"].isin(_WORDED_ELSEWHERE), "sentence"])

    @property
    def dropped(self) -> list[str]:
        """The sentences on columns that the user kept from the audit."""
        table = self.audit.decisions
        return list(table.loc[table["kind"] == "dropped", "sentence"])

    @property
    def cautions(self) -> list[str]:
        return self.audit.cautions

    @property
    def incomplete(self) -> pd.DataFrame:
        return self.audit.incomplete

    @property
    def missing_share(self) -> float:
        return self.audit.missing_share


@dataclass(frozen=True)
class CohortFacts(AuditFacts):
    result: RobustResult

    @property
    def n_rows(self) -> int:
        return len(self.result.rows)

    @cached_property
    def group_sizes(self) -> pd.Series | None:
        groups = self.result.nested_cv_result.groups
        return None if groups is None else pd.Series(groups).value_counts()

    @property
    def n_groups(self) -> int:
        """Zero without groups."""
        return 0 if self.group_sizes is None else len(self.group_sizes)

    @cached_property
    def fewest_training_groups(self) -> int:
        """The fewest groups that any outer fold left out of its test rows; zero without groups."""
        nested = self.result.nested_cv_result
        if nested.groups is None:
            return 0
        return self.n_groups - max(len(set(nested.groups[fold.test])) for fold in nested.folds)

    @cached_property
    def classes(self) -> list[dict[str, Any]]:
        labels = self.result.target.classes
        counts = np.bincount(self.result.nested_cv_result.y) if labels else ()
        return [
            {"label": label, "n": n, "share": n / self.n_rows}
            for label, n in zip(labels, counts, strict=True)
        ]

    @cached_property
    def _tested(self) -> np.ndarray:
        return np.unique(np.concatenate([fold.test for fold in self.result.nested_cv_result.folds]))

    @property
    def n_tested(self) -> int:
        """The rows that some fold held out, which time-ordered splits do not do with all."""
        return len(self._tested)

    @property
    def tested_shares(self) -> list[float]:
        """Each class's share of the held-out rows."""
        y = self.result.nested_cv_result.y[self._tested]
        return list(np.bincount(y, minlength=len(self.result.target.classes)) / len(y))

    @cached_property
    def outcome(self) -> dict[Any, float]:
        """A numeric target's mean, SD and quartiles, under pandas' names."""
        return pd.Series(self.result.nested_cv_result.y).describe().to_dict()

    def described(self, names: list[str]) -> list[list[list[dict[str, Any]]]]:
        """Table 1's cells, by feature and then by level: overall, and then class by class."""
        table = self.result.feature_summary
        if table is None:
            return []
        in_order = [str(label) for label in self.result.target.classes]
        width = 1 + len(in_order)
        described = []
        for name in names:
            cells = rows(table[table["feature"] == name])
            levels = [cells[start : start + width] for start in range(0, len(cells), width)]
            described.append(
                [
                    [overall, *sorted(by_class, key=lambda cell: in_order.index(cell["group"]))]
                    for overall, *by_class in levels
                ]
            )
        return described
