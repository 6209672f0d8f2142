"""Cuts HTML into tags and text where a browser would, and says where each is.

The standard library's parser gives no positions for attributes, and is quadratic on unclosed tags.
Here every repeat is possessive and whatever is left open runs to the end, so no text is read twice.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import regex

from jethro_parser.document.patterns import repeated

SPACE = r"\t\n\f\r "
_VALUE = rf"""(?: "(?P<value>[^"]*+)"? | '(?P<value>[^']*+)'? | (?P<value>[^{SPACE}>]*+) )"""
_NAME = rf"[^{SPACE}/>] [^{SPACE}/>=]*+"
_ATTRIBUTE = regex.compile(rf"(?P<name>{_NAME}) (?: [{SPACE}]*+ = [{SPACE}]*+ {_VALUE} )?+", regex.VERBOSE)
_BETWEEN_BRACKETS = rf"""(?: [{SPACE}/]++ | {_NAME}
    (?: [{SPACE}]*+ = [{SPACE}]*+ (?: "[^"]*+"?+ | '[^']*+'?+ | [^{SPACE}>]*+ ) )?+ )"""
# A browser takes `</1>` for a comment. Here it is text like `<1>`, so that the two are read as a pair.
_MARKUP = regex.compile(
    rf"""
    < (?: (?P<slash>/)?+ (?P<name>[A-Za-z][^{SPACE}/>]*+) {repeated(_BETWEEN_BRACKETS)}?+ (?P<whole>>)?
        | !-- (?: -?> | .*? (?: --!?> | \Z ) )
        | \?(?:php\b|=) .*? (?: \?> | \Z )
        | !\[CDATA\[ .*? (?: \]\]> | \Z )
        | (?: [!?] | /(?!\Z|[0-9]{{1,3}}>) ) [^>]*+ >?
    )""",
    regex.VERBOSE | regex.DOTALL,
)
_MAX_ATTRIBUTES = 1000  # that are read in one tag
_RAW_TEXT = frozenset("script style textarea title xmp iframe noembed noframes plaintext".split())
# Inside "<!-- <script>", a script's end tag closes only that inner one.
_SCRIPT_STEP = regex.compile(rf"(?i)<!(?=--)|-->|</?script(?=[{SPACE}/>])")


class Attribute(NamedTuple):
    start: int  # of the value, inside any quotes
    end: int
    value: str


class Token(NamedTuple):
    kind: str  # "start", "end", "text" or "other"
    start: int
    end: int
    name: str = ""


def tokenise(source: str, position: int, end: int) -> Iterator[Token]:
    while position < end:
        markup = _MARKUP.search(source, position, end)
        start = markup.start() if markup else end
        if start > position:
            yield Token("text", position, start)
        if markup is None:
            return
        position = markup.end()
        if not markup["whole"]:
            yield Token("other", start, position)
            continue
        name = markup["name"].lower()
        yield Token("end" if markup["slash"] else "start", start, position, name)
        # XHTML may close an empty element in its start tag.
        if name in _RAW_TEXT and not markup["slash"] and not source.endswith("/>", 0, position):
            start, position = position, _raw_text_end(source, name, position, end)
            if position > start:
                yield Token("text", start, position)


def read_attributes(source: str, tag: Token) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    for match in islice(_ATTRIBUTE.finditer(source, tag.start + 1 + len(tag.name), tag.end - 1), _MAX_ATTRIBUTES):
        start, end = match.span("value") if match["value"] is not None else (match.end(),) * 2
        attributes.setdefault(match["name"].lower(), Attribute(start, end, source[start:end]))
    return attributes


def _raw_text_end(source: str, name: str, start: int, end: int) -> int:
    if name != "script":
        closing = None if name == "plaintext" else _end_tag(name).search(source, start, end)
        return closing.start() if closing else end
    is_in_comment = is_in_inner_script = False
    for step in _SCRIPT_STEP.finditer(source, start, end):
        if step[0] in ("<!", "-->"):
            is_in_comment = step[0] == "<!"
            is_in_inner_script &= is_in_comment
        elif step[0][1] != "/":
            is_in_inner_script = is_in_comment
        elif is_in_inner_script:
            is_in_inner_script = False
        else:
            return step.start()
    return end


@cache
def _end_tag(name: str) -> re.Pattern[str]:
    return re.compile(rf"</{name}[{SPACE}/>]", re.IGNORECASE)
