"""Where to cut a text that the model cannot translate in one piece."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

# Only ends that no common abbreviation resembles: a long word in lower case before a full stop, or ? or !.
_SENTENCE_END = re.compile(r"(?:(?<!\S)[a-z]{4,}\.|\w[?!])[\"'’”)]*(\s+)(?=[\"'‘“(]*[A-Z])")
_INNER_STOP = re.compile(r"(?:[.?!؟।][\"'’”»)]*+(?=\s)|[。？！][”」』）]*+)(\s*+)(?=\S)")
_MOST_SEARCHED = 4000  # characters
_BEST_FIRST = [
    re.compile(r"(?:[a-z]{3}\.|[?!;:])[\"'’”)]?(\s+)"),
    re.compile(r"[。？！；，、]+[”」』）]?+(\s*+)(?!$)"),  # these scripts put no space after a mark
    re.compile(r"[,–—-][\"'’”)]?(\s+)"),
    re.compile(r"\S(\s+)(?=(?:and|because|but|if|or|that|when|where|which|while|who)\s)"),
    re.compile(r"(\s+)"),
]


def split_sentences(text: str, language: str) -> list[str]:
    """Return sentences and the white space between them, alternately. Given several, the model often skips one."""
    evident = [0, *(cut for end in _SENTENCE_END.finditer(text) for cut in end.span(1)), len(text)]
    cuts: list[int] = []
    for start, end in zip(evident[::2], evident[1::2], strict=True):
        cuts += start, *(start + cut for cut in _other_ends(text[start:end], language)), end
    return [text[start:end] for start, end in pairwise(cuts)]


def _other_ends(text: str, language: str) -> Iterator[int]:
    """Those that take a language's abbreviations to tell. sentencex needs over linear time, and skips quotations."""
    if len(text) <= _MOST_SEARCHED and _INNER_STOP.search(text):
        starts = {each["start_index"] for each in sentencex.get_sentence_boundaries(language, text)}
        for stop in _INNER_STOP.finditer(text):
            if stop.end() in starts and not text[stop.end()].islower():
                yield from stop.span(1)


def split_in_two(text: str) -> list[str] | None:
    """Return a head, white space and a tail, cut at the best boundary near the middle. None means one word."""
    for pattern in _BEST_FIRST:
        spaces = [match.span(1) for match in pattern.finditer(text)]
        if pattern is not _BEST_FIRST[-1]:
            spaces = [(start, end) for start, end in spaces if 0.15 < start / len(text) < 0.85]
        if spaces:
            start, end = min(spaces, key=lambda space: abs(space[0] - len(text) / 2))
            return [text[:start], text[start:end], text[end:]]
    return None
