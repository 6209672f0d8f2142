"""Where a workbook's text is, and which of it must stay as it is.

A text has a number: a shared string's index, or minus the offset of a cell that holds its own. One shared string serves
many cells, so it stays if any of them is read.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from jethro_parser.document.model import PAUSE, Pausing
from jethro_parser.formats.archive import damaged
from jethro_parser.formats.office.xlsx.areas import COLUMNS, EVERYTHING, ROWS, Area, column_letters, column_number
from jethro_parser.formats.office.xlsx.workbook import Workbook, count
from jethro_parser.formats.parts import Part
from jethro_parser.formats.xml_tree import Element

_ADDRESS = re.compile(r"\$?([A-Za-z]{1,3})\$?([0-9]{1,7})")
_STEPS = 1024  # between pauses
_RECENT_AREAS = 4096
_SPARE_STEPS = 200_000


class Reader(IntEnum):
    """What reads a cell's text."""

    FORMULA = 1
    VALIDATION = 2
    FILTER = 3
    CONDITIONAL_FORMAT = 4
    PIVOT_TABLE = 5
    QUERY = 6
    UNKNOWN = 7  # a formula that may read any cell


class Place(NamedTuple):
    sheet: int
    row: int
    column: int


@dataclass(slots=True)
class _Column:
    rows: "array[int]" = field(default_factory=lambda: array("i"))  # in order
    texts: "array[int]" = field(default_factory=lambda: array("q"))
    readers: bytearray = field(default_factory=bytearray)  # 0 for none


class Cells:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._columns: list[dict[int, _Column]] = [{} for _ in workbook.sheets]
        self._numbers: list[list[int]] = []  # of each sheet's columns, in order
        self._recent: set[Area] = set()
        self._steps_left = _SPARE_STEPS + len(workbook.xml) // 4  # so that the work is linear
        self._reader_of_all = 0
        self.has_own_texts = False
        self.places: dict[int, Place] = {}  # the first cell of each text

    def add_sheet(self, part: Part, sheet: int) -> Pausing[bool]:
        """The result is whether it has a formula."""
        has_formula = False
        for found in read_cells(self._workbook, part, sheet):
            if found is None:
                yield PAUSE
                continue
            has_formula |= bool(found[1].first("f"))
            if (text := _text_of(self._workbook.xml, found[1])) is not None:
                self._add(found[0], text)
        return has_formula

    def _add(self, place: Place, text: int) -> None:
        columns = self._columns[place.sheet]
        column = columns.get(place.column) or columns.setdefault(place.column, _Column())
        index = bisect_right(column.rows, place.row)
        column.rows.insert(index, place.row)
        column.texts.insert(index, text)
        column.readers.append(0)
        self.places.setdefault(text, place)
        self.has_own_texts |= text < 0

    def text_at(self, area: Area) -> int | None:
        """That of its first cell."""
        column = self._columns[area.sheets.start].get(area.left) or _Column()
        index = bisect_left(column.rows, area.top)
        return column.texts[index] if area.top in column.rows[index : index + 1] else None

    def read(self, area: Area, reader: Reader) -> None:
        """Note that the text in an area is read. No cell may be added after this."""
        if self._reader_of_all or area in self._recent:
            return
        if len(self._recent) > _RECENT_AREAS:
            self._recent.clear()
        self._recent.add(area)
        self._numbers = self._numbers or [sorted(each) for each in self._columns]
        if area == EVERYTHING or self._steps_left < 0:
            self._reader_of_all = Reader.UNKNOWN
            return
        for sheet in range(area.sheets.start, min(area.sheets.stop, len(self._columns))):
            numbers = self._numbers[sheet]
            numbers = numbers[bisect_left(numbers, area.left) : bisect_right(numbers, area.right)]
            self._steps_left -= 1 + len(numbers)
            for column in map(self._columns[sheet].__getitem__, numbers):
                last = bisect_right(column.rows, area.bottom)
                if (first := column.readers.find(0, bisect_left(column.rows, area.top), last)) >= 0:
                    column.readers[first:last] = column.readers[first:last].replace(b"\0", bytes([reader]))

    def settle(self) -> Pausing[dict[int, Reader]]:
        """The texts that must stay, each with what reads it."""
        kept: dict[int, Reader] = {}
        for column in (column for columns in self._columns for column in columns.values()):
            for step, (text, reader) in enumerate(zip(column.texts, column.readers, strict=True)):
                if (reader or self._reader_of_all) and text not in kept:
                    kept[text] = Reader(reader or self._reader_of_all)
                if step % _STEPS == 0:
                    yield PAUSE
        return kept


def read_cells(workbook: Workbook, part: Part, sheet: int) -> Iterator[tuple[Place, Element] | None]:
    """A sheet's cells that hold anything, and None for a pause. One without an address follows the one before it."""
    xml, row = workbook.xml, 0
    for element in workbook.blocks(part, "row"):
        if element is None:
            yield None
            continue
        row, column = count(element.attribute(xml, "r"), row + 1), 0
        for step, cell in enumerate(element.children, 1):
            address = _ADDRESS.fullmatch(cell.attribute(xml, "r"))
            row, column = (int(address[2]), column_number(address[1])) if address else (row, column + 1)
            if cell.name == "c" and cell.children:
                if not (0 < row <= ROWS and column <= COLUMNS):
                    raise damaged(f"sheet {sheet + 1} has a cell outside the grid, at {column_letters(column)}{row}")
                yield Place(sheet, row, column), cell
            if step % _STEPS == 0:
                yield None


def _text_of(xml: str, cell: Element) -> int | None:
    """The number of a cell's text, if it has one that is not a formula's result."""
    kind, value = cell.attribute(xml, "t"), cell.first("v")
    if kind == "s" and value:
        return index if (index := count(value.text(xml), -1)) >= 0 else None
    return -cell.start if kind in ("inlineStr", "str") and not cell.first("f") else None
