"""What each language calls currencies, units of measure and time zones.

The names are CLDR's, through Babel. A unit is known by CLDR's name for it, such as `length-foot`, and a currency by
`currency-` and its ISO code. Each table is made when a language first needs it, and then kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from jethro.languages.numbers import LANGUAGES_KEPT, locale_of
from jethro.languages.scripts import is_unspaced
from jethro.languages.tags import primary_language
from jethro.languages.words import word_edges

CURRENCY = "currency-"

# CLDR has many more, whose names are mostly used for other things: "3 points", "2 chains", "5 drops".
_MEASURES = {
    "area": "square-meter square-kilometer square-centimeter square-foot square-mile square-yard hectare acre",
    "concentr": "percent permille",
    "digital": "byte kilobyte megabyte gigabyte terabyte kilobit megabit gigabit",
    "duration": "millisecond second minute hour day week month year",
    "energy": "kilocalorie kilojoule kilowatt-hour",
    "frequency": "hertz kilohertz megahertz gigahertz",
    "length": "meter kilometer centimeter millimeter nanometer mile yard foot inch",
    "mass": "gram kilogram milligram microgram tonne ton pound ounce",
    "power": "watt kilowatt megawatt gigawatt horsepower",
    "speed": "kilometer-per-hour mile-per-hour meter-per-second knot",
    "temperature": "celsius fahrenheit",
    "volume": "liter milliliter centiliter cubic-meter cubic-foot gallon pint fluid-ounce tablespoon teaspoon barrel",
}
_SAME_AS = {"mass-ton": "mass-tonne", "angle-degree": "temperature-celsius"}  # as people use their names
# The word by which people know "degrees Fahrenheit" and "metric tons".
_SHORTENED = {
    "temperature-fahrenheit": re.compile(r"\b[FФ]\w{7,}"),
    "mass-tonne": re.compile(r"\b[tтT][oоu]\w+"),
}
# These are also known by one word of their names, as "francs" is. The most traded come first.
_COMMON_CURRENCIES = (
    "USD EUR JPY GBP CNY AUD CAD CHF HKD SGD SEK KRW NOK NZD INR MXN TWD ZAR BRL DKK PLN THB ILS IDR CZK AED TRY HUF "
    "CLP SAR PHP MYR COP RUB RON UAH ARS EGP PKR NGN VND XOF"
).split()
_OTHER_SPELLING = {"en": "en-GB", "fr": "fr-CA", "pt": "pt-PT"}  # metres, milles, quilómetros
_ZONE_LOCALES = "en", "en-GB"  # each has short names only for its own part of the world
# In use, but not in CLDR.
_MORE_NAMES = {
    "ar": {"في المئة": "concentr-percent", "في المائة": "concentr-percent", "بالمئة": "concentr-percent"},
    "de": {"qm": "area-square-meter", "Kilo": "mass-kilogram", "Stundenkilometer": "speed-kilometer-per-hour"},
    "en": {"lbs": "mass-pound", "kilos": "mass-kilogram", "kph": "speed-kilometer-per-hour"}
    | {"bucks": "currency-USD", "quid": "currency-GBP", "RMB": "currency-CNY", "Czech crowns": "currency-CZK"},
    "es": {"kilos": "mass-kilogram"},
    "fr": {"kilos": "mass-kilogram", "pourcent": "concentr-percent", "p. 100": "concentr-percent"},
    "ja": {"割": "concentr-percent", "度": "temperature-celsius"},
    "ko": {"엔": "currency-JPY", "위안": "currency-CNY", "퍼센트": "concentr-percent"},
    "pt": {"quilos": "mass-kilogram"},
    "zh": {"元": "currency-CNY", "成": "concentr-percent", "百分之": "concentr-percent", "千米": "length-kilometer"}
    | {"兆": "digital-megabit"},
}
_NOT_THE_NAME = re.compile(r"^\s*\{0\}\s*(?:de )?|(?<!\s)\s*\{0\}\s*$|[\u200e\u200f]|(?<!\s)\s*\(.{0,200}\)")
_WORD_BREAK = re.compile(r"[\s・-]+")


class Names(NamedTuple):
    """Spellings, each with the units that it may mean."""

    words: Mapping[str, frozenset[str]]  # "feet", "US dollars"
    symbols: Mapping[str, frozenset[str]]  # "ft", "$", "USD"
    nouns: Mapping[str, frozenset[str]]  # "dollars", and "won" and "real", which are other words too


@lru_cache(maxsize=LANGUAGES_KEPT)
def unit_names(language: str) -> Names:
    primary = primary_language(language)
    words: defaultdict[str, set[str]] = defaultdict(set)
    symbols: defaultdict[str, set[str]] = defaultdict(set)
    nouns: defaultdict[str, set[str]] = defaultdict(set)
    for unit, _, name in _measure_names("und"):
        symbols[name].add(unit)
    international = set(symbols)
    for tag in filter(None, (language, _OTHER_SPELLING.get(primary))):
        for unit, length, name in _measure_names(tag):
            (words if length == "long" and name not in international else symbols)[name].add(unit)
            if length == "long" and (short := _SHORTENED.get(unit)) and (word := short.search(name)):
                words[word[0]].add(unit)
    for name, unit in _MORE_NAMES.get(primary, {}).items():
        words[name].add(unit)
    for code in _COMMON_CURRENCIES:
        for name in _currency_names(code, language):
            words[name].add(CURRENCY + code)
            if noun := _noun(name, language):
                nouns[noun].add(CURRENCY + code)
    for symbol, code in _currency_symbols(language):
        symbols[symbol].add(CURRENCY + code)
    return Names(*({name: frozenset(units) for name, units in each.items()} for each in (words, symbols, nouns)))


def unit_name(units: frozenset[str], count: Decimal, language: str) -> str:
    """The name that follows `count`. Of several currencies it is the noun that they share, such as "dollars"."""
    locale = locale_of(language)
    measures = sorted(unit for unit in units if not unit.startswith(CURRENCY))
    if measures:
        forms = _data(language)["unit_patterns"][measures[0]]
        forms = forms.get("long") or forms["short"]
        patterns = forms.get(locale.plural_form(count), ""), forms.get("other", "")
        return _NOT_THE_NAME.sub("", next((each for each in patterns if "{0}" in each), ""))
    from babel.numbers import get_currency_name

    codes = sorted(unit.removeprefix(CURRENCY) for unit in units)
    code = next((code for code in _COMMON_CURRENCIES if code in codes), codes[0])
    name = _NOT_THE_NAME.sub("", get_currency_name(code, count, locale))
    return (len(codes) > 1 and _noun(name, language)) or name


def with_currency(number: str, symbol: str, language: str) -> str:
    """A number and a currency's symbol, in the language's order: "£3.50" or "3,50 £"."""
    pattern = locale_of(language).currency_formats["standard"].pattern.partition(";")[0]
    if pattern.index("¤") > pattern.index("0"):
        return f"{number}\xa0{symbol}"
    sign, space = "-" * number.startswith("-"), "\xa0" * ("¤\xa0" in pattern or symbol[-1].isalpha())
    return sign + symbol + space + number.removeprefix("-")


def local_zone_names(abbreviation: str, source: str, target: str) -> set[str]:
    """The target's short names for a time zone: German has MEZ for CET."""
    zones = {
        (zone, season)
        for language in (source, *_ZONE_LOCALES)
        for zone, season, name in _zone_names(language)
        if name == abbreviation
    }
    languages = filter(None, (target, _OTHER_SPELLING.get(primary_language(target))))
    return {name for language in languages for zone, season, name in _zone_names(language) if (zone, season) in zones}


def _data(language: str) -> Mapping[str, Any]:
    """CLDR's tables. Babel has no public way to list a unit's patterns, or a currency's plurals."""
    return locale_of(language)._data


@lru_cache(maxsize=LANGUAGES_KEPT)
def _zone_names(language: str) -> list[tuple[str, str, str]]:
    zones = _data(language)["meta_zones"].items()
    return [(zone, season, name) for zone, names in zones for season, name in names.get("short", {}).items()]


def _measure_names(language: str) -> Iterator[tuple[str, str, str]]:
    """Each unit, with "long" or "short" and a name of that length. Narrow names, such as `5"`, are too ambiguous."""
    patterns = _data(language)["unit_patterns"]
    for unit in (*(f"{kind}-{name}" for kind, names in _MEASURES.items() for name in names.split()), "angle-degree"):
        for length in ("long", "short"):
            for form, pattern in patterns[unit].get(length, {}).items():
                if form != "per" and "{0}" in pattern and "{0}" not in (name := _NOT_THE_NAME.sub("", pattern)):
                    yield _SAME_AS.get(unit, unit), length, name


def _currency_names(code: str, language: str) -> set[str]:
    data = _data(language)
    names = data["currency_names"].get(code), *data["currency_names_plural"].get(code, {}).values()
    return {_NOT_THE_NAME.sub("", name) for name in names if name}


def _currency_symbols(language: str) -> Iterator[tuple[str, str]]:
    """Symbols and ISO codes, each with a currency that it stands for. A bare $ stands for all that have it."""
    from icu4py.messageformat import MessageFormat

    for tag in language, "und":
        for code, symbol in _data(tag)["currency_symbols"].items():
            if code in _COMMON_CURRENCIES or not symbol.isalpha():
                yield symbol.strip("\u200e\u200f"), code
    for code in _COMMON_CURRENCIES:
        yield code, code
        narrow = MessageFormat(f"{{n,number,::currency/{code} unit-width-narrow precision-integer}}", "en")
        if not (symbol := narrow.format({"n": 1}).strip("1\xa0")).isalpha():
            yield symbol, code


def _noun(name: str, language: str) -> str:
    """The word of a currency's name that says what it is and not whose, if that can be told."""
    words, shared = _words(name, language), _shared_words(language)
    if noun := next((word for word in words if word.lower() in shared), ""):
        return noun
    if is_unspaced(language):
        return ""
    dollar = _words(min(_currency_names("CAD", language), default="CAD"), language)
    if dollar[0].lower() in shared:  # the noun comes first, but for a word such as "new"
        return words[0] if len(words) < 3 else ""
    return "" if words[-1].isupper() else words[-1]


@lru_cache(maxsize=LANGUAGES_KEPT)
def _shared_words(language: str) -> frozenset[str]:
    """Those that several currencies have, and one of them with only its country beside it."""
    codes: defaultdict[str, set[str]] = defaultdict(set)
    in_short_names: set[str] = set()
    for code in _COMMON_CURRENCIES:
        for name in _currency_names(code, language):
            words = _words(name.lower(), language)
            in_short_names.update(words if len(words) < 3 else ())
            for word in words:
                codes[word].add(code)
    return frozenset(word for word in in_short_names if len(codes[word]) > 1)


def _words(name: str, language: str) -> list[str]:
    if is_unspaced(language):
        edges = word_edges(name)
        name = "".join(" " * (offset in edges) + character for offset, character in enumerate(name))
    return list(filter(None, _WORD_BREAK.split(name)))
