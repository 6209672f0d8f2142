"""Hides spans from an engine behind placeholders, and puts them back in its translation."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from jethro_parser.document.offsets import Link, Substitution
from jethro_parser.document.protected import ORDERED, Protector

_ADDRESS = re.compile(r"[/@$]|www\.")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_GLUED = re.compile(r"-?(?=\w)")
_PADDING = re.compile(" {0,2}")  # two spans that touch have a space each


class Span(NamedTuple):
    start: int
    end: int
    translation: str  # its own text, unless a glossary says otherwise
    is_term: bool = False

    def spelt_for(self, sentence: str, is_first: bool) -> str:
        """A term that comes to open the sentence takes its capital, unless it is to stay as it is."""
        text = self.translation
        is_capital = is_first and sentence[0].isupper() and text.partition(" ")[0].islower()
        return text[0].title() + text[1:] if is_capital and text != sentence[self.start : self.end] else text


class Unmasked(NamedTuple):
    text: str
    moves: list[Link]  # from the translation as it came to `text`
    spans: list[Link]  # from the sentence to `text`


class _Found(NamedTuple):
    start: int
    end: int
    number: str


class Masked:
    def __init__(self, sentence: str, spans: Sequence[Span], protector: Protector) -> None:
        self._sentence = sentence
        self._protector = protector
        self.spans = {str(number): span for number, span in enumerate(spans, 1)}
        # A placeholder must be a word of its own. The spaces that make it one are taken out again.
        starts, ends = {span.start for span in spans}, {span.end for span in spans}
        self._padded = {start for start in starts if start in ends or _ALPHANUMERIC.match(sentence[start - 1 : start])}
        self._padded |= {end for end in ends if _ALPHANUMERIC.match(sentence, end)}
        masked = Substitution(sentence, (self._placeholder(*each) for each in self.spans.items()))
        self.text, self.moves = masked.text, masked.links

    def unmask(self, translation: str, forced: Sequence[str] = ()) -> Unmasked | None:
        """None unless each span came back once, and in an order that it may have.

        Those with a `forced` number may come back translated, in place of their placeholders.
        """
        if not self.spans:
            return Unmasked(translation, [], [])
        found = [_Found(*match.span(), match[1]) for match in self._protector.placeholder.finditer(translation)]
        for number in sorted({*forced} - {each.number for each in found}, key=self._longest_first):
            found += self._find_term(translation, number, found)
        found.sort()
        order = [each.number for each in found]
        has_moved = order != list(self.spans)
        if has_moved and not self._may_come_in(order):
            return None

        replacements, gaps, position = [], [], 0
        for start, end, number in found:
            span, gap = self.spans[number], ""
            if span.start in self._padded and not has_moved and translation.endswith(" ", position, start):
                start -= 1
            if span.end in self._padded and not has_moved and (padding := _PADDING.match(translation, end)):
                end = padding.end()
            elif (glue := _GLUED.match(translation, end)) and self._would_grow(span):
                end, gap = glue.end(), " "
            replacements.append((start, end, span.spelt_for(self._sentence, is_first=start == 0) + gap))
            gaps.append(gap)
            position = end
        restored = Substitution(translation, replacements)
        spans = [
            Link(self.spans[number][:2], (start, end - len(gap)))
            for number, (_, (start, end)), gap in zip(order, restored.links, gaps, strict=True)
        ]
        return Unmasked(restored.text, restored.links, spans)

    def _placeholder(self, number: str, span: Span) -> tuple[int, int, str]:
        before, after = (" " * (edge in self._padded) for edge in span[:2])
        return span.start, span.end, f"{before}{self._protector.stem}{number}{after}"

    def _longest_first(self, number: str) -> tuple[int, int]:
        return -len(self.spans[number].translation), int(number)

    def _find_term(self, translation: str, number: str, taken: list[_Found]) -> list[_Found]:
        """The first free place of a term as whole words, which an engine's dialect may have cased and spaced anew."""
        places = _occurrences(self.spans[number].translation, translation)
        free = (place for place in places if not any(place[0] < end and place[1] > start for start, end, _ in taken))
        return [_Found(*place, number)] if (place := next(free, None)) else []

    def _may_come_in(self, order: list[str]) -> bool:
        ordered = [number for number, span in self.spans.items() if ORDERED.search(span.translation)]
        return sorted(order) == sorted(self.spans) and [number for number in order if number in ordered] == ordered

    def _would_grow(self, span: Span) -> bool:
        """Whether a word that the engine attached to the span would read as a part of it."""
        return bool(_ADDRESS.search(span.translation)) and not _GLUED.match(self._sentence, span.end)


def _occurrences(term: str, text: str) -> Iterator[tuple[int, int]]:
    """A regular expression for each term would take longer to compile than this takes to search."""
    places = [index for index, character in enumerate(text) if not character.isspace()]
    letters, wanted = ("".join(each.lower()[0] for each in whole if not each.isspace()) for whole in (text, term))
    first = letters.find(wanted)
    while first >= 0:
        start, end = places[first], places[first + len(wanted) - 1] + 1
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            yield start, end
        first = letters.find(wanted, first + 1)
