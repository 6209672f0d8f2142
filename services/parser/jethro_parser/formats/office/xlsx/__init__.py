"""Excel workbooks.

No formula's value may change. So a cell is translated only if nothing reads its text: no formula, validation, filter,
pivot table or conditional format. That goes by where the cell is and never by what it says, so it holds for wildcards,
for the order of texts, and for a translation that happens to match something.
"""

from jethro_parser.document.model import Document
from jethro_parser.formats.office.namespaces import SHEETS
from jethro_parser.formats.parts import open_archive, root_of
from jethro_parser.formats.source import Source


def recognises(source: Source) -> bool:
    parts = source.archive.parts.values() if source.archive else ()
    return any(root_of(data, SHEETS) == "workbook" for data in parts)


def read(source: Source) -> Document:
    from jethro_parser.formats.office.package import Package
    from jethro_parser.formats.office.xlsx.reader import WorkbookReader

    return WorkbookReader(Package(open_archive(source, "XLSX"), source.limits.max_nesting)).document(source.target)
