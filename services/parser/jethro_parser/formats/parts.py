"""The XML parts of an archive that hold text, as one document.

Its source is their XML, joined by a character that XML cannot hold. So a part's translation is spliced like any other,
and a part that gains no edit is packed again byte for byte.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from jethro.errors import invalid
from jethro.formats import OLE_SIGNATURE
from jethro.pair import Pair
from jethro.text import marked_encoding
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import Document, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.archive import Archive
from jethro_parser.formats.refused import detect_refused
from jethro_parser.formats.source import Source
from jethro_parser.formats.xml_tree import Element, read_blocks, read_xml

SEPARATOR = "\0"
_ROOT = re.compile(r"<(?![?!])(?:([\w.-]++):)?(\w++)")
_HEAD_BYTES = 1 << 14
_SIGNATURES = "_xmlsignatures/", "META-INF/documentsignatures.xml", "META-INF/signatures.xml"  # Office, ODT, EPUB
_SIGNED = Problem(
    WARNING_REASON_UNSUPPORTED_CONTENT, "the document's digital signature does not hold for its translation"
)


class Part(NamedTuple):
    name: str
    start: int  # in the joined XML
    end: int


class Parts:
    def __init__(self, archive: Archive, names: Iterable[str], max_nesting: int, allows_doctype: bool = False) -> None:
        self.archive = archive
        self.replaced: dict[str, bytes] = {}  # other parts, which a reader has written anew
        self._max_nesting = max_nesting
        texts = {name: read_xml(archive.parts[name], max_nesting, name, allows_doctype) for name in names}
        self.xml = SEPARATOR.join(texts.values())
        self._parts: dict[str, Part] = {}
        start = 0
        for name, text in texts.items():
            self._parts[name] = Part(name, start, start + len(text))
            start += len(text) + len(SEPARATOR)

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts.values())

    def __getitem__(self, name: str) -> Part:
        return self._parts[name]

    def blocks(self, part: Part, namespaces: Collection[str], names: str | Collection[str]) -> Iterator[Element | None]:
        """A part's outermost elements of those names, and None for a pause."""
        return read_blocks(self.xml, part.start, part.end, namespaces, names, self._max_nesting)

    def document(self, scan: Callable[[Pair], Scan], line_break: re.Pattern[str] | None) -> Document:
        """`line_break` ends what a warning's `line` counts, such as a paragraph. Without it, a warning has no line."""

        def scan_all(pair: Pair) -> Scan:
            yield from scan(pair)
            if any(name.startswith(_SIGNATURES) and b"SignatureValue" in data for name, data in contents.items()):
                yield Notice(_SIGNED)

        contents = self.archive.parts
        return Document(self.xml, scan_all, encoding="", has_markup=True, line_break=line_break, pack=self.pack)

    def pack(self, output: str) -> bytes:
        """The archive, with the parts of `output` in place of these."""
        return self.archive.repack({**self.replaced, **self.changed_in(output)})

    def changed_in(self, output: str) -> Mapping[str, bytes]:
        return {
            part.name: xml.encode(marked_encoding(self.archive.parts[part.name]))
            for part, xml in zip(self, output.split(SEPARATOR) if self._parts else (), strict=True)
            if xml != self.xml[part.start : part.end]
        }


def open_archive(source: Source, title: str) -> Archive:
    """The archive of a document whose format has that title, such as DOCX."""
    if isinstance(source.content, str):
        raise invalid(f"a file in {title} format is not text; send its bytes as `content`")
    if is_old_or_locked(source):
        raise invalid(
            "the file is an old Office document, or has a password; save it as DOCX, PPTX or XLSX without one"
        )
    if (refused := detect_refused(source)) and refused.remedy:
        raise invalid(refused.refusal)
    if source.archive is None:
        raise invalid(f"the file is not {title}, which is a ZIP archive; check its format")
    return source.archive


def is_old_or_locked(source: Source) -> bool:
    return isinstance(source.content, bytes) and source.content.startswith(OLE_SIGNATURE)


def root_of(data: bytes, namespaces: Collection[str]) -> str:
    """The name of a part's root element, if the part is XML and that element is in one of those namespaces."""
    head = data[:_HEAD_BYTES].decode(marked_encoding(data), "replace").lstrip("\ufeff \t\r\n")
    root = _ROOT.search(head) if head.startswith("<") else None
    if not root:
        return ""
    tag = Element(root[2], "", root.start(), len(head), len(head), len(head))
    if tag.attribute(head, f"xmlns:{root[1]}" if root[1] else "xmlns") not in namespaces:
        return ""
    return root[2]
