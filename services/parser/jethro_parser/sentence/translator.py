"""Translates one sentence, checks the result, and where it is unsound asks again in a safer way.

1. Whole, with placeholders for protected spans, and the translations of terms forced on the engine.
2. Whole, with plain placeholders also for the terms, numbers and names that the engine damaged.
3. In pieces, between all of those and the marks. That reads worse, but can lose and move nothing.

There is no I/O here: `translate` yields what to ask the engine, and is sent the answers.
"""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from jethro.pair import Pair
from jethro.v1 import balancer_pb2
from jethro_parser.dialects import Dialect
from jethro_parser.dialects.moses.spacing import keep_no_break_spaces
from jethro_parser.document.marks import OBJECT, WORD, Kind, Mark
from jethro_parser.document.offsets import Link, Range, Substitution, follow, reverse
from jethro_parser.document.protected import has_word
from jethro_parser.sentence.alignment import locate
from jethro_parser.sentence.numbers import find_damaged, find_literals
from jethro_parser.sentence.placeholders import Masked, Span
from jethro_parser.sentence.splitting import trim
from jethro_parser.sentence.tags import lay_gaps, place_marks, without_spacing
from jethro_parser.sentence.terms import Glossary

# No engine may add a line, a column or an atom to the document, or a character that XML cannot carry.
_LAYOUT = regex.compile(rf"[\x00-\x1F\x7F-\x9F\u2028\u2029\uFFFE\uFFFF{WORD}{OBJECT}]+")


class Version(NamedTuple):
    """One rendering of a sentence."""

    text: str
    links: list[Link]  # the word alignment
    spans: list[Link]  # where the protected spans and the terms went


@dataclass(slots=True)
class Translation:
    best: Version
    marks: Sequence[Mark]
    alternatives: list[tuple[Version, float]] = field(default_factory=list)
    error: str = ""  # why `best` is only the source


Exchange = Generator[list[balancer_pb2.SourceSentence], list[balancer_pb2.Answer], Translation]


class Translator:
    def __init__(self, dialect: Dialect, glossary: Glossary, pair: Pair, always_align: bool) -> None:
        self._pair = pair
        self._dialect = dialect
        self._glossary = glossary
        self._always_align = always_align

    def translate(self, text: str, marks: Sequence[Mark], terms: list[Span] | None = None) -> Exchange:
        """`terms` are spans that are known already, in place of those that the glossary would find."""
        spans = self._find_spans(text, terms)
        align = self._always_align or _needs_alignment(text, marks)
        for is_first in (True, False):
            if not has_word(_blank(text, spans)):
                break
            attempt = _Attempt(text, spans, self._dialect, align, force=is_first)
            (answer,) = yield [attempt.request]
            version = None if _error(answer) else attempt.read(answer)
            if version is None and attempt.request.forced:
                continue
            if error := _error(answer):
                return untranslated(text, marks, error)
            if version is None:
                break
            if damaged := attempt.damaged(version, self._pair):
                spans = _add_ranges(spans, damaged, text)
                continue
            placed: Sequence[Mark] | None = marks
            if marks and version.text != text:
                placed = place_marks(text, marks, *version)
            if placed is None:
                break
            return Translation(version, placed, list(attempt.alternatives(answer, self._pair)))
        return (yield from self._translate_in_pieces(text, marks, spans))

    def _find_spans(self, text: str, terms: list[Span] | None) -> list[Span]:
        protected = self._dialect.protector.find(text)
        if terms is None:
            terms = self._glossary.find(text, protected)
        else:  # spans must not overlap
            protected = [
                (start, end)
                for start, end in protected
                if not any(start < each.end and each.start < end for each in terms)
            ]
        return _add_ranges(terms, protected, text)

    def _translate_in_pieces(self, text: str, marks: Sequence[Mark], spans: list[Span]) -> Exchange:
        spans = _add_ranges(spans, find_literals(_blank(text, spans), self._pair.source), text)
        tags = without_spacing(text, marks)
        pieces = list(_pieces(text, spans, tags))
        attempts = [_Attempt(text[start:end], [], self._dialect, self._always_align) for start, end in pieces]
        answers = (yield [attempt.request for attempt in attempts]) if attempts else []
        if error := next(filter(None, map(_error, answers)), ""):
            return untranslated(text, marks, error)

        versions = {piece: each.read(answer) for piece, each, answer in zip(pieces, attempts, answers, strict=True)}
        terms = [(*span[:2], span.spelt_for(text, span.start == 0)) for span in spans if span.is_term]
        translated = [(*piece, version.text) for piece, version in versions.items() if version]
        joined = Substitution(text, sorted(terms + translated))
        links = []
        for piece, (start, _) in joined.links:
            if version := versions.get(piece):
                links += [Link(_shift(source, piece[0]), _shift(target, start)) for source, target in version.links]
        moved = [Link(span[:2], follow(joined.links, *span[:2])) for span in spans]
        if joined.text != text:
            marks = lay_gaps(text, marks, joined.text, _follow_marks(joined.links, tags))
        return Translation(Version(joined.text, sorted(links + moved), moved), marks)


class _Attempt:
    """One request to an engine, and the reading of its answer."""

    def __init__(self, text: str, spans: list[Span], dialect: Dialect, align: bool, force: bool = False) -> None:
        self._text = text
        self._spans = spans
        self._masked = Masked(text, spans, dialect.protector)
        self._prepared = dialect.prepare(self._masked.text)
        self.request = balancer_pb2.SourceSentence(text=self._prepared.text, align=align)
        self._forced: list[str] = []
        if force and any(span.is_term for span in spans):
            self._force_terms(dialect)

    def _force_terms(self, dialect: Dialect) -> None:
        """An engine that knows a term's translation fits the words around it better than to a placeholder."""
        for match in dialect.protector.placeholder.finditer(self._prepared.text):
            span = self._masked.spans.get(match[1])
            if not (span and span.is_term):
                continue
            if forced := dialect.force(self._prepared.text, *match.span(), span.translation):
                self.request.forced.add(start=match.start(), end=match.end(), translation=forced)
                self._forced.append(match[1])

    def read(self, answer: balancer_pb2.Answer | balancer_pb2.Candidate) -> Version | None:
        """None if a span is damaged."""
        given = _LAYOUT.sub(" ", answer.text).strip()
        if self._forced and "translation=" in given:  # moses2 takes the markup for words
            return None
        if given.split() == self._prepared.text.split():  # restoring a copy could only change it
            restored, words = self._masked.text, self._prepared.words
        else:
            restored, words = self._prepared.restore(given, answer.alignment)
            restored = keep_no_break_spaces(self._masked.text, restored)
        unmasked = self._masked.unmask(restored, self._forced)
        if unmasked is None:
            return None
        links = []
        if self.request.align and answer.alignment:
            back = reverse(self._masked.moves)
            sources = [follow(back, *word) for word in locate(self._prepared.words, self._masked.text)]
            targets = [follow(unmasked.moves, *word) for word in locate(words, restored)]
            pairs = zip(answer.alignment[::2], answer.alignment[1::2], strict=False)
            links = [Link(sources[i], targets[j]) for i, j in pairs if i < len(sources) and j < len(targets)]
            links = _with_spans(links, unmasked.spans)
        return Version(unmasked.text, links, unmasked.spans)

    def damaged(self, version: Version, pair: Pair) -> list[Range]:
        translation = _blank(version.text, [span.target for span in version.spans])
        return find_damaged(_blank(self._text, self._spans), translation, pair)

    def alternatives(self, answer: balancer_pb2.Answer, pair: Pair) -> Iterator[tuple[Version, float]]:
        for candidate in answer.candidates:
            version = self.read(candidate)
            if version and version.text and not self.damaged(version, pair):
                yield version, candidate.score


def _needs_alignment(text: str, marks: Sequence[Mark]) -> bool:
    """Atoms follow their placeholders, and what is at an edge stays there."""
    return any(
        0 < mark.offset < len(text) and mark.kind not in (Kind.ATOM, Kind.GAP, Kind.REDUNDANT_SPACE) for mark in marks
    )


def _error(answer: balancer_pb2.Answer) -> str:
    return "" if _LAYOUT.sub("", answer.text).strip() else answer.error or "the engine gave an empty translation"


def untranslated(text: str, marks: Sequence[Mark], error: str) -> Translation:
    whole = 0, len(text)
    return Translation(Version(text, [], [Link(whole, whole)]), marks, error=error)


def _add_ranges(spans: list[Span], ranges: Sequence[Range], text: str) -> list[Span]:
    """Add a span for each range that is not inside one already."""
    free = (each for each in ranges if not any(span.start <= each[0] < span.end for span in spans))
    return sorted([*spans, *(Span(start, end, text[start:end]) for start, end in free)])


def _blank(text: str, ranges: Sequence[Span | Range]) -> str:
    zeros = [(each[0], each[1], "\0" * (each[1] - each[0])) for each in ranges]
    return Substitution(text, zeros).text if zeros else text


def _with_spans(links: list[Link], spans: list[Link]) -> list[Link]:
    """Where the spans went is known, whatever the engine says."""
    sources, targets = {span.source for span in spans}, {span.target for span in spans}
    return sorted({link for link in links if link.source not in sources and link.target not in targets} | {*spans})


def _pieces(text: str, spans: list[Span], tags: list[Mark]) -> Iterator[Range]:
    prose = _blank(text, spans)
    edges = {0, len(text), *(edge for span in spans for edge in span[:2]), *(mark.offset for mark in tags)}
    for between in pairwise(sorted(edges)):
        start, end = trim(text, *between)
        if has_word(prose[start:end]):
            yield start, end


def _shift(extent: Range, distance: int) -> Range:
    return extent[0] + distance, extent[1] + distance


def _follow_marks(links: list[Link], marks: list[Mark]) -> list[Mark]:
    """A tag inside a term moves to the term's edge, and must not pass another on the way."""
    offsets = (follow(links, mark.offset, mark.offset)[mark.kind is Kind.CLOSE] for mark in marks)
    return list(map(Mark.at, marks, accumulate(offsets, max)))
