"""Reads a workbook: its cells, the notes and prompts about them, the headers of its pages, and its drawings."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import PAUSE, Document, Edit, Passage, Pausing, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.document.rebuilder import Rebuilder
from jethro_parser.formats.archive import damaged
from jethro_parser.formats.office.drawingml.charts import read_chart
from jethro_parser.formats.office.drawingml.shapes import ShapeReader
from jethro_parser.formats.office.package import Package
from jethro_parser.formats.office.target import Target
from jethro_parser.formats.office.xlsx import strings
from jethro_parser.formats.office.xlsx.areas import column_letters
from jethro_parser.formats.office.xlsx.cells import Place, Reader
from jethro_parser.formats.office.xlsx.copies import Copies
from jethro_parser.formats.office.xlsx.dependents import Dependents, Findings
from jethro_parser.formats.office.xlsx.workbook import Workbook, count
from jethro_parser.formats.parts import Part
from jethro_parser.formats.xml_tree import Element
from jethro_parser.inline import read_inline

# Excel offers to repair a file that has a longer text in one of these places.
_MAX_CELL_LENGTH, _MAX_HEADER_LENGTH = 32_767, 255
_MAX_PROMPT_LENGTHS = {"error": 255, "errorTitle": 32, "prompt": 255, "promptTitle": 32}
_HEADERS = "evenFooter", "evenHeader", "firstFooter", "firstHeader", "oddFooter", "oddHeader"
_DRAWINGS = "dataModel", "drawing", "userShapes", "wsDr"
_REASONS = {
    Reader.FORMULA: "a formula depends on",
    Reader.VALIDATION: "a drop-down list or another validation depends on",
    Reader.FILTER: "a filter depends on",
    Reader.CONDITIONAL_FORMAT: "a conditional format depends on",
    Reader.PIVOT_TABLE: "a pivot table depends on",
    Reader.QUERY: "a query may depend on",
    Reader.UNKNOWN: "a formula that can read any cell, as INDIRECT can, may depend on",
}
_LISTED_PLACES = 8
_WORDING = "the words inside formulas were left untranslated"
_MENTION = "a comment that mentions someone was left untranslated"
_OBJECTS = "control", "ctrlProp", "oleObject", "package"
_HAS_OBJECTS = "any text in buttons, other controls or embedded files may have been left untranslated"
_MACROS = "the workbook's macros were left as they are, and may look for text that is now translated"


class WorkbookReader:
    def __init__(self, package: Package) -> None:
        self._workbook = Workbook(package)
        self._xml = self._workbook.xml
        self._findings: Findings | None = None

    def document(self, target: str) -> Document:
        def scan(pair: Pair) -> Scan:
            return read_inline(self._scan(Target.of(pair, target)), self._xml, pair)

        return self._workbook.parts.document(scan, line_break=None)

    def replace_cells(self, translations: Mapping[str, str]) -> tuple[bytes, set[str]]:
        """The workbook with these translations in the cells that may have them, and the texts that were replaced."""
        rebuilder, replaced = Rebuilder(self._xml), set()
        for found in self._scan(Target("", None)):
            if isinstance(found, Passage) and found.render and found.assemble and found.text in translations:
                xml = found.render(translations[found.text], (), lambda start, end: self._xml[start:end])
                assembled = found.assemble({})
                for edit in (Edit(found.start, found.end, xml), *assembled.edits):
                    rebuilder.edit(edit)
                replaced.update([] if assembled.failures else [found.text])
        return self._workbook.parts.pack(rebuilder.finish()), replaced

    def _scan(self, target: Target) -> Scan:
        workbook = self._workbook
        self._findings = self._findings or (yield from Dependents(workbook).find())
        copies = yield from self._find_copies(self._findings)
        cells = _CellReader(workbook, self._findings, copies)
        for part in workbook.parts:
            root = workbook.roots[part.name]
            if root == "sst":
                yield from cells.read_shared_strings(part)
            elif root == "worksheet":
                yield from self._read_sheet(part, cells)
            elif root in ("comments", "ThreadedComments"):
                yield from self._read_comments(part)
            elif root == "chartSpace":
                yield from read_chart(workbook.parts, part, target, lambda _: None)
            elif root in _DRAWINGS:
                yield from ShapeReader(workbook.parts, target, shrinks=root == "drawing").read(part)
        cells.check_shared_strings()
        yield from cells.report()
        if any(name.endswith("vbaProject.bin") or root == "macrosheet" for name, root in workbook.roots.items()):
            yield _notice(_MACROS)
        if any(workbook.package.related(part.name, *_OBJECTS) for part, _ in workbook.worksheets()):
            yield _notice(_HAS_OBJECTS)

    def _find_copies(self, findings: Findings) -> Pausing[Copies]:
        copies = Copies(self._workbook)
        yield from copies.find_in_tables(findings.cells)
        for part in self._workbook.parts_with("chartSpace"):
            yield from (PAUSE for _ in read_chart(self._workbook.parts, part, Target("", None), copies.add_label))
        return copies

    def _read_sheet(self, part: Part, cells: "_CellReader") -> Scan:
        own_texts = ["c"] if cells.has_own_texts else []
        for block in self._workbook.blocks(part, "dataValidation", *_HEADERS, *own_texts):
            if block is None:
                yield PAUSE
            elif block.name == "c":
                yield from cells.read_own_text(block)
            elif block.name == "dataValidation":
                yield from self._read_prompts(part, block)
            elif passage := strings.read_header(self._xml, block):
                yield strings.checked(passage, self._key(part, ""), _MAX_HEADER_LENGTH)

    def _read_prompts(self, part: Part, validation: Element) -> Iterator[Passage]:
        key = self._key(part, validation.attribute(self._xml, "sqref").partition(" ")[0])
        for name in [each.name for each in validation.attributes(self._xml) if each.name in _MAX_PROMPT_LENGTHS]:
            if passage := strings.read_attribute(self._xml, validation, name):
                yield strings.checked(passage, key, _MAX_PROMPT_LENGTHS[name])

    def _read_comments(self, part: Part) -> Scan:
        xml, authors = self._xml, dict[int, str]()
        for block in self._workbook.blocks(part, "author", "comment", "threadedComment"):
            if block and block.name == "author":
                authors[len(authors)] = strings.decode(block.text(xml))
            elif block and (text := block.child("text")):
                key, author = self._key(part, block.attribute(xml, "ref")), count(block.attribute(xml, "authorId"), -1)
                if block.child("mentions"):  # each is kept as offsets in the text
                    yield _notice(_MENTION, key)
                elif passage := strings.read_text(xml, text) or strings.read_rich_text(
                    xml, text, authors.get(author, "")
                ):
                    yield strings.checked(passage, key, _MAX_CELL_LENGTH)
            yield PAUSE

    def _key(self, part: Part, cells: str) -> str:
        sheet = self._workbook.sheet_of(part)
        return "" if sheet is None else self._workbook.key(sheet, cells)


class _CellReader:
    """Gives the texts of cells that may be translated, and counts those that may not."""

    def __init__(self, workbook: Workbook, findings: Findings, copies: Copies) -> None:
        self._workbook = workbook
        self._findings = findings
        self._copies = copies
        self._shared_count = 0
        self._counts = Counter[Reader]()
        self._examples: dict[Reader, list[Place]] = {reader: [] for reader in Reader}
        self.has_own_texts = findings.cells.has_own_texts

    def read_shared_strings(self, part: Part) -> Scan:
        self._shared_count = 0
        for item in self._workbook.blocks(part, "si"):
            if item is None:
                yield PAUSE
                continue
            if self._shared_count in self._findings.cells.places:
                yield from self._offer(self._shared_count, strings.read_rich_text(self._workbook.xml, item))
            self._shared_count += 1

    def check_shared_strings(self) -> None:
        """Refuse a workbook whose strings are lost or unreadable, which would otherwise come back as if translated."""
        places = self._findings.cells.places
        if (last := max(places, default=-1)) >= self._shared_count:
            raise damaged(f"sheet {places[last].sheet + 1} has no text for its cell {_address(places[last])}")

    def read_own_text(self, cell: Element) -> Scan:
        if -cell.start in self._findings.cells.places:
            xml, item, value = self._workbook.xml, cell.child("is"), cell.child("v")
            if item:
                yield from self._offer(-cell.start, strings.read_rich_text(xml, item))
            elif value:
                yield from self._offer(-cell.start, strings.read_text(xml, value))

    def report(self) -> Iterator[Notice]:
        for reader, total in sorted(self._counts.items()):
            places = self._examples[reader]
            listed = ", ".join(_address(each) for each in places if each.sheet == places[0].sheet)
            more = " and others" * (total > listed.count(",") + 1)
            what = "1 text was" if total == 1 else f"{total} texts were"
            why = f"{_REASONS[reader]} {'it' if total == 1 else 'them'}"
            yield _notice(f"{what} left untranslated, since {why}: {listed}{more}", self._key(places[0]))
        if place := self._findings.wording_formula:
            yield _notice(_WORDING, self._key(place))

    def _offer(self, number: int, passage: Passage | None) -> Scan:
        place = self._findings.cells.places[number]
        if passage and (reader := self._findings.kept.get(number)):
            self._counts[reader] += 1
            self._examples[reader] = sorted([*self._examples[reader], place])[:_LISTED_PLACES]
        elif passage:
            update = partial(self._copies.update, number, passage.text)
            yield strings.never_a_formula(strings.checked(passage, self._key(place), _MAX_CELL_LENGTH, update))

    def _key(self, place: Place) -> str:
        return self._workbook.key(place.sheet, _address(place))


def _address(place: Place) -> str:
    return f"{column_letters(place.column)}{place.row}"


def _notice(message: str, key: str = "") -> Notice:
    return Notice(Problem(WARNING_REASON_UNSUPPORTED_CONTENT, message), key=key)
