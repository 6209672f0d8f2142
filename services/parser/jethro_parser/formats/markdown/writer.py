"""Writes a translation as Markdown that parses to the same structure, with as few backslashes as is safe."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from jethro_parser.document.marks import Kind, Mark, interleave
from jethro_parser.document.model import Copy
from jethro_parser.formats.markdown import events


class Emphasis(NamedTuple):
    name: str
    element: str


class Label(NamedTuple):
    """Where a link's text is in the source, if that text is also its reference label."""

    start: int
    end: int


EMPHASES = {
    name: Emphasis(name, tag) for name, tag in [("Emphasis", "em"), ("Strong", "strong"), ("Strikethrough", "del")]
}

_SIGNIFICANT = re.compile(
    r"""
    (?P<address> (?:https?://|www\.) [^\s<>\[\]`\\|]* [\w/] )
  | (?P<brackets> \[ (?![!^xX ]?\]|[!^]) [\w ,.'’…-]* \] (?=[^(\[:]) )
  | \\ (?![\w ]) | \\_ | [`\[\]~|] | (?<![ ])\* | \*(?![ ]) | (?<![^\W_])_ | _(?![^\W_])
  | [<>{}$:"@^] | &(?=\#?\w++;) | (?<=\{)[%\#] | (?<!\S)\#(?=\#*\s*$) | [^\x00-\x7F]
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(
    r"[ \t]*(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>+*|~-]|=(?:=*+\s*+$|==)|:(?![^\W_])|!!!|\?\?\?|///))"
)
_ENTITIES = {"&": "&amp;", "<": "&lt;"}
_STATEMENT = re.compile("(?:im|ex)port ")
_HTML_BLOCK_START = re.compile(r"<(?:[?!]|(?:iframe|script|style|textarea)[\s>])", re.IGNORECASE)


class _Style(Enum):
    """The ways to write emphasis, from the closest to the source to the safest.

    There are several because `_` and `*` mean emphasis only beside certain characters.
    """

    AS_WRITTEN = auto()
    STARS = auto()
    HTML = auto()


class MarkdownWriter:
    def __init__(self, original: str, spellings: Mapping[str, str], in_table: bool, is_label: Callable[[str], bool]):
        self._original = original
        self._spellings = spellings
        self._in_table = in_table
        self._is_label = is_label

    def __call__(self, text: str, marks: Sequence[Mark], copy: Copy) -> str:
        for style in (_Style.AS_WRITTEN, _Style.STARS):
            parts = list(self._write(text, marks, copy, style))
            if _parses_as_meant(parts):
                break
        else:
            parts = list(self._write(text, marks, copy, _Style.HTML))
        output = "".join(written for _, written in parts)
        if _STATEMENT.match(output) and not _STATEMENT.match(self._original):  # MDX would read it as JavaScript
            return _escaped(output[0]) + output[1:]
        return output

    def _write(self, text: str, marks: Sequence[Mark], copy: Copy, style: _Style) -> Iterator[tuple[str | Mark, str]]:
        parts = list(interleave(text, marks))
        written = ["" if isinstance(part, str) else _write_mark(part, copy, style) for part in parts]
        # With no partner, these mean nothing.
        lone = [each for each in "~_" if text.count(each) == 1 and not any(each in mark for mark in written)]
        previous = "\n"
        for index, part in enumerate(parts):
            if isinstance(part, str):
                following = next(filter(None, written[index + 1 : index + 3]), "")
                written[index] = _guard_edges(self._escape(part, style, lone), previous, following)
                if self._in_table and written[index].endswith("\\\\"):  # it would escape the cell's bar
                    written[index] = written[index][:-2] + "&#92;"
            elif _ends_line(previous) and _HTML_BLOCK_START.match(written[index]):
                written[index] = "&#32;" + written[index]
            previous = written[index] or previous
            yield part, written[index]

    def _escape(self, text: str, style: _Style, lone: Sequence[str]) -> str:
        def escape(match: re.Match[str]) -> str:
            found = match[0]
            if match["address"] and found in self._original and style is not _Style.HTML:
                return found
            if match["brackets"] and "[" not in self._spellings and not self._is_label(found[1:-1]):
                return found
            if found in "<>{}":
                return self._write_bracket(text, match.start())
            if found == "#" and has_icu_count and text.endswith("{# ", 0, match.end() + 1):
                return found
            if len(found) > 1:
                return re.sub(r"[\\\[\]*_~&]", r"\\\g<0>", found)
            if not found.isascii() or found in '$:"@^' or (found == "|" and not self._in_table) or found in lone:
                return self._spellings.get(found, found)
            return self._spellings.get(found) or _escaped(found)

        has_icu_count = "{# " in text and self._has_icu_count(text)
        return _SIGNIFICANT.sub(escape, text)

    def _write_bracket(self, text: str, place: int) -> str:
        """Write a brace or an angle. `{` and `<` open code in MDX, so only the source can make them bare."""
        found = text[place]
        if text.endswith("{{", 0, place + 1):  # it would open a template tag
            return _escaped(found)
        is_safe = found in ">}" or text.startswith("< ", place)
        return self._spellings.get(found, found if is_safe else _escaped(found))

    def _has_icu_count(self, text: str) -> bool:
        """Whether a `{# ` is the count of an ICU plural, which needs no escape since no `#}` makes it a comment."""
        return "{# " in self._original and "#}" not in self._original and "#}" not in text


def _escaped(character: str) -> str:
    """With a backslash if MkDocs takes one there, as it does before fewer characters than CommonMark."""
    return f"\\{character}" if character in "\\`*_{}[]()>#+-.!|~" else _ENTITIES.get(character, f"&#{ord(character)};")


def _ends_line(written: str) -> bool:
    return written.rstrip(" \t>").endswith(("\n", "\r"))


def _guard_edges(text: str, previous: str, following: str) -> str:
    """Escape what would join the markup beside it, or start a block."""
    if _ends_line(previous) and (start := _BLOCK_START.match(text)):
        text = start[0] + _escaped(text[start.end()]) + text[start.end() + 1 :]
    elif previous.endswith("]") and text.startswith(("(", ":")):
        text = _escaped(text[0]) + text[1:]
    return text[:-1] + "\\!" if text.endswith("!") and following.startswith("[") else text


def _write_mark(mark: Mark, copy: Copy, style: _Style) -> str:
    written = copy(mark.start, mark.end)
    if isinstance(mark.detail, Label):
        return f"][{copy(*mark.detail)}]"
    if not isinstance(mark.detail, Emphasis) or mark.kind is Kind.FIXED or style is _Style.AS_WRITTEN:
        return written
    if style is _Style.STARS:
        return written.replace("_", "*")
    return f"<{'/' * (mark.kind is Kind.CLOSE)}{mark.detail.element}>"


def _parses_as_meant(parts: list[tuple[str | Mark, str]]) -> bool:
    """Whether Markdown would read the written emphasis as intended.

    It parses a copy that has the same characters beside each delimiter, and needs nothing else from the document.
    """
    probe, meant = "a ", []
    for part, written in parts:
        if isinstance(part, str):
            probe += written
        elif isinstance(part.detail, Emphasis) and part.kind is not Kind.FIXED:
            meant.append((part.detail.name, len(probe) + len(written) * (part.kind is Kind.CLOSE)))
            probe += written
        elif written in ("[", "![") or written.startswith("]"):
            probe += written if written.endswith("[") else "](a)"
        elif written:
            probe += " " if part.kind in (Kind.GAP, Kind.REDUNDANT_SPACE) or not written.strip("\\\r\n\t >") else "."
    if not meant and not any(each in probe for each in "*_~"):
        return True
    found = [
        (event.name, event.start if event.kind == "Start" else event.end)
        for event in events.parse(probe)
        if event.name in EMPHASES
    ]
    return found == meant
