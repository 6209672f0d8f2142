"""SubRip subtitles."""

import re

from jethro_parser.document.model import Document
from jethro_parser.formats.source import Source
from jethro_parser.formats.subtitles.cues import TIMING

# It asks for whole times, since "9:00 -> 9:30" starts a timetable.
_OPENING = re.compile(rf"[\s\ufeff]*+ (?: \d++\s++ )?+ (?=\d++:\d++:\d++[,.:]\d) {TIMING}", re.VERBOSE)


def recognises(source: Source) -> bool:
    return bool(_OPENING.match(source.head))


def read(source: Source) -> Document:
    from jethro_parser.formats.subtitles.passages import read_subtitles

    return read_subtitles(source, is_vtt=False)
