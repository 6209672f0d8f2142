"""Follows positions in a text through changes to it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

Range = tuple[int, int]


class Link(NamedTuple):
    """A part of a text, and what it became."""

    source: Range
    target: Range


class Substitution:
    """A text with some ranges replaced. They are given in order, and an empty one is an insertion."""

    def __init__(self, text: str, replacements: Iterable[tuple[int, int, str]]) -> None:
        self.links: list[Link] = []
        pieces: list[str] = []
        position = growth = 0
        for start, end, replacement in replacements:
            pieces += text[position:start], replacement
            self.links.append(Link((start, end), (start + growth, start + growth + len(replacement))))
            position, growth = end, growth + len(replacement) - (end - start)
        self.text = "".join(pieces) + text[position:]


class Origins:
    """Where each piece of a text was in its source."""

    def __init__(self) -> None:
        self._offsets = [0]  # in the text: of each piece, and of the end
        self._ranges: list[Range] = []

    def add(self, length: int, start: int, end: int) -> None:
        self._offsets.append(self._offsets[-1] + length)
        self._ranges.append((start, end))

    def pop(self) -> None:
        del self._offsets[-1], self._ranges[-1]

    def locate(self, start: int, end: int) -> Range | None:
        """The source of a range, or None if that cuts a piece that the source spells in another way."""
        offsets = self._offsets
        first, last = bisect_left(offsets, start), bisect_left(offsets, end) - 1
        first -= offsets[first] > start
        for piece, cut in (first, start), (last, end):
            (source_start, source_end), (before, after) = self._ranges[piece], offsets[piece : piece + 2]
            if before < cut < after and source_end - source_start != after - before:
                return None
        return self._ranges[first][0] + start - offsets[first], self._ranges[last][1] - (offsets[last + 1] - end)


def follow(links: list[Link], start: int, end: int) -> Range:
    """Where a range is after a substitution. It takes in the whole of any replacement that it cuts."""
    if before := bisect_right(links, start, key=lambda link: link.source[0]):
        (_, old_end), (new_start, new_end) = links[before - 1]
        start = new_start if start < old_end else start + new_end - old_end
    if before := bisect_left(links, end, key=lambda link: link.source[0]):
        (_, old_end), (_, new_end) = links[before - 1]
        end = new_end + max(end - old_end, 0)
    return start, end


def reverse(links: Iterable[Link]) -> list[Link]:
    return [Link(target, source) for source, target in links]
