"""The record of where and how a run was made."""

import platform
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

import robustnb

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "numba", "statsmodels", "pingouin")


@dataclass(frozen=True)
class Provenance:
    """What a reader needs to reproduce the run. ``parameters`` are the maker's, as text."""

    data_hash: str
    parameters: dict[str, str]
    versions: dict[str, str]
    finished: str
    seconds: float

    @classmethod
    def of(cls, data_hash: str, given: dict[str, Any], seconds: float) -> "Provenance":
        boosted = "xgb" in repr(given.get("alg")).lower() and "xgboost" in sys.modules
        extras = {"xgboost": sys.modules["xgboost"].__version__} if boosted else {}
        return cls(
            data_hash=data_hash,
            parameters={name: _as_text(name, value) for name, value in given.items()},
            versions=library_versions() | extras,
            finished=datetime.now(UTC).isoformat(timespec="seconds"),
            seconds=seconds,
        )


@cache
def library_versions() -> dict[str, str]:
    own = {"robustnb": robustnb.__version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in LIBRARIES}


def _as_text(name: str, value: Any) -> str:
    # Row numbers and local paths do not belong in a report.
    if (name == "outer_cv" and isinstance(value, Iterable)) or (name == "cache_dir" and value):
        return "(supplied)"
    return " ".join(repr(value).split())
