"""Finds the passages of Markdown. It may hold HTML anywhere, so this is an HTML reader that knows more syntax."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

import regex

from jethro.errors import invalid
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.builder import CHUNK, PassageBuilder
from jethro_parser.document.marks import BREAK, OBJECT, WORD, Kind
from jethro_parser.document.model import PAUSE, Passage, Render, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats import templates
from jethro_parser.formats.html.reader import HtmlReader
from jethro_parser.formats.html.text import read_reference
from jethro_parser.formats.markdown.events import Event
from jethro_parser.formats.markdown.page import Page
from jethro_parser.formats.markdown.writer import EMPHASES, Emphasis, Label, MarkdownWriter
from jethro_parser.formats.nesting import check_nesting

_INLINE = frozenset([*EMPHASES, "Image", "Link"])
_HIDDEN = regex.compile(templates.HIDDEN)
_ATTRIBUTES = regex.compile(r"\{(?::|[ ]?(?:[#.]\w|[\w-]++=(?!=)|[\w-]++[ ]\}))|\\\{#|\{/\*[ ]?#")
_WORD_SHORTCODE = regex.compile(
    r"\{\{[<%]\s*+(?:(?:rel)?ref|param|icon|hl|highlight|kbd|katex|math|\w*(?:term|tooltip))\b"
)
_MARGIN = regex.compile(r"(?<=\n)[ \t>]++")
_FENCE = regex.compile(r"\s*+(?:```|~~~)")
_INDENTED = Problem(
    WARNING_REASON_UNSUPPORTED_CONTENT,
    "text that is indented like code was left untranslated, though MDX shows it as prose; indent it less, or fence it",
)
_MAX_SPAN = 16_000  # of a link or an emphasis that is kept in one passage
_SHORT = 2000  # a text that is one chunk
_STEPS = 256  # between pauses
_STRETCH = 1 << 16


class MarkdownReader(HtmlReader):
    def __init__(self, page: Page, pair: Pair, max_nesting: int) -> None:
        super().__init__(page.source, page.shadow, pair, max_nesting, "utf-8")
        self._page = page
        self._anchors = page.anchors()
        self._starts: list[Event] = []
        self._images: list[PassageBuilder] = []  # the passage around each one that is open
        self._in_table = self._in_marked = False
        self._quotes = 0  # that are open
        self._without_margins = ""  # the shadow, for HTML in a block quote
        self._position: int | None = None  # how far the current run of inline events has been read
        self._line_end = ""  # the kind of one that has not yet been added: it reaches to the next event
        self._outer_depth = 0  # of HTML elements, where the run began
        self._heading: list[str] | None = None  # the text so far of one that is open
        self._heading_anchors: Sequence[str] = ()

    def read_markdown(self) -> Scan:
        if self._page.left_out:
            yield from self._unread_text.once(self._page.left_out)
        stream = self._page.events()
        for step, event in enumerate(stream):
            if self._quotes and not self._without_margins and (event.name == "HtmlBlock" or event.kind == "InlineHtml"):
                yield from self._blank_margins()
            if event.kind == "Start" and (event.name in ("CodeBlock", "HtmlBlock") or _is_autolink(event)):
                for lines, _ in enumerate(takewhile(lambda each: each.kind != "End", stream), 1):
                    if lines % _STEPS == 0:
                        yield PAUSE
                yield from self._read_whole(event)
            elif event.kind == "Text" and event.end > event.start:
                yield from self._read_text(event)
            else:
                self._take_event(event)
            if self._found or step % _STEPS == 0:
                yield from self._drain() or [PAUSE]

    def _read_whole(self, event: Event) -> Scan:
        if event.name == "Link":
            self._add_atom(event.start, event.end, WORD, self._source[event.start + 1 : event.end - 1])
            return
        self._end_run()
        if event.name == "HtmlBlock":
            with self._seen_as_html():
                yield from self.read(event.start, event.end)
        elif self._page.is_mdx and event.value == "Indented" and not _FENCE.match(self._source, event.start):
            self._found += self._unread_text.once(Notice(_INDENTED, event.start, event.end))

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
            case "Code":
                self._note_heading(event.value)
                self._add_atom(event.start, self._after_attributes(event.end), WORD, event.value)
            case "FootnoteReference":
                if self._reach(event.start, event.end):
                    self._builder.point(event.start, event.end)
            case "InlineHtml" if self._source[event.start] in "=^":
                self._add_delimiter(event)
            case "InlineHtml":
                self._reach(event.start, event.end)
                self._add_inline_html(event)
            case "SoftBreak" | "HardBreak":
                self._reach(self._position if self._position is not None and not self._line_end else event.start)
                self._line_end = event.kind
            case "Start" | "End" | "Rule":
                self._take_block_edge(event)

    def _take_block_edge(self, event: Event) -> None:
        if self._heading is not None:
            self._heading_anchors = self._anchors.of_heading(
                self._source[event.start : event.end], "".join(self._heading)
            )
        self._end_run()
        self._heading, self._heading_anchors = [] if event[:2] == ("Start", "Heading") else None, ()
        self._in_table = event[:2] == ("Start", "TableCell")
        if event.name == "BlockQuote":
            self._quotes += 1 if event.kind == "Start" else -1

    def _note_heading(self, text: str) -> None:
        if self._heading is not None and not self._images:
            self._heading.append(text)

    def _after_attributes(self, end: int) -> int:
        """The end of a link, an image or code, with the attribute list that must stay joined to it."""
        hidden = _HIDDEN.match(self._shadow, end)
        return hidden.end() if hidden and _ATTRIBUTES.match(self._source, end) else end

    def _reach(self, start: int, end: int | None = None) -> bool:
        """Account for the source up to `start`, and move on to `end`. Return whether that range is translated."""
        if self._position is None:
            self._position, self._outer_depth = start, self._elements.depth
        is_shown = not self._elements.current.is_hidden
        if is_shown and self._line_end == "SoftBreak":
            self._builder.gap(self._position, start)
        elif is_shown and self._line_end:
            self._builder.line_break(self._position, start)
        elif is_shown and start > self._position:
            self._builder.point(self._position, start, kind=Kind.FIXED)
        self._position, self._line_end = start if end is None else end, ""
        return is_shown

    def _add_atom(self, start: int, end: int, character: str, label: str) -> None:
        if self._reach(start, end):
            self._builder.atom(start, end, character, label)

    def _read_text(self, event: Event) -> Scan:
        start = max(event.start, self._position or 0)  # past an attribute list
        if self._heading is not None:
            self._note_heading(_HIDDEN.sub("", event.value))
        # The backslash of an escape is outside its event.
        is_escaped = self._shadow.endswith("\\", self._position or 0, start) and not self._shadow[start].isalnum()
        if start >= event.end or not self._reach(start - is_escaped, event.end):
            return
        if self._shadow[event.start : event.end] != event.value:
            read_reference(self._builder, start, event.end, self._source[start : event.end], event.value)
            return
        if is_escaped:
            self._builder.text(start - 1, start, "")
            self._builder.spellings[event.value[0]] = "\\" + event.value[0]
        if event.end - start < _SHORT and "{" not in event.value and not self._builder.should_end:  # as most are
            self._builder.words(start, event.end, self._source[start : event.end])
            return
        for step, hidden in enumerate(_HIDDEN.finditer(self._shadow, start, event.end), 1):
            if hidden.start() >= start:
                yield from self._read_plain(start, hidden.start())
                tag = self._source[hidden.start() : hidden.end()]
                start = self._after_attributes(hidden.end()) if tag[0] == ":" else hidden.end()
                self._builder.atom(hidden.start(), start, _atom_for(tag), tag)
            if step % _STEPS == 0:
                yield PAUSE
        yield from self._read_plain(start, event.end)

    def _read_plain(self, start: int, end: int) -> Scan:
        for chunk in CHUNK.finditer(self._source, start, end):
            if self._builder.should_end and self._may_end_at(chunk.start()):
                self._end_passage()
                yield from self._drain()
            self._builder.words(*chunk.span(), chunk[0])
            if "{" in chunk[0].replace("{}", ""):  # MDX would not allow it
                self._builder.spellings.setdefault("{", "{")

    def _may_end_at(self, position: int) -> bool:
        """Whether a long passage may end here. It ends inside a link or an emphasis only if that is very long too."""
        is_in_span = self._starts[-1].name in _INLINE and position - self._starts[-1].start < _MAX_SPAN
        if self._images and not is_in_span:
            raise invalid(f"an image's description has over {_MAX_SPAN} characters; shorten it")
        return not is_in_span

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
            else:
                end = self._after_attributes(end)
        if self._reach(start, end):
            self._builder.close(opening.start, start, end, detail, surely=True)
        if opening.name == "Image":
            description, self._builder = self._builder, self._images.pop()
            if not self._elements.current.is_hidden:
                self._builder.inner += description.finish(self._writer(description))
                self._builder.atom(opening.start, end, OBJECT)

    def _delimiter_length(self, event: Event) -> int:
        return 1 + (event.name in ("Image", "Strong") or self._shadow.startswith("~~", event.start))

    def _add_delimiter(self, event: Event) -> None:
        """Add an end of `==marked==` text. They come in pairs, so every second one closes."""
        if self._reach(event.start, event.end):
            add = self._builder.close if self._in_marked else self._builder.open
            add(self._source[event.start], event.start, event.end)
            self._in_marked = not self._in_marked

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
        if self._quotes:
            self._shadow = self._without_margins
        yield
        self._shadow = shadow

    def _blank_margins(self) -> Scan:
        pieces, start = [], 0
        while start < len(self._shadow):
            end = self._shadow.find("\n", start + _STRETCH) % (len(self._shadow) + 1)
            pieces.append(_MARGIN.sub(lambda margin: " " * len(margin[0]), self._shadow[start:end]))
            start = end
            yield PAUSE
        self._without_margins = "".join(pieces)

    def _end_run(self) -> None:
        if self._position is None:
            return
        self._break_off_hidden(self._position)
        self._end_passage()
        self._elements.close_to(self._outer_depth)  # a stray <code> hides no more than its paragraph
        self._position, self._line_end, self._in_marked = None, "", False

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
        writer = MarkdownWriter(original, builder.spellings, self._in_table, self._page.windows.is_label)
        return self._anchors.writer(writer, self._heading_anchors) if self._heading_anchors else writer


def _is_autolink(event: Event) -> bool:
    return event.name == "Link" and event.value["link_type"] in ("Autolink", "Email")


def _emphasis(event: Event) -> Emphasis | Label | None:
    return EMPHASES.get(event.name)


def _atom_for(hidden: str) -> str:
    if hidden.startswith(":"):
        return OBJECT
    if _WORD_SHORTCODE.match(hidden):
        return WORD
    is_apart = hidden.startswith(("$$", "\\[", "[TOC")) or _ATTRIBUTES.match(hidden)
    return BREAK if is_apart else templates.atom_for(hidden)
