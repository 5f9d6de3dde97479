"""Whether there are enough rows for the number of candidate parameters.

Riley et al. (2019), Statistics in Medicine 38, 1262-1275 (continuous outcomes) and 1276-1296
(binary); Pate et al. (2023), Statistical Methods in Medical Research 32, 555-571 (multinomial).
"""

from itertools import combinations
from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from robustnb.arrays import TASKS
from robustnb.checks import check_choice, check_count, check_share
from robustnb.stats.held_out import complete_labels
from robustnb.stats.tables import ALPHA, Entry, number, tidy
from robustnb.words import counted

FAMILY = "design"
SHRINKAGE = 0.9
OPTIMISM = 0.05
RISK_PRECISION = 0.05
# Riley et al.'s advice when nothing is known: the model explains 15% of what can be explained.
DEFAULT_EXPLAINED = 0.15
ROWS_FOR_RESIDUAL_SD = 234
RULE_OF_THUMB = 10

AIMS = {
    "shrinkage": "keep the expected shrinkage of coefficients within 10%",
    "optimism": "keep the optimism of R² within 0.05",
    "risk": "estimate each class's overall risk to within 0.05",
    "residual_sd": "estimate the residual SD to within 10%",
}


def sample_size(
    y: ArrayLike,
    n_parameters: int,
    *,
    task: str,
    r_squared: float | None = None,
    auc: float | None = None,
) -> pd.DataFrame:
    """Events per candidate parameter, and Riley's minimum sample size for a regression model.

    ``n_parameters`` counts every candidate, before selection. State the performance anticipated
    as ``r_squared`` (adjusted for regression, Cox-Snell for a binary task) or a binary ``auc``;
    otherwise the model is taken to explain 15% of what can be explained.

    >>> y = [1] * 174 + [0] * 826
    >>> float(sample_size(y, 24, task="binary", r_squared=0.288).estimate[1])
    662.0
    """
    check_choice("task", task, TASKS)
    labels, p = complete_labels(y, "y"), check_count("n_parameters", n_parameters)
    counts, n = np.unique(pd.factorize(labels)[0], return_counts=True)[1], labels.size
    if auc is not None and (task != "binary" or r_squared is not None):
        raise ValueError("auc applies only to a binary task, in place of r_squared.")
    if r_squared is not None and task == "multiclass":
        raise ValueError("r_squared applies only to a binary or regression task.")
    if counts.size < 2 or (task == "binary" and counts.size > 2):
        raise ValueError(
            f"y has {counted(counts.size, 'distinct value')}, unfit for a {task} task."
        )

    assumed = f"assuming that {DEFAULT_EXPLAINED:.0%} of the explainable variation is explained"
    if r_squared is not None:
        r_squared, assumed = check_share("r_squared", r_squared), f"assuming an R² of {r_squared:g}"
    if auc is not None:
        r_squared, assumed = _cox_snell(auc, counts[0] / n), f"assuming an AUC of {number(auc)}"
    if task == "regression":
        needs = _continuous_criteria(p, r_squared or DEFAULT_EXPLAINED)
        unit, per_parameter, counting = "Rows", n / p, "rows"
    else:
        needs = _class_criteria(counts / n, p, r_squared)
        unit, per_parameter, counting = "Events", counts.min() / p, "rows of the smallest class"

    test = f"{unit} per candidate parameter"
    ratio = Entry("events_per_parameter", test, FAMILY, f"{counting} per parameter", n)
    few = per_parameter < RULE_OF_THUMB
    reading = (
        f"{number(per_parameter)} for each of {counted(p, 'parameter')}, which "
        f"{'is below' if few else 'meets'} the rule of thumb of {RULE_OF_THUMB}."
    )
    rows = [ratio.row(reading, estimate=per_parameter) | {"flagged": few}]
    most = max(needs.values())
    minimum = Entry("riley_minimum", "Riley's minimum sample size", FAMILY, assumed, n)
    reading = (
        f"An unpenalised model of all candidates needs {most:,} rows, {assumed}; there are {n:,}."
    )
    rows.append(minimum.row(reading, estimate=most) | {"flagged": n < most})
    for key, need in needs.items():
        entry = Entry(f"riley_{key}", f"Rows to {AIMS[key]}", FAMILY, assumed, n)
        reading = f"Needs {need:,} rows; {'not met' if n < need else 'met'}."
        rows.append(entry.row(reading, estimate=need) | {"flagged": n < need})
    return tidy(rows)


def _largest_cox_snell(shares: np.ndarray) -> float:
    return float(1 - np.exp(-2 * stats.entropy(shares)))


def _cox_snell(auc: float, prevalence: float) -> float:
    """The Cox-Snell R² of a calibrated score that is normal in each class and has this AUC."""
    if not check_share("auc", auc) > 0.5:
        raise ValueError(f"auc must be above 0.5; got {auc!r}.")
    gap = np.sqrt(2) * stats.norm.ppf(auc)
    nodes, weights = special.roots_hermitenorm(80)
    log_loss = (
        sum(
            share * weights @ np.logaddexp(0, -(special.logit(share) + gap * nodes + gap**2 / 2))
            for share in (prevalence, 1 - prevalence)
        )
        / weights.sum()
    )
    return float(1 - np.exp(2 * (log_loss - stats.entropy([prevalence, 1 - prevalence]))))


def _rows_for_shrinkage(n_parameters: int, r_squared: float, shrinkage: float) -> float:
    # An R² past the target shrinkage, possible with many classes, leaves nothing to ask for.
    if r_squared >= shrinkage:
        return 0.0
    return n_parameters / ((shrinkage - 1) * np.log(1 - r_squared / shrinkage))


def _class_criteria(shares: np.ndarray, p: int, r_squared: float | None) -> dict[str, int]:
    largest = _largest_cox_snell(shares)
    if r_squared is not None and r_squared > largest:
        raise ValueError(
            f"At this prevalence a Cox-Snell R² is at most {largest:.3f}; got {r_squared:g}."
        )
    shrinkage = max(
        _rows_for_shrinkage(p, r_squared or DEFAULT_EXPLAINED * _largest_cox_snell(pair), SHRINKAGE)
        / pair.sum()
        for pair in map(np.array, combinations(shares, 2))
    )
    overall = r_squared or DEFAULT_EXPLAINED * largest
    target = overall / (overall + OPTIMISM * largest)
    optimism = _rows_for_shrinkage(p * (shares.size - 1), overall, target)
    quantile = stats.chi2.isf(ALPHA / (shares.size if shares.size > 2 else 1), 1)
    risk = quantile * (shares * (1 - shares)).max() / RISK_PRECISION**2
    return {"shrinkage": ceil(shrinkage), "optimism": ceil(optimism), "risk": ceil(risk)}


def _continuous_criteria(p: int, r_squared: float) -> dict[str, int]:
    def excess_shrinkage(n: float) -> float:
        apparent = (r_squared * (n - p - 1) + p) / (n - 1)
        return 1 + (p - 2) / (n * np.log1p(-apparent)) - SHRINKAGE

    fewest = p + 2
    enough = (
        fewest if excess_shrinkage(fewest) >= 0 else optimize.brentq(excess_shrinkage, fewest, 1e18)
    )
    return {
        "shrinkage": ceil(enough),
        "optimism": ceil(round(1 + p * (1 - r_squared) / OPTIMISM, 6)),
        "residual_sd": ROWS_FOR_RESIDUAL_SD + p,
    }
