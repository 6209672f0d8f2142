"""Cuts passages into the sentences that engines are given."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain, pairwise

import regex

from jethro.languages.sentences import sentence_ends
from jethro_parser.document.marks import BREAK
from jethro_parser.document.model import Passage, Sentence
from jethro_parser.document.offsets import Range
from jethro_parser.document.patterns import repeated
from jethro_parser.document.protected import BLANKED, SYMBOLS, UNSPACED_SCRIPTS, Protector
from jethro_parser.sentence.terms import Glossary

# Longer sentences cost Moses memory with the cube of their length, and make neural models skip clauses.
MAX_TOKENS = 100

_LETTER = regex.compile(r"\p{L}")
_WIDE_GAP = regex.compile(rf"\s{{3,}}+|{BREAK}")
_WINDOW = regex.compile(r".{1,16000} [^\s\0]{0,100} \0*", regex.VERBOSE | regex.DOTALL)  # it never ends inside a span
_SYMBOLS = regex.compile(SYMBOLS, regex.VERBOSE)
_DECORATION = rf"\s | {SYMBOLS} | (?<!\S) [\#=*~|]++ (?!\S)"
_LEADING_DECORATION = regex.compile(repeated(_DECORATION), regex.VERBOSE)
_TRAILING_DECORATION = regex.compile(repeated(_DECORATION), regex.VERBOSE | regex.REVERSE)
_TOKEN = regex.compile(rf"\0+|[{UNSPACED_SCRIPTS}]\p{{M}}*|[^\W_{UNSPACED_SCRIPTS}]{{1,100}}|-+|\S")
# How good a place to cut is the gap after each of these. Any other space ranks 1.
_CUT_RANKS = dict.fromkeys([*".!?;:—–。；", "--"], 3) | dict.fromkeys(",)，、", 2)


class Splitter:
    def __init__(self, language: str, protector: Protector, glossary: Glossary) -> None:
        self._language = language
        self._protector = protector
        self._glossary = glossary

    def split(self, outer: Passage) -> Iterator[Sentence]:
        """Yield the sentences that hold a word. What lies between them needs no translation."""
        spans = ((passage, *span) for passage in outer.inside_out() for span in self._spans(passage.text))
        current, used_marks = next(spans, None), 0
        while current:
            (passage, start, end), current = current, next(spans, None)
            first = bisect_left(passage.marks, start, used_marks, key=lambda mark: mark.offset)
            last = bisect_right(passage.marks, end, first, key=lambda mark: mark.offset + mark.width)
            ends_passage = current is None or current[0] is not passage
            used_marks = 0 if ends_passage else last
            if passage.render is None:
                released_at: int | None = passage.start + end
            else:
                released_at = None if current else outer.end
            yield Sentence(passage, start, end, slice(first, last), ends_passage, released_at)

    def _spans(self, text: str) -> Iterator[Range]:
        if not _LETTER.search(text):
            return
        prose = self._protector.blank(text)
        for stretch in pairwise(chain([0], (gap.end() for gap in _WIDE_GAP.finditer(prose)), [len(text)])):
            for clause in self._clauses(text, prose, *stretch):
                start, end = trim(text, *clause)
                if _LETTER.search(prose, start, end):
                    yield start, end

    def _clauses(self, text: str, prose: str, start: int, end: int) -> Iterator[Range]:
        """Go through a window at a time: sentencex needs over linear time, and holds the interpreter's lock."""
        while start < end:
            window = _WINDOW.match(prose, start, end)
            assert window
            edges = [0, *self._boundaries(text[start : window.end()], window[0]), len(window[0])]
            clauses = [clause for sentence in pairwise(edges) for clause in _divide(window[0], *sentence)]
            if window.end() < end and clauses[-1][0] > len(window[0]) // 2:
                clauses.pop()  # it may go on in the next window
            yield from ((start + first, start + last) for first, last in clauses)
            start += clauses[-1][1]

    def _boundaries(self, text: str, prose: str) -> Iterator[int]:
        def disguise(span: re.Match[str]) -> str:
            return " " * len(span[0]) if _SYMBOLS.fullmatch(text, *span.span()) else "X".ljust(len(span[0]), "x")

        # An address may hold what looks like a sentence's end, so it is shown as a word.
        terms = self._glossary.holding_stops(text)
        for end in sentence_ends(BLANKED.sub(disguise, prose), self._language):
            if not any(term.start < end < term.end for term in terms):
                yield end


def _divide(prose: str, start: int, end: int) -> Iterator[Range]:
    """Divide an overlong sentence into parts of about equal length, at the strongest punctuation."""
    tokens = list(_TOKEN.finditer(prose, start, end)) if end - start > MAX_TOKENS else []
    first = 0
    while (remaining := len(tokens) - first) > MAX_TOKENS:
        ideal = first + remaining // -(-remaining // MAX_TOKENS)
        choices = range(first + MAX_TOKENS // 5, min(first + MAX_TOKENS, len(tokens) - MAX_TOKENS // 10) + 1)
        _, _, first = max((_cut_rank(tokens[i - 1], tokens[i]), -abs(i - ideal), i) for i in choices)
        yield start, tokens[first].start()
        start = tokens[first].start()
    yield start, end


def trim(text: str, start: int, end: int) -> Range:
    """Narrow a span to leave out the white space, emoji and rules at its edges."""
    leading = _LEADING_DECORATION.match(text, start, end)
    start = leading.end() if leading else start
    trailing = _TRAILING_DECORATION.match(text, start, end)
    return start, trailing.start() if trailing else end


def _cut_rank(before: regex.Match[str], after: regex.Match[str]) -> int:
    spaced = before.end() < after.start()
    if spaced or before[0] == "--" or not before[0].isascii():  # not the comma in 1,000 or the colon in 3:16
        return _CUT_RANKS.get(before[0], int(spaced))
    return 0
