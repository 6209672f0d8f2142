"""Translates one sentence, checks the result, and where it is unsound asks again in a safer way.

1. Whole, with placeholders for protected spans, numbers for counts, and terms forced on the engine.
2. Whole, with plain placeholders also for the terms, amounts and names that the engine damaged.
3. In pieces, between all of those and the marks. That reads worse, but can lose and move nothing.

A wrong unit or a lost quotation mark is mended where it stands. What no attempt gets right keeps its source.
There is no I/O here: `translate` yields what to ask the engine, and is sent the answers.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from jethro.pair import Pair
from jethro.v1 import balancer_pb2
from jethro.v1.common_pb2 import WARNING_REASON_AMOUNT_CHANGED, WARNING_REASON_COPIED, WARNING_REASON_SPAN_DAMAGED
from jethro_parser.dialects import Dialect
from jethro_parser.document.marks import Kind, Mark
from jethro_parser.document.offsets import Link
from jethro_parser.document.problems import Problem
from jethro_parser.document.protected import has_word
from jethro_parser.sentence.attempt import Attempt, Version, blank, problem_in
from jethro_parser.sentence.checks import changes_units
from jethro_parser.sentence.checks.acronyms import Swap
from jethro_parser.sentence.checks.copies import translates_words
from jethro_parser.sentence.checks.numbers import hide_literals
from jethro_parser.sentence.pieces import find_pieces, join_pieces
from jethro_parser.sentence.placeholders import Span, add_spans, with_samples
from jethro_parser.sentence.tags import place_marks
from jethro_parser.sentence.tags.alignment import is_coarse
from jethro_parser.sentence.tags.phrases import link_phrase, tagged_phrases
from jethro_parser.sentence.terms import Glossary

__all__ = ["Exchange", "Translation", "Translator", "Version", "untranslated"]

_AMOUNT_CHANGED = Problem(WARNING_REASON_AMOUNT_CHANGED, "the engine changed an amount or a code in every attempt")
_COPIED = Problem(WARNING_REASON_COPIED, "the engine gave the source back")
_UNREADABLE = Problem(WARNING_REASON_SPAN_DAMAGED, "the engine's answer held a placeholder that it was not given")


@dataclass(slots=True)
class Translation:
    best: Version
    marks: Sequence[Mark]
    alternatives: list[tuple[Version, float]] = field(default_factory=list)
    problem: Problem | None = None  # why `best` is only the source


_Result = TypeVar("_Result")
_Asking = Generator[list[balancer_pb2.SourceSentence], list[balancer_pb2.Answer], _Result]
Exchange = _Asking[Translation]


class Translator:
    def __init__(self, dialect: Dialect, glossary: Glossary, pair: Pair, always_align: bool) -> None:
        self._pair = pair
        self._dialect = dialect
        self._glossary = glossary
        self._always_align = always_align

    def translate(
        self, text: str, marks: Sequence[Mark], terms: list[Span] | None = None, is_alone: bool = False
    ) -> Exchange:
        """`terms` are spans that are known already, in place of those that the glossary would find."""
        spans = with_samples(self._find_spans(text, terms), marks)
        align = self._always_align or _needs_alignment(text, marks)
        is_translatable = False  # as an unsound attempt has shown, so that a later copy is a failure
        for is_first in (True, False):
            if not has_word(blank(text, spans)):
                break
            attempt = Attempt(text, spans, self._dialect, self._pair, align, is_first)
            (answer,) = yield [attempt.request]
            problem = problem_in(answer)
            version = None if problem else attempt.read(answer)
            if version is None and attempt.has_safer_form:
                continue
            if answer.reason in (WARNING_REASON_AMOUNT_CHANGED, WARNING_REASON_SPAN_DAMAGED):
                break  # pieces leave out what it damaged; of an invention they would only hide the signs
            if problem:
                return untranslated(text, marks, problem)
            if version is None:
                break
            if attempt.is_copied(version):
                return untranslated(text, marks, _COPIED)
            version, damaged = attempt.check(version, is_alone)
            if is_first and (swap := attempt.swapped_acronyms(version)):
                damaged = [*damaged, *(yield from self._damaged_acronyms(swap))]
            if damaged:
                spans = add_spans(spans, damaged)
                is_translatable |= translates_words(blank(text, spans), version.text)
                continue
            if is_translatable and version.text == text:
                break
            placed: Sequence[Mark] | None = marks
            if marks and version.text != text:
                phrases = yield from self._link_phrases(text, marks, spans, version)
                placed = place_marks(text, marks, *version, phrases)
            if placed is None:
                break
            return Translation(version, placed, list(attempt.alternatives(answer)))
        joined = yield from self._translate_in_pieces(text, marks, spans)
        is_copy = is_translatable and joined.best.text == text and not joined.problem
        return untranslated(text, marks, _COPIED) if is_copy else joined

    def _find_spans(self, text: str, terms: list[Span] | None) -> list[Span]:
        protected = self._dialect.protector.find(text)
        if terms is None:
            terms = self._glossary.find(text, protected)
        return add_spans(terms, (Span(start, end, text[start:end]) for start, end in protected)) if protected else terms

    def _damaged_acronyms(self, swap: Swap) -> _Asking[list[Span]]:
        names = [span.translation for span in swap.lost]
        answers = yield [Attempt(name, [], self._dialect, self._pair, align=False).request for name in names]
        both = zip(names, answers, strict=True)
        return swap.damaged([name if each.reason == WARNING_REASON_COPIED else each.text for name, each in both])

    def _link_phrases(
        self, text: str, marks: Sequence[Mark], spans: list[Span], version: Version
    ) -> _Asking[list[Link]]:
        """Find the tags' phrases in a translation whose alignment is too coarse to place them."""
        links = version.links or [Link((0, len(text)), (0, len(version.text)))]
        if not any(is_coarse(link, text, version.text) for link in links):
            return []
        phrases = tagged_phrases(blank(text, spans), marks)
        attempts = [Attempt(text[start:end], [], self._dialect, self._pair, align=False) for start, end in phrases]
        answers = (yield [attempt.request for attempt in attempts]) if attempts else []
        return [
            link
            for phrase, attempt, answer in zip(phrases, attempts, answers, strict=True)
            if (alone := attempt.read(answer))
            for link in link_phrase(text, phrase, alone.text, version.text)
        ]

    def _translate_in_pieces(self, text: str, marks: Sequence[Mark], spans: list[Span]) -> Exchange:
        spans = add_spans(spans, hide_literals(blank(text, spans), self._pair))
        pieces = list(find_pieces(text, marks, spans))
        attempts = [
            Attempt(text[start:end], [], self._dialect, self._pair, self._always_align) for start, end in pieces
        ]
        answers = (yield [attempt.request for attempt in attempts]) if attempts else []
        versions = {}
        for piece, attempt, answer in zip(pieces, attempts, answers, strict=True):
            if problem := problem_in(answer):
                return untranslated(text, marks, problem)
            if (version := attempt.read(answer)) is None:
                return untranslated(text, marks, _UNREADABLE)
            if attempt.is_copied(version):
                return untranslated(text, marks, _COPIED)
            versions[piece], damaged = attempt.check(version)
            if damaged:
                return untranslated(text, marks, _AMOUNT_CHANGED)
        joined, placed = join_pieces(text, marks, spans, versions, self._pair.target)
        if changes_units(blank(text, spans), joined.text, self._pair, joined.spans):
            return untranslated(text, marks, _AMOUNT_CHANGED)
        return Translation(joined, placed)


def _needs_alignment(text: str, marks: Sequence[Mark]) -> bool:
    """Whether a tag lies inside the sentence. Atoms follow their placeholders, and a tag at an edge stays there."""
    return any(
        0 < mark.offset < len(text) and mark.kind not in (Kind.ATOM, Kind.GAP, Kind.REDUNDANT_SPACE) for mark in marks
    )


def untranslated(text: str, marks: Sequence[Mark], problem: Problem | None = None) -> Translation:
    whole = 0, len(text)
    return Translation(Version(text, [], [Link(whole, whole)]), marks, problem=problem)
