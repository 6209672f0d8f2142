"""Finds a glossary's terms in a sentence, in a time that does not depend on how many there are."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy

import regex

from jethro.errors import invalid
from jethro.glossary import MAX_TERM_CHARACTERS, find_problem
from jethro.languages.scripts import HANGUL, UNSPACED
from jethro.text import normalize
from jethro.v1 import parser_pb2
from jethro_parser.document.offsets import Range
from jethro_parser.sentence.boundaries import Boundaries
from jethro_parser.sentence.placeholders import Span

MAX_SPELLINGS = 64  # of one term, which are tried one by one
_LONGEST_TIDIED = 20 * MAX_TERM_CHARACTERS  # a longer term is refused as it is, since tidying it would take long

# Where words touch their neighbours or their particles, each character is a token, and `Boundaries` decides.
_TOKEN = regex.compile(rf"[^\W{UNSPACED}{HANGUL}\p{{Arabic}}\p{{Hebrew}}]+|\S")
_STOP = regex.compile(r"[.!?](?=.)")


class Glossary:
    """It holds only strings and numbers, which the garbage collector need not visit."""

    def __init__(self, terms: Iterable[parser_pb2.Term] = ()) -> None:
        self.count = self.characters = 0  # of the terms added
        self._targets: dict[str, str] = {}  # by the source as it is spelt
        self._spellings: dict[str, tuple[str, ...]] = {}  # by the source in small letters
        self._lengths: dict[str, tuple[int, ...]] = {}  # in tokens, of the terms that start with a token
        self._has_stops = False
        self._below: tuple[Glossary, ...] = ()
        for term in terms:
            self.add(term)

    def add(self, term: parser_pb2.Term) -> None:
        self.count += 1
        source, target = term.source, term.target
        if len(source) + len(target) <= _LONGEST_TIDIED:
            source, target = plain_spelling(source), " ".join(target.split())
        if problem := find_problem(source, target):
            raise invalid(f"glossary term {self.count} {problem}")
        if source not in self._targets:
            self._add_new(source, target)
        elif self._targets[source] != target:
            raise invalid(f"glossary term {self.count} gives an earlier term another translation; remove one of them")

    def over(self, other: "Glossary") -> "Glossary":
        """Both glossaries as one, without copying their terms. For the same words, this one's wins."""
        both = copy(self)
        both._below = (*self._below, other, *other._below)
        both._has_stops |= other._has_stops
        return both

    def find(self, text: str, protected: Sequence[Range] = ()) -> list[Span]:
        """The terms, in order. One may hold a protected span, but not cut into it."""
        if not (self._targets or self._below):
            return []
        is_taken, spans = bytearray(len(text)), []
        matches = (span for glossary in (self, *self._below) for span in glossary._matches(text))
        for span in sorted(matches, key=lambda span: span.start - span.end):
            cuts_in = any(start < edge < end for start, end in protected for edge in span[:2])
            if not cuts_in and not any(is_taken[span.start : span.end]):
                is_taken[span.start : span.end] = b"\1" * (span.end - span.start)
                spans.append(span)
        return sorted(spans)

    def holding_stops(self, text: str) -> list[Span]:
        """The terms that a sentence might seem to end in, such as "Yahoo! Mail"."""
        return [span for span in self.find(text) if _STOP.search(text, *span[:2])] if self._has_stops else []

    def _add_new(self, source: str, target: str) -> None:
        tokens, small = _TOKEN.findall(source), source.lower()
        small = source if small == source else small  # equal strings are kept once
        first = small if len(tokens) == 1 else tokens[0].lower()
        spellings, lengths = self._spellings.get(small, ()), self._lengths.get(first, ())
        if len(spellings) == MAX_SPELLINGS:
            raise invalid(f"glossary term {self.count} differs only in its capitals from {MAX_SPELLINGS} others")
        self._targets[source] = target
        self._spellings[small] = (*spellings, source)
        if len(tokens) not in lengths:
            self._lengths[first] = (*lengths, len(tokens))
        self._has_stops |= bool(_STOP.search(source))
        self.characters += len(source) + len(target)

    def _matches(self, text: str) -> Iterator[Span]:
        tokens, boundaries = list(_TOKEN.finditer(text)), Boundaries(text)
        for index, token in enumerate(tokens):
            for length in self._lengths.get(plain_spelling(token[0]).lower(), ()):
                if index + length <= len(tokens):
                    start, end = token.start(), tokens[index + length - 1].end()
                    if (term := self._look_up(plain_spelling(text[start:end]))) and boundaries.are_around(start, end):
                        yield Span(start, end, self._targets[term] or text[start:end], is_term=True)

    def _look_up(self, words: str) -> str | None:
        """The term that these words spell. They must have its capitals ("Apple" is not "apple"), and may have more."""
        if words in self._targets:
            return words
        fitting = (
            spelling
            for spelling in self._spellings.get(words.lower(), ())
            if all(wanted == found or wanted.islower() for wanted, found in zip(spelling, words, strict=False))
        )
        return next(fitting, None)


def plain_spelling(text: str) -> str:
    return " ".join(normalize("NFC", text).replace("’", "'").split())
