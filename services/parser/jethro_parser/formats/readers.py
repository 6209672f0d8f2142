"""Finds the reader of each format in `jethro.formats`, and the format of a document that names none."""

import re
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from jethro.formats import FORMATS, Format
from jethro_parser.document.model import Document
from jethro_parser.formats.source import Source

# One line with none of the signs that a reader looks for. Most jobs are such a line, and asking every reader is slow.
_PLAIN_LINE = re.compile(r'(?!import |WEBVTT)["“‘(¿¡]?\w[^<>\[{|*`=\0-\x1f\x85\u2028\u2029]{0,1000}+(?:\r?\n)?')


class Reader(Protocol):
    """A module named for its format, in this package or in its family's.

    Detecting any format may load it, so it imports what only `read` needs inside that function.
    """

    def recognises(self, source: Source) -> bool:
        """Whether the document is plainly of this format. Readers are asked in the order of `FORMATS`."""

    def read(self, source: Source) -> Document: ...


@cache
def reader_of(each: Format) -> Reader:
    return cast(Reader, import_module(".".join(filter(None, (__package__, each.family, each.name)))))


def is_plain_line(text: str) -> bool:
    """Whether it is one line that `detect_format` would surely take for text."""
    return bool(_PLAIN_LINE.fullmatch(text)) and "msgid" not in text


def detect_format(source: Source) -> Format | None:
    return next((each for each in FORMATS if reader_of(each).recognises(source)), None)
