"""Hides spans from an engine behind placeholders, and puts them back in its translation."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from jethro_parser.offsets import Link, Substitution
from jethro_parser.protected import ORDERED, Protector

_ADDRESS = regex.compile(r"[/@$]|www\.")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_GLUED = regex.compile(r"-?(?=\w)")


class Span(NamedTuple):
    start: int
    end: int
    translation: str  # its own text, unless it is a glossary's term

    def is_term_in(self, sentence: str) -> bool:
        return self.translation != sentence[self.start : self.end]

    def spelt_for(self, sentence: str, is_first: bool) -> str:
        """A term that comes to open the sentence takes its capital."""
        text = self.translation
        if is_first and sentence[0].isupper() and text.partition(" ")[0].islower() and self.is_term_in(sentence):
            return text[0].title() + text[1:]
        return text


class Unmasked(NamedTuple):
    text: str
    moves: list[Link]  # from the translation as it came to `text`
    spans: list[Link]  # from the sentence to `text`


class Masked:
    def __init__(self, sentence: str, spans: Sequence[Span], protector: Protector) -> None:
        self._sentence = sentence
        self._spans = {str(number): span for number, span in enumerate(spans, 1)}
        self._protector = protector
        # A placeholder must be a word of its own. The spaces that make it one are taken out again.
        starts, ends = {span.start for span in spans}, {span.end for span in spans}
        self._padded = {start for start in starts if start in ends or _ALPHANUMERIC.match(sentence[start - 1 : start])}
        self._padded |= {end for end in ends if _ALPHANUMERIC.match(sentence, end)}
        masked = Substitution(sentence, (self._placeholder(*each) for each in self._spans.items()))
        self.text, self.moves = masked.text, masked.links

    def unmask(self, translation: str) -> Unmasked | None:
        """None unless each placeholder came back once, and in an order that it may have."""
        if not self._spans:
            return Unmasked(translation, [], [])
        found = list(self._protector.placeholder.finditer(translation))
        order = [match[1] for match in found]
        has_moved = order != list(self._spans)
        if has_moved and not self._may_come_in(order):
            return None

        replacements, margins, position = [], [], 0
        for match in found:
            span, (start, end), gap = self._spans[match[1]], match.span(), ""
            if span.start in self._padded and not has_moved and translation.endswith(" ", position, start):
                start -= 1
            if span.end in self._padded and not has_moved:
                end += len(translation[end : end + 2]) - len(translation[end : end + 2].lstrip(" "))
            elif (glue := _GLUED.match(translation, end)) and self._would_grow(span):
                end, gap = glue.end(), " "
            replacements.append((start, end, span.spelt_for(self._sentence, is_first=start == 0) + gap))
            margins.append(len(gap))
            position = end
        restored = Substitution(translation, replacements)
        spans = [
            Link(self._spans[number][:2], (start, end - margin))
            for number, (_, (start, end)), margin in zip(order, restored.links, margins, strict=True)
        ]
        return Unmasked(restored.text, restored.links, spans)

    def _placeholder(self, number: str, span: Span) -> tuple[int, int, str]:
        before, after = (" " * (edge in self._padded) for edge in span[:2])
        return span.start, span.end, f"{before}{self._protector.stem}{number}{after}"

    def _may_come_in(self, order: list[str]) -> bool:
        ordered = [number for number, span in self._spans.items() if ORDERED.search(span.translation)]
        return sorted(order) == sorted(self._spans) and [number for number in order if number in ordered] == ordered

    def _would_grow(self, span: Span) -> bool:
        """Whether a word that the engine attached to the span would read as a part of it."""
        return bool(_ADDRESS.search(span.translation)) and not _GLUED.match(self._sentence, span.end)
