"""Any scikit-learn estimator or Pipeline as a learner."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from robustnb.arrays import Floats, Ints, Task
from robustnb.data.training import TrainingSet
from robustnb.learners.base import Learner, LearnerInfo, Loss, Panel, Params, predictions_of
from robustnb.learners.estimator_importance import own_importances, permutation_importances
from robustnb.learners.search_space import SearchSpace
from robustnb.learners.weights import row_weights
from robustnb.parallel import note_unconverged, stop_if_interrupted
from robustnb.words import in_words

_shown_warnings: set[str] = set()


class EstimatorLearner(Learner):
    """Tunes clones of the estimator over ``search_space``, and ranks with it as it was given."""

    n_sizing_candidates = 3

    def __init__(self, estimator: Any, task: Task, class_weight: Any, search_space: Any) -> None:
        _check_estimator(estimator, task)
        super().__init__(type(_last_step(estimator)).__name__, task, class_weight)
        self.estimator = clone(estimator)
        self.space = SearchSpace(search_space, estimator)
        self.gives_probabilities = task == "regression" or hasattr(estimator, "predict_proba")
        if class_weight is not None and not has_fit_parameter(
            _last_step(estimator), "sample_weight"
        ):
            raise ValueError(f"{self.key} takes no row weights, so leave out class_weight.")

    @property
    def info(self) -> LearnerInfo:
        name = self.key
        if isinstance(self.estimator, Pipeline):
            steps = [step for _, step in self.estimator.steps if hasattr(step, "fit")]
            name = "a pipeline of " + in_words([type(step).__name__ for step in steps])
        loss: Loss = self.usual_loss
        if loss == "log_loss":
            # Trees and neighbours predict exact zeros, on which log loss is arbitrary.
            weighted = getattr(_last_step(self.estimator), "class_weight", None) is not None
            loss = "auc" if weighted else "brier"
        ranking = (
            "the estimator's standardised coefficients or own importances where it has them, "
            "and otherwise its permutation importance on held-out rows"
        )
        return LearnerInfo(self.key, name, in_words(self.space.names), ranking, loss)

    def candidates(self, n_iter: int, rng: np.random.Generator) -> list[Params]:
        return self.space.sample(n_iter, rng)

    def held_out(
        self, data: TrainingSet, panels: Sequence[Panel], candidates: list[Params], seed: int
    ) -> list[Floats]:
        predictions = []
        for panel in panels:
            narrowed = data.take_features(panel.support)
            train, X_test = narrowed.take_rows(panel.train), narrowed.X[panel.test]
            fitted = (self.fit(train, params, seed) for params in candidates)
            predictions.append(np.array([predictions_of(one, X_test, self.task) for one in fitted]))
        return predictions

    def column_importances(
        self, data: TrainingSet, subsamples: Sequence[Ints], seed: int
    ) -> Floats:
        rng = np.random.default_rng(seed)
        importances, has_own = [], True
        for rows in subsamples:
            sample, own_seed = data.take_rows(rows), int(rng.integers(2**31))
            found = own_importances(self.fit(sample, {}, own_seed), sample.X) if has_own else None
            if found is None:
                has_own = False
                # Rows outside the subsample may be an inner fold's test rows, so split within it.
                train = sample.resampler.subsample(0.7, rng)
                test = np.setdiff1d(np.arange(len(rows)), train)
                model = self.fit(sample.take_rows(train), {}, own_seed)
                found = permutation_importances(model, sample.take_rows(test), rng)
            importances.append(found)
        return np.array(importances)

    def fit(self, data: TrainingSet, params: Params, seed: int) -> Any:
        stop_if_interrupted()
        model = clone(self.estimator).set_params(**clone(self.space.settings(params), safe=False))
        settings = model.get_params()
        unseeded = [name for name in _named(settings, "random_state") if settings[name] is None]
        model.set_params(**dict.fromkeys(unseeded, seed))
        if data.groups is not None or data.ordered:
            _forbid_own_splits(model, settings)
        weights = {}
        if self.class_weight is not None:
            weights[_weight_argument(model)] = row_weights(data.y, self.class_weight)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            # An estimator with copy=False would otherwise alter the rows of later fits.
            model.fit(data.X.copy(), data.y, **weights)
        _pass_on(caught)
        return model


def _check_estimator(estimator: Any, task: Task) -> None:
    if isinstance(estimator, type):
        raise TypeError(f"alg must be an estimator, not its class: write {estimator.__name__}().")
    if not all(hasattr(estimator, name) for name in ("fit", "get_params", "__sklearn_tags__")):
        raise TypeError(
            f"alg must be the name of an algorithm or a scikit-learn estimator; got {estimator!r}."
        )
    name = type(_last_step(estimator)).__name__
    if task == "regression":
        if not is_regressor(estimator):
            raise ValueError(f"The task is regression, but {name} is not a regressor.")
    elif not is_classifier(estimator):
        raise ValueError(f"The task is {task} classification, but {name} is not a classifier.")
    elif not (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")):
        raise ValueError(f"{name} has neither predict_proba nor decision_function; AUC needs one.")
    elif task == "multiclass" and "ovo" in _values(estimator, "decision_function_shape"):
        raise ValueError(f"{name} must give one margin a class: set decision_function_shape='ovr'.")


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def _weight_argument(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        return f"{estimator.steps[-1][0]}__{_weight_argument(estimator[-1])}"
    return "sample_weight"


def _named(settings: dict[str, Any], name: str) -> list[str]:
    """The full names of a parameter, at any depth of a nested estimator."""
    return [full for full in settings if full.rpartition("__")[2] == name]


def _values(estimator: Any, name: str) -> list[Any]:
    settings = estimator.get_params()
    return [settings[full] for full in _named(settings, name)]


def _forbid_own_splits(model: Any, settings: dict[str, Any]) -> None:
    """An estimator's own validation split knows nothing of groups or of time."""
    stopping = _named(settings, "early_stopping")
    model.set_params(**{name: False for name in stopping if settings[name] == "auto"})
    splitting = _named(settings, "cv") + [
        name for name in stopping + _named(settings, "probability") if settings[name] is True
    ]
    splitting += [
        name
        for name in _named(settings, "n_iter_no_change")
        if settings[name] and name.replace("n_iter_no_change", "early_stopping") not in settings
    ]
    if splitting:
        raise ValueError(
            f"With {splitting[0]}={settings[splitting[0]]!r}, the estimator splits the rows itself "
            "and would ignore their groups or order. Use one that does not, and tune it with "
            "search_space."
        )


def _pass_on(caught: list[warnings.WarningMessage]) -> None:
    """Count a fit that did not converge; show any other warning once, not once per fit."""
    note_unconverged(any(issubclass(one.category, ConvergenceWarning) for one in caught))
    for one in caught:
        place = f"{one.filename}:{one.lineno}"
        if not issubclass(one.category, ConvergenceWarning) and place not in _shown_warnings:
            _shown_warnings.add(place)
            warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)
