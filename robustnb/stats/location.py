"""Classical tests of location. All but the corrected floor test treat folds as independent."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import stats

from robustnb.stats.corrected import CORRECTED_T, Mean, mean_row
from robustnb.stats.pairs import Pairs
from robustnb.stats.signed_ranks import sign_flip_test, signed_rank_method, signed_rank_test
from robustnb.stats.tables import ALPHA, Entry, Row, number, who_is_better
from robustnb.words import counted

# Flipping n signs gives a two-sided p-value of at least 2 / 2**n.
FEWEST_SIGNS_FOR_SIGNIFICANCE = 6
MAX_EXACT_MANN_WHITNEY = 49


def paired_location(pairs: Pairs, rng: np.random.Generator) -> Iterator[Row]:
    gains, names = pairs.gains, pairs.names
    wins, untied = int((gains > 0).sum()), int(np.count_nonzero(gains))
    method = signed_rank_method(gains)
    wilcoxon = Entry("wilcoxon", "Wilcoxon signed-rank", "location", method, untied)
    paired_t = Entry("paired_t", "Paired t", "location", "uncorrected t", pairs.n)
    sign = Entry("sign", "Sign test", "location", "exact binomial, ties dropped", untied)
    sign_flip = Entry("sign_flip", "Sign-flip permutation", "location", "exact", pairs.n)

    if why := pairs.why_no_variance():
        yield paired_t.no_answer(why, estimate=pairs.verdict.delta)
    else:
        mean = Mean.of(gains)
        yield mean_row(paired_t, mean, who_is_better(mean.p_value, mean.estimate, names))

    if why := pairs.why_no_signs():
        yield from (entry.no_answer(why) for entry in (wilcoxon, sign, sign_flip))
        return

    def reading(p_value: float, difference: float) -> str:
        if untied < FEWEST_SIGNS_FOR_SIGNIFICANCE:
            return f"With {counted(untied, 'untied fold')} this test cannot reach p < {ALPHA}."
        return who_is_better(p_value, difference, names)

    positive, p = signed_rank_test(gains)
    lead = positive - untied * (untied + 1) / 4
    yield wilcoxon.row(reading(p, lead), statistic=positive, p_value=p)

    binomial = stats.binomtest(wins, untied)
    yield sign.row(
        f"{reading(binomial.pvalue, wins - untied / 2)} "
        f"Wins for {names[0]}: {wins} of {counted(untied, 'untied fold')}.",
        estimate=wins / untied,
        ci=binomial.proportion_ci(),
        statistic=wins,
        p_value=binomial.pvalue,
    )

    p, method = sign_flip_test(gains, rng)
    yield replace(sign_flip, method=method).row(
        reading(p, gains.mean()), estimate=gains.mean(), p_value=p
    )


def unpaired_location(pairs: Pairs) -> Iterator[Row]:
    a, b, n = pairs.a, pairs.b, pairs.n

    def reading(p_value: float, difference: float) -> str:
        return f"{who_is_better(p_value, difference, pairs.names)} Ignores the pairing of folds."

    welch = Entry("welch", "Welch's t", "location", "unpaired, unequal variances", n)
    if why := pairs.why_no_spread():
        yield welch.no_answer(why, estimate=pairs.verdict.delta)
    else:
        # From the moments, because ttest_ind warns when just one model's score is constant.
        variances = np.array([a.var(ddof=1), b.var(ddof=1)]) / n
        df = (n - 1) / ((variances / variances.sum()) ** 2).sum()
        mean = Mean(pairs.verdict.delta, np.sqrt(variances.sum()), df)
        yield mean_row(welch, mean, reading(mean.p_value, mean.estimate))

    exact = n <= MAX_EXACT_MANN_WHITNEY and np.unique([a, b]).size == 2 * n
    method = "exact" if exact else "normal approximation"
    mann_whitney = Entry("mann_whitney", "Mann-Whitney U", "location", method, n)
    kruskal = Entry("kruskal_wallis", "Kruskal-Wallis", "location", "chi-squared", n)
    if why := pairs.why_no_ranks():
        yield from (mann_whitney.no_answer(why), kruskal.no_answer(why))
        return
    u, p = stats.mannwhitneyu(a, b, method="exact" if exact else "asymptotic")
    lead = u - n * n / 2
    yield mann_whitney.row(reading(p, lead), statistic=u, p_value=p)
    h, p = stats.kruskal(a, b) if lead else (0.0, 1.0)  # rounding can leave H just below zero
    yield kruskal.row(reading(p, lead), statistic=h, p_value=p)


def against_floor(pairs: Pairs, floor: float) -> Iterator[Row]:
    """Each model's distance from the worst acceptable score; positive is on the good side."""
    for prefix, label, method, ratio in (
        ("floor", "Against the floor", "uncorrected t", 0.0),
        (
            "corrected_floor",
            "Against the floor, corrected",
            CORRECTED_T,
            pairs.verdict.test_train_ratio,
        ),
    ):
        for model, scores in zip(pairs.models, (pairs.a, pairs.b), strict=True):
            test = f"{label}: {model.label}"
            entry = Entry(f"{prefix}_{model.suffix}", test, "location", method, pairs.n)
            mean = Mean.of(scores, ratio)
            mean = replace(mean, estimate=mean.estimate - pairs.sign * floor)
            if np.isnan(mean.standard_error):
                why = pairs.why_too_few() or "the score is the same on every fold"
                yield entry.no_answer(why, estimate=mean.estimate)
            else:
                names = (model.label, f"the floor of {number(floor)}")
                yield mean_row(entry, mean, who_is_better(mean.p_value, mean.estimate, names))
