"""A user's search space: checked, sampled, and recorded as plain values."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from robustnb.learners.base import Params
from robustnb.words import suggestion


class SearchSpace:
    """One grid or a list of grids, as ``RandomizedSearchCV`` takes them.

    A candidate holds only values that survive JSON. Other options, such as a Pipeline's step,
    appear under a label, which ``settings`` turns back into the option.
    """

    def __init__(self, space: Any, estimator: Any) -> None:
        grids = [space] if isinstance(space, Mapping) else [{}] if space is None else space
        if not (isinstance(grids, list) and grids and all(isinstance(g, Mapping) for g in grids)):
            raise TypeError(
                "search_space must map parameter names to lists of values or to SciPy "
                f"distributions; got {space!r}."
            )
        self.options: dict[str, list[tuple[Any, Any]]] = {}
        for grid in grids:
            _check_grid(grid, estimator)
        self.grids = [
            {
                name: values if hasattr(values, "rvs") else [self._record(name, v) for v in values]
                for name, values in grid.items()
            }
            for grid in grids
        ]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for grid in self.grids for name in grid))

    def sample(self, n_iter: int, rng: np.random.Generator) -> list[Params]:
        """The whole grid, in order, if it has at most ``n_iter`` settings; else random ones."""
        finite = all(isinstance(values, list) for grid in self.grids for values in grid.values())
        if finite and len(ParameterGrid(self.grids)) <= n_iter:
            return list(ParameterGrid(self.grids))
        drawn = ParameterSampler(self.grids, n_iter, random_state=int(rng.integers(2**31)))
        return [{name: _plain(value) for name, value in one.items()} for one in drawn]

    def settings(self, params: Params) -> dict[str, Any]:
        """What to pass to ``set_params`` for a candidate."""
        return {
            name: next(
                (option for label, option in self.options.get(name, []) if _same(label, value)),
                value,
            )
            for name, value in params.items()
        }

    def _record(self, name: str, option: Any) -> Any:
        known, label = self.options.setdefault(name, []), _plain(option)
        if any(_same(label, other) and option is not held for other, held in known):
            is_label = isinstance(label, str) and not isinstance(option, str)
            label = f"{label} (option {len(known) + 1})" if is_label else label
        known.append((label, option))
        return label


def _same(first: Any, second: Any) -> bool:
    # For max_features and the like, 1 and 1.0 are different settings.
    return type(first) is type(second) and first == second


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    return getattr(value, "__name__", None) or repr(value)


def _check_grid(grid: Mapping[str, Any], estimator: Any) -> None:
    for name, values in grid.items():
        listed = isinstance(values, Sequence | np.ndarray) and not isinstance(values, str)
        if not (hasattr(values, "rvs") or (listed and len(values))):
            raise ValueError(
                f"search_space[{name!r}] must be a list of at least one value, or a SciPy "
                f"distribution; got {values!r}."
            )
    known = set(estimator.get_params())
    # A grid may swap a Pipeline's step and set the new step's parameters.
    known.update(
        f"{name}__{inner}"
        for name, values in grid.items()
        if not hasattr(values, "rvs")
        for option in values
        if hasattr(option, "get_params")
        for inner in option.get_params()
    )
    for name in grid:
        if name not in known:
            in_step = sorted(full for full in known if full.endswith(f"__{name}"))
            hint = f" Did you mean {in_step[0]!r}?" if in_step else suggestion(name, known)
            raise ValueError(
                f"search_space names {name!r}, which is not a parameter of "
                f"{type(estimator).__name__}.{hint}"
            )
