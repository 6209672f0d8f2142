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
