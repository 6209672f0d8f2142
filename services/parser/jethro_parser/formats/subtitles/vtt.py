"""WebVTT subtitles."""

import re

from jethro_parser.document.model import Document
from jethro_parser.formats.source import Source

_OPENING = re.compile(r"[\s\ufeff]*+ WEBVTT (?: [\r\n] | [ \t][^\r\n]*+[\r\n] .*? --> )", re.VERBOSE | re.DOTALL)


def recognises(source: Source) -> bool:
    return bool(_OPENING.match(source.head))


def read(source: Source) -> Document:
    from jethro_parser.formats.subtitles.passages import read_subtitles

    return read_subtitles(source, is_vtt=True)
