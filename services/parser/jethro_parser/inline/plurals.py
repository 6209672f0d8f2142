"""The plural forms of each language, from CLDR, with numbers that take them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache

from jethro.languages.tags import subtags

Number = int | Decimal

FORMS = "zero", "one", "two", "few", "many", "other"
# In the order of preference. A model spells a small ordinal out, so those start higher. 0 reads like "no".
_CARDINALS = 1, 2, 3, 4, *range(15, 125), *range(5, 15), 0, 1_000_000, Decimal("1.5")
_ORDINALS = *range(24, 125), *range(1, 24), 800, 0


@lru_cache(maxsize=256)
def plural_rule(language: str, is_ordinal: bool) -> Callable[[Number], str]:
    """The function that gives a number's form. A language that CLDR lacks has only `other`."""
    from babel import Locale, localedata

    primary, _, region = subtags(language)
    locale = Locale.parse(next(filter(localedata.exists, (f"{primary}_{region}", primary)), "root"))
    return locale.ordinal_form if is_ordinal else locale.plural_form


@lru_cache(maxsize=256)
def plural_samples(language: str, is_ordinal: bool) -> Mapping[str, Sequence[Number]]:
    """Each of the language's forms in CLDR's order, with some numbers that take it, the best to show a model first."""
    rule, samples = plural_rule(language, is_ordinal), defaultdict(list)
    for number in _ORDINALS if is_ordinal else _CARDINALS:
        samples[rule(number)].append(number)
    samples["other"] = _usual_first(samples["other"])
    return {form: samples[form] for form in FORMS if form in samples}


def samples_by_form(rule: Callable[[int], int], forms: range) -> Mapping[int, Sequence[Number]]:
    """The same for a rule of gettext's, which numbers its forms. Raises `KeyError` if it gives one that is not listed.

    A form that no whole number takes is for fractions.
    """
    samples: dict[int, list[Number]] = {form: [] for form in forms}
    for number in _CARDINALS:
        if isinstance(number, int):
            samples[rule(number)].append(number)
    samples[forms[-1]] = _usual_first(samples[forms[-1]])
    return {form: numbers or _CARDINALS[-1:] for form, numbers in samples.items()}


def _usual_first(numbers: list[Number]) -> list[Number]:
    """The order for a language's general form: 2 to 4 are often spelt out, and 1 is not the usual case."""
    return sorted(numbers, key=lambda number: number < 5) if len(numbers) > 4 else numbers
