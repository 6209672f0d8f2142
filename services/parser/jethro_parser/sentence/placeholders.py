"""Hides spans from an engine behind placeholders, and puts them back in its translation."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import regex

from jethro.languages.numbers import plain_digits
from jethro.languages.scripts import SOUTHEAST_ASIAN, has_unspaced, is_cjk
from jethro_parser.document.marks import Mark
from jethro_parser.document.offsets import Link, Substitution
from jethro_parser.document.protected import Protector, is_ordered
from jethro_parser.sentence.boundaries import Boundaries

_ADDRESS = re.compile(r"[/@$]|www\.")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{M}\p{N}]")
_CASED_LETTER = regex.compile(r"\p{LC}")
_CASELESS = regex.compile(rf"[\p{{Lo}}\p{{Lm}}{SOUTHEAST_ASIAN}]")
_ATTACHED_WORD = regex.compile(r"-?(?=[\p{LC}\d_])")
_COUNT = re.compile(
    r"%(?:\d\$|\(\w+\))?l{0,2}[diu]"
    r"|[$%#]?\{\{? ?(?i:n|num|number|total|(?:\w*[_.])?count|num_\w+) ?\}\}?|\{\{? ?\w+Count ?\}\}?"
    r"|(?::|%%?)(?i:num|number|total|(?:\w*_)?count)%{0,2}"
)
_COUNTED_WORD = regex.compile(r" \p{Ll}")
_NUMBER = re.compile(r"(?<![\dXx])\d++(?:[.,٫٬]\d++|[ \xa0\u202f'’]000(?!\d))*+")
_NOT_A_DIGIT = re.compile(r"\D")
_PADDING = re.compile(" {0,2}")  # two spans that touch have a space each


class Span(NamedTuple):
    start: int
    end: int
    translation: str  # its own text, but for a term or a number that the target writes in another way
    is_term: bool = False
    sample: str = ""  # a number to show in place of a count, for the plural form that the sentence is to take
    is_ordered: bool = False  # it holds an atom that must keep its order

    def spelt_for(self, sentence: str, is_first: bool) -> str:
        """The translation, with a capital if it opens the sentence. A span that is only copied keeps its case."""
        text = self.translation
        is_capital = is_first and sentence[0].isupper() and text.partition(" ")[0].islower()
        return text[0].title() + text[1:] if is_capital and text != sentence[self.start : self.end] else text


def add_spans(spans: Iterable[Span], more: Iterable[Span]) -> list[Span]:
    """Add each span that overlaps none that is there already. The result is in order."""
    ordered = sorted(spans)
    for new in more:
        index = bisect_left(ordered, new.end, key=lambda span: span.start)
        if index == 0 or ordered[index - 1].end <= new.start:
            ordered.insert(index, new)
    return ordered


class Unmasked(NamedTuple):
    text: str
    moves: list[Link]  # from the translation as it came to `text`
    spans: list[Link]  # from the sentence to `text`


class _Place(NamedTuple):
    """Where a span came back in a translation."""

    start: int
    end: int
    number: str


def with_samples(spans: list[Span], marks: Sequence[Mark]) -> list[Span]:
    """The spans, with what their atoms say: a sample for each that is just a count, and whether they may move."""
    if ordered := [mark.offset for mark in marks if mark.is_ordered]:
        spans = [
            span._replace(is_ordered=bisect_left(ordered, span.start) < bisect_left(ordered, span.end))
            for span in spans
        ]
    samples = {(mark.offset, mark.offset + 1): mark.sample for mark in marks if mark.sample}
    return [span._replace(sample=samples.get(span[:2], "")) for span in spans] if samples else spans


class Masked:
    """A sentence with placeholders for its spans."""

    def __init__(
        self,
        sentence: str,
        spans: Sequence[Span],
        protector: Protector,
        is_first: bool = False,
        shows_counts: bool = False,
    ) -> None:
        """A first attempt shows counts as numbers: those with a sample, and the others too if it `shows_counts`."""
        self._sentence = sentence
        self._protector = protector
        self.spans = {str(number): span for number, span in enumerate(spans, 1)}
        samples = {number: span.sample for number, span in self.spans.items() if span.sample and is_first}
        counts = self._counts() if is_first and shows_counts else ()
        self.stand_ins = dict(zip(counts, _unused_numbers(sentence), strict=False)) | samples if spans else {}
        # A placeholder must be a word of its own, so it is padded with spaces where its span touches something.
        starts, ends = {span.start for span in spans}, {span.end for span in spans}
        self._padded = {start for start in starts if start in ends or _ALPHANUMERIC.match(sentence[start - 1 : start])}
        self._padded |= {end for end in ends if _ALPHANUMERIC.match(sentence, end)}
        self._padded -= {self.spans[number].end for number in samples}  # "24th" is one word
        # In "{n}px" they touch on purpose, and will again. In Chinese or Korean that is only how the script is written.
        self._glued = {edge for edge in self._padded if not _CASELESS.search(sentence, edge - 1, edge + 1)}
        masked = Substitution(sentence, (self._placeholder(*each) for each in self.spans.items()))
        self.text, self.moves = masked.text, masked.links

    def unmask(self, translation: str, forced: Sequence[str] = ()) -> Unmasked | None:
        """None unless each span came back once, and in an order that it may have.

        Those with a `forced` number may come back translated, in place of their placeholders.
        """
        if not self.spans:
            return Unmasked(translation, [], [])
        if translation == self.text:
            return self._unmask_copy()
        matches = self._protector.placeholder.finditer(translation)
        places = [_Place(*match.span(), plain_digits(match[1])) for match in matches]
        places += self._find_stand_ins(translation)
        for number in sorted({*forced} - {place.number for place in places}, key=self._longest_first):
            places += self._find_term(translation, number, places)
        places.sort()
        order = [place.number for place in places]
        has_moved = order != list(self.spans)
        if has_moved and not self._may_come_in(order):
            return None

        replacements, margins, position = [], [], 0
        for place in places:
            span = self.spans[place.number]
            start, before = self._fit_start(translation[position : place.start], place, has_moved)
            end, after = self._fit_end(translation, place, has_moved)
            replacements.append((start, end, before + span.spelt_for(self._sentence, is_first=start == 0) + after))
            margins.append((len(before), len(after)))
            position = end
        restored = Substitution(translation, replacements)
        spans = [
            Link(self.spans[number][:2], (start + before, end - after))
            for number, (_, (start, end)), (before, after) in zip(order, restored.links, margins, strict=True)
        ]
        return Unmasked(restored.text, restored.links, spans)

    def _find_stand_ins(self, translation: str) -> Iterator[_Place]:
        """Where the numbers came back, however they are grouped. Counts with the same number keep their order."""
        found = (
            [(_NOT_A_DIGIT.sub("", plain_digits(each[0])), each.span()) for each in _NUMBER.finditer(translation)]
            if self.stand_ins
            else []
        )
        for shown in set(self.stand_ins.values()):
            numbers = [number for number, each in self.stand_ins.items() if each == shown]
            copies = [copy for digits, copy in found if digits == _NOT_A_DIGIT.sub("", shown)]
            yield from (_Place(*copy, number) for copy, number in zip(copies, cycle(numbers)))

    def _unmask_copy(self) -> Unmasked:
        """The engine changed nothing, so every space that was added goes again."""
        texts = (span.spelt_for(self._sentence, is_first=span.start == 0) for span in self.spans.values())
        restored = Substitution(self.text, [(*move.target, text) for move, text in zip(self.moves, texts, strict=True)])
        spans = [Link(there.source, back.target) for there, back in zip(self.moves, restored.links, strict=True)]
        return Unmasked(restored.text, restored.links, spans)

    def _fit_start(self, before: str, place: _Place, has_moved: bool) -> tuple[int, str]:
        """Where the span's replacement starts, which may take in a space; and a space to add, if it needs one."""
        span = self.spans[place.number]
        if before.endswith(" "):
            is_unwanted = self._is_space_unwanted(span.start, span.translation[0], before[-2:-1], has_moved)
            return place.start - is_unwanted, ""
        return place.start, " " if _CASED_LETTER.match(before[-1:]) and span.start not in self._glued else ""

    def _fit_end(self, translation: str, place: _Place, has_moved: bool) -> tuple[int, str]:
        """The same for its end."""
        span = self.spans[place.number]
        if (padding := _PADDING.match(translation, place.end)) and padding[0]:
            neighbour = translation[padding.end() : padding.end() + 1]
            is_unwanted = self._is_space_unwanted(span.end, span.translation[-1], neighbour, has_moved)
            return padding.end() if is_unwanted else place.end, ""
        attached = _ATTACHED_WORD.match(translation, place.end)
        if attached and (self._would_grow(span) or (not attached[0] and span.end in self._padded - self._glued)):
            return attached.end(), " "
        return place.end, ""

    def _is_space_unwanted(self, edge: int, own: str, neighbour: str, has_moved: bool) -> bool:
        """Of the space between a span's own character and its neighbour. `edge` is that side's offset in the source."""
        if edge in self._glued and not has_moved:
            return True
        if is_cjk(neighbour):
            return edge in self._padded or is_cjk(own)
        return has_unspaced(neighbour) and has_unspaced(own)

    def _placeholder(self, number: str, span: Span) -> tuple[int, int, str]:
        before, after = (" " * (edge in self._padded) for edge in span[:2])
        return span.start, span.end, before + self.stand_ins.get(number, self._protector.stem + number) + after

    def _counts(self) -> Iterator[str]:
        """The variables that count the word after them. A model takes a placeholder for a name: "alertas X1"."""
        for number, span in self.spans.items():
            is_before_word = _COUNTED_WORD.match(self._sentence, span.end)
            if is_before_word and not span.is_term and _COUNT.fullmatch(span.translation):
                yield number

    def _longest_first(self, number: str) -> tuple[int, int]:
        return -len(self.spans[number].translation), int(number)

    def _find_term(self, translation: str, number: str, taken: list[_Place]) -> list[_Place]:
        """The first free place of a term as whole words, which an engine's dialect may have cased and spaced anew."""
        places = _occurrences(self.spans[number].translation, translation)
        free = (place for place in places if not any(place[0] < end and place[1] > start for start, end, _ in taken))
        return [_Place(*place, number)] if (place := next(free, None)) else []

    def _may_come_in(self, order: list[str]) -> bool:
        ordered = [number for number, span in self.spans.items() if span.is_ordered or is_ordered(span.translation)]
        return sorted(order) == sorted(self.spans) and [number for number in order if number in ordered] == ordered

    def _would_grow(self, span: Span) -> bool:
        """Whether a word that the engine attached to the span would read as a part of it."""
        return bool(_ADDRESS.search(span.translation)) and not _ATTACHED_WORD.match(self._sentence, span.end)


def _unused_numbers(sentence: str) -> Iterator[str]:
    """Numbers that take a language's usual plural, and are too long for a model to spell out."""
    return (digits for digits in ("137", "268", "359", "476") if digits not in sentence)


def _occurrences(term: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the term stands as whole words, whatever its case and spaces.

    A regular expression for each term would take longer to compile than this takes to search.
    """
    boundaries = Boundaries(text)
    places = [index for index, character in enumerate(text) if not character.isspace()]
    letters, wanted = ("".join(each.lower()[0] for each in whole if not each.isspace()) for whole in (text, term))
    first = letters.find(wanted)
    while first >= 0:
        start, end = places[first], places[first + len(wanted) - 1] + 1
        if boundaries.are_around(start, end):
            yield start, end
        first = letters.find(wanted, first + 1)
