"""Document formats. Each has a function that reads a request's document, and says how to find its passages."""

import grpc

from jethro.errors import JethroError
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document
from jethro_parser.formats import docx, html, markdown, text
from jethro_parser.formats.detection import detect_format

_READERS = {
    parser_pb2.FORMAT_TEXT: text.read,
    parser_pb2.FORMAT_HTML: html.read,
    parser_pb2.FORMAT_MARKDOWN: markdown.read,
    parser_pb2.FORMAT_DOCX: docx.read,
}


def read_document(request: parser_pb2.TranslateRequest, pair: Pair, limits: Limits) -> Document:
    read = _READERS.get(request.format or detect_format(request))
    if read is None:
        raise JethroError(grpc.StatusCode.UNIMPLEMENTED, "this server does not know that format; upgrade it")
    return read(request, pair, limits)
