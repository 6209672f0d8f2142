"""The signs of a bad translation that its text and its score show, at the cost of a few string operations.

A *flaw* rejects a hypothesis. A *doubt* only makes the engine look closer, so it may be raised for many good ones.
Whether a translation's numbers are right is for the parser to decide, which compares their values for every engine.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from operator import eq
from typing import NamedTuple

import regex

from jethro.languages.scripts import UNSPACED, count_words, has_unspaced
from jethro.moses_protocol.flaw import Flaw
from jethro_engine.families.base import Thresholds
from jethro_engine.families.vocabulary import Pieces
from jethro_engine.text.numbers import spoils_a_number

SHORT_TOKENS = 14  # a shorter source shows other signs than a longer one
LABEL_WORDS = 3  # a label has no more

_PADDING = 2  # times a label's words
_SLACK_TOKENS = 4
_LEAST_TOKENS_TO_DROP = 8  # the length of a shorter source's translation says nothing
_MOST_GROWTH, _SLACK_CHARACTERS = 3, 8  # characters for each byte of the source, which allows for Chinese
_SHORT_LENIENCE = 1.25  # times the least mean score, since a short text gives the model less to go on
_LONGEST_LOOP = 8  # words
_MOST_COPIED_WORDS, _MOST_COPIED_PIECES = 0.8, 0.9  # shares of the source's; over these, it is not translating
_LETTERS = re.compile(r"[^\W\d]+")
_PLAIN_WORD = re.compile(r"[^\0-&(-@\[-`{-\x7f]+")  # of ASCII, only letters and the apostrophe
_PUNCTUATION = "\"'‘’“”„«»()[].,;:!?¿¡…،؟।"
_UNSPACED_LOOP = regex.compile(rf"([{UNSPACED}][^0-9]{{1,15}}?)\1{{3}}")  # the same characters, four times
_BRACKET = re.compile(r"[()\[\]（）【】]")
_EXCLAMATION = re.compile("[!！]")
_SECTION_NUMBER = re.compile(r"[0-9]+\.[0-9]")


class Spelt(NamedTuple):
    text: str
    tokens: Sequence[int]


def find_flaw(source: Spelt, target: Spelt, mean_score: float, thresholds: Thresholds) -> Flaw | None:
    """The first sign that the target is invented, cut short or has a spoilt number. `is_copy` finds copies."""
    if _is_runaway(source.text, target.text):
        return Flaw.INVENTED
    if len(source.tokens) >= SHORT_TOKENS:
        if mean_score < thresholds.least_mean_score:
            return Flaw.INVENTED
        if len(target.tokens) < thresholds.least_length * (len(source.tokens) - _SLACK_TOKENS):
            return Flaw.DROPPED
    elif count_words(target.text) > count_words(source.text):  # a model rounds a fragment off with words of its own
        is_improbable = mean_score < _SHORT_LENIENCE * thresholds.least_mean_score
        if is_improbable or _gains_a_mark(source.text, target.text):
            return Flaw.INVENTED
    return Flaw.AMOUNT_CHANGED if spoils_a_number(source.text, target.text) else None


def is_copy(source: str, target: str, pieces: Pieces) -> bool:
    """Whether the target repeats a source that is prose. A name, a code or a short label may be best copied."""
    if has_unspaced(source):
        own, written = pieces.encode(source), set(pieces.encode(target))
        return len(own) >= SHORT_TOKENS and sum(map(written.__contains__, own)) > _MOST_COPIED_PIECES * len(own)
    chunks = source.lower().split()
    if len(chunks) < LABEL_WORDS or 2 * sum(map(target.lower().__contains__, chunks)) < len(chunks):
        return False  # the common case, found quickly
    words, kept = _words(source), set(_words(target.lower()))
    if sum(word.lower() in kept for word in words) <= _MOST_COPIED_WORDS * len(words):
        return False
    copied = {word for word in words if word.lower() in kept and len(word) > 1}
    small = sum(not word[0].isupper() for word in copied)
    if small >= LABEL_WORDS or (small > 1 and 2 * small > len(words)):
        return True
    # A heading has capitals too, but most of its words are common ones, and commoner without them.
    common = sum(
        len(pieces.encode(word.lower())) == 1 and pieces.likelihood(word.lower()) >= pieces.likelihood(word)
        for word in copied
    )
    return common > LABEL_WORDS and 2 * common > len(copied)


def is_name(text: str, pieces: Pieces) -> bool:
    """Whether each word has a capital inside it, as "GitHub" has, or is commoner with its first than without."""
    return all(
        word != word.lower() and (not word.istitle() or pieces.likelihood(word) > pieces.likelihood(word.lower()))
        for word in _LETTERS.findall(text)
    )


def is_same_wording(source: str, target: str) -> bool:
    return _LETTERS.findall(source.casefold()) == _LETTERS.findall(target.casefold())


def word_set(text: str) -> set[str]:
    return set(_LETTERS.findall(text.casefold()))


def is_padded(source: str, target: str) -> bool:
    """A doubt: the source is a label, and its translation has many more words."""
    words = count_words(source)
    return words <= LABEL_WORDS and count_words(target) >= _PADDING * words


def is_terse(source: Sequence[int], target: Sequence[int], thresholds: Thresholds) -> bool:
    """A doubt: the translation is so short that it may have left out a clause."""
    return len(source) >= _LEAST_TOKENS_TO_DROP and len(target) - 1 < thresholds.doubtful_length * len(source)


def gains_brackets(source: str, target: str) -> bool:
    """A doubt, or in a short text a flaw: models learnt asides such as "(in English)" from the web."""
    return ("(" in target or ")" in target) and not _BRACKET.search(source)


def _gains_a_mark(source: str, target: str) -> bool:
    """Whether a fragment has become an exclamation or a numbered heading, or has gained an aside."""
    return (
        gains_brackets(source, target)
        or (target.endswith("!") and not _EXCLAMATION.search(source) and is_padded(source, target))
        or (bool(_SECTION_NUMBER.match(target)) and not any(map(str.isnumeric, source)))
    )


def _words(text: str) -> list[str]:
    """The words that hold only letters. Addresses, codes and placeholders are meant to be copied."""
    return list(filter(_PLAIN_WORD.fullmatch, (chunk.strip(_PUNCTUATION) for chunk in text.split())))


def _is_runaway(source: str, target: str) -> bool:
    """Whether the target loops, or is far longer than any translation."""
    if len(target) > _MOST_GROWTH * len(source.encode()) + _SLACK_CHARACTERS:
        return True
    if has_unspaced(target) and _UNSPACED_LOOP.search(target):
        return _most_repeats(source) <= 2 and not _UNSPACED_LOOP.search(source)
    words = _LETTERS.findall(target.lower())
    if len(set(pairwise(words))) >= len(words) - 1:  # no two words come twice, as in most sentences
        return False
    return _most_repeats(target) > max(2, _most_repeats(source) + 1)


def _most_repeats(text: str) -> int:
    """The most times that the same words come in a row."""
    words = _LETTERS.findall(text.lower())
    most = 1
    for period in range(1, _LONGEST_LOOP + 1):
        matches = bytes(map(eq, words, words[period:]))
        most = max(most, 1 + len(max(matches.split(b"\0"))) // period)
    return most
