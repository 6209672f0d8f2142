"""Where a translation is cut into cues, and a cue into lines.

Both are one search: for the gaps between words that together cost least. A gap costs less after punctuation, and a
piece costs more the further it is from its due length.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import ceil
from typing import NamedTuple

from jethro.languages.scripts import has_unspaced, is_cjk
from jethro.languages.words import line_edges, word_edges
from jethro_parser.document.marks import WORD
from jethro_parser.document.offsets import Range
from jethro_parser.formats.subtitles.parts import Room
from jethro_parser.formats.subtitles.phrases import has_stop
from jethro_parser.formats.text.wrapping import count_columns

LINE_COLUMNS, CJK_LINE_COLUMNS = 42, 32  # 16 Chinese characters
_OVERHANG = 1.2  # a line this much too long reads better than a third line

_SPACE = re.compile(r"(?<![«„(\[¿¡ ]) ++(?![?!:;»%)\]–—,.…-]++(?: |$))")
_HAS_WORD = re.compile(rf"[^\W_]|{WORD}")
_PARTICLE = re.compile("[\u3041-\u309f的了着过地得吗呢吧们]")  # it belongs to the word before it
_NEAR = 3  # the gaps that are tried on each side of where a cut is wanted
# Costs are in characters, or columns, of distance from the wanted place.
_AFTER_STOP, _AFTER_COMMA, _AFTER_SHORT_WORD, _BEFORE_PARTICLE = -16, -9, 2, 12
_SLACK = 0.25  # the share by which a cue may differ from its due length at no cost


class Gap(NamedTuple):
    start: int
    end: int
    cost: int = 0


def find_gaps(text: str) -> list[Gap]:
    """Where the text may be cut, so that each piece has a word."""
    spans = [space.span() for space in _SPACE.finditer(text)]
    if has_unspaced(text):
        edges = (edge for edge in line_edges(text) & word_edges(text) if 0 < edge < len(text))
        pairs = ((edge, text[edge - 1 : edge + 1]) for edge in edges)
        spans += [(edge, edge) for edge, pair in pairs if " " not in pair and (is_cjk(pair) or has_unspaced(pair))]
    gaps: list[Gap] = []
    for start, end in sorted(spans):
        previous = gaps[-1].end if gaps else 0
        if _HAS_WORD.search(text, previous, start):
            gaps.append(Gap(start, end, _cost_of_gap(text[previous:start], text[end : end + 1])))
    return gaps if gaps and _HAS_WORD.search(text, gaps[-1].end) else gaps[:-1]


def share_out(text: str, lengths: Sequence[int], aligned: Sequence[int]) -> list[Range]:
    """A piece of a translation for each cue. `lengths` are the source's, and `aligned` is where its cuts went.

    The alignment decides, unless a cue would then have far more or less to read than it had. Where there are fewer
    words than cues, a word stays on the screen through several.
    """
    gaps = find_gaps(text) if aligned else []
    due = [length * len(text) / max(sum(lengths), 1) for length in lengths]
    if len(gaps) < len(aligned):
        words = _pieces(text, gaps)
        return [words[index * len(words) // len(lengths)] for index in range(len(lengths))]

    def cost(index: int, start: int, end: int) -> float:
        misfit = max(abs(end - start - due[index]) - _SLACK * due[index], 0)
        return 1.5 * misfit + (abs(end - aligned[index]) if index < len(aligned) else 0)

    return _pieces(text, _cheapest(gaps, list(zip(aligned, accumulate(due), strict=False)), len(text), cost))


def break_lines(text: str, room: Room) -> list[Gap]:
    """Where to end the lines of a part: as few as fit, and of about equal length."""
    columns = count_columns(text) + room.indent
    width = CJK_LINE_COLUMNS if columns - room.indent > 1.5 * len(text) else LINE_COLUMNS
    longest = max(_OVERHANG * width, room.widest + room.indent)
    if room.fewest == 1 and columns <= (longest if room.usual == 1 else width):
        return []
    gaps = find_gaps(text)
    at = range(len(text) + 1) if text.isascii() else [0, *accumulate(map(count_columns, text))]

    def length(start: int, end: int) -> int:
        return at[end] - at[start] + (0 if start else room.indent)

    def cut_into(count: int) -> list[Gap]:
        def cost(_: int, start: int, end: int) -> float:
            return abs(length(start, end) - columns / count) / 2 + 10 * max(length(start, end) - width, 0)

        wanted = [(bisect_left(at, columns * line / count - room.indent),) for line in range(1, count)]
        return _cheapest(gaps, wanted, len(text), cost)

    fewest = min(max(room.fewest, min(ceil(columns / width), room.usual), ceil(columns / longest)), len(gaps) + 1)
    cuts = cut_into(fewest)
    if fewest <= len(gaps) and any(length(*line) > longest for line in _pieces(text, cuts)):
        return cut_into(min(max(fewest + 1, ceil(columns / width)), len(gaps) + 1))
    return cuts


def _cheapest(
    gaps: Sequence[Gap], wanted: Sequence[Sequence[float]], length: int, cost: Callable[[int, int, int], float]
) -> list[Gap]:
    """A gap for each cut, near a place where it is `wanted`. `cost` prices a piece by its number and range."""
    # For each gap that the last cut may take: the least cost so far, and the cuts that give it.
    best: dict[int, tuple[float, tuple[int, ...]]] = {-1: (0, ())}
    ends = [*gaps, Gap(length, length), Gap(0, 0)]
    for number, places in enumerate([*wanted, ()]):
        lowest, highest = min(best) + 1, len(gaps) - len(wanted) + number
        middles = [min(max(bisect_left(gaps, (place,)), lowest), highest) for place in places]
        choices = {each for at in middles for each in range(max(at - _NEAR, lowest), min(at + _NEAR, highest + 1))}
        best = {
            index: min(
                (total + ends[index].cost + cost(number, ends[last].end, ends[index].start), (*cuts, index))
                for last, (total, cuts) in best.items()
                if last < index
            )
            for index in choices or [len(gaps)]
        }
    return [gaps[index] for index in best[len(gaps)][1][:-1]]


def _pieces(text: str, cuts: Sequence[Gap]) -> list[Range]:
    return [(one.end, other.start) for one, other in pairwise([Gap(0, 0), *cuts, Gap(len(text), len(text))])]


def _cost_of_gap(word: str, following: str) -> int:
    if not word[-1].isalnum():
        is_abbreviation = word[-1] == "." and (len(word) <= 3 or following.islower())
        if has_stop(word):
            return _AFTER_SHORT_WORD if is_abbreviation else _AFTER_STOP
        if word[-1] in ",;:–—，、；：،":
            return _AFTER_COMMA
    if _PARTICLE.match(following):
        return _BEFORE_PARTICLE
    return _AFTER_SHORT_WORD if len(word) <= 3 and word.islower() else 0  # mostly articles and prepositions
