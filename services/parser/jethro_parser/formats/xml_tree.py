"""The paragraphs of a well-formed XML part, each as a tree that knows its place in the source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

from jethro.errors import invalid
from jethro_parser.formats.docx.package import NAMESPACES
from jethro_parser.formats.nesting import check_nesting

_TAG = re.compile(
    r"""<(?:(/?)([^\s/>!?]+)(?:[^>"']++|"[^"]*+"|'[^']*+')*+>|!--.*?-->|\?.*?\?>|!\[CDATA\[.*?\]\]>)""", re.DOTALL
)
_PREFIX = regex.compile(rf"""xmlns(?::([\w.-]+))?\s*=\s*["'](?:{"|".join(map(re.escape, NAMESPACES))})["']""")
_NOT_LITERAL = re.compile(r"<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|<\?.*?\?>|&(#x|#|)(\w+);|[\t\r\n]+", re.DOTALL)
_ENTITIES = {"amp": "&", "apos": "'", "gt": ">", "lt": "<", "quot": '"'}
_MAX_PARAGRAPH_ELEMENTS = 1_000_000


@dataclass(slots=True)
class Element:
    name: str  # Word's own have no prefix here; all others have a colon
    prefix: str  # as written, with its colon
    start: int
    content_start: int
    content_end: int
    end: int
    children: list["Element"] = field(default_factory=list)

    def child(self, name: str) -> "Element | None":
        return next((child for child in self.children if child.name == name), None)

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


def read_paragraphs(source: str, start: int, end: int, max_nesting: int) -> Iterator[Element]:
    """Those inside another, as in a text box, are in its tree."""
    ours = {match[1] or "" for match in _PREFIX.finditer(source, start, end)}
    path: list[Element] = []
    depth = size = 0
    for tag in _TAG.finditer(source, start, end):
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
            if path or (is_open and name == "p" and prefix in ours):
                name = name if prefix in ours else f":{name}"
                element = Element(name, prefix + colon, tag.start(), tag.end(), tag.end(), tag.end())
                size = size + 1 if path else 1
                if size > _MAX_PARAGRAPH_ELEMENTS:
                    raise invalid(f"a paragraph has over {_MAX_PARAGRAPH_ELEMENTS} XML elements; divide it")
                if path:
                    path[-1].children.append(element)
                if is_open:
                    path.append(element)


def _literal(match: re.Match[str]) -> str:
    if match[3]:
        return chr(int(match[3], 16 if match[2] == "#x" else 10)) if match[2] else _ENTITIES[match[3]]
    return match[1] or ("" if match[0][0] == "<" else " ")  # Word shows a raw line end or tab as a space
