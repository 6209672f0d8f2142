"""Reads the words that give a number its size ("2.5 million", "1億2000万"), and numbers that are all words."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

from jethro.languages.numbers import mile_words, month_names, number_words, scale_words
from jethro.languages.scripts import is_unspaced
from jethro.languages.tags import primary_language
from jethro.languages.words import word_edges
from jethro_parser.document.patterns import any_of

COUNTS_IN_MYRIADS = frozenset(["ja", "ko", "yue", "zh"])  # by ten thousands, where others count by thousands
_POWERS = {
    unit: power
    for units, power in {"十십": 1, "百백": 2, "千천": 3, "万萬만": 4, "億亿억": 8, "兆조": 12}.items()
    for unit in units
}
_HAN_DIGITS = {digit: value for value, digit in enumerate("〇一二三四五六七八九")} | {"零": 0, "两": 2, "兩": 2}
# The exceptions are metric prefixes and other words that only start like a unit: kilometre, percentage, megabyte.
_UNIT = rf"(?!千[米克瓦卡伏焦赫帕牛字]|百[分帕]|兆[字瓦赫帕焦]|만[에큼]|조[각건항]|천[안사])[{''.join(_POWERS)}]"
_DIGITS = r"\d{1,4}(?:,\d{3})?(?![\d.,]\d)"
_MYRIADS = re.compile(
    rf"\s?[多余餘여]?\s?(?:{_UNIT}){{1,3}}(?:\s?{_DIGITS}\s?(?:{_UNIT}){{1,3}}){{0,6}}"
    rf"(?:(?:\s(?=\d[\d,]{{2}}))?{_DIGITS}(?![\d年년月월]))?"
)
# After these a unit is one for certain, though a dictionary may join the two: counters, currencies and particles.
_COUNTED = re.compile(
    "[人名个個件円元年岁歳里]|[원명개건대톤년여회평부장표권을의에이은]|달러|유로|엔|위안|파운드|가구|마리"
)
# The greatest unit is also "mega" in Chinese and "article" in Korean, so it is certain only of money.
_MONEY = re.compile(r"\s?(?:[円元원엔]|[美日港欧歐台]|ドル|ユーロ|달러|유로|위안)")
_YEAR = re.compile(r"(?:19|20)\d\d")
_HAN_NUMBER = re.compile(f"[{''.join(_HAN_DIGITS)}十百千万萬億亿]{{1,20}}")
_ROMAN_UNITS = "", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"
_ROMAN = re.compile(rf"\b(?=[IVX]{{2}})(X{{0,3}})({'|'.join(_ROMAN_UNITS)})e?\b")
_ROMAN_HINT = re.compile("[IVX][IVX]")  # quick to look for
_MYRIAD_PART = re.compile(r"[\d,]+|\S")
_LETTER_SCALE = regex.compile(r"\s?([kKmMB])(?![\p{LC}\d/²³])")  # "5m" may be metres
_CURRENCY_BEFORE = regex.compile(r"(?r)\p{Sc}\s?")  # but "£5m" is not
_LETTER_POWERS = {"k": 3, "m": 6, "b": 9}
# The "tn" of "tn7o" or "tn_id" is no word. But a long word may have a footnote's number, and an underscore end italics.
_IN_A_CODE = re.compile(r"(?<=[A-Za-z])(?:(?<![A-Za-z]{5})\d|_++\w)")
_SCALE_GAP = re.compile(r"[\s-]?(?:de )?")
_MOST_DIGITS = 20  # a longer number is a code, and is not multiplied
_LONGEST_WORD = 12  # characters, in a script without spaces
# What may follow a number's word where few endings can: an inflection, or the rest of a compound. So "Achtung" and
# "novembro" are not numbers.
_NUMBER_ENDINGS = dict.fromkeys(["ca", "es", "fr", "gl", "it", "pt"], r"\p{L}{0,2}") | dict.fromkeys(
    ["da", "de", "nb", "nl", "sv"], r"(?:t?e?[lmnrs]?|mal\p{L}*|fach|\p{L}{5,})"
)
_STEM_LETTERS = 4  # a word of this length is also found with another ending


class Scaled(NamedTuple):
    value: str
    end: int
    power: int  # of ten, for its greatest unit
    is_doubtful: bool = False  # it may not be scaled at all


class Word(NamedTuple):
    start: int
    end: int
    value: str
    is_exact: bool = True  # or else it only begins like a word of the list


def canonical(number: str) -> str:
    """The 09 of a date is 9. Other zeros stay, since 007 and version 3.10 are not 7 and 3.1."""
    return number[1] if len(number) == 2 and number[0] == "0" else number


def read_scale(text: str, start: int, end: int, number: Decimal, language: str) -> Scaled | None:
    """The value of the number from `start` to `end`, if words after it multiply it.

    A scale that is certain may be written out in the translation, so any that could be another word is doubtful:
    "5 milligrammes", "in 2015 millions fled", "2025万博".
    """
    if end - start > _MOST_DIGITS:
        return None
    if not text.isascii() and (units := _MYRIADS.match(text, end)) and not text.endswith(("第", "제"), 0, start):
        power = max(_POWERS.get(character, 0) for character in units[0])
        value = _written(_add_myriads(abs(number), units[0]).copy_sign(number))
        return Scaled(value, units.end(), power, is_doubtful=not _is_unit(units, language))
    words, power = _vocabulary(language, "scales"), 0
    is_certain = not _YEAR.fullmatch(text, start, end)
    while power < _MOST_DIGITS and (gap := _SCALE_GAP.match(text, end)) and (word := words.match(text, gap.end())):
        if _IN_A_CODE.match(text, word.end):
            break
        is_certain &= word.is_exact and (not is_unspaced(language) or _ends_word(text, word.start, word.end))
        is_certain &= text[word.start : word.end].lower() not in mile_words(language)
        end, power = word.end, power + int(word.value)  # Spanish has "mil millones"
    if power:
        return Scaled(_written(number.scaleb(power)), end, power, is_doubtful=not is_certain)
    if letter := _LETTER_SCALE.match(text, end):
        power = _LETTER_POWERS[letter[1].lower()]
        is_money = bool(_CURRENCY_BEFORE.match(text, max(start - 2, 0), start))
        return Scaled(_written(number.scaleb(power)), letter.end(), power, is_doubtful=not is_money)
    return None


def find_number_words(text: str, language: str) -> Iterator[Word]:
    """Numbers such as "twelve", "three million" and "二十五"."""
    if primary_language(language) in COUNTS_IN_MYRIADS:
        for match in _HAN_NUMBER.finditer(text):
            yield Word(*match.span(), _written(_add_myriads(Decimal(0), match[0])))
        if primary_language(language) != "ko":
            return
    for match in _ROMAN.finditer(text) if _ROMAN_HINT.search(text) else ():  # as centuries are written
        yield Word(*match.span(), str(10 * len(match[1]) + _ROMAN_UNITS.index(match[2])))
    ends = set()
    for word in _vocabulary(language, "numbers").find(text):
        scaled = read_scale(text, word.start, word.end, Decimal(word.value), language)
        if scaled:
            yield Word(word.start, scaled.end, scaled.value)
            ends.add(scaled.end)
        if not scaled or scaled.is_doubtful:
            yield word
            ends.add(word.end)
    for word in _vocabulary(language, "scales").find(text):  # as in "a million"
        if not any(map(str.isdigit, text[max(word.start - 2, 0) : word.start])) and word.end not in ends:
            yield word._replace(value=str(10 ** int(word.value)))


def read_spelt(text: str, start: int, language: str) -> Scaled | None:
    """The number in words that starts here, with its scale, unless there is any doubt about it."""
    word = _vocabulary(language, "numbers").match(text, start)
    if not word or not word.is_exact:
        return None
    scaled = read_scale(text, start, word.end, Decimal(word.value), language)
    return None if scaled and scaled.is_doubtful else scaled or Scaled(word.value, word.end, 0)


def find_months(text: str, language: str) -> Iterator[Word]:
    return _vocabulary(language, "months").find(text)


def _is_unit(units: re.Match[str], language: str) -> bool:
    """Whether the characters surely multiply a number, and do not start a word such as 千葉 or 조사."""
    text, end = units.string, units.end()
    if {*units[0]} & {*_POWERS} in ({"조"}, {"兆"}) and primary_language(language) != "ja":
        return bool(_MONEY.match(text, end))
    return not units[0][-1].isalpha() or bool(_COUNTED.match(text, end)) or _ends_word(text, *units.span())


def _ends_word(text: str, start: int, end: int) -> bool:
    return not text[end : end + 1].isalpha() or end - start in word_edges(text[start : end + _LONGEST_WORD])


def _add_myriads(number: Decimal, units: str) -> Decimal:
    """Go on from a number through the units and numbers that follow it: 1 and 億2千万 make 120,000,000."""
    total = section = Decimal(0)  # what is over a myriad, and what is under
    greatest = 0
    for part in _MYRIAD_PART.findall(units):
        power = _POWERS.get(part, 0)
        if part in _HAN_DIGITS:
            number = 10 * number + _HAN_DIGITS[part]
        elif part[0].isdigit():
            number = Decimal(part.replace(",", ""))
        elif 0 < power < _POWERS["万"]:
            section, number = section + (number or Decimal(1)).scaleb(power), Decimal(0)
        elif power > greatest:  # it multiplies all before it, as in 万亿
            total = (total + section + number or Decimal(1)).scaleb(power)
            section, number, greatest = Decimal(0), Decimal(0), power
        elif power:
            total += (section + number).scaleb(power)
            section = number = Decimal(0)
    return total + section + number


def _written(value: Decimal) -> str:
    return f"{value.normalize():f}"


class _Vocabulary:
    """Finds the longest of some words, in any case. Outside English, a long word may have an `ending`."""

    def __init__(self, values: Mapping[str, int], language: str, ending: str) -> None:
        primary = primary_language(language)
        self._words = frozenset(values)
        self._values = dict(values)
        stems = []
        for word, value in values.items() if primary != "en" else ():
            if len(word) >= _STEM_LETTERS or is_unspaced(language):
                stems.append(stem := word[:-1] if len(word) > _STEM_LETTERS and word[-1] in "aeiouyаеийыьяة" else word)
                self._values.setdefault(stem, value)
        start = {"ar": r"(?<!\p{L})[وبلف]?(?:ا?ل)?"}.get(primary, "" if is_unspaced(language) else r"(?<!\p{L})")
        ending = "" if is_unspaced(language) else rf"{ending}(?!\p{{L}})"
        whole_word = {"en": r"s?(?!\p{L})", "ko": r"(?=\P{L}|[명번개살배째]|$)"}.get(primary, r"(?!\p{L})")
        self._pattern = regex.compile(
            f"{start}(?:(?P<word>{any_of(values)}){whole_word}|(?P<word>{any_of(stems)}){ending})", regex.IGNORECASE
        )

    def match(self, text: str, position: int) -> Word | None:
        match = self._pattern.match(text, position)
        return self._word(match) if match else None

    def find(self, text: str) -> Iterator[Word]:
        return filter(None, map(self._word, self._pattern.finditer(text)))

    def _word(self, match: regex.Match[str]) -> Word | None:
        value = self._values.get(match["word"].lower())
        is_exact = match.string[match.start("word") : match.end()].lower() in self._words
        return None if value is None else Word(*match.span(), str(value), is_exact)


@lru_cache(maxsize=512)
def _vocabulary(language: str, kind: str) -> _Vocabulary:
    values = {"scales": scale_words, "numbers": number_words, "months": month_names}[kind](language)
    ending = _NUMBER_ENDINGS.get(primary_language(language)) if kind == "numbers" else None
    return _Vocabulary(values, language, ending or r"\p{L}*")
