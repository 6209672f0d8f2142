"""Reads a Word paragraph as a passage."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from jethro_parser.document.marks import BREAK, OBJECT, WORD, Kind
from jethro_parser.document.model import Passage, Scan
from jethro_parser.document.notes import is_note_mark
from jethro_parser.formats.archive import damaged
from jethro_parser.formats.office.docx.computed import FILLED_BY_WORD, PROSE_FIELD, Computed
from jethro_parser.formats.office.docx.direction import Turn
from jethro_parser.formats.office.docx.language import Proofing
from jethro_parser.formats.office.docx.runs import (
    NO_BREAK_HYPHEN,
    is_raised,
    read_style,
    read_text,
    renumber_revisions,
    write_runs,
)
from jethro_parser.formats.office.styles import RunBuilder, Wrapping
from jethro_parser.formats.xml_tree import Element

_CONTAINERS = frozenset("bdo customXml dir hyperlink ins moveTo sdtContent smartTag".split())
_DELETIONS = frozenset(["del", "moveFrom"])
_PROPERTIES = frozenset("customXmlPr rPr smartTagPr".split())
_STALE = frozenset("lastRenderedPageBreak proofErr softHyphen".split())  # true only of the source's words
_ATOMS = {
    **dict.fromkeys(["cr", "ptab", "tab"], BREAK),
    # Of a field that goes on in another paragraph. Words that moved into it would be lost when it is updated.
    **dict.fromkeys(["fldChar", "instrText"], BREAK),
    **dict.fromkeys([":AlternateContent", "drawing", "object", "pict", "sym"], OBJECT),
    **dict.fromkeys([":oMath", ":oMathPara", "fldSimple", "pgNum", "ruby", "sdt"], WORD),
}
_RANGE = re.compile(r"(\w+)(Start|End)")  # of a bookmark, a comment and the like
_CODE_STYLE = re.compile(r"sourcecode|verbatim|htmlcode|preformatted|^code(?:char|block)?$", re.IGNORECASE)
_ASIDE = "hidden runs"  # no element of Word's has such a name
_MAX_GROWTH = 32


class _Item(NamedTuple):
    """A child of a run, or an element beside the runs."""

    element: Element
    run: Element | None


class Context(NamedTuple):
    """What the paragraphs of one document share."""

    source: str
    computed: Computed
    revision_ids: Iterator[int]
    turn: Turn | None  # if the translation runs in the other direction
    proofing: Proofing


def read_paragraph(paragraph: Element, context: Context) -> Scan:
    """The passages of a paragraph and of the text boxes in it, after the edits that turn them around."""
    pending = [paragraph]
    while context.turn and pending:
        each = pending.pop()
        pending += each.outermost("p")
        if each.children and not _is_code(context.source, each.child("pPr"), "pStyle"):
            yield context.turn.paragraph(context.source, each)
    yield from ParagraphReader(paragraph, context).read()


class ParagraphReader:
    def __init__(self, paragraph: Element, context: Context) -> None:
        self._context = context
        self._source = context.source
        self._paragraph = paragraph
        self._content = [child for child in paragraph.children if child.name != "pPr"]
        self._builder = RunBuilder(self._content[0].start if self._content else paragraph.start)

    def read(self) -> Sequence[Passage]:
        if not self._content or _is_code(self._source, self._paragraph.child("pPr"), "pStyle"):
            return []
        self._read_children(self._content)
        write = partial(write_runs, self._paragraph.prefix, self._context.turn)
        passages = self._builder.finish_runs(self._content[-1].end, write)
        if passages is self._builder.inner or not (render := passages[0].render):
            return passages
        return [replace(passages[0], render=partial(renumber_revisions, render, self._context.revision_ids))]

    def _read_children(self, children: Sequence[Element]) -> None:
        for child in children:
            _check_run(child)
        items = [
            _Item(element, child if child.name == "r" else None)
            for child in (children if self._paragraph.name == _ASIDE else self._group_hidden(children))
            for element in (child.children if child.name == "r" else [child])
            if element.name not in _PROPERTIES and element.name not in _STALE
        ]
        fields, field_ends, index = self._match_fields(items), {}, 0
        while index < len(items):
            item, element, last = items[index], items[index].element, index
            if index in fields:
                separator, last = fields[index]
                if separator is not None and self._is_prose_field(items[index:separator]):
                    field_ends[last], last = element.start, separator
                    self._builder.open(element.start, *self._extent(item, items[last]))
                else:
                    self._add_atom(WORD, items[index : last + 1])
            elif index in field_ends:
                self._builder.close(field_ends[index], *self._extent(item), surely=True)
            elif item.run and element.name in ("noBreakHyphen", "t"):
                self._add_text(item, item.run, items[index + 1 : index + 2])
            elif content := self._prose_inside(element):
                self._builder.set_style(None)
                self._builder.open(element.start, element.start, content[0].start, Wrapping())
                self._read_children(content)
                self._builder.set_style(None)
                self._builder.close(element.start, content[-1].end, element.end, Wrapping(), surely=True)
            else:
                self._add_element(item)
            index = last + 1

    def _group_hidden(self, children: Sequence[Element]) -> Iterator[Element]:
        """Wrap each stretch of hidden runs as a paragraph of its own, so that no word moves into or out of it."""
        for is_hidden, group in groupby((each for each in children if each.name not in _STALE), self._is_hidden):
            runs = list(group)
            if is_hidden:
                start, end = runs[0].start, runs[-1].end
                yield Element(_ASIDE, self._paragraph.prefix, start, start, end, end, runs)
            else:
                yield from runs

    def _is_hidden(self, run: Element) -> bool:
        properties = run.first("rPr") if run.name == "r" and run.child("t") and not run.child("fldChar") else None
        vanish = properties and properties.child("vanish")
        return bool(vanish and vanish.attribute(self._source, "val") not in ("0", "false", "off"))

    def _match_fields(self, items: list[_Item]) -> dict[int, tuple[int | None, int]]:
        """For each field that begins and ends among these: where its result starts, and where it ends."""
        fields: dict[int, tuple[int | None, int]] = {}
        separators, begun = {}, []
        for index, (element, run) in enumerate(items):
            step = element.attribute(self._source, "fldCharType") if run and element.name == "fldChar" else ""
            if step == "begin":
                begun.append(index)
            elif step == "separate" and begun:
                separators[begun[-1]] = index
            elif step == "end" and begun:
                first = begun.pop()
                fields[first] = separators.get(first), index
        return fields

    def _is_prose_field(self, head: list[_Item]) -> bool:
        parts = (read_text(self._source, item.element) for item in head if item.element.name == "instrText")
        return bool(PROSE_FIELD.match("".join(parts)))

    def _add_text(self, item: _Item, run: Element, following: list[_Item]) -> None:
        element, properties = item.element, run.first("rPr")
        text = read_text(self._source, element) if element.name == "t" else NO_BREAK_HYPHEN
        if not text:
            return
        style = read_style(self._source, properties, self._context.turn, self._context.proofing)
        if element.start in self._context.computed:
            self._add_atom(BREAK, [item])
        elif _is_code(self._source, properties, "rStyle"):
            self._add_atom(WORD, [item])
        elif is_raised(style) and is_note_mark(text, self._builder.tail, self._text_of(following)):
            self._builder.point(*self._extent(item))
        else:
            self._builder.run(element.start, element.end, text.replace(BREAK, " "), style)

    def _text_of(self, items: list[_Item]) -> str:
        return "".join(read_text(self._source, element) for element, _ in items if element.name == "t")

    def _add_element(self, item: _Item) -> None:
        element, builder = item.element, self._builder
        if element.name == _ASIDE:
            builder.inner += self._read_inner(element)
            builder.point(*self._extent(item))
        elif element.name in _ATOMS and not self._floats(element):
            self._add_atom(_ATOMS[element.name], [item])
        elif element.name == "br" and not element.attribute(self._source, "type").startswith(("page", "column")):
            builder.line_break(*self._extent(item))
        elif element.name == "br":
            self._add_atom(BREAK, [item])
        elif edge := _RANGE.fullmatch(element.name):
            key: Hashable = edge[1], element.attribute(self._source, "id")
            (builder.open if edge[2] == "Start" else builder.close)(key, *self._extent(item))
        else:
            self._read_text_boxes(element)
            is_fixed = element.name in _DELETIONS and any(element.outermost("fldChar"))
            builder.point(*self._extent(item), kind=Kind.FIXED if is_fixed else Kind.POINT)

    def _prose_inside(self, element: Element) -> list[Element]:
        """The runs to translate, if it holds any."""
        inside = element if element.name in _CONTAINERS else None
        if element.name == "fldSimple" and PROSE_FIELD.match(element.attribute(self._source, "instr")):
            inside = element
        elif element.name == "sdt":
            settings = element.child("sdtPr")
            if not (settings and any(child.name in FILLED_BY_WORD for child in settings.children)):
                inside = element.child("sdtContent")
        return [child for child in inside.children if child.name not in _PROPERTIES] if inside else []

    def _floats(self, element: Element) -> bool:
        return any(element.outermost(":anchor"))

    def _add_atom(self, character: str, items: list[_Item]) -> None:
        for item in items:
            self._read_text_boxes(item.element)
        texts = (
            each for element, _ in items for each in ([element] if element.name == "t" else element.outermost("t"))
        )
        label = "".join(read_text(self._source, each) for each in texts) or OBJECT if character == WORD else ""
        start, end, wrapping = self._extent(items[0], items[-1])
        self._builder.atom(start, end, character, label, wrapping)

    def _read_text_boxes(self, element: Element) -> None:
        if element.name not in _DELETIONS:
            for paragraph in element.outermost("p"):
                self._builder.inner += self._read_inner(paragraph)

    def _read_inner(self, paragraph: Element) -> Sequence[Passage]:
        return ParagraphReader(paragraph, self._context).read()

    def _extent(self, first: _Item, last: _Item | None = None) -> tuple[int, int, Wrapping]:
        """Where a mark is in the source, and what makes whole runs of it.

        It also closes any open style tag, since those hold only text, so that each is one run.
        """
        self._builder.set_style(None)
        last, before, after = last or first, "", ""
        if first.run:
            properties = first.run.first("rPr")
            before = self._source[first.run.start : properties.end if properties else first.run.content_start]
        if last.run:
            after = self._source[last.run.content_end : last.run.end]
        return first.element.start, last.element.end, Wrapping(before, after)


def _check_run(run: Element) -> None:
    """Refuse a run whose start tag and properties, which are copied for each of its children, would be far longer."""
    if run.name == "r" and len(run.children) > _MAX_GROWTH:
        head = (properties.end if (properties := run.first("rPr")) else run.content_start) - run.start
        if head * len(run.children) > _MAX_GROWTH * (run.end - run.start):
            raise damaged("a run has very many parts and very long properties")


def _is_code(source: str, properties: Element | None, name: str) -> bool:
    style = properties and properties.child(name)
    return bool(style and _CODE_STYLE.search(style.attribute(source, "val")))
