"""Writes presentations and workbooks with other people's libraries, and reads them with those too."""

import io
import re
from contextlib import contextmanager

import openpyxl
import pptx
import xlsxwriter
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Pt

from tests.parser.engine import shift, translate
from tests.parser.formats.odt.files import pack, unpack

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
SLIDE, SHEET, STRINGS = "ppt/slides/slide1.xml", "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
BOX = Pt(50), Pt(50), Pt(400), Pt(300)
_POINT = (
    '<d:pt modelId="1"><d:prSet phldrT="[Text]"/><d:t><a:bodyPr/><a:p><a:r><a:t>Plan</a:t></a:r></a:p></d:t></d:pt>'
)
_SHAPE = "<d:sp><d:txBody><a:bodyPr/><a:p><a:r><a:t>Plan</a:t></a:r></a:p></d:txBody></d:sp>"
SMARTART = {
    "diagrams/data1.xml": f'<d:dataModel xmlns:d="{DRAWING}/diagram" xmlns:a="{DRAWING}/main">{_POINT}</d:dataModel>',
    "diagrams/drawing1.xml": '<d:drawing xmlns:d="http://schemas.microsoft.com/office/drawing/2008/diagram" '
    f'xmlns:a="{DRAWING}/main">{_SHAPE}</d:drawing>',
}


def translated(source, engine=shift, **options):
    return translate(source, engine, format=None, **options).result.content


def part_of(content, name):
    return unpack(content)[name].decode()


def edited(content, name, old, new):
    parts = unpack(content)
    assert old.encode() in parts[name]
    return pack(parts | {name: parts[name].replace(old.encode(), new.encode())})


def drawn_texts(xml):
    return [
        each.text for each in etree.fromstring(xml).iter("{*}t", "{*}v") if each.text and not each.text[0].isdigit()
    ]


def saved(presentation):
    presentation.save(output := io.BytesIO())
    return output.getvalue()


def blank_slide():
    presentation = pptx.Presentation()
    return presentation, presentation.slides.add_slide(presentation.slide_layouts[6])


def deck(*paragraphs, box=BOX):
    """One slide, whose text box holds paragraphs with this XML."""
    presentation, slide = blank_slide()
    slide.shapes.add_textbox(*box).text_frame.word_wrap = True
    return edited(saved(presentation), SLIDE, "<a:p/>", "".join(f"<a:p>{each}</a:p>" for each in paragraphs))


def run(text, look=""):
    return f'<a:r><a:rPr{look} lang="en-US"/><a:t>{text}</a:t></a:r>'


def add_chart(slide):
    data = CategoryChartData()
    data.categories = ["North", "South"]
    data.add_series("Sales", [1.5, 2])
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *BOX, data).chart.chart_title.text_frame.text = "Our year"


def slides_of(content):
    return pptx.Presentation(io.BytesIO(content)).slides


@contextmanager
def new_workbook(**options):
    """It has a sheet named Data, and once it is closed, its `content`."""
    with xlsxwriter.Workbook(output := io.BytesIO(), options) as book:
        yield book, book.add_worksheet("Data")
    book.content = output.getvalue()


def workbook(rows, **options):
    with new_workbook(**options) as (book, sheet):
        fill(sheet, rows)
    return book.content


def fill(sheet, rows):
    for number, row in enumerate(rows):
        sheet.write_row(number, 0, row)


def opened(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def rows_of(content):
    return [list(row) for row in opened(content).active.values]


def results_of(source, recalculated):
    """The values of the cells that have a formula in the source."""
    values = opened(recalculated, data_only=True)
    cells = ((sheet.title, cell) for sheet in opened(source) for row in sheet for cell in row if cell.data_type == "f")
    return {(title, cell.coordinate): values[title][cell.coordinate].value for title, cell in cells}


def assert_needs_no_repair(content):
    """What Excel insists on, and LibreOffice lets pass."""
    for sheet in opened(content):
        for table in sheet.tables.values():
            first, *_, last = sheet[table.ref]
            names = [re.sub("_x000a_", "\n", each.name) for each in table.tableColumns]
            assert len({name.casefold() for name in names}) == len(names)
            assert not table.headerRowCount or [cell.value for cell in first] == names
            labels = zip(table.tableColumns, last, strict=True) if table.totalsRowCount else ()
            assert all(column.totalsRowLabel in (None, cell.value) for column, cell in labels)
        for rule in sheet.data_validations.dataValidation:
            assert max(len(rule.promptTitle or ""), len(rule.errorTitle or "")) <= 32
            assert max(len(rule.prompt or ""), len(rule.error or "")) <= 255
