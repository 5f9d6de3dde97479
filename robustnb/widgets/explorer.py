"""The notebook widget."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd
from anywidget import AnyWidget
from traitlets import Any as Choice
from traitlets import Dict, List, observe, validate

from robustnb import report, stats
from robustnb.checks import check_choice, check_positive, check_share
from robustnb.report import figures
from robustnb.widgets.assets import script, stylesheet
from robustnb.widgets.comparison import comparison_view
from robustnb.widgets.cutoff import cutoff_view
from robustnb.widgets.features import features_view, selected_at
from robustnb.widgets.study import medians_of
from robustnb.widgets.views import first_choices, views_of
from robustnb.words import suggestion

_FORMATS: dict[str, Any] = {"Plain text": "text", "Markdown": "markdown", "LaTeX": "latex"}
# Each slider's view, and the name of its stops there.
_SLIDERS = {
    "threshold": ("features", "thresholds"),
    "cutoff": ("cutoff", "cutoffs"),
    "prevalence": ("cutoff", "prevalences"),
    "margin": ("comparison", "margins"),
}
_STILLS = {
    "features": ("stability", "evidence", "fold_selection"),
    "cutoff": ("roc",),
    "comparison": ("difference",),
    "fit": ("confusion", "predictions"),
    "study": ("tradeoff",),
}
_STILL_DPI = 150


def _choice() -> Any:
    return Choice(None).tag(sync=True)


class Explorer(AnyWidget):
    """The views of one result. Its attributes follow the page, and the page follows them.

    They are ``view``, ``threshold``, ``feature``, ``cutoff``, ``prevalence``, ``margin``,
    ``dataset``, ``forest`` and ``methods``; one that the result has no use for is None. None of
    them changes the result.
    """

    _esm = script()
    _css = stylesheet()
    _views: Any = Dict().tag(sync=True)
    _choices: Any = List().tag(sync=True)

    view = _choice()
    threshold = _choice()
    feature = _choice()
    cutoff = _choice()
    prevalence = _choice()
    margin = _choice()
    dataset = _choice()
    forest = _choice()
    methods = _choice()

    def __init__(self, result: Any, view: str | None = None) -> None:
        views = views_of(result)
        if not views:
            hint = " Pass its result_." if hasattr(result, "result_") else ""
            raise TypeError(
                "explore takes an analysis, a comparison of scores or a selector study; "
                f"got {type(result).__name__}.{hint}"
            )
        if view is not None:
            check_choice("view", view, [*views, "text"])
        if type(result) is not stats.Verdict:
            views["text"] = {
                name: {
                    "Methods": report.methods_text(result, format),
                    "Results": report.results_text(result, format),
                }
                for name, format in _FORMATS.items()
            }
        choices = first_choices(views) | ({"view": view} if view else {})
        self.result = result
        super().__init__(_views=views, _choices=list(choices), **choices)

    @property
    def selected_features(self) -> np.ndarray:
        """The features at ``threshold``. Only the analysis's own threshold was validated."""
        self._require("feature")
        return selected_at(self.result, self.threshold)

    @property
    def operating_point(self) -> pd.Series:
        """The sample's counts and rates at ``cutoff``, with PPV and NPV at ``prevalence``."""
        self._require("cutoff")
        found = self.result.cutoff_result
        chosen = {"cutoffs": [self.cutoff], "prevalence": self.prevalence}
        return stats.operating_points(found.y, found.predictions, **chosen).iloc[0]

    @property
    def outcome(self) -> str:
        """The verdict at ``margin``."""
        self._require("margin")
        return self._verdict.outcome_at(self.margin)

    @property
    def medians(self) -> pd.DataFrame:
        """The Study view's table, for ``dataset``, ``forest`` and ``methods``."""
        self._require("methods")
        table = medians_of(self.result, self.dataset, self.forest)
        return table[table["method"].isin(self.methods)].reset_index(drop=True)

    @property
    def _verdict(self) -> stats.Verdict:
        return self.result if isinstance(self.result, stats.Verdict) else self.result.comparison

    def _require(self, name: str) -> None:
        if name not in self._choices:
            raise ValueError(f"This result has no {name} to explore.")

    @validate(*_SLIDERS)
    def _check_number(self, proposal: Any) -> float:
        name, value = proposal["trait"].name, proposal["value"]
        self._require(name)
        if name != "margin":
            check_share(name, value, zero=name == "cutoff", one=name != "prevalence")
        elif value != 0:
            check_positive(name, value)
        return float(value)

    @validate("view", "feature", "dataset", "forest", "methods")
    def _check_names(self, proposal: Any) -> Any:
        name, value = proposal["trait"].name, proposal["value"]
        self._require(name)
        if name == "view":
            check_choice(name, value, list(self._views))
        elif name == "feature":
            if value not in (names := self._views["features"]["names"]):
                raise ValueError(f"There is no feature {value!r}.{suggestion(value, names)}")
        elif name == "methods":
            value = [value] if isinstance(value, str) else list(value)
            for method in value:
                check_choice(name, method, self._views["study"]["methods"])
        elif value is not None or name == "forest":
            check_choice(name, value, self._views["study"][f"{name}s"])
        return value

    @observe(*_SLIDERS)
    def _add_stop(self, change: Any) -> None:
        """Work out the answers for a value that was set from Python and is not on its slider."""
        view, slider = _SLIDERS[change["name"]]
        if change["new"] in self._views[view][slider]["values"]:
            return
        if view == "features":
            data = features_view(self.result, [self.threshold])
        elif view == "comparison":
            data = comparison_view(self._verdict, [self.margin])
        else:
            found, target = self.result.cutoff_result, self.result.target
            data = cutoff_view(found, target, [self.cutoff], [self.prevalence])
        self._views = self._views | {view: data}

    def __repr__(self) -> str:
        return f"Explorer ({', '.join(self._views)}): run this cell to use it."

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """The widget, and a still figure for viewers that cannot run it."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        available = figures.figures_of(self.result)
        wanted = (*_STILLS.get(self.view, ()), *available)
        if name := next((name for name in wanted if name in available), None):
            still = figures.make_figure(available[name], self.result)
            data["image/png"] = b64encode(
                figures.figure_bytes(still, "png", dpi=_STILL_DPI)
            ).decode()
        return data | {"text/plain": repr(self)}, metadata
