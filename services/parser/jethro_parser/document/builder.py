"""Gathers a passage from the pieces that a format's reader meets, in their order."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import regex

from jethro.languages.scripts import CJK, HAN, KANA
from jethro_parser.document.marks import BREAK, Kind, Mark, Marked
from jethro_parser.document.model import Passage, Render
from jethro_parser.document.offsets import Origins, Substitution
from jethro_parser.document.protected import has_word

# A passage is held and rendered whole, so a reader ends a long one: between sentences if it can.
_LONG, _TOO_LONG = 5000, 10_000
# A part of a long text. It ends inside no character reference, and no template tag that is hidden by noncharacters.
CHUNK = regex.compile(
    r".{1,2000}+ (?: .{0,2000}? [.!?](?=\s) | \S{0,4000}+ [^\s{&]{0,40}+ (?: \p{Noncharacter_Code_Point}*+ \} )? )",
    regex.VERBOSE | regex.DOTALL,
)
_STOP = re.compile(r"""[.!?。！？\n]["'”’»)」』]*\s{0,40}$""")
# A line break after three words and before a small letter is taken to be inside a sentence.
_UNFINISHED_LINE = re.compile(r"\S [^\s]+ [^\s]*[\w,] ?$")
_UNSPACED_AROUND_GAP = re.compile(f"[{HAN}{KANA}，、] [{CJK}]")


class PassageBuilder:
    def __init__(self) -> None:
        self.start: int | None = None  # in the source
        self.end = 0
        self.marks: list[Mark] = []
        self.inner: list[Passage] = []
        self.spellings: dict[str, str] = {}  # how the source writes characters that have several forms
        self.tail = ""  # the end of the text so far
        self._pieces: list[str] = []
        self._length = 0
        self._origins = Origins()
        self._is_as_written = False  # the source holds its text as text, so any part of that can be copied
        self._open: list[tuple[Hashable, int]] = []  # the key and the index of each unclosed mark
        self._doubtful_breaks: list[int] = []

    @property
    def should_end(self) -> bool:
        size = self._length + len(self.marks)
        return size > _LONG and (size > _TOO_LONG or (not self._open and bool(_STOP.search(self.tail))))

    def text(self, start: int, end: int, text: str) -> None:
        if not text.isascii() and self._is_inside_unspaced_text(text[0]):
            self._close_gap()
        self._cover(start, end)
        self._pieces.append(text)
        self._origins.add(len(text), start, end)
        self._length += len(text)
        self.tail = (self.tail + text[-40:])[-40:]

    def words(self, start: int, end: int, text: str) -> None:
        """Text as it is written, in a format where a second space means nothing."""
        self._is_as_written = True
        if text[0] == " " and self.tail.endswith((" ", BREAK)):
            self.gap(start, start + 1)
            text = text[1:]
        self.text(end - len(text), end, text)

    def gap(self, start: int, end: int) -> None:
        """White space that reads as one space, however it is written."""
        if self.tail.endswith((" ", BREAK)):
            self.point(start, end, kind=Kind.REDUNDANT_SPACE)
        else:
            self.point(start, end, kind=Kind.GAP)
            self.text(start, end, " ")

    def atom(self, start: int, end: int, character: str, label: str = "", detail: Any = None) -> None:
        self._add(Mark(Kind.ATOM, self._length, start, end, label, detail))
        self.text(start, end, character)

    def line_break(self, start: int, end: int, detail: Any = None) -> None:
        """A break that a reader sees. `finish` decides whether it ends a sentence."""
        if _UNFINISHED_LINE.search(self.tail):
            self._doubtful_breaks.append(len(self.marks))
        self.atom(start, end, BREAK, detail=detail)

    def point(self, start: int, end: int, detail: Any = None, *, kind: Kind = Kind.POINT) -> None:
        self._add(Mark(kind, self._length, start, end, "", detail))

    def open(self, key: Hashable, start: int, end: int, detail: Any = None) -> None:
        self._open.append((key, len(self.marks)))
        self.point(start, end, detail, kind=Kind.OPEN)

    def close(self, key: Hashable, start: int, end: int, detail: Any = None, *, surely: bool = False) -> None:
        """Close a tag. One that does not nest becomes a fixed mark; if it `surely` nests, those inside it do."""
        if surely and any(key == each for each, _ in reversed(self._open)):
            while self._open[-1][0] != key:
                self._fix(self._open.pop()[1])
        is_paired = bool(self._open) and self._open[-1][0] == key
        if is_paired:
            self._open.pop()
        self.point(start, end, detail, kind=Kind.CLOSE if is_paired else Kind.FIXED)

    def marked(self) -> Marked:
        """The text and its marks so far, for a reader that makes no passage itself."""
        for _, index in self._open:
            self._fix(index)
        return Marked("".join(self._pieces), self.marks)

    def finish(self, render: Render) -> Sequence[Passage]:
        """The passage. If it has no word, its inner ones stand alone."""
        text = "".join(self._pieces)
        if self.start is None or not has_word(text):
            return self.inner
        for _, index in self._open:
            self._fix(index)
        spaces = []
        for index in self._doubtful_breaks:
            mark = self.marks[index]
            if text[mark.offset + 1 : mark.offset + 2].islower():
                self.marks[index] = mark._replace(kind=Kind.LINE, offset=mark.offset + 1)
                spaces.append((mark.offset, mark.offset + 1, " "))
        text, origins = (
            Substitution(text, spaces).text if spaces else text,
            self._origins if self._is_as_written else None,
        )
        return [Passage(self.start, self.end, text, render, self.marks, self.inner, origins=origins)]

    def _is_inside_unspaced_text(self, following: str) -> bool:
        """Whether a line of the source has just ended inside a sentence of Chinese or Japanese."""
        last = self.marks[-1] if self.marks else None
        is_after_gap = last is not None and last.kind is Kind.GAP and last.offset == self._length - 1
        return is_after_gap and bool(_UNSPACED_AROUND_GAP.fullmatch(self.tail[-2:] + following))

    def _close_gap(self) -> None:
        self.marks[-1] = self.marks[-1]._replace(kind=Kind.REDUNDANT_SPACE)
        self._pieces.pop()
        self._origins.pop()
        self._length, self.tail = self._length - 1, self.tail[:-1]

    def _fix(self, index: int) -> None:
        self.marks[index] = self.marks[index]._replace(kind=Kind.FIXED)

    def _add(self, mark: Mark) -> None:
        self._cover(mark.start, mark.end)
        self.marks.append(mark)

    def _cover(self, start: int, end: int) -> None:
        if self.start is None:
            self.start = start
        self.end = end
