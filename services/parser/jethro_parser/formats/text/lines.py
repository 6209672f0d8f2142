"""The lines of plain text, and whether they were hard-wrapped."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice, pairwise
from typing import NamedTuple

from jethro.languages.scripts import SOUTHEAST_ASIAN, has_unspaced
from jethro_parser.document.model import LINE_BREAK
from jethro_parser.formats.text.wrapping import count_columns

_MARGIN = re.compile(
    r"""
    (?P<indent> \s* (?: >\s* | //\s+ ){0,100} )
    (?P<bullet>
        (?: [-*+•◦‣▪●○·–] | \#{1,6} | \d{1,3} (?:\.\d{1,3}){0,20} [.)]
          | \(? (?: [a-z] | [ivx]{2,4} | \d{1,3} ) \) | [a-z]\. )
        \s+ (?: \[[ xX]\] \s+ )?
    )?
    """,
    re.VERBOSE,
)
_STOP = re.compile(r"""[.!?…:。！？：।؟]["'”’»)\]」』）]*$""")
_UNFINISHED = re.compile(r"(?:[,，、،]| [a-zà-ÿ]{1,3})$")
_WITHOUT_STOPS = re.compile(f"[{SOUTHEAST_ASIAN}]")

_MIN_WIDTH, _MAX_WIDTH = 30, 160
_CUSTOMARY_WIDTHS = range(50, 81)
_OVERHANG = 1.15  # how far past the width a wrapped line may still go
_SAMPLE_LINES, _SAMPLE_COLUMNS = 5000, 1000
_UNSPACED_WORD_COLUMNS = 4


class Role(Enum):
    TEXT = auto()
    OUTPUT = auto()  # of a program, which stays as it is
    MESSAGE = auto()  # in ICU's syntax, whose spaces and line ends divide nothing


class Line(NamedTuple):
    indent: str  # white space, and the marks of quoted mail or of comments
    bullet: str
    text: str
    start: int  # of `text`, in the source
    ending: str
    role: Role = Role.TEXT

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def width(self) -> int:
        return len(self.indent) + len(self.bullet) + count_columns(self.text)

    @property
    def has_stop(self) -> bool:
        return _STOP.search(self.text[-8:]) is not None

    def runs_into(self, following: "Line") -> bool:
        """Whether the break between the two is plainly inside a sentence."""
        first = following.text[:1]
        return not self.has_stop and bool(
            first.islower() or _UNFINISHED.search(self.text[-4:]) or (first and unicodedata.category(first) == "Lo")
        )

    def is_full(self, following: "Line", width: int) -> bool:
        """Whether the next word would not have fitted. People wrap raggedly, so nearly is enough."""
        word = following.text.split(maxsplit=1)[0]
        return self.width + 1 + (_UNSPACED_WORD_COLUMNS if has_unspaced(word) else len(word)) > 0.85 * width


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
    blocks = _blocks(lines)
    evidence = [(block, inside) for block in blocks if (inside := _breaks_inside_sentences(block))]
    inside = [each for _, breaks in evidence for each in breaks]
    if not inside:
        return None
    width = _usual_maximum(line.width for line, _ in inside)
    if width > _MAX_WIDTH or (len(inside) < 4 and width not in _CUSTOMARY_WIDTHS):  # a stray break proves little
        return None
    full = sum(line.is_full(following, width) for line, following in inside)
    all_breaks = sum(line.width >= _MIN_WIDTH for block in blocks for line in block[:-1])
    widths = [line.width for block, _ in evidence for line in block]
    fitting = [each for each in widths if each <= _OVERHANG * width]
    is_wrapped = full >= max(0.6 * len(inside), 0.25 * all_breaks) and len(fitting) > 0.8 * len(widths)
    return _usual_maximum(fitting) if is_wrapped else None


def measure_width(lines: Iterable[Line]) -> int:
    """The width of lines that are known to be wrapped."""
    return _usual_maximum(line.width for block in _blocks(lines) if len(block) > 1 for line in block)


def _blocks(lines: Iterable[Line]) -> list[list[Line]]:
    """Runs of lines between blank lines and bullets."""
    blocks: list[list[Line]] = [[]]
    for line in islice(lines, _SAMPLE_LINES):
        if line.bullet or not line.text:
            blocks.append([])
        if line.text:
            blocks[-1].append(line if len(line.text) < _SAMPLE_COLUMNS else line._replace(text=_shortened(line.text)))
    return blocks


def _shortened(text: str) -> str:
    """Both ends of a line that is far too long to have been wrapped, which say as much as all of it."""
    return text[: _SAMPLE_COLUMNS // 2] + text[-_SAMPLE_COLUMNS // 2 :]


def _breaks_inside_sentences(block: list[Line]) -> list[tuple[Line, Line]]:
    """Lines that never come to a stop are a list, not a sentence."""
    last_stop = max((index for index, line in enumerate(block) if line.has_stop), default=0)
    if block and _WITHOUT_STOPS.search(block[0].text):  # Thai has no stops, so only an even margin shows wrapping
        widths = [line.width for line in block]
        is_even = len(block) > 2 and min(widths[:-1]) >= 0.85 * max(widths) > widths[-1]
        last_stop = len(block) if is_even else 0
    breaks = pairwise(block[: last_stop + 1])
    return [(line, following) for line, following in breaks if line.width >= _MIN_WIDTH and line.runs_into(following)]


def _usual_maximum(widths: Iterable[int]) -> int:
    """The greatest width, leaving out the widest few lines, which may hold a long address."""
    ordered = sorted(widths) or [_MAX_WIDTH]
    return ordered[len(ordered) * 98 // 100]
