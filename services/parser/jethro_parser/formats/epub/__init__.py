"""EPUB books: an archive of XHTML chapters, with a package document that lists and describes them."""

from jethro.errors import invalid
from jethro_parser.document.model import Document
from jethro_parser.formats.archive import CONTAINER, MIMETYPE
from jethro_parser.formats.parts import open_archive
from jethro_parser.formats.source import Source


def recognises(source: Source) -> bool:
    parts = source.archive.parts if source.archive else {}
    is_named = parts.get(MIMETYPE, b"")[:100].strip() == b"application/epub+zip"
    return is_named or b"application/oebps-package+xml" in parts.get(CONTAINER, b"")


def read(source: Source) -> Document:
    from jethro_parser.formats.epub.book import read_book

    archive = open_archive(source, "EPUB")
    if CONTAINER not in archive.parts:
        raise invalid(f"the file is a ZIP archive, but not an EPUB book: it has no {CONTAINER}; check its format")
    return read_book(archive, source)
