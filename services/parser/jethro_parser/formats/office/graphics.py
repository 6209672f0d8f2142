"""The charts and SmartArt of a presentation or a Word document, each of which is a part of its own.

A chart shows copies of the cells of a workbook that is embedded beside it. Those cells get the same translations, or
editing the chart's data would bring the source back.
"""

from functools import partial

from jethro.errors import JethroError
from jethro.settings.parser import Limits
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import PAUSE, Assembled, Passage, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.archive import Archive
from jethro_parser.formats.office.drawingml.charts import read_chart, read_text
from jethro_parser.formats.office.drawingml.shapes import ShapeReader
from jethro_parser.formats.office.namespaces import CHARTS, DRAWINGS
from jethro_parser.formats.office.package import Package
from jethro_parser.formats.office.styles import observed
from jethro_parser.formats.office.target import Target
from jethro_parser.formats.office.xlsx.reader import WorkbookReader
from jethro_parser.formats.parts import Part, Parts, root_of
from jethro_parser.formats.xml_tree import Element

_ROOTS = "chartSpace", "dataModel", "drawing", "userShapes"
_MAX_WORKBOOK_SIZE = 1 << 19  # unpacked. It is rewritten in one step
_STALE_DATA = Problem(
    WARNING_REASON_UNSUPPORTED_CONTENT,
    "a chart's workbook is linked, large or computed, so editing the chart's data will bring back the source's labels",
)


def is_graphic(data: bytes) -> bool:
    return root_of(data, (*CHARTS, *DRAWINGS)) in _ROOTS


class GraphicsReader:
    def __init__(self, package: Package, parts: Parts, target: Target, limits: Limits) -> None:
        self._package = package
        self._parts = parts
        self._target = target
        self._allowance = limits.max_unpacked_size  # of all the workbooks together

    def read(self, part: Part) -> Scan:
        if root_of(self._package.archive.parts[part.name], CHARTS) != "chartSpace":
            yield from ShapeReader(self._parts, self._target).read(part)
            return
        translations: dict[str, str] = {}

        def read_copy(label: Element) -> Passage:
            passage = read_text(self._parts.xml, label)
            return observed(passage, lambda text, _: translations.setdefault(passage.text, text))

        passages = []
        for found in read_chart(self._parts, part, self._target, read_copy):
            if isinstance(found, Passage) and found is not PAUSE:
                passages.append(found)
                found = PAUSE
            yield found
        relationships = self._package.relationships(part.name).values()
        workbook = next((each.target for each in relationships if each.kind in ("oleObject", "package")), None)
        update = partial(self._update_data, part, workbook, translations)
        yield Passage(part.start, part.end, "", inner=passages, assemble=update)

    def _update_data(self, part: Part, workbook: str | None, translations: dict[str, str], _: object) -> Assembled:
        is_done = not translations or workbook is None or self._rewrite(workbook, translations)
        return Assembled(None, [] if is_done else [Notice(_STALE_DATA, part.start, part.end)])

    def _rewrite(self, name: str, translations: dict[str, str]) -> bool:
        """Whether the workbook now has all those translations."""
        content = self._parts.replaced.get(name) or self._package.archive.parts.get(name, b"")
        self._allowance -= len(content)
        if len(content) > min(_MAX_WORKBOOK_SIZE, self._allowance):
            return False
        try:
            archive = Archive(content, min(_MAX_WORKBOOK_SIZE, self._allowance))
            self._allowance -= sum(map(len, archive.parts.values()))
            reader = WorkbookReader(Package(archive, self._package.max_nesting))
            self._parts.replaced[name], written = reader.replace_cells(translations)
        except JethroError:
            return False
        return written >= translations.keys()
