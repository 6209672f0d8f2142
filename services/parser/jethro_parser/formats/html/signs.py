"""The signs by which HTML is recognised, at the start of a document."""

import re

from jethro_parser.formats.html.elements import BLOCKS
from jethro_parser.formats.source import Source

_PRELUDE = r"(?: \s | <!--.*?--> | <\?.*?\?> )*+"
_PAGE = re.compile(
    rf"{_PRELUDE} < (?: !doctype \s+ html | html | head | body ) \b", re.VERBOSE | re.DOTALL | re.IGNORECASE
)
_NAMES = "|".join([*BLOCKS, *"a b br code em font i img script small span strong style u".split()])
_FRAGMENT = re.compile(rf"{_PRELUDE} <({_NAMES})[\s/>]", re.VERBOSE | re.DOTALL | re.IGNORECASE)
_OPENING = re.compile(rf"<({_NAMES})(?:\s[^<>]{{0,500}}+)?>", re.IGNORECASE)
# Left open, these would hide all that follows, or take it for a title.
_MUST_CLOSE = frozenset("code listing noembed noframes plaintext pre script style title xmp".split())


def is_page(source: Source) -> bool:
    return bool(_PAGE.match(source.head, source.body_start))


def first_tag(source: Source) -> str:
    """The name of the HTML tag that the document starts with, if any."""
    tag = _FRAGMENT.match(source.head, source.body_start)
    return tag[1].lower() if tag else ""


def is_about_a_tag(source: Source) -> bool:
    """Whether it is prose that starts with a tag, such as "<script> is dangerous", which nothing closes.

    The whole document is searched, since a script may be longer than the head.
    """
    name = first_tag(source)
    return name in _MUST_CLOSE and not re.search(f"</{name}", source.peek(), re.IGNORECASE)


def is_line_with_element(source: Source) -> bool:
    """Whether it is one line with a whole element in it.

    In a longer text, the line ends matter more than a stray tag, which comes back in its order anyway.
    """
    line = "" if "\n" in source.head.strip() else source.head.lower()
    return any(line.find(f"</{tag[1]}>", tag.end(), tag.end() + 2000) >= 0 for tag in _OPENING.finditer(line))
