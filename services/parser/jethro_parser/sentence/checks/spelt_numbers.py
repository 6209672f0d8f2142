"""Checks the numbers that a source has only in words, such as "seventy-five".

No list has every form of every number, so one that cannot be found in the translation proves little by itself. It is
changed if the translation has another number that the source lacks, and lost if not even the stem of its word is there.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from jethro.languages.numbers import cardinal_words
from jethro.pair import Pair
from jethro_parser.sentence.literals import Kind, Literal
from jethro_parser.sentence.literals.quantities import find_number_words, read_spelt

_WORD = re.compile(r"[^\W\d_]+")
_LEAST_TO_LOSE = 3  # two is often "both", "a pair" or a dual ending
_STEM = 3  # letters, at least
_PUNCTUATION = '.,-"“”‘(:?!'
_JOINT = re.compile(r"[\s-]{0,2}(?:[^\W\d]{1,3}[\s-])?")  # as in "two hundred and five"


def find_spelt(prose: str, language: str) -> list[Literal]:
    """The cardinals from two up. The word for one is mostly an article or a pronoun."""
    cardinals = cardinal_words(language)
    if not cardinals or cardinals.keys().isdisjoint(_words(prose)):
        return []
    numbers, position = [], 0
    for word in _WORD.finditer(prose):
        is_number = word.start() >= position and word[0].lower() in cardinals
        if is_number and (found := read_spelt(prose, word.start(), language)):
            numbers.append(Literal(word.start(), found.end, Kind.NUMBER, "", (found.value,), power=found.power))
            position = found.end
    return [number for number in _standing_alone(numbers, prose) if not _is_in_name(number, prose)]


def changed_spelt(
    spelt: list[Literal], prose: str, translation: str, new: list[Literal], pair: Pair
) -> Iterator[Literal]:
    """Those of `spelt` that are changed or lost. `new` has the translation's digits that nothing explains."""
    cardinals = cardinal_words(pair.target)
    given = {str(cardinals[word]) for word in _words(translation) if word in cardinals}
    missing = [number for number in spelt if number.values[0] not in given]
    if not missing:
        return
    given |= {word.value for word in find_number_words(translation, pair.target)}
    given |= {each.values[0].lstrip("-") for each in new if each.kind is Kind.NUMBER}  # "minus three" may be -3
    ours = {word.value for word in find_number_words(prose, pair.source)}
    others = [each for each in (*new, *find_spelt(translation, pair.target)) if each.kind is Kind.NUMBER]
    has_other = any(other.values[0].lstrip("-") not in (*ours, "1") for other in others)
    for number in missing:
        if number.values[0] not in given and (has_other or _is_lost(number, prose, translation, cardinals)):
            yield number


def _is_lost(number: Literal, prose: str, translation: str, cardinals: dict[str, int]) -> bool:
    """A stem finds the "quarantaine" of "quarante", and the "drei" of "Dreitagebart". A name's is copied."""
    if prose[number.start : number.end] in translation:
        return False
    words = [word for word, value in cardinals.items() if str(value) == number.values[0] and value >= _LEAST_TO_LOSE]
    return bool(words) and not any(word[: max(_STEM, len(word) - 2)] in translation.lower() for word in words)


def _words(text: str) -> list[str]:
    """Roughly, and several times as fast as a pattern finds them."""
    for mark in _PUNCTUATION:
        if mark in text:
            text = text.replace(mark, " ")
    return text.lower().split()


def _standing_alone(numbers: list[Literal], text: str) -> Iterator[Literal]:
    """Leave out the parts of a longer number, which each language puts together in its own way."""
    joins = [bool(_JOINT.fullmatch(text, a.end, b.start)) for a, b in pairwise(numbers)]
    for number, before, after in zip(numbers, [False, *joins], [*joins, False], strict=False):
        if not before and not after:
            yield number


def _is_in_name(number: Literal, text: str) -> bool:
    return text[number.start].isupper() and any(map(str.isalpha, text[max(number.start - 3, 0) : number.start]))
