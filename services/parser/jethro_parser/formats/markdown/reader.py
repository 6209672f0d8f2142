"""Finds the passages of Markdown. It may hold HTML anywhere, so this is an HTML reader that knows more syntax."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import pyromark
import regex

from jethro.pair import Pair
from jethro_parser.document.builder import CHUNK, PassageBuilder
from jethro_parser.document.marks import BREAK, OBJECT, WORD, Kind
from jethro_parser.document.model import Passage, Render, Scan
from jethro_parser.formats import templates
from jethro_parser.formats.html.reader import HtmlReader
from jethro_parser.formats.html.text import read_reference
from jethro_parser.formats.markdown import events
from jethro_parser.formats.markdown.events import Event
from jethro_parser.formats.markdown.writer import EMPHASES, Emphasis, Label, MarkdownWriter
from jethro_parser.formats.nesting import check_nesting

_INLINE = frozenset([*EMPHASES, "Image", "Link"])
_HIDDEN = regex.compile(templates.HIDDEN)
_ADMONITIONS = ":::", "!!!", "???", "==="
_DEFINITION_MARK = regex.compile(r"(?<=(?:\A|\n)[ \t>]{0,40}):[ \t]++")
_END_OF_TITLE = regex.compile(r'"[ \t]*+(?:[\r\n]|\Z)')
_MARGIN = regex.compile(r"(?<=\n)[ \t>]++")


class MarkdownReader(HtmlReader):
    def __init__(self, source: str, shadow: str, pair: Pair, max_nesting: int) -> None:
        super().__init__(source, shadow, pair, max_nesting, "utf-8")
        self._starts: list[Event] = []
        self._images: list[PassageBuilder] = []  # the passage around each one that is open
        self._in_table = False
        self._position: int | None = None  # how far the current run of inline events has been read
        self._line_end = ""  # the kind of one that has not yet been added: it reaches to the next event
        self._admonition = ""  # the mark of one that opens on the current line
        self._outer_depth = 0  # of HTML elements, where the run began
        self._origin = templates.end_of_front_matter(source)

    def read_markdown(self) -> Scan:
        stream = events.parse(self._shadow[self._origin :], self._origin)
        for event in stream:
            if event.kind == "Start" and (event.name in ("CodeBlock", "HtmlBlock") or _is_autolink(event)):
                next(each for each in stream if each.kind == "End")
                if event.name == "Link":
                    self._add_atom(event, WORD, self._source[event.start + 1 : event.end - 1])
                else:
                    self._end_run()
                if event.name == "HtmlBlock":
                    with self._seen_as_html():
                        yield from self.read(event.start, event.end)
            else:
                self._take_event(event)
            if self._found:
                yield from self._drain()

    def _take_event(self, event: Event) -> None:
        if event.kind == "Start":
            self._starts.append(event)
            check_nesting(len(self._starts), self._max_nesting)
        opening = self._starts.pop() if event.kind == "End" else event
        match event.kind:
            case "Start" if event.name in _INLINE:
                self._open(event)
            case "End" if event.name in _INLINE:
                self._close(opening)
            case "Text" if event.end > event.start:
                self._add_text(event)
            case "Code":
                self._add_atom(event, WORD, event.value)
            case "FootnoteReference":
                if self._reach(event.start, event.end):
                    self._builder.point(event.start, event.end)
            case "InlineHtml":
                self._reach(event.start, event.end)
                self._add_inline_html(event)
            case "SoftBreak" | "HardBreak":
                self._reach(self._position if self._position is not None and not self._line_end else event.start)
                self._line_end = event.kind
            case "Start" | "End" | "Rule":
                self._end_run()
                self._in_table = event[:2] == ("Start", "TableCell")

    def _reach(self, start: int, end: int | None = None) -> bool:
        """Account for the source up to `start`, and move on to `end`. Return whether that range is translated."""
        if self._position is None:
            self._position, self._outer_depth = start, self._elements.depth
        is_shown = not self._elements.current.is_hidden
        if is_shown and self._line_end and self._admonition:  # the rest of its first line is a title
            self._builder.atom(self._position, start, BREAK)
        elif is_shown and self._line_end == "SoftBreak":
            self._builder.gap(self._position, start)
        elif is_shown and self._line_end:
            self._builder.line_break(self._position, start)
        elif is_shown and start > self._position:
            self._builder.point(self._position, start, kind=Kind.FIXED)
        if self._line_end:
            self._admonition = ""
        self._position, self._line_end = start if end is None else end, ""
        return is_shown

    def _add_atom(self, event: Event, character: str, label: str) -> None:
        if self._reach(event.start, event.end):
            self._builder.atom(event.start, event.end, character, label)

    def _add_text(self, event: Event) -> None:
        start = event.start
        # The backslash of an escape is outside its event.
        is_escaped = self._shadow.endswith("\\", self._position or 0, start) and not self._shadow[start].isalnum()
        if not self._reach(start - is_escaped, event.end):
            return
        if self._shadow[start : event.end] != event.value:
            read_reference(self._builder, start, event.end, self._source[start : event.end], event.value)
            return
        if is_escaped:
            self._builder.text(start - 1, start, "")
            self._builder.spellings[event.value[0]] = "\\" + event.value[0]
        if mark := _DEFINITION_MARK.match(self._shadow, start, event.end):
            self._builder.atom(*mark.span(), BREAK)
            start = mark.end()
        for hidden in _HIDDEN.finditer(self._shadow, start, event.end):
            self._add_plain(start, hidden.start())
            tag, start = self._source[hidden.start() : hidden.end()], hidden.end()
            self._builder.atom(*hidden.span(), _atom_for(tag), tag)
            if tag.startswith(_ADMONITIONS):
                self._admonition = tag
        last = event.end - 1
        if self._admonition.endswith('"') and last >= start and _END_OF_TITLE.match(self._shadow, last):
            self._add_plain(start, last)
            self._builder.atom(last, event.end, BREAK)  # an engine would make it a quotation mark of its language
        else:
            self._add_plain(start, event.end)

    def _add_plain(self, start: int, end: int) -> None:
        for chunk in CHUNK.finditer(self._source, start, end):
            if self._builder.should_end and not self._images and not self._in_span():
                self._end_passage()
            self._builder.words(*chunk.span(), chunk[0])

    def _in_span(self) -> bool:
        return bool(self._starts) and self._starts[-1].name in _INLINE

    def _open(self, event: Event) -> None:
        end = event.start + self._delimiter_length(event)
        is_shown = self._reach(event.start, end)
        if event.name == "Image":
            self._images.append(self._builder)
            self._builder = PassageBuilder()
        if is_shown:
            self._builder.open(event.start, event.start, end, _emphasis(event))

    def _close(self, opening: Event) -> None:
        end, detail = opening.end, _emphasis(opening)
        if detail:
            start = end - self._delimiter_length(opening)
        else:
            start = self._shadow.index("]", self._position)
            if opening.value["link_type"] in ("Collapsed", "Shortcut"):  # its text is its label, which must stay
                end += 2 * (opening.value["link_type"] == "Collapsed" and self._shadow.startswith("[]", end))
                detail = Label(opening.start + self._delimiter_length(opening), start)
        if self._reach(start, end):
            self._builder.close(opening.start, start, end, detail, surely=True)
        if opening.name == "Image":
            description, self._builder = self._builder, self._images.pop()
            if not self._elements.current.is_hidden:
                self._builder.inner += description.finish(self._writer(description))
                self._builder.atom(opening.start, end, OBJECT)

    def _delimiter_length(self, event: Event) -> int:
        return 1 + (event.name in ("Image", "Strong") or self._shadow.startswith("~~", event.start))

    def _add_inline_html(self, event: Event) -> None:
        with self._seen_as_html():
            tokens = list(self._tokens(event.start, event.end))
            if len(tokens) == 1 and not self._images:
                self._take(tokens[0])
            elif not self._elements.current.is_hidden:
                self._builder.point(event.start, event.end, kind=Kind.FIXED)

    @contextmanager
    def _seen_as_html(self) -> Iterator[None]:
        """Blank the `>` margins of a block quote meanwhile, since the HTML reader would take them for text."""
        shadow = self._shadow
        if any(each.name == "BlockQuote" for each in self._starts):
            self._shadow = self._without_margins
        yield
        self._shadow = shadow

    @cached_property
    def _without_margins(self) -> str:
        return _MARGIN.sub(lambda margin: " " * len(margin[0]), self._shadow)

    def _end_run(self) -> None:
        if self._position is None:
            return
        self._break_off_hidden(self._position)
        self._end_passage()
        self._elements.close_to(self._outer_depth)  # a stray <code> hides no more than its paragraph
        self._position, self._line_end, self._admonition = None, "", ""

    def _separate(self, start: int, end: int, inner: Sequence[Passage] = ()) -> None:
        if self._position is None:
            super()._separate(start, end, inner)
        else:  # ending the passage could part an emphasis from its end
            self._builder.inner += inner
            self._builder.atom(start, end, BREAK)

    def _writer(self, builder: PassageBuilder, quote: str | None = None) -> Render:
        if self._position is None or quote is not None:
            builder.spellings["|"] = "&#124;" if self._in_table else "|"
            return super()._writer(builder, quote)
        original = self._source[builder.start : builder.end]
        return MarkdownWriter(original, builder.spellings, self._in_table, self._is_label)

    def _is_label(self, text: str) -> bool:
        return _fold(text) in self._labels

    @cached_property
    def _labels(self) -> set[str]:
        definitions = pyromark.reference_definitions(self._shadow[self._origin :], options=events.OPTIONS)
        return set(map(_fold, definitions))


def _fold(label: str) -> str:
    return " ".join(label.casefold().split())


def _is_autolink(event: Event) -> bool:
    return event.name == "Link" and event.value["link_type"] in ("Autolink", "Email")


def _emphasis(event: Event) -> Emphasis | Label | None:
    return EMPHASES.get(event.name)


def _atom_for(hidden: str) -> str:
    is_apart = hidden.startswith((*_ADMONITIONS, "$$", "[TOC", "{:", "{.", "{ "))
    return BREAK if is_apart else templates.atom_for(hidden)
