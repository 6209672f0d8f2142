"""Inline markup, kept beside the text so that a sentence can be translated without it.

A list of marks is in the order of the output. Its OPEN and CLOSE marks nest, and at any one
offset a mark that stands for a character comes last.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

# The characters that stand for atoms.
WORD = "\ufdd0"  # plays the part of a word, as inline code does
OBJECT = "\ufffc"  # like an emoji, it is no part of a sentence that it opens or ends
BREAK = "\n"  # ends a sentence


class Kind(Enum):
    OPEN = auto()
    CLOSE = auto()
    POINT = auto()  # takes no room, and follows the word beside it: a comment, a footnote's number
    LINE = auto()  # a point where a reader sees a line end, inside a sentence
    FIXED = auto()  # a point that no other mark may pass: a tag whose partner is elsewhere
    ATOM = auto()  # stands for one character: something that is copied whole
    GAP = auto()  # stands for one space: a line end in the source that a reader does not see
    REDUNDANT_SPACE = auto()  # white space that follows other white space, and so means nothing


class Mark(NamedTuple):
    kind: Kind
    offset: int  # in the text
    start: int  # in the source
    end: int
    label: str = ""  # how an atom reads
    detail: Any = None  # what else its format needs to write it
    sample: str = ""  # for an atom that is a count: a number to show an engine in its place
    is_ordered: bool = False  # for an atom: it may not pass another that is, as `%d` may not pass `%s`

    @property
    def width(self) -> int:
        return self.kind is Kind.ATOM or self.kind is Kind.GAP

    def at(self, offset: int) -> "Mark":
        return Mark(self.kind, offset, *self[2:])


class Marked(NamedTuple):
    text: str
    marks: Sequence[Mark]


def interleave(text: str, marks: Sequence[Mark]) -> Iterator[str | Mark]:
    """The marks, and the runs of text between them."""
    position = 0
    for mark in marks:
        if mark.offset > position:
            yield text[position : mark.offset]
        yield mark
        position = mark.offset + mark.width
    if position < len(text):
        yield text[position:]
