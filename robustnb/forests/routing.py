"""Sending rows down trees."""

import numpy as np

from robustnb.compiled import kernel
from robustnb.forests.layout import Array, Routes


@kernel(inner=True, inline=True)
def project(routes: Routes, node: np.uint64, values: Array, row: np.uint32) -> float:
    """A row's position along an oblique node's direction."""
    position = 0.0
    for term in range(routes.first_term[node], routes.first_term[node + np.uint64(1)]):
        position += routes.slope[term] * values[routes.column[term], row]
    return position


@kernel(inner=True)
def partition(rows: Array, goes_left: Array, spare: Array) -> int:
    """Move the left rows to the front, keeping each side in order, and return their number."""
    n_left = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uint32(n_left)] = row
        spare[np.uint32(i - n_left)] = row
        n_left += goes_left[i]
    for i in range(len(rows) - n_left):
        rows[np.uint32(n_left + i)] = spare[i]
    return n_left


@kernel(allocates=False)
def add_leaf_values(
    routes: Routes,
    values: Array,
    rows: Array,
    bags: Array,
    first: int,
    space: Array,
    sums: Array,
    votes: Array,
) -> None:
    """Add up each row's leaves; given ``bags``, only in trees that missed it.

    ``rows[i]`` is column ``first + i`` of the bags. All rows take a step before any takes the
    next, which keeps the processor busy while it waits for memory.
    """
    chosen, active, reached, stepped = space[0], space[1], space[2], space[3]
    oblique = len(routes.first_term) > 0
    for tree in range(len(routes.roots) - 1):
        root = routes.roots[tree]
        n_chosen = 0
        for i in range(len(rows)):
            chosen[np.uint32(n_chosen)] = active[np.uint32(n_chosen)] = i
            reached[i] = 0
            n_chosen += len(bags) == 0 or bags[tree, np.uint32(first + i)] == 0
        n_active = n_chosen if routes.left[root] else 0
        while n_active:
            remaining = 0
            for slot in range(n_active):
                item = active[slot]
                node = root + reached[item]
                if oblique:
                    position = project(routes, node, values, rows[item])
                else:
                    position = values[routes.feature[node], rows[item]]
                stepped[slot] = routes.left[node] + (position > routes.threshold[node])
            for slot in range(n_active):
                item, child = active[slot], stepped[slot]
                reached[item] = child
                active[np.uint32(remaining)] = item
                remaining += routes.left[root + child] != 0
            n_active = remaining
        for slot in range(n_chosen):
            item = chosen[slot]
            votes[item] += 1
            if sums.shape[1] == 1:
                sums[item, 0] += routes.value[root + reached[item], 0]
            else:
                for output in range(sums.shape[1]):
                    sums[item, output] += routes.value[root + reached[item], output]
