"""Rectangles of cells, and the way that Excel writes them. Rows and columns count from 1, and sheets from 0."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

ROWS, COLUMNS = 1 << 20, 1 << 14
ALL_SHEETS = range(1 << 30)
_CORNER = re.compile(r"(?:(\$?)([A-Za-z]{1,3}))?(?:(\$?)([0-9]{1,7}))?")


class Area(NamedTuple):
    sheets: range
    top: int = 1
    left: int = 1
    bottom: int = ROWS
    right: int = COLUMNS
    is_exact: bool = False  # its columns are the very ones that are meant, and not only bounds on them

    def column(self, index: int) -> "Area":
        return self._replace(left=self.left + index, right=self.left + index)

    def row(self, index: int) -> "Area":
        return self._replace(top=self.top + index, bottom=self.top + index)


EVERYTHING = Area(ALL_SHEETS)


class Spread(NamedTuple):
    """How far a formula is filled in each direction. What it refers to without a `$` moves as far."""

    up: int = 0
    left: int = 0
    down: int = 0
    right: int = 0


NOWHERE, ANYWHERE = Spread(), Spread(ROWS, COLUMNS, ROWS, COLUMNS)


def one_sheet(index: int) -> range:
    return range(index, index + 1)


def parse_area(text: str, sheets: range, spread: Spread = NOWHERE) -> Area:
    """All that a reference such as `B2`, `$A$1:C9`, `A:C` or `2:3` covers. One that is unsound covers its sheets."""
    rows, columns, is_exact = list[int](), list[int](), True
    for corner in map(_CORNER.fullmatch, text.split(":", 1)):
        if not corner:
            return Area(sheets)
        if corner[2]:
            column, moves = column_number(corner[2]), not corner[1]
            columns += column - moves * spread.left, column + moves * spread.right
            is_exact &= columns[-1] == columns[-2]
        if corner[4]:
            row, moves = int(corner[4]), not corner[3]
            rows += row - moves * spread.up, row + moves * spread.down
    (top, bottom), (left, right) = _bounds(rows, ROWS), _bounds(columns, COLUMNS)
    return Area(sheets, top, left, bottom, right, is_exact)


def hull(areas: Iterable[Area]) -> Area:
    """The smallest that holds them all."""
    sheets, tops, lefts, bottoms, rights, _ = zip(*areas, strict=True)
    both = range(min(each.start for each in sheets), max(each.stop for each in sheets))
    return Area(both, min(tops), min(lefts), max(bottoms), max(rights))


def spread_of(areas: Iterable[Area], row: int, column: int) -> Spread:
    """That of a formula which is written for one cell and serves these."""
    _, top, left, bottom, right, _ = hull(areas)
    return Spread(max(row - top, 0), max(column - left, 0), max(bottom - row, 0), max(right - column, 0))


@lru_cache(maxsize=COLUMNS)
def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def _bounds(places: list[int], count: int) -> tuple[int, int]:
    """A reference that moves off one edge of the sheet comes back at the other."""
    return (min(places), max(places)) if places and min(places) >= 1 and max(places) <= count else (1, count)
