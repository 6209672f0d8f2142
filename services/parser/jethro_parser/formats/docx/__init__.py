"""Word documents. The source is the XML of the parts that hold text, joined by a character that XML cannot hold."""

import re
from itertools import count

import regex

from jethro.errors import invalid
from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, Found
from jethro_parser.formats.docx.computed import Computed
from jethro_parser.formats.docx.package import Package
from jethro_parser.formats.docx.paragraph import ParagraphReader
from jethro_parser.formats.xml_tree import read_paragraphs

_SEPARATOR = "\0"
_PARAGRAPH_END = re.compile(r"</(?:[\w.-]+:)?p>")
_ID = regex.compile(r""":id=["'](\d{1,9})["']""")


def read(request: parser_pb2.TranslateRequest, _pair: Pair, limits: Limits) -> Document:
    if not request.HasField("content"):
        raise invalid("a DOCX file is not text; send its bytes as `content`")
    package = Package(request.content, limits.max_unpacked_size)
    source = _SEPARATOR.join(part.xml for part in package.text_parts)
    first_free_id = 1 + max((int(match[1]) for match in _ID.finditer(source)), default=0)
    computed = Computed(source)

    def scan() -> Found:
        start, revision_ids = 0, count(first_free_id)
        for part in package.text_parts:
            for paragraph in read_paragraphs(source, start, start + len(part.xml), limits.max_nesting):
                yield from ParagraphReader(source, paragraph, revision_ids, computed).read()
            start += len(part.xml) + len(_SEPARATOR)

    def pack(output: str) -> bytes:
        return package.repack(output.split(_SEPARATOR))

    return Document(source, scan, encoding="", has_markup=True, line_break=_PARAGRAPH_END, pack=pack)
