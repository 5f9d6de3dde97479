"""The outcome: which task it poses, its classes, and which of them is the positive one."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from robustnb.arrays import TASKS, Bools, Floats, Task
from robustnb.checks import check_choice
from robustnb.data.cells import Cells, as_text, label_key
from robustnb.data.columns import as_numbers, check_finite
from robustnb.words import listed, suggestion

_POSITIVE = {"true", "yes", "positive", "pos", "+"}
_NEGATIVE = {"control", "controls", "ctrl", "healthy", "healthycontrol", "normal", "benign"} | {
    "negative",
    "neg",
    "no",
    "false",
    "absent",
}
_NEGATIONS = ("no", "no_", "non", "non-", "non_", "not", "not_")
_MOST_CLASS_CODES = 10


@dataclass(frozen=True)
class Target:
    """``classes`` is (negative, positive), or sorted if multiclass, or empty in regression."""

    name: str
    task: Task
    classes: tuple[Any, ...]

    @property
    def positive_class(self) -> Any:
        return self.classes[1] if self.task == "binary" else None

    def encode(self, y: Any) -> np.ndarray:
        """Floats, or each label's position in ``classes``, whatever its case and spaces."""
        column = as_column(y, "y")
        if not has_value(column).all():
            raise ValueError(f"The target {self.name!r} has missing values; drop those rows.")
        if self.task == "regression":
            return _measurements(self.name, column)
        code_of = {label_key(label): code for code, label in enumerate(self.classes)}
        code_of = _with_truth_values(code_of)
        cells = Cells.of(column)
        if unknown := [text for text in cells.texts if label_key(text) not in code_of]:
            raise ValueError(
                f"The target {self.name!r} has the label {listed(unknown)}, but the model's "
                f"classes are {listed(self.classes, 20)}."
            )
        return cells.spread((code_of[label_key(text)] for text in cells.texts), np.intp)

    def decode(self, codes: Any) -> np.ndarray:
        """The user's own labels for class codes; predictions of a regression pass unchanged."""
        if self.task == "regression":
            return np.asarray(codes, dtype=float)
        has_text = any(isinstance(label, str) for label in self.classes)
        return np.array(self.classes, dtype=object if has_text else None)[np.asarray(codes)]


def as_column(values: Any, role: str) -> pd.Series:
    """One value per row, as a Series; a table of one column counts."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, pd.Categorical | pd.Index):
        return pd.Series(values)
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim == 1 or (array.ndim == 2 and array.shape[1] == 1):
        return pd.Series(array.ravel()).infer_objects()
    got = repr(values) if array.ndim == 0 else f"shape {array.shape}"
    raise ValueError(f"{role} should be a 1d array or a column, with one value per row; got {got}.")


def has_value(column: pd.Series) -> Bools:
    if column.dtype.kind in "fiubmM":
        return column.notna().to_numpy()
    cells = Cells.of(column)
    numbers = cells.numbers()
    # Beside a single number, "None" is the other class.
    if numbers is not None and len(np.unique(numbers[~np.isnan(numbers)])) > 1:
        return ~np.isnan(numbers)
    return pd.notna(cells.labels())


def infer_target(
    y: pd.Series, task_type: str = "auto", positive_class: Any = None, *, ask: bool = True
) -> Target:
    """Work out the task and the classes of a target that has no missing values.

    Without ``ask``, doubtful codes are classes and doubtful labels stay in sorted order.
    """
    check_choice("task_type", task_type, ("auto", *TASKS))
    name = "y" if y.name is None else str(y.name)
    if y.dtype.kind == "M":
        raise ValueError(f"The target {name!r} holds dates; give a class or a number instead.")
    classes = _classes(y)
    if len(classes) < 2:
        raise ValueError(
            f"The target {name!r} has only one class or value, {classes[0]!r}, so there is "
            "nothing to predict."
        )
    if task_type == "regression" or (task_type == "auto" and _is_quantity(name, y, classes, ask)):
        target = Target(name, "regression", ())
    elif len(classes) == 2:
        return Target(name, "binary", _negative_first(name, classes, positive_class, ask))
    elif task_type == "binary":
        raise ValueError(
            f"task_type is 'binary', but the target {name!r} has {len(classes):,} classes: "
            f"{listed(classes, 10)}."
        )
    elif len(classes) > max(_MOST_CLASS_CODES, len(y) / 2):
        raise ValueError(
            f"The target {name!r} has {len(classes):,} different values in {len(y):,} rows, such "
            f"as {listed(classes, 3)}: too many for classes. Check that it is the right column; "
            "a measurement needs task_type='regression'."
        )
    else:
        target = Target(name, "multiclass", tuple(classes))
    if positive_class is not None:
        found = f"has the classes {listed(classes, 10)}" if target.classes else "is a quantity"
        raise ValueError(f"positive_class needs two classes, but the target {name!r} {found}.")
    return target


def _measurements(name: str, y: pd.Series) -> Floats:
    values = y.to_numpy(dtype=float) if y.dtype.kind in "fiub" else as_numbers(name, y)
    check_finite(values[:, None], [name])
    return values


def _classes(y: pd.Series) -> list[Any]:
    """The distinct labels, sorted, each in its commonest spelling."""
    if y.dtype.kind in "fiub":
        _measurements(str(y.name or "y"), y)
        return sorted(y.unique().tolist())
    commonest: dict[str, Any] = {}
    for label, _ in sorted(Counter(y.tolist()).items(), key=lambda item: (-item[1], str(item[0]))):
        plain = label.item() if isinstance(label, np.generic) else label
        known_type = isinstance(plain, str | int | float)
        commonest.setdefault(label_key(plain), plain if known_type else as_text(plain))
    labels = list(commonest.values())
    return sorted(labels, key=str if any(isinstance(label, str) for label in labels) else None)


def _is_quantity(name: str, y: pd.Series, classes: list[Any], ask: bool) -> bool:
    if len(classes) == 2 or isinstance(y.dtype, pd.CategoricalDtype):
        return False
    if y.dtype.kind not in "fiubm":
        cells = Cells.of(y)
        if cells.numbers() is None and not cells.strays():
            return False
    values = np.unique(_measurements(name, y))
    few = len(values) <= _MOST_CLASS_CODES and len(values) < len(y)
    if few and (values % 1 == 0).all() and (abs(values[0]) <= 1 or len(values) <= 4):
        if not ask:
            return False
        raise ValueError(
            f"The target {name!r} has the values {', '.join(map(as_text, values))}, which could be "
            "class codes or a score. Set task_type to 'multiclass' or 'regression'."
        )
    return True


def _with_truth_values(code_of: dict[str, int]) -> dict[str, int]:
    """Let true and false name the classes 1 and 0, and the other way round."""
    for own, other in [(("0", "1"), ("false", "true")), (("false", "true"), ("0", "1"))]:
        if set(code_of) == set(own):
            return code_of | {alias: code_of[key] for key, alias in zip(own, other, strict=True)}
    return code_of


def _negative_first(
    name: str, classes: list[Any], positive_class: Any, ask: bool
) -> tuple[Any, Any]:
    keys = [label_key(label) for label in classes]
    if positive_class is None:
        positive = _plain_positive(keys)
        if positive is None and not ask:
            positive = 1
        if positive is None:
            raise ValueError(
                f"The target {name!r} has the classes {classes[0]!r} and {classes[1]!r}. Set "
                "positive_class to the one that the model should detect."
            )
    else:
        positive = _with_truth_values({keys[0]: 0, keys[1]: 1}).get(label_key(positive_class))
        if positive is None:
            raise ValueError(
                f"positive_class is {positive_class!r}, but the target {name!r} has the classes "
                f"{classes[0]!r} and {classes[1]!r}.{suggestion(positive_class, classes)}"
            )
    return classes[1 - positive], classes[positive]


def _plain_positive(keys: list[str]) -> int | None:
    """The position of the positive label, if the words leave no doubt."""
    numbers = Cells(np.arange(2), keys).numbers()
    if numbers is not None and not np.isnan(numbers).any():
        return int(numbers.argmax())
    pairs = [(keys[0], keys[1]), (keys[1], keys[0])]
    by_word = [
        own in _POSITIVE or other in _NEGATIVE or (own, other) == ("y", "n") for own, other in pairs
    ]
    by_negation = [other in [prefix + own for prefix in _NEGATIONS] for own, other in pairs]
    votes = by_word if any(by_word) else by_negation
    return votes.index(True) if sum(votes) == 1 else None
