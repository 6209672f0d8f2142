"""Notices a sentence that came back as it went, as one does from Moses if it knows none of the words.

Names, code and labels are rightly copied, and so is some text between close languages. So a copy counts only if it
reads as a sentence of several ordinary words, and a detector takes it for the source language.
"""

import re
import string

import regex

from jethro.languages.identification import glance
from jethro.languages.scripts import count_words
from jethro.languages.tags import primary_language
from jethro.pair import Pair

_FEWEST_WORDS = 4
_FEWEST_ORDINARY_WORDS = 3  # with no capital
_MOST_RESPACING = 8  # characters by which a copy's length may differ
_ORDINARY_WORD = regex.compile(
    r"(?<!\S) \p{P}?+ [\p{Ll}\p{Lo}] [\p{Ll}\p{Lo}\p{Lm}\p{M}'’]*+ (?= \p{P}*+ (?!\S) )", regex.VERBOSE
)
_CODE = re.compile(r"[={}<>|\\]|\w\(|\s--?[a-z]|;$")
_LIKE_A_COMMAND = re.compile(r"[a-z$].*[\w\0]", re.DOTALL)  # it has neither a capital nor a stop
_SPACING = re.compile(r"[\s.,!?'’]+")


def is_copy(prose: str, translation: str, pair: Pair) -> bool:
    """Both texts have their spans blanked."""
    if (
        abs(len(prose) - len(translation)) > _MOST_RESPACING
        or _letters(prose[:20])[:6] != _letters(translation[:20])[:6]
    ):
        return False
    source, target = map(primary_language, pair)
    if source == target or _letters(prose) != _letters(translation) or not _is_sentence(prose):
        return False
    languages = glance(prose.replace("\0", " "))
    return source in languages and target not in languages


def translates_words(prose: str, translation: str) -> bool:
    """Whether several ordinary words are gone, which shows that the text is no name, however many capitals it has."""
    words = (word.strip(string.punctuation) for word in _ORDINARY_WORD.findall(prose))
    return sum(word not in translation.lower() for word in words) > 1


def _letters(text: str) -> str:
    return _SPACING.sub("", text).lower()


def _is_sentence(prose: str) -> bool:
    if _CODE.search(prose) or _LIKE_A_COMMAND.fullmatch(prose):
        return False
    words = count_words(prose)
    unspaced = words - prose.count(" ") - 1
    is_shouted = prose.isupper() and prose[-1] in ".!?"
    ordinary = len(_ORDINARY_WORD.findall(prose.lower() if is_shouted else prose)) + unspaced
    return words >= _FEWEST_WORDS and ordinary >= max(_FEWEST_ORDINARY_WORDS, words / 3)
