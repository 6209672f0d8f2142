"""The signs of a bad translation. The thresholds were set from what t5-small makes of newstest2013."""

import re
from collections.abc import Sequence
from operator import eq
from typing import NamedTuple

from jethro_engine.words import LONG_NUMBER, ROUND_NUMBER

SHORT_TOKENS = 14  # a shorter source shows other signs than a longer one

_MOST_COPIED = 0.9  # of the source's tokens; over this, it is not translating
_SLACK_TOKENS = 4
_MOST_GROWTH, _SLACK_CHARACTERS = 3, 8  # characters for each byte of the source, which allows for Chinese
_SHORT_LENIENCE = 1.25  # times the least mean score, since a short text gives the model less to go on
_LONGEST_LOOP = 8  # words


class Thresholds(NamedTuple):
    least_mean_score: float  # under this, the model is inventing
    least_length: float  # of the source's; under this, it has left something out
    most_tokens: int = 100  # of a source; models read more, but leave more and more out


class Spelt(NamedTuple):
    text: str
    tokens: Sequence[int]


def is_plausible(source: Spelt, target: Spelt, score: float, limits: Thresholds) -> bool:
    if len(target.text) > _MOST_GROWTH * len(source.text.encode()) + _SLACK_CHARACTERS:
        return False
    if _most_repeats(target.text) > max(2, _most_repeats(source.text) + 1):
        return False
    digits = re.sub(r"\D", "", target.text)
    if any(number not in digits for number in LONG_NUMBER.findall(source.text)):
        return False
    if _miscounts_zeros(source.text, target.text):
        return False
    mean_score = score / len(target.tokens)
    if len(source.tokens) < SHORT_TOKENS:  # the model tends to round a fragment off with words of its own
        has_grown = target.text.count(" ") > source.text.count(" ")
        return not has_grown or mean_score >= _SHORT_LENIENCE * limits.least_mean_score
    copied = sum(map(set(target.tokens).__contains__, source.tokens)) / len(source.tokens)
    return (
        mean_score >= limits.least_mean_score
        and (copied <= _MOST_COPIED or " " not in source.text)  # one long word is a name, best copied
        and len(target.tokens) >= limits.least_length * (len(source.tokens) - _SLACK_TOKENS)
    )


def _miscounts_zeros(source: str, target: str) -> bool:
    given, written = ({re.sub(r"\D", "", each) for each in ROUND_NUMBER.findall(text)} for text in (source, target))
    return bool({each.rstrip("0") for each in given - written} & {each.rstrip("0") for each in written - given})


def _most_repeats(text: str) -> int:
    """The most times that the same words come in a row."""
    words, most = re.findall(r"[^\W\d]+", text.lower()), 1
    for period in range(1, _LONGEST_LOOP + 1):
        matches = bytes(map(eq, words, words[period:]))
        most = max(most, 1 + len(max(matches.split(b"\0"))) // period)
    return most
