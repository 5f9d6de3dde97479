"""The checked settings of a run, and the random streams that follow from its seed."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from robustnb.checks import check_choice, check_count, check_flag, check_positive, check_share

Stream = Literal["folds", "candidates", "selection", "tuning", "cutoff", "permutation"]


def seed_of(random_state: int | None) -> int:
    """The seed to run with and to record; None draws one."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    return check_count("random_state", random_state, 0)


def random_stream(seed: int, purpose: Stream, number: int = 0) -> np.random.Generator:
    """A generator for one step of one fold, the same wherever and whenever that runs."""
    return np.random.default_rng([seed, number, *purpose.encode()])


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What really ran. The selector's own settings are in ``Selection.settings``.

    ``calibration`` is "sigmoid" also where the algorithm gives only margins, and "none" in
    regression. ``n_candidates`` counts the settings tried; with 1, nothing was tuned.
    """

    splits: Literal["k-fold", "time-ordered", "supplied"]
    outer_cv: int
    repeated_outer_cv: int
    inner_cv: int
    ordered: bool
    n_candidates: int
    scaled: bool
    max_missing: float | None
    calibration: str
    class_weight: str | tuple[float, ...] | None
    always_select: tuple[str, ...]
    spec: float
    cutoff_n_bootstrap: int
    n_permutations: int
    random_state: int


def check_parameters(given: dict[str, Any]) -> None:
    """Check the maker's parameters that the data, the learner and the selector do not."""
    check_count("inner_cv", given["inner_cv"], 2)
    check_count("n_permutations", given["n_permutations"], 0)
    for name in ("repeated_outer_cv", "n_iter", "n_bootstrap", "cutoff_n_bootstrap"):
        check_count(name, given[name])
    for name in ("baseline", "time_ordered", "verbose"):
        check_flag(name, given[name])
    check_share("spec", given["spec"])
    check_share("stability_threshold", given["stability_threshold"], one=True)
    check_choice("calibration", given["calibration"], ("none", "sigmoid", "isotonic"))
    check_choice("preprocess", given["preprocess"], ("auto", "standard", "none"))
    if given["max_missing"] is not None:
        check_share("max_missing", given["max_missing"], zero=True, one=True)
    if given["margin"] is not None:
        check_positive("margin", given["margin"])
    if given["n_jobs"] is not None and (type(given["n_jobs"]) is not int or given["n_jobs"] == 0):
        raise ValueError(
            f"n_jobs must be a number of cores, or -1 for all; got {given['n_jobs']!r}."
        )
