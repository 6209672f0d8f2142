"""The files, groups and units of an XLIFF document, in either version. Only one unit's tree is held at a time."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from jethro.errors import invalid
from jethro_parser.document.model import Edit
from jethro_parser.document.offsets import Substitution
from jethro_parser.formats.catalogs.bilingual import NEWLINE, newline_of
from jethro_parser.formats.xml_tree import Element, check_xml, read_blocks, read_tags, unescape

SPANS = "g", "pc", "mrk"  # the inline codes that hold text

_NAMESPACES = "", *(f"urn:oasis:names:tc:xliff:document:{each}" for each in ("1.1", "1.2", "2.0", "2.1", "2.2"))
_UNITS = "trans-unit", "unit"
_CONTAINERS = "xliff", "file", "body", "group"
_MARGIN = re.compile(r"(?:\r\n?|\n|(?<![ \t]))[ \t]*+\Z")
_LONGEST_MARGIN = 200


@dataclass(eq=False, slots=True)
class Node:
    """A unit, or an element that holds units. Of the second kind, the end is known only once the walk has passed it."""

    element: Element
    parent: "Node | None"
    name: str  # its id, or what serves as one
    is_translatable: bool
    file: "Node | None" = None
    key: tuple[object, ...] = ()  # the same for the same node in a translation of the document
    seen: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def is_unit(self) -> bool:
        return self.element.name in _UNITS


class Segment(NamedTuple):
    """A source and its target. `holder` is their `segment`, or in version 1 their `trans-unit`."""

    holder: Element
    source: Element
    target: Element | None


class Xliff:
    """Raises `JethroError` unless the text is well-formed XML with the root `xliff`."""

    def __init__(self, text: str, max_nesting: int, is_checked: bool = False) -> None:
        if not is_checked:
            check_xml(text.encode(), max_nesting, allows_doctype=True)
        self.text = text
        self.newline = newline_of(text)
        self._max_nesting = max_nesting
        self.root = next(read_tags(text, 0, len(text))).element
        if not is_checked and "<!DOCTYPE" in (prolog := text[: self.root.start]):
            # No DTD is read, so an entity that only it could define is refused as undefined.
            check_xml(("\n" * len(NEWLINE.findall(prolog)) + text[self.root.start :]).encode(), max_nesting)
        if self.root.name != "xliff":
            raise invalid("this is not XLIFF, since its root element is not `xliff`")
        namespace = self.attribute(self.root, f"xmlns:{self.root.prefix}".rstrip(":"))
        if namespace not in _NAMESPACES:
            raise invalid("the root element's namespace is not that of XLIFF 1.1, 1.2 or 2.x")
        self.is_version_2 = self.attribute(self.root, "version").startswith("2") or ":2." in namespace
        self.target_attribute = "trgLang" if self.is_version_2 else "target-language"
        self.source_attribute = "srcLang" if self.is_version_2 else "source-language"

    def edited(self, edits: list[Edit]) -> "Xliff":
        text = Substitution(self.text, sorted(edits, key=lambda edit: edit[:2])).text
        return Xliff(text, self._max_nesting, is_checked=True)

    def attribute(self, element: Element, name: str) -> str:
        """XLIFF's own attributes have no prefix, and a tool's may have the same name behind one."""
        if self.text.find(name, element.start, element.content_start) < 0:
            return ""
        return next((each.value(self.text) for each in element.attributes(self.text) if each.name == name), "")

    def names_languages(self, node: Node) -> bool:
        return node.element.name == ("xliff" if self.is_version_2 else "file")

    def walk(self) -> Iterator[Node | None]:
        """The nodes in the order of their starts, and None for a pause."""
        parent, position = None, 0
        blocks = read_blocks(self.text, 0, len(self.text), _NAMESPACES, _UNITS, self._max_nesting)
        for unit in _then_end(blocks, len(self.text)):
            if unit is None:
                yield None
                continue
            for element, is_end in read_tags(self.text, position, unit.start):
                if element.name not in _CONTAINERS or element.prefix != self.root.prefix:
                    yield None
                elif not is_end:
                    yield (node := self._node(element, parent))
                    parent = parent if self.text[element.end - 2] == "/" else node
                elif parent:
                    parent.element.content_end, parent.element.end = element.start, element.end
                    parent = parent.parent
            if parent and unit.name:
                yield self._node(unit, parent)
            position = unit.end

    def segments(self, unit: Element) -> Iterator[Segment]:
        for holder in (each for each in unit.children if each.name == "segment") if self.is_version_2 else [unit]:
            if source := holder.child("seg-source") or holder.child("source"):
                yield Segment(holder, source, holder.child("target"))

    def content(self, element: Element) -> str:
        return self.text[element.content_start : element.content_end]

    def words(self, element: Element) -> str:
        """Its text, without its codes."""
        return "".join(
            (self.words(part) if part.name in SPANS else "")
            if isinstance(part, Element)
            else unescape(self.text[slice(*part)])
            for part in element.content()
        )

    def has_text(self, element: Element | None) -> bool:
        """Whether a target holds anything but the empty marks of segments, which some tools put there in advance."""
        if element is None:
            return False
        return any(
            (part.name not in ("mrk", "g") or self.has_text(part))
            if isinstance(part, Element)
            else bool(unescape(self.text[slice(*part)]).strip())
            for part in element.content()
        )

    def margin(self, element: Element) -> str:
        """The line end and the indentation before it."""
        found = _MARGIN.search(self.text[max(element.start - _LONGEST_MARGIN, 0) : element.start])
        return found[0] if found else ""

    def _node(self, element: Element, parent: Node | None) -> Node:
        names = ("id", "original") if element.name == "file" else ("id", "resname")
        name = self.attribute(element, names[0]) or self.attribute(element, names[1])
        translate = self.attribute(element, "translate")
        is_translatable = translate != "no" if translate or not parent else parent.is_translatable
        node = Node(element, parent, name, is_translatable, parent.file if parent else None)
        if scope := node.file or parent:
            scope.seen[element.name, name] += 1
            node.key = element.name, name, scope.seen[element.name, name]
        if element.name == "file":
            node.file = node
        return node


def _then_end(blocks: Iterator[Element | None], end: int) -> Iterator[Element | None]:
    """The blocks, and a nameless one at the end of the text."""
    yield from blocks
    yield Element("", "", end, end, end, end)
