"""OpenDocument texts, as LibreOffice Writer saves them."""

from jethro.errors import invalid
from jethro_parser.document.model import Document
from jethro_parser.formats.archive import MIMETYPE, Archive
from jethro_parser.formats.parts import open_archive
from jethro_parser.formats.source import Source

_MEDIA_TYPE = b"application/vnd.oasis.opendocument.text"  # a template's and a master document's start with it too


def recognises(source: Source) -> bool:
    return bool(source.archive and _is_text(source.archive))


def read(source: Source) -> Document:
    from jethro_parser.formats.office.odt.package import read_package

    archive = open_archive(source, "ODT")
    if not _is_text(archive):
        raise invalid("the file is a ZIP archive, but not an OpenDocument text; save it as ODT")
    return read_package(archive, source)


def _is_text(archive: Archive) -> bool:
    """The manifest names the type too, and some programs write no other sign."""
    if MIMETYPE in archive.parts:
        return archive.parts[MIMETYPE][:100].strip().startswith(_MEDIA_TYPE)
    return _MEDIA_TYPE in archive.parts.get("META-INF/manifest.xml", b"")
