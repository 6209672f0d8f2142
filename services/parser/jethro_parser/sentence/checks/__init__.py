"""Compares a translation with its source, for every kind of engine. Both texts have their spans blanked."""

from collections.abc import Sequence

from jethro.pair import Pair
from jethro_parser.document.offsets import Link
from jethro_parser.sentence.checks.acronyms import find_damaged_codes
from jethro_parser.sentence.checks.amounts import Amounts, check_amounts
from jethro_parser.sentence.checks.faults import Faults
from jethro_parser.sentence.checks.numbers import check_numbers
from jethro_parser.sentence.checks.quotes import mend_quotes
from jethro_parser.sentence.placeholders import Span


def find_faults(prose: str, translation: str, pair: Pair, spans: Sequence[Link] = (), is_alone: bool = False) -> Faults:
    """`spans` say where what was hidden went, and `is_alone` that the sentence is its whole document."""
    if translation == prose:
        return Faults()
    mends, damaged = check_numbers(prose, translation, pair, spans)
    return Faults(
        [*mends, *mend_quotes(prose, translation, pair.target, is_alone)],
        [*damaged, *find_damaged_codes(prose, translation, pair)],
    )


def find_damaged(prose: str, translation: str, pair: Pair) -> list[Span]:
    """A span for each amount or literal that is wrong, for a caller that mends nothing where it stands."""
    return list(check_numbers(prose, translation, pair, may_mend=False).damaged)


def changes_units(prose: str, translation: str, pair: Pair, spans: Sequence[Link]) -> bool:
    """Whether a hidden number has a wrong unit beside it, in a translation that was put together from pieces."""
    ours = Amounts(prose, pair.source, [], [span.source for span in spans])
    theirs = Amounts(translation, pair.target, [], [span.target for span in spans])
    return any(check_amounts(ours, theirs, may_mend=False))
