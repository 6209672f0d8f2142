"""The marks that are only white space, such as the ends of the source's lines, in a translated sentence."""

import re
from collections.abc import Sequence
from itertools import groupby

from jethro_parser.document.marks import Kind, Mark

LINE_ENDS = Kind.LINE, Kind.REDUNDANT_SPACE
_LINE_START = re.compile(r"(?<=\S) (?=[^\W\d_])")  # in no format does a letter start markup


def without_spacing(source: str, marks: Sequence[Mark]) -> list[Mark]:
    """Leave out the marks that are only white space inside the sentence.

    The space after an empty element stays with it, since an icon may be drawn there.
    """
    kept: list[Mark] = []
    for offset, group in groupby(marks, lambda mark: mark.offset):
        is_at_edge, has_opened, follows_empty = offset in (0, len(source)), False, False
        for mark in group:
            if mark.kind is not Kind.GAP and (mark.kind is not Kind.REDUNDANT_SPACE or is_at_edge or follows_empty):
                kept.append(mark)
            follows_empty = mark.kind in (Kind.POINT, Kind.LINE, Kind.FIXED) or (mark.kind is Kind.CLOSE and has_opened)
            has_opened |= mark.kind is Kind.OPEN
    return kept


def lay_gaps(source: str, marks: Sequence[Mark], target: str, placed: list[Mark]) -> list[Mark]:
    """Add the source's line ends, at about the same share of the way through. A short translation has fewer."""
    gaps = [mark for mark in marks if mark.kind is Kind.GAP]
    if not gaps:
        return placed
    taken = {mark.offset + step for mark in placed for step in (0, mark.kind in LINE_ENDS)}
    spaces = [match.start() for match in _LINE_START.finditer(target) if match.end() not in taken]
    laid = []
    for number, gap in enumerate(gaps[: len(spaces)]):
        ideal, room = gap.offset * len(target) / len(source), max(len(spaces) - len(gaps) + number + 1, 1)
        _, index = min((abs(space - ideal), index) for index, space in enumerate(spaces[:room]))
        laid.append(gap.at(spaces[index]))
        del spaces[: index + 1]
    return sorted(placed + laid, key=lambda mark: (mark.offset, mark.width))
