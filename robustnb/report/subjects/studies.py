"""The facts of a threshold sweep, a consensus of algorithms, and a study of selectors."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from robustnb.report.subjects.base import Scale, Subject
from robustnb.report.subjects.cohort import AuditFacts
from robustnb.report.templating import rows

if TYPE_CHECKING:
    from robustnb import study


class _OfOneTable(Subject):
    @cached_property
    def cohort(self) -> AuditFacts | None:
        return None if self.result.audit is None else AuditFacts(self.result.audit)

    def _audit_table(self) -> dict[str, pd.DataFrame]:
        return {"audit": self.cohort.audit.decisions} if self.cohort else {}


class Sweep(_OfOneTable):
    folder = "sweep"
    result: "study.ThresholdSweep"

    def tables(self) -> dict[str, pd.DataFrame]:
        found = self.result
        selected = [(level, name) for level, names in found.selections.items() for name in names]
        return {
            "thresholds": found.table,
            "folds": found.fold_scores.rename(columns="threshold {:g}".format).assign(
                all_features=found.baseline_scores
            ),
            "selected": pd.DataFrame(selected, columns=["threshold", "feature"]),
            **self._audit_table(),
        }

    @cached_property
    def scale(self) -> Scale:
        unit = "" if self.result.greater_is_better else self.unit
        return Scale(self.result.metric, self.result.baseline_score, unit)

    @cached_property
    def best(self) -> dict[str, Any] | None:
        """The row of the highest threshold that held the score."""
        by_threshold = {row["threshold"]: row for row in rows(self.result.table)}
        return by_threshold.get(self.result.highest_preserved)


class Consensus(_OfOneTable):
    folder = "consensus"
    result: "study.Consensus"

    def tables(self) -> dict[str, pd.DataFrame]:
        agreement = self.result.agreement.rename_axis("algorithm")
        return {
            "consensus": self.table,
            "agreement": agreement.reset_index(allow_duplicates=True),
            **self._audit_table(),
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.result.table


class Study(Subject):
    folder = "study"
    result: "study.SelectorStudy"

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.result.tables()

    @cached_property
    def medians(self) -> list[dict[str, Any]]:
        """The methods that gave any score, best first."""
        return rows(self.result.medians().dropna(subset="score_axis"))

    @cached_property
    def summary(self) -> dict[tuple[str, str], dict[str, Any]]:
        """Each method's distribution of each measure."""
        return {(row["method"], row["measure"]): row for row in rows(self.result.summary())}

    @cached_property
    def complete_medians(self) -> list[dict[str, Any]]:
        return rows(self.result.medians(complete_cases=True).dropna(subset="score_axis"))

    @cached_property
    def selecting(self) -> list[dict[str, Any]]:
        """``medians`` without the baseline that keeps every feature."""
        return [row for row in self.medians if self.result.methods[row["method"]] != "none"]

    @cached_property
    def ranks(self) -> Any:
        return self.result.ranks()

    @cached_property
    def statuses(self) -> dict[Any, int]:
        """How many runs ended in each way."""
        return self.result.runs["status"].value_counts().to_dict()
