"""Stable feature selection, nested cross-validation and the report for your paper."""

from robustnb.lazy import lazy_names

__version__ = "0.1.1"

_HOMES = {
    "RobustModelMaker": "core",
    "RobustResult": "core",
    "explore": "widgets",
    "load": "storage",
    "methods_text": "report",
    "read_table": "data.reading",
    "results_text": "report",
    "save": "storage",
    "write_report": "report",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
