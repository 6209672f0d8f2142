"""Makes the target language's plural forms from the source's.

Each is made from the source's form for a number that takes it, and the engine is shown that number. So Polish `few`
comes from "2 files", and `many` from "15 files".
"""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import takewhile
from operator import eq
from typing import NamedTuple, TypeVar

from jethro.languages.numbers import format_number
from jethro.pair import Pair
from jethro_parser.document.marks import Kind
from jethro_parser.formats.catalogs.entries import Count, Form
from jethro_parser.formats.catalogs.variables import VARIABLE
from jethro_parser.inline.plurals import Number, plural_rule, plural_samples

_Key = TypeVar("_Key")

_NAMED_AS_COUNT = re.compile(r"(?i:(?<![a-z])(?:count|cnt|n|num|number|amount|quantity)(?![a-z]))|Count|^%n$")
_INTEGER = re.compile(r"%(?:[^{%]*[diu]|<PRI[diu]\w+>)")
_BEFORE_WORD = re.compile(r"[ \xa0]?[^\W\d_]")
_NAME = re.compile(r"[A-Za-z_]\w*")
_NUMBER = re.compile(r"\d+")
_ONE = re.compile(r"(?<![^\s>(])(?<![Tt]his |[Tt]hat )(?:(?P<numeral>1|[Oo]ne)|[Aa]n?)(?=[\s<])")
_START_OF_NEXT_WORD = re.compile(r"(?:<[^<>]{0,80}+>|\W){0,8}+(\w{0,2})")


class _Variable(NamedTuple):
    start: int
    end: int
    spelling: str


def plural_forms(sources: Mapping[str, Form], pair: Pair, count: str = "") -> dict[str, Form]:
    """The target's forms by their names in CLDR, as the `sources` are.

    `count` is the name of the variable that counts, if the format fixes it.
    """
    return forms_for(plural_samples(pair.target, False), sources, pair.source, count)


def forms_for(
    samples: Mapping[_Key, Sequence[Number]], sources: Mapping[str, Form], language: str, count: str = ""
) -> dict[_Key, Form]:
    """A form for each list of the numbers that take it. `language` is that of the `sources`."""
    rule, general = plural_rule(language, False), sources.get("other") or [*sources.values()][-1]
    counter = _find_counter(general, sources.get("one", general), count)
    forms = {}
    for key, numbers in samples.items():
        form = sources.get(rule(numbers[0]), general)
        if counter and not _same_in(form, general, counter):
            # "An hour ago" cannot be the form that Russian also has for 21 hours.
            wider = [each for each in numbers if isinstance(each, int) and sources.get(rule(each), general) is general]
            if wider and (counted := _with_counter(form, general, counter)):
                form = counted
            elif any(wider):  # not for 0 alone, as in French: a model reads that as a plural
                form, numbers = general, wider
        place = counter and _same_in(form, general, counter)
        forms[key] = form._replace(count=Count(*place[:2], _sample(numbers, form, language))) if place else form
    return forms


def _variables(form: Form) -> list[_Variable]:
    """Those in its text, and its atoms that read as one, as Android's `<xliff:g>%d</xliff:g>` does."""
    atoms = (mark for mark in form.marks if mark.kind is Kind.ATOM and VARIABLE.fullmatch(mark.label))
    found = [_Variable(*each.span(), each[0]) for each in VARIABLE.finditer(form.text) if each[0] != "%%"]
    return sorted([*found, *(_Variable(atom.offset, atom.offset + 1, atom.label) for atom in atoms)])


def _find_counter(plural: Form, singular: Form, name: str) -> _Variable | None:
    """The variable that is likeliest to be the count: by its name, its type, and the word that changes after it."""
    variables = _variables(plural)
    if name:
        return next((each for each in variables if name in _NAME.findall(each.spelling)), None)
    change = sum(1 for _ in takewhile(bool, map(eq, plural.text, singular.text)))

    def signs(each: _Variable) -> tuple[bool, bool, bool]:
        is_named, is_integer = _NAMED_AS_COUNT.search(each.spelling), _INTEGER.fullmatch(each.spelling)
        return bool(is_named), bool(is_integer), bool(_BEFORE_WORD.match(plural.text, each.end))

    likely = [each for each in variables if any(signs(each))]
    return max(likely, key=lambda each: (signs(each), each.start <= change, -abs(each.start - change)), default=None)


def _same_in(form: Form, general: Form, variable: _Variable) -> _Variable | None:
    """Where another form has a variable of the general one. If it has fewer that look alike, that one is gone."""
    own, theirs = (
        [each for each in _variables(text) if each.spelling == variable.spelling] for text in (form, general)
    )
    return own[theirs.index(variable)] if len(own) >= len(theirs) else None


def _with_counter(singular: Form, general: Form, counter: _Variable) -> Form | None:
    """The singular with the count in place of its word for one, so that "an hour ago" becomes "%d hour ago".

    That word needs two of three signs, which "No one else" and "Step 1" lack: it is a numeral, the word before it is
    the count's, and the word after it starts as the count's does.
    """
    around = _neighbours(general.text, counter.start, counter.end)
    found = [
        each
        for each in _ONE.finditer(singular.text)
        if bool(each["numeral"]) + sum(map(eq, _neighbours(singular.text, *each.span()), around)) >= 2
    ]
    if len(found) != 1:
        return None
    (start, end), spelling = found[0].span(), general.text[counter.start : counter.end]
    marks = [
        *(each for each in singular.marks if each.offset <= start),
        *(each.at(start) for each in general.marks if each.width and each.offset == counter.start),
        *(
            each.at(max(each.offset, end) - end + start + len(spelling))
            for each in singular.marks
            if each.offset > start
        ),
    ]
    form = Form(singular.text[:start] + spelling + singular.text[end:], marks)
    own, theirs = ([each.spelling for each in _variables(text)] for text in (form, general))
    return form if own == theirs else None


def _neighbours(text: str, start: int, end: int) -> tuple[list[str], str]:
    """The word before a range, if there is one, and the first letters of the word after it."""
    after = _START_OF_NEXT_WORD.match(text, end)
    assert after
    return text[max(start - 40, 0) : start].lower().split()[-1:], after[1].lower()


def _sample(numbers: Sequence[Number], form: Form, language: str) -> str:
    """The best of the numbers that the text does not hold already, so that it can be found again."""
    taken = set(_NUMBER.findall(VARIABLE.sub("", form.text)))
    return format_number(Decimal(next((each for each in numbers if str(each) not in taken), numbers[0])), language)
