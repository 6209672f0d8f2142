"""Text in capitals, which a model has hardly seen, is translated in ordinary case and written back in capitals."""

import re
from collections.abc import Callable

from jethro.languages.tags import primary_language, subtags
from jethro_engine.words import PLACEHOLDER

_SCRIPTS_WITH_CASE = ("Armn", "Cyrl", "Grek", "Latn", "")  # the last is that of an unknown language
_WORD = re.compile(r"\w+")
_WORD_AND_ENDING = re.compile(r"(\w+)((?:['’]\w{1,2}\b)?)")
_COMMON_SMALL_LETTERS = "eaiont"  # counting these settles most sentences at once
_LEAST_CAPITALS = 4  # fewer are likely an abbreviation
_MOST_SMALL_LETTERS = 0.15  # for each capital; they allow for a "km" or an "iPhone"


def is_in_capitals(text: str, language: str) -> bool:
    """Whether the text is shouted. In a script without case it never is: capitals there are acronyms."""
    is_plainly_small = sum(map(text.count, _COMMON_SMALL_LETTERS)) > _MOST_SMALL_LETTERS * len(text)
    if is_plainly_small or text.islower() or subtags(language).script not in _SCRIPTS_WITH_CASE:
        return False
    capitals = sum(map(str.isupper, text))
    others = sum(map(str.isalpha, text)) - capitals  # small letters, and those of scripts that have no case
    has_enough = capitals - len(PLACEHOLDER.findall(text)) >= _LEAST_CAPITALS
    return has_enough and others <= _MOST_SMALL_LETTERS * capitals


def to_ordinary_case(text: str, likelihood: Callable[[str], float]) -> str:
    """Give each word the case in which the vocabulary finds it likeliest, which keeps names and acronyms."""
    first = _WORD.search(text)

    def recase(match: re.Match[str]) -> str:
        word, ending = match.groups()
        if not word.isalpha() or word.lower().upper() != word:  # a code, or a word that could not be restored
            return word + ending.lower()
        if word == "US" and text.endswith("THE ", 0, match.start()):  # the country, though "us" is likelier
            return word + ending.lower()
        word = max(word.lower(), word.capitalize(), word, key=likelihood)
        is_first = first and match.start() == first.start()
        return (word[0].upper() + word[1:] if is_first else word) + ending.lower()

    return _WORD_AND_ENDING.sub(recase, text)


def to_capitals(translation: str, source: str, language: str) -> str:
    """Write a translation in capitals, except the words that its source had in small letters, such as "km"."""
    kept = set(_WORD.findall(source))
    capital_i = "İ" if primary_language(language) in ("az", "tr") else "I"
    return _WORD.sub(lambda word: word[0] if word[0] in kept else word[0].replace("i", capital_i).upper(), translation)
