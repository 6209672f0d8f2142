"""Cuts passages into the sentences that engines are given."""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

from jethro_parser.document import Passage, Sentence
from jethro_parser.protected import BLANKED, SYMBOLS, UNSPACED_SCRIPTS, Protector

# Longer sentences cost Moses memory with the cube of their length, and make neural models skip clauses.
MAX_TOKENS = 100

_SYMBOLS = regex.compile(SYMBOLS, regex.VERBOSE)
_QUOTES = regex.compile(r"""["“”„«»()] | (?<!\w)['‘’‚] | ['‘’](?!\w)""", regex.VERBOSE)
_CLOSING_QUOTES = regex.compile(r"""["“”«»'‘’)]* (?:\s»)? (?=\s|$) | [”’]*""", regex.VERBOSE)
_DECORATION = rf"\s | {SYMBOLS} | (?<!\S) [\#=*~|]++ (?!\S)"
_LEADING_DECORATION = regex.compile(rf"(?: {_DECORATION} )*", regex.VERBOSE)
_TRAILING_DECORATION = regex.compile(rf"(?: {_DECORATION} )*", regex.VERBOSE | regex.REVERSE)
_TOKEN = regex.compile(rf"\0+|[{UNSPACED_SCRIPTS}]\p{{M}}*|[^\W_{UNSPACED_SCRIPTS}]{{1,100}}|-+|\S")
# How good a place to cut is the gap after each of these. Any other space ranks 1.
_CUT_RANKS = dict.fromkeys([*".!?;:—–。；", "--"], 3) | dict.fromkeys(",)，、", 2)


class Splitter:
    def __init__(self, language: str, protector: Protector) -> None:
        self._language = language
        self._protector = protector

    def split(self, passage: Passage) -> Iterator[Sentence]:
        """Yield the sentences that hold a word. What lies between them needs no translation."""
        spans = self._spans(passage.text)
        current = next(spans, None)
        while current:
            following = next(spans, None)
            yield Sentence(passage, *current, is_last=following is None)
            current = following

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        if not any(map(str.isalpha, text)):
            return
        prose = self._protector.blank(text)
        for sentence in pairwise([0, *self._boundaries(text, prose), len(text)]):
            for clause in _clauses(prose, *sentence):
                start, end = trim(text, *clause)
                if any(map(str.isalpha, prose[start:end])):
                    yield start, end

    def _boundaries(self, text: str, prose: str) -> Iterator[int]:
        def disguise(span: re.Match[str]) -> str:
            return " " * len(span[0]) if _SYMBOLS.fullmatch(text, *span.span()) else "X".ljust(len(span[0]), "x")

        # sentencex never splits inside quotation marks or brackets, and would split inside an address: hide both.
        shadow = _QUOTES.sub(" ", BLANKED.sub(disguise, prose))
        for found in sentencex.get_sentence_boundaries(self._language, shadow)[:-1]:
            sentence = found["text"].rstrip()
            closing = _CLOSING_QUOTES.match(text, found["start_index"] + len(sentence))
            if not sentence or not closing:
                continue
            following = shadow[found["end_index"] : found["end_index"] + 1]
            runs_on = following.islower() and (sentence[-1] != "." or bool(closing[0]))  # "Stop!" she said
            if not runs_on and (shadow[closing.end() : closing.end() + 1].isspace() or sentence[-1] in "。！？"):
                yield closing.end()


def _clauses(prose: str, start: int, end: int) -> Iterator[tuple[int, int]]:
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


def trim(text: str, start: int, end: int) -> tuple[int, int]:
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
