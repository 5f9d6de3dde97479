"""Many methods on many data sets, after Demšar (2006), JMLR 7, 1-30."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

from robustnb.display import Displayed, draw
from robustnb.stats.corrected import too_few
from robustnb.stats.inputs import as_numbers, direction, paired_differences, without_rounding_noise
from robustnb.stats.signed_ranks import signed_rank_method, signed_rank_test
from robustnb.stats.tables import ALPHA, Entry, Row, evidence, holm, number, tidy, who_is_better
from robustnb.words import counted

Pair = tuple[int, int, tuple[str, str]]


@dataclass(frozen=True, repr=False, eq=False)
class MethodComparison(Displayed):
    """Ranks and tests for methods scored on the same data sets; rank 1 is best.

    Each of ``cliques`` is a longest run of methods whose mean ranks lie within
    ``critical_difference``: the bars of the critical-difference diagram.
    """

    scores: pd.DataFrame
    greater_is_better: bool
    n_datasets: int
    mean_ranks: pd.DataFrame
    p_value: float
    critical_difference: float
    cliques: tuple[tuple[str, ...], ...]
    table: pd.DataFrame
    reading: str
    notes: tuple[str, ...]

    def plot_critical_difference(self, ax: Any = None) -> Any:
        return draw("plot_critical_difference", self, ax=ax)


def compare_methods(
    scores: ArrayLike, *, greater_is_better: bool = True, names: Sequence[str] | None = None
) -> MethodComparison:
    """Friedman, Iman-Davenport, Nemenyi and pairwise Wilcoxon tests.

    ``scores`` has one row per data set and one column per method. The rows must be independent:
    folds of one data set are not. A data set that lacks any score is left out.

    >>> compare_methods([[0.7, 0.8], [0.6, 0.9]], names=["x", "y"]).mean_ranks.method[0]
    'y'
    """
    frame = _as_frame(scores, names)
    methods = list(frame.columns)
    complete = frame.dropna().to_numpy()
    n, k = complete.shape
    if n == 0:
        raise ValueError("No data set has a score for every method; drop the incomplete methods.")
    oriented = np.array(
        [without_rounding_noise(direction(greater_is_better) * x) for x in complete]
    )
    ranks = stats.rankdata(-oriented, axis=1)
    mean_ranks = pd.DataFrame(
        {
            "method": methods,
            "mean_rank": ranks.mean(axis=0),
            "mean_score": complete.mean(axis=0),
            "wins": (ranks == ranks.min(axis=1, keepdims=True)).sum(axis=0),
        }
    ).sort_values("mean_rank", kind="stable", ignore_index=True)

    why = too_few(n, 2, "complete data set") if n < 2 else ""
    if not why and np.ptp(ranks) == 0:
        why = "the methods have the same score on every data set"
    omnibus = list(_omnibus(ranks, why))
    rank_error = np.sqrt(k * (k + 1) / (12 * n))
    critical = float(stats.studentized_range.isf(ALPHA, k, np.inf) * rank_error)
    entry = Entry("critical_difference", "Critical difference", "omnibus", "Nemenyi, 5% level", n)
    reading = f"Mean ranks must differ by more than {number(critical)} to be told apart."
    omnibus.append(entry.row(reading, estimate=critical))
    order = [methods.index(name) for name in mean_ranks["method"]]
    pairs = [(i, j, (methods[i], methods[j])) for i, j in combinations(order, 2)]
    rows = [
        *(row | {"first": "", "second": "", "p_holm": np.nan} for row in omnibus),
        *_nemenyi(ranks, pairs, rank_error, critical, why),
        *_pairwise_wilcoxon(oriented, pairs),
    ]
    left_out = len(frame) - n
    note = f"Left out for a missing score: {left_out} of {counted(len(frame), 'data set')}."
    return MethodComparison(
        scores=frame,
        greater_is_better=greater_is_better,
        n_datasets=n,
        mean_ranks=mean_ranks,
        p_value=omnibus[1]["p_value"],
        critical_difference=critical,
        cliques=_cliques(mean_ranks, critical),
        table=tidy(rows),
        reading=omnibus[1]["reading"],
        notes=(note,) if left_out else (),
    )


def _as_frame(scores: ArrayLike, names: Sequence[str] | None) -> pd.DataFrame:
    values = as_numbers(scores, "scores")
    if values.ndim != 2 or values.shape[1] < 2:
        raise ValueError(
            "scores must have one row per data set and a column for each of two or more methods; "
            f"got shape {values.shape}."
        )
    frame = (
        scores
        if isinstance(scores, pd.DataFrame)
        else pd.DataFrame(values).rename(columns=lambda column: f"method {column + 1}")
    )
    labels = [str(name) for name in (frame.columns if names is None else names)]
    if not len(labels) == len(set(labels)) == values.shape[1]:
        raise ValueError(f"The {values.shape[1]} methods each need their own name; got {labels}.")
    return pd.DataFrame(values, index=frame.index, columns=labels)


def _omnibus(ranks: np.ndarray, why: str) -> Iterator[Row]:
    n, k = ranks.shape
    friedman = Entry("friedman", "Friedman", "omnibus", "chi-squared, corrected for ties", n)
    iman = Entry("iman_davenport", "Iman-Davenport", "omnibus", "F", n)
    if why:
        yield from (friedman.no_answer(why), iman.no_answer(why))
        return
    # SciPy's friedmanchisquare refuses two methods, and the F form needs these sums anyway.
    centred = ranks - (k + 1) / 2
    between = n * (centred.mean(axis=0) ** 2).sum()
    within = ((centred - centred.mean(axis=0)) ** 2).sum()
    claim = "the methods differ in rank"
    concordance = between / (between + within)
    chi_squared = n * (k - 1) * concordance
    p = stats.chi2.sf(chi_squared, k - 1)
    reading = f"{evidence(p, claim)} The estimate is Kendall's W, the agreement between data sets."
    yield friedman.row(reading, estimate=concordance, statistic=chi_squared, p_value=p)
    if within > 0:
        f = (n - 1) * between / within
        p = stats.f.sf(f, k - 1, (k - 1) * (n - 1))
        yield iman.row(evidence(p, claim), statistic=f, p_value=p)
    else:
        # F is infinite, but the chance that all data sets agree on the order can be counted.
        ties = np.unique(ranks[0], return_counts=True)[1]
        p = np.exp((n - 1) * (special.gammaln(ties + 1).sum() - special.gammaln(k + 1)))
        exact = replace(iman, method="exact, as every data set gives the same order")
        yield exact.row(evidence(p, claim), p_value=p)


def _nemenyi(
    ranks: np.ndarray, pairs: list[Pair], rank_error: float, critical: float, why: str
) -> Iterator[Row]:
    n, k = ranks.shape
    mean = ranks.mean(axis=0)
    for i, j, names in pairs:
        test, method = f"Nemenyi: {names[0]} against {names[1]}", "studentized range, all pairs"
        entry = Entry("nemenyi", test, "pairwise", method, n)
        lead = mean[j] - mean[i]
        if why:
            row = entry.no_answer(why, estimate=lead)
        else:
            p = stats.studentized_range.sf(lead / rank_error, k, np.inf)
            row = entry.row(
                who_is_better(p, lead, names),
                estimate=lead,
                ci=(lead - critical, lead + critical),
                statistic=lead / rank_error,
                p_value=p,
            )
        yield row | {"first": names[0], "second": names[1], "p_holm": np.nan}


def _pairwise_wilcoxon(oriented: np.ndarray, pairs: list[Pair]) -> Iterator[Row]:
    gains = [paired_differences(oriented[:, i], oriented[:, j]) for i, j, _ in pairs]
    results = [signed_rank_test(x) if x.size > 1 and x.any() else (np.nan, np.nan) for x in gains]
    adjusted = holm([p for _, p in results])
    for (*_, names), gain, (positive, p), p_holm in zip(
        pairs, gains, results, adjusted, strict=True
    ):
        n = int(np.count_nonzero(gain))
        test = f"Wilcoxon: {names[0]} against {names[1]}"
        entry = Entry("wilcoxon", test, "pairwise", signed_rank_method(gain), n)
        if np.isnan(p):
            same = "the two have the same score on every data set"
            row = entry.no_answer(same if gain.size > 1 else too_few(1, 2, "complete data set"))
        else:
            reading = who_is_better(p_holm, positive - n * (n + 1) / 4, names)
            row = entry.row(
                f"{reading} Holm-adjusted; the estimate is the median difference.",
                estimate=np.median(gain),
                statistic=positive,
                p_value=p,
            )
        yield row | {"first": names[0], "second": names[1], "p_holm": p_holm}


def _cliques(mean_ranks: pd.DataFrame, critical: float) -> tuple[tuple[str, ...], ...]:
    ranks, methods = mean_ranks["mean_rank"].to_numpy(), mean_ranks["method"].tolist()
    ends = np.searchsorted(ranks, ranks + critical, side="right")
    longest = [i for i, end in enumerate(ends) if end > i + 1 and (i == 0 or end > ends[i - 1])]
    return tuple(tuple(methods[i : ends[i]]) for i in longest)
