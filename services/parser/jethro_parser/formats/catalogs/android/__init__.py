"""Android's string resources: `<string>`, `<plurals>` and `<string-array>`."""

from jethro_parser.document.model import Document
from jethro_parser.formats.source import Source


def recognises(source: Source) -> bool:
    return source.shape == "android"


def read(source: Source) -> Document:
    from jethro_parser.formats.catalogs.android.syntax import Android
    from jethro_parser.formats.catalogs.keyed import read_catalog

    return read_catalog(source, Android)
