"""Word documents."""

import re
from collections.abc import Iterator
from itertools import count

import regex

from jethro.errors import invalid
from jethro.languages.scripts import new_direction
from jethro.pair import Pair
from jethro_parser.document.model import PAUSE, Document, Scan
from jethro_parser.formats.archive import Archive
from jethro_parser.formats.parts import Parts, is_old_or_locked, open_archive, root_of
from jethro_parser.formats.source import Source
from jethro_parser.inline import read_inline

NAMESPACES = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
)
_TEXT_ROOTS = ("comments", "document", "endnotes", "footnotes", "ftr", "hdr")
_DIRECTION = re.compile(rb":(?:bidi|rtl)[ /]")
_PARAGRAPH_END = re.compile(r"</(?:[\w.-]+:)?p>")
_ID = regex.compile(r""":id=["'](\d{1,9})["']""")


def recognises(source: Source) -> bool:
    return is_old_or_locked(source) or bool(source.archive and _has_body(source.archive))


def read(source: Source) -> Document:
    from jethro_parser.formats.office.docx.computed import Computed
    from jethro_parser.formats.office.docx.direction import Turn
    from jethro_parser.formats.office.docx.paragraph import Context, read_paragraph
    from jethro_parser.formats.office.docx.skipped import report_skipped

    archive = open_archive(source, "DOCX")
    roots = {name: root_of(data, NAMESPACES) for name, data in archive.parts.items()}
    if "document" not in roots.values():
        raise invalid("the file is a ZIP archive, but not a Word document; save it as DOCX")
    # The body comes first, so that a warning's paragraph number is the one that a reader would count.
    names = sorted((name for name in roots if roots[name] in _TEXT_ROOTS), key=lambda name: roots[name] != "document")
    parts = Parts(archive, names, source.limits.max_nesting)
    styles_set_direction = any(_DIRECTION.search(archive.parts[name]) for name in roots if roots[name] == "styles")
    xml = parts.xml

    def read_parts(pair: Pair) -> Scan:
        computed, direction = Computed(), new_direction(*pair)
        yield from computed.scan(xml)
        yield from report_skipped(xml, archive.parts, computed.ranges)
        turn = Turn(direction == "rtl", styles_set_direction) if direction else None
        context = Context(xml, computed, _free_ids(xml), turn)
        for part in parts:
            for paragraph in parts.blocks(part, NAMESPACES, "p"):
                yield from read_paragraph(paragraph, context) if paragraph else [PAUSE]

    return parts.document(lambda pair: read_inline(read_parts(pair), xml, pair), _PARAGRAPH_END)


def _free_ids(xml: str) -> Iterator[int]:
    """Numbers that nothing in the document has. Few documents need one, so they are looked for only then."""
    yield from count(1 + max((int(match[1]) for match in _ID.finditer(xml)), default=0))


def _has_body(archive: Archive) -> bool:
    return any(root_of(data, NAMESPACES) == "document" for data in archive.parts.values())
