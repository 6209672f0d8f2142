"""Reads the currency or the unit of measure beside a number."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import regex

from jethro.languages.numbers import LANGUAGES_KEPT
from jethro.languages.scripts import is_unspaced
from jethro.languages.tags import primary_language
from jethro.languages.units import CURRENCY, unit_names
from jethro.text import normalize

_GAP = re.compile(r"\.?[\s-]?(?:(?:de|di|of) |d['’]|[多余餘여])?\s?")
_SYMBOL_BEFORE = regex.compile(r"(?r)(?<!\p{LC})([A-Z]{0,3}\p{Sc}|[A-Z]{3}|%(?=\d))\s?-?")
_TOKEN = re.compile(r"[^\W\d_]+[23]?|\S")
_LIKE_A_WORD = re.compile(r"[a-z]?[aeiouy][a-z]{0,2}|[^\W\d_]|mil|[B-DF-Z][aeiouy]", re.ASCII)  # "in", "ha", "m"
_WORD_FOLLOWS = re.compile(r"[\s'’-]?\w")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")
_LAST_VOWEL = re.compile("(?<=....)[aeiouyаеиыья]$")
_BASE = re.compile(r"^\w+-(?:square-|cubic-|fluid-)?|-per-.*")
# In many languages these are named after other things: the French for pounds is also books, and for knots nodes.
_METAPHORS = frozenset(
    "length-foot length-inch length-yard mass-pound speed-knot temperature-celsius volume-barrel".split()
)
_LONGEST_NAME = 40  # characters
_MOST_TOKENS = 5
_LONGEST_ENDING = 3  # letters of an inflection
_SHORTEST_STEM = 4


class Unit(NamedTuple):
    start: int
    end: int
    meanings: frozenset[str]  # "pounds" is a currency or a mass
    is_symbol: bool
    is_doubtful: bool = False  # it may be another word, as the "in" of "2 in 5" is

    @property
    def kinds(self) -> set[str]:
        """Such as "currency" and "length"."""
        return {meaning.partition("-")[0] for meaning in self.meanings}

    @property
    def may_be_a_thing(self) -> bool:
        """Whether a right translation may have a word for it that is no unit."""
        return not self.is_symbol and (len(self.meanings) > 1 or not _METAPHORS.isdisjoint(self.meanings))


def read_unit(text: str, start: int, end: int, language: str) -> Unit | None:
    """The unit of the number from `start` to `end`."""
    names = _names(language)
    follows_word = text[max(start - 2, 0) : start].islower()
    if not follows_word and (before := _SYMBOL_BEFORE.match(text, max(start - 7, 0), start)):
        is_taken = text[: before.start()][-2:].rstrip()[-1:].isdigit()  # by the number before, as in "5 € 6 €"
        if not is_taken and (meanings := names.symbols.get(before[1]) or names.symbols.get(before[1][-1])):
            return Unit(*before.span(1), meanings, is_symbol=True)
    gap = _GAP.match(text, end)
    assert gap
    return names.read(text, gap.end())


def mentions(text: str, meanings: frozenset[str], language: str) -> bool:
    """Whether the text has a trace of the unit anywhere: in any form, in a compound, or as a part of another unit."""
    return bool(_names(language).traces(meanings).search(f"{text}\n{_fold(text)}"))


class _Names:
    """A language's names for units, in forms that can be looked up."""

    def __init__(self, language: str) -> None:
        names = unit_names(language)
        self._is_unspaced = is_unspaced(language) or primary_language(language) == "ko"
        self._inflects = primary_language(language) != "en"
        self.symbols = {_plain(symbol): meanings for symbol, meanings in names.symbols.items()}
        self._words: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        self._stems: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        for name, meanings in (*names.words.items(), *names.nouns.items()):
            self._words[_fold(name)] |= meanings
            if len(stem := _LAST_VOWEL.sub("", _fold(name))) >= _SHORTEST_STEM:
                self._stems[stem] |= meanings
        # The noun of only one currency may be an everyday word: "won", "real", "rand".
        self._sure = {*map(_fold, names.words), *(_fold(noun) for noun, codes in names.nouns.items() if len(codes) > 1)}
        self._starts = {_start(name[:_SHORTEST_STEM]) for name in (*self._words, *self.symbols)}
        self.traces = lru_cache(maxsize=256)(self._traces)

    def read(self, text: str, start: int) -> Unit | None:
        """The longest name that starts here."""
        ahead = text[start : start + _LONGEST_NAME]
        if not self._is_unspaced and _start(ahead[:_SHORTEST_STEM]) not in self._starts:
            return None
        if self._is_unspaced and not ahead[:1].isascii():
            ends = list(range(1, min(len(ahead), 12) + 1))
        else:
            ends = [token.end() for token in _TOKEN.finditer(ahead)][:_MOST_TOKENS]
            if self._is_unspaced:  # "km" may touch the next word
                ends = sorted({*ends, *(end for end in range(1, len(ahead[:5])) if not ahead[end].isascii())})
        for end in reversed(ends):
            name = ahead[:end]
            folded = _fold(name)
            if meanings := self._words.get(folded):
                is_doubtful = folded not in self._sure or end == 1 or ahead.startswith(" cent", end)
                return Unit(start, start + end, meanings, is_symbol=False, is_doubtful=is_doubtful)
            if (meanings := self.symbols.get(_plain(name))) and not (name == "°" and ahead[1:2].isalpha()):
                is_word = _LIKE_A_WORD.fullmatch(name) and (end == 1 or _WORD_FOLLOWS.match(ahead, end))
                return Unit(start, start + end, meanings, is_symbol=True, is_doubtful=bool(is_word))
        if self._inflects and ends:
            word = _fold(ahead[: ends[0]])
            for length in range(len(word), len(word) - _LONGEST_ENDING - 1, -1):
                if length > 0 and (meanings := self._stems.get(word[:length])):
                    return Unit(start, start + ends[0], meanings, is_symbol=False, is_doubtful=True)
        return None

    def _traces(self, meanings: frozenset[str]) -> re.Pattern[str]:
        bases = {_BASE.sub("", meaning) for meaning in meanings}
        related = [
            (name, table is self.symbols)
            for table in (self.symbols, self._words)
            for name, units in table.items()
            if any(_BASE.sub("", unit) in bases for unit in units)
        ]
        return re.compile("|".join(sorted({self._trace(*each) for each in related})) or "(?!)")

    def _trace(self, name: str, is_symbol: bool) -> str:
        if is_symbol and name[-1].isalpha():
            before = r"\d\s?" if _LIKE_A_WORD.fullmatch(name) else "(?<![A-Za-z])"
            return rf"{before}{re.escape(name)}(?![A-Za-z])"
        stem = _LAST_VOWEL.sub("", name)
        if self._is_unspaced or is_symbol or len(stem) > _SHORTEST_STEM:
            return re.escape(stem).replace(r"\ ", ".?")
        return rf"\b{re.escape(stem)}\w{{0,{_LONGEST_ENDING}}}\b"


@lru_cache(maxsize=LANGUAGES_KEPT)
def _names(language: str) -> _Names:
    return _Names(language)


def is_currency(unit: Unit) -> bool:
    return all(meaning.startswith(CURRENCY) for meaning in unit.meanings)


@lru_cache(maxsize=4096)
def _start(text: str) -> str:
    """Enough of the first word to tell that most words are no unit."""
    first = _TOKEN.match(_fold(text.replace("º", "°")))
    return first[0].rstrip("23") if first else ""


def _plain(symbol: str) -> str:
    """Without the differences between m² and m2, ％ and %, or one space and another."""
    return symbol if symbol.isascii() else normalize("NFKC", symbol.replace("º", "°")).replace("° ", "°")


def _fold(name: str) -> str:
    """Without case, accents or hyphens."""
    plain = name if name.isascii() else _ACCENTS.sub("", normalize("NFKD", name))
    return normalize("NFC", plain).casefold().replace("-", " ")
