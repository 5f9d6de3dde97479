"""The methods that can enter a selector study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.feature_selection import RFECV, SelectFdr, f_classif, f_regression

from robustnb.checks import check_choice
from robustnb.selection import METHOD_LABELS, Selector, as_selector

COMPARATORS = ("stability", "anova", "rfecv")
STUDY_METHODS = tuple(name for name in METHOD_LABELS if name not in COMPARATORS)
LABELS = METHOD_LABELS | {"anova": "ANOVA", "rfecv": "RFECV"}


@dataclass(frozen=True, eq=False)
class Entrant:
    """``name`` is one of ``LABELS``, or "custom" for a selector that the user built."""

    label: str
    name: str
    selector: Selector


def as_entrants(methods: Any, regression: bool) -> list[Entrant]:
    """From names, or from a mapping of labels to names or selectors."""
    if not isinstance(methods, Mapping):
        names = [methods] if isinstance(methods, str) else list(methods)
        _check_names(names)
        methods = {LABELS[name]: name for name in names}
    _check_names(method for method in methods.values() if isinstance(method, str))
    if not methods:
        raise ValueError("methods must name at least one method.")
    return [
        Entrant(str(label), method, as_selector(_selector(method, regression)))
        if isinstance(method, str)
        else Entrant(str(label), "custom", as_selector(method))
        for label, method in methods.items()
    ]


def _check_names(names: Iterable[Any]) -> None:
    for name in names:
        check_choice("methods", name, LABELS)


def _selector(name: str, regression: bool) -> Any:
    if name == "anova":
        return SelectFdr(f_regression if regression else f_classif, alpha=0.05)
    if name == "rfecv":
        from robustnb.forests import AxisForestClassifier, AxisForestRegressor

        forest = AxisForestRegressor if regression else AxisForestClassifier
        return RFECV(forest(n_estimators=100, n_jobs=1), step=0.1, cv=5)
    return name
