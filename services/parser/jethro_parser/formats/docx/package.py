"""The ZIP archive that a Word document is, and the XML parts in it that hold text."""

import copy
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from typing import NamedTuple
from xml.parsers import expat

from jethro.errors import invalid, past_limit

ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
NAMESPACES = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
)

_MAX_PARTS = 50_000
_ROOT = re.compile(r"<(?![?!])(?:[\w.-]+:)?(\w+)")
_TEXT_ROOTS = ("comments", "document", "endnotes", "footnotes", "ftr", "hdr")
_HEAD_BYTES = 1 << 14
_FEED_BYTES = 1 << 18  # expat holds the interpreter's lock for as long as it takes over these
_MAX_TAG_BYTES = 1 << 23  # and it reads an unfinished tag again from the start at each feed
_DAMAGED = "the DOCX file is damaged ({}); open it in Word and save it again"


class TextPart(NamedTuple):
    place: int  # among the archive's entries
    xml: str
    encoding: str


class Package:
    def __init__(self, content: bytes, max_unpacked_size: int) -> None:
        self._content = content
        self._entries = _unpack(content, max_unpacked_size)
        self.text_parts: list[TextPart] = []
        roots = [_word_root(data) for _, data in self._entries]
        if "document" not in roots:
            raise invalid("the file is a ZIP archive, but not a Word document; save it as DOCX")
        # The body comes first, so that a warning's paragraph number is the one that a reader would count.
        for place in sorted(range(len(roots)), key=lambda place: roots[place] != "document"):
            if roots[place] in _TEXT_ROOTS:
                data = self._entries[place][1]
                _check_xml(data)
                self.text_parts.append(_decode(place, data))

    def repack(self, translations: Sequence[str]) -> bytes:
        """The archive, with these in place of the text parts."""
        changed = {
            part.place: xml.encode(part.encoding)
            for part, xml in zip(self.text_parts, translations, strict=True)
            if xml != part.xml
        }
        if not changed:
            return self._content
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for place, (entry, data) in enumerate(self._entries):
                archive.writestr(copy.copy(entry), changed.get(place, data))
        return output.getvalue()


def _unpack(content: bytes, max_size: int) -> list[tuple[zipfile.ZipInfo, bytes]]:
    if content.startswith(OLE_SIGNATURE):
        raise invalid("the file is an old Office document, or has a password; save it as DOCX without one")
    if not content.startswith(ZIP_SIGNATURE):
        raise invalid("the file is not DOCX, which is a ZIP archive; check its format")
    if content.count(b"PK\x01\x02") > _MAX_PARTS:  # before the directory is read into objects
        raise invalid(f"the DOCX file has over {_MAX_PARTS} parts; divide it")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            if sum(entry.file_size for entry in entries) > max_size:
                raise past_limit(f"the DOCX file unpacks to over {max_size} bytes; divide it", "max_unpacked_size")
            if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
                raise invalid(_DAMAGED.format("a part is packed in a way that Word cannot read"))
            if len({entry.filename for entry in entries}) < len(entries):
                raise invalid(_DAMAGED.format("two parts have one name"))
            return [(entry, _read(archive, entry)) for entry in entries]
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OverflowError):
        raise invalid(_DAMAGED.format("its archive is cut short or corrupt")) from None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as part:
        return part.read(entry.file_size + 1)  # with no size, a part that lies about its own is inflated whole


def _encoding(data: bytes) -> str:
    """The standard allows only UTF-8 and UTF-16."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")


def _word_root(data: bytes) -> str:
    head = data[:_HEAD_BYTES].decode(_encoding(data), "replace").lstrip("\ufeff \t\r\n")
    root = _ROOT.search(head) if head.startswith("<") else None
    if root and "<!DOCTYPE" in head[: root.start()] and any(name in head for name in NAMESPACES):
        _refuse_doctype()
    return root[1] if root and any(name in head for name in NAMESPACES) else ""


def _check_xml(data: bytes) -> None:
    parser = expat.ParserCreate(_encoding(data).upper().replace("6-", "6"))
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        for start in range(0, len(data), _FEED_BYTES):
            parser.Parse(data[start : start + _FEED_BYTES])
            if start - parser.CurrentByteIndex > _MAX_TAG_BYTES:
                raise invalid(_DAMAGED.format(f"a tag is over {_MAX_TAG_BYTES >> 20} MiB long"))
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise invalid(_DAMAGED.format(f"its XML has an error: {expat.ErrorString(error.code)}")) from None


def _refuse_doctype(*_: object) -> None:
    raise invalid(_DAMAGED.format("its XML has a DOCTYPE, which DOCX forbids"))


def _decode(place: int, data: bytes) -> TextPart:
    try:
        return TextPart(place, data.decode(_encoding(data)), _encoding(data))
    except UnicodeDecodeError:
        raise invalid(_DAMAGED.format("its XML is neither UTF-8 nor UTF-16")) from None
