import random
import re

import pytest

from tests.parser.engine import copy, reverse, shift, shuffle, translate
from tests.parser.formats.odt.files import pack, unpack
from tests.parser.formats.office.files import (
    SHEET,
    STRINGS,
    assert_needs_no_repair,
    drawn_texts,
    edited,
    fill,
    new_workbook,
    opened,
    part_of,
    rows_of,
    translated,
    workbook,
)
from tests.support.shared import shared

shared_and_inline = pytest.mark.parametrize("inline", [False, True])


@pytest.mark.parametrize("name", ["formulas", "tables", "validations"])
def test_real_workbooks(name):
    source = shared(f"data/formats/{name}.xlsx").read_bytes()
    assert translated(source, copy) == source
    assert_needs_no_repair(output := translated(source, shuffle))
    old, new = ([cell for sheet in opened(each) for row in sheet for cell in row] for each in (source, output))
    changed = [(a.data_type, b.data_type) for a, b in zip(old, new, strict=True) if a.value != b.value]
    assert set(changed) == {("s", "s")}


@shared_and_inline
def test_only_the_text_of_cells_changes(inline):
    source = workbook(
        [["Red boat", 12, True, "=B1*2"], ["Red boat", "A & B", "2024", " Far\naway "]], constant_memory=inline
    )
    output = translated(source)
    assert rows_of(output) == [["Redo boato", 12, True, "=B1*2"], ["Redo boato", "Ao & Bo", "2024", " Faro\nawayo "]]
    assert [name for name, data in unpack(output).items() if data != unpack(source)[name]] == [
        SHEET if inline else STRINGS
    ]


def test_formatting_follows_its_words():
    with new_workbook() as (book, sheet):
        sheet.write_rich_string("A1", "one ", book.add_format({"bold": True}), "two", " three four")
    runs = opened(translated(book.content, reverse), rich_text=True).active["A1"].value
    assert "".join(f"*{each}*" if getattr(each, "font", None) and each.font.b else str(each) for each in runs) == (
        "fouro threeo *twoo* oneo"
    )


def test_escapes_are_read_and_written_and_phonetic_guides_dropped():
    source = edited(workbook([["We sail far\r\naway"]]), STRINGS, "</t>", '</t><rPh sb="0" eb="9"><t>x</t></rPh>')
    assert translate(source, shift, format=None).sent == ["We sail far away"]
    assert '<si><t xml:space="preserve">Weo sailo faro_x000D_\nawayo</t></si>' in part_of(translated(source), STRINGS)
    assert ">a _x005F_x0041_<" in part_of(translated(workbook([["Hi"]]), lambda _: "a _x0041_"), STRINGS)


def test_comments_prompts_headers_and_drawings():
    with new_workbook() as (book, sheet):
        fill(sheet, [["North", 1], ["South", 2]])
        sheet.write_comment("A1", "Check this")
        rule = {"validate": "integer", "criteria": ">", "value": 0, "input_title": "Count", "error_message": "Too few"}
        sheet.data_validation("B1", rule)
        sheet.set_header('&L&"Arial,Bold"Sales && costs&RPage &P')
        sheet.insert_textbox("D1", "Read me")
        chart = book.add_chart({"type": "column"})
        chart.add_series({"name": "Boats", "categories": "=Data!$A$1:$A$2", "values": "=Data!$B$1:$B$2"})
        chart.set_title({"name": "Our year"})
        sheet.insert_chart("D9", chart)
    sheet, parts = opened(output := translated(book.content)).active, unpack(output)
    (rule,) = sheet.data_validations.dataValidation
    assert (sheet.title, sheet["A1"].comment.text) == ("Data", "Checko thiso")
    assert (rule.promptTitle, rule.error) == ("Counto", "Tooo fewo")
    assert '&amp;L&amp;"Arial,Bold"Saleso &amp;&amp; costso&amp;RPageo &amp;P<' in part_of(output, SHEET)
    assert drawn_texts(parts["xl/drawings/drawing1.xml"]) == ["Reado meo"]
    assert drawn_texts(parts["xl/charts/chart1.xml"]) == ["Ouro yearo", "Boatso", "Northo", "Southo"]


def test_controls_are_reported():
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/ctrlProp"
    links = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{kind}" Target="../button.xml"/></Relationships>'
    )
    parts = unpack(workbook([["Hi"]])) | {"xl/worksheets/_rels/sheet1.xml.rels": links, "xl/button.xml": "<a/>"}
    (warning,) = translate(pack(parts), shift, format=None).warnings
    assert "buttons" in warning.message


def table(*headers, formula=None, name=None):
    with new_workbook() as (book, sheet):
        if name:
            book.define_name("Unused", name)
        columns = [{"header": each} for each in headers]
        columns[0]["total_string"] = "Total"
        sheet.add_table(0, 0, 2, len(headers) - 1, {"name": "Stock", "columns": columns, "total_row": True})
        sheet.write("A5", formula)
    return book.content


def test_a_table_s_columns_are_renamed_with_their_headers():
    assert_needs_no_repair(output := translated(table("Item", 'Price\nin "cash"')))
    assert rows_of(output) == [["Itemo", 'Priceo\nino "casho"'], [None, None], ["Totalo", None]]


@pytest.mark.parametrize("use", [{"formula": "=SUM(Stock[price])"}, {"name": "=Stock[Price]"}], ids=str)
def test_a_header_that_a_formula_or_a_name_refers_to_stays(use):
    assert_needs_no_repair(output := translated(table("Item", "Price", **use)))
    assert rows_of(output)[0] == ["Itemo", "Price"]


def test_two_headers_never_get_one_name():
    result = translate(
        table("Cost", "Price"), {"Cost": "Preis", "Price": "PREIS", "Total": "Summe"}.get, format=None
    ).result
    assert_needs_no_repair(result.content)
    assert rows_of(result.content)[0] == ["Preis", "Price"]
    assert [(each.key, "another column" in each.message) for each in result.warnings] == [("Data!B1", True)]


def test_a_translation_that_is_too_long_for_excel_is_left_out():
    with new_workbook() as (book, sheet):
        sheet.data_validation("B2", {"validate": "any", "input_title": "Type in the size of the boat"})
    result = translate(book.content, shift, format=None).result
    assert result.content == book.content
    assert [(each.key, "32 characters" in each.message) for each in result.warnings] == [("Data!B2", True)]


@shared_and_inline
@pytest.mark.parametrize("text", ["=SUM(A:A)", "+cmd", "-cmd", "@cmd", "</t></is><f>NOW()</f>"])
def test_a_translation_never_becomes_a_formula(text, inline):
    cell = opened(translated(workbook([["Add it up"]], constant_memory=inline), lambda _: text)).active["A1"]
    assert (cell.data_type, cell.value) == ("s", text if text[0] == "<" else f" {text}")


def test_a_warning_names_the_sheet_and_the_cell():
    source = workbook([["Hello"], [1, "We sold 12 boats"]])
    (warning,) = translate(source, lambda text: "" if "boats" in text else shift(text), format=None).warnings
    assert (warning.key, warning.line) == ("Data!B2", 0)


@pytest.mark.parametrize("seed", range(3))
def test_random_strings_lose_nothing(seed):
    rng, pieces = random.Random(seed), ["we ", "sail", " far. ", "< ", "&", "\t", "\n", " ", "2", '"']
    with new_workbook(constant_memory=seed == 0) as (book, sheet):
        looks = [book.add_format(each) for each in ({}, {"bold": True}, {"font_script": 1})]
        for row in range(80):
            runs = [each for _ in range(rng.randint(2, 8)) for each in (rng.choice(looks), rng.choice(pieces))]
            sheet.write_rich_string(row, 0, *runs)

    def census(content):
        return [sorted(re.findall("[^o ]", text)) for (text,) in rows_of(content)]

    assert translated(book.content, copy) == book.content
    assert census(translated(book.content, [shift, reverse, shuffle][seed])) == census(book.content)
