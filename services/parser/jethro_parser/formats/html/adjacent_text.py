"""Where tags alone stand between two texts, which a style sheet shows apart but an engine would read as one word."""

import regex

from jethro_parser.formats.html.elements import BLOCKS

_BEFORE = regex.compile(
    r"(?P<opening> <\w[^<>]{0,2000}> )? (?P<text> [^<>]{0,59} [^<>\s] ) (?: </(?P<name>[\w:-]{1,60})> ){0,8}",
    regex.VERBOSE | regex.REVERSE,
)
_AFTER = regex.compile(
    r"(?: <(?P<name>\w[\w:-]{0,59}+) [^<>]{0,2000}+ > ){0,8}+ (?P<text> \w[^<>]{0,59}+ ) (?P<closing></)?",
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(r"\p{L}*\p{Ll}", regex.REVERSE)
_STYLES = frozenset("a abbr b big del em font i ins mark s small span strong sub sup u".split())
_MAX_PREFIX = 3  # the small letters that start a name, as in "iPhone" and "macOS"


def separates_texts(html: str, position: int) -> bool:
    """Whether the tags at `position`, which is between end tags and start tags, divide two separate texts."""
    after = _AFTER.match(html, position)
    before = after and _BEFORE.match(html, 0, position)
    if not (before and after):
        return False
    closed, opened = ({name.lower() for name in each.captures("name")} for each in (before, after))
    if (closed | opened) & BLOCKS or opened & {"br", "img", "wbr"}:
        return False
    if any(map(_is_box, closed)) and any(map(_is_box, opened)):
        return True
    word = _LAST_WORD.match(before["text"])
    if not (word and after["text"][0].isupper()):
        return False
    if not closed | opened <= _STYLES or (word[0].islower() and len(word[0]) > _MAX_PREFIX):
        return True
    # A name such as "<b>Java</b>Script" has a tag around one of its parts, and no tag around a phrase.
    sides = (closed, before["opening"], before["text"]), (opened, after["closing"], after["text"])
    return any(names and not (is_whole and text.isalnum()) for names, is_whole, text in sides) or (
        bool(closed and opened) and "small" in closed | opened
    )


def _is_box(name: str) -> bool:
    return name in ("label", "output", "time") or "-" in name
