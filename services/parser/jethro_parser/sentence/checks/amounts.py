"""Checks that each number keeps its currency or unit and gains none, and writes an amount as the target does.

A unit that became another of its kind is put right where it stands, which leaves the engine's sentence as good as it
was. Where the evidence is less plain the amount is hidden, since that is right even if the alarm was false.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from jethro.caching import cached_property
from jethro.languages.numbers import decimal_mark, format_in_words, format_number, plain_digits
from jethro.languages.scripts import is_unspaced
from jethro.languages.tags import primary_language
from jethro.languages.units import unit_name, unit_names, with_currency
from jethro.pair import Pair
from jethro_parser.document.offsets import Range
from jethro_parser.sentence.checks.faults import Faults, Replacement
from jethro_parser.sentence.literals import Kind, Literal
from jethro_parser.sentence.literals.quantities import COUNTS_IN_MYRIADS, find_number_words
from jethro_parser.sentence.literals.units import Unit, is_currency, mentions, read_unit
from jethro_parser.sentence.placeholders import Span

_YEAR = re.compile(r"1[89]\d\d|20\d\d")
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
_THOUSANDS = re.compile(r"[.,]\d{3}(?!\d)")
_LABEL_BEFORE = re.compile(r"(?:[§#№]|\b(?i:v|ver[sz]\w+|no\.|nr\.|rule|section|build|release))\s?$")
_PLAIN_GAP = re.compile(r"\.?[\s-]?(?:de )?")
_WORD_AFTER = re.compile(r"[\s-]?[^\s.,;:!?)]")
_MINUS = "-−–－"
_MILLION = 6  # the power of ten from which a scale is written as a word


class Amount(NamedTuple):
    number: Literal
    unit: Unit | None


class Amounts:
    """The numbers of one text, each with its unit. What a placeholder hides may be a number too: "{distance} miles"."""

    def __init__(self, text: str, language: str, literals: list[Literal], hidden: Sequence[Range] = ()) -> None:
        self.text = text
        self.language = language
        self.all = [read_amount(text, each, language) for each in literals if each.kind in (Kind.NUMBER, Kind.MONTH)]
        self.hidden = [read_amount(text, Literal(*each, Kind.NAME, ""), language) for each in hidden]

    def like(self, number: Literal) -> list[Amount]:
        """Those of the same value: in digits, or else in words."""
        same = [each for each in self.all if _is_same(number, each.number)]
        return same or [each for each in self._in_words if _is_same(number, each.number)]

    @cached_property
    def _in_words(self) -> list[Amount]:
        words = find_number_words(self.text, self.language)
        numbers = (Literal(word.start, word.end, Kind.NUMBER, "", (word.value,)) for word in words)
        return [read_amount(self.text, number, self.language) for number in numbers]


def read_amount(text: str, number: Literal, language: str) -> Amount:
    unit = read_unit(text, number.start, number.end, language)
    if unit and not unit.is_symbol and _YEAR.fullmatch(number.spelling):  # "in 2012 miles of road were built"
        unit = unit._replace(is_doubtful=True)
    return Amount(number, unit)


def check_amounts(source: Amounts, target: Amounts, may_mend: bool) -> Faults:
    mends, damaged, pair = [], [], Pair(source.language, target.language)
    for amount, mend in (*_wrong_units(source, target), *_misread_copies(source, target)):
        if mend and may_mend:
            mends.append(mend)
        else:
            damaged.append(_hide_amount(amount, source.text, pair))
    for amount, other in zip(source.hidden, target.hidden, strict=True):
        if amount.unit and _is_change(amount, other, source) and not _has_unit(other, amount.unit):
            mend = _mend(amount, other, source, target)
            mends += [mend] if mend else []
            damaged += [] if mend else [Span(*amount.unit[:2], _write_unit(amount, source.text, pair))]
        elif not amount.unit and _ends_clause(amount, source.text) and _is_gain(other, source):
            damaged.append(Span(*amount.number[:2], ""))  # it is hidden already, so only pieces can help
    return Faults(mends, damaged)


def _wrong_units(source: Amounts, target: Amounts) -> Iterator[tuple[Amount, Replacement | None]]:
    """Each amount whose unit was changed, lost or added, with its mend if it has one."""
    has_units = any(each.unit for each in target.all)
    for amount in source.all:
        if not amount.unit and not has_units:
            continue
        others = target.like(amount.number)
        if not others and amount.number.spelling:  # the number itself is wrong
            continue
        if not amount.unit:
            if others and all(_is_gain(other, source) for other in others):
                yield amount, None
        elif any(_has_unit(other, amount.unit) for other in others):
            continue
        elif any(_is_change(amount, other, source) for other in others):
            yield amount, _mend(amount, others[0], source, target) if len(others) == 1 else None
        elif _is_lost(amount.unit, others, source, target):
            yield amount, None


def _misread_copies(source: Amounts, target: Amounts) -> Iterator[tuple[Amount, Replacement]]:
    """The copied numbers that the target's reader takes for others: in German, 1,500 is one and a half."""
    for number, _ in target.all:
        if _AMBIGUOUS.fullmatch(number.spelling) and not any(_has_value(number, each.number) for each in source.all):
            original = next((each for each in source.all if each.number.spelling == number.spelling), None)
            is_round = number.spelling.endswith(f"{decimal_mark(source.language)}000")  # nobody means 250.000 as 250
            if original and not is_round and not _is_label(original.number, source.text):
                digits = number.spelling.lstrip("-")
                start = plain_digits(target.text).index(digits, number.start)
                yield original, (start, start + len(digits), _respell(digits, source.language, target.language))


def hide_number(number: Literal, prose: str, pair: Pair) -> Span:
    """A span for a number with its sign, scale and symbol. The name of its unit is left for the engine to inflect."""
    unit = read_amount(prose, number, pair.source).unit
    is_hidden = unit and unit.is_symbol and not unit.is_doubtful and "duration" not in unit.kinds
    return _hide_amount(Amount(number, unit if is_hidden else None), prose, pair)


def _hide_amount(amount: Amount, prose: str, pair: Pair) -> Span:
    """It comes back as the target writes it."""
    number, unit = amount
    start, end = number.start, number.end
    if unit:
        start, end = min(start, unit.start), max(end, unit.end)
    written = _write_number(number, prose, pair, has_unit=bool(unit))
    if number.spelling.startswith("-") and prose[start] not in _MINUS and prose[start - 1 : start] in (*_MINUS,):
        start -= 1
    elif number.spelling.startswith("-") and not any(sign in prose[start:end] for sign in _MINUS):
        written = written.removeprefix("-")  # its sign stands before a symbol that is not known
    if not unit:
        return Span(start, end, written)
    name = _write_unit(amount, prose, pair)
    if unit.is_symbol and is_currency(unit):
        return Span(start, end, with_currency(written, name, pair.target))
    touches = is_unspaced(pair.target) or (unit.is_symbol and unit.start == number.end)
    return Span(start, end, written + ("" if touches else " ") + name)


def _has_value(number: Literal, other: Literal) -> bool:
    return any(value in other.values for value in number.values)


def _is_same(number: Literal, other: Literal) -> bool:
    return _has_value(number, other) or number.spelling == other.spelling != ""


def _has_unit(amount: Amount, unit: Unit) -> bool:
    return bool(amount.unit and amount.unit.meanings & unit.meanings)


def _ends_clause(amount: Amount, text: str) -> bool:
    """Whether no word follows the number, which could be a unit that is not known here."""
    return not _WORD_AFTER.match(text, amount.number.end)


def _is_label(number: Literal, text: str) -> bool:
    """Whether it is a name such as "version 1.125", and no quantity."""
    return bool(_LABEL_BEFORE.search(text[max(number.start - 12, 0) : number.start]))


def _is_gain(other: Amount, source: Amounts) -> bool:
    """A length of time may be added: "aged 30" is "30 Jahre alt"."""
    unit = other.unit
    if not unit or unit.is_doubtful or "duration" in unit.kinds:
        return False
    return not mentions(source.text, unit.meanings, source.language)


def _is_change(amount: Amount, other: Amount, source: Amounts) -> bool:
    """Whether `other` has a different unit of the same kind, which no equal number of the source accounts for."""
    ours, theirs = amount.unit, other.unit
    if not ours or not theirs or not ours.kinds & theirs.kinds or (ours.is_doubtful and theirs.is_doubtful):
        return False
    return not any(_has_unit(each, theirs) for each in source.all if _is_same(each.number, other.number))


def _is_lost(unit: Unit, others: list[Amount], source: Amounts, target: Amounts) -> bool:
    """A length of time is said in too many ways to tell: "10 minutes' walk", "a 30-year-old"."""
    if unit.is_doubtful or "duration" in unit.kinds or source.text[unit.start : unit.end] in target.text:
        return False
    if unit.may_be_a_thing and not any(_ends_clause(other, target.text) for other in others):
        return False
    return not mentions(target.text, unit.meanings, target.language)


def _mend(amount: Amount, other: Amount, source: Amounts, target: Amounts) -> Replacement | None:
    """The right unit in place of the wrong one, if the words around it will fit it too."""
    ours, theirs, pair = amount.unit, other.unit, Pair(source.language, target.language)
    assert ours
    assert theirs
    if mentions(target.text, ours.meanings, pair.target):
        return None
    if theirs.start < other.number.start:
        return (theirs.start, theirs.end, source.text[ours.start : ours.end]) if ours.is_symbol else None
    gap = target.text[other.number.end : theirs.start]
    if not _PLAIN_GAP.fullmatch(gap):
        return None
    is_symbol = ours.is_symbol and (theirs.is_symbol or (is_currency(ours) and "de" not in gap))
    name = _write_unit(Amount(amount.number, ours._replace(is_symbol=is_symbol)), source.text, pair)
    return theirs.start, theirs.end, " " * (not gap and name[0].isalpha() and not is_unspaced(pair.target)) + name


def _write_unit(amount: Amount, prose: str, pair: Pair) -> str:
    """A symbol is copied, unless it is in the source's own script, and a name is translated."""
    number, unit = amount
    assert unit
    own = prose[unit.start : unit.end]
    if unit.is_symbol and not any(each.isalpha() and each > "ɏ" for each in own):
        return own
    name = unit_name(unit.meanings, abs(Decimal(number.values[0])) if _is_decimal(number) else Decimal(2), pair.target)
    if len(unit.kinds) > 1 and not any(name.lower() == noun.lower() for noun in unit_names(pair.target).nouns):
        return own  # the target has one word for pounds of money and another for weight, and either may be meant
    return name or own


def _write_number(number: Literal, prose: str, pair: Pair, has_unit: bool) -> str:
    text = prose[number.start : number.end]
    is_spelt = not number.spelling
    if is_spelt or (number.power and len(number.values) == 1):
        value = Decimal(number.values[0])
        has_word = number.power >= _MILLION and primary_language(pair.source) not in COUNTS_IN_MYRIADS
        return format_in_words(value, pair.target) if has_word else format_number(value, pair.target)
    if _is_decimal(number) and not _is_label(number, prose) and (has_unit or _THOUSANDS.search(number.spelling)):
        return _respell(number.spelling, *pair, value=number.values[-1 if number.power else 0])
    is_foreign = any(each.isdigit() and not each.isascii() for each in text)
    return number.spelling if is_foreign or number.spelling.startswith("-") else text


def _is_decimal(number: Literal) -> bool:
    return bool(number.values) and number.values[0].count(".") < 2 and len(number.spelling) < 25


def _respell(spelling: str, source: str, target: str, value: str = "") -> str:
    """The number with the target's separators. It keeps its last zeros, and is grouped only if it was."""
    if not value:
        value = re.sub(r"[^\d-]", lambda mark: "." * (mark[0] == decimal_mark(source)), spelling)
    whole, point, fraction = value.partition(".")
    if len(re.sub(r"[\d-]", "", spelling)) > len(point):
        whole = format_number(Decimal(whole), target)
    return spelling if spelling.isdecimal() else whole + decimal_mark(target) * len(point) + fraction
