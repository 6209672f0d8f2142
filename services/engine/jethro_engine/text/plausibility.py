"""The signs of a bad translation: invented, copied, looping, cut short, or with a spoilt number.

These checks only pick among the model's hypotheses, and tell the translator when to try again. Whether a
translation's numbers are right is for the parser to decide, which compares their values for every kind of engine.
"""

import re
from collections.abc import Sequence
from operator import eq
from typing import NamedTuple

from jethro.languages.scripts import UNSPACED, count_words
from jethro_engine.families.base import Thresholds
from jethro_engine.text.numbers import spoils_a_number

SHORT_TOKENS = 14  # a shorter source shows other signs than a longer one

_MOST_COPIED = 0.9  # of the source's tokens; over this, it is not translating
_SLACK_TOKENS = 4
_MOST_GROWTH, _SLACK_CHARACTERS = 3, 8  # characters for each byte of the source, which allows for Chinese
_SHORT_LENIENCE = 1.25  # times the least mean score, since a short text gives the model less to go on
_LONGEST_LOOP = 8  # words
_UNSPACED_LOOP = re.compile(rf"([{UNSPACED}][^0-9]{{1,15}}?)\1{{3}}")  # the same characters, four times


class Spelt(NamedTuple):
    text: str
    pieces: Sequence[str]  # not tokens, which two vocabularies number differently


def is_plausible(source: Spelt, target: Spelt, score: float, thresholds: Thresholds) -> bool:
    if len(target.text) > _MOST_GROWTH * len(source.text.encode()) + _SLACK_CHARACTERS:
        return False
    if _most_repeats(target.text) > max(2, _most_repeats(source.text) + 1):
        return False
    if _UNSPACED_LOOP.search(target.text) and not _repeats_itself(source.text):
        return False
    if spoils_a_number(source.text, target.text):
        return False
    mean_score = score / len(target.pieces)
    if len(source.pieces) < SHORT_TOKENS:  # the model tends to round a fragment off with words of its own
        has_grown = count_words(target.text) > count_words(source.text)
        return not has_grown or mean_score >= _SHORT_LENIENCE * thresholds.least_mean_score
    copied = sum(map(set(target.pieces).__contains__, source.pieces)) / len(source.pieces)
    return (
        mean_score >= thresholds.least_mean_score
        and (copied <= _MOST_COPIED or count_words(source.text) == 1)  # one long word is a name, best copied
        and len(target.pieces) >= thresholds.least_length * (len(source.pieces) - _SLACK_TOKENS)
    )


def _repeats_itself(text: str) -> bool:
    return _most_repeats(text) > 2 or bool(_UNSPACED_LOOP.search(text))


def _most_repeats(text: str) -> int:
    """The most times that the same words come in a row."""
    words, most = re.findall(r"[^\W\d]+", text.lower()), 1
    for period in range(1, _LONGEST_LOOP + 1):
        matches = bytes(map(eq, words, words[period:]))
        most = max(most, 1 + len(max(matches.split(b"\0"))) // period)
    return most
