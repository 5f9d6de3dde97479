"""``save`` and ``load``: one versioned file for a result, with no pickle in it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from robustnb import core, study
from robustnb.core.calibration import Calibrator
from robustnb.core.model import Model
from robustnb.core.profile import TrainingProfile
from robustnb.core.settings import Settings
from robustnb.data.audit import Audit
from robustnb.data.target import Target
from robustnb.files import write_atomically
from robustnb.learners.base import LearnerInfo
from robustnb.provenance import Provenance
from robustnb.records import RecordError, pack, unpack
from robustnb.selection.result import Selection, StabilityResult
from robustnb.stats.methods import MethodComparison
from robustnb.stats.verdicts import ScoreComparison, Verdict
from robustnb.stored_model import restored, stored
from robustnb.study.cells import StudySettings

_RESULTS = (
    core.RobustResult,
    ScoreComparison,
    MethodComparison,
    study.SelectorStudy,
    study.ThresholdSweep,
    study.Consensus,
)
_PARTS = (
    core.CutoffResult,
    core.FoldResult,
    core.NestedCVResult,
    core.ValidationResult,
    Audit,
    Calibrator,
    LearnerInfo,
    Model,
    Provenance,
    Selection,
    Settings,
    StabilityResult,
    StudySettings,
    Target,
    TrainingProfile,
    Verdict,
)


def save(result: Any, path: str | Path) -> Path:
    """Write an analysis, a comparison or a study to one file, whole or not at all."""
    if not isinstance(result, _RESULTS):
        raise TypeError(
            "save takes a result, such as maker.result_, a comparison or a study; got "
            f"{type(result).__name__}."
        )
    shell, proof, attachments = stored(getattr(result, "model", None))
    hollow = replace(result, model=shell) if isinstance(result, core.RobustResult) else result
    content = {"result": hollow, **proof}
    return write_atomically(Path(path).expanduser(), pack(content, attachments))


def load(path: str | Path, *, trusted: Iterable[str] = (), model: bool = True) -> Any:
    """Open a saved result. No code from the file runs.

    A model that holds types beyond the built-in algorithms' is refused unless they are named in
    ``trusted``; ``model=False`` opens the rest. If the installed libraries cannot restore the
    model so that it predicts as it did, a warning says so, and tables and reports still work.
    """
    path = Path(path).expanduser()
    with path.open("rb") as file:
        try:
            content, attachments = unpack(file, (*_RESULTS, *_PARTS))
            result = content.get("result") if isinstance(content, dict) else None
            if not isinstance(result, _RESULTS):
                raise RecordError("is not a robustnb result")
            if not isinstance(result, core.RobustResult) or result.model is None:
                return result
            fitted = restored(result.model, attachments, content, trusted) if model else None
        except RecordError as error:
            raise ValueError(f"{path.name} {error}.") from error.__cause__
    return replace(result, model=fitted)
