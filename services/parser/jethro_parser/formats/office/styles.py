"""The formatting of runs, as marks.

A paragraph is a row of runs, each with one style. The usual style goes unmarked, and each stretch in another is a tag.
Links and the like are tags too, with a usual style of their own. A translation is written as new runs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from jethro_parser.document.builder import PassageBuilder
from jethro_parser.document.marks import BREAK, Kind, Mark, interleave
from jethro_parser.document.model import Copy, Passage
from jethro_parser.formats.xml_tree import Element

_LAYOUT = re.compile(r"(\r\n|[\t\n\v\r])")


class Property(NamedTuple):
    name: str
    xml: str


@dataclass(frozen=True)
class Style:
    look: frozenset[str] = frozenset()  # the properties that a reader can see
    xml: str = field(default="", compare=False)
    properties: tuple[Property, ...] = field(default=(), compare=False)


@dataclass(eq=False)
class Wrapping:
    """The detail of a mark that is copied from the source: what must surround it to make whole runs of it."""

    before: str = ""
    after: str = ""
    style: Style | None = None  # of the unmarked text inside a tag


WriteRun = Callable[[str, Style], str]  # the XML of a text in one style


class RunBuilder(PassageBuilder):
    """Gathers a passage that covers whole runs, since all of them are written anew.

    Each mark that a reader adds needs a `Wrapping` as its detail, and `set_style(None)` before it.
    """

    def __init__(self, start: int) -> None:
        super().__init__()
        self._style: Style | None = None  # of the tag that is open
        self.text(start, start, "")

    def run(self, start: int, end: int, text: str, style: Style) -> None:
        self.set_style(style)
        self.text(start, end, text)

    def lines(self, start: int, end: int, text: str, style: Style) -> None:
        """A run whose text may hold tabs and line ends. Each is a mark, whose detail is its characters."""
        for index, piece in enumerate(_LAYOUT.split(text)):
            if index % 2 == 0 and piece:
                self.run(start, end, piece, style)
            elif piece:
                self.set_style(style)
                self.atom(end, end, BREAK, detail=piece) if piece == "\t" else self.line_break(end, end, piece)

    def set_style(self, style: Style | None) -> None:
        if style != self._style:
            if self._style is not None:
                self.close(Style, self.end, self.end, self._style)
            if style is not None:
                self.open(Style, self.end, self.end, style)
            self._style = style

    def finish_runs(self, end: int, write: WriteRun) -> Sequence[Passage]:
        """The passage. If it has no word, its inner ones stand alone."""
        self.set_style(None)
        self.text(end, end, "")
        passages = self.finish(partial(_render, write, Style()))
        return passages if passages is self.inner else [_unmark_usual_styles(passages[0], write)]


def read_properties(source: str, properties: Element | None) -> tuple[Property, ...]:
    return tuple(Property(each.name, each.xml(source)) for each in properties.children) if properties else ()


def observed(passage: Passage, observe: Callable[[str, Sequence[Mark]], object]) -> Passage:
    """The passage, which shows its translation to a function as it is written."""

    def render(text: str, marks: Sequence[Mark], copy: Copy) -> str:
        assert passage.render
        observe(text, marks)
        return passage.render(text, marks, copy)

    return replace(passage, render=render)


def with_layout(text: str, marks: Sequence[Mark]) -> Iterator[str | Mark]:
    """The marks, and the runs of text between them, with the tabs and line ends back in the text."""
    pieces: list[str] = []
    for part in interleave(text, marks):
        if isinstance(part, str):
            pieces.append(part)
            continue
        if part.kind is Kind.LINE and pieces:  # it follows the space that it reads as
            pieces[-1] = pieces[-1].removesuffix(" ")
        if isinstance(part.detail, str):
            pieces.append(part.detail)
        else:
            if any(pieces):
                yield "".join(pieces)
            yield part
            pieces = []
    if pieces:
        yield "".join(pieces)


def _render(write: WriteRun, usual: Style, text: str, marks: Sequence[Mark], copy: Copy) -> str:
    styles, written = [usual], []
    for part in with_layout(text, marks):
        if isinstance(part, str):
            written.append(write(part, styles[-1]))
            continue
        if isinstance(part.detail, Wrapping):
            written.append(part.detail.before + copy(part.start, part.end) + part.detail.after)
        if part.kind is Kind.OPEN:
            styles.append(part.detail if isinstance(part.detail, Style) else part.detail.style or styles[-1])
        elif part.kind is Kind.CLOSE:
            styles.pop()
    return "".join(written)


def _unmark_usual_styles(passage: Passage, write: WriteRun) -> Passage:
    """Give the paragraph and each tag in it a usual style, and drop the style tags that say the same."""
    root = Wrapping()
    scopes, owners = [root], []
    lengths: defaultdict[Wrapping, Counter[Style]] = defaultdict(Counter)
    for mark in passage.marks:
        owners.append(scopes[-1])
        if isinstance(mark.detail, Style):
            lengths[scopes[-1]][mark.detail] += mark.offset if mark.kind is Kind.CLOSE else -mark.offset
        elif mark.kind is Kind.OPEN:
            scopes.append(mark.detail)
        elif mark.kind is Kind.CLOSE:
            scopes.pop()
    for owner, styles in lengths.items():
        owner.style = _usual_style(styles)
    marks = [mark for mark, owner in zip(passage.marks, owners, strict=True) if mark.detail != owner.style]
    return replace(passage, marks=marks, render=partial(_render, write, root.style or Style()))


def _usual_style(lengths: Counter[Style]) -> Style:
    """The commonest style, or a plainer one that it only adds to.

    The spaces between tags get the usual style, and would show an underline that the source's spaces lacked.
    """
    ((commonest, _),) = lengths.most_common(1)
    return min((style for style in lengths if style.look <= commonest.look), key=lambda style: len(style.look))
