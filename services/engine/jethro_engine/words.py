"""Where words begin and end inside a run of characters."""

import re

from jethro.languages.scripts import UNSPACED

# Digits that a translation keeps however it writes the number. It may spell out "2,500", or shorten "1990s".
LONG_NUMBER = re.compile(r"[1-9][0-9]+[1-9](?![0-9]*['’]?s)")
# One that a translation may spell out, but in which the model can also miscount the zeros.
ROUND_NUMBER = re.compile(r"(?<![0-9])[1-9][0-9]{0,20}(?:[., \xa0][0-9]{3}){0,8}(?<=000)(?![0-9])")

_LETTER = rf"[^\W{UNSPACED}]"  # one that joins its neighbours into a word
_START = re.compile(rf"(?<!{_LETTER})")


def whole_phrase(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"{_START.pattern}{re.escape(phrase)}(?!{_LETTER})")


def starts_word(text: str, offset: int) -> bool:
    return bool(_START.match(text, offset))


def needs_no_space(character: str) -> bool:
    """Whether a word may follow the character directly, as in Chinese."""
    return bool(re.fullmatch(rf"[{UNSPACED}、。，：；！？「（]", character))


def word_at(text: str, offset: int) -> int:
    """Counted between white space, from 0."""
    return len(text[: offset + 1].split()) - 1
