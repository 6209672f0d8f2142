"""XLIFF 1.2 and 2.x."""

import re

from jethro_parser.document.model import Document
from jethro_parser.formats.source import Source

_OPENING = r"(?: [\s\ufeff] | <\?[^>]*+> | <!--(?>.*?-->) | <!DOCTYPE\s[^>]*+> )*+ <(?:\w++:)?xliff[\s>] [^<]*+ <"


def recognises(source: Source) -> bool:
    return "xliff" in source.head and bool(re.match(_OPENING, source.head, re.VERBOSE | re.DOTALL))


def read(source: Source) -> Document:
    from jethro_parser.formats.catalogs.xliff.reader import read_xliff

    return read_xliff(source)
