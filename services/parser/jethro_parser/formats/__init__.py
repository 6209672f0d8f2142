"""Document formats. Each is a function that finds the passages in a source."""

from collections.abc import Iterator

import grpc

from jethro.errors import JethroError
from jethro.v1 import parser_pb2
from jethro_parser.document import Passage
from jethro_parser.formats import text


def find_passages(source: str, request: parser_pb2.TranslateRequest) -> Iterator[Passage]:
    if request.format in (parser_pb2.FORMAT_UNSPECIFIED, parser_pb2.FORMAT_TEXT):
        return text.find_passages(source, request.line_breaks)
    raise JethroError(
        grpc.StatusCode.UNIMPLEMENTED,
        "this server translates only the text format; ask for that to treat it as plain text",
    )
