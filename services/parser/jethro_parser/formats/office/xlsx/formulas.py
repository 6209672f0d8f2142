"""Finds the cells whose text a formula's value may depend on.

Every reference is taken to be read, unless it is known not to be. A formula is reduced from the inside out: each call
reads some of its arguments, ignores the text in others, and may hand a reference on to the call around it.
"""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field

from jethro_parser.formats.office.xlsx.areas import (
    ALL_SHEETS,
    ANYWHERE,
    COLUMNS,
    EVERYTHING,
    NOWHERE,
    ROWS,
    Area,
    Spread,
    hull,
    one_sheet,
    parse_area,
)
from jethro_parser.formats.office.xlsx.strings import decode
from jethro_parser.formats.office.xlsx.workbook import Table, Workbook

_CELL, _COLUMN, _ROW = r"\$?[A-Za-z]{1,3}\$?[0-9]{1,7}", r"\$?[A-Za-z]{1,3}", r"\$?[0-9]{1,7}"
_NAME = r"""[^\s"'!#%&()*+,/:;<=>@\[\]^{}-]++"""
_TOKEN = re.compile(
    rf"""(?P<text> " (?:[^"]|"")*+ "? )
    | (?P<area> (?: {_CELL}(?::{_CELL})? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW} ) (?![\w.(\[!\\?]) )
    | (?P<sheet> ' (?:[^']|'')*+ '? !? | (?:\[[0-9]{{1,9}}\])? (?: {_NAME} (?::{_NAME})? )? ! )
    | (?P<error> \#[A-Z/0]++ [!?]? )
    | (?P<open> (?:{_NAME})? \( | \{{ ) | (?P<close> [)}}] ) | (?P<comma> [,;] )
    | (?P<table> (?:{_NAME})? \[ (?: '. | [^\[\]'] | \[ (?: '. | [^\[\]'] )*+ \]? )*+ \]? )
    | (?P<name> {_NAME} ) | (?P<operator> <> | \S )""",
    re.VERBOSE | re.DOTALL,
)
_SPECIFIER = re.compile(r"(?:'.|[^\[\]'])++", re.DOTALL)
_ESCAPED = re.compile(r"'(.)", re.DOTALL)
_INTEGER = re.compile(r"-?[0-9]{1,7}")
_ANY, _REST = range(1 << 30), range(1, 1 << 30)
# The arguments in which these functions see only whether a cell holds text.
_IGNORES_TEXT: dict[str, Container[int]] = {
    **dict.fromkeys("AVERAGE AVERAGEA COUNT COUNTA COUNTBLANK MAX MAXA MEDIAN MIN MINA PRODUCT SUM".split(), _ANY),
    **dict.fromkeys("STDEV STDEV.P STDEV.S STDEVP SUMPRODUCT SUMSQ VAR VAR.P VAR.S VARP".split(), _ANY),
    **dict.fromkeys("COLUMN COLUMNS ISBLANK ISERR ISERROR ISNA ISNONTEXT ISNUMBER ISTEXT N ROW ROWS".split(), _ANY),
    **dict.fromkeys("AVERAGEIFS LARGE MAXIFS MINIFS PERCENTILE QUARTILE SMALL SUMIFS".split(), (0,)),
    **dict.fromkeys(["RANK", "RANK.AVG", "RANK.EQ"], (1,)),
    **dict.fromkeys(["AVERAGEIF", "SUMIF"], (2,)),
    "SUBTOTAL": _REST,
}
# The arguments that these give back unread, whole or in part. Brackets are a function with no name.
_HANDS_ON: dict[str, Container[int]] = {"": _ANY, "CHOOSE": _REST, "IF": _REST, "INDEX": (0,), "SINGLE": _ANY}
_READS_AND_HANDS_ON = frozenset(["DROP", "IFS", "LET", "SWITCH", "TAKE", "XLOOKUP"])
_TESTS_OF_EMPTINESS = ["=", '""'], ["<>", '""']
_MAX_LENGTH, _MAX_DEPTH, _MAX_AREAS = 1 << 16, 40, 200  # Excel allows a formula 8,192 characters


class _TooComplexError(Exception):
    pass


@dataclass(slots=True)
class _Argument:
    tokens: list[str] = field(default_factory=list)  # a call is one
    areas: list[Area] = field(default_factory=list)  # those that it may stand for, which are not yet read
    is_computed: bool = False

    @property
    def integer(self) -> int | None:
        return int(text) if len(self.tokens) < 3 and _INTEGER.fullmatch(text := "".join(self.tokens)) else None


class FormulaReader:
    """Shows `read` each area whose text a formula depends on. Where that cannot be told, it is `EVERYTHING`."""

    def __init__(self, workbook: Workbook, read: Callable[[Area], None]) -> None:
        self._workbook = workbook
        self._read = read
        self._names: dict[tuple[int | None, str], list[Area]] = {}
        self._length = self._depth = 0
        self.builds_references = False  # from text, which may name any table's column
        self.lists_names = False  # a validation's list is whichever name or table a cell says
        self._is_list_of_names = False

    def read(self, formula: str, sheets: range, spread: Spread = NOWHERE, is_list: bool = False) -> None:
        self._length = self._depth = 0
        self._is_list_of_names = is_list and not any(sign in formula for sign in ('!"', '"!', "'!", ':"', '":'))
        try:
            self._read_all(self._reduce(formula, sheets, spread))
        except _TooComplexError:
            self._read(EVERYTHING)

    def _read_all(self, areas: Iterable[Area]) -> None:
        for area in areas:
            self._read(area)

    def _reduce(self, formula: str, home: range, spread: Spread) -> list[Area]:
        """The areas that a formula stands for, having read those that it reads."""
        self._length, self._depth = self._length + len(formula), self._depth + 1
        if self._length > _MAX_LENGTH or self._depth > _MAX_DEPTH:
            raise _TooComplexError
        calls, sheets = [("", [_Argument()])], home
        for token in _TOKEN.finditer(decode(formula)):
            kind, text, argument = token.lastgroup, token[0], calls[-1][1][-1]
            if kind == "sheet":
                sheets = self._sheets_named(text)
                continue
            if kind == "open":
                argument.areas += self._areas_named(text[:-1], sheets)  # a name may hold a function
                calls.append((text[:-1].upper().removeprefix("_XLFN."), [_Argument()]))
            elif kind == "close" and len(calls) > 1:
                areas = self._call(*calls.pop(), home)
                calls[-1][1][-1].areas += areas
            elif kind == "comma":
                calls[-1][1].append(_Argument())
            elif kind == "area":
                argument.areas.append(parse_area(text, sheets, spread))
            elif kind == "table":
                argument.areas += self._areas_of_table(text, sheets)
            elif kind == "name":
                argument.areas += self._areas_named(text, sheets)
            elif kind == "operator":
                argument.is_computed |= text != ":"
            if kind not in ("close", "comma"):
                argument.tokens.append(text)
            sheets = home
        if len(calls) > 1:
            raise _TooComplexError
        self._depth -= 1
        return [area for argument in calls[0][1] for area in self._settle(argument)]

    def _settle(self, argument: _Argument) -> list[Area]:
        """The areas that a whole argument stands for."""
        areas = [area for area in argument.areas if area.sheets]
        if areas and ":" in argument.tokens:
            areas = [hull(areas)]
        if not argument.is_computed and len(areas) <= _MAX_AREAS:
            return areas
        if argument.tokens[1:] not in _TESTS_OF_EMPTINESS:
            self._read_all(areas)
        return [] if argument.is_computed else [hull(areas)]

    def _call(self, name: str, arguments: Sequence[_Argument], home: range) -> list[Area]:
        values = [self._settle(each) for each in arguments]
        column = arguments[2].integer if len(arguments) > 2 else None
        result: list[Area] = []
        if name == "VLOOKUP" and column:
            values[1] = _columns_of(values[1], 0, column - 1)
        elif name == "INDEX" and column and all(each.left < each.right for each in values[0]):
            values[0] = _columns_of(values[0], column - 1)
        elif name == "LOOKUP" and len(values) > 2:
            values[2] = _stretched(values[2], values[1])
        elif name == "OFFSET":
            is_unknown = not (values[0] or "#REF!" in arguments[0].tokens)
            result, values[0] = [EVERYTHING] if is_unknown else [_offset(each, arguments) for each in values[0]], []
        elif name == "INDIRECT":
            result = self._indirect(arguments, home)
        for index, areas in enumerate(values):
            if index in _HANDS_ON.get(name, ()):
                result += areas
            elif index not in _IGNORES_TEXT.get(name, ()):
                self._read_all(areas)
                result += areas if name in _READS_AND_HANDS_ON else ()
        return [each._replace(is_exact=False) for each in result]

    def _indirect(self, arguments: Sequence[_Argument], home: range) -> list[Area]:
        tokens = arguments[0].tokens
        if len(arguments) == len(tokens) == 1 and tokens[0].startswith('"'):
            return self._reduce(tokens[0][1:-1].replace('""', '"'), home, NOWHERE)
        self.builds_references = True
        self.lists_names |= self._is_list_of_names
        return [] if self._is_list_of_names else [EVERYTHING]

    def _sheets_named(self, prefix: str) -> range:
        """Those of a prefix such as `Costs!` or `'May:June 26'!`. Another workbook's are none of these."""
        text = prefix[1:-2].replace("''", "'") if prefix.startswith("'") else prefix[:-1]
        if not (text := text.removeprefix("[0]").casefold()):
            return ALL_SHEETS
        indexes = [self._workbook.indexes.get(name) for name in text.split(":")]
        known = [index for index in indexes if index is not None]
        if not known or "[" in text:
            return range(0)
        return range(min(known), max(known) + 1) if len(known) == len(indexes) else ALL_SHEETS

    def _areas_named(self, name: str, sheets: range) -> list[Area]:
        names, name = self._workbook.names, name.casefold()
        if table := self._workbook.tables.get(name):
            return [table.body]
        is_local = (sheets.start, name) in names and (len(sheets) == 1 or (None, name) not in names)
        key = (sheets.start if is_local else None, name)
        if key in names and key not in self._names:
            self._names[key] = []  # for a name that refers to itself
            self._names[key] = self._reduce(names[key], ALL_SHEETS if key[0] is None else one_sheet(key[0]), ANYWHERE)
        self._length += len(areas := self._names.get(key, []))
        if self._length > _MAX_LENGTH:
            raise _TooComplexError
        return areas

    def _areas_of_table(self, reference: str, sheets: range) -> list[Area]:
        """For a reference such as `Sales[[#This Row],[Price]]`. It names its columns, so their headers are read."""
        name, _, rest = reference.partition("[")
        tables = self._workbook.tables
        self._length += 0 if name else len(tables) * len(reference)
        if self._length > _MAX_LENGTH:
            raise _TooComplexError
        if name:
            found = [table] if (table := tables.get(name.casefold())) else []
        else:
            found = [each for each in tables.values() if each.area.sheets.start in sheets]
        return [self._area_of_table(each, _SPECIFIER.findall(rest.casefold())) for each in found]

    def _area_of_table(self, table: Table, specifiers: Sequence[str]) -> Area:
        names = [_ESCAPED.sub(r"\1", each) for each in specifiers]
        spellings = {spelling for name in names for spelling in (name, name.strip(), name.removeprefix("@"))}
        columns = [table.indexes[name] for name in spellings if name in table.indexes]
        self._read_all(map(table.header.column, columns))
        has_margins = any(each.strip() in ("#all", "#headers", "#totals") for each in specifiers)
        area = table.area if has_margins else table.body
        return area._replace(left=area.left + min(columns), right=area.left + max(columns)) if columns else area


def _columns_of(areas: Sequence[Area], *indexes: int) -> list[Area]:
    return [area.column(index) if area.is_exact else area for area in areas for index in indexes]


def _stretched(results: Sequence[Area], searched: Sequence[Area]) -> list[Area]:
    """LOOKUP reads on past results that are fewer than the cells that it searches. Programs differ on which way."""
    sizes = {(each.bottom - each.top, each.right - each.left) for each in searched}
    more = max(map(max, sizes), default=ROWS)
    return [
        each
        if sizes == {(each.bottom - each.top, each.right - each.left)}
        else each._replace(bottom=each.bottom + more, right=each.right + more)
        for each in results
    ]


def _offset(area: Area, arguments: Sequence[_Argument]) -> Area:
    """Bounds on what OFFSET gives. A distance or a size that is not a plain number may be any."""

    def bounds(first: int, last: int, index: int, count: int) -> tuple[int, int]:
        step, size = (arguments[each] if each < len(arguments) else _Argument() for each in (index, index + 2))
        distance, length = step.integer if step.tokens else 0, size.integer if size.tokens else 1
        if distance is None or length is None or length < 1:
            return 1, count
        return first + distance, last + distance + length - 1

    (top, bottom), (left, right) = bounds(area.top, area.bottom, 1, ROWS), bounds(area.left, area.right, 2, COLUMNS)
    return Area(area.sheets, top, left, bottom, right)
