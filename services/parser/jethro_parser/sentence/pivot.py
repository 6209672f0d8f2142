"""Translates one sentence along a route: not at all, in one step, or in two steps that meet in English.

Each step is a whole `Translator`, with its own dialect and checks. The English in between is a sentence like any
other, with its marks in place. A glossary's terms are in the first and the last language, so they cross it untouched.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

from jethro.pair import Pair
from jethro.v1 import balancer_pb2
from jethro_parser.dialects import Dialect
from jethro_parser.document.marks import Mark
from jethro_parser.document.offsets import Link, Range
from jethro_parser.sentence.attempt import blank
from jethro_parser.sentence.checks import find_damaged
from jethro_parser.sentence.placeholders import Span
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sentence.translator import Exchange, Translation, Translator, Version, untranslated


class Step(NamedTuple):
    pair: Pair
    dialect: Dialect


class Question(NamedTuple):
    """What to ask the engines of one step."""

    step: int
    sentences: list[balancer_pb2.SourceSentence]


RouteExchange = Generator[Question, list[balancer_pb2.Answer], Translation]


class RouteTranslator:
    def __init__(self, steps: Sequence[Step], glossary: Glossary, always_align: bool) -> None:
        self._steps = steps
        self._glossary = glossary
        self._translators = [Translator(dialect, glossary, pair, always_align) for pair, dialect in steps]

    def translate(self, text: str, marks: Sequence[Mark], is_alone: bool = False) -> RouteExchange:
        if not self._steps:
            return untranslated(text, marks)
        if len(self._steps) == 1:
            return (yield from _at_step(0, self._translators[0].translate(text, marks, is_alone=is_alone)))
        return (yield from self._pivot(text, marks))

    def _pivot(self, text: str, marks: Sequence[Mark]) -> RouteExchange:
        """Take both steps, and again with placeholders for any number whose value the two together changed.

        Each step may be right by itself: one copies a Portuguese 1.234, and the other reads that as English.
        """
        first, last = self._steps
        spans = self._glossary.find(text, first.dialect.protector.find(text))
        translation = yield from self._take_steps(text, marks, spans)
        version, pair = translation.best, Pair(first.pair.source, last.pair.target)
        source = blank(text, sorted(span.source for span in version.spans))
        if damaged := find_damaged(source, blank(version.text, sorted(span.target for span in version.spans)), pair):
            translation = yield from self._take_steps(text, marks, sorted(spans + damaged))
        return translation

    def _take_steps(self, text: str, marks: Sequence[Mark], spans: list[Span]) -> RouteExchange:
        """`spans` cross the English as they are, and get their translations in the second step."""
        kept = [Span(span.start, span.end, text[span.start : span.end]) for span in spans]
        first = yield from _at_step(0, self._translators[0].translate(text, marks, kept))
        if first.problem:
            return first
        english, places = first.best, dict(first.best.spans)
        moved = sorted(Span(*places[span.start, span.end], span.translation, span.is_term) for span in spans)
        second = yield from _at_step(1, self._translators[1].translate(english.text, first.marks, moved))
        if second.problem:  # the caller may not read English, so it gets its own words back
            return untranslated(text, marks, second.problem)
        alternatives = [(_compose(english, version), score) for version, score in second.alternatives]
        return Translation(_compose(english, second.best), second.marks, alternatives)


def _at_step(step: int, exchange: Exchange) -> RouteExchange:
    """The same exchange, with each request labelled by its step."""
    try:
        sentences = next(exchange)
        while True:
            sentences = exchange.send((yield Question(step, sentences)))
    except StopIteration as stop:
        translation: Translation = stop.value
        return translation


def _compose(first: Version, second: Version) -> Version:
    """The second step's version, with links that start from the first step's source."""
    return Version(
        second.text, _compose_words(first.links, second.links), list(_compose_spans(first.spans, second.spans))
    )


def _compose_words(first: list[Link], second: list[Link]) -> list[Link]:
    """Two words are linked if English words that overlap link them. Each dialect cuts the English its own way."""
    sources: defaultdict[int, list[Range]] = defaultdict(list)  # by offset in the English
    for source, english in first:
        for offset in range(*english):
            sources[offset].append(source)
    return sorted(
        {Link(source, target) for english, target in second for offset in range(*english) for source in sources[offset]}
    )


def _compose_spans(first: list[Link], second: list[Link]) -> Iterator[Link]:
    """Spans that touch are one span, so the two steps may group them differently. Such spans are copies."""
    for source, there in first:
        for onward, target in second:
            start, end = max(there[0], onward[0]), min(there[1], onward[1])
            if there == onward:
                yield Link(source, target)
            elif start < end:
                before, after = source[0] - there[0], target[0] - onward[0]
                yield Link((start + before, end + before), (start + after, end + after))
