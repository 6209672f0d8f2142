"""Plain text: one passage to a line, or to a hard-wrapped paragraph."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from jethro.pair import Pair
from jethro_parser.document.marks import Mark
from jethro_parser.document.model import LINE_BREAK, PAUSE, Copy, Document, Passage, Scan
from jethro_parser.document.problems import Notice
from jethro_parser.formats.source import Source
from jethro_parser.formats.text.lines import Line, Role, detect_width, measure_width, read_lines
from jethro_parser.formats.text.roles import sort_lines
from jethro_parser.formats.text.wrapping import join_lines, wrap
from jethro_parser.inline import read_inline
from jethro_parser.inline.program_output import LEFT_OUT

# A tab or a wide gap separates columns, which are translated apart so that the gap survives.
_CELL = re.compile(r"\S++(?:[^\S\t]{1,2}+\S++)*+")
# A long line is read in parts, which end between sentences if they can, or else between words.
_LONG_LINE = 4000
_PART = re.compile(
    r""".{1,4000}+ (?: $ | .{0,4000}? [^\W\dA-Z]{4} [.!?] (?=\s[^\sa-z]) | .{0,4000}? [.!?。！？।] (?=\s)
                     | .{0,4000}? (?=\s|$) | .{0,4000}? 。 | .{0,4000} )""",
    re.VERBOSE | re.DOTALL,
)
_NEWLINES = ("\n", "\r\n", "\r")
_NOT_PROSE = re.compile(r"\||\d --> \d|^(?:\$ |\./)| --[a-z-]+=")  # a table's row, a subtitle's times, a command
_FIELD = re.compile(r"[A-Z][\w-]{1,20}: ")  # as in the head of a mail
# A paragraph is released whole, so a very long one is ended at the next line that ends a sentence,
# and one with no such line is ended anyway.
_LONG_PARAGRAPH, _MAX_PARAGRAPH = 7000, 14_000  # characters


def recognises(source: Source) -> bool:
    """What no other format has recognised is text, unless it is an archive."""
    return source.archive is None


def read(source: Source) -> Document:
    decoded = source.decode()
    is_forced = source.line_breaks == "reflow"
    width = None if source.line_breaks == "keep" else _wrapped_width(decoded.text, is_forced)

    def scan(pair: Pair) -> Scan:
        found = _find_passages(decoded.text, width, is_forced)
        return read_inline(found, decoded.text, pair, finds_output=False)

    return Document(decoded.text, scan, decoded.output_encoding, decoded.warning)


def _wrapped_width(text: str, is_forced: bool) -> int | None:
    """The width that the text is wrapped at, or None if it is not. `is_forced` means that the caller says it is."""
    if not (is_forced or LINE_BREAK.search(text)):
        return None
    return detect_width(read_lines(text)) or (measure_width(read_lines(text)) if is_forced else None)


def _find_passages(source: str, width: int | None, forced: bool) -> Scan:
    lines = sort_lines(source)
    has_found_output, newline = False, "\n"
    for paragraph in _paragraphs(lines, width, forced) if width else ([line] for line in lines):
        first = paragraph[0]
        if first.ending in _NEWLINES:
            newline = first.ending
        if first.role is Role.OUTPUT or not first.text:
            is_first_output = first.role is Role.OUTPUT and not has_found_output
            has_found_output |= is_first_output
            yield Notice(LEFT_OUT, first.start, first.end) if is_first_output else PAUSE
        elif first.role is Role.MESSAGE:
            yield Passage(first.start, first.end, first.text)
        # A lone line is wrapped only if it is a sentence that fitted. A heading stays on its line.
        elif width and (len(paragraph) > 1 or (first.has_stop and _is_prose(first) and first.width <= width)):
            text = join_lines([line.text for line in paragraph])
            yield Passage(first.start, paragraph[-1].end, text, partial(_wrap, paragraph, width, newline))
        else:
            yield from _cells(first)


def _cells(line: Line) -> Iterator[Passage]:
    parts = [(0, len(line.text))] if len(line.text) < _LONG_LINE else map(re.Match.span, _PART.finditer(line.text))
    for start, end in parts:
        for cell in _CELL.finditer(line.text, start, end):
            yield Passage(line.start + cell.start(), line.start + cell.end(), cell[0])


def _paragraphs(lines: Iterable[Line], width: int, forced: bool) -> Iterator[list[Line]]:
    paragraph: list[Line] = []
    for line in lines:
        if paragraph and not _continues(paragraph, line, width, forced):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _continues(paragraph: list[Line], line: Line, width: int, forced: bool) -> bool:
    previous = paragraph[-1]
    if line.bullet or previous.ending not in _NEWLINES or not (_is_prose(previous) and _is_prose(line)):
        return False
    if line.end - paragraph[0].start > _MAX_PARAGRAPH:
        return False
    if line.indent != previous.indent:
        # Only a paragraph's first line may be indented differently from the rest.
        opens_block = previous.has_stop and len(line.indent) > len(previous.indent) + len(previous.bullet)
        if len(paragraph) > 1 or opens_block or line.indent.count(">") != previous.indent.count(">"):
            return False
    is_sign_off = line.text.endswith(",") and line.width < width / 2
    if previous.has_stop and (is_sign_off or line.start - paragraph[0].start > _LONG_PARAGRAPH):
        return False
    if _FIELD.match(line.text) and _FIELD.match(paragraph[0].text):
        return False
    # A line that stops short on purpose, as in verse or an address, keeps its break.
    return forced or previous.is_full(line, width) or (previous.runs_into(line) and previous.width > 0.6 * width)


def _is_prose(line: Line) -> bool:
    if line.role is not Role.TEXT or len(line.text) > _MAX_PARAGRAPH:
        return False
    return any(map(str.isalnum, line.text)) and not _NOT_PROSE.search(line.text) and bool(_CELL.fullmatch(line.text))


def _wrap(
    paragraph: list[Line], width: int, newline: str, translation: str, _marks: Sequence[Mark], _copy: Copy
) -> str:
    first = paragraph[0]
    margin = len(first.indent) + len(first.bullet)
    indent = paragraph[1].indent if len(paragraph) > 1 else first.indent + " " * len(first.bullet)
    width = max(width, 2 * len(indent))  # or a deep margin would be repeated for every word
    return newline.join(wrap(translation, width, " " * margin, indent))[margin:]
