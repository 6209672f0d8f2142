"""A label is a short text in an XML part that has no markup of its own, such as a title or an attribute's value."""

import html
from collections.abc import Iterator, Sequence

from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.marks import Mark
from jethro_parser.document.model import Copy, Passage
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.xml_tree import Element, escape_attribute, unescape

_MAX_LENGTH = 24_000
_NOT_A_LABEL = Problem(
    WARNING_REASON_UNSUPPORTED_CONTENT,
    f"a title or a description was left untranslated: it holds elements, or over {_MAX_LENGTH} characters",
)


def read_label(xml: str, element: Element, attribute: str = "") -> Iterator[Passage | Notice]:
    """The passage of an element's content, or else of the named attribute."""
    found = element.find_attribute(xml, attribute) if attribute else None
    if attribute and not found:
        return
    start, end = (found.start, found.end) if found else (element.content_start, element.content_end)
    if end - start > _MAX_LENGTH or (element.children and not found):
        yield Notice(_NOT_A_LABEL, start, end)
    elif text := " ".join(unescape(xml[start:end]).split()):
        yield Passage(start, end, text, _write_attribute if found else _write_content)


def _write_content(text: str, _marks: Sequence[Mark], _copy: Copy) -> str:
    return html.escape(text, quote=False)


def _write_attribute(text: str, _marks: Sequence[Mark], _copy: Copy) -> str:
    return escape_attribute(text)
