"""Reads an OpenDocument paragraph as a passage.

Its spans and links nest, as HTML's do, and become tags. A note, a comment or a frame is one mark, and the paragraphs
inside it are that passage's inner ones.
"""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jethro_parser.document.builder import CHUNK, PassageBuilder
from jethro_parser.document.marks import BREAK, OBJECT, WORD, Mark, interleave
from jethro_parser.document.model import PAUSE, Copy, Passage
from jethro_parser.document.notes import is_note_mark
from jethro_parser.document.protected import has_word
from jethro_parser.formats.labels import read_label
from jethro_parser.formats.office.odt.styles import Styles
from jethro_parser.formats.xml_tree import Element, unescape

_WRAPPERS = frozenset(["a", "meta", "meta-field", "ruby-base", "span"])
_RANGE = re.compile(r"(bookmark|change|[\w-]{1,30}-mark)-(start|end)")
# A field shows a copy of text that is elsewhere. Where that is translated, so is the copy.
_COPIES = frozenset("chapter description placeholder subject text-input title".split())
_UNTRANSLATED_FIELDS = frozenset(
    "conditional-text drop-down hidden-text user-defined user-field-get variable-get"
    " variable-input variable-set".split()
)
_SPACES = re.compile(r"[ \t\r\n]+")
_TAG = re.compile(r"<[^<>]*+>")
_ONE_PASSAGE = 50_000  # characters of XML; a longer paragraph may be cut into several
_MAX_LABEL = 200


class Context(NamedTuple):
    """What the paragraphs of one document share."""

    xml: str
    styles: Styles
    left_out: set[str]  # the kinds of text that were met and not read


class ParagraphReader:
    def __init__(self, paragraph: Element, context: Context) -> None:
        self._paragraph = paragraph
        self._context = context
        self._xml = context.xml
        self._builder = PassageBuilder()
        # Only then are both tags of a span sure to be rewritten, so that the two can be left out.
        self._is_one_passage = paragraph.end - paragraph.start <= _ONE_PASSAGE

    def read(self) -> Iterator[Passage]:
        paragraph = self._paragraph
        if paragraph.content_start == paragraph.content_end or self._context.styles.is_code(paragraph):
            return
        self._builder.text(paragraph.content_start, paragraph.content_start, "")
        for container in self._read_content(paragraph):
            if container or (not self._is_one_passage and self._builder.should_end):
                yield from self._end_passage()
                yield from self._read_inside(container) if container else ()
                yield PAUSE
        self._builder.text(paragraph.content_end, paragraph.content_end, "")
        yield from self._end_passage()

    def _end_passage(self) -> Sequence[Passage]:
        builder, self._builder = self._builder, PassageBuilder()
        return builder.finish(_write)

    def _read_content(self, parent: Element) -> Iterator[Element | None]:
        """Add what is inside an element.

        It yields None wherever a passage could end, and any container that is too large to be a passage's mark.
        """
        content = list(parent.content())
        for index, each in enumerate(content):
            if not isinstance(each, Element):
                yield from self._read_text(*each)
            elif each.name in _WRAPPERS and each.content_start < each.content_end and not self._add_whole(each):
                before = content[index - 1] if index else None
                after = content[index + 1] if index + 1 < len(content) else None
                is_plain = self._is_one_passage and each.name == "span" and not self._context.styles.of(each).look
                if not (is_plain or self._are_one(before, each)):
                    self._builder.open(parent.start, each.start, each.content_start)
                yield from self._read_content(each)
                if not (is_plain or self._are_one(each, after)):
                    self._builder.close(parent.start, each.content_end, each.end, surely=True)
            elif each.name == "ruby" and (base := each.child("ruby-base")) and base.content_start < base.content_end:
                self._builder.open(parent.start, each.start, base.content_start)
                yield from self._read_content(base)
                self._builder.close(parent.start, base.content_end, each.end, surely=True)
            elif _is_container(each) and each.end - each.start > _ONE_PASSAGE:
                yield each
            elif each.name not in _WRAPPERS or each.content_start == each.content_end:
                self._add_element(each)
            yield None

    def _read_text(self, start: int, end: int) -> Iterator[None]:
        can_cut = not self._is_one_passage and self._xml.find("<", start, end) < 0
        for first, last in (
            (each.span() for each in CHUNK.finditer(self._xml, start, end)) if can_cut else [(start, end)]
        ):
            text = _SPACES.sub(" ", unescape(self._xml[first:last]))
            self._builder.text(first, last, text.removeprefix(" ") if self._builder.tail.endswith(" ") else text)
            yield

    def _are_one(self, first: object, second: object) -> bool:
        """Whether two neighbours are spans that look alike, as the two halves of a corrected word are."""
        if not (self._is_one_passage and isinstance(first, Element) and isinstance(second, Element)):
            return False
        styles = self._context.styles
        are_spans = all(each.name == "span" and each.content_start < each.content_end for each in (first, second))
        if not are_spans or styles.is_code(first) or styles.is_code(second):
            return False
        return (style := styles.of(first)) == styles.of(second) and not style.is_raised

    def _add_whole(self, span: Element) -> bool:
        """Add a span as one mark, if it is code or the number of a note."""
        if span.name != "span":
            return False
        if self._context.styles.is_code(span):
            self._builder.atom(span.start, span.end, WORD, self._label(span))
            return True
        is_raised = not span.children and self._context.styles.of(span).is_raised
        following = _TAG.sub("", self._xml[span.end : span.end + _MAX_LABEL]) if is_raised else ""
        is_note = is_raised and is_note_mark(span.text(self._xml), self._builder.tail, following)
        if is_note:
            self._builder.point(span.start, span.end)
        return is_note

    def _add_element(self, element: Element) -> None:
        builder, name, extent = self._builder, element.name, (element.start, element.end)
        if name == "s":
            self._add_spaces(element)
        elif name == "tab":
            builder.atom(*extent, BREAK)
        elif name == "line-break":
            builder.line_break(*extent)
        elif edge := _RANGE.fullmatch(name):
            key = edge[1], element.attribute(self._xml, "name") or element.attribute(self._xml, "change-id")
            (builder.open if edge[2] == "start" else builder.close)(key, *extent)
        elif name == ":annotation-end":
            builder.close(element.attribute(self._xml, "name"), *extent)
        elif _is_container(element):
            self._add_container(element)
        elif name == "number":  # of a list's item, which programs that cannot count show
            builder.atom(*extent, BREAK)
        elif element.content_start < element.content_end:
            self._add_field(element)
        elif name != "soft-page-break":  # it is true only of the source's words
            builder.point(*extent)

    def _add_spaces(self, element: Element) -> None:
        builder, extent = self._builder, (element.start, element.end)
        if element.attribute(self._xml, "c") not in ("", "1") or not builder.tail:
            builder.atom(*extent, BREAK)
        elif builder.tail.endswith((" ", BREAK)):
            builder.gap(*extent)
        else:
            builder.text(*extent, " ")

    def _add_container(self, element: Element) -> None:
        builder, extent = self._builder, (element.start, element.end)
        builder.inner += (each for each in self._read_inside(element) if each is not PAUSE)
        if element.name == ":control":
            self._context.left_out.add("the controls of forms")
        if element.name == ":annotation" and (name := element.attribute(self._xml, "name")):
            builder.open(name, *extent)
        elif any(each.attribute(self._xml, "anchor-type") == "as-char" for each in (element, *element.children[:1])):
            builder.atom(*extent, OBJECT)
        else:
            builder.point(*extent)

    def _read_inside(self, container: Element) -> Iterator[Passage]:
        for child in container.children:
            if child.name in ("h", "p"):
                yield from ParagraphReader(child, self._context).read()
                yield PAUSE
            elif child.name in ("desc", "title"):
                yield from self._read_label(child)
            else:
                yield from self._read_inside(child)

    def _add_field(self, field: Element) -> None:
        label = self._label(field)
        if field.name in _COPIES or field.attribute(self._xml, "reference-format") == "text":
            self._builder.inner += self._read_label(field)
        elif field.name in _UNTRANSLATED_FIELDS and has_word(label):
            self._context.left_out.add("fields")
        self._builder.atom(field.start, field.end, WORD, label)

    def _read_label(self, element: Element) -> Iterator[Passage]:
        for found in read_label(self._xml, element):
            if isinstance(found, Passage):
                yield found
            else:
                self._context.left_out.add("titles and descriptions")

    def _label(self, element: Element) -> str:
        content = self._xml[element.content_start : min(element.content_end, element.content_start + 20 * _MAX_LABEL)]
        return " ".join(unescape(_TAG.sub("", content)).split())[:_MAX_LABEL] or OBJECT


def _is_container(element: Element) -> bool:
    """Whether it is a note, or comes from another namespace, as frames and comments do."""
    return element.name == "note" or element.name.startswith(":")


def _write(text: str, marks: Sequence[Mark], copy: Copy) -> str:
    pieces = interleave(text, marks)
    return "".join(html.escape(each, False) if isinstance(each, str) else copy(each.start, each.end) for each in pieces)
