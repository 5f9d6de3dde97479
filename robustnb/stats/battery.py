"""``compare_scores``: the verdict and the battery of tests that supports it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from robustnb.checks import check_number
from robustnb.stats.assumptions import agreement, assumptions, description
from robustnb.stats.corrected import CORRECTED_T, mean_row
from robustnb.stats.effects import (
    bayes_factor,
    distribution_free_effects,
    noncentrality,
    standardised_effects,
)
from robustnb.stats.location import (
    FEWEST_SIGNS_FOR_SIGNIFICANCE,
    against_floor,
    paired_location,
    unpaired_location,
)
from robustnb.stats.margins import are_negated_errors
from robustnb.stats.pairs import Pairs
from robustnb.stats.tables import ALPHA, Entry, Row, evidence, holm, number, tidy
from robustnb.stats.verdicts import (
    BETTER,
    INCONCLUSIVE,
    ONE_SIDED_LEVEL,
    PRESERVED,
    WORSE,
    ScoreComparison,
    verdict,
    with_doubled_correction,
)
from robustnb.words import counted

POWER = 0.8
MAX_FOLDS = 2000
VERDICT_KEYS = ("corrected_t", "noninferiority")
PAIRED_TESTS = {"wilcoxon": "Wilcoxon", "paired_t": "paired t", "sign": "sign"}


def compare_scores(
    a: ArrayLike,
    b: ArrayLike,
    *,
    margin: float | None = None,
    floor: float | None = None,
    greater_is_better: bool | None = None,
    n_train: ArrayLike | None = None,
    n_test: ArrayLike | None = None,
    n_repeats: int = 1,
    names: tuple[str, str] = ("A", "B"),
    metric: str | None = None,
    n_features: tuple[float, float] | None = None,
    random_state: int = 0,
) -> ScoreComparison:
    """Compare model ``a`` with baseline ``b``, scored on the same cross-validation folds.

    Parameters
    ----------
    a, b
        One score per fold. A fold where either is NaN is left out, and counted in ``notes``.
    margin
        The largest loss that still counts as preserved. By default 0.02 for scores whose best
        value is 1, and 5% of the baseline's mean for errors; other scales must give one.
    floor
        The worst acceptable score, to test each model against.
    greater_is_better
        By default true, unless ``metric`` names an error and the scores are not negated.
    n_train, n_test, n_repeats
        The design. Without the sizes, the scores are ``n_repeats`` runs of k-fold.
    names, metric
        The words used for the models and the score.
    n_features
        Each model's number of features, for the reduction and the score-per-feature ratio.
    random_state
        Seeds the bootstrap intervals. The verdict uses no random numbers.

    Examples
    --------
    >>> small, full = [0.81, 0.78, 0.84, 0.80, 0.79], [0.80, 0.79, 0.84, 0.81, 0.78]
    >>> compare_scores(small, full, metric="AUC").outcome
    'preserved'
    """
    decided = verdict(
        a,
        b,
        margin=margin,
        greater_is_better=greater_is_better,
        n_train=n_train,
        n_test=n_test,
        n_repeats=n_repeats,
        names=names,
        metric=metric,
    )
    if decided.n > MAX_FOLDS:
        raise ValueError(
            f"The battery takes up to {MAX_FOLDS:,} folds; got {decided.n:,}. Use verdict() for "
            "more, or compare_predictions() if these are values for single rows."
        )
    floor = None if floor is None else check_number("floor", floor)
    n_features = None if n_features is None else _check_feature_counts(n_features)
    pairs = Pairs(decided)
    rng = np.random.default_rng(random_state)
    table = tidy(
        [
            *_made_for_cross_validation(pairs),
            bayes_factor(pairs),
            *description(pairs),
            *assumptions(pairs),
            *paired_location(pairs, rng),
            *unpaired_location(pairs),
            *(() if floor is None else against_floor(pairs, floor)),
            *standardised_effects(pairs),
            *distribution_free_effects(pairs, rng),
            *agreement(pairs),
            *(() if n_features is None else _parsimony(pairs, n_features)),
        ]
    )
    table["role"] = np.select(
        [table["key"].isin(VERDICT_KEYS), table["family"].isin(["description", "features"])],
        ["verdict", "descriptive"],
        "supporting",
    )
    table["p_holm"] = holm(table["p_value"].where(table["role"] == "supporting"))
    p_values = table.set_index("key")["p_value"]
    notes = (*decided.notes, *_paired_test_notes(pairs, p_values))
    return ScoreComparison(
        **vars(replace(decided, notes=notes)),
        wilcoxon_outcome=_wilcoxon_outcome(pairs, p_values["wilcoxon"]),
        wilcoxon_p_value=float(p_values["wilcoxon"]),
        floor=floor,
        n_features=n_features,
        table=table,
    )


def _check_feature_counts(n_features: tuple[float, float]) -> tuple[float, float]:
    if np.shape(n_features) != (2,):
        raise ValueError(f"n_features must be one count for each model; got {n_features!r}.")
    kept, offered = n_features
    return check_number("n_features", kept, 0), check_number("n_features", offered, 1)


def _made_for_cross_validation(pairs: Pairs) -> Iterator[Row]:
    decided = pairs.verdict
    mean, margin, (first, second) = decided.mean_difference, decided.margin, pairs.names
    bayesian = "Bayesian correlated t, flat prior"
    entries = {
        key: Entry(key, test, "cross-validation", method, pairs.n)
        for key, test, method in (
            ("corrected_t", "Corrected resampled t", CORRECTED_T),
            ("noninferiority", "Non-inferiority", f"{CORRECTED_T}, one-sided 95% bound"),
            ("equivalence", "Equivalence (TOST)", f"{CORRECTED_T}, 90% interval"),
            ("cautious_t", "Cautious resampled t", f"{CORRECTED_T}, correction doubled"),
            ("prob_worse", "Probability of worse", bayesian),
            ("prob_equivalent", "Probability of equivalent", bayesian),
            ("prob_better", "Probability of better", bayesian),
            ("detectable_difference", "Smallest detectable difference", f"{POWER:.0%} power"),
        )
    }
    if why := pairs.why_no_variance():
        yield entries.pop("corrected_t").no_answer(why, estimate=mean.estimate)
        yield from (entry.no_answer(why) for entry in entries.values())
        return

    yield mean_row(entries["corrected_t"], mean, decided.reading)
    at_margin = decided.by_margin([margin]).iloc[0]
    limit = f"the margin of {number(margin)}"
    yield entries["noninferiority"].row(
        evidence(at_margin["p_noninferiority"], f"any loss is smaller than {limit}"),
        estimate=mean.estimate,
        ci=(decided.lower_bound, np.nan),
        statistic=(mean.estimate + margin) / mean.standard_error,
        p_value=at_margin["p_noninferiority"],
    )
    yield entries["equivalence"].row(
        evidence(at_margin["p_equivalence"], f"the difference, either way, is within {limit}"),
        estimate=mean.estimate,
        ci=mean.interval(ONE_SIDED_LEVEL),
        statistic=(margin - abs(mean.estimate)) / mean.standard_error,
        p_value=at_margin["p_equivalence"],
    )
    yield mean_row(
        entries["cautious_t"],
        with_doubled_correction(mean, decided.test_train_ratio),
        f'With twice the allowance for shared training rows: "{decided.cautious_outcome}".',
    )
    for key, claim in (
        ("prob_worse", f"{first} is worse than {second} by more than"),
        ("prob_equivalent", "the two differ by less than"),
        ("prob_better", f"{first} is better than {second} by more than"),
    ):
        yield entries[key].row(f"The probability that {claim} {limit}.", estimate=at_margin[key])
    critical = stats.t.isf(ALPHA / 2, mean.df)
    detectable = mean.standard_error * noncentrality(critical, mean.df, POWER)
    yield entries["detectable_difference"].row(
        f"This design would detect a true difference of {number(detectable)} four times in five.",
        estimate=detectable,
    )


def _parsimony(pairs: Pairs, n_features: tuple[float, float]) -> Iterator[Row]:
    (kept, offered), (first, second) = n_features, pairs.names
    entry = Entry("feature_reduction", "Feature reduction", "features", "share removed", pairs.n)
    reading = f"Features used: {kept:,g} by {first} and {offered:,g} by {second}."
    yield entry.row(reading, estimate=1 - kept / offered)

    scores = np.array([model.values for model in pairs.models])
    negated = pairs.sign > 0 and are_negated_errors(scores, pairs.verdict.metric)
    inverted = pairs.sign < 0 or negated
    method = "inverse error per feature" if inverted else "score per feature"
    entry = Entry("efficiency_ratio", "Score-per-feature ratio", "features", method, pairs.n)
    if why := pairs.why_too_few(1):
        yield entry.no_answer(why)
        return
    means = scores.mean(axis=1) * (-1 if negated else 1)
    if kept == 0:
        yield entry.no_answer(f"{first} uses no features")
    elif (means <= 0).any():
        yield entry.no_answer("a ratio needs both mean scores to be above zero")
    else:
        ratio = (means[0] / means[1]) ** (-1 if inverted else 1) * offered / kept
        reading = f"Per feature, {first} yields {number(ratio)} times as much; a rough guide only."
        yield entry.row(reading, estimate=ratio)


def _wilcoxon_outcome(pairs: Pairs, p_value: float) -> str:
    if pairs.n < 2:
        return INCONCLUSIVE
    if p_value < ALPHA and pairs.verdict.delta != 0:
        return BETTER if pairs.verdict.delta > 0 else WORSE
    return PRESERVED


def _paired_test_notes(pairs: Pairs, p_values: pd.Series) -> Iterator[str]:
    if pairs.why_no_signs():
        return
    untied = int(np.count_nonzero(pairs.gains))
    below = [name for key, name in PAIRED_TESTS.items() if p_values[key] < ALPHA]
    above = [name for key, name in PAIRED_TESTS.items() if p_values[key] >= ALPHA]
    if untied < FEWEST_SIGNS_FOR_SIGNIFICANCE:
        yield (
            f"With {counted(untied, 'untied fold')}, the Wilcoxon and sign tests cannot reach "
            f"p < {ALPHA}, however large the difference."
        )
    if below and above:
        yield (
            f"The uncorrected paired tests disagree: p < {ALPHA} by the {' and the '.join(below)} "
            f"test, but not by the {' or the '.join(above)} test."
        )
