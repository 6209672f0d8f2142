"""Finds all that depends on the text of a workbook's cells."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from jethro_parser.document.model import PAUSE, Pausing
from jethro_parser.formats.office.xlsx.areas import (
    ALL_SHEETS,
    ANYWHERE,
    NOWHERE,
    Area,
    Spread,
    hull,
    one_sheet,
    parse_area,
    spread_of,
)
from jethro_parser.formats.office.xlsx.cells import Cells, Place, Reader, read_cells
from jethro_parser.formats.office.xlsx.formulas import FormulaReader
from jethro_parser.formats.office.xlsx.strings import decode
from jethro_parser.formats.office.xlsx.workbook import Workbook, count
from jethro_parser.formats.parts import Part
from jethro_parser.formats.xml_tree import Element

_RULES_ON_TEXT = frozenset("beginsWith containsText duplicateValues endsWith notContainsText uniqueValues".split())
_RULES_ON_EMPTINESS = frozenset("containsBlanks containsErrors notContainsBlanks notContainsErrors".split())
_VALIDATIONS_OF_TEXT = frozenset(["custom", "list", "textLength"])
_TABLE_FORMULAS = "calculatedColumnFormula", "totalsRowFormula"
_FILTERS_ON_TEXT = frozenset(["customFilters", "extLst", "filters"])
_MAX_AREAS = 10_000  # of one rule
_NUMBER = re.compile(r"[\d.+-]++")
_NAMES_A_COLUMN = re.compile(r"[\w.]\[")
_QUOTED_WORD = re.compile(r"[^\W\d_]{2}")


class Findings(NamedTuple):
    cells: Cells
    kept: dict[int, Reader]  # by the numbers of the texts
    wording_formula: Place | None  # the first that gives words of its own


class _Formula(NamedTuple):
    text: str
    sheets: range  # of its references that name none
    spread: Spread = NOWHERE
    is_list: bool = False


_Uses = Iterator[Area | _Formula | None]  # None for a pause


class Dependents:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._xml = workbook.xml
        self._cells = Cells(workbook)
        self._reader = Reader.FORMULA
        self._formulas = FormulaReader(workbook, lambda area: self._cells.read(area, self._reader))
        self._wording_formula: Place | None = None

    def find(self) -> Pausing[Findings]:
        workbook, with_formulas = self._workbook, []
        yield from workbook.read_tables()
        for part, sheet in workbook.worksheets():
            if (yield from self._cells.add_sheet(part, sheet)):
                with_formulas.append((part, sheet))
        for part, sheet in with_formulas:
            yield from self._note(Reader.FORMULA, self._of_cells(part, sheet))
        for part, sheet in workbook.worksheets():
            yield from self._note_rules(part, sheet)
        yield from self._note(Reader.PIVOT_TABLE, self._of_pivot_tables())
        yield from self._note_tables()
        yield from self._note(Reader.FORMULA, self._of_names_of_columns())
        if self._formulas.lists_names:
            yield from self._note(Reader.VALIDATION, self._of_all_names())
        if self._formulas.builds_references:
            yield from self._note(Reader.FORMULA, (table.header for table in workbook.tables.values()))
        return Findings(self._cells, (yield from self._cells.settle()), self._wording_formula)

    def _note(self, reader: Reader, uses: _Uses) -> Pausing[None]:
        self._reader = reader
        for use in uses:
            if isinstance(use, Area):
                self._cells.read(use, reader)
            elif use:
                self._formulas.read(*use)
            yield PAUSE

    def _note_rules(self, part: Part, sheet: int) -> Pausing[None]:
        for rule in self._workbook.blocks(part, "autoFilter", "conditionalFormatting", "dataValidation"):
            if rule is None:
                yield PAUSE
            elif rule.name == "autoFilter":
                area = parse_area(rule.attribute(self._xml, "ref"), one_sheet(sheet))
                yield from self._note(Reader.FILTER, self._of_filter(rule, area))
            elif rule.name == "dataValidation":
                yield from self._note(Reader.VALIDATION, self._of_validation(rule, sheet))
            else:
                yield from self._note(Reader.CONDITIONAL_FORMAT, self._of_conditional_format(rule, sheet))

    def _note_tables(self) -> Pausing[None]:
        workbook, xml, sliced = self._workbook, self._xml, set()
        for part in workbook.parts_with("slicerCacheDefinition"):
            for slicer in workbook.blocks(part, "slicerCacheDefinition"):
                sliced.add(slicer and decode(slicer.attribute(xml, "sourceName")).casefold())
                yield PAUSE
        has_queries = "connections" in workbook.roots.values()  # their own language may name any table's columns
        for table in workbook.tables.values():
            is_queried = has_queries or table.element.attribute(xml, "tableType") in ("queryTable", "xml")
            yield from self._note(Reader.QUERY, iter([table.area if is_queried else None]))
            headers = (table.header.column(index) for name, index in table.indexes.items() if name in sliced)
            yield from self._note(Reader.FILTER, chain(headers, self._of_filter(table.element, table.area)))
            spread = Spread(down=max(table.body.bottom - table.body.top, 0))
            formulas = (each.text(xml) for name in _TABLE_FORMULAS for each in table.element.outermost(name))
            yield from self._note(Reader.FORMULA, (_Formula(each, table.area.sheets, spread) for each in formulas))

    def _of_cells(self, part: Part, sheet: int) -> _Uses:
        for found in read_cells(self._workbook, part, sheet):
            if found is None:
                yield None
            elif formula := found[1].first("f"):
                yield from self._of_cell(*found, formula)

    def _of_cell(self, place: Place, cell: Element, formula: Element) -> _Uses:
        xml, sheets, spread = self._xml, one_sheet(place.sheet), NOWHERE
        if reference := formula.attribute(xml, "ref"):
            area, kind = parse_area(reference, sheets), formula.attribute(xml, "t")
            if kind == "shared":
                spread = spread_of([area], place.row, place.column)
            elif kind == "dataTable":  # its inputs are in the row above it and the column before it
                yield area._replace(top=area.top - 1, left=area.left - 1)
            else:  # the results of an array
                yield area
        if (result := cell.attribute(xml, "t")) == "s":
            yield Area(sheets, place.row, place.column, place.row, place.column)
        if text := formula.text(xml):
            yield _Formula(text, sheets, spread)
        if not self._wording_formula and result in ("", "str") and _gives_words(xml, cell, text):
            self._wording_formula = place

    def _of_filter(self, filter_: Element, area: Area) -> _Uses:
        for column in filter_.outermost("filterColumn"):
            if any(each.name in _FILTERS_ON_TEXT for each in column.children):
                yield area._replace(top=area.top + 1).column(count(column.attribute(self._xml, "colId"), 0))

    def _of_validation(self, validation: Element, sheet: int) -> _Uses:
        kind, (areas, spread) = validation.attribute(self._xml, "type"), self._areas_of(validation, sheet)
        yield from areas if kind in _VALIDATIONS_OF_TEXT else ()
        yield from (_Formula(each, one_sheet(sheet), spread, kind == "list") for each in self._formulas_in(validation))

    def _of_conditional_format(self, format_: Element, sheet: int) -> _Uses:
        reads_cells, (areas, spread) = False, self._areas_of(format_, sheet)
        for rule in format_.outermost("cfRule"):
            kind, formulas = rule.attribute(self._xml, "type"), self._formulas_in(rule)
            reads_cells |= kind in _RULES_ON_TEXT or (kind == "cellIs" and not all(map(_NUMBER.fullmatch, formulas)))
            formulas += (each.attribute(self._xml, "val") for each in rule.outermost("cfvo"))
            if kind not in _RULES_ON_EMPTINESS:
                yield from (_Formula(each, one_sheet(sheet), spread) for each in formulas)
        yield from areas if reads_cells else ()

    def _areas_of(self, rule: Element, sheet: int) -> tuple[list[Area], Spread]:
        """The cells that a rule is for. Programs differ on the corner that its formulas are written for."""
        child = rule.child("sqref")
        references = (child.text(self._xml) if child else rule.attribute(self._xml, "sqref")).split(None, _MAX_AREAS)
        if not 0 < len(references) <= _MAX_AREAS:
            return [Area(one_sheet(sheet))], ANYWHERE
        areas = [parse_area(each, one_sheet(sheet)) for each in references]
        corners = areas[0], min(areas, key=_corner), hull(areas)
        return areas, Spread(*map(max, *(spread_of(corners[-1:], *_corner(each)) for each in corners)))

    def _formulas_in(self, rule: Element) -> list[str]:
        plain = (each for each in rule.children if each.name.startswith("formula") and not each.children)
        return [each.text(self._xml) for each in (*plain, *rule.outermost("f"))]

    def _of_pivot_tables(self) -> _Uses:
        """Their sources, and their own cells, which Excel writes again from the names in their definitions."""
        workbook, xml = self._workbook, self._xml
        for part in workbook.parts_with("pivotCacheDefinition", "pivotTableDefinition"):
            for each in workbook.blocks(part, "location", "rangeSet", "worksheetSource"):
                if each and each.name == "location" and (sheet := workbook.sheet_of(part)) is not None:
                    yield (area := parse_area(each.attribute(xml, "ref"), one_sheet(sheet)))
                    if filters := count(each.attribute(xml, "rowPageCount"), 0):  # above it, three columns apart
                        right = area.left + 3 * count(each.attribute(xml, "colPageCount"), 1) - 2
                        yield area._replace(top=area.top - filters - 1, bottom=area.top, right=right)
                else:
                    yield self._source_of_pivot(each) if each and each.name != "location" else None

    def _source_of_pivot(self, source: Element) -> Area | _Formula | None:
        name, sheet = (decode(source.attribute(self._xml, each)) for each in ("name", "sheet"))
        index = self._workbook.indexes.get(sheet.casefold())
        if table := self._workbook.tables.get(name.partition("[")[0].casefold()):
            return table.area
        if name:
            return _Formula(name, ALL_SHEETS if index is None else one_sheet(index))
        return None if index is None else parse_area(source.attribute(self._xml, "ref"), one_sheet(index))

    def _of_names_of_columns(self) -> _Uses:
        """A name that no formula uses still breaks if its table's column is renamed. ROWS reads only the header."""
        for (sheet, _), formula in self._workbook.names.items():
            if self._workbook.tables and _NAMES_A_COLUMN.search(formula):
                yield _Formula(f"ROWS({formula})", ALL_SHEETS if sheet is None else one_sheet(sheet), ANYWHERE)

    def _of_all_names(self) -> _Uses:
        yield from (table.area for table in self._workbook.tables.values())
        for sheet, name in self._workbook.names:
            if not name.startswith("_xlnm."):  # such as the area to print
                yield _Formula(name, ALL_SHEETS if sheet is None else one_sheet(sheet))


def _corner(area: Area) -> tuple[int, int]:
    return area.top, area.left


def _gives_words(xml: str, cell: Element, formula: str) -> bool:
    """Whether a formula quotes a word, and its last result, if it has one, is text."""
    value = cell.first("v")
    if value and value.content_start < value.content_end and not cell.attribute(xml, "t"):
        return False
    return any(map(_QUOTED_WORD.search, formula.split('"')[1::2]))
