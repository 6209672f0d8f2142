"""gettext's PO files, and their templates."""

import re

from jethro_parser.document.model import Document
from jethro_parser.formats.source import Source

_STRING = r'(?: "(?:[^"\\\n]|\\.)*+" \s++ )++'
_OPENING = rf"(?: [\s\ufeff] | \#[^\r\n]*+ )*+ (?: msgctxt[ ]{_STRING} )? msgid[ ]{_STRING} (?:msgstr|msgid_plural)\b"


def recognises(source: Source) -> bool:
    return "msgid" in source.head and bool(re.match(_OPENING, source.head, re.VERBOSE))


def read(source: Source) -> Document:
    from jethro_parser.formats.catalogs.po.reader import read_po

    return read_po(source)
