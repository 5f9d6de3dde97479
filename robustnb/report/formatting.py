"""Numbers and lists as a journal prints them. Rounding never changes what a number says."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal

from robustnb.words import in_words, inflected

MISSING = "–"
MINUS = "−"
SIGNIFICANCE = 0.05

_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS = 6
_LARGEST_PLAIN = 1e6


def fixed(value: float, decimals: int, *, signed: bool = False) -> str:
    """A set number of decimals, with thousands separators and a true minus sign.

    >>> fixed(-1234.5, 2), fixed(0.002, 3, signed=True), fixed(-0.0001, 2)
    ('−1,234.50', '+0.002', '0.00')
    """
    if math.isnan(value):
        return MISSING
    digits = "∞" if math.isinf(value) else f"{abs(value):,.{decimals}f}"
    if not digits.strip("0."):
        return digits
    return (MINUS if value < 0 else "+" if signed else "") + digits


def decimals_for(value: float, digits: int = 3) -> int:
    """The decimals that show this many significant digits of ``value``."""
    if value == 0 or not math.isfinite(value):
        return 0
    return max(0, digits - 1 - Decimal(f"{value:.{digits - 1}e}").adjusted())


def number(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """Significant digits, with a power of ten only where plain notation is hard to read.

    >>> number(54.321), number(0.0343), number(12345.6), number(1.5e-9)
    ('54.3', '0.0343', '12,346', '1.50 × 10⁻⁹')
    """
    if value == 0 or not math.isfinite(value) or 1e-4 <= abs(value) < _LARGEST_PLAIN:
        return fixed(value, decimals_for(value, digits), signed=signed)
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    exponent = str(int(power)).translate(_SUPERSCRIPTS)
    return f"{fixed(float(mantissa), digits - 1, signed=signed)} × 10{exponent}"


def short(value: float, digits: int = 3) -> str:
    """``number`` without trailing zeros, for settings and counts.

    >>> short(0.02), short(7.0), short(1500), short(2e-7)
    ('0.02', '7', '1,500', '2 × 10⁻⁷')
    """
    mantissa, times, power = number(value, digits).partition(" × ")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + times + power


def score(value: float, *, like: float | None = None, signed: bool = False) -> str:
    """A score, or a difference of scores, with the decimals of the score ``like``.

    That makes three decimals for an AUC and three significant digits for an error. Digits are
    added where rounding would show a perfect score, or hide the sign of a small difference.

    >>> score(0.68351), score(0.99971), score(54.32), score(-1.234, like=54.32)
    ('0.684', '0.9997', '54.3', '−1.2')
    >>> score(-0.0003, like=0.9)
    '−0.0003'
    """
    reference = abs(value if like is None else like)
    decimals = 3 if 0.1 <= reference <= 1 or reference == 0 else decimals_for(reference)
    if decimals > _MOST_DECIMALS or reference >= _LARGEST_PLAIN:
        return number(value, signed=signed)
    misleading = (0, 1) if reference <= 1 else (0,)
    for places in range(decimals, decimals + 3):
        if round(value, places) not in misleading:
            return fixed(value, places, signed=signed)
    return fixed(value, decimals, signed=signed)


def interval(low: float, high: float, *, like: float | None = None) -> str:
    """Both ends in the same style, joined by "to" so that a minus sign stays legible.

    >>> interval(-0.0123, 0.0456, like=0.8)
    '−0.012 to 0.046'
    """
    if math.isnan(low) or math.isnan(high):
        return MISSING
    like = max(abs(low), abs(high)) if like is None else like
    return f"{score(low, like=like)} to {score(high, like=like)}"


def estimate(value: float, low: float, high: float, *, like: float | None = None) -> str:
    """An estimate with its 95% interval, if it has one.

    >>> estimate(0.684, 0.6123, 0.7561)
    '0.684 (95% CI 0.612 to 0.756)'
    """
    like = value if like is None else like
    ends = interval(low, high, like=like)
    return score(value, like=like) + ("" if ends == MISSING else f" (95% CI {ends})")


def quartiles(
    first: float,
    median: float,
    third: float,
    *,
    like: Sequence[float] = (),
    beside: Sequence[float] = (),
) -> str:
    """A median with its quartiles, to decimals that tell them apart, or tell ``like`` apart.

    Decimals are dropped only if these values and all ``beside`` them are whole.

    >>> quartiles(13, 15, 19.14), quartiles(0, 1, 2), quartiles(2001.2, 2003, 2004.56)
    ('15.0 (13.0 to 19.1)', '1 (0 to 2)', '2,003.0 (2,001.2 to 2,004.6)')
    """
    values = (median, first, third)
    low, high = like or (first, third)
    size = max(abs(low), abs(high)) or max(map(abs, values))
    reach = min(size, 10 * (high - low) or size)
    are_whole = size < _LARGEST_PLAIN and all(value % 1 == 0 for value in (*values, *like, *beside))
    return "{} ({} to {})".format(
        *(whole(v) if are_whole else score(v, like=reach) for v in values)
    )


def p_number(p: float) -> str:
    """A p-value for a table cell. It is never rounded across 0.05.

    >>> p_number(0.0002), p_number(0.04996), p_number(0.771), p_number(1.0)
    ('< 0.001', '0.04996', '0.77', '> 0.99')
    """
    if p < 0.001:
        return "< 0.001"
    if p > 0.99:
        return "> 0.99"
    decimals = 3 if p < 0.1 else 2
    while p < SIGNIFICANCE <= round(p, decimals):
        decimals += 1
    return fixed(p, decimals)


def p_value(p: float) -> str:
    """A p-value for a sentence.

    >>> p_value(0.0002), p_value(0.031)
    ('p < 0.001', 'p = 0.031')
    """
    text = p_number(p)
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def percent(share: float, decimals: int | None = 1) -> str:
    """A share in percent; only none and all show as 0 and 100. None drops trailing zeros.

    >>> percent(0.49), percent(0.99996), percent(0.7, None), percent(1.0)
    ('49.0%', '99.996%', '70%', '100%')
    """
    if math.isnan(share):
        return MISSING
    if math.isclose(share, 0, abs_tol=1e-9) or math.isclose(share, 1):
        return f"{round(100 * share)}%"
    places = 2 if decimals is None else decimals
    while round(100 * share, places) in (0, 100):
        places += 1
    text = fixed(100 * share, places)
    return (text.rstrip("0").rstrip(".") if decimals is None else text) + "%"


def whole(count: float) -> str:
    """A count with thousands separators."""
    return fixed(count, 0)


def counted(count: float, noun: str, plural: str | None = None, *, words: bool = False) -> str:
    """A count and its noun. With ``words``, counts under ten are spelled out, as in prose.

    >>> counted(1, "row"), counted(1200, "row"), counted(3, "class", "classes", words=True)
    ('1 row', '1,200 rows', 'three classes')
    """
    amount = spelled(count) if words else whole(count)
    return f"{amount} {inflected(count, noun, plural)}"


def spelled(count: float) -> str:
    """A count in words if it is under ten."""
    return _SMALL_NUMBERS[int(count)] if count in range(10) else whole(count)


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Items joined as in a sentence. Past ``most`` items, the rest are counted.

    >>> listed("abc"), listed("abcde", 2)
    ('a, b and c', 'a, b and three others')
    """
    parts = list(items)
    if most is not None and len(parts) > most + 1:
        parts[most:] = [counted(len(parts) - most, "other", words=True)]
    return in_words(parts)


def duration(seconds: float) -> str:
    """A running time in the unit that suits it.

    >>> duration(0.1234), duration(150), duration(9000)
    ('0.12 s', '2.5 min', '2.5 h')
    """
    size, unit = (1, "s") if seconds < 120 else (60, "min") if seconds < 7200 else (3600, "h")
    return f"{number(seconds / size, 2)} {unit}"
