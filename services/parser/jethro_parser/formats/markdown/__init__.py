"""CommonMark and GitHub Flavored Markdown."""

import regex

from jethro.pair import Pair
from jethro_parser.document.model import Document, Scan
from jethro_parser.formats import templates
from jethro_parser.formats.html import signs as html_signs
from jethro_parser.formats.markdown import signs
from jethro_parser.formats.markdown.reader import MarkdownReader
from jethro_parser.formats.nesting import check_nesting
from jethro_parser.formats.source import Source
from jethro_parser.inline import read_inline

# What site generators add to Markdown is hidden like a template tag.
_EXTENSIONS = r"""
    (?<![\\$]) \$\$ (?: [^$`\r\n] | \r?\n(?![ \t]*\r?\n) ){1,5000}+ \$\$      # mathematics
  | (?<![\w\\$]) \$ (?!\s) [^$`|\r\n]{1,200}+ (?<![\s\\]) \$ (?!\w)
  | (?<!\\) \[\[ [^\[\]`\r\n]{1,200}+ \]\] (?![(\[]) | ^\[TOC\](?=\r?$)       # links in a wiki
  | (?<!\\) \{ (?: : | [ ]?[\#.](?=\w) ) [^{}`\r\n]{1,200}+ \}                # attributes
  | (?<=^[ ]{0,3}) (?: (?: !!! | \?\?\?\+? ) (?: [ ][\w-]++ ){1,5} | === ) [ ]"(?=[^\r\n]*"[ \t]*\r?$)  # up to a title
  | (?<=^[ ]{0,3}) \?\?\?\+? [ ][\w-]++ (?=\r?$)
  | (?<=^[ ]{0,3}) (?: :::+ | !!![ ] ) [ ]?[\w-]*+ (?=[ \r\n]|\Z)             # the mark of an admonition
"""
_HIDDEN = regex.compile(f"{templates.TAGS} | {_EXTENSIONS}", templates.FLAGS)
_LONE_RETURN = regex.compile("\r(?!\n)")  # the parser knows it as a line end in some places only


def recognises(source: Source) -> bool:
    if html_signs.is_page(source) or html_signs.is_about_a_tag(source):
        return False
    if html_signs.first_tag(source):  # as a README may start with a centred logo
        return signs.has_heading(source.head)
    return source.body_start > 1 or signs.has_markdown_syntax(source.head[source.body_start :])


def read(source: Source) -> Document:
    decoded, max_nesting = source.decode(), source.limits.max_nesting
    shadow = templates.hide(_LONE_RETURN.sub("\n", decoded.text), _HIDDEN)
    if deepest := regex.search(rf"(?m)^(?:[ ]?>){{{max_nesting + 1}}}", shadow):
        check_nesting(deepest[0].count(">"), max_nesting)  # before the parser builds a node for each level

    def scan(pair: Pair) -> Scan:
        return read_inline(MarkdownReader(decoded.text, shadow, pair, max_nesting).read_markdown(), decoded.text, pair)

    return Document(decoded.text, scan, decoded.output_encoding, decoded.warning, has_markup=True)
