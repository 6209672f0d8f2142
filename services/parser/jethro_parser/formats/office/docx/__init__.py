"""Word documents."""

from jethro_parser.document.model import Document
from jethro_parser.formats.office.namespaces import WORDPROCESSING
from jethro_parser.formats.parts import is_old_or_locked, open_archive, root_of
from jethro_parser.formats.source import Source


def recognises(source: Source) -> bool:
    parts = source.archive.parts.values() if source.archive else ()
    return is_old_or_locked(source) or any(root_of(data, WORDPROCESSING) == "document" for data in parts)


def read(source: Source) -> Document:
    from jethro_parser.formats.office.docx.reader import read_document
    from jethro_parser.formats.office.package import Package

    return read_document(Package(open_archive(source, "DOCX"), source.limits.max_nesting), source)
