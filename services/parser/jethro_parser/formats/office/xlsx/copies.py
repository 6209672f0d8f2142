"""The places that repeat the text of a cell, and so must get its translation.

Excel offers to repair a workbook if a table's header or its total's label differs from what the table's definition
says, or if two of its headers are the same. A chart's copies are what programs show that do not read the cells.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

from jethro_parser.document.model import PAUSE, Edit, Pausing
from jethro_parser.formats.office.xlsx.cells import Cells
from jethro_parser.formats.office.xlsx.strings import check_length, encode, encode_attribute, refusal
from jethro_parser.formats.office.xlsx.workbook import Workbook
from jethro_parser.formats.xml_tree import Element

_MAX_NAME_LENGTH = 255


class _Header(NamedTuple):
    column: Element
    position: int
    taken: dict[str, int]  # the folded names in its table, old and new, with the indexes of their columns


class Copies:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._headers: defaultdict[int, list[_Header]] = defaultdict(list)  # by the numbers of their texts
        self._totals: defaultdict[int, list[Element]] = defaultdict(list)
        self._labels: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)  # in charts, by their text

    def find_in_tables(self, cells: Cells) -> Pausing[None]:
        for table in self._workbook.tables.values():
            taken, last_row = dict(table.indexes), table.area.row(table.area.bottom - table.area.top)
            for index, column in enumerate(table.columns):
                if table.header_rows and (text := cells.text_at(table.area.column(index))) is not None:
                    self._headers[text].append(_Header(column, index, taken))
                has_label = table.total_rows and column.attribute(self._workbook.xml, "totalsRowLabel")
                if has_label and (text := cells.text_at(last_row.column(index))) is not None:
                    self._totals[text].append(column)
                yield PAUSE

    def add_label(self, label: Element) -> None:
        self._labels[label.text(self._workbook.xml)].append((label.content_start, label.content_end))

    def update(self, number: int, old: str, new: str) -> Sequence[Edit]:
        """The edits for a text's translation. Raises `UnsoundError` for one that a table cannot have."""
        xml, headers, totals = self._workbook.xml, self._headers.get(number, ()), self._totals.get(number, ())
        if headers or totals:
            check_length(new, _MAX_NAME_LENGTH)
        if any(header.taken.get(new.casefold(), header.position) != header.position for header in headers):
            raise refusal("its translation is the name of another column of its table")
        for header in headers:
            header.taken[new.casefold()] = header.position
        return [
            *(header.column.set_attribute(xml, "name", encode_attribute(new)) for header in headers),
            *(column.set_attribute(xml, "totalsRowLabel", encode_attribute(new)) for column in totals),
            *(Edit(start, end, escape(encode(new))) for start, end in self._labels.pop(old, ())),
        ]
