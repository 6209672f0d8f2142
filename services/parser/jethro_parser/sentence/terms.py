"""Finds a glossary's terms in a sentence, in a time that does not depend on how many there are."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from jethro.errors import invalid
from jethro.glossary import find_problem
from jethro.languages.scripts import HANGUL, UNSPACED
from jethro.v1 import parser_pb2
from jethro_parser.document.offsets import Range
from jethro_parser.sentence.boundaries import Boundaries
from jethro_parser.sentence.placeholders import Span

# Where words touch their neighbours or their particles, each character is a token, and `Boundaries` decides.
_TOKEN = regex.compile(rf"[^\W{UNSPACED}{HANGUL}\p{{Arabic}}\p{{Hebrew}}]+|\S")
_STOP = regex.compile(r"[.!?](?=.)")


class _Term(NamedTuple):
    spelling: str
    target: str


class Glossary:
    def __init__(self, terms: Iterable[parser_pb2.Term] = ()) -> None:
        self._terms: dict[str, dict[str, _Term]] = {}  # by the source in small letters, and then as spelt
        self._lengths: dict[str, set[int]] = {}  # in tokens, of the terms that start with a token
        self._has_stops = False
        for number, term in enumerate(terms, 1):
            self._add(number, _plain(term.source), " ".join(term.target.split()))

    def find(self, text: str, protected: Sequence[Range] = ()) -> list[Span]:
        """The terms, in order. One may hold a protected span, but not cut into it."""
        if not self._terms:
            return []
        is_taken, spans = bytearray(len(text)), []
        for span in sorted(self._matches(text), key=lambda span: span.start - span.end):
            cuts_in = any(start < edge < end for start, end in protected for edge in span[:2])
            if not cuts_in and not any(is_taken[span.start : span.end]):
                is_taken[span.start : span.end] = b"\1" * (span.end - span.start)
                spans.append(span)
        return sorted(spans)

    def holding_stops(self, text: str) -> list[Span]:
        """The terms that a sentence might seem to end in, such as "Yahoo! Mail"."""
        return [span for span in self.find(text) if _STOP.search(text, *span[:2])] if self._has_stops else []

    def _add(self, number: int, source: str, target: str) -> None:
        if problem := find_problem(source, target):
            raise invalid(f"glossary term {number} {problem}")
        term, tokens = _Term(source, target), _TOKEN.findall(source)
        if self._terms.setdefault(source.lower(), {}).setdefault(source, term) != term:
            raise invalid(f"glossary term {number} gives an earlier term another translation; remove one of them")
        self._lengths.setdefault(tokens[0].lower(), set()).add(len(tokens))
        self._has_stops |= bool(_STOP.search(source))

    def _matches(self, text: str) -> Iterator[Span]:
        tokens, boundaries = list(_TOKEN.finditer(text)), Boundaries(text)
        for index, token in enumerate(tokens):
            for length in self._lengths.get(_plain(token[0]).lower(), ()):
                if index + length <= len(tokens):
                    start, end = token.start(), tokens[index + length - 1].end()
                    if (term := self._look_up(_plain(text[start:end]))) and boundaries.are_around(start, end):
                        yield Span(start, end, term.target or text[start:end], is_term=True)

    def _look_up(self, words: str) -> _Term | None:
        """The term that these words spell. They must have its capitals ("Apple" is not "apple"), and may have more."""
        spellings = self._terms.get(words.lower(), {})
        fitting = (
            term
            for term in spellings.values()
            if all(wanted == found or wanted.islower() for wanted, found in zip(term.spelling, words, strict=False))
        )
        return spellings.get(words) or next(fitting, None)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
