"""Checks XML, and gives each of its blocks as a tree that knows its place in the source."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from html.entities import html5
from typing import NamedTuple
from xml.parsers import expat

import regex

from jethro.errors import JethroError, invalid
from jethro.text import decode, marked_encoding
from jethro_parser.document.model import Edit
from jethro_parser.document.offsets import Range
from jethro_parser.formats.archive import damaged
from jethro_parser.formats.nesting import check_nesting

_TAG = re.compile(
    r"""<(?:(/?)([^\s/<>!?]++)(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>"""
    r"|!--.*?(?:-->|\Z)|\?.*?(?:\?>|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z))",
    re.DOTALL,
)
_DECLARATION = regex.compile(r"""xmlns(?::([\w.-]++))?\s*+=\s*+["']([^"'<]*+)["']""")
_NOT_LITERAL = re.compile(
    r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|&(#x|#|)(\w+);|\r\n?", re.DOTALL
)
_NAME = re.compile(r"<[^\s/>]*+")
_ATTRIBUTE = re.compile(r"""\s++([^\s=<>]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_IN_ATTRIBUTE = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)
_MAX_BLOCK_ELEMENTS = 250_000
_MAX_NAMES = 20_000
_STEPS = 512  # tags between pauses
_FEED_BYTES = 1 << 18  # expat holds the interpreter's lock for as long as it takes over these
_MAX_TAG_BYTES = 1 << 23  # and it reads an unfinished tag again from the start at each feed


class Attribute(NamedTuple):
    name: str  # as written
    start: int  # of its value
    end: int

    def value(self, source: str) -> str:
        return unescape(source[self.start : self.end])


@dataclass(slots=True)
class Element:
    name: str  # those of the format's own namespaces have no prefix here; all others have a colon
    prefix: str  # as written, with its colon
    start: int
    content_start: int
    content_end: int
    end: int
    children: list["Element"] = field(default_factory=list)

    def child(self, name: str) -> "Element | None":
        return next((child for child in self.children if child.name == name), None)

    def first(self, name: str) -> "Element | None":
        """The child of that name among the first few, where the schema puts properties. It needs no long search."""
        return next((child for child in self.children[:4] if child.name == name), None)

    def attributes(self, source: str) -> Iterator["Attribute"]:
        name = _NAME.match(source, self.start, self.content_start)
        position = name.end() if name else self.content_start
        while found := _ATTRIBUTE.match(source, position, self.content_start):
            yield Attribute(found[1], *found.span(found.lastindex or 0))
            position = found.end()

    def find_attribute(self, source: str, name: str) -> "Attribute | None":
        """The first of that name, with or without a prefix."""
        if source.find(name, self.start, self.content_start) < 0:
            return None
        return next((each for each in self.attributes(source) if f":{each.name}".endswith(f":{name}")), None)

    def attribute(self, source: str, name: str) -> str:
        found = self.find_attribute(source, name)
        return found.value(source) if found else ""

    def set_attribute(self, source: str, name: str, value: str) -> Edit:
        if found := self.find_attribute(source, name):
            return Edit(found.start, found.end, escape_attribute(value))
        # It covers a character, or a passage that starts at the same place would be taken to include it.
        end = self.content_start - (2 if source[self.content_start - 2] == "/" else 1)
        return Edit(end, end + 1, f' {name}="{escape_attribute(value)}"{source[end]}')

    def start_tag(self, source: str, changes: Mapping[str, str | None]) -> str:
        """Its start tag with these attributes set, and without those whose value is None."""
        kept = (each for each in self.attributes(source) if each.name not in changes)
        attributes = [f" {each.name}={source[each.start - 1 : each.end + 1]}" for each in kept]
        attributes += (f' {name}="{escape_attribute(value)}"' for name, value in changes.items() if value is not None)
        end = "/>" if self.content_start == self.end else ">"
        return f"<{self.prefix}{self.name.lstrip(':')}{''.join(attributes)}{end}"

    def text(self, source: str) -> str:
        """The content of an element that holds no other."""
        return unescape(source[self.content_start : self.content_end])

    def xml(self, source: str) -> str:
        return source[self.start : self.end]

    def content(self) -> Iterator["Element | Range"]:
        """Its children, and the ranges of the source between them, in order."""
        position = self.content_start
        for child in self.children:
            if position < child.start:
                yield position, child.start
            yield child
            position = child.end
        if position < self.content_end:
            yield position, self.content_end

    def outermost(self, name: str) -> Iterator["Element"]:
        pending = self.children[::-1]
        while pending:
            element = pending.pop()
            if element.name == name:
                yield element
            else:
                pending += reversed(element.children)


def read_xml(data: bytes, max_nesting: int, part: str = "", allows_doctype: bool = False) -> str:
    """The text of an archive's part, which is checked. Their standards allow only UTF-8 and UTF-16."""
    check_xml(data, max_nesting, part, allows_doctype)
    try:
        return decode(data, marked_encoding(data))
    except ValueError:
        raise _fault(part, "is neither UTF-8 nor UTF-16") from None


def check_xml(data: bytes, max_nesting: int, part: str = "", allows_doctype: bool = False) -> None:
    """Refuse XML that is not well formed, or that could define an entity. `part` is its name, if it is in an archive.

    It is UTF-8, or UTF-16 with a mark, whatever it declares. A DOCTYPE that is allowed may only name a DTD, which is
    never read. expat keeps a record of each open element, each name and each attribute of a tag, so those are bounded.
    """
    depth = 0

    def check_doctype(_name: str, _system: str | None, _public: str | None, has_subset: int) -> None:
        if has_subset or not allows_doctype:
            how = "with declarations of its own" if allows_doctype else "which its format forbids"
            raise _fault(part, f"has a DOCTYPE at line {parser.CurrentLineNumber}, {how}")

    def enter(*_: object) -> None:
        nonlocal depth
        depth += 1

    def leave(_: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate("UTF-8" if marked_encoding(data) == "utf-8" else "UTF-16")
    parser.StartDoctypeDeclHandler = check_doctype
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    try:
        for start in range(0, len(data), _FEED_BYTES):
            parser.Parse(data[start : start + _FEED_BYTES])
            check_nesting(depth, max_nesting)
            if start - parser.CurrentByteIndex > _MAX_TAG_BYTES:
                raise _fault(part, f"has a tag over {_MAX_TAG_BYTES >> 20} MiB long")
            if len(parser.intern or ()) + data.count(b"=", max(parser.CurrentByteIndex, 0), start) > _MAX_NAMES:
                raise _fault(part, f"has over {_MAX_NAMES} names of elements and attributes")
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        place = f"line {error.lineno}, column {error.offset + 1}"
        raise _fault(part, f"has an error at {place}: {expat.ErrorString(error.code)}") from None


def unescape(xml: str) -> str:
    """The text that XML without tags stands for. The names that XHTML's DTD gives to characters are known too."""
    return _NOT_LITERAL.sub(_literal, xml)


def escape_attribute(text: str) -> str:
    return text.translate(_IN_ATTRIBUTE)


class Tag(NamedTuple):
    element: Element  # it covers only the tag, and its name never has the prefix
    is_end: bool


def read_tags(source: str, start: int, end: int) -> Iterator[Tag]:
    """The start and end tags in a range, for elements that are too large to be read as trees."""
    for tag in _TAG.finditer(source, start, end):
        if tag[2]:
            prefix, colon, name = tag[2].rpartition(":")
            yield Tag(Element(name, prefix + colon, tag.start(), tag.end(), tag.end(), tag.end()), bool(tag[1]))


def read_blocks(
    source: str,
    start: int,
    end: int,
    namespaces: Collection[str],
    names: str | Collection[str] | None,
    max_nesting: int,
) -> Iterator[Element | None]:
    """The outermost elements of those names, or of any, and None for a pause. One inside is in the tree.

    `namespaces` are the format's own. An empty one among them stands for elements that have none.
    """
    blocks = {names} if isinstance(names, str) else names
    ours = {match[1] or "" for match in _DECLARATION.finditer(source, start, end) if match[2] in namespaces}
    ours.update([""] if "" in namespaces else [])
    path: list[Element] = []
    depth = size = 0
    for step, tag in enumerate(_TAG.finditer(source, start, end)):
        if step % _STEPS == 0:
            yield None
        if tag[1]:
            depth -= 1
            if path:
                element = path.pop()
                element.content_end, element.end = tag.span()
                if not path:
                    yield element
        elif tag[2]:
            is_open = source[tag.end() - 2] != "/"
            depth += is_open
            check_nesting(depth, max_nesting)
            prefix, colon, name = tag[2].rpartition(":")
            if path or blocks is None or (name in blocks and prefix in ours):
                name = name if prefix in ours else f":{name}"
                element = Element(name, prefix + colon, tag.start(), tag.end(), tag.end(), tag.end())
                size = size + 1 if path else 1
                if size > _MAX_BLOCK_ELEMENTS:
                    raise invalid(f"a paragraph, shape or row has over {_MAX_BLOCK_ELEMENTS} XML elements; divide it")
                if path:
                    path[-1].children.append(element)
                if is_open:
                    path.append(element)
                elif not path:
                    yield element


def find_start_tag(source: str, start: int, end: int, name: str) -> Element | None:
    """The first element of that name, as if it held nothing. It is for one that is too large to be a block."""
    for tag in _TAG.finditer(source, start, end):
        prefix, colon, found = (tag[2] or "").rpartition(":")
        if found == name and not tag[1]:
            is_open = source[tag.end() - 2] != "/"
            return Element(name, prefix + colon, tag.start(), tag.end(), tag.end(), tag.end() + is_open)
    return None


def _fault(part: str, how: str) -> JethroError:
    return damaged(f"its part {part[:100]!a} {how}") if part else invalid(f"the XML {how}")


def _literal(match: re.Match[str]) -> str:
    if match[2]:
        return chr(int(match[3], 16 if match[2] == "#x" else 10))
    if match[3]:
        return html5.get(match[3] + ";", match[0])
    return match[1] or ("" if match[0][0] == "<" else "\n")
