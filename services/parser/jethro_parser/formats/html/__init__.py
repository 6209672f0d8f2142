"""HTML: a page or a fragment, well formed or not."""

from itertools import chain

import regex

from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, Found
from jethro_parser.formats import templates
from jethro_parser.formats.html.charset import decode_page
from jethro_parser.formats.html.reader import HtmlReader

_TEMPLATE_TAGS = regex.compile(templates.TAGS, templates.FLAGS)


def read(request: parser_pb2.TranslateRequest, pair: Pair, limits: Limits) -> Document:
    page = decode_page(request, pair.source)
    shadow = templates.hide(page.text, _TEMPLATE_TAGS)

    def scan() -> Found:
        reader = HtmlReader(page.text, shadow, pair, limits.max_nesting, page.charset)
        return chain(page.edits, reader.read(templates.end_of_front_matter(page.text), len(shadow)))

    return Document(page.text, scan, page.encoding, page.warning, has_markup=True)
