"""Finds literals: numbers, times of day, and names such as `getValue` or `B52`. `checks/` compares them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import regex

from jethro.languages.numbers import decimal_mark, plain_digits
from jethro.languages.scripts import UNSPACED
from jethro.languages.tags import primary_language
from jethro_parser.document.protected import MERIDIEM
from jethro_parser.sentence.literals.quantities import canonical, read_scale

_HINT = re.compile(
    r"[\dA-Z](?<![^a-z][A-Z])(?<!^[A-Z])"
)  # a digit or an inner capital, in a form that is quick to find
_NAME = r"(?: [A-Za-z]++\d | [a-z]++[A-Z] | [A-Z][a-z]++[A-Z][a-z] ) [A-Za-z\d]*+"
_DOTTED_DATE = r"(?<![\d.]) (?: [0-3]?\d \. [01]?\d \. [12]\d{3} | [12]\d{3} \. [01]?\d \. [0-3]?\d ) (?!\.?\d)"
_HOUR = r"(?P<hour> [01]?\d | 2[0-4] )"
_MINUTE = r"(?P<minute> [0-5]\d )"
_GROUPS = r"(?: [1-9]\d{0,2} (?: [ '’\xa0\u2009\u202f] \d{3} (?!\d) )++ | \d++ )"
_FRACTION = r"""(?<![^\s(\["“„'$€£¥=<>≤≥±~+/–-]) [.,]\d++"""
# Chinese, Japanese and Korean name the half of the day before the hour.
_MORNING = "上午|早上|早晨|清晨|凌晨|午前|오전|아침|새벽"
_AFTERNOON = "下午|傍晚|午後|夕方|오후|저녁"
_CLOCK_WORD = r"(?: \s? (?: h | Uhr | uur | hod | horas? | óra | órakor | น ) (?!\p{L}) )"

_GROUP_MARK = re.compile(r"(?<=\d)(?<!\b0)[ '’\xa0\u2009\u202f.,](?=\d{3}(?!\d))")
_LEADING_MARK = re.compile(r"(?<!\d)(?=[.,])")
_LIKE_A_CLOCK = re.compile(r"([01]?\d|2[0-4])(?:[.,]([0-5]\d))?")
_MONTH_AFTER = re.compile(r"\s?[月월]|[/.-] ?\d")
_MONTH_BEFORE = re.compile(r"(?:háng |\d[/-]|\d\. )$")
_MINUS_BEFORE = re.compile(r"(?:零下|氷点下|マイナス|영하|minus|moins|menos|минус) ?$")
# A minus that the number does not start with: "-$45", "$-45", and the en dash of "–5 °C".
_SIGN_BEFORE = regex.compile(
    r"(?r) (?<![^\s(:]) (?<![\d%]\s) (?: (?: - | (?P<dash>–) ) (?: [A-Z]{0,3}\p{Sc}\s? ) | (?P<dash>–) ) | \p{Sc}-",
    regex.VERBOSE,
)
_ERAS = {
    "明治": 1867,
    "大正": 1911,
    "昭和": 1925,
    "平成": 1988,
    "令和": 2018,
    "民國": 1911,
    "民国": 1911,
}  # their year 0
_DECADE = re.compile(r"['’]?s\b|-?er|\s?(?:年代|년대)")
_SHORT_YEAR_BEFORE = re.compile(r"\b((?:19|20))\d\d[-–/]$")
_CENTURY_BEFORE = re.compile(r"(\d\d)\s?世[纪紀]\s?$")
_BUDDHIST_YEARS, _BUDDHIST_ERA = range(2300, 2700), 543


class Kind(Enum):
    NAME = auto()
    NUMBER = auto()
    ORDINAL = auto()
    MONTH = auto()  # a number that may be one, by what is around it
    TIME = auto()


class Clock(NamedTuple):
    hour: int  # as written
    minute: int = 0
    second: int = 0
    is_afternoon: bool | None = None  # if the literal itself says, as "3 pm" does


class Literal(NamedTuple):
    start: int
    end: int
    kind: Kind
    spelling: str  # without its scale or its half of the day, and in ASCII
    values: tuple[str, ...] = ()  # what it may mean, likeliest first
    clock: Clock | None = None  # the time that it is or could be
    power: int = 0  # of ten, if it ends in a word such as "million"


def find_literals(prose: str, language: str) -> list[Literal]:
    """`prose` has its protected spans blanked."""
    if not _HINT.search(prose):
        return []
    text, position = plain_digits(prose), 0
    pattern = _pattern(primary_language(language) == "en")
    literals: list[Literal] = []
    while match := _search(pattern, text, position):
        if match["name"]:
            literals.append(Literal(*match.span(), Kind.NAME, match[0], (match[0],)))
        elif match["date"]:
            literals += split_literal(Literal(*match.span(), Kind.MONTH, match[0]))
        elif match["hour"]:
            literals.append(_time(match))
        else:
            literals.append(_number(match, language))
        position = literals[-1].end
    return literals


def split_literal(whole: Literal) -> list[Literal]:
    """Each number of a date or a time by itself. They all keep the place of the whole."""
    kind = Kind.MONTH if whole.kind is Kind.MONTH else Kind.NUMBER
    return [Literal(*whole[:2], kind, part, (canonical(part),)) for part in re.findall(r"\d+", whole.spelling)]


def _search(pattern: regex.Pattern[str], text: str, position: int) -> regex.Match[str] | None:
    """The pattern is slow, so it starts at the word before the next digit or inner capital."""
    hint = _HINT.search(text, position)
    if not hint:
        return None
    space = text.rfind(" ", position, max(hint.start() - 1, 0))
    return pattern.search(text, max(space, position))


@cache
def _pattern(is_english: bool) -> regex.Pattern[str]:
    meridiem = MERIDIEM if is_english else rf"(?!\s?am\b) {MERIDIEM}"  # elsewhere "am" is a word
    meridiem = f"(?P<meridiem> {meridiem} )"
    return regex.compile(
        rf"""
        (?<![\p{{LC}}\d_]) (?P<name> {_NAME} ) (?![\p{{LC}}_])
      | (?P<date> {_DOTTED_DATE} )
      | (?: (?: {_MORNING} | (?P<afternoon> {_AFTERNOON} ) ) (?P<half> \s? ) )? (?<!\d)
        (?P<clock>
            (?P<hour> \d\d? ) : (?P<minute> \d\d ) (?: : (?P<second> \d\d ) )?+ (?!\d)
          | {_HOUR} \s? [時时点點시] (?![間간])
            (?: \s? (?P<minute> [0-5]?\d ) \s? [分분] | \s? (?P<half_past> [半반] ) | {_MINUTE} (?!\d) )?
          | {_HOUR} \s? (?: h | Uhr ) \s? {_MINUTE} (?! \d | [.,]\d )
          | {_HOUR} (?: \. {_MINUTE} )? (?= {meridiem} | {_CLOCK_WORD} )
          | (?<= \b[Kk]lo?\.?[ ] ) {_HOUR} \. {_MINUTE} (?!\d)
        ) {meridiem}?
      | (?P<number> (?: (?<![^\s({UNSPACED}]) - )? (?: {_GROUPS} | {_FRACTION} ) (?: [.,]\d++ )*+ )
        (?P<ordinal> (?:st|nd|rd|th|er|e|\.?[ºª]) \b )?
        """,
        regex.VERBOSE,
    )


def _time(match: regex.Match[str]) -> Literal:
    is_afternoon = None
    if match["meridiem"]:
        is_afternoon = "p" in match["meridiem"].lower()
    elif match["half"] is not None:
        is_afternoon = bool(match["afternoon"])
    minute = 30 if match["half_past"] else int(match["minute"] or 0)
    clock = Clock(int(match["hour"]), minute, int(match["second"] or 0), is_afternoon)
    start, end = match.span()
    # "3点" is also three points, and "2.30 h" a length of time.
    values: tuple[str, ...] = ()
    if is_afternoon is None and not (match["minute"] or match["half_past"]):
        values, end = (canonical(match["hour"]),), match.end("hour")
    elif is_afternoon is None and "." in match["clock"]:
        values = (match["clock"],)
    return Literal(start, end, Kind.TIME, match["clock"], values, clock)


def _number(match: regex.Match[str], language: str) -> Literal:
    text, (start, end), spelling = match.string, match.span(), match["number"]
    if spelling[0] != "-" and _follows_minus(text, start):
        spelling = f"-{spelling}"
    value = canonical(_digits(spelling, language))
    if match["ordinal"]:
        return Literal(start, end, Kind.ORDINAL, spelling, (value,))
    values: tuple[str, ...]
    if value.count(".") < 2 and (scaled := read_scale(text, start, end, Decimal(value), language)):
        values = (scaled.value, value) if scaled.is_doubtful else (scaled.value,)
        return Literal(
            start, end if scaled.is_doubtful else scaled.end, Kind.NUMBER, spelling, values, None, scaled.power
        )

    before = text[max(start - 8, 0) : start]
    is_month = len(spelling) < 3 and (_MONTH_AFTER.match(text, end) or _MONTH_BEFORE.search(before))
    time = _LIKE_A_CLOCK.fullmatch(spelling)
    clock = Clock(int(time[1]), int(time[2] or 0)) if time else None
    values = (value, *_other_values(value, before, text[end : end + 4], language))
    return Literal(start, end, Kind.MONTH if is_month else Kind.NUMBER, spelling, values, clock)


def _follows_minus(text: str, start: int) -> bool:
    sign = _SIGN_BEFORE.match(text, max(start - 8, 0), start)
    return bool(sign and (not sign["dash"] or text.count("–") == 1))  # two dashes may be around an aside


def _digits(spelling: str, language: str) -> str:
    """The same for 1,000.5 and 1 000,5. Only the language can tell whether 1.125 is over a thousand."""
    if spelling.isdecimal():
        return spelling
    number = _LEADING_MARK.sub("0", spelling)
    whole, mark, fraction = number.partition(decimal_mark(language))
    if not fraction.isdecimal():  # it has no decimal mark, or follows another convention
        whole, mark, fraction = number, "", ""
    if re.fullmatch(r"\d\d?(?:,\d\d)+,\d{3}", whole):  # as in India
        whole = whole.replace(",", "")
    digits = _GROUP_MARK.sub("", whole)
    if any(0 < digits.count(each) < whole.count(each) for each in ".,"):  # 1,234,5 uses one mark in two ways
        digits = whole
    return (digits + mark + fraction).replace(",", ".")


def _other_values(value: str, before: str, after: str, language: str) -> Iterator[str]:
    """What else a number means in its place: "minus 5" is -5, and the 19 of "2018-19" is 2019."""
    if _MINUS_BEFORE.search(before):
        yield f"-{value}"
    if value[0] == "-" and before[-1:].isalpha():  # without spaces, a dash looks like a minus
        yield value[1:]
    if value.isdecimal() and len(value) < 4 and (era := _ERAS.get(before.rstrip()[-2:])):
        yield str(era + int(value))
    if after.startswith(("割", "成")) and len(value) == 1:  # tenths
        yield f"{value}0"
    if len(value) == 4 and value.isdecimal():
        if value[3] == "0" and _DECADE.match(after):
            yield value[2:]
        if primary_language(language) in ("km", "lo", "th") and int(value) in _BUDDHIST_YEARS:
            yield str(int(value) - _BUDDHIST_ERA)
    elif len(value) < 3 and value.isdecimal():
        if year := _SHORT_YEAR_BEFORE.search(before):
            yield year[1] + value.zfill(2)
        if century := _CENTURY_BEFORE.search(before):
            yield f"{int(century[1]) - 1}{value}"
