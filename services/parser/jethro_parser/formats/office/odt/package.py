"""Goes through the parts of an OpenDocument text: its body, its headers and footers, its charts and its properties."""

import re
from collections.abc import Iterator

from jethro.errors import invalid
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import PAUSE, Document, Edit, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.archive import Archive, damaged
from jethro_parser.formats.labels import read_label
from jethro_parser.formats.office.odt.language import STYLE_BLOCKS, LanguageChange
from jethro_parser.formats.office.odt.paragraph import Context, ParagraphReader
from jethro_parser.formats.office.odt.styles import Styles
from jethro_parser.formats.parts import Part, Parts, root_of
from jethro_parser.formats.source import Source
from jethro_parser.formats.xml_tree import Element
from jethro_parser.inline import read_inline

_OASIS = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0".format
_NAMESPACES = (*map(_OASIS, ("text", "style", "meta", "svg-compatible")), "http://purl.org/dc/elements/1.1/")
_BODY, _STYLES, _PROPERTIES = "content.xml", "styles.xml", "meta.xml"
_PARAGRAPHS = frozenset(["h", "p"])
_LABELS = frozenset(
    "desc description index-title-template keyword note-continuation-notice-backward note-continuation-notice-forward"
    " subject title".split()
)
_BLOCKS = _PARAGRAPHS | _LABELS | STYLE_BLOCKS | {"language", "tracked-changes"}
_PARAGRAPH_END = re.compile(r"</(?:[\w.-]{1,40}+:)?[ph]>")
_CHART = re.compile(rb":chart[\s>]")


def read_package(archive: Archive, source: Source) -> Document:
    if "encrypted-package" in archive.parts or b":encryption-data" in archive.parts.get("META-INF/manifest.xml", b""):
        raise invalid("the file has a password; open it, and save it as ODT without one")
    if _BODY not in archive.parts:
        raise damaged(f"it has no part {_BODY!r}")
    objects = [name for name in archive.parts if name.endswith(f"/{_BODY}")]
    objects = [name for name in objects if root_of(archive.parts[name], [_OASIS("office")])]  # not a formula
    charts = [
        name for name in objects if _CHART.search(archive.parts[name]) and b":spreadsheet" not in archive.parts[name]
    ]
    # The body comes first, so that a warning's paragraph number is the one that a reader would count.
    names = [name for name in (_BODY, _STYLES, *charts, _PROPERTIES) if archive.parts.get(name) or name == _BODY]
    parts = Parts(archive, names, source.limits.max_nesting)

    def read_parts(pair: Pair) -> Scan:
        styles = Styles(parts.xml)
        for name in (_STYLES, _BODY) if _STYLES in names else (_BODY,):
            for style in parts.blocks(parts[name], _NAMESPACES, ("default-style", "style")):
                if style:
                    styles.add(style)
                yield PAUSE
        context = Context(parts.xml, styles, left_out=set())
        if len(charts) < len(objects) or any(name.startswith("Object ") and "/" not in name for name in archive.parts):
            context.left_out.add("embedded files")
        change = LanguageChange(parts.xml, pair, source.target or pair.target, styles.language)
        for part in parts:
            yield from _read_part(parts, part, context, change)
        yield from _report(context)

    return parts.document(lambda pair: read_inline(read_parts(pair), parts.xml, pair), _PARAGRAPH_END)


def _read_part(parts: Parts, part: Part, context: Context, change: LanguageChange) -> Scan:
    for block in parts.blocks(part, _NAMESPACES, _BLOCKS):
        if block is None:
            yield PAUSE
        elif block.name in _PARAGRAPHS:
            yield from ParagraphReader(block, context).read()
        elif block.name in _LABELS:
            yield from read_label(parts.xml, block)
        elif block.name == "tracked-changes":
            context.left_out.update("tracked deletions" for _ in block.outermost("deletion"))
        elif block.name == "language":
            yield from _name_language(block, change)
        elif part.name in (_BODY, _STYLES):
            yield from change.edit_style(block)


def _name_language(element: Element, change: LanguageChange) -> Iterator[Edit]:
    if change.is_needed and element.content_start < element.content_end:
        yield Edit(element.content_start, element.content_end, change.tag)


def _report(context: Context) -> Iterator[Notice]:
    if context.left_out:
        message = f"some text was left untranslated, in {', '.join(sorted(context.left_out))}"
        yield Notice(Problem(WARNING_REASON_UNSUPPORTED_CONTENT, message))
