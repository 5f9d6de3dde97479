"""The tree grower that all three split rules share."""

import numpy as np

from robustnb.compiled import kernel
from robustnb.forests import layout, spaces
from robustnb.forests.axis import cart_split, conditional_split, place_threshold
from robustnb.forests.draws import scramble
from robustnb.forests.layout import Array, Nodes, Rule, Sample, Terms
from robustnb.forests.oblique import oblique_split
from robustnb.forests.routing import partition


def grow_trees(
    sample: Sample, rule: Rule, seeds: Array, bags: Array, used: Array
) -> tuple[Array, Nodes, Terms]:
    """Grow one tree for each seed and bag. Returns the trees' sizes, nodes and terms."""
    n_columns, n_rows = sample.values.shape
    n_outputs = max(sample.n_classes, 1)
    in_bag = np.count_nonzero(bags)
    oblique = rule.kind == layout.OBLIQUE
    width = min(rule.mtry, n_rows // 3) if oblique else 0
    nodes = Nodes(*(np.empty(2 * in_bag, dtype) for dtype in layout.NODE_TYPES))
    nodes = nodes._replace(value=np.empty((2 * in_bag, n_outputs)))
    terms = Terms(*(np.empty(in_bag * width, dtype) for dtype in layout.TERM_TYPES))
    sizes = np.empty(len(seeds), np.int64)
    n_terms = _grow(
        sample, rule, seeds, bags, used, sizes, nodes, terms,
        spaces.tree_space(sample), spaces.node_rows(n_rows), spaces.column_draws(n_columns),
        None if oblique else spaces.cut_space(n_rows, sample.n_classes),
        spaces.pair_space(), spaces.bound_space(n_columns, sample.n_classes),
        spaces.fit_space(n_rows, width) if oblique else None,
    )  # fmt: skip
    n_nodes = sizes.sum()
    return (
        sizes,
        Nodes(*(part[:n_nodes].copy() for part in nodes)),
        Terms(*(part[:n_terms].copy() for part in terms)),
    )


@kernel(inner=True)
def _fill_root(sample: Sample, bag: Array, tree: spaces.TreeSpace) -> int:
    """List the distinct rows in the bag, count their repeats, and return how many there are."""
    repeats, members = tree.repeats, tree.members
    for row in range(len(repeats)):
        repeats[row] = 0
    for i in range(len(bag)):
        repeats[sample.rows[i]] += bag[i]
    size = 0
    for row in tree.by_class:
        members[np.uint32(size)] = row
        size += repeats[row] > 0
    return size


@kernel(inner=True, inline=True)
def _describe(
    sample: Sample, rows: Array, repeats: Array, node: spaces.NodeRows, value: Array
) -> tuple[int, float, bool]:
    """Gather a node's rows and set its value. Returns its count, weight and whether y varies."""
    count, weight, shift, spread = 0, 0.0, 0.0, 0.0
    origin = sample.y[rows[0]]
    for i in range(len(rows)):
        row = rows[i]
        y, share = sample.y[row], repeats[row] * sample.weights[row]
        node.y[i], node.weight[i] = y, share
        count += repeats[row]
        weight += share
        shift += share * (y - origin)
        spread = max(spread, abs(y - origin))
    if sample.n_classes == 0:
        value[0] = origin + shift / weight
    else:
        for label in range(len(value)):
            value[label] = 0.0
        # Rows are in order of class.
        run = 0.0
        for i in range(len(rows)):
            run += node.weight[i]
            if i + 1 == len(rows) or node.y[i + 1] != node.y[i]:
                value[np.uint32(node.y[i])], run = run, 0.0
        for label in range(len(value)):
            value[label] /= weight
    return count, weight, spread > layout.SAME * abs(origin)


@kernel(allocates=False)
def _grow(
    sample: Sample,
    rule: Rule,
    seeds: Array,
    bags: Array,
    used: Array,
    sizes: Array,
    nodes: Nodes,
    terms: Terms,
    tree: spaces.TreeSpace,
    node: spaces.NodeRows,
    draws: spaces.Draws,
    space: spaces.CutSpace | None,
    pairs: spaces.PairSpace,
    limits: spaces.BoundSpace,
    fit: spaces.FitSpace | None,
) -> int:
    """Each node's seed comes from its parent's, so a tree cut back to a smaller depth or a
    larger split size is the very tree that those limits would have grown.

    One of ``space`` and ``fit`` is None, and numba then compiles only the other's rules.
    """
    root = n_terms = np.int64(0)
    share = 0.5 if rule.kind == layout.AXIS and rule.n_cuts == 0 else 0.0
    width, threshold = 0, 0.0
    for number in range(len(seeds)):
        tree.start[0] = 0
        tree.stop[0] = _fill_root(sample, bags[number], tree)
        tree.seed[0] = scramble(seeds[number], np.int64(4))
        nodes.depth[root] = 0
        current, size = 0, 1
        while current < size:
            at, here = np.uint64(root + current), np.uint32(current)
            current += 1
            rows, value = tree.members[tree.start[here] : tree.stop[here]], nodes.value[at]
            count, weight, varies = _describe(sample, rows, tree.repeats, node, value)
            nodes.n_drawn[at], nodes.weight[at] = count, weight
            nodes.left[at] = nodes.feature[at] = nodes.n_terms[at] = 0
            nodes.threshold[at] = 0.0
            if not varies or count < rule.min_split or nodes.depth[at] >= rule.max_depth:
                continue
            if weight < 2 * rule.min_leaf * (1 - layout.TIE):
                continue
            draws.state[0] = tree.seed[here]
            if fit is not None:
                width, threshold = oblique_split(
                    sample, rule, rows, node, value, weight, fit, draws,
                    tree.class_sums, terms, n_terms,
                )  # fmt: skip
                if width == 0:
                    continue
                n_terms += width
            if space is not None:
                if rule.kind == layout.AXIS:
                    column, code = cart_split(
                        sample, rule, rows, node, value, weight, space, pairs, limits, draws, used
                    )
                else:
                    column, code = conditional_split(
                        sample, rule, rows, node, value, weight, space, draws, used, tree.class_sums
                    )
                if column < 0:
                    continue
                width, nodes.feature[at] = 1, column
                threshold = place_threshold(
                    sample.values[column], sample.codes[column], rows, code, share, node.goes_left
                )
            nodes.left[at], nodes.threshold[at], nodes.n_terms[at] = size, threshold, width
            middle = tree.start[here] + partition(rows, node.goes_left, tree.spare)
            tree.start[size], tree.stop[size] = tree.start[here], middle
            tree.start[size + 1], tree.stop[size + 1] = middle, tree.stop[here]
            for side in range(2):
                tree.seed[size] = scramble(tree.seed[here], side + 1)
                nodes.depth[root + size] = nodes.depth[at] + 1
                size += 1
        sizes[number] = size
        root += size
    return int(n_terms)
