"""Word documents. The source is the XML of the parts that hold text, joined by a character that XML cannot hold."""

import re
from collections.abc import Iterator
from itertools import count

import regex

from jethro.errors import invalid
from jethro.formats import OLE_SIGNATURE
from jethro.languages.scripts import new_direction
from jethro.pair import Pair
from jethro_parser.document.model import PAUSE, Document, Scan
from jethro_parser.formats.office.docx.package import NAMESPACES, Package, has_body
from jethro_parser.formats.source import Source
from jethro_parser.formats.xml_tree import read_blocks
from jethro_parser.inline import read_inline

_SEPARATOR = "\0"
_PARAGRAPH_END = re.compile(r"</(?:[\w.-]+:)?p>")
_ID = regex.compile(r""":id=["'](\d{1,9})["']""")


def recognises(source: Source) -> bool:
    return _is_old_or_locked(source) or bool(source.archive and has_body(source.archive))


def read(source: Source) -> Document:
    from jethro_parser.formats.office.docx.computed import Computed
    from jethro_parser.formats.office.docx.direction import Turn
    from jethro_parser.formats.office.docx.paragraph import Context, read_paragraph
    from jethro_parser.formats.office.docx.skipped import report_skipped

    package = _open(source)
    xml = _SEPARATOR.join(part.xml for part in package.text_parts)

    def read_parts(pair: Pair) -> Scan:
        computed, direction = Computed(), new_direction(*pair)
        yield from computed.scan(xml)
        yield from report_skipped(xml, package.archive.parts, computed.ranges)
        turn = Turn(direction == "rtl", package.styles_set_direction) if direction else None
        start, context = 0, Context(xml, computed, _free_ids(xml), turn)
        for part in package.text_parts:
            for paragraph in read_blocks(xml, start, start + len(part.xml), NAMESPACES, "p", source.limits.max_nesting):
                yield from read_paragraph(paragraph, context) if paragraph else [PAUSE]
            start += len(part.xml) + len(_SEPARATOR)

    def scan(pair: Pair) -> Scan:
        return read_inline(read_parts(pair), xml, pair)

    def pack(output: str) -> bytes:
        return package.repack(output.split(_SEPARATOR))

    return Document(xml, scan, encoding="", has_markup=True, line_break=_PARAGRAPH_END, pack=pack)


def _free_ids(xml: str) -> Iterator[int]:
    """Numbers that nothing in the document has. Few documents need one, so they are looked for only then."""
    yield from count(1 + max((int(match[1]) for match in _ID.finditer(xml)), default=0))


def _open(source: Source) -> Package:
    if isinstance(source.content, str):
        raise invalid("a DOCX file is not text; send its bytes as `content`")
    if _is_old_or_locked(source):
        raise invalid("the file is an old Office document, or has a password; save it as DOCX without one")
    if source.archive is None:
        raise invalid("the file is not DOCX, which is a ZIP archive; check its format")
    if not has_body(source.archive):
        raise invalid("the file is a ZIP archive, but not a Word document; save it as DOCX")
    return Package(source.archive, source.limits.max_nesting)


def _is_old_or_locked(source: Source) -> bool:
    return isinstance(source.content, bytes) and source.content.startswith(OLE_SIGNATURE)
