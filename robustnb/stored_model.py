"""A result's fitted model in its file: written by skops, and proved when it is read."""

import io
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from robustnb.arrays import Floats
from robustnb.core.model import Model
from robustnb.records import DAMAGE, RecordError, check_size
from robustnb.words import listed

# Beyond the types that skops itself trusts. The forests check their arrays before each use.
_TRUSTED = {
    "robustnb.data.encoding.Preprocessor",
    *(
        f"robustnb.forests.estimators.{rule}Forest{role}"
        for rule in ("Axis", "Conditional", "Oblique")
        for role in ("Regressor", "Classifier")
    ),
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
}
_MODEL = "model.skops"
_PROBE_ROWS = 8


def stored(model: Model | None) -> tuple[Model | None, dict[str, Any], dict[str, bytes]]:
    """The model without its estimators, the record that proves them, and their attachment."""
    proof: dict[str, Any] = {"probe": None, "scikit-learn": sklearn.__version__}
    if model is None or (dumped := _dumped(model)) is None:
        return None, proof, {}
    hollow: dict[str, Any] = {"preprocessor": None, "estimator": None}
    return replace(model, **hollow), proof | {"probe": _probe(model)}, {_MODEL: dumped}


def _dumped(model: Model) -> bytes | None:
    """The model's estimator and preprocessor, if skops can write and read them."""
    from skops import io as skops

    try:
        dumped = skops.dumps([model.preprocessor, model.estimator])
        skops.loads(dumped, trusted=skops.get_untrusted_types(data=dumped))
    except (*DAMAGE, ImportError) as error:
        warnings.warn(
            f"The model cannot be stored safely ({error}), so the file holds all but the model. "
            "A lambda or a class defined inside a function is the usual cause.",
            stacklevel=4,
        )
        return None
    return dumped


def _probe(model: Model) -> tuple[Floats, Floats] | None:
    """Made-up rows and their predictions, by which a restored model proves itself."""
    inputs = np.random.default_rng(0).normal(size=(_PROBE_ROWS, len(model.preprocessor.center_)))
    try:
        return inputs, model.predict_encoded(inputs.copy())
    except ValueError:  # A user's estimator may take only counts, or positive values.
        return None


def restored(
    shell: Model, attachments: dict[str, bytes], content: dict[str, Any], trusted: Iterable[str]
) -> Model | None:
    from skops import io as skops

    written_with = str(content.get("scikit-learn"))[:20]
    same_version = written_with == sklearn.__version__
    allowed = _TRUSTED | ({trusted} if isinstance(trusted, str) else set(trusted))
    try:
        dumped = attachments[_MODEL]
        with zipfile.ZipFile(io.BytesIO(dumped)) as archive:
            check_size(archive)
        types = skops.get_untrusted_types(data=dumped)
        if unknown := sorted(set(types) - allowed):
            # Another scikit-learn may simply keep its classes elsewhere.
            if not same_version and all(name.startswith("sklearn.") for name in unknown):
                raise ImportError(f"it holds {listed(unknown)}")
            raise RecordError(
                f"holds a model with types that are not trusted: {listed(unknown, 20)}. If you "
                "trust the file, name them in load(..., trusted=[...]); load(..., model=False) "
                "opens all but the model"
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            preprocessor, estimator = skops.loads(dumped, trusted=types)
        model = replace(shell, preprocessor=preprocessor, estimator=estimator)
        if (probe := content["probe"]) is not None:
            if not np.allclose(model.predict_encoded(probe[0]), probe[1], 1e-6, 1e-12, True):
                raise ValueError("it no longer predicts as it did")
        elif not same_version:
            raise ValueError("its predictions cannot be checked")
    except RecordError:
        raise
    except (*DAMAGE, ImportError) as error:
        if same_version and not isinstance(error, ImportError):
            raise RecordError(
                "holds a damaged model; load(..., model=False) opens the rest"
            ) from error
        warnings.warn(
            f"The model, saved with scikit-learn {written_with}, could not be restored "
            f"({error}). Tables and reports work; predictions do not.",
            stacklevel=3,
        )
        return None
    return model
