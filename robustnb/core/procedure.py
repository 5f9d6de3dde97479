"""The modelling procedure, applied alike to each training fold and to the whole cohort."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from robustnb.arrays import Bools, Floats, Ints
from robustnb.core.calibration import Calibrator
from robustnb.core.model import Model, Recipe
from robustnb.core.nested import FoldResult
from robustnb.core.settings import Settings, random_stream
from robustnb.core.splits import Fold
from robustnb.data.cohort import Cohort
from robustnb.data.encoding import Preprocessor
from robustnb.data.training import TrainingSet
from robustnb.learners.base import Learner, Panel, Params
from robustnb.learners.scoring import score
from robustnb.learners.tuning import tune
from robustnb.parallel import unconverged_so_far
from robustnb.selection.base import Selector
from robustnb.selection.result import Selection


@dataclass(frozen=True, eq=False)
class Development:
    """The features and settings chosen on one set of training rows."""

    selection: Selection
    recipe: Recipe
    n_columns: int
    n_unconverged: int


@dataclass(frozen=True, eq=False)
class Procedure:
    """Encode, select, tune, calibrate, fit. Each step is handed training rows and no others."""

    cohort: Cohort
    settings: Settings
    learner: Learner
    candidates: list[Params]

    def encode(self, rows: Ints, support: Bools | None = None) -> tuple[Preprocessor, TrainingSet]:
        """Learn the preprocessing of these rows, for all features or those in ``support``."""
        cohort, settings = self.cohort, self.settings
        preprocessor = Preprocessor(scale=settings.scaled, max_missing=settings.max_missing)
        return preprocessor, TrainingSet(
            X=preprocessor.learn(cohort.coded.take(rows, support)),
            y=cohort.y[rows],
            task=cohort.target.task,
            features=tuple(preprocessor.features_),
            feature_of_column=preprocessor.feature_of_column_,
            groups=None if cohort.groups is None else cohort.groups[rows],
            ordered=settings.ordered,
            required=settings.always_select,
        )

    def develop(self, selector: Selector, rows: Ints, number: int) -> Development:
        """Select and tune on these rows, with the random streams of fold ``number``."""
        unconverged = unconverged_so_far()
        _, data = self.encode(rows)
        rng = random_stream(self.settings.random_state, "selection", number)
        selection = selector.select(data, rng)
        if len(rows) == len(self.cohort.y):
            selection = selector.explained(data, selection)
        development = self.tuned(data, selection, number)
        return replace(development, n_unconverged=unconverged_so_far() - unconverged)

    def tuned(self, data: TrainingSet, selection: Selection, number: int) -> Development:
        """Choose the hyperparameters and the calibration for a selection."""
        recipe = self._recipe(data, selection, number)
        return Development(replace(selection, panels=()), recipe, data.X.shape[1], 0)

    def _recipe(self, data: TrainingSet, selection: Selection, number: int) -> Recipe:
        settings = self.settings
        rng = random_stream(settings.random_state, "tuning", number)
        seed = int(rng.integers(2**31))
        if not selection.support.any():
            return Recipe({}, None, seed)
        if len(self.candidates) == 1 and settings.calibration == "none":
            return Recipe(self.candidates[0], None, seed)
        # With nothing left out, the baseline's inner folds make this the baseline's model.
        reduced = not selection.support[data.usable].all()
        panels = (selection.panels if reduced else ()) or [
            Panel(train, test, selection.support)
            for train, test in data.resampler.usable_folds(settings.inner_cv, rng)
        ]
        if not panels:
            raise ValueError(
                "No inner fold has every class in its training rows; use fewer outer folds."
            )
        in_any_panel = np.any([panel.support for panel in panels], axis=0)
        tuning = tune(self.learner, data.take_features(in_any_panel), panels, self.candidates, seed)
        if settings.calibration == "none":
            return Recipe(tuning.params, None, seed)
        calibrator = Calibrator.fit(
            settings.calibration,
            data.y[tuning.rows],
            tuning.predictions,
            from_margins=not self.learner.gives_probabilities,
        )
        return Recipe(tuning.params, calibrator, seed)

    def fit(self, rows: Ints, support: Bools, recipe: Recipe) -> Model:
        """The model of these features; with none, it predicts the base rate or the mean."""
        preprocessor, data = self.encode(rows, support)
        if data.X.shape[1]:
            estimator = self.learner.fit(data, recipe.params, recipe.seed)
            return Model(data.task, preprocessor, estimator, recipe.calibrator)
        base_rate = DummyRegressor() if data.task == "regression" else DummyClassifier()
        return Model(data.task, preprocessor, base_rate.fit(data.X, data.y), None)

    def predict_fold(self, fold: Fold, support: Bools, recipe: Recipe) -> Floats:
        model = self.fit(fold.train, support, recipe)
        test_rows = self.cohort.coded.take(fold.test, support)
        return model.predict_encoded(model.preprocessor.apply(test_rows.values))

    def assess(self, fold: Fold, development: Development) -> FoldResult:
        """Score what was developed on a fold's training rows against its test rows."""
        unconverged = unconverged_so_far()
        predictions = self.predict_fold(fold, development.selection.support, development.recipe)
        return FoldResult(
            repeat=fold.repeat,
            n_train=len(fold.train),
            test=fold.test,
            selection=development.selection,
            params=development.recipe.params,
            predictions=predictions,
            score=float(score(self.cohort.y[fold.test], predictions, self.cohort.target.task)),
            n_unconverged=development.n_unconverged + unconverged_so_far() - unconverged,
        )

    def run_fold(self, selector: Selector, fold: Fold) -> FoldResult:
        """One turn of the nested loop."""
        return self.assess(fold, self.develop(selector, fold.train, fold.number))
