"""Finds how far a translation must shrink to stay in its box. All lengths are in points.

PowerPoint shrinks text only while someone edits it, and otherwise shows the scale that the file gives. There are no
fonts here, so widths are those of a usual sans-serif. The source's text corrects them: it is taken to fit.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from jethro.languages.scripts import UNSPACED

_LINE_HEIGHT = 1.2  # of the size
_SLACK = 1.03
_UNWRAPPED_SLACK = 1.15  # a box that does not wrap hugs its text, and usually has room beside it
_SCALES = [step / 20 for step in range(20, 9, -1)]
_FONT_WIDTHS = 1.0, 0.9, 0.8
_WORD = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}-]++-?\s*+|[\s-]\s*+")


class Box(NamedTuple):
    width: float
    height: float
    wraps: bool


class Paragraph(NamedTuple):
    text: str
    size: float
    indent: float = 0
    line_spacing: float = 1
    space_around: float = 0


class _Extent(NamedTuple):
    width: float  # of the widest thing that cannot be wrapped
    height: float


def find_scale(box: Box, source: Sequence[Paragraph], translation: Sequence[Paragraph]) -> float:
    """The largest scale, from 1 down to a half, at which it fits the box or takes no more room than its source."""
    text = _Text(translation, box)
    if _is_within(text.extent(1, 1), _Extent(box.width, box.height)):
        return 1
    original, room = _Text(source, box), _Extent(box.width, box.height * _SLACK)
    font_width = next((each for each in _FONT_WIDTHS if _is_within(original.extent(1, each), room)), 1)
    room = _Extent(*map(max, room, original.extent(1, font_width)))
    if not box.wraps:
        room = room._replace(width=room.width * _UNWRAPPED_SLACK)
    return next((scale for scale in _SCALES if _is_within(text.extent(scale, font_width), room)), _SCALES[-1])


class _Text:
    def __init__(self, paragraphs: Sequence[Paragraph], box: Box) -> None:
        self._box = box
        self._paragraphs = [(each, [self._words(line) for line in each.text.split("\n")]) for each in paragraphs]

    def extent(self, scale: float, font_width: float) -> _Extent:
        width = height = 0.0
        for index, (paragraph, lines) in enumerate(self._paragraphs):
            size = paragraph.size * scale
            room = max(self._box.width - paragraph.indent, 1) / (size * font_width)
            count = sum(_count_lines(words, room) for words in lines)
            height += count * size * _LINE_HEIGHT * paragraph.line_spacing + bool(index) * paragraph.space_around
            widest = max((word for words in lines for word, _ in words), default=0)
            width = max(width, paragraph.indent + widest * size * font_width)
        return _Extent(width, height)

    def _words(self, line: str) -> list[tuple[float, float]]:
        """The width of each, in ems, without and with the space after it."""
        words = _WORD.findall(line) if self._box.wraps else [line]
        return [(width := sum(map(_width, word.rstrip())), width + _width(" ") * word[-1:].isspace()) for word in words]


def _count_lines(words: Sequence[tuple[float, float]], room: float) -> int:
    count, used = 1, 0.0
    for width, spaced_width in words:
        if used and used + width > room:
            count, used = count + 1, 0
        used += spaced_width
    return count


def _is_within(extent: _Extent, room: _Extent) -> bool:
    return extent.width <= room.width and extent.height <= room.height


@lru_cache(maxsize=4096)
def _width(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    if character in " !'(),-./:;Ifijlrt’":
        return 0.28
    if character in "%@MWmw":
        return 0.85
    return 0.69 if character.isupper() else 0.55
