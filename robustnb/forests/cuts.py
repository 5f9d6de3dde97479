"""The best cut of one column in one node, among all cuts between its distinct values.

A row's weight and weighted residual are rounded to integers and packed into one word. Running
sums then cost one addition, and do not depend on the order of the rows.
"""

import numpy as np

from robustnb.compiled import kernel
from robustnb.forests.draws import below
from robustnb.forests.layout import TIE, Array
from robustnb.forests.spaces import CutSpace, NodeRows

_WEIGHT_BITS = 32
_WEIGHT_RANGE = float(1 << 25)
_RESIDUAL_RANGE = float(1 << 31)
_EXPONENT = 0x7FF << 52
_RANKS_PER_LINE = 32
_ONE = np.uint64(1)


@kernel(inner=True, inline=True)
def weight_of(word: int) -> np.int32:
    return np.int32(word)


@kernel(inner=True, inline=True)
def residual_of(word: int) -> np.int32:
    return np.int32(word >> _WEIGHT_BITS)


@kernel(inner=True, inline=True)
def pack(residual: float, weight: float) -> int:
    """Both rounded, in one word. No row weighs nothing."""
    return (int(np.int32(np.rint(residual))) << _WEIGHT_BITS) + max(1, int(np.int32(weight + 0.5)))


@kernel(inner=True)
def weight_unit(total: float) -> float:
    """The integer that stands for a weight of 1: a power of two, so that counts stay exact."""
    return _WEIGHT_RANGE / np.int64(np.float64(total).view(np.int64) & _EXPONENT).view(np.float64)


@kernel(inner=True, fast_math=True)
def pack_residuals(
    weights: Array, residuals: Array, unit: float, packed: Array
) -> tuple[int, float]:
    """Pack a centred target. Returns the packed weight, and the factor that turns a score into
    a fall in squared error."""
    size = len(weights)
    spread = 0.0
    for i in range(size):
        spread += abs(weights[i] * residuals[i])
    scale = _RESIDUAL_RANGE / spread
    total = 0
    for i in range(size):
        packed[i] = pack(weights[i] * residuals[i] * scale, weights[i] * unit)
        total += weight_of(packed[i])
    return total, total * unit / (scale * scale)


@kernel(inner=True)
def pack_classes(node: NodeRows, size: int, unit: float, class_total: Array) -> int:
    """Pack each row's class with its weight, and total the classes. Returns the packed weight."""
    for label in range(len(class_total)):
        class_total[label] = 0
    total = 0
    for i in range(size):
        weight = max(1, int(node.weight[i] * unit + 0.5))
        node.packed[i] = (int(node.y[i]) << _WEIGHT_BITS) + weight
        class_total[np.uint32(node.y[i])] += weight
        total += weight
    return total


@kernel(inner=True)
def fetch_ranks(ranks: Array, rows: Array, columns: Array, sink: Array) -> None:
    """Read a large table's ranks into the cache. Plain reads wait for memory many at a time,
    which reads that decide where to write cannot do."""
    n_rows, checksum = ranks.shape[1], 0
    for column in columns:
        line = ranks[column]
        if len(rows) * _RANKS_PER_LINE < n_rows:
            for row in rows:
                checksum += line[row]
        else:
            for step in range(n_rows // _RANKS_PER_LINE):
                checksum += line[step * _RANKS_PER_LINE]
    sink[0] = checksum


@kernel(inner=True, inline=True)
def _count_bits(word: np.uint64) -> np.uint64:
    # The compiler knows this idiom and emits one instruction.
    word -= (word >> _ONE) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel(inner=True, inline=True)
def order_rows(ranks: Array, rows: Array, space: CutSpace) -> None:
    """Sort the node by one column into ``space.order``, with no branch that depends on data.

    A row's place is the number of smaller ranks in the node, read from a bit set of them.
    """
    size, keys, order = len(rows), space.keys, space.order
    bits, words, before = space.bits, space.words, space.before
    if size * size <= 3 * len(bits):
        for i in range(size):
            keys[i] = ranks[rows[i]]
        for i in range(size):
            place = 0
            for other in range(size):
                place += keys[other] < keys[i]
            order[np.uint32(place)] = i
        return
    for i in range(size):
        rank = np.uint64(ranks[rows[i]])
        keys[i] = rank
        bits[rank >> np.uint64(6)] |= _ONE << (rank & np.uint64(63))
    seen = np.uint64(0)
    for word in range(len(bits)):
        words[word] = bits[word]
        before[word] = seen
        seen += _count_bits(bits[word])
        bits[word] = 0
    for i in range(size):
        rank = np.uint64(keys[i])
        at = rank >> np.uint64(6)
        smaller = words[at] & ((_ONE << (rank & np.uint64(63))) - _ONE)
        order[before[at] + _count_bits(smaller)] = i


@kernel(inner=True)
def offer_random_cuts(
    codes: Array, rows: Array, order: Array, offered: Array, n_cuts: int, state: Array
) -> None:
    """Mark at most ``n_cuts`` of the gaps between distinct values, chosen uniformly."""
    gaps = 0
    for place in range(len(rows) - 1):
        offered[place] = codes[rows[order[place]]] != codes[rows[order[place + 1]]]
        gaps += offered[place]
    for place in range(len(rows) - 1):
        if offered[place] and gaps > n_cuts:
            offered[place] = below(state, gaps) < n_cuts
            n_cuts -= offered[place]
            gaps -= 1


@kernel(inner=True, inline=True)
def scan_levels(
    codes: Array,
    levels: int,
    rows: Array,
    packed: Array,
    histogram: Array,
    total: int,
    least: int,
    bar: float,
) -> tuple[float, int]:
    """The best score above ``bar`` and the last code on its left (-1 if none), by histogram."""
    for quad in range(len(rows) >> 2):
        # Reading four codes before any write keeps the reads from waiting on the writes.
        i = 4 * quad
        a, b, c, d = codes[rows[i]], codes[rows[i + 1]], codes[rows[i + 2]], codes[rows[i + 3]]
        histogram[a] += packed[i]
        histogram[b] += packed[i + 1]
        histogram[c] += packed[i + 2]
        histogram[d] += packed[i + 3]
    for i in range(len(rows) & ~3, len(rows)):
        histogram[codes[rows[i]]] += packed[i]
    best, cut, running = bar, -1, 0
    for code in range(levels):
        running += histogram[code]
        histogram[code] = 0
        left = weight_of(running)
        residual = float(residual_of(running))
        balance = float(left * (total - left))
        if residual * residual > bar * balance and least <= left <= total - least:
            best, cut = residual * residual / balance, code
            bar = best * (1 + TIE)
    return best, cut


@kernel(inner=True, inline=True)
def scan_residuals(
    codes: Array, rows: Array, packed: Array, space: CutSpace, total: int, least: int, bar: float
) -> tuple[float, int]:
    """As ``scan_levels``, from rows in order."""
    order = space.order
    best, cut, running = bar, -1, 0
    for place in range(len(rows) - 1):
        running += packed[order[place]]
        left = weight_of(running)
        residual = float(residual_of(running))
        balance = float(left * (total - left))
        if residual * residual > bar * balance and least <= left <= total - least:
            code = codes[rows[order[place]]]
            if space.offered[place] and code != codes[rows[order[place + 1]]]:
                best, cut = residual * residual / balance, int(code)
                bar = best * (1 + TIE)
    return best, cut


@kernel(inner=True, inline=True)
def scan_classes(
    codes: Array, rows: Array, packed: Array, space: CutSpace, total: int, least: int, bar: float
) -> tuple[float, int]:
    """As ``scan_residuals``, scoring the children's summed squared class weights over size."""
    order, class_total, class_left = space.order, space.class_total, space.class_left
    squares_left = squares_right = left = 0
    for label in range(len(class_total)):
        class_left[label] = 0
        squares_right += class_total[label] * class_total[label]
    best, cut = bar, -1
    for place in range(len(rows) - 1):
        word = packed[order[place]]
        weight, moved = weight_of(word), np.uint32(residual_of(word))
        twice = 2 * class_left[moved] + weight
        class_left[moved] += weight
        squares_left += weight * twice
        squares_right += weight * (twice - 2 * class_total[moved])
        left += weight
        on_left, on_right = float(left), float(total - left)
        score = squares_left * on_right + squares_right * on_left
        if score > bar * on_left * on_right and least <= left <= total - least:
            code = codes[rows[order[place]]]
            if space.offered[place] and code != codes[rows[order[place + 1]]]:
                best, cut = score / (on_left * on_right), int(code)
                bar = best * (1 + 1e-12)
    return best, cut
