"""Cuts XML into tags and text, and refuses it where it is not well formed.

expat is not used: it gives no end positions, expands entities, and takes no fragment. No entity's declaration is
followed here, so no input can make the reader fetch anything or grow.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from jethro.errors import JethroError, invalid
from jethro_parser.formats.nesting import check_nesting

SPACE = r"\t\n\r "
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAME = r"(?:[^\W\d]|:) [\w:.\xb7\u0300-\u036f\u0900-\u0dff-]*+"
REFERENCE = rf"& (?: \#x (?P<hex>[0-9a-fA-F]{{1,8}}+) | \# (?P<decimal>[0-9]{{1,9}}+) | (?P<entity>{_NAME}) ) ;"
_QUOTED = r"""(?: "[^"]*+" | '[^']*+' )"""
_ATTRIBUTE = re.compile(
    rf"""[{SPACE}]++ (?P<name>{_NAME}) [{SPACE}]*+ = [{SPACE}]*+ (?P<quoted> "[^"<]*+" | '[^'<]*+' )""", re.VERBOSE
)
_MARKUP = re.compile(
    rf"""< (?: (?P<start>{_NAME}) (?: [^<>"']++ | "[^"<]*+" | '[^'<]*+' )*+ >
             | / (?P<end>{_NAME}) [{SPACE}]*+ >
             | (?P<cdata> !\[CDATA\[ ) .*? \]\]>
             | !-- .*? --> | \? .*? \?>
             | (?P<doctype> !(?i:DOCTYPE) ) (?: [^\[>"']++ | {_QUOTED} )*+
               (?: \[ (?: [^\]<"']++ | <!--(?>.*?-->) | <(?!!--) | {_QUOTED} )*+ \] [{SPACE}]*+ )?+ > )""",
    re.VERBOSE | re.DOTALL,
)
_AMPERSAND = re.compile(rf"{REFERENCE} | &", re.VERBOSE)
_UNENDED = {"<!--": "a comment", "<![CDATA[": "a CDATA section", "<?": "an instruction", "<!DOCTYPE": "the DOCTYPE"}
_MAX_ATTRIBUTES = 1000
_REFERENCES_A_STEP = 1000


class Token(NamedTuple):
    kind: Literal["start", "end", "empty", "text", "cdata", "doctype", "other"]
    start: int
    end: int
    name: str = ""


class Attribute(NamedTuple):
    start: int  # of the value, inside its quotes
    end: int
    value: str


def tokenise(source: str) -> Iterator[Token]:
    position = int(source.startswith("\ufeff"))
    while (start := source.find("<", position)) >= 0:
        if start > position:
            yield Token("text", position, start)
        if not (markup := _MARKUP.match(source, start)):
            raise _bad_markup(source, start)
        position = markup.end()
        if name := markup["start"]:
            yield Token("empty" if source[position - 2] == "/" else "start", start, position, name)
        elif name := markup["end"]:
            yield Token("end", start, position, name)
        else:
            yield Token("cdata" if markup["cdata"] else "doctype" if markup["doctype"] else "other", start, position)
    if position < len(source):
        yield Token("text", position, len(source))


def checked_tokens(source: str, max_nesting: int) -> Iterator[Token | None]:
    """The tokens of XML that is well formed but for having text or several elements at its top. None is a pause."""
    if forbidden := FORBIDDEN.search(source):
        raise _malformed(source, forbidden.start(), "has a control character; remove it")
    opened: list[Token] = []
    for token in tokenise(source):
        if token.kind in ("text", "start", "empty"):
            yield from _check_references(source, token)
        if token.kind in ("start", "empty"):
            read_attributes(source, token)
        if token.kind == "start":
            opened.append(token)
            check_nesting(len(opened), max_nesting)
        elif token.kind == "end":
            if not opened:
                raise _malformed(source, token.start, "has an end tag with no start tag")
            if (start_tag := opened.pop()).name != token.name:
                cause = f"has an end tag that does not match the start tag at {_place(source, start_tag.start)}"
                raise _malformed(source, token.start, cause)
        yield token
    if opened:
        raise _malformed(source, opened[-1].start, "has an element that is never closed")


def read_attributes(source: str, tag: Token) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    position, end = tag.start + 1 + len(tag.name), tag.end - 1 - (tag.kind == "empty")
    while position < end and (found := _ATTRIBUTE.match(source, position, end)):
        if found["name"] in attributes:
            raise _malformed(source, found.start("name"), "repeats an attribute")
        if len(attributes) == _MAX_ATTRIBUTES:
            raise invalid(f"the tag at {_place(source, tag.start)} has over {_MAX_ATTRIBUTES} attributes")
        attributes[found["name"]] = Attribute(found.start("quoted") + 1, found.end() - 1, found["quoted"][1:-1])
        position = found.end()
    if source[position:end].strip():
        raise _malformed(source, position, 'has an attribute that is not written as name="value"')
    return attributes


def character_of(reference: re.Match[str]) -> str:
    """What a numeric reference stands for. It is empty if XML has no such character."""
    number = int(reference["hex"], 16) if reference["hex"] else int(reference["decimal"])
    return "" if number > 0x10FFFF or FORBIDDEN.match(chr(number)) else chr(number)


def _check_references(source: str, token: Token) -> Iterator[None]:
    for number, reference in enumerate(_AMPERSAND.finditer(source, token.start, token.end), 1):
        if reference[0] == "&":
            raise _malformed(source, reference.start(), "has an & that starts no reference; write it as &amp;")
        if not (reference["entity"] or character_of(reference)):
            raise _malformed(source, reference.start(), "refers to a character that XML forbids")
        if number % _REFERENCES_A_STEP == 0:
            yield None


def _bad_markup(source: str, start: int) -> JethroError:
    if what := next((what for opening, what in _UNENDED.items() if source.startswith(opening, start)), None):
        return _malformed(source, start, f"has {what} that never ends")
    return _malformed(source, start, "has a < that starts no whole tag; mend the tag, or write the sign as &lt;")


def _malformed(source: str, position: int, cause: str) -> JethroError:
    return invalid(f"the XML is not well formed: {_place(source, position)} {cause}")


def _place(source: str, position: int) -> str:
    line = max(source.count("\n", 0, position), source.count("\r", 0, position)) + 1
    line_start = max(source.rfind("\n", 0, position), source.rfind("\r", 0, position))
    return f"line {line}, column {position - line_start}"
