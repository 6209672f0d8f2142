"""Charts and SmartArt, which presentations and Word documents have in common, and Word's proofing language."""

import re

import pytest

from tests.parser.engine import copy, shift, translate
from tests.parser.formats import docx
from tests.parser.formats.odt.files import pack, unpack
from tests.parser.formats.office.files import (
    SMARTART,
    add_chart,
    blank_slide,
    drawn_texts,
    part_of,
    rows_of,
    saved,
    translated,
    workbook,
)

STYLES = "word/styles.xml"


@pytest.fixture(scope="module", params=["ppt", "word"])
def parts(request):
    presentation, slide = blank_slide()
    add_chart(slide)
    parts = unpack(saved(presentation)) | {f"ppt/{name}": xml for name, xml in SMARTART.items()}
    if request.param == "ppt":
        return parts
    graphics = {name: data for name, data in parts.items() if re.match("ppt/(charts|diagrams|embeddings)/", name)}
    return unpack(docx.document(parts={name.replace("ppt", "word"): data for name, data in graphics.items()}))


def name_in(parts, pattern):
    (name,) = filter(re.compile(pattern).search, parts)
    return name


def test_a_chart_and_its_workbook_get_the_same_labels(parts):
    assert translated(pack(parts), copy) == pack(parts)
    result = translate(pack(parts), shift, format=None).result
    output = unpack(result.content)
    assert drawn_texts(output[name_in(parts, r"chart\d+.xml$")]) == ["Ouro yearo", "Saleso", "Northo", "Southo"]
    assert rows_of(output[name_in(parts, "xlsx$")]) == [[None, "Saleso"], ["Northo", 1.5], ["Southo", 2]]
    assert not result.warnings


@pytest.mark.parametrize("data", [b"no workbook", workbook([["North", "Sales", "South", "=LEN(A1)"]])], ids=range(2))
def test_a_workbook_that_cannot_follow_its_chart_is_reported(parts, data):
    (warning,) = translate(pack(parts | {name_in(parts, "xlsx$"): data}), shift, format=None).warnings
    assert "editing the chart's data will bring back" in warning.message


def test_smartart_is_translated_in_its_data_and_in_its_drawing(parts):
    output = unpack(translated(pack(parts)))
    assert [drawn_texts(output[name_in(parts, name)]) for name in SMARTART] == [["Plano"], ["Plano"]]


def defaults(properties):
    return f"<w:docDefaults><w:rPrDefault><w:rPr>{properties}</w:rPr></w:rPrDefault></w:docDefaults>"


@pytest.mark.parametrize(
    ("pair", "styles", "expected"),
    [
        ("en-de", defaults('<w:lang w:val="en-US"/>'), defaults('<w:lang w:val="de-DE"/>')),
        ("en:pt-PT", defaults("<w:b/><w:oMath/>"), defaults('<w:b/><w:lang w:val="pt-PT"/><w:oMath/>')),
        ("en-ja", defaults('<w:lang w:val="en-US"/>'), defaults('<w:lang w:val="en-US" w:eastAsia="ja-JP"/>')),
        ("en-hi", "<w:docDefaults/>", defaults('<w:lang w:bidi="hi-IN"/>')),
        ("en-fr", "<w:style/>", defaults('<w:lang w:val="fr-FR"/>') + "<w:style/>"),
    ],
    ids=range(5),
)
def test_word_s_default_language_is_the_target(pair, styles, expected):
    source = docx.document(docx.run("Hello"), parts={STYLES: docx.part("styles", styles)})
    assert part_of(translated(source, pair=pair), STYLES) == docx.part("styles", expected)


def test_a_translated_run_that_names_a_language_names_the_target():
    output = translated(docx.document(docx.run("Hello", 'lang w:val="en-GB"')))
    assert docx.run("Helloo", 'lang w:val="de-DE"') in part_of(output, docx.MAIN)
