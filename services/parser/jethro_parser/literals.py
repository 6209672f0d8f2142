"""Numbers, and names such as `getValue` or `B52`.

An engine translates better when it sees them, so they are checked afterwards, and hidden only if it damaged them.
"""

import re
from collections import Counter

import regex

from jethro_parser.offsets import Range
from jethro_parser.protected import UNSPACED_SCRIPTS

_LETTER = rf"[^\W\d{UNSPACED_SCRIPTS}]"
_GROUPS = r"(?: [1-9]\d{0,2} (?: [ '’\xa0\u202f] \d{3} (?!\d) )++ | \d++ )"
_LITERAL = regex.compile(
    rf"""
    (?<!{_LETTER}|\d) (?P<name> (?: [A-Za-z]++\d | [a-z]++[A-Z] | [A-Z][a-z]++[A-Z][a-z] ) [A-Za-z\d]*+ ) (?!{_LETTER})
  | (?P<number> (?: (?<![^\s(]) [-−] )? {_GROUPS} (?: [.,]\d++ )*+ )
    (?P<ordinal> (?:st|nd|rd|th|er|e|\.?[ºª]) \b )? (?= (?P<afternoon> \s? [pP]\.?[mM]\b )? )
    """,
    regex.VERBOSE,
)
_HINT = re.compile(r"\d|[a-z][A-Z]")
_GROUP_MARK = re.compile(r"(?<=\d)(?<!\b0)[ '’\xa0\u202f.,](?=\d{3}(?!\d))")
_AS_COMPARED = str.maketrans("−,", "-.")
_LAST_SPELT_OUT = 12  # "3rd" may become "dritte"


def find_literals(prose: str) -> list[Range]:
    """`prose` has its protected spans blanked."""
    return [match.span() for match in _matches(prose)]


def find_damaged(prose: str, translation: str) -> list[Range]:
    """The literals that the translation has lost, changed or repeated. Both texts have placeholders blanked."""
    literals = _matches(prose)
    if not literals:
        return []
    sent, returned = Counter(map(_value, literals)), Counter(map(_value, _matches(translation)))
    return [match.span() for match in literals if not _is_kept(match, sent[_value(match)], returned)]


def _matches(text: str) -> list[regex.Match[str]]:
    return list(_LITERAL.finditer(text)) if _HINT.search(text) else []


def _value(literal: regex.Match[str]) -> str:
    """The same for 1,000.5 and 1 000,5."""
    return literal["name"] or _GROUP_MARK.sub("", literal["number"]).translate(_AS_COMPARED)


def _is_kept(literal: regex.Match[str], count: int, returned: Counter[str]) -> bool:
    value = _value(literal)
    if returned[value] == count:
        return True
    if returned[value] > count or len(value) > 2 or not value.isdecimal() or int(value) > _LAST_SPELT_OUT:
        return False
    return bool(literal["ordinal"] or (literal["afternoon"] and returned[str(int(value) + 12)]))
