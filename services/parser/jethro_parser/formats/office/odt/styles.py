"""What a document's styles say about its text: which is code or raised, and which spans look alike."""

import re
from typing import NamedTuple

from jethro_parser.formats.xml_tree import Element

_CODE = re.compile(r"(?i)monospace|preformatted|source(?:_20_)?(?:text|code)|teletype|verbatim|^code(?:_20_\w+)?$")
_UNSEEN = re.compile(r"rsid$|:(?:language|country)(?:-asian|-complex)?$")  # the first notes when a word was typed
_MAX_ANCESTORS = 10


class Style(NamedTuple):
    look: frozenset[tuple[str, str]]  # empty if text looks the same without it
    parent: str = ""
    is_raised: bool = False


class Styles:
    """The body's automatic styles and those of the headers may have the same names, so each part has its own."""

    def __init__(self, xml: str) -> None:
        self._xml = xml
        self._end_of_body = xml.find("\0") % (len(xml) + 1)
        self._styles: dict[tuple[bool, str, str], Style] = {}
        self.language = ""  # of the default style

    def add(self, element: Element) -> None:
        xml, text = self._xml, element.child("text-properties")
        family = element.attribute(xml, "family")
        if element.name == "default-style":
            if text and family == "paragraph":
                self.language = text.attribute(xml, "language")
        elif family in ("paragraph", "text"):
            properties = {each.name: each.value(xml) for each in text.attributes(xml)} if text else {}
            look = {(key, value) for key, value in properties.items() if not _UNSEEN.search(key[-30:])}
            name, parent = element.attribute(xml, "name"), element.attribute(xml, "parent-style-name")
            is_in_body = element.start < self._end_of_body
            if parent or not is_in_body:  # a named style means something, however it looks
                look.add(("", parent if is_in_body else name))
            position = text.attribute(xml, "text-position") if text else ""
            self._styles[is_in_body, family, name] = Style(frozenset(look), parent, position[:1] not in ("", "0"))

    def of(self, span: Element) -> Style:
        """The style of a span. One that is not known, or that has more to it than a style, is like no other."""
        attributes = list(span.attributes(self._xml))
        if not attributes:
            return Style(frozenset())
        known = self._find(span, "text", span.attribute(self._xml, "style-name")) if len(attributes) == 1 else None
        return known or Style(frozenset([("", self._xml[span.start : span.content_start])]))

    def is_code(self, element: Element) -> bool:
        name, family = element.attribute(self._xml, "style-name"), "text" if element.name == "span" else "paragraph"
        for _ in range(_MAX_ANCESTORS):
            if _CODE.search(name[:100]):
                return True
            if not (style := self._find(element, family, name)):
                break
            name = style.parent
        return False

    def _find(self, user: Element, family: str, name: str) -> Style | None:
        own = self._styles.get((user.start < self._end_of_body, family, name))
        return own or self._styles.get((False, family, name))
