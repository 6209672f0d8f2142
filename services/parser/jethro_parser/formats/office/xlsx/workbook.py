"""The sheets, tables and names of a workbook, and its parts that are read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from jethro.errors import invalid
from jethro_parser.document.model import PAUSE, Pausing
from jethro_parser.formats.office.namespaces import CHARTS, DRAWINGS, SHEETS
from jethro_parser.formats.office.package import Package
from jethro_parser.formats.office.xlsx.areas import Area, one_sheet, parse_area
from jethro_parser.formats.office.xlsx.strings import decode
from jethro_parser.formats.parts import Part, Parts, root_of
from jethro_parser.formats.xml_tree import Element, read_blocks, read_xml

# In the order of the source. Tables and charts hold copies of cells, so they come after all of those.
_ROOTS = (
    *("sst", "worksheet", "comments", "ThreadedComments", "wsDr", "dataModel", "drawing", "userShapes", "chartSpace"),
    *("table", "pivotCacheDefinition", "pivotTableDefinition", "slicerCacheDefinition"),
)
_MAX_KEY_LENGTH = 40
_COUNT = re.compile(r"\s*+[0-9]{1,9}\s*+")


class Sheet(NamedTuple):
    name: str
    part: str


@dataclass
class Table:
    area: Area
    header_rows: int
    total_rows: int
    element: Element
    columns: list[Element]
    indexes: dict[str, int] = field(default_factory=dict)  # of the columns, by their folded names

    @property
    def body(self) -> Area:
        return self.area._replace(top=self.area.top + self.header_rows, bottom=self.area.bottom - self.total_rows)

    @property
    def header(self) -> Area:
        return self.area._replace(bottom=self.area.top + self.header_rows - 1)


class Workbook:
    """Names of all kinds are folded, since Excel ignores their case."""

    def __init__(self, package: Package) -> None:
        self.package = package
        namespaces = *SHEETS, *CHARTS, *DRAWINGS
        self.roots = {name: root_of(data, namespaces) for name, data in package.archive.parts.items()}
        self.sheets: list[Sheet] = []
        self.names: dict[tuple[int | None, str], str] = {}  # formulas, by their sheet if they have one, and their name
        self.tables: dict[str, Table] = {}
        self._owners: dict[str, int] = {}
        self._read_main_part()
        self.indexes = {sheet.name.casefold(): index for index, sheet in enumerate(self.sheets)}
        by_root = defaultdict(list)
        for name, root in self.roots.items():
            by_root[root].append(name)
        self.parts = Parts(package.archive, (name for root in _ROOTS for name in by_root[root]), package.max_nesting)
        self.xml = self.parts.xml

    def parts_with(self, *roots: str) -> Iterator[Part]:
        return (part for part in self.parts if self.roots[part.name] in roots)

    def worksheets(self) -> Iterator[tuple[Part, int]]:
        """Each with its index among the sheets. One that the workbook does not list is shown by no program."""
        return ((part, self._owners[part.name]) for part in self.parts_with("worksheet") if part.name in self._owners)

    def blocks(self, part: Part, *names: str) -> Iterator[Element | None]:
        return self.parts.blocks(part, SHEETS, names)

    def sheet_of(self, part: Part) -> int | None:
        """The sheet that a part is, or belongs to."""
        return self._owners.get(part.name)

    def key(self, sheet: int, cells: str) -> str:
        """How a warning names a place."""
        return f"{self.sheets[sheet].name[:_MAX_KEY_LENGTH]}!{cells[:_MAX_KEY_LENGTH]}".removesuffix("!")

    def read_tables(self) -> Pausing[None]:
        for part in self.parts_with("table"):
            for element in self.blocks(part, "table"):
                if element and (sheet := self.sheet_of(part)) is not None:
                    name = element.attribute(self.xml, "displayName") or element.attribute(self.xml, "name")
                    self.tables[decode(name).casefold()] = self._read_table(element, sheet)
                yield PAUSE

    def _read_table(self, element: Element, sheet: int) -> Table:
        xml, columns = self.xml, list(element.outermost("tableColumn"))
        header_rows = count(element.attribute(xml, "headerRowCount"), 1)
        total_rows = count(element.attribute(xml, "totalsRowCount"), 0)
        indexes = {decode(column.attribute(xml, "name")).casefold(): index for index, column in enumerate(columns)}
        area = parse_area(element.attribute(xml, "ref"), one_sheet(sheet))
        return Table(area, header_rows, total_rows, element, columns, indexes)

    def _read_main_part(self) -> None:
        package, main = self.package, next((name for name, root in self.roots.items() if root == "workbook"), "")
        if not main:
            raise invalid("the file is a ZIP archive, but not an Excel workbook in XML; save it as XLSX")
        xml = read_xml(package.archive.parts[main], package.max_nesting, main)
        for each in filter(None, read_blocks(xml, 0, len(xml), SHEETS, ("definedName", "sheet"), package.max_nesting)):
            name = decode(each.attribute(xml, "name"))
            if each.name == "definedName":
                scope = count(each.attribute(xml, "localSheetId"), -1)
                self.names[scope if scope >= 0 else None, name.casefold()] = each.text(xml)
            elif each.attribute(xml, "id"):
                self._add_sheet(name, package.follow(main, xml, each, f"sheet {len(self.sheets) + 1}", SHEETS))
            else:  # a module of macros, which has no part
                self._add_sheet(name, "")

    def _add_sheet(self, name: str, part: str) -> None:
        if part not in self._owners:
            own = self.package.related(part, "comments", "pivotTable", "table", "threadedComment")
            self._owners |= dict.fromkeys([part, *own], len(self.sheets))
        self.sheets.append(Sheet(name, part))


def count(text: str, default: int) -> int:
    return int(text) if _COUNT.fullmatch(text) else default
