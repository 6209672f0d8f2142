"""Finds the reader of each format in `jethro.formats`, and the format of a document that names none."""

from importlib import import_module
from typing import Protocol, cast

from jethro.formats import FORMATS, Format
from jethro_parser.document.model import Document
from jethro_parser.formats.source import Source


class Reader(Protocol):
    """A module named for its format, in this package or in its family's.

    Every parser loads it at the start, so it imports what only `read` needs inside that function.
    """

    def recognises(self, source: Source) -> bool:
        """Whether the document is plainly of this format. Readers are asked in the order of `FORMATS`."""

    def read(self, source: Source) -> Document: ...


def _reader_of(each: Format) -> Reader:
    return cast(Reader, import_module(".".join(filter(None, (__package__, each.family, each.name)))))


READERS = {each: _reader_of(each) for each in FORMATS}


def detect_format(source: Source) -> Format | None:
    return next((each for each, reader in READERS.items() if reader.recognises(source)), None)
