"""Gives symbols the spacing that they had in the source.

The detokeniser knows common punctuation only: by itself it writes `and / or`, `C + +` and `_ this _`.
"""

import re
from collections import defaultdict

from jethro.pair import Pair

_SPACED_IN_FRENCH = frozenset(";:!?%")
_NO_BREAK_SPACE = re.compile(r"(?<![^\s(])([^\s(]+)([\xa0\u202f])(?=(\S+))")


def gaps_between(tokens: list[str], text: str) -> list[str]:
    """For each token but the first, the space or nothing that comes before it in `text`."""
    gaps, position = [], 0
    for token in tokens:
        start = text.find(token, position)
        gaps.append(" " if start > position else "")
        if start >= 0:
            position = start + len(token)
    return gaps[1:]


def copy_spacing(
    source: list[str], source_gaps: list[str], target: list[str], target_gaps: list[str], pair: Pair
) -> list[str]:
    """Where a symbol occurs as often in both, its nth occurrence in the target is spaced like the source's."""
    gaps = list(target_gaps)
    source_places = _symbol_places(source)
    for symbol, places in _symbol_places(target).items():
        if len(places) != len(source_places[symbol]) or ("fr" in pair and symbol in _SPACED_IN_FRENCH):
            continue
        for here, there in zip(places, source_places[symbol], strict=True):
            if here > 0 and there > 0 and _alike(target[here - 1], source[there - 1]):
                gaps[here - 1] = source_gaps[there - 1]
            if here < len(gaps) and there < len(source_gaps) and _alike(target[here + 1], source[there + 1]):
                gaps[here] = source_gaps[there]
    return gaps


def keep_no_break_spaces(source: str, target: str) -> str:
    """Engines make them plain. Those after a number or before a symbol are found again by that neighbour."""
    for before, space, after in _NO_BREAK_SPACE.findall(source) if not source.isascii() else ():
        if before[-1].isdigit() or not is_word(before):
            target = re.sub(rf"(?<!\w)({re.escape(before)}) ", rf"\1{space}", target, count=1)
        elif after[0].isdigit() or not is_word(after):
            target = re.sub(rf" (?={re.escape(after.rstrip('.,') or after)}(?!\w))", space, target, count=1)
    return target


def _symbol_places(tokens: list[str]) -> defaultdict[str, list[int]]:
    places = defaultdict(list)
    for index, token in enumerate(tokens):
        if not is_word(token) or "'" in (token[0], token[-1]):  # the 's of a copied name is like a symbol
            places[token].append(index)
    return places


def _alike(one: str, other: str) -> bool:
    return one == other or (is_word(one) and is_word(other))


def is_word(token: str) -> bool:
    return token.isalnum() or any(map(str.isalnum, token))
