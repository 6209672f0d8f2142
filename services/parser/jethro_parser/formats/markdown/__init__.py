"""CommonMark and GitHub Flavored Markdown."""

import regex

from jethro.pair import Pair
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.document.model import Document, Found
from jethro_parser.encoding import read_source
from jethro_parser.formats import templates
from jethro_parser.formats.markdown.reader import MarkdownReader
from jethro_parser.formats.nesting import check_nesting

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


def read(request: parser_pb2.TranslateRequest, pair: Pair, limits: Limits) -> Document:
    source = read_source(request, pair.source)
    shadow = templates.hide(_LONE_RETURN.sub("\n", source.text), _HIDDEN)
    if deepest := regex.search(rf"(?m)^(?:[ ]?>){{{limits.max_nesting + 1}}}", shadow):
        check_nesting(deepest[0].count(">"), limits.max_nesting)  # before the parser builds a node for each level

    def scan() -> Found:
        return MarkdownReader(source.text, shadow, pair, limits.max_nesting).read_markdown()

    return Document(source.text, scan, source.output_encoding, source.warning, has_markup=True)
