"""Elastic net, lasso, ridge, logistic regression, least squares and the linear SVM."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robustnb.arrays import Floats, Ints, Task
from robustnb.data.training import TrainingSet
from robustnb.learners import problem
from robustnb.learners.base import Learner, LearnerInfo, Panel, Params
from robustnb.learners.design import Design, advance, standardised_design
from robustnb.learners.held_out import approach, cross_validations, held_out_margins
from robustnb.learners.linear_estimators import fitted_estimator
from robustnb.learners.ranking import coefficient_sizes
from robustnb.learners.scaling import Outputs

L1_RATIOS = (0.5, 0.1, 1.0, 0.25)
FINAL_PRECISION = 1e-7

# Powers of ten by penalty and by whether the loss is least squares. They lie closest where
# most tables have their best penalty, and reach far down for spectra and near-exact relations.
# No standardised column can enter above the first L1 weight.
_KNOTS = {
    ("l1", False): (-0.3, -1.1, -1.7, -2.3, -3.0, -4.3),
    ("l1", True): (0.0, -1.0, -1.6, -2.2, -3.0, -4.3, -7.0),
    ("l2", False): (3.5, 1.0, -0.3, -1.3, -2.3, -3.4, -5.5),
    ("l2", True): (4.0, 1.3, 0.0, -1.2, -2.6, -4.8, -9.0),
}
_NAMES = {
    "eln": ("elastic-net logistic regression", "elastic-net regression"),
    "las": ("lasso logistic regression", "lasso regression"),
    "rdg": ("ridge logistic regression", "ridge regression"),
    "log": ("logistic regression with a fixed weak ridge penalty (C = 1)", ""),
    "lin": ("", "least-squares linear regression"),
    "svm": (
        "linear support vector classification with the squared hinge loss",
        "linear support vector regression with the squared epsilon-insensitive loss",
    ),
}
_RANKED_BY = {"eln": "an elastic net", "las": "a lasso", "svm": "a linear support vector machine"}


class LinearLearner(Learner):
    """Minimises mean loss + penalty * (l1_ratio * |b|_1 + (1 - l1_ratio) * |b|^2 / 2).

    The coefficients b are those of standardised columns and, in regression, a standardised
    target, so a penalty means the same in every fold. The intercept is not penalised.
    """

    releases_gil = True
    is_linear = True
    n_sizing_candidates = 10
    importance_norm = 2

    def __init__(self, key: str, task: Task, class_weight: Any = None) -> None:
        super().__init__(key, task, class_weight)
        self.gives_probabilities = key != "svm"

    @property
    def info(self) -> LearnerInfo:
        name = _NAMES[self.key][self.task == "regression"]
        if self.task == "multiclass":
            name = (
                f"one-vs-rest {name}"
                if self.key == "svm"
                else name.replace("logistic", "multinomial logistic")
            )
        search = {"eln": "the penalty strength and the L1 share", "log": "", "lin": ""}
        model = _RANKED_BY.get(self.key, "a ridge model")
        size = "Euclidean norms over classes of the" if self.task == "multiclass" else "absolute"
        return LearnerInfo(
            self.key,
            name,
            search.get(self.key, "the penalty strength"),
            f"the {size} standardised coefficients of {model}, "
            "with a penalty in proportion to the residual noise",
            self.usual_loss,
        )

    @property
    def _l1_ratio(self) -> float:
        return {"eln": L1_RATIOS[0], "las": 1.0}.get(self.key, 0.0)

    @property
    def _family(self) -> int:
        if self.key == "svm":
            return problem.SQUARED_TUBE if self.task == "regression" else problem.SQUARED_HINGE
        families = {"binary": problem.LOGISTIC, "multiclass": problem.SOFTMAX}
        return families.get(self.task, problem.SQUARED)

    def candidates(self, n_iter: int, rng: np.random.Generator) -> list[Params]:
        if self.key in ("log", "lin"):
            return [{}]
        knots = _KNOTS["l1" if self._l1_ratio else "l2", self._family == problem.SQUARED]
        if self.key != "eln":
            return [{"penalty": strength} for strength in _falling(knots, n_iter)]
        ratios = L1_RATIOS[: max(1, n_iter // 15)]
        return [
            {"penalty": strength, "l1_ratio": ratio}
            for ratio, share in zip(ratios, np.array_split(range(n_iter), len(ratios)), strict=True)
            for strength in _falling(np.subtract(knots, np.log10(ratio)), len(share))
        ]

    def held_out(
        self, data: TrainingSet, panels: Sequence[Panel], candidates: list[Params], seed: int
    ) -> list[Floats]:
        used = np.logical_or.reduce([panel.support for panel in panels])
        data = data.take_features(used)
        matrix = standardised_design(data.X)[0]
        outputs = Outputs.of(data)
        target = outputs.target
        strengths, ratios = np.array([self._penalty(one, len(data.y)) for one in candidates]).T
        margins = [np.empty((len(candidates), len(panel.test), len(target))) for panel in panels]
        for positions in cross_validations(panels):
            folds = [panels[position] for position in positions]
            by_support = {}
            for key, support in {fold.support.tobytes(): fold.support for fold in folds}.items():
                kept = np.append(support[data.feature_of_column], True)
                by_support[key] = self._design(data, matrix if kept.all() else matrix[kept], target)
            designs = [by_support[fold.support.tobytes()] for fold in folds]
            fits = [design.start(fold.train) for design, fold in zip(designs, folds, strict=True)]
            for ratio in np.unique(ratios):
                along = np.flatnonzero(ratios == ratio)
                along = along[np.argsort(-strengths[along])]
                found = held_out_margins(designs, fits, folds, strengths[along], ratio)
                for position, own in zip(positions, found, strict=True):
                    margins[position][along] = own
        return [outputs.predictions(own, self.gives_probabilities) for own in margins]

    def column_importances(
        self, data: TrainingSet, subsamples: Sequence[Ints], seed: int
    ) -> Floats:
        outputs = Outputs.of(data)
        design = self._design(data, standardised_design(data.X)[0], outputs.target)
        return coefficient_sizes(design, outputs, subsamples, self._l1_ratio)

    def fit(self, data: TrainingSet, params: Params, seed: int) -> Any:
        matrix, column_center, column_scale = standardised_design(data.X)
        outputs = Outputs.of(data)
        design = self._design(data, matrix, outputs.target)
        strength, ratio = self._penalty(params, len(data.y))
        fits = [design.start(np.arange(len(data.y)))]
        approach(fits, strength, ratio)
        advance(fits, np.array([strength]), ratio, FINAL_PRECISION)
        solution = design.coefficients(fits)[0] * outputs.scale
        coef = solution[:, :-1] / column_scale
        intercept = solution[:, -1] + outputs.center - coef @ column_center
        if self._family == problem.SOFTMAX:
            intercept -= intercept.mean()
        return fitted_estimator(self, data, (strength, ratio), coef, intercept)

    def _penalty(self, params: Params, n_rows: int) -> tuple[float, float]:
        fixed = {"log": 1 / n_rows, "lin": 0.0}
        strength = fixed[self.key] if self.key in fixed else params["penalty"]
        return strength, params.get("l1_ratio", self._l1_ratio)

    def _design(self, data: TrainingSet, matrix: Floats, target: Floats) -> Design:
        weighting = (data.y, self.class_weight)
        return Design(matrix, target, self._family, self._l1_ratio == 0, weighting)


def _falling(knots: ArrayLike, count: int) -> list[float]:
    """``count`` penalties, equally many between each two knots, rounded so that they print well."""
    shares = (np.arange(count) + 0.5) / count
    powers = np.interp(shares, np.linspace(0, 1, np.size(knots)), np.asarray(knots))
    return [float(f"{value:.4g}") for value in 10**powers]
