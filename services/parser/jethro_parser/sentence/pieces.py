"""The last resort: a sentence is cut at its spans and tags, and the translations of the pieces are joined."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from jethro_parser.document.marks import Kind, Mark
from jethro_parser.document.offsets import Link, Range, Substitution, follow
from jethro_parser.document.protected import has_word
from jethro_parser.sentence.attempt import Version, blank
from jethro_parser.sentence.placeholders import Span
from jethro_parser.sentence.spacing import follow_targets, punctuation_between, space_seams
from jethro_parser.sentence.splitting import trim
from jethro_parser.sentence.tags.gaps import lay_gaps, without_spacing


def find_pieces(text: str, marks: Sequence[Mark], spans: list[Span]) -> Iterator[Range]:
    prose, tags = blank(text, spans), without_spacing(text, marks)
    edges = {0, len(text), *(edge for span in spans for edge in span[:2]), *(mark.offset for mark in tags)}
    for between in pairwise(sorted(edges)):
        start, end = trim(text, *between)
        if has_word(prose[start:end]):
            yield start, end


def join_pieces(
    text: str, marks: Sequence[Mark], spans: list[Span], versions: Mapping[Range, Version], language: str
) -> tuple[Version, Sequence[Mark]]:
    """The sentence with its pieces and terms translated and spaced as `language` is, and its marks in their places."""
    parts = [(*piece, version.text) for piece, version in versions.items()]
    for span in spans:
        if span.translation != text[span.start : span.end]:
            parts.append((span.start, span.end, span.spelt_for(text, is_first=span.start == 0)))
    is_changed = any(translation != text[start:end] for start, end, translation in parts)
    ranges = sorted([*versions, *(span[:2] for span in spans)]) if is_changed else [(0, len(text))]
    joined = Substitution(text, sorted([*parts, *punctuation_between(text, ranges, language)]))
    spaced = space_seams(text, joined, {edge for each in ranges for edge in each}, language)

    links = [
        Link(_shift(source, piece[0]), _shift(target, start))
        for piece, (start, _) in joined.links
        if piece in versions
        for source, target in versions[piece].links
    ]
    moved = follow_targets((Link(span[:2], follow(joined.links, *span[:2])) for span in spans), spaced)
    if spaced.text != text:
        tags = _follow_marks(spaced.links, _follow_marks(joined.links, without_spacing(text, marks)))
        marks = lay_gaps(text, marks, spaced.text, tags)
    return Version(spaced.text, sorted(follow_targets(links, spaced) + moved), moved), marks


def _shift(extent: Range, distance: int) -> Range:
    return extent[0] + distance, extent[1] + distance


def _follow_marks(links: list[Link], marks: list[Mark]) -> list[Mark]:
    """The marks after a substitution. One inside a replacement moves to its edge, but never past another mark."""
    offsets = (follow(links, mark.offset, mark.offset)[mark.kind is Kind.CLOSE] for mark in marks)
    return list(map(Mark.at, marks, accumulate(offsets, max)))
