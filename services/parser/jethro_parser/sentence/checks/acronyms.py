"""Checks time zones and acronyms.

A time zone and a file format are codes, which are the same everywhere. Any other acronym may have a local form, and no
list has them all. The same letters in another order are one, as UE is of EU. Other letters are one if the engine does
not just copy the acronym when it is given it alone: it knows that UN is ONU, whereas a slip comes from the context.
"""

import mimetypes
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import regex

from jethro.languages.units import local_zone_names
from jethro.pair import Pair
from jethro_parser.sentence.placeholders import Span

_ACRONYM = regex.compile(
    r"(?<![\p{LC}\d])\p{Lu}{2,5}+(?=s?(?![\p{LC}\d]|\s?\$))"
)  # the US of US$ is a part of a symbol
_TWO_CAPITALS = re.compile("[A-ZА-Я][A-ZА-Я]")  # quick to look for
_ZONE = re.compile(r"[A-Z]{1,3}T|[MOW]ES?Z|MSK")
_TIME_BEFORE = re.compile(r"(?i)(?:\d\s?(?:[ap]\.?\s?m\.?|h|Uhr|o'clock)?|noon|midnight),?\s\(?$")
_SHORTEST_FORMAT = 3
_MOST_ASKED = 8  # each costs a request


class Swap(NamedTuple):
    """The acronyms that a translation lacks, and those that it has in their place."""

    lost: list[Span]
    new: list[str]

    def damaged(self, translations: Sequence[str]) -> list[Span]:
        """Those that the engine has no local form for, given its `translations` of each of the lost alone."""
        alone = [each.strip(" .").upper() for each in translations]
        if all(any(new in each for each in alone) for new in self.new):  # so the others were spelt out
            return []
        return [span for span, each in zip(self.lost, alone, strict=True) if each == span.translation]


def find_damaged_codes(prose: str, translation: str, pair: Pair) -> Iterator[Span]:
    for acronym in _lost(prose, translation):
        name = acronym[0]
        local_names = local_zone_names(name, *pair) if _is_zone(acronym) else ()
        if _is_code(acronym) and not any(local in translation for local in local_names):
            yield Span(*acronym.span(), name)


def find_swap(prose: str, translation: str) -> Swap | None:
    lost = [Span(*each.span(), each[0]) for each in _lost(prose, translation) if not _is_code(each)]
    new = [each[0] for each in _lost(translation, prose)] if lost else []
    same = {_letters(span.translation) for span in lost} & {*map(_letters, new)}
    lost = [span for span in lost if _letters(span.translation) not in same]
    new = [name for name in new if _letters(name) not in same]
    lost = [span for span in lost if _letters(span.translation) & _letters("".join(new))]  # a slip keeps some
    return Swap(lost[:_MOST_ASKED], new) if lost and new else None


def _letters(acronym: str) -> frozenset[str]:
    return frozenset(acronym)


def _is_code(acronym: regex.Match[str]) -> bool:
    return _is_zone(acronym) or acronym[0] in _file_formats()


def _is_zone(acronym: regex.Match[str]) -> bool:
    before = acronym.string[max(acronym.start() - 12, 0) : acronym.start()]
    return acronym[0] in ("GMT", "UTC") or bool(_ZONE.fullmatch(acronym[0]) and _TIME_BEFORE.search(before))


def _lost(text: str, other: str) -> list[regex.Match[str]]:
    """In a sentence that is all capitals, nothing shows an acronym. "U.S." is "US", and so is the start of "USA"."""
    if not _TWO_CAPITALS.search(text):
        return []
    missing = [acronym for acronym in _ACRONYM.finditer(text) if acronym[0] not in other]
    if not missing or (text.isupper() and " " in text.strip()):
        return []
    undotted = other.replace(".", "")
    return [each for each in missing if each[0] not in undotted and (len(each[0]) < 4 or each[0].title() not in other)]


@cache
def _file_formats() -> frozenset[str]:
    """From Python's own table and not the system's, so that every parser decides alike."""
    endings = (ending[1:] for table in mimetypes.MimeTypes().types_map for ending in table)
    return frozenset(ending.upper() for ending in endings if len(ending) >= _SHORTEST_FORMAT)
