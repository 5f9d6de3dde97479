"""Second-order gradient boosting on binned columns (Chen and Guestrin 2016), for searches.

It keeps no trees. Held-out rows ride along as each tree is grown, and collect its leaves' values.
"""

from typing import NamedTuple

import numpy as np

from robustnb.arrays import Ints
from robustnb.compiled import kernel
from robustnb.forests.cuts import pack, residual_of, weight_of
from robustnb.forests.draws import below, draw_column, return_columns
from robustnb.forests.layout import TIE, Array
from robustnb.forests.routing import partition
from robustnb.forests.spaces import LANES, Draws
from robustnb.forests.table import CodedTable

MOST_BINS = 256
# XGBoost makes no split that gains less.
_LEAST_GAIN = 1e-6
# A tree's slopes, and its curvatures, are rounded to integers whose sizes sum to about this.
_RANGE = float(1 << 30)


class Binned(NamedTuple):
    """``bins`` is columns by rows, the training rows first; ``levels`` counts a column's bins."""

    bins: Array
    levels: Array


class Outcome(NamedTuple):
    """The training rows' target, shaped (outputs, rows): values, or 0/1 class membership."""

    target: Array
    weights: Array
    is_regression: bool


class Boosting(NamedTuple):
    """XGBoost's parameters of the same names."""

    max_depth: int
    learning_rate: float
    subsample: float
    colsample_bynode: float
    min_child_weight: float
    reg_lambda: float


class _Work(NamedTuple):
    packed: Array
    gathered: Array
    drawn: Array
    riders: Array
    goes_left: Array
    spare: Array
    histogram: Array
    running: Array
    stack: Array


def binned(table: CodedTable, train: Ints, test: Ints, n_bins: int) -> Binned:
    """Bins that hold about equally many training rows. No other row moves their edges."""
    rows = np.concatenate([train, test]).astype(np.uint32)
    found = Binned(
        np.empty((table.n_columns, len(rows)), np.uint8), np.empty(table.n_columns, np.int64)
    )
    _fill_bins(table.codes, rows, len(train), n_bins, found)
    return found


@kernel
def _fill_bins(codes: Array, rows: Array, n_train: int, n_bins: int, into: Binned) -> None:
    counts, bin_of = np.zeros(codes.shape[1], np.int64), np.empty(codes.shape[1], np.uint8)
    for column in range(len(codes)):
        line, n_distinct = codes[column], 0
        for row in rows[:n_train]:
            n_distinct += counts[line[row]] == 0
            counts[line[row]] += 1
        current = seen = quantile = 0
        for code in range(len(counts)):
            if counts[code] and seen and (n_distinct <= n_bins or seen * n_bins >= quantile):
                current, quantile = current + 1, 0
            if counts[code] and not quantile:
                quantile = (seen * n_bins // n_train + 1) * n_train
            seen += counts[code]
            bin_of[code], counts[code] = current, 0
        for i in range(len(rows)):
            into.bins[column, i] = bin_of[line[rows[i]]]
        into.levels[column] = current + 1


@kernel(inner=True, inline=True)
def _fraction(left: int, total: int, ridge: float) -> tuple[float, float]:
    """The two children's slope² / (curvature + ridge), summed, as numerator and denominator."""
    slope, other_slope = float(residual_of(left)), float(residual_of(total - left))
    bend, other_bend = weight_of(left) + ridge, weight_of(total - left) + ridge
    return slope * slope * other_bend + other_slope * other_slope * bend, bend * other_bend


@kernel(inner=True)
def _tally(bins: Array, columns: Array, rows: Array, gathered: Array, histograms: Array) -> None:
    """Fill the histograms of four columns, which share the reading of the rows."""
    last = len(columns) - 1
    a, b = bins[columns[0]], bins[columns[min(1, last)]]
    c, d = bins[columns[min(2, last)]], bins[columns[min(3, last)]]
    for i in range(len(rows)):
        row, word = rows[i], gathered[i]
        in_a, in_b, in_c, in_d = a[row], b[row], c[row], d[row]
        histograms[LANES * in_a] += word
        histograms[LANES * in_b + 1] += word
        histograms[LANES * in_c + 2] += word
        histograms[LANES * in_d + 3] += word


@kernel(inner=True, fast_math=True)
def _best_bin(
    histogram: Array, levels: int, running: Array, total: int, limits: Array, bar: float
) -> tuple[float, int]:
    """The best score above ``bar`` and the last bin on its left (-1 if none). Clears the lane."""
    left = 0
    for level in range(levels):
        left += histogram[LANES * level]
        running[level], histogram[LANES * level] = left, 0
    ridge, least, most = limits[0], limits[1], weight_of(total) - limits[1]
    # Most columns cannot win, which a pass of vector instructions shows.
    n_better = 0
    for level in range(levels):
        above, under = _fraction(running[level], total, ridge)
        bend = float(weight_of(running[level]))
        n_better += (above > bar * under) & (bend >= least) & (bend <= most)
    best, cut = bar, -1
    for level in range(levels if n_better else 0):
        above, under = _fraction(running[level], total, ridge)
        if above > bar * under and least <= weight_of(running[level]) <= most:
            best, cut = above / under, level
            bar = best * (1 + TIE)
    return best, cut


@kernel(inner=True)
def _best_split(
    table: Binned,
    n_tried: int,
    rows: Array,
    draws: Draws,
    work: _Work,
    total: int,
    limits: Array,
    best: float,
) -> tuple[float, int, int]:
    """Of ``n_tried`` random columns, the score, column (-1 if none) and cut that beat ``best``."""
    for done in range(n_tried):
        draws.drawn[done] = draw_column(draws, done)
    return_columns(draws, n_tried)
    best_column = best_cut = -1
    for first in range(0, n_tried, LANES):
        columns = draws.drawn[first:n_tried]
        _tally(table.bins, columns, rows, work.gathered, work.histogram)
        for lane in range(LANES):
            column = columns[min(lane, len(columns) - 1)]
            levels, bar = table.levels[column], best * (1 + TIE)
            score, cut = _best_bin(work.histogram[lane:], levels, work.running, total, limits, bar)
            if cut >= 0:
                best, best_column, best_cut = score, int(column), cut
    return best, best_column, best_cut


@kernel(inner=True)
def _split(line: Array, cut: int, rows: Array, work: _Work) -> int:
    for i in range(len(rows)):
        work.goes_left[i] = line[rows[i]] <= cut
    return partition(rows, work.goes_left, work.spare)


@kernel
def _add_tree(
    table: Binned,
    settings: Boosting,
    slopes: Array,
    bends: Array,
    draws: Draws,
    work: _Work,
    margins: Array,
    gains: Array,
) -> None:
    slope_unit = bend_unit = 1e-100
    for row in range(len(slopes)):
        slope_unit += abs(slopes[row]) / _RANGE
        bend_unit += bends[row] / _RANGE
    n_drawn = 0
    for row in range(len(margins)):
        if row < len(slopes) and below(draws.state, 1 << 24) < settings.subsample * (1 << 24):
            work.packed[row] = pack(slopes[row] / slope_unit, bends[row] / bend_unit)
            work.drawn[n_drawn] = row
            n_drawn += 1
        else:
            work.riders[row - n_drawn] = row
    limits = np.empty(2)
    limits[0] = settings.reg_lambda / bend_unit
    # Each row's curvature was rounded, which must not disqualify a child that is just heavy enough.
    limits[1] = max(settings.min_child_weight / bend_unit * (1 - 1e-4), 1.0)
    gain_unit = slope_unit * slope_unit / bend_unit
    n_tried = max(1, int(settings.colsample_bynode * len(table.levels)))
    stack, n_waiting = work.stack, 1
    stack[0, 0] = stack[0, 2] = stack[0, 4] = 0
    stack[0, 1], stack[0, 3] = n_drawn, len(margins) - n_drawn
    while n_waiting:
        n_waiting -= 1
        node = stack[n_waiting]
        rows, riders, total = work.drawn[node[0] : node[1]], work.riders[node[2] : node[3]], 0
        for i in range(len(rows)):
            work.gathered[i] = work.packed[rows[i]]
            total += work.gathered[i]
        step = residual_of(total) / (weight_of(total) + limits[0])
        unsplit, best_column, best_cut = residual_of(total) * step, -1, -1
        best = unsplit + _LEAST_GAIN / gain_unit
        if node[4] < settings.max_depth and weight_of(total) >= 2 * limits[1]:
            best, best_column, best_cut = _best_split(
                table, n_tried, rows, draws, work, total, limits, best
            )
        if best_column < 0:
            value = settings.learning_rate * step * slope_unit / bend_unit
            for members in (rows, riders):
                for row in members:
                    margins[row] -= value if weight_of(total) >= limits[1] else 0.0
            continue
        gains[best_column] += (best - unsplit) * gain_unit
        line, right = table.bins[best_column], stack[n_waiting + 1]
        right[0], right[1] = node[0] + _split(line, best_cut, rows, work), node[1]
        right[2], right[3] = node[2] + _split(line, best_cut, riders, work), node[3]
        node[1], node[3] = right[0], right[2]
        node[4] = right[4] = node[4] + 1
        n_waiting += 2


@kernel(inner=True, fast_math=True)
def _derivatives(outcome: Outcome, margins: Array, slopes: Array, bends: Array) -> None:
    n_outputs, n_rows = outcome.target.shape
    for row in range(n_rows):
        weight, total = outcome.weights[row], 0.0
        if outcome.is_regression:
            slopes[0, row] = weight * (margins[0, row] - outcome.target[0, row])
            bends[0, row] = weight
            continue
        for output in range(n_outputs):
            slopes[output, row] = np.exp(min(margins[output, row], 600.0))
            total += slopes[output, row]
        for output in range(n_outputs):
            risk = slopes[output, row] / (total if n_outputs > 1 else total + 1)
            slopes[output, row] = weight * (risk - outcome.target[output, row])
            # XGBoost doubles the curvature of the softmax.
            bends[output, row] = weight * risk * (1 - risk) * min(n_outputs, 2)


@kernel
def boost(
    table: Binned,
    outcome: Outcome,
    settings: Boosting,
    n_rounds: int,
    draws: Draws,
    margins: Array,
    gains: Array,
) -> None:
    """Add this many rounds to all rows' ``margins``, and their splits' gains to ``gains``."""
    n_rows = margins.shape[1]
    work = _Work(
        np.empty(n_rows, np.int64), np.empty(n_rows, np.int64),
        np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32),
        np.empty(n_rows, np.uint8), np.empty(n_rows, np.uint32),
        np.zeros(LANES * MOST_BINS, np.int64), np.empty(MOST_BINS, np.int64),
        np.empty((settings.max_depth + 2, 5), np.int64),
    )  # fmt: skip
    slopes, bends = np.empty(outcome.target.shape), np.empty(outcome.target.shape)
    for _ in range(n_rounds):
        _derivatives(outcome, margins, slopes, bends)
        for k in range(len(margins)):
            _add_tree(table, settings, slopes[k], bends[k], draws, work, margins[k], gains)
