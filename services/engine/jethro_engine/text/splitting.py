"""Where to cut a text that the model cannot translate in one piece."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jethro.languages.scripts import count_words, has_unspaced
from jethro.languages.sentences import sentence_ends
from jethro.languages.words import word_edges

_WINDOW = 4000  # characters that `sentence_ends` is given at once, since it needs more than linear time
_CONTEXT = 200  # those at a window's end are too few to tell an end by
_LEAST_UNSPACED_WORDS = 6  # a shorter run without spaces is not cut
_SPACE = re.compile(r"\s*")
_CLAUSE_ENDS = [  # the best first
    re.compile(r"(?:[a-z]{3}\.|[?!;:])[\"'’”)]?(\s+)"),
    re.compile(r"[。？！；，、]+[”」』）]?+(\s*+)(?!$)"),  # these scripts put no space after a mark
    re.compile(r"[,–—-][\"'’”)]?(\s+)"),
    re.compile(r"\S(\s+)(?=(?:and|because|but|if|or|that|when|where|which|while|who)\s)"),
]
_WORD_END = re.compile(r"(\s+)")


def split_sentences(text: str, language: str) -> list[str]:
    """Return sentences and the white space between them, alternately.

    Given several sentences, a model often skips one. The parser cuts by the same rule, so its sentences stay whole.
    """
    spaces = (_SPACE.match(text, end) for end in _ends(text, language))
    cuts = [0, *(cut for space in spaces if space for cut in space.span()), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def _ends(text: str, language: str) -> Iterator[int]:
    start = 0
    while len(text) - start > _WINDOW:
        ends = [end for end in sentence_ends(text[start : start + _WINDOW], language) if end < _WINDOW - _CONTEXT]
        yield from (start + end for end in ends)
        start += ends[-1] if ends else _WINDOW - 2 * _CONTEXT
    yield from (start + end for end in sentence_ends(text[start:], language))


def split_in_two(text: str) -> list[str] | None:
    """Return a head, white space and a tail, cut at the best boundary near the middle. None means one word."""
    if halves := split_at_clause(text) or _split_near_middle(text, _WORD_END.finditer(text)):
        return halves
    return _split_unspaced(text) if count_words(text) >= _LEAST_UNSPACED_WORDS else None


def split_at_clause(text: str) -> list[str] | None:
    """The same, but only between two clauses, neither of which is a small part of the text."""
    for pattern in _CLAUSE_ENDS:
        ends = (match for match in pattern.finditer(text) if 0.15 < match.start(1) / len(text) < 0.85)
        if halves := _split_near_middle(text, ends):
            return halves
    return None


def _split_near_middle(text: str, spaces: Iterator[re.Match[str]]) -> list[str] | None:
    space = min(spaces, key=lambda match: abs(match.start(1) - len(text) / 2), default=None)
    return [text[: space.start(1)], space[1], text[space.end(1) :]] if space else None


def _split_unspaced(text: str) -> list[str] | None:
    """Cut a run that has neither spaces nor punctuation between two of its words."""
    middle = len(text) // 2
    for reach in (_CONTEXT, len(text)):  # the dictionary is slow, so it first reads only the middle
        start = max(middle - reach, 0)
        near = text[start : middle + reach]
        edges = (edge for edge in word_edges(near) if 0 < edge < len(near) and has_unspaced(near[edge]))
        if cut := min((start + edge for edge in edges), key=lambda cut: abs(cut - len(text) / 2), default=0):
            return [text[:cut], "", text[cut:]]
    return None
