"""From a rendered template to blocks.

Templates mark their structure with a few HTML-like tags. Jinja escapes every value that it inserts,
so a tag can only come from a template, and users' text reaches the writers as plain characters.
"""

import html
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

from robustnb.report.document import (
    Answer,
    Bibliography,
    Block,
    Explorer,
    Figure,
    Figures,
    Heading,
    PageBreak,
    Paragraph,
    Span,
    Table,
    Text,
)
from robustnb.report.references import Reference
from robustnb.words import suggestion

if TYPE_CHECKING:
    from robustnb.report.pictures import Picture

_BLOCK = re.compile(
    r"<(?P<tag>h1|h2|byline|formula|answer|figure|table)(?P<options>\s[^>]*)?>(?P<body>.*?)</(?P=tag)>"
    r"|<(?P<mark>p|references|explorer|pagebreak)>",
    re.DOTALL,
)
_INLINE = re.compile(r"<(b|i|code|sub|citep|citet|ref|see)>(.*?)</\1>")
_KINDS = {"h1": "section", "h2": "section", "figure": "figure", "table": "table"}


def _tidied(source: str) -> str:
    """Undo a template's own line breaks and indents, and curl its apostrophes."""
    source = re.sub(r"[ \t]*\n[ \t\n]*(?=[,.;:)](?!\w)|<see>)", "", source)
    return re.sub(r"[ \t\n]+", " ", source).strip(" ").replace("'", "’")


def _inside(tag: str, source: str) -> tuple[str, str]:
    """What one element holds, and the source without it."""
    found = re.search(rf"<{tag}>(.*?)</{tag}>", source, re.DOTALL)
    return (found[1], source.replace(found[0], "", 1)) if found else ("", source)


def _key(element: re.Match[str]) -> str:
    found = re.search(r'key="([\w-]+)"', element["options"] or "")
    return found[1] if found else f"at-{element.start()}"


class Reader:
    """Reads one rendered template.

    With ``pictures`` it is a report, whose parts are numbered. Without, it is text to paste
    elsewhere, so tables, figures and the references to them are left out.
    """

    def __init__(
        self,
        source: str,
        library: Mapping[str, Reference],
        pictures: "Mapping[str, Picture] | None" = None,
    ) -> None:
        self._source, self._library, self._pictures = source, library, pictures
        self._numbers = {} if pictures is None else dict(self._numbered(pictures))

    @property
    def cited(self) -> tuple[Reference, ...]:
        """The works that the text cites, in the order of a reference list."""
        keys = " ".join(re.findall(r"<cite[pt]>(.*?)<", self._source)).split()
        works = map(self._reference, dict.fromkeys(keys))
        return tuple(sorted(works, key=lambda work: (work.authors[0].casefold(), work.year)))

    def blocks(self) -> tuple[Block, ...]:
        blocks: list[Any] = []
        for are_figures, run in groupby(self._parts(), lambda part: isinstance(part, Figure)):
            parts: list[Any] = list(run)
            blocks += [Figures(tuple(parts))] if are_figures else parts
        return tuple(blocks)

    def text(self) -> Text:
        """The whole source as one line, such as a title."""
        return self._text(self._source)

    def _numbered(self, pictures: "Mapping[str, Picture]") -> Iterator[tuple[str, str]]:
        counts = dict.fromkeys(_KINDS, 0)
        for element in _BLOCK.finditer(self._source):
            tag = element["tag"]
            absent = tag == "figure" and _key(element) not in pictures
            if tag not in _KINDS or absent or "unnumbered" in (element["options"] or ""):
                continue
            counts[tag] += 1
            if tag == "h1":
                counts["h2"] = 0
            number = f"{counts['h1']}.{counts['h2']}" if tag == "h2" else str(counts[tag])
            yield f"{_KINDS[tag]}:{_key(element)}", number

    def _parts(self) -> Iterator[Block | Figure]:
        position = 0
        for element in _BLOCK.finditer(self._source + "<p>"):
            if text := self._text(self._source[position : element.start()]):
                yield Paragraph(text)
            position = element.end()
            if part := self._part(element):
                yield part

    def _part(self, element: re.Match[str]) -> Block | Figure | None:
        tag, body = element["tag"] or element["mark"], element["body"]
        key = f"{_KINDS.get(tag)}:{_key(element)}"
        number = self._numbers.get(key, "")
        match tag:
            case "h1" | "h2":
                return Heading(int(tag[1]), self._text(body), key, number)
            case "byline" | "formula":
                return Paragraph(self._text(body), "byline" if tag == "byline" else "formula")
            case "answer":
                question, body = _inside("question", body)
                headline, body = _inside("headline", body)
                return Answer(*map(self._text, (question, headline, body)))
            case "figure" if number and self._pictures:
                return Figure(key, number, self._text(body), self._pictures[_key(element)])
            case "table" if number:
                return self._table(key, number, body)
            case "references" if self.cited:
                return Bibliography(self.cited)
            case "explorer":
                return Explorer()
            case "pagebreak":
                return PageBreak()
        return None

    def _table(self, key: str, number: str, body: str) -> Table:
        note, body = _inside("note", body)
        top, *lines = body.split("<tr>")
        caption, *titles = re.split(r"<th( number)?>", top)
        header = tuple(map(self._text, titles[1::2]))
        rows = tuple(tuple(map(self._text, line.split("<td>"))) for line in lines)
        if wrong := [len(row) for row in rows if len(row) not in (1, len(header))]:
            raise ValueError(f"The {key} has {len(header)} columns, but a row of {wrong[0]} cells.")
        numeric = tuple(map(bool, titles[::2]))
        return Table(key, number, self._text(caption), header, numeric, rows, self._text(note))

    def _text(self, source: str) -> Text:
        parts = _INLINE.split(_tidied(source))
        spans = [Span(html.unescape(parts[0]))]
        for tag, inner, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            inserted = self._inline(tag, inner)
            if tag == "see" and inserted:
                # After a remark in brackets, the pointer joins it.
                opening = Span(" (")
                if spans[-1].text.endswith(")"):
                    opening = Span(spans.pop().text[:-1] + "; ")
                inserted = [opening, *inserted, Span(")")]
            spans += [*inserted, Span(html.unescape(after))]
        return tuple(span for span in spans if span.text)

    def _inline(self, tag: Any, inner: str) -> list[Span]:
        keys = tuple(inner.split())
        if tag == "citep":
            works = (f"{work.names}, {work.year}" for work in map(self._reference, keys))
            return [Span(f"({'; '.join(works)})", tag, keys)]
        if tag == "citet":
            works = (f"{work.names} ({work.year})" for work in map(self._reference, keys))
            return [Span("; ".join(works), tag, keys)]
        if tag in ("ref", "see"):
            return list(self._pointers(keys))
        return [Span(html.unescape(inner), tag)]

    def _pointers(self, keys: tuple[str, ...]) -> Iterator[Span]:
        """Words such as "Table 2; Figures 3 and 4", for the parts that this report has."""
        by_kind: dict[str, list[str]] = {}
        for key in filter(keys.__contains__, self._numbers):
            by_kind.setdefault(key.partition(":")[0], []).append(key)
        for position, (kind, parts) in enumerate(by_kind.items()):
            name = kind.title() + "s" * (len(parts) > 1)
            joins = [f"{'; ' * bool(position)}{name}\N{NO-BREAK SPACE}"]
            joins += [", "] * (len(parts) - 2) + [" and "]
            for join, key in zip(joins, parts, strict=False):
                yield from (Span(join), Span(self._numbers[key], "ref", (key,)))

    def _reference(self, key: str) -> Reference:
        if key not in self._library:
            raise ValueError(
                f"A template cites {key!r}, which is not in references.toml."
                f"{suggestion(key, self._library)}"
            )
        return self._library[key]
