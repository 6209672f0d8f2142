"""Gives symbols the spacing that they had in the source.

The detokeniser knows common punctuation only: by itself it writes `and / or`, `C + +` and `_ this _`.
"""

from collections import defaultdict
from itertools import pairwise

from jethro.languages.scripts import has_unspaced, is_cjk
from jethro.pair import Pair

_SPACED_IN_FRENCH = frozenset(";:!?%")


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


def close_unspaced(tokens: list[str], gaps: list[str]) -> list[str]:
    """Take out the spaces that a model for Chinese, Japanese or Thai writes between its words."""
    edges = ((before[-1], after[0]) for before, after in pairwise(tokens))
    return [
        "" if any(map(is_cjk, edge)) or all(map(has_unspaced, edge)) else gap
        for edge, gap in zip(edges, gaps, strict=True)
    ]


def _symbol_places(tokens: list[str]) -> defaultdict[str, list[int]]:
    places = defaultdict(list)
    for index, token in enumerate(tokens):
        if token.isalnum():  # as most are
            continue
        if not is_word(token) or "'" in (token[0], token[-1]):  # the 's of a copied name is like a symbol
            places[token].append(index)
    return places


def _alike(one: str, other: str) -> bool:
    """Whether a symbol is spaced from the one as from the other."""
    return one == other or (is_word(one) and is_word(other) and not has_unspaced(one + other))


def is_word(token: str) -> bool:
    return token.isalnum() or any(map(str.isalnum, token))
