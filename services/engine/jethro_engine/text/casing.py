"""Text in capitals, which a model has hardly seen, is translated in ordinary case and written back in capitals."""

import re
from collections.abc import Callable

_WORD = re.compile(r"\w+")
_WORD_AND_ENDING = re.compile(r"(\w+)((?:['’]\w{1,2}\b)?)")
_LEAST_CAPITALS = 4  # fewer are likely an abbreviation
_MOST_SMALL_LETTERS = 0.15  # for each capital; they allow for a "km" or an "iPhone"


def is_in_capitals(text: str) -> bool:
    capitals = sum(map(str.isupper, text))
    others = sum(map(str.isalpha, text)) - capitals  # small letters, and those of scripts that have no case
    return capitals >= _LEAST_CAPITALS and others <= _MOST_SMALL_LETTERS * capitals


def to_ordinary_case(text: str, likelihood: Callable[[str], float]) -> str:
    """Each word takes the case in which the vocabulary finds it likeliest, which keeps names and acronyms."""
    first = _WORD.search(text)

    def recase(match: re.Match[str]) -> str:
        word, ending = match.groups()
        if not word.isalpha() or word.lower().upper() != word:  # a code, or a word that could not be restored
            return match[0]
        if word == "US" and text.endswith("THE ", 0, match.start()):  # the country, though "us" is likelier
            return word + ending.lower()
        word = max(word.lower(), word.capitalize(), word, key=likelihood)
        is_first = first and match.start() == first.start()
        return (word[0].upper() + word[1:] if is_first else word) + ending.lower()

    return _WORD_AND_ENDING.sub(recase, text)


def to_capitals(translation: str, source: str, language: str) -> str:
    """Words that the source had in small letters stay so."""
    kept = set(_WORD.findall(source))
    capital_i = "İ" if language in ("az", "tr") else "I"
    return _WORD.sub(lambda word: word[0] if word[0] in kept else word[0].replace("i", capital_i).upper(), translation)
