"""The parts of a Word document's archive that hold text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jethro.text import marked_encoding
from jethro_parser.formats.archive import Archive
from jethro_parser.formats.xml_tree import read_xml, refuse_doctype

NAMESPACES = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
)

_ROOT = re.compile(r"<(?![?!])(?:[\w.-]+:)?(\w+)")
_TEXT_ROOTS = ("comments", "document", "endnotes", "footnotes", "ftr", "hdr")
_DIRECTION = re.compile(rb":(?:bidi|rtl)[ /]")
_HEAD_BYTES = 1 << 14


class TextPart(NamedTuple):
    name: str
    xml: str


class Package:
    def __init__(self, archive: Archive, max_nesting: int) -> None:
        self.archive = archive
        roots = {name: _word_root(data) for name, data in archive.parts.items()}
        # The body comes first, so that a warning's paragraph number is the one that a reader would count.
        names = sorted(
            (name for name in roots if roots[name] in _TEXT_ROOTS), key=lambda name: roots[name] != "document"
        )
        self.text_parts = [TextPart(name, read_xml(archive.parts[name], max_nesting)) for name in names]
        styles = (archive.parts[name] for name in roots if roots[name] == "styles")
        self.styles_set_direction = any(map(_DIRECTION.search, styles))

    def repack(self, translations: Sequence[str]) -> bytes:
        """The archive, with these in place of the text parts."""
        changed = {
            part.name: xml.encode(marked_encoding(self.archive.parts[part.name]))
            for part, xml in zip(self.text_parts, translations, strict=True)
            if xml != part.xml
        }
        return self.archive.repack(changed)


def has_body(archive: Archive) -> bool:
    return any(_word_root(data) == "document" for data in archive.parts.values())


def _word_root(data: bytes) -> str:
    """The name of a part's root element, if the part is XML in Word's namespace."""
    head = data[:_HEAD_BYTES].decode(marked_encoding(data), "replace").lstrip("\ufeff \t\r\n")
    root = _ROOT.search(head) if head.startswith("<") else None
    if not (root and any(name in head for name in NAMESPACES)):
        return ""
    if "<!DOCTYPE" in head[: root.start()]:
        refuse_doctype()
    return root[1]
