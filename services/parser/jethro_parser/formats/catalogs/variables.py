"""The variables in a program's strings, and the check that a translation still has them."""

import re
from collections import Counter
from collections.abc import Sequence

from jethro_parser.inline.icu_syntax import CHOICE


def _variable(flags: str) -> re.Pattern[str]:
    return re.compile(
        rf"""%% | %\#@\w{{1,40}}+@ | %[A-Za-z_][\w.-]{{1,40}}+%(?![A-Za-z%({{])
        | % (?: \d{{1,3}}+\$ | \([^()\n]{{1,80}}+\) | <[a-z_]\w{{0,80}}+> )? [{flags}]{{0,4}}+ (?: \d{{1,4}}+ | \* )?
            (?: \. (?: \d{{1,4}}+ | \* ) )?
            (?: <PRI\w{{1,12}}+> | (?: hh | ll | [hlLjzt] ) [diouxXfeEgGcs] | L\d | [A-Za-z@] )
        | %[1-9]\d?+ | \$[1-9](?![.,]?\d) | \$[A-Za-z_]\w{{0,80}}+(?!\()\$?
        | \{{\{{ [^{{}}]{{0,200}}+ \}}\}} | [$%\#]? \{{ [^\s{{}}]{{0,80}}+ \}}
        | \{{ [ ]?+ \$?[\w.]{{1,80}}+ [ ]?+ (?: [,:!] [^{{}}]{{0,80}}+ )? \}}""",
        re.VERBOSE,
    )


VARIABLE = _variable(r"-+\#'")
# A space is a flag only in a string that is known to go to printf. In any other, "50% done" is prose.
PRINTF_VARIABLE = _variable(r"-+\#' ")
_UNNUMBERED = re.compile(r"%[^$(<%{\#]*[A-Za-z@]|%\#[^@]*|%[^$(<]*<PRI\w+>|\{(?:[:!].*)?\}")
_SIGNS = "%{}"


def is_unnumbered(variable: str) -> bool:
    """Whether it is known only by its place among the others, as `%s` and `{}` are."""
    return bool(_UNNUMBERED.fullmatch(variable))


def keeps_variables(source: str, translation: str, pattern: re.Pattern[str], signs: str) -> bool:
    """Whether a translation has the source's variables, the unnumbered ones in order, and no new sign of one.

    `signs` are characters that it may not gain even if the source has no variable.
    """
    wanted = pattern.findall(source)
    if not (wanted or signs):
        return True
    found = pattern.findall(translation)
    if CHOICE.search(source):  # its branches come and go, and each was checked as a sentence
        return _without_braces(wanted) == _without_braces(found)
    signs += "".join(wanted)
    if any(sign in signs and translation.count(sign) > source.count(sign) for sign in _SIGNS):
        return False
    if wanted == found:
        return True
    in_order = [each for each in wanted if is_unnumbered(each)]
    known = set(in_order)
    return Counter(wanted) <= Counter(found) and in_order == [each for each in found if each in known]


def _without_braces(variables: Sequence[str]) -> set[str]:
    return {each for each in variables if "{" not in each}
