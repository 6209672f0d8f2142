"""PowerPoint presentations."""

from jethro_parser.document.model import Document
from jethro_parser.formats.office.namespaces import SLIDES
from jethro_parser.formats.parts import open_archive, root_of
from jethro_parser.formats.source import Source


def recognises(source: Source) -> bool:
    parts = source.archive.parts.values() if source.archive else ()
    return any(root_of(data, SLIDES) == "presentation" for data in parts)


def read(source: Source) -> Document:
    from jethro_parser.formats.office.package import Package
    from jethro_parser.formats.office.pptx.reader import PresentationReader

    return PresentationReader(Package(open_archive(source, "PPTX"), source.limits.max_nesting), source).document()
