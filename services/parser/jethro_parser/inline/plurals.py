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
    if len(others := samples["other"]) > 4:  # 2 to 4 are often spelt out, and 1 is not the usual case
        samples["other"] = sorted(others, key=lambda number: number < 5)
    return {form: samples[form] for form in FORMS if form in samples}
