"""HTML: a page or a fragment, well formed or not."""

from itertools import chain

import regex

from jethro.pair import Pair
from jethro_parser.document.model import Document, Scan
from jethro_parser.formats import templates
from jethro_parser.formats.html import signs
from jethro_parser.formats.source import Source
from jethro_parser.inline import read_inline

_TEMPLATE_TAGS = regex.compile(templates.TAGS, templates.FLAGS)


def recognises(source: Source) -> bool:
    has_signs = signs.is_page(source) or signs.first_tag(source) or signs.is_line_with_element(source)
    return bool(has_signs) and not signs.is_about_a_tag(source)


def read(source: Source) -> Document:
    from jethro_parser.formats.html.charset import decode_page
    from jethro_parser.formats.html.reader import HtmlReader

    page = decode_page(source)
    shadow = templates.hide(page.text, _TEMPLATE_TAGS)

    def scan(pair: Pair) -> Scan:
        reader = HtmlReader(page.text, shadow, pair, source.limits.max_nesting, page.charset)
        reader.ignored_tags = frozenset(name.lower() for name in source.tags.ignored)
        found = chain(page.edits, reader.read(templates.end_of_front_matter(page.text), len(shadow)))
        return read_inline(found, page.text, pair)

    return Document(page.text, scan, page.encoding, page.warning, has_markup=True)
