"""Recognises, by its content, a document whose format has no reader."""

from jethro.formats import REFUSED_FORMATS, RefusedFormat
from jethro_parser.formats.source import Source

_IMAGES = b"\x89PNG\r\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"
# By a part's name, or by what the part called `mimetype` holds.
_ARCHIVES = {
    b"application/vnd.oasis.opendocument.presentation": "odp",
    b"application/vnd.oasis.opendocument.spreadsheet": "ods",
    b"xl/workbook.bin": "xls",
}


def detect_refused(source: Source) -> RefusedFormat | None:
    name = _binary_format(source) or source.shape
    return next((each for each in REFUSED_FORMATS if each.name == name), None)


def _binary_format(source: Source) -> str:
    if isinstance(source.content, bytes) and source.content.startswith(_IMAGES):
        return "image"
    parts = source.archive.parts if source.archive else {}
    signs = {parts.get("mimetype", b"")[:100].strip(), *(name.encode(errors="replace") for name in parts)}
    return next((name for sign, name in _ARCHIVES.items() if sign in signs), "")
