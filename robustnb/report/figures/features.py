"""Figures with one row per feature."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from robustnb.arrays import Bools, Floats
from robustnb.checks import check_count
from robustnb.core.importance import PermutationImportance
from robustnb.core.result import RobustResult
from robustnb.data.audit import Audit
from robustnb.report import formatting
from robustnb.report.figures.canvas import (
    BLUE,
    INK,
    PALE,
    THRESHOLD,
    VERMILION,
    Rows,
    add_legend,
    beside_rows,
    canvas,
    key,
    name_axes,
    say,
    shown_of,
)
from robustnb.report.figures.grids import Grid
from robustnb.report.figures.subjects import part_of
from robustnb.selection.result import StabilityResult

NOTHING_SELECTED = "No feature was selected."
_EMPTY_CELL = "#EEEEEE"


def draw_bars(ax: Axes, rows: Rows, values: Floats, colours: Any) -> None:
    """One bar per row, from a baseline at zero."""
    ax.barh(rows.centres, values, height=0.72, color=colours, linewidth=0)
    rows.label(ax)
    if (values < 0).any():
        ax.spines["left"].set_visible(False)
        ax.axvline(0, color=INK, linewidth=0.6)


def selection_keys(selected: Bools) -> list[tuple[Any, str]]:
    kinds = [(selected.any(), BLUE, "Selected"), (not selected.all(), PALE, "Not selected")]
    return [(key("s", colour, markersize=5), name) for drawn, colour, name in kinds if drawn]


def plot_stability(result: Any, top_n: int = 30, *, ax: Axes | None = None) -> Axes:
    """The highest selection frequencies, with the threshold."""
    check_count("top_n", top_n)
    absent = "This selector has no selection frequencies; use plot_evidence."
    found = part_of(result, StabilityResult, "stability_result", absent)
    best = found.ranking[:top_n]
    picked = best[(found.frequencies[best] > 0) | found.support[best]]
    if not len(picked):
        return say(ax, "No feature was picked in any subsample.")
    rows, selected = Rows(found.features[at] for at in picked), found.support[picked]
    with canvas(ax, rows.width, height=rows.height()) as ax:
        draw_bars(ax, rows, found.frequencies[picked], np.where(selected, BLUE, PALE))
        line = ax.axvline(found.threshold, **THRESHOLD)
        ax.set_xlim(0, 1.005)
        name_axes(ax, f"Selection frequency{shown_of(len(picked), len(found.features))}")
        threshold = (line, f"Threshold {formatting.short(found.threshold)}")
        add_legend(ax, [*selection_keys(selected), threshold])
    return ax


def plot_fold_selection(result: RobustResult, top_n: int = 30, *, ax: Axes | None = None) -> Axes:
    """Which outer folds selected each feature. The final selection's features come first."""
    check_count("top_n", top_n)
    result = part_of(result, RobustResult)
    final, masks = result.stability_result, result.nested_cv_result.selection_masks
    counts, n_folds = masks.sum(axis=0), len(masks)
    order = np.lexsort((np.argsort(final.ranking), -counts, ~final.support))
    ever = order[(counts[order] > 0) | final.support[order]]
    if not len(ever):
        return say(ax, "No feature was selected in any fold.")
    shown = ever[:top_n]
    rows = Rows(final.features[at] for at in shown)
    # 0: not selected; 1: selected, but not in the final set; 2: selected, and in it.
    cells = (masks[:, shown] * (1 + final.support[shown])).T
    colours = ListedColormap([_EMPTY_CELL, "#999999", BLUE])
    with canvas(ax, rows.width if n_folds <= 20 else "medium", height=rows.height()) as ax:
        edges, gap = np.arange(n_folds + 1) + 0.5, 0.8 if n_folds <= 30 else 0.2
        ax.pcolormesh(edges, rows.edges, cells, cmap=colours, vmin=0, vmax=2, ec="white", lw=gap)
        rows.label(ax, padding=0)
        ax.xaxis.set_major_locator(MaxNLocator(11, integer=True, steps=[1, 2, 5, 10]))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        beside_rows(ax, rows, (f"{count}/{n_folds}" for count in counts[shown]))
        name_axes(ax, f"Outer fold{shown_of(len(shown), len(ever), 'features ever selected')}")
        kinds = [(True, BLUE, "In the final set"), (False, "#999999", "Only in folds")]
        keys = [
            (key("s", c, markersize=5), name) for k, c, name in kinds if k in final.support[shown]
        ]
        add_legend(ax, keys)
    return ax


def plot_coefficients(result: RobustResult, top_n: int = 30, *, ax: Axes | None = None) -> Axes:
    """A linear model's largest coefficients per standard deviation; by class if it has several."""
    check_count("top_n", top_n)
    result = part_of(result, RobustResult)
    if not len(result.selected_features):
        return say(ax, NOTHING_SELECTED)
    if result.coefficients is None:
        raise ValueError("This model has no coefficients; use plot_importances.")
    terms = result.coefficients[result.coefficients["feature"] != ""]
    outcomes = terms["outcome"].unique()
    slopes = terms["per_sd"].to_numpy().reshape(len(outcomes), -1).T
    largest = np.argsort(-np.abs(slopes).max(axis=1), kind="stable")[:top_n]
    left_out = shown_of(len(largest), len(slopes), "terms")
    rows, slopes = Rows(terms["term"].iloc[largest]), slopes[largest]
    if len(outcomes) > 1:
        rows = Rows(terms["term"].iloc[largest], least=max(8 / len(largest), 1))
        grid, reach = Grid(rows, outcomes), np.abs(slopes).max() or 1
        with canvas(ax, grid.width, height=grid.height) as ax:
            grid.draw(ax, slopes, "Coefficient per SD", cmap="RdBu", vmin=-reach, vmax=reach)
            name_axes(ax, f"Class{left_out}")
        return ax
    towards = f"positive favours {outcomes[0]}"
    unit = towards if result.task_type == "binary" else f"in units of {outcomes[0]}"
    with canvas(ax, rows.width, height=rows.height()) as ax:
        draw_bars(ax, rows, slopes[:, 0], np.where(slopes[:, 0] < 0, VERMILION, BLUE))
        name_axes(ax, f"Coefficient per SD\n({unit}){left_out}")
    return ax


def plot_importances(result: Any, top_n: int = 30, *, ax: Axes | None = None) -> Axes:
    """The final model's importances, or permutation importances with one SD either side."""
    check_count("top_n", top_n)
    if isinstance(result, PermutationImportance):
        table = result.summary().rename(columns={"importance_mean": "importance"})
        quantity = f"Worsening of {result.metric} when shuffled (± SD)"
    else:
        table, quantity = part_of(result, RobustResult).importances, "Importance"
    if table.empty:
        return say(ax, NOTHING_SELECTED)
    best = table.head(top_n)
    rows, values = Rows(best["feature"]), best["importance"].to_numpy()
    with canvas(ax, rows.width, height=rows.height(0.6)) as ax:
        draw_bars(ax, rows, values, BLUE)
        if "importance_std" in best:
            spread = best["importance_std"]
            ax.errorbar(values, rows.centres, xerr=spread, fmt="none", color=INK, linewidth=0.7)
        name_axes(ax, quantity + shown_of(len(best), len(table)))
    return ax


def plot_missingness(result: Any, top_n: int = 30, *, ax: Axes | None = None) -> Axes:
    """The candidate features with the most missing values."""
    check_count("top_n", top_n)
    audit = part_of(result, Audit, "audit")
    gaps = audit.incomplete
    if gaps.empty:
        return say(ax, "No candidate feature has a missing value.")
    worst = gaps.sort_values("n_missing", ascending=False, kind="stable").head(top_n)
    rows = Rows(worst["feature"])
    analysed = isinstance(result, RobustResult)
    selected = worst["feature"].isin(result.selected_features if analysed else []).to_numpy()
    with canvas(ax, rows.width, height=rows.height()) as ax:
        shares = worst["n_missing"].to_numpy() / audit.n_rows
        draw_bars(ax, rows, shares, np.where(selected, BLUE, PALE))
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(lambda share, _: formatting.percent(share, None))
        left_out = shown_of(len(worst), len(gaps), "incomplete features")
        name_axes(ax, f"Rows with a missing value{left_out}")
        if analysed:
            add_legend(ax, selection_keys(selected))
    return ax
