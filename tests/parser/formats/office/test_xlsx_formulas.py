"""Text that anything in a workbook depends on stays, and the rest is translated."""

import random
from xml.sax.saxutils import escape

import pytest

from tests.parser.engine import shift, translate
from tests.parser.formats.libreoffice import convert, needs_libreoffice
from tests.parser.formats.odt.files import pack, unpack
from tests.parser.formats.office.files import (
    SHEET,
    edited,
    fill,
    new_workbook,
    opened,
    results_of,
    translated,
    workbook,
)
from tests.support.shared import shared

GRID = [["ant", "bee", "cat"], ["dog", "eel", "fox"], ["gnu", "hen", "yak"]]
WORDS = [word for row in GRID for word in row]
ALL = " ".join(WORDS)


def kept(source):
    result = translate(source, shift, format=None).result
    words = " ".join(
        each.value for row in opened(result.content)["Data"]["A1:C3"] for each in row if each.value in WORDS
    )
    assert bool(words) == any("depend" in each.message for each in result.warnings)
    return words


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('IF(A1="ant",1,0)', "ant"),
        ("A1&$B$2", "ant eel"),
        ('COUNTIF(B:B,"*e*")', "bee eel hen"),
        ('SUMIF(A1:A3,"dog",C1:C3)', "ant dog gnu"),
        ('VLOOKUP("dog",A1:C3,3,0)', "ant cat dog fox gnu yak"),
        ('INDEX(A1:C3,MATCH("bee",1:1,0),1)', "ant bee cat dog gnu"),
        ("LEN(A1:INDEX(B:B,2))", "ant bee dog eel gnu hen"),
        ("OFFSET(A1,1,1)", "eel"),
        ('LOOKUP("dog",A1:A2,B1:B2)', "ant bee dog eel"),
        ('LOOKUP("dog",A1:A2,B1)', "ant bee cat dog eel fox"),
        ("Pet", "dog"),
        ("Alias", "hen"),
        ("'It''s here'!A1", ""),
        ("LEN('Data:It''s here'!C3)", "yak"),
        ("[1]Data!A1", ""),
        ('INDIRECT("B1")', "bee"),
        ('INDIRECT("B"&E9)', ALL),
        ('SUM(A1:C3)+COUNTA(A:A)+IF(B1="",0,1)+LEN("C1")', ""),
        ('SUMPRODUCT(--(A1:A2="ant"))', "ant dog"),
        ('COUNT(SEARCH("a",C1))', "cat"),
        ("LEN((A1", ALL),
    ],
)
def test_what_a_formula_keeps(formula, expected):
    with new_workbook() as (book, sheet):
        fill(sheet, GRID)
        book.add_worksheet("It's here")
        book.define_name("Pet", "=Data!$A$2")
        book.define_name("Alias", "=Bird")
        book.define_name("Bird", "=Data!$B$3")
        book.define_name("Data!Bird", "=Data!$C$3")
        sheet.write("E5", f"={formula}")
    assert kept(book.content) == expected


def test_a_formula_that_is_filled_down_reads_each_row():
    source = workbook([[*GRID[0], "=LEN(A1)"], *GRID[1:]])
    assert kept(edited(source, SHEET, "<f>", '<f t="shared" ref="D1:D2" si="0">')) == "ant dog"


@pytest.mark.parametrize(
    ("method", "arguments", "expected"),
    [
        ("data_validation", ("A1", {"validate": "list", "source": "=$C$1:$C$2"}), "ant cat fox"),
        ("data_validation", ("B1", {"validate": "list", "source": ["bee", "wasp"]}), "bee"),
        ("conditional_format", ("A1:A2", {"type": "text", "criteria": "containing", "value": "a"}), "ant dog"),
        ("conditional_format", ("E1:E2", {"type": "formula", "criteria": '=$B1="bee"'}), "bee eel"),
        ("conditional_format", ("A1:C3", {"type": "cell", "criteria": ">", "value": 5}), ""),
        ("filter_column_list", ("B", ["eel"]), "eel hen"),
    ],
)
def test_what_a_rule_keeps(method, arguments, expected):
    with new_workbook() as (book, sheet):
        fill(sheet, GRID)
        sheet.autofilter("A1:C3")
        getattr(sheet, method)(*arguments)
    assert kept(book.content) == expected


def test_a_pivot_table_keeps_its_source():
    cache = (
        '<pivotCacheDefinition xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        '<cacheSource><worksheetSource ref="A1:B2" sheet="Data"/></cacheSource></pivotCacheDefinition>'
    )
    assert kept(pack(unpack(workbook(GRID)) | {"xl/pivotCache/definition.xml": cache})) == "ant bee dog eel"


def test_the_warning_lists_the_cells():
    (warning,) = translate(workbook([["ant", "bee", "=A1&B1"]]), shift, format=None).warnings
    assert warning.message == "2 texts were left untranslated, since a formula depends on them: A1, B1"
    assert warning.key == "Data!A1"


_PARTS = {
    "V": [
        *("{C}", "{C}", "{T}", "{N}", "{V}&{V}", "LEN({V})", "IF({V}={V},{V},{V})", "IF({C}<{T},1,2)", "({V})"),
        *('IF({C}="",{V},{V})', "COUNTIF({R},{T})", 'COUNTIF({R},"*o*")', "COUNTA({R})", "SUM({R},LEN({V}))"),
        *("VLOOKUP({V},{R},{N},0)", "VLOOKUP({T},{R},{N},0)", "HLOOKUP({V},{R},{N},0)", "MATCH({V},{R},0)"),
        *("INDEX({R},{N},{N})", "INDEX({R},{N})", "OFFSET({C},{N},{N})", "CHOOSE({N},{V},{V})", "IFERROR({V},{V})"),
        *("SUMPRODUCT(LEN({R}))", "SUMPRODUCT(--({R}={T}))", "SUMIF({R},{T},F1:J5)", "ISNUMBER(FIND({T},{V}))"),
        *("LOOKUP({T},A1:A5,{A})", "LOOKUP({T},A1:A5,B1)", 'INDIRECT("{C}")', "ISTEXT({V})", "T({C})"),
    ],
    "R": ["{A}", "{A}", "{A}", "OFFSET({A},1,0)", "INDEX({A},0,{N})", "{C}:INDEX({A},1,1)", "CHOOSE(2,{A},{A})"],
    "A": ["A1:B2", "B2:D4", "A1:A5", "$C$1:$E$1", "D4:E5", "B:B", "A1:E5"],
    "C": [f"{column}{row}" for column in "ABCDE" for row in range(1, 6)],
    "N": ["1", "2", "2", "3", "1+1"],
    "T": [f'"{word}"' for word in WORDS],
}


def random_formula(rng, kind="V", depth=0):
    class Parts(dict):
        def __missing__(self, key):
            return random_formula(rng, key, depth + 1)

    choices = _PARTS[kind]
    return rng.choice(choices[:4] if kind == "V" and depth > 1 else choices).format_map(Parts())


def random_workbook(seed, sheets):
    """Each sheet has one formula, and each cell a string of its own, which no other formula keeps."""
    rng = random.Random(seed)
    with new_workbook(constant_memory=True) as (book, _):
        for _ in range(sheets):
            sheet = book.add_worksheet()
            fill(sheet, [[*rng.sample(WORDS, 5), *rng.sample(range(99), 5)] for _ in range(5)])
            sheet.write_formula(19, 11, random_formula(rng))
    return book.content


@pytest.mark.parametrize("seed", range(3))
def test_a_cell_is_found_among_any_other_tokens(seed):
    """Texts, sheets and columns whose names look like references neither hide the real one nor count as one."""
    rng = random.Random(seed)
    decoys = '"A1"', '"a""B1)"', "'C1 (x'!A1", "[1]Data!B1", "Other[[A1],[B']1]]", "{1,2;3,4}", "#REF!", "1E+3", "A1_b"
    for _ in range(15):
        row, column = rng.randrange(3), rng.randrange(3)
        formula = rng.choice(["{}{}", "${}${}", "Data!{}{}", "'data'!${}{}"]).format("ABC"[column], row + 1)
        for _ in range(rng.randrange(5)):
            pieces = rng.sample([formula, rng.choice(decoys)], 2)
            formula = rng.choice(["{}&{}", "{} <> {}", "LOG10({},{})", "_xlfn.CONCAT(\n{}, {})"]).format(*pieces)
        source = edited(workbook([*GRID, ["=NOW()"]]), SHEET, "NOW()", escape(formula))
        assert kept(source) == GRID[row][column], formula


@needs_libreoffice
def test_libreoffice_computes_the_same_values_afterwards(tmp_path):
    sources = {name: shared(f"data/formats/{name}").read_bytes() for name in ("formulas.xlsx", "tables.xlsx")}
    sources["random.xlsx"] = random_workbook(0, 80)
    files = sources | {f"new-{name}": translated(source) for name, source in sources.items()}
    paths = convert(files, "xlsx", tmp_path)
    for name, source in sources.items():
        assert files[f"new-{name}"] != source
        before, after = (results_of(source, paths[each].read_bytes()) for each in (name, f"new-{name}"))
        assert after == before
    assert len(set(before.values())) > 20  # they were saved as 0, so they have been computed
