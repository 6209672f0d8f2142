"""The lines of plain text, and whether they were hard-wrapped."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")

_MARGIN = re.compile(
    r"""
    (?P<indent> \s* (?: >\s* )* )
    (?P<bullet>
        (?: [-*+•◦‣▪●○·–] | \#{1,6} | \d{1,3} (?:\.\d{1,3})* [.)]
          | \(? (?: [a-z] | [ivx]{2,4} | \d{1,3} ) \) | [a-z]\. )
        \s+ (?: \[[ xX]\] \s+ )?
    )?
    """,
    re.VERBOSE,
)
_STOP = re.compile(r"""[.!?…:]["'”’»)\]]*$""")

_MIN_WIDTH, _CUSTOMARY_WIDTH, _MAX_WIDTH = 30, 80, 160
_OVERHANG = 1.15  # how far past the width a wrapped line may still go
_SAMPLE_LINES = 20_000


class Line(NamedTuple):
    indent: str  # white space, and the marks of quoted mail
    bullet: str
    text: str
    start: int  # of `text`, in the source
    ending: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def width(self) -> int:
        return len(self.indent) + len(self.bullet) + len(self.text)

    @property
    def has_stop(self) -> bool:
        return _STOP.search(self.text[-8:]) is not None

    def runs_into(self, following: "Line") -> bool:
        """Whether the break between the two is plainly inside a sentence."""
        return not self.has_stop and following.text[:1].islower()

    def is_full(self, following: "Line", width: int) -> bool:
        """Whether the next word would not have fitted. People wrap raggedly, so nearly is enough."""
        return self.width + 1 + len(following.text.split(maxsplit=1)[0]) > 0.85 * width


def read_lines(source: str) -> Iterator[Line]:
    start = 1 if source.startswith("\ufeff") else 0
    while start < len(source):
        line_break = LINE_BREAK.search(source, start)
        end, following = line_break.span() if line_break else (len(source), len(source))
        margin = _MARGIN.match(source, start, end)
        assert margin  # all of it is optional
        text = source[margin.end() : end].rstrip()
        yield Line(margin["indent"], margin["bullet"] or "", text, margin.end(), source[end:following])
        start = following


def detect_width(lines: Iterable[Line]) -> int | None:
    """The width that the lines were wrapped at, or None if each stands alone.

    Wrapping leaves many breaks inside sentences, all near one column. Short lines, such as headings
    and menus, say nothing either way.
    """
    breaks = [(line, following) for line, following in _inner_breaks(lines) if line.width >= _MIN_WIDTH]
    inside = [(line, following) for line, following in breaks if line.runs_into(following)]
    if not inside:
        return None
    width = _usual_maximum(line.width for line, _ in inside)
    full = sum(line.is_full(following, width) for line, following in inside)
    too_long = sum(max(line.width, following.width) > _OVERHANG * width for line, following in breaks)
    widest = _MAX_WIDTH if len(inside) > 2 else _CUSTOMARY_WIDTH  # a stray break or two prove little
    if width > widest or full < 0.6 * len(inside) or full < 0.25 * len(breaks) or too_long > 0.25 * len(breaks):
        return None
    return _usual_maximum(line.width for pair in breaks for line in pair if line.width <= _OVERHANG * width)


def measure_width(lines: Iterable[Line]) -> int:
    """The width of lines that are known to be wrapped."""
    return _usual_maximum(line.width for pair in _inner_breaks(lines) for line in pair)


def _inner_breaks(lines: Iterable[Line]) -> Iterator[tuple[Line, Line]]:
    for line, following in pairwise(islice(lines, _SAMPLE_LINES)):
        if line.text and following.text and not following.bullet:
            yield line, following


def _usual_maximum(widths: Iterable[int]) -> int:
    """Ignores the widest few, which hold a long address or the like."""
    ordered = sorted(widths) or [_MAX_WIDTH]
    return ordered[len(ordered) * 98 // 100]
