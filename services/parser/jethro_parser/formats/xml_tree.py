"""Reads an archive's XML part, and gives each of its blocks as a tree that knows its place in the source."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

import regex

from jethro.errors import invalid
from jethro.text import decode, marked_encoding
from jethro_parser.formats.archive import damaged
from jethro_parser.formats.nesting import check_nesting

_TAG = re.compile(
    r"""<(?:(/?)([^\s/<>!?]++)(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>"""
    r"|!--.*?(?:-->|\Z)|\?.*?(?:\?>|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z))",
    re.DOTALL,
)
_DECLARATION = regex.compile(r"""xmlns(?::([\w.-]++))?\s*+=\s*+["']([^"'<]*+)["']""")
_NOT_LITERAL = re.compile(
    r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|&(#x|#|)(\w+);|[\t\r\n]+", re.DOTALL
)
_ENTITIES = {"amp": "&", "apos": "'", "gt": ">", "lt": "<", "quot": '"'}
_MAX_BLOCK_ELEMENTS = 250_000
_MAX_NAMES = 20_000
_STEPS = 512  # tags between pauses
_FEED_BYTES = 1 << 18  # expat holds the interpreter's lock for as long as it takes over these
_MAX_TAG_BYTES = 1 << 23  # and it reads an unfinished tag again from the start at each feed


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

    def attribute(self, source: str, name: str) -> str:
        found = re.search(rf"""[\s:]{name}\s*=\s*(["'])(.*?)\1""", source[self.start : self.content_start], re.DOTALL)
        return found[2] if found else ""

    def text(self, source: str) -> str:
        return _NOT_LITERAL.sub(_literal, source[self.content_start : self.content_end])

    def outermost(self, name: str) -> Iterator["Element"]:
        pending = self.children[::-1]
        while pending:
            element = pending.pop()
            if element.name == name:
                yield element
            else:
                pending += reversed(element.children)


def read_xml(data: bytes, max_nesting: int) -> str:
    """The text of a part, which is checked to be well formed. Office's standards allow only UTF-8 and UTF-16.

    expat keeps a record of each open element, each name and each attribute of a tag, so those are bounded as it reads.
    """
    encoding, depth = marked_encoding(data), 0

    def enter(*_: object) -> None:
        nonlocal depth
        depth += 1

    def leave(_: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate("UTF-8" if encoding == "utf-8" else "UTF-16")
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    try:
        for start in range(0, len(data), _FEED_BYTES):
            parser.Parse(data[start : start + _FEED_BYTES])
            check_nesting(depth, max_nesting)
            if start - parser.CurrentByteIndex > _MAX_TAG_BYTES:
                raise damaged(f"a tag is over {_MAX_TAG_BYTES >> 20} MiB long")
            if len(parser.intern or ()) + data.count(b"=", max(parser.CurrentByteIndex, 0), start) > _MAX_NAMES:
                raise damaged(f"its XML has over {_MAX_NAMES} names of elements and attributes")
        parser.Parse(b"", True)
        return decode(data, encoding)
    except expat.ExpatError as error:
        raise damaged(f"its XML has an error: {expat.ErrorString(error.code)}") from None
    except ValueError:
        raise damaged("its XML is neither UTF-8 nor UTF-16") from None


def refuse_doctype(*_: object) -> None:
    raise damaged("its XML has a DOCTYPE, which its format forbids")


def read_blocks(
    source: str, start: int, end: int, namespaces: Collection[str], block: str, max_nesting: int
) -> Iterator[Element | None]:
    """The outermost elements named `block`, such as paragraphs, and None for a pause. One inside is in the tree."""
    ours = {match[1] or "" for match in _DECLARATION.finditer(source, start, end) if match[2] in namespaces}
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
            if path or (is_open and name == block and prefix in ours):
                name = name if prefix in ours else f":{name}"
                element = Element(name, prefix + colon, tag.start(), tag.end(), tag.end(), tag.end())
                size = size + 1 if path else 1
                if size > _MAX_BLOCK_ELEMENTS:
                    raise invalid(f"a paragraph has over {_MAX_BLOCK_ELEMENTS} XML elements; divide it")
                if path:
                    path[-1].children.append(element)
                if is_open:
                    path.append(element)


def _literal(match: re.Match[str]) -> str:
    if match[3]:
        return chr(int(match[3], 16 if match[2] == "#x" else 10)) if match[2] else _ENTITIES[match[3]]
    return match[1] or ("" if match[0][0] == "<" else " ")  # Word shows a raw line end or tab as a space
