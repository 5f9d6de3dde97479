"""The rules by which a subsample picks features: a share, a bound on errors, or a panel size."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from robustnb.arrays import Floats, Ints, Split
from robustnb.data.resampling import Resampler
from robustnb.data.training import TrainingSet
from robustnb.learners import Learner
from robustnb.selection import sizing
from robustnb.selection.base import required_features
from robustnb.selection.curve import SizeCurve
from robustnb.selection.error_control import false_selection_bound, most_picks
from robustnb.selection.novelty import Novelty
from robustnb.selection.significance import FALSE_DISCOVERY_RATE, count_significant
from robustnb.selection.votes import RankedPanel, Votes

#: A subsample takes at most this share of an inner fold's training rows, so that they differ.
MOST_OF_A_FOLD = 0.9


@dataclass(frozen=True, eq=False)
class Ballot:
    """A rule's outcome: the votes, the cut that a pick must top, and the record of how."""

    votes: Votes
    cut: float
    importances: Floats
    settings: dict[str, Any]
    path: pd.DataFrame | None = None
    panels: tuple[RankedPanel, ...] = ()
    notes: tuple[str, ...] = ()
    bound: float | None = None


@dataclass(frozen=True, eq=False)
class _Ranking:
    """Importances weighted by what each feature adds, overall and within each inner fold."""

    votes: Votes
    importances: Floats
    novelty: Novelty
    panels: list[RankedPanel]
    settings: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Poll:
    """One round of subsample fits on one set of training rows."""

    learner: Learner
    data: TrainingSet
    rng: np.random.Generator
    threshold: float
    n_subsamples: int
    fraction: float
    n_folds: int

    def without_features(self) -> Ballot:
        """Nothing varies in these rows, so there is nothing to fit."""
        importances = np.zeros((self.n_subsamples, len(self.data.features)))
        return Ballot(self._votes(importances), 0.0, importances, {"rule": "count"})

    def by_share(self, share: float) -> Ballot:
        """Each subsample picks its most important ``share`` of the features."""
        importances = self._importances(self._subsamples())
        usable = importances[:, self.data.usable]
        bar = np.quantile(usable, 1 - share, axis=1, keepdims=True) if usable.shape[1] > 1 else 0
        return Ballot(self._votes(importances - bar), 0.0, importances, {"rule": "share"})

    def by_error_bound(self, allowed: float, assumption: str) -> Ballot:
        """Complementary halves each pick as many features as keeps the bound within ``allowed``."""
        free = self.data.usable & ~required_features(self.data)
        n_free, n_pairs = int(free.sum()), self.n_subsamples // 2
        n_picks = most_picks(n_free, allowed, self.threshold, n_pairs, assumption)
        halves = [half for _ in range(n_pairs) for half in self.data.resampler.halves(self.rng)]
        importances = self._importances(halves)
        bar = np.sort(importances * free, axis=1)[:, [-1 - n_picks]]
        bound, plain_bound = (
            false_selection_bound(n_free, n_picks, self.threshold, n_pairs, shape)
            for shape in (assumption, "none")
        )
        settings = {
            "rule": "error_control",
            "sample_fraction": 0.5,
            "n_pairs": n_pairs,
            "n_picks": n_picks,
            "max_false_selections": allowed,
            "assumption": assumption,
            "bound_without_assumption": plain_bound,
        }
        return Ballot(self._votes(importances - bar), 0.0, importances, settings, bound=bound)

    def by_count(self, size: int) -> Ballot:
        """The cut is set so that ``size`` features are stable."""
        return self._ballot(self._ranking(), size, {"rule": "count"})

    def by_score(self, largest: int) -> Ballot:
        """The cut is set by the smallest panel that holds the score on the inner folds."""
        data, ranking = self.data, self._ranking()
        n_required = int(required_features(data).sum())
        if largest <= n_required:
            return self._ballot(ranking, n_required, {"rule": "count"})
        counts = count_significant(data, ranking.novelty, ranking.votes.order)
        sizes = sizing.Sizes(n_required, *counts, largest)
        curve = self._curve(ranking.panels)
        if curve is not None:
            sizing.trace(curve, sizes)
        signal = sizing.find_signal(data, curve, n_required, self.rng)
        notes = []
        if not signal["signal_found"]:
            size = n_required
            beyond = " beyond those that were required" if n_required else ""
            notes.append(f"No feature was selected{beyond}: none could be told from noise.")
        elif curve is None:
            size = min(max(sizes.significant, n_required + 1), largest)
            notes.append(
                "Too few rows could be held out to score panel sizes, so the panel holds the "
                "leading features that were statistically significant."
            )
        else:
            size = sizing.smallest_sufficient(curve, sizes)
        settings = signal | {
            "rule": "auto",
            "tolerance": None if curve is None else sizing.tolerance(curve),
            "false_discovery_rate": FALSE_DISCOVERY_RATE,
            "n_adding": sizes.adding,
            "n_significant": sizes.significant,
        }
        return self._ballot(ranking, size, settings, curve, tuple(notes))

    def _ballot(
        self,
        ranking: _Ranking,
        size: int,
        settings: dict[str, Any],
        curve: SizeCurve | None = None,
        notes: tuple[str, ...] = (),
    ) -> Ballot:
        return Ballot(
            ranking.votes,
            ranking.votes.cut_for(size),
            ranking.importances,
            ranking.settings | settings,
            path=None if curve is None else curve.table(size),
            panels=tuple(panel.resized(size) for panel in ranking.panels if size),
            notes=notes,
        )

    def _ranking(self) -> _Ranking:
        """Draw the subsamples inside the inner folds, so that one set of fits serves both."""
        data, n_rows = self.data, len(self.data.y)
        folds = data.resampler.usable_folds(min(self.n_folds, data.resampler.n_units), self.rng)
        # Windows in time leave out the latest rows, so the final votes need their own subsamples.
        shared = bool(folds) and not data.ordered
        trained = float(np.mean([len(train) for train, _ in folds])) / n_rows if shared else 1.0
        of_fold = min(self.fraction / trained, MOST_OF_A_FOLD) if shared else self.fraction
        subsamples, fold_of = self._within(folds, of_fold)
        if not shared:
            subsamples += self._subsamples()
        importances = self._importances(subsamples)
        members = np.zeros((len(subsamples), n_rows), dtype=bool)
        for member, rows in zip(members, subsamples, strict=True):
            member[rows] = True
        novelty = Novelty.of(data, nonlinear=not self.learner.is_linear)

        def votes_of(which: Ints | slice, rows: Ints) -> Votes:
            return self._votes(novelty.weighted(importances[which], members[which], rows))

        panels = []
        for number, (train, test) in enumerate(folds):
            place = np.argsort(votes_of(np.flatnonzero(fold_of == number), train).order)
            panels.append(RankedPanel(train, test, data.usable, place))
        final = slice(0 if shared else len(fold_of), None)
        settings = {"n_folds": len(folds), "sample_fraction": round(of_fold * trained, 2)}
        votes = votes_of(final, np.arange(n_rows))
        return _Ranking(votes, importances[final], novelty, panels, settings)

    def _within(self, folds: list[Split], fraction: float) -> tuple[list[Ints], Ints]:
        """Subsamples of the folds' training rows, at least one for each, and the fold of each."""
        if not folds:
            return [], np.empty(0, dtype=np.intp)
        data = self.data
        resamplers = [
            Resampler.of(data.y[train], data.task, data.resampler.units[train])
            for train, _ in folds
        ]
        fold_of = np.arange(max(self.n_subsamples, len(folds))) % len(folds)
        return [
            folds[at][0][resamplers[at].subsample(fraction, self.rng)] for at in fold_of
        ], fold_of

    def _curve(self, panels: list[RankedPanel]) -> SizeCurve | None:
        """None if the held-out rows could not be scored."""
        if len({value for panel in panels for value in self.data.y[panel.test].tolist()}) < 2:
            return None
        candidates = self.learner.candidates(self.learner.n_sizing_candidates, self.rng)
        return SizeCurve(self.learner, self.data, panels, candidates, self._seed())

    def _subsamples(self) -> list[Ints]:
        resampler = self.data.resampler
        return [resampler.subsample(self.fraction, self.rng) for _ in range(self.n_subsamples)]

    def _importances(self, subsamples: list[Ints]) -> Floats:
        # Single precision makes equal importances equal in any units.
        importances = self.learner.importances(self.data, subsamples, self._seed())
        return importances.astype(np.float32).astype(np.float64)

    def _votes(self, strengths: Floats) -> Votes:
        return Votes.of(strengths, self.threshold, required_features(self.data), self.data.usable)

    def _seed(self) -> int:
        return int(self.rng.integers(2**31))
