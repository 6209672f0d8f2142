"""Checks that a translation has the numbers, times and names of its source, by value.

The parser decides on numbers, for every kind of engine. The built-in engine has a check of its own, but that only
picks among its hypotheses. An engine translates better when it sees these literals, so they are hidden from it only
after it has damaged them.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

from jethro.caching import cached_property
from jethro.languages.numbers import has_24_hour_clock, month_name, plain_digits
from jethro.languages.scripts import is_unspaced
from jethro.languages.tags import primary_language, subtags
from jethro.pair import Pair
from jethro_parser.document.offsets import Link
from jethro_parser.sentence.checks.amounts import Amounts, check_amounts, hide_number
from jethro_parser.sentence.checks.faults import Faults
from jethro_parser.sentence.checks.spelt_numbers import changed_spelt, find_spelt
from jethro_parser.sentence.literals import Clock, Kind, Literal, find_literals, split_literal
from jethro_parser.sentence.literals.quantities import COUNTS_IN_MYRIADS, find_months, find_number_words
from jethro_parser.sentence.literals.times import Times
from jethro_parser.sentence.placeholders import Span, add_spans

_UP_TO_TWELVE = frozenset(map(str, range(1, 13)))
_MONTH_SIGN = re.compile(r"\s?[月월]")
_PROPER_NAME = re.compile(r"[a-z]?(?:[A-Z][a-z]*)+")  # as YouTube and iPhone are, and getValue and B52 are not
_SURNAME = re.compile(r"(?:Ma?c|D[aeiu]|L[ae]|Van)[A-Z][a-z]+")
_NAMES_KEEP_THEIR_VOWEL = frozenset("ca da de en es fr gl it nb nl nn pt sv".split())  # Czech has "na YouTubu"
_RANGE = re.compile(r"\s?(?:[-–~〜～]|[^\W\d]{1,5})\s?[$€£¥]?")  # what joins the ends of "5 to 10 million"


def hide_literals(prose: str, pair: Pair) -> list[Span]:
    """A span for every literal. `prose` has its protected spans blanked."""
    return add_spans([], (_span(literal, prose, pair) for literal in find_literals(prose, pair.source)))


def check_numbers(
    prose: str, translation: str, pair: Pair, spans: Sequence[Link] = (), may_mend: bool = True
) -> Faults:
    """Find the literals that the translation has lost, changed or repeated, and the amounts whose units it has."""
    literals, spelt = find_literals(prose, pair.source), find_spelt(prose, pair.source)
    if not (literals or spelt or spans) and "月" not in translation and "월" not in translation:
        return Faults()
    source = _Text(prose, pair.source, literals)
    target = _Text(translation, pair.target, find_literals(translation, pair.target))
    comparison = _Comparison(source, target)
    wrong = comparison.lost() + comparison.repeated()
    given = {value for literal in target.literals for value in literal.values} if spelt else ()
    if missing := [number for number in spelt if number.values[0] not in given]:
        wrong += changed_spelt(missing, prose, translation, comparison.new, pair)
    ours = Amounts(prose, pair.source, source.literals + spelt, [span.source for span in spans])
    theirs = Amounts(translation, pair.target, target.literals, [span.target for span in spans])
    mends, damaged = check_amounts(ours, theirs, may_mend)
    hidden = (_span(literal, prose, pair) for literal in wrong)
    return Faults(mends, add_spans([], (*damaged, *hidden, *comparison.changed_months())))


class _Text:
    """One side of a comparison. Its words are read only if its digits do not settle the matter."""

    def __init__(self, text: str, language: str, literals: list[Literal]) -> None:
        self.text = text
        self.language = language
        self.literals = _complete_ranges(literals, text)
        self.unmatched = list(self.literals)
        self.times = Times(text, language)

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(word.value for word in find_number_words(self.text, self.language))

    @cached_property
    def _months(self) -> Counter[str]:
        return Counter(word.value for word in find_months(self.text, self.language))

    def hours_in_words(self) -> Iterator[Literal]:
        for start, end, value, _ in find_number_words(self.text, self.language):
            if value in _UP_TO_TWELVE:
                yield Literal(start, end, Kind.TIME, value, clock=Clock(int(value)))

    def take_word(self, literal: Literal) -> bool:
        """Use up a word that says the same as a literal of the other side, if there is one."""
        if literal.kind is Kind.NAME:
            return False
        if literal.kind is Kind.TIME and literal.clock and self.times.names(literal.clock):
            return True
        for words in (self._months, self._words) if literal.kind is Kind.MONTH else (self._words,):
            if value := next((value for value in literal.values if words[value]), None):
                words[value] -= 1
                return True
        return False


class _Comparison:
    """Pairs off the literals of the two sides, the surest pairs first."""

    def __init__(self, source: _Text, target: _Text) -> None:
        self._source, self._target = source, target
        for is_pair in (_is_copy, self._is_same_time, _has_same_value_and_role, _has_same_value, self._is_same):
            if source.unmatched:
                self._pair_off(is_pair)
        if source.unmatched:
            self._pair_off_parts()
        # A translation may have digits where its source has words.
        self.new = [each for each in target.unmatched if not source.take_word(each)]

    def lost(self) -> list[Literal]:
        return [literal for literal in self._source.unmatched if not self._is_in_words(literal)]

    def repeated(self) -> list[Literal]:
        """A new 1 is let pass, since it translates "a" and "per"."""
        new = [each for each in self.new if each.values != ("1",)]
        return [literal for literal in self._source.literals if any(self._is_same(literal, each) for each in new)]

    def changed_months(self) -> list[Span]:
        """The source's names of months, if the translation has the number of another month."""
        source, target = self._source, self._target
        if not any(each.kind is Kind.MONTH and _MONTH_SIGN.match(target.text, each.end) for each in self.new):
            return []
        given = {value for each in target.literals if each.kind is Kind.MONTH for value in each.values}
        months = (month for month in find_months(source.text, source.language) if month.value not in given)
        return [Span(start, end, month_name(int(value), target.language)) for start, end, value, _ in months]

    def _pair_off(self, is_pair: Callable[[Literal, Literal], bool]) -> None:
        for literal in list(self._source.unmatched):
            if partner := next((each for each in self._target.unmatched if is_pair(literal, each)), None):
                self._source.unmatched.remove(literal)
                self._target.unmatched.remove(partner)

    def _pair_off_parts(self) -> None:
        """One side may have a time where the other has its numbers: "2:30" and "2 hours 30 minutes"."""
        for side, other in (self._source, self._target), (self._target, self._source):
            for time in [each for each in side.unmatched if each.clock and each.clock.is_afternoon is None]:
                parts = split_literal(time)
                in_words = r"\s?[^\W\d]\D{0,12}".join(f"0?{part.values[0]}" for part in parts)
                if time.kind is Kind.TIME and parts[1:] and re.search(rf"(?<!\d){in_words}(?!\d)", other.text):
                    side.unmatched.remove(time)
                    side.unmatched += parts
        self._pair_off(_has_same_value)

    def _is_same_time(self, literal: Literal, other: Literal) -> bool:
        return literal.kind is other.kind is Kind.TIME and self._is_same(literal, other)

    def _is_same(self, literal: Literal, other: Literal) -> bool:
        return _has_same_value(literal, other) or self._source.times.is_same(literal, self._target.times, other)

    def _is_in_words(self, literal: Literal) -> bool:
        source, target = self._source, self._target
        if literal.kind is Kind.NAME:
            return _may_be_respelt(literal.spelling, target)
        if literal.kind is Kind.TIME and any(self._is_same(literal, hour) for hour in target.hours_in_words()):
            return True
        has_new_number = any(each.kind is not Kind.NAME for each in self.new)
        if literal.values == ("1",) and literal.kind is Kind.NUMBER:
            # Its word is also an article, which proves little; and "1日" is as often "daily" as "one day".
            is_idiom = is_unspaced(source.language) or primary_language(source.language) == "ko"
            return not has_new_number and (is_idiom or target.take_word(literal))
        # "3rd" may become "dritten", in forms that no list has.
        is_small_ordinal = literal.kind is Kind.ORDINAL and literal.values[0] in _UP_TO_TWELVE
        return target.take_word(literal) or (is_small_ordinal and not has_new_number)


def _is_copy(literal: Literal, other: Literal) -> bool:
    """A copy keeps the source's separators, which the target language might read in another way."""
    is_plain = not (literal.power or other.power) and literal.kind is other.kind is not Kind.TIME
    return is_plain and literal.spelling == other.spelling


def _has_same_value(literal: Literal, other: Literal) -> bool:
    return any(value in other.values for value in literal.values)


def _has_same_value_and_role(literal: Literal, other: Literal) -> bool:
    """The day of "April 4" pairs with the second 4 of "4月4日"."""
    return _has_same_value(literal, other) and (literal.kind is Kind.MONTH) == (other.kind is Kind.MONTH)


def _complete_ranges(literals: list[Literal], text: str) -> list[Literal]:
    """The 5 of "5 to 10 million" may be five million, and the 8 of "8-10 pm" is a time."""
    completed = list(literals)
    for index, (first, second) in enumerate(pairwise(literals)):
        is_plain = first.kind in (Kind.NUMBER, Kind.MONTH) and not first.power and first.values[0].count(".") < 2
        if not is_plain or not _RANGE.fullmatch(text, first.end, second.start):
            continue
        if second.power:
            scaled = Decimal(first.values[0]).scaleb(second.power)
            completed[index] = first._replace(values=(*first.values, f"{scaled:f}"))
        elif second.kind is Kind.TIME and first.clock:
            completed[index] = first._replace(kind=Kind.TIME)
    return completed


def _may_be_respelt(name: str, target: _Text) -> bool:
    """A proper name may take an ending, and a surname may be written in the target's script."""
    if not _PROPER_NAME.fullmatch(name):
        return False
    if subtags(target.language).script != "Latn" and _SURNAME.fullmatch(name):
        return True
    stem = name if primary_language(target.language) in _NAMES_KEEP_THEIR_VOWEL else name.rstrip("aeo")
    return stem in target.text and name not in (each.spelling for each in target.literals)


def _span(literal: Literal, prose: str, pair: Pair) -> Span:
    """A hidden literal comes back as it was written, unless it holds a word or a digit of the source language's."""
    start, end, clock = literal.start, literal.end, literal.clock
    text = prose[start:end]
    if literal.kind is Kind.MONTH and literal.values[0] in _UP_TO_TWELVE and (sign := _MONTH_SIGN.match(prose, end)):
        return Span(start, sign.end(), month_name(int(literal.values[0]), pair.target))
    if literal.kind is Kind.NUMBER:
        return hide_number(literal, prose, pair)
    is_in_myriads = primary_language(pair.source) in COUNTS_IN_MYRIADS and not plain_digits(text).isascii()
    has_half = clock and clock.is_afternoon is not None and text.count(":") < 2 and has_24_hour_clock(pair.target)
    if clock and (is_in_myriads or has_half):
        hour = clock.hour if clock.is_afternoon is None else clock.hour % 12 + 12 * clock.is_afternoon
        return Span(start, end, f"{hour}:{clock.minute:02}")
    return Span(start, end, plain_digits(text) if any(each.isdigit() and not each.isascii() for each in text) else text)
