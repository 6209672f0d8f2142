"""Checks the numbers that a source has only in words, such as "seventy-five".

No list has every form of every number, so one that cannot be found in the translation proves nothing by itself. It
counts as changed only if the translation has another number that the source lacks.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from jethro.languages.numbers import cardinal_words
from jethro.pair import Pair
from jethro_parser.sentence.literals import Kind, Literal
from jethro_parser.sentence.literals.quantities import find_number_words, read_spelt

_WORD = re.compile(r"[^\W\d_]+")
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
    """Those of `spelt` that gave way to another number. `new` has the translation's digits that nothing explains."""
    cardinals = cardinal_words(pair.target)
    given = {str(cardinals[word]) for word in _words(translation) if word in cardinals}
    missing = [number for number in spelt if number.values[0] not in given]
    if not missing:
        return
    given |= {word.value for word in find_number_words(translation, pair.target)}
    ours = {word.value for word in find_number_words(prose, pair.source)}
    others = [each for each in (*new, *find_spelt(translation, pair.target)) if each.kind is Kind.NUMBER]
    if any(other.values[0].lstrip("-") not in (*ours, "1") for other in others):
        yield from (number for number in missing if number.values[0] not in given)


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
