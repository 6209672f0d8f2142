"""Zero-width characters and direction marks, which an engine would take for the end of a word."""

import re
from collections.abc import Iterator

from jethro_parser.document.marks import Kind
from jethro_parser.inline.pieces import Token

_POINTS = "\xad\u061c\u200b\u200e\u200f\u2060\ufeff"
_OPENINGS = {**dict.fromkeys("\u202a\u202b\u202d\u202e", "\u202c"), **dict.fromkeys("\u2066\u2067\u2068", "\u2069")}
_JOINERS = "\u200c\u200d"
CHARACTERS = f"{_POINTS}{_JOINERS}\u202a-\u202e\u2066-\u2069"
HINT = f"(?<=[{CHARACTERS}])"
# A joiner is spelling in Persian, Indic scripts and emoji. It is not beside Latin, Greek or Cyrillic, or plain spaces.
_UNJOINED = r"[\x00-\u02ff\u0370-\u052f\u1e00-\u1fff]"
_INVISIBLE = re.compile(
    rf"[{_POINTS}]++ | [\u202a-\u202e\u2066-\u2069] | (?: ^ | (?<={_UNJOINED}) ) [{_JOINERS}]++ (?= {_UNJOINED} | $ )",
    re.VERBOSE,
)
_WORD = re.compile(rf"(?<!\S)[^\s{CHARACTERS}]*+[{CHARACTERS}]\S*+")
_ADDRESS = re.compile(r"://|www\.|\w@")


def find_invisible(text: str) -> Iterator[Token]:
    """One inside a word is true only of that word, so it goes if that is translated. Others keep their places."""
    for word in _WORD.finditer(text):
        if _ADDRESS.search(word[0]):
            continue
        for found in _INVISIBLE.finditer(text, *word.span()):
            start, end = found.span()
            if found[0] in _OPENINGS:
                yield Token(start, end, Kind.OPEN, name=_OPENINGS[found[0]])
            elif found[0] in _OPENINGS.values():
                yield Token(start, end, Kind.CLOSE, name=found[0])
            elif start > word.start() and end < word.end() and text[end].isalpha():
                yield Token(start, end, Kind.REDUNDANT_SPACE)
            else:
                yield Token(start, end, Kind.POINT)
