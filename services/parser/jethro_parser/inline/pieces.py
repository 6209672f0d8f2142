"""A passage as a row of pieces, in which syntax found in its text has become marks.

Such a mark holds the pieces that it replaced. `restore` puts them back, so a format's writer meets only its own marks.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from jethro_parser.document.marks import WORD, Kind, Mark, Marked
from jethro_parser.document.model import Passage

DEPTH_STEPS = {Kind.OPEN: 1, Kind.CLOSE: -1}
_OFFSET = attrgetter("offset")


class Token(NamedTuple):
    """A range of a passage's text that is syntax, and the mark that it becomes."""

    start: int
    end: int
    kind: Kind | None  # without one, `reads` is plain text that takes the range's place
    reads: str = ""  # what the sentence has in its place
    name: str = ""  # of a tag


class Piece(NamedTuple):
    """A run of text, or a mark with the character that it stands for, if any."""

    text: str
    mark: Mark | None = None


class Replaced(NamedTuple):
    """The detail of a mark that was made from a token."""

    pieces: Sequence[Piece]
    name: str = ""


class Cursor:
    """Reads a passage from left to right. The tokens are in order, and do not overlap."""

    def __init__(self, passage: Passage, tokens: Iterable[Token]) -> None:
        self._passage = passage
        self._tokens = list(tokens)[::-1]
        self._next_mark = 0
        self.position = 0

    def read(self, end: int) -> list[Piece]:
        """The pieces up to an offset, with marks for the tokens."""
        pieces: list[Piece] = []
        while self._tokens and self._tokens[-1].end <= end:
            token = self._tokens.pop()
            pieces += [*self._take(token.start), *self._take_points()]
            label, replaced = self._passage.text[token.start : token.end], self.copy(token.end)
            if token.kind is Kind.LINE:  # it follows the space that it reads as
                pieces += Piece(token.reads), stand_for(replaced, token._replace(reads=""))
            else:
                pieces.append(stand_for(replaced, token, label) if token.kind else Piece(token.reads))
        return [*pieces, *self._take(end), *self._take_points()]

    def can_copy(self, end: int) -> bool:
        """Whether all up to an offset can be repeated or left out, since no tag has only one end in it."""
        marks = self._passage.marks
        return is_balanced(marks[self._next_mark : bisect_left(marks, end, key=_OFFSET)])

    def copy(self, end: int) -> list[Piece]:
        """The pieces up to an offset, to be written as the source has them, where a writer might escape their text."""
        points, start = self._take_points(), self.position
        while self._tokens and self._tokens[-1].start < end:
            self._tokens.pop()
        pieces, origins = self._take(end), self._passage.origins
        if origins and start < end and (extent := origins.locate(start, end)):
            pieces = [Piece(WORD, Mark(Kind.ATOM, 0, *extent, self._passage.text[start:end]))]
        return points + pieces

    def _take(self, end: int) -> list[Piece]:
        text, marks, pieces = self._passage.text, self._passage.marks, []
        while self._next_mark < len(marks) and (mark := marks[self._next_mark]).offset < end:
            if mark.offset > self.position:
                pieces.append(Piece(text[self.position : mark.offset]))
            self.position = mark.offset + mark.width
            pieces.append(Piece(text[mark.offset : self.position], mark))
            self._next_mark += 1
        if end > self.position:
            pieces.append(Piece(text[self.position : end]))
            self.position = end
        return pieces

    def _take_points(self) -> list[Piece]:
        marks, first = self._passage.marks, self._next_mark
        for mark in map(marks.__getitem__, range(first, len(marks))):
            if mark.offset > self.position or mark.width:
                break
            self._next_mark += 1
        return [Piece("", mark) for mark in marks[first : self._next_mark]]


def stand_for(pieces: Sequence[Piece], token: Token, label: str = "") -> Piece:
    assert token.kind
    return Piece(token.reads, Mark(token.kind, 0, 0, 0, label, Replaced(pieces, token.name)))


def marks_within(marks: Sequence[Mark], start: int, end: int) -> Sequence[Mark]:
    """The marks inside a range, without those at its edges."""
    return marks[bisect_right(marks, start, key=_OFFSET) : bisect_left(marks, end, key=_OFFSET)]


def is_balanced(marks: Iterable[Mark]) -> bool:
    depth = 0
    for mark in marks:
        depth += DEPTH_STEPS.get(mark.kind, 0)
        if depth < 0:
            return False
    return depth == 0


def pair_tags(pieces: Sequence[Piece]) -> list[Piece]:
    """Make a fixed mark of each token's tag that has no partner, or that crosses another tag."""
    opened: list[tuple[int, str]] = []  # the format's own tags have no name
    unpaired = set()
    for index, (_, mark) in enumerate(pieces):
        if mark is None or mark.kind not in DEPTH_STEPS:
            continue
        name = mark.detail.name if isinstance(mark.detail, Replaced) else ""
        if mark.kind is Kind.OPEN:
            opened.append((index, name))
            continue
        while not name and opened and opened[-1][1]:
            unpaired.add(opened.pop()[0])
        if opened and opened[-1][1] == name:
            opened.pop()
        else:
            unpaired.add(index)
    unpaired.update(index for index, _ in opened)
    return [
        Piece(text, mark._replace(kind=Kind.FIXED) if mark and index in unpaired else mark)
        for index, (text, mark) in enumerate(pieces)
    ]


def join(pieces: Iterable[Piece]) -> Marked:
    texts, marks, length = [], [], 0
    for text, mark in pieces:
        if mark:
            marks.append(mark.at(length))
        texts.append(text)
        length += len(text)
    return Marked("".join(texts), marks)


def split(text: str, marks: Sequence[Mark]) -> list[Piece]:
    return Cursor(Passage(0, 0, text, marks=marks), ()).read(len(text))


def restore(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The pieces, with what each token's mark replaced in its place."""
    held = Piece("")
    for piece in pieces:
        mark = piece.mark
        replaced = mark.detail.pieces if mark and isinstance(mark.detail, Replaced) else None
        if mark and replaced is not None and mark.kind is Kind.LINE and not held.mark:
            held = Piece(held.text.removesuffix(" "))
        for following in [piece] if replaced is None else replaced:
            yield held
            held = following
    yield held
