"""Counts, lists and hints for messages. Nothing heavy loads here, as `--help` uses them."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def inflected(count: float, noun: str, plural: str | None = None) -> str:
    return noun if count == 1 else plural or f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {inflected(count, noun)}"


def in_words(items: Sequence[str]) -> str:
    """Items as in a sentence: a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def listed(names: Iterable[object], most: int = 5) -> str:
    """Names for a message: 'a', 'b' and 7 more."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(typed: object, known: Iterable[object]) -> str:
    """A sentence that offers a known name which begins like, or is close to, the typed one."""
    names, wanted = {str(name).casefold(): name for name in known}, str(typed).casefold()
    begun = [name for name in names if name.startswith(wanted) and len(wanted.strip("-")) > 2]
    nearest = sorted(begun, key=len) or get_close_matches(wanted, names, n=1, cutoff=0.65)
    return f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
