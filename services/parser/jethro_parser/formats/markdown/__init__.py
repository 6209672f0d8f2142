"""CommonMark and GitHub Flavored Markdown, with what Docusaurus, Hugo and MkDocs add."""

from jethro.pair import Pair
from jethro_parser.document.model import Document, Scan
from jethro_parser.formats.html import signs as html_signs
from jethro_parser.formats.markdown import signs
from jethro_parser.formats.source import Source
from jethro_parser.inline import read_inline


def recognises(source: Source) -> bool:
    if html_signs.is_page(source) or html_signs.is_about_a_tag(source):
        return False
    if html_signs.first_tag(source):  # as a README may start with a centred logo
        return signs.has_heading(source.head)
    return source.body_start > 1 or signs.has_markdown_syntax(source.head[source.body_start :])


def read(source: Source, is_mdx: bool = False) -> Document:
    from jethro_parser.formats.markdown.page import Page
    from jethro_parser.formats.markdown.reader import MarkdownReader

    decoded, site, max_nesting = source.decode(), source.site, source.limits.max_nesting
    page = Page(decoded.text, is_mdx, site, max_nesting)

    def find_passages(pair: Pair) -> Scan:
        yield from page.prepare()
        if site.front_matter_keys and page.front_matter.lstrip("\ufeff"):
            from jethro_parser.formats.markdown.front_matter import read_front_matter  # PyYAML is slow to import

            yield from read_front_matter(page.front_matter, site.front_matter_keys)
        yield from MarkdownReader(page, pair, max_nesting).read_markdown()

    def scan(pair: Pair) -> Scan:
        return read_inline(find_passages(pair), decoded.text, pair)

    return Document(decoded.text, scan, decoded.output_encoding, decoded.warning, has_markup=True)
