"""Reads a source's text and inline codes, and writes them again around a translation.

Each code is a mark that holds its own XML, so a target has every code once, as the source spells it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

from jethro.v1.common_pb2 import WARNING_REASON_SPAN_DAMAGED
from jethro_parser.document.builder import PassageBuilder
from jethro_parser.document.marks import BREAK, OBJECT, WORD, Kind, Mark, interleave
from jethro_parser.document.problems import Problem, UnsoundError
from jethro_parser.formats.catalogs.entries import Form
from jethro_parser.formats.catalogs.xliff.structure import SPANS, Xliff
from jethro_parser.formats.xml_tree import Element, unescape
from jethro_parser.inline.icu_syntax import CHOICE

_STARTS, _ENDS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_BLOCK = re.compile(r"(?:x-)?(?:lb|br|div|h[1-6]|hr|li|ol|p|td|th|tr|ul)|xlf:lb|LINE_BREAK(?:_\d+)?")
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
_ANGULAR_CHOICE = re.compile(r"\{VAR_(?:PLURAL|SELECT)")
_ANGULAR_COUNT = "{VAR_PLURAL}"  # an argument that the ICU reader takes for the plural's number
_BEFORE_WORD = re.compile(r" [^\W\d_]")
_INDENTED_LINE = re.compile(r"(?<!\s)[^\S\n]*+\n\s*[ \t]")
_CODE_MOVED = Problem(WARNING_REASON_SPAN_DAMAGED, "the engine's word order would break the unit's inline codes")


class _Code(NamedTuple):
    xml: str
    step: int = 0  # 1 if it opens an element, and -1 if it closes one


class Spelling(NamedTuple):
    """What the writer must know about a unit's sources."""

    is_cdata: bool = False
    keeps_order: bool = False
    counter: str = ""  # the XML of the code that is Angular's count

    def render(self, text: str, marks: Sequence[Mark]) -> str:
        if not CHOICE.search(text):  # whose branches repeat their codes
            self._check(marks)
        is_angular = bool(_ANGULAR_CHOICE.search(text))
        pieces = []
        for piece in interleave(text, marks):
            if isinstance(piece, Mark):
                pieces.append(piece.detail.xml)
            elif self.is_cdata:
                pieces.append(f"<![CDATA[{piece.replace(']]>', ']]]]><![CDATA[>')}]]>")
            else:  # Angular does not quote with apostrophes, as ICU does
                pieces.append(escape(piece.replace("''", "'") if is_angular else piece, {"\r": "&#13;"}))
        xml = "".join(pieces)
        return xml.replace(_ANGULAR_COUNT, self.counter) if self.counter else xml

    def _check(self, marks: Sequence[Mark]) -> None:
        starts = [mark.start for mark in marks]
        opened: list[Mark] = []
        for mark in marks:
            if mark.detail.step > 0:
                opened.append(mark)
            elif mark.detail.step < 0 and not (opened and opened.pop().end == mark.end):
                raise UnsoundError(_CODE_MOVED)
        if opened or len(set(starts)) < len(starts) or (self.keeps_order and starts != sorted(starts)):
            raise UnsoundError(_CODE_MOVED)


class UnitReader:
    """Reads the sources of one unit in order, since `<sm translate="no"/>` may reach over several."""

    def __init__(self, document: Xliff, unit: Element, is_translatable: bool) -> None:
        self.has_translatable_text = False  # in the last source
        self.has_subflow = False
        self._document = document
        self._text = document.text
        xml = unit.xml(document.text)
        self._keeps_spaces = "preserve" in xml and "xml:space" in xml
        self._states = {"": is_translatable}  # of the annotations that are open, the innermost last
        self._builder = PassageBuilder()
        self._count_name = ""
        self.spelling = Spelling(keeps_order=bool(re.search(r"""canReorder\s*+=\s*+["']no""", xml)))

    def read(self, source: Element) -> Form:
        self._builder, self.has_translatable_text = PassageBuilder(), False
        content = self._document.content(source)
        if content.lstrip().startswith("<![CDATA[") and not source.children:
            self.spelling = self.spelling._replace(is_cdata=True)
        if content.lstrip().startswith("{VAR_PLURAL,") and _ANGULAR_COUNT not in content:
            self._find_count(source)
        self._read_content(source)
        text, marks = self._builder.marked()
        return Form(text, [_fixed(mark) for mark in marks] if self.spelling.keeps_order else marks)

    def _find_count(self, source: Element) -> None:
        """Angular does not say which interpolation is a plural's number. If only one is before a word, that is."""
        before_words = [
            each
            for each in source.children
            if self._is_interpolation(each) and _BEFORE_WORD.match(self._text, each.end)
        ]
        if len({self._placeholder_name(each) for each in before_words}) == 1:
            self.spelling = self.spelling._replace(counter=before_words[0].xml(self._text))
            self._count_name = self._placeholder_name(before_words[0])

    def _is_interpolation(self, code: Element) -> bool:
        return self._placeholder_name(code).startswith("INTERPOLATION")

    def _placeholder_name(self, code: Element) -> str:
        return self._document.attribute(code, "equiv") or self._document.attribute(code, "id")

    def _read_content(self, element: Element) -> None:
        for part in element.content():
            if not isinstance(part, Element):
                self._read_text(*part)
            elif part.name in SPANS and part.content_start < part.content_end:
                self._read_span(part)
            else:
                self._read_code(part)

    def _read_text(self, start: int, end: int) -> None:
        text = unescape(self._text[start:end])
        if text.strip() and not next(reversed(self._states.values())):
            self._builder.atom(start, end, WORD, text, _Code(self._text[start:end]))
        elif text:
            self.has_translatable_text |= bool(text.strip())
            self._builder.text(start, end, text if self._keeps_spaces else _INDENTED_LINE.sub(" ", text))

    def _read_span(self, span: Element) -> None:
        """Both of its marks end where it does, which is how the writer tells that they belong together."""
        attribute, key = self._document.attribute, str(span.start)
        opening = _Code(self._text[span.start : span.content_start], 1)
        closing = _Code(self._text[span.content_end : span.end], -1)
        is_block = attribute(span, "mtype") == "seg" or self._is_block(span)
        if translate := "no" if attribute(span, "mtype") == "protected" else attribute(span, "translate"):
            self._states[key] = translate != "no"
        if is_block:
            self._builder.atom(span.start, span.end, BREAK, detail=opening)
            self._read_content(span)
            self._builder.atom(span.content_end, span.end, BREAK, detail=closing)
        else:
            self._builder.open(key, span.start, span.end, opening)
            self._read_content(span)
            self._builder.close(key, span.content_end, span.end, closing, surely=True)
        self._states.pop(key, None)

    def _read_code(self, code: Element) -> None:
        attribute, name = self._document.attribute, self._placeholder_name(code)
        place, detail = (code.start, code.end), _Code(code.xml(self._text))
        key = attribute(code, "startRef") or attribute(code, "rid") or attribute(code, "id")
        tag = _ANGULAR_TAG.fullmatch(name[:100])
        self.has_subflow |= code.child("sub") is not None
        if code.name == "sm" and (translate := attribute(code, "translate")):
            self._states[f"#{key}"] = translate != "no"
        elif code.name == "em":
            self._states.pop(f"#{key}", None)
        if self.spelling.counter and name == self._count_name:
            self._builder.text(*place, _ANGULAR_COUNT)
        elif self._is_block(code):
            self._builder.atom(*place, BREAK, detail=detail)
        elif code.name in _STARTS or (tag and tag[1] == "START"):
            self._builder.open(("code", tag[2] if tag else key), *place, detail)
        elif code.name in _ENDS or tag:
            self._builder.close(("code", tag[2] if tag else key), *place, detail)
        elif code.name in ("it", "mrk"):
            self._builder.point(*place, detail, kind=Kind.FIXED)
        else:
            label = attribute(code, "equiv-text") or attribute(code, "disp") or code.text(self._text)
            is_object = code.name == "cp" or "image" in (attribute(code, "ctype"), attribute(code, "type"))
            self._builder.atom(*place, OBJECT if is_object else WORD, label, detail)

    def _is_block(self, code: Element) -> bool:
        kinds = (self._document.attribute(code, name) for name in ("ctype", "subType", "equiv"))
        return any(map(_BLOCK.fullmatch, kinds))


def _fixed(mark: Mark) -> Mark:
    return mark._replace(is_ordered=True) if mark.kind is Kind.ATOM else mark._replace(kind=Kind.FIXED)
