"""Reads a Word document: the paragraphs of its body, notes, comments, headers and footers, and then its graphics."""

import re
from collections.abc import Iterator
from itertools import count

import regex
from msgspec.structs import replace

from jethro.errors import invalid
from jethro.pair import Pair
from jethro_parser.document.model import PAUSE, Document, Scan
from jethro_parser.formats.office.docx.computed import Computed
from jethro_parser.formats.office.docx.direction import Turn
from jethro_parser.formats.office.docx.language import Proofing
from jethro_parser.formats.office.docx.paragraph import Context, read_paragraph
from jethro_parser.formats.office.docx.skipped import report_skipped
from jethro_parser.formats.office.graphics import GraphicsReader, is_graphic
from jethro_parser.formats.office.namespaces import WORDPROCESSING
from jethro_parser.formats.office.package import Package
from jethro_parser.formats.office.target import Target
from jethro_parser.formats.parts import Parts, root_of
from jethro_parser.formats.source import Source
from jethro_parser.inline import read_inline

_TEXT_ROOTS = ("comments", "document", "endnotes", "footnotes", "ftr", "hdr")
_DIRECTION = re.compile(rb":(?:bidi|rtl)[ /]")
_PARAGRAPH_END = re.compile(r"</(?:[\w.-]+:)?p>")
_ID = regex.compile(r""":id=["'](\d{1,9})["']""")


def read_document(package: Package, source: Source) -> Document:
    contents = package.archive.parts
    roots = {name: root_of(data, WORDPROCESSING) for name, data in contents.items()}
    if "document" not in roots.values():
        raise invalid("the file is a ZIP archive, but not a Word document; save it as DOCX")
    # The body comes first, so that a warning's paragraph number is the one that a reader would count.
    names = sorted((name for name in roots if roots[name] in _TEXT_ROOTS), key=lambda name: roots[name] != "document")
    names += (name for name, data in contents.items() if is_graphic(data))
    styles = [name for name in roots if roots[name] == "styles"]
    parts = Parts(package.archive, names, package.max_nesting)
    xml = parts.xml

    def read_parts(pair: Pair) -> Scan:
        computed, target = Computed(), Target.of(pair, source.target)
        yield from computed.scan(xml)
        yield from report_skipped(xml, computed.ranges)
        styles_set_direction = any(_DIRECTION.search(contents[name]) for name in styles)
        turn = Turn(target.direction == "rtl", styles_set_direction) if target.direction else None
        context = Context(xml, computed, _free_ids(xml), turn, Proofing(target.language))
        graphics = GraphicsReader(package, parts, target, source.limits)
        for part in parts:
            if roots[part.name]:
                for paragraph in parts.blocks(part, WORDPROCESSING, "p"):
                    yield from read_paragraph(paragraph, context) if paragraph else [PAUSE]
            else:
                yield from graphics.read(part)
        for name in styles:
            restyled[name] = yield from context.proofing.rewrite_styles(package, name)

    restyled: dict[str, bytes] = {}

    def pack(output: str) -> bytes:
        """A document with nothing translated keeps its language."""
        parts.replaced |= restyled if output != xml else {}
        return parts.pack(output)

    return replace(parts.document(lambda pair: read_inline(read_parts(pair), xml, pair), _PARAGRAPH_END), pack=pack)


def _free_ids(xml: str) -> Iterator[int]:
    """Numbers that nothing in the document has. Few documents need one, so they are looked for only then."""
    yield from count(1 + max((int(match[1]) for match in _ID.finditer(xml)), default=0))
