"""Tells a document's format from how it starts. Where nothing is plain to see, it is text."""

import re
from itertools import islice

from jethro.v1 import parser_pb2
from jethro_parser.encoding import peek
from jethro_parser.formats.docx.package import OLE_SIGNATURE, ZIP_SIGNATURE
from jethro_parser.formats.html.elements import BLOCKS
from jethro_parser.formats.templates import end_of_front_matter

_SAMPLE_LENGTH = 1 << 14
_PRELUDE = r"(?: \s | <!--.*?--> | <\?.*?\?> )*+"
_PAGE = re.compile(
    rf"{_PRELUDE} < (?: !doctype \s+ html | html | head | body ) \b", re.VERBOSE | re.DOTALL | re.IGNORECASE
)
_NAMES = "|".join([*BLOCKS, *"a b br code em font i img script small span strong style u".split()])
_FRAGMENT = re.compile(rf"{_PRELUDE} <({_NAMES})[\s/>]", re.VERBOSE | re.DOTALL | re.IGNORECASE)
_ELEMENT = re.compile(rf"<({_NAMES}) (?:\s[^<>]{{0,500}})?> .{{0,2000}}? </\1>", re.VERBOSE | re.IGNORECASE)
# Left open, these would hide all that follows, or take it for a title.
_MUST_CLOSE = frozenset("code listing noembed noframes plaintext pre script style title xmp".split())
_MARKDOWN_BLOCK = re.compile(
    r"""
    ^[ ]{0,3} (?: ``` | ~~~[\w+-]*\r?$ )                          # a fence
  | ^ \[ [^\[\]\n]{1,100} \]: [ ]+ \S*[/.]\S+ \r?$                # a link's definition
  | ^ \|? [ ]?:?-{3,}+:?[ ]? \| [ :|-]* \r?$                      # the rule under a table's head
    """,
    re.VERBOSE | re.MULTILINE,
)
_MARKDOWN_SPAN = re.compile(
    r"""
    \[ [^\[\]\n]{1,300} \] \( [^\s()]{1,500} (?: \) | [ ]" )      # a link
  | (?<![\w*]) \*\* \w [^*\n]{0,200} (?<!\s) \*\* (?![\w*])       # strong emphasis
  | (?<!\S) ` [^\s`'] [^`'\n]{0,100} ` (?!\w)                     # code
    """,
    re.VERBOSE,
)
_HEADING = re.compile(r"^\#{1,6} \S.*\r?\n\r?\n", re.MULTILINE)


def detect_format(request: parser_pb2.TranslateRequest) -> parser_pb2.Format.ValueType:
    if request.line_breaks:  # only text has that option
        return parser_pb2.FORMAT_TEXT
    if request.HasField("content"):
        head = request.content[:_SAMPLE_LENGTH]
        if head.startswith((ZIP_SIGNATURE, OLE_SIGNATURE)):
            return parser_pb2.FORMAT_DOCX
        sample = peek(head)
    else:
        sample = request.text[:_SAMPLE_LENGTH]
    start = end_of_front_matter(sample)
    is_fragment = _FRAGMENT.match(sample, start)
    if is_fragment and _is_left_open(is_fragment[1].lower(), request):
        return parser_pb2.FORMAT_TEXT  # in Markdown too, it would start a block of HTML
    if _PAGE.match(sample, start) or (is_fragment and not _HEADING.search(sample)):
        return parser_pb2.FORMAT_HTML
    if start > 1 or is_fragment or _looks_like_markdown(sample[start:]):
        return parser_pb2.FORMAT_MARKDOWN
    # In a longer text, the line ends matter more than a stray tag, which comes back in its order anyway.
    is_one_line = "\n" not in sample.strip()
    return parser_pb2.FORMAT_HTML if is_one_line and _ELEMENT.search(sample) else parser_pb2.FORMAT_TEXT


def _is_left_open(name: str, request: parser_pb2.TranslateRequest) -> bool:
    """The whole document is searched, since a script may be longer than the sample."""
    return name in _MUST_CLOSE and not re.search(f"</{name}", request.text or peek(request.content), re.IGNORECASE)


def _looks_like_markdown(sample: str) -> bool:
    """People write a `word` or a **word** in plain text too, whose lines and indents Markdown would misread."""
    signs = len(list(islice(_MARKDOWN_SPAN.finditer(sample), 2))) + bool(_HEADING.search(sample))
    return bool(_MARKDOWN_BLOCK.search(sample)) or signs > ("\n" in sample.strip())
