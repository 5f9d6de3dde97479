"""A forest together with its training rows, for everything that is measured out of bag."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from robustnb.arrays import Floats
from robustnb.auc import auc
from robustnb.forests import disturbance
from robustnb.forests.layout import Array, Sample
from robustnb.forests.threads import in_pieces
from robustnb.forests.trees import NO_BAGS, Trees

_STEPS_PER_PIECE = 2_000_000


@dataclass(frozen=True)
class Importance:
    """The mean over trees of each column's effect, and that mean over its standard error.

    For axis and conditional classifiers the last two hold the same for each class's rows,
    shaped (columns, classes); otherwise they have no class columns.
    """

    raw: Floats
    scaled: Floats
    raw_by_class: Floats
    scaled_by_class: Floats


@dataclass(frozen=True, eq=False)
class GrownForest:
    """What ``grow_forest`` returns. ``bags[tree, i]`` counts the draws of training row ``i``."""

    trees: Trees
    sample: Sample
    seeds: Array
    bags: Array
    n_jobs: int | None

    def predict_rows(
        self,
        rows: ArrayLike,
        *,
        n_trees: int | None = None,
        max_depth: int | None = None,
        min_split: int = 2,
    ) -> Floats:
        """Predict rows of the coded table, as if the trees had also been held to these limits."""
        limited = n_trees or max_depth or min_split > 2
        trees = self.trees.cut_back(n_trees, max_depth, min_split) if limited else self.trees
        positions = np.arange(len(self.sample.y), dtype=np.uint32)[np.asarray(rows)]
        return trees.mean_leaves(self.sample.values, positions, NO_BAGS, self.n_jobs)

    @cached_property
    def oob_prediction(self) -> Floats:
        """Each training row's prediction by the trees that missed it; NaN if none did."""
        return self.trees.mean_leaves(self.sample.values, self.sample.rows, self.bags, self.n_jobs)

    def oob_error(self) -> float:
        """The mean squared error, or the share of rows misclassified. NaN without such rows."""
        y, predicted, weights = self._scored_rows()
        losses = predicted.argmax(axis=1) != y if self.sample.n_classes else (predicted - y) ** 2
        return float(np.average(losses, weights=weights)) if len(y) else np.nan

    def oob_score(self) -> float:
        """R², or the ROC AUC averaged one-versus-rest over classes. NaN if y does not vary."""
        y, predicted, weights = self._scored_rows()
        if len(y) == 0 or np.ptp(y) == 0:
            return np.nan
        if self.sample.n_classes:
            labels = np.unique(y).astype(int)
            return float(np.mean([auc(y == c, predicted[:, c], weights) for c in labels]))
        variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        return float(1 - self.oob_error() / variance)

    def permutation_importance(self, column: int | None = None) -> Importance:
        """What a tree loses on its out-of-bag rows when a column is shuffled among them.

        The loss is a rise in squared error or in misclassification; for oblique forests, a
        fall in R² or AUC. Given a ``column``, only that one is measured and the others read 0.
        """
        only = -1 if column is None else range(self.trees.n_columns)[column]
        return self._importance(only, negate=False)

    def negation_importance(self) -> Importance:
        """The fall in an oblique tree's R² or AUC when a column's slopes change sign."""
        if not self.trees.oblique:
            raise ValueError("Negation importance needs an oblique forest.")
        return self._importance(-1, negate=True)

    def _scored_rows(self) -> tuple[Floats, Floats, Floats]:
        rows, predicted = self.sample.rows, self.oob_prediction
        weights = self.sample.weights[rows]
        scored = ~np.isnan(predicted.reshape(len(rows), -1)[:, 0]) & (weights > 0)
        return self.sample.y[rows][scored], predicted[scored], weights[scored]

    def _importance(self, only: int, negate: bool) -> Importance:
        trees, sample, nodes = self.trees, self.sample, self.trees.nodes
        trial = disturbance.Trial(
            sample.values, sample.y, sample.weights, sample.rows, only, negate
        )
        by_auc = trees.oblique and sample.n_classes > 0
        n_parts = 1 if by_auc else 1 + sample.n_classes
        per_row = min(trees.n_columns, int(nodes.depth.max()) * int(nodes.n_terms.max()))
        answers = nodes.value.argmax(axis=1) * 1.0 if sample.n_classes else nodes.value.ravel()
        routes = trees.routes

        def measure(piece: slice) -> Floats:
            moves = disturbance.empty_moves(len(sample.rows), trees.n_columns, per_row)
            sums = np.zeros((2, trees.n_columns, n_parts))
            if by_auc:
                for tree in range(piece.start, piece.stop):
                    self._add_auc_falls(tree, trial, moves, sums)
            else:
                disturbance.add_error_rises(
                    routes, piece.start, self.seeds[piece], self.bags[piece], trial, moves,
                    answers, trees.oblique, np.zeros((2, n_parts)), sums,
                )  # fmt: skip
            return sums

        n_trees, steps = len(self.seeds), len(sample.rows) * (per_row + 1) + trees.n_columns
        pieces = in_pieces(measure, n_trees, _STEPS_PER_PIECE / steps, self.n_jobs)
        raw, mean_square = np.sum(pieces, axis=0) / n_trees
        variance = mean_square - raw**2
        varies = variance > 1e-12 * mean_square
        scaled = raw / np.sqrt(np.where(varies, variance / n_trees, 1.0))
        return Importance(raw[:, 0], scaled[:, 0], raw[:, 1:], scaled[:, 1:])

    def _add_auc_falls(
        self, tree: int, trial: disturbance.Trial, moves: disturbance.Moves, sums: Floats
    ) -> None:
        routes = self.trees.routes
        span = slice(routes.roots[tree], routes.roots[tree + 1])
        leaves, value = np.flatnonzero(routes.left[span] == 0), routes.value[span]
        order = np.ascontiguousarray(leaves[np.argsort(value[leaves].T, axis=1)], np.uint32)
        tally = np.zeros((len(value), len(order) + 1))
        disturbance.add_auc_falls(
            routes, tree, self.seeds[tree], self.bags[tree], trial, moves, order, tally, sums
        )
