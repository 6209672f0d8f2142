"""Numbers, times of day, and names such as `getValue` or `B52`.

An engine translates better when it sees them, so they are checked afterwards, and hidden only if it damaged them.
"""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

import regex

from jethro.pair import Pair
from jethro_parser.document.offsets import Range
from jethro_parser.document.protected import MERIDIEM, UNSPACED_SCRIPTS

_LETTER = rf"[^\W\d{UNSPACED_SCRIPTS}]"
_NAME = r"(?: [A-Za-z]++\d | [a-z]++[A-Z] | [A-Z][a-z]++[A-Z][a-z] ) [A-Za-z\d]*+"
_GROUPS = r"(?: [1-9]\d{0,2} (?: [ '’\xa0\u202f] \d{3} (?!\d) )++ | \d++ )"
_FRACTION = r"""(?<![^\s(\["“„'$€£¥=<>≤≥±~+/−–-]) [.,]\d++"""
_CLOCK = r"(?P<hour> [01]?\d | 2[0-3] ) (?: [.:] (?P<minute>[0-5]\d) (?: :(?P<second>[0-5]\d) )? )?"
_HINT = re.compile(r"\d|[a-z][A-Z]")
_GROUP_MARK = re.compile(r"(?<=\d)(?<!\b0)[ '’\xa0\u202f.,](?=\d{3}(?!\d))")
_LEADING_MARK = re.compile(r"(?<!\d)(?=[.,])")
_AS_COMPARED = str.maketrans("−,:", "-..")
_DECIMAL_POINT = frozenset("bn cy en ga gu he hi ja kn ko ml mr ms mt my ne pa si sw ta te th tl ur zh".split())
_LAST_SPELT_OUT = 12  # "3rd" may become "dritte"

_TRANSLATED_TIME = re.compile(r"(\d\d?)(?:(?:[.:,]| ?h ?| Uhr )(\d\d)(?::(\d\d))?)?(?!\d|[.,]\d)")
_RANGE_TO_AFTERNOON = regex.compile(r"\s?(?:[-–]|to|and|or|till|until)\s?[\d.:]{1,5}\s?p\.?m\b", regex.IGNORECASE)
# What makes an hour of the twelve an afternoon's, if it follows closely.
_LATER_IN_THE_DAY = re.compile(
    r"\D{0,16}?(?:\bp\.? ?m\b|abend|mittag|nacht|soir|midi|tarde|noche|noite|sera|seara|pomeriggio|avond|middag)",
    re.IGNORECASE,
)


class _Literal(NamedTuple):
    match: regex.Match[str]
    value: str


def find_literals(prose: str, language: str) -> list[Range]:
    """`prose` has its protected spans blanked."""
    return [match.span() for match in _matches(prose, language)]


def find_damaged(prose: str, translation: str, pair: Pair) -> list[Range]:
    """The literals that the translation has lost, changed or repeated. Both texts have placeholders blanked."""
    literals = [_Literal(match, _value(match, pair.source)) for match in _matches(prose, pair.source)]
    if not literals:
        return []
    copies = {_spelling(match): value for match, value in literals}  # a copy keeps the source's separators
    returned = [
        _Literal(match, copies.get(_spelling(match)) or _value(match, pair.target))
        for match in _matches(translation, pair.target)
    ]
    # What the translation has more of than the source. Times are left out, since they are not compared by value.
    surplus = Counter(value for _, value in returned)
    surplus.subtract(value for match, value in literals if not match["meridiem"])

    times = []
    for match, value in literals:
        if match["meridiem"]:
            times.append((match, _take_time(match, returned, surplus)))
        elif surplus[value] < 0 and _RANGE_TO_AFTERNOON.match(prose, match.end()):  # the 8 of "8 to 10 pm"
            surplus[value] += bool(_take_time(match, returned, surplus))
    damaged = [match for match, taken in times if not taken or surplus[taken] > 0]
    has_new_number = any(match["number"] and surplus[value] > 0 for match, value in returned)
    for match, value in literals:
        may_be_spelt_out = match["ordinal"] and len(value) < 3 and value.isdecimal() and int(value) <= _LAST_SPELT_OUT
        if surplus[value] and not match["meridiem"] and (has_new_number or not may_be_spelt_out):
            damaged.append(match)
    return sorted(match.span() for match in damaged)


@cache
def _pattern(is_english: bool) -> regex.Pattern[str]:
    meridiem = MERIDIEM if is_english else rf"(?!\s?am\b) {MERIDIEM}"  # elsewhere "am" is a word
    return regex.compile(
        rf"""
        (?<!{_LETTER}|\d) (?P<name> {_NAME} ) (?!{_LETTER})
      | (?P<number> {_CLOCK} ) (?P<meridiem> {meridiem} )
      | (?P<number> (?: (?<![^\s(]) [-−] )? (?: {_GROUPS} | {_FRACTION} ) (?: [.,]\d++ )*+ )
        (?P<ordinal> (?:st|nd|rd|th|er|e|\.?[ºª]) \b )?
        """,
        regex.VERBOSE,
    )


def _matches(text: str, language: str) -> list[regex.Match[str]]:
    return list(_pattern(language == "en").finditer(text)) if _HINT.search(text) else []


def _spelling(literal: regex.Match[str]) -> str:
    return literal["name"] or literal["number"]


def _value(literal: regex.Match[str], language: str) -> str:
    """The same for 1,000.5 and 1 000,5. Only the language can tell whether 1.125 is over a thousand."""
    if literal["name"]:
        return literal["name"]
    number = _LEADING_MARK.sub("0", literal["number"])
    whole, mark, fraction = number.partition("." if language in _DECIMAL_POINT else ",")
    if not fraction.isdecimal():  # it has no decimal mark, or follows another convention
        whole, mark, fraction = number, "", ""
    return (_GROUP_MARK.sub("", whole) + mark + fraction).translate(_AS_COMPARED)


def _take_time(time: regex.Match[str], returned: list[_Literal], surplus: Counter[str]) -> str:
    """Take the numbers that give the same time out of `surplus`, and return the value of the first."""
    wanted = _TRANSLATED_TIME.fullmatch(time["number"])
    if not wanted:
        return ""
    hour, *rest = (int(part or 0) for part in wanted.groups())
    is_afternoon = "a" not in (time["meridiem"] or "").lower()
    of_the_day = hour if hour > 12 else hour % 12 + 12 * is_afternoon
    for match, value in returned:
        found = _TRANSLATED_TIME.match(match.string, match.start())
        if not found or surplus[value] <= 0 or [int(part or 0) for part in found.groups()[1:]] != rest:
            continue
        found_hour, says_later = int(found[1]), bool(_LATER_IN_THE_DAY.match(match.string, found.end()))
        if match["meridiem"]:
            is_same = found_hour == hour and ("a" not in match["meridiem"].lower()) == is_afternoon
        elif is_afternoon:
            is_same = found_hour == of_the_day or (found_hour == hour and says_later)
        else:
            is_same = found_hour % 24 == of_the_day
        if is_same:
            surplus.subtract(each.value for each in returned if found.start() <= each.match.start() < found.end())
            return value
    return ""
