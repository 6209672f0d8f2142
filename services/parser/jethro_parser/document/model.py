"""A document is its source, with translations spliced in.

A format only says where the prose is. All that lies outside its passages is copied from the source,
and so is a passage whose translation equals its text.
"""

import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec import Struct

from jethro.pair import Pair
from jethro_parser.document.marks import Mark, Marked
from jethro_parser.document.offsets import Origins
from jethro_parser.document.problems import Notice, Problem

LINE_BREAK = re.compile("[\n\r\v\f\x85\u2028\u2029](?:(?<=\r)\n)?")  # `re` skips to a first class of characters

Copy = Callable[[int, int], str]  # a range of the source, with the edits inside it made
Render = Callable[[str, Sequence[Mark], Copy], str]


class Variant(NamedTuple):
    """What makes a passage one of several for the same range of the source, such as the forms of a plural."""

    number: int
    join: Callable[[Mapping[int, Marked]], Marked]  # makes what is rendered, from the translations by their numbers


class Assembled(NamedTuple):
    """What a passage writes from its inner ones."""

    text: str | None  # None keeps the source
    failures: Sequence[Notice]
    edits: Sequence["Edit"] = ()  # that follow from the translation, in its range or after it


class Passage(Struct, frozen=True):  # quicker to make than a frozen dataclass
    """A run of prose that no sentence crosses."""

    start: int
    end: int
    text: str
    # Writes a translation of `text` in the source's syntax. Without it, `text` is `source[start:end]`,
    # and each sentence is released without waiting for the rest of the passage.
    render: Render | None = None
    marks: Sequence[Mark] = ()
    # The passages inside its marks, such as an image's description.
    inner: Sequence["Passage"] = ()
    # Its language, if the markup gives it another than the document's.
    language: str = ""
    # The edits before it that are made only if it is translated, such as to the markup that names that language.
    if_translated: Sequence["Edit"] = ()
    # Where its text is in the source, if its writer can copy any part of that.
    origins: Origins | None = None
    variant: Variant | None = None
    # Writes it from what became of its inner passages, by their slots. One that is absent came back as it went.
    assemble: Callable[[Mapping[int, str | Problem]], Assembled] | None = None
    slot: int | None = None  # with one, what it renders goes to the outer passage's `assemble`, and not to its range
    key: str = ""  # how a warning names its place, where lines do not

    def inside_out(self) -> Iterator["Passage"]:
        for passage in self.inner:
            yield from passage.inside_out()
        yield self


# A scan yields this where it has read some way and found nothing, so that its caller can let others run.
PAUSE = Passage(0, 0, "")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


# Passages come in order and without overlap. An edit comes before any passage that holds or follows it.
# A notice may come at any time, and is sent with the sentence that follows it.
Scan = Iterator[Passage | Edit | Notice]

_Result = TypeVar("_Result")
Pausing = Generator[Passage, None, _Result]  # work within a scan that yields only `PAUSE`, and then has a result


class File(NamedTuple):
    """One of several files whose texts were joined into a document's source, such as a book's chapter."""

    start: int
    name: str


class Document(Struct, frozen=True):
    source: str
    scan: Callable[[Pair], Scan]  # starts afresh at each call; the pair is for marks of language and direction
    encoding: str = "utf-8"  # of the output
    encoding_warning: str = ""
    has_markup: bool = False  # then a scan can refuse it, and not all of the source is words
    line_break: re.Pattern[str] | None = LINE_BREAK  # what warnings count, if they give a line
    pack: Callable[[str], bytes] | None = None  # makes the file from the whole output, if it cannot go in pieces
    whole: "Callable[[], Document] | None" = None  # what to tell the language from, if only some of that is translated
    files: Sequence[File] = ()  # in order. A warning names its file as its key, and counts that file's lines


class SentenceSpan(Struct, frozen=True):
    passage: Passage
    start: int  # in the passage's text
    end: int
    mark_range: slice  # of the passage's marks
    ends_passage: bool
    released_at: int | None  # where in the source the output that it completes ends
    gap_end: int | None = None  # where the next sentence starts, if the target's script decides on the spaces before it
    outer: Passage | None = None  # the passage that the scan gave, which is its own or holds that

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def marks(self) -> list[Mark]:
        return [mark.at(mark.offset - self.start) for mark in self.passage.marks[self.mark_range]]
