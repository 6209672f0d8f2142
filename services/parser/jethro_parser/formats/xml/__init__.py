"""XML of no particular kind: a whole document, or a fragment of text and elements."""

import re
from itertools import chain

from jethro.pair import Pair
from jethro_parser.document.model import Document, Scan
from jethro_parser.formats.source import Source
from jethro_parser.inline import read_inline

_PROLOG = r"(?: \s | <\?[^>]*+> | <!--(?>.*?-->) | <!DOCTYPE\s(?!(?i:html))[^>\[]*+ (?:\[(?>.*?\]\s*+>)|>) )*+"
_HTML_ROOT = r"<(?i: !doctype\s+html | html | head | body | div | p | section | article | h[1-6] | table | [ou]l )\b"
_HTML_STYLE = r"<(?: a | b | i | u | s | em | strong | span | font | small | big | su[bp] | kbd | code )\b"
# A declaration, a namespace, or a root that holds only elements.
_OPENING = rf"""(?= \s*+ <\?xml\s | \s*+ <!DOCTYPE\s ) {_PROLOG} (?!{_HTML_ROOT}) <\w
    | {_PROLOG} (?!{_HTML_ROOT}|<svg|<math) <[\w:.-]++ \s (?:[^<>]*?\s)? xmlns[:=]
    | (?! \s*+ (?: {_HTML_STYLE} | <(?:label|picture|svg|math)\b ) )
      \s*+ <(?P<root>[a-z][\w:.]*+) [^<>]*+> [ \r]*+\n \s*+ <[a-z] .* </(?P=root)> \s*+ \Z
    | <(?P<record>[a-z][\w:.]*+) [^<>]*+> (?! {_HTML_STYLE} )
      (?: <[a-z][^<>]*+> )++ [^<>]*+ (?: </[^<>]++> )++ <[a-z] .* > </(?P=record)> \s*+ \Z"""
_HTML_ELEMENT = (
    r"<(?:a|b|br|button|dd|div|em|h[1-6]|i|img|input|li|meta|option|p|script|source|span|strong|summary|t[dh])"
)


def recognises(source: Source) -> bool:
    head = source.head.lstrip("\ufeff \t\r\n")
    if source.archive or not head.startswith("<") or not re.match(_OPENING, head, re.VERBOSE | re.DOTALL):
        return False
    return head.startswith("<?xml") or not re.search(rf"{_HTML_ELEMENT}[\s/>]", head)


def read(source: Source) -> Document:
    from jethro_parser.formats.html.charset import decode_page
    from jethro_parser.formats.xml.reader import XmlReader

    page = decode_page(source)

    def scan(pair: Pair) -> Scan:
        reader = XmlReader(page.text, pair, source, page.charset)
        return read_inline(chain(page.edits, reader.read()), page.text, pair)

    return Document(page.text, scan, page.encoding, page.warning, has_markup=True)
