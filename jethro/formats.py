"""The document formats. Each has a value of the proto's `Format`, and a reader of the same name in the parser."""

from pathlib import PurePath
from typing import NamedTuple

from jethro.v1 import parser_pb2

ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # of Office's old formats, and of any Office file with a password


class Format(NamedTuple):
    name: str  # as `--format` takes it
    title: str  # as messages write it
    endings: tuple[str, ...]
    is_binary: bool = False

    @property
    def number(self) -> parser_pb2.Format.ValueType:
        return parser_pb2.Format.Value(f"FORMAT_{self.name.upper()}")


# A document whose format is not named goes to the first reader that recognises it.
FORMATS = (
    Format("docx", "DOCX", (".docx",), is_binary=True),
    Format("markdown", "Markdown", (".markdown", ".md")),
    Format("html", "HTML", (".htm", ".html", ".xhtml")),
    Format("text", "text", (".txt",)),
)


def format_of(path: PurePath) -> Format | None:
    """The format that a file's ending names."""
    return next((each for each in FORMATS if path.suffix.lower() in each.endings), None)
