import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.parser.engine import copy, shift, translate
from tests.parser.inline.formats import in_each_dialect, translate_as


@pytest.mark.parametrize(
    ("source", "sent", "answer", "expected"),
    [
        ("&Open file", "Open file", "Ouvrir le fichier", "&Ouvrir le fichier"),
        ("Save &as...", "Save as...", "Datei ablegen...", "Datei &ablegen..."),
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("Pre&ferences", "Preferences", "Préférences", "Pré&férences"),
        ("Save _As", "Save As", "Сохранить как", "_Сохранить как"),
        ("E_xit", "Exit", "Exito", "E_xito"),
        ("&Open...", "Open...", "開く...", "開く(&O)..."),
        ("&Save as PDF", "Save as PDF", "PDFで保存", "PDFで保存(&S)"),
        ("&Name of {name}", "Name of X1", "X1 heißt", "{name} &heißt"),
        ("&開く", "開く", "開く", "&開く"),
        ("Open(&O)", "Open", "Ouvrir", "&Ouvrir"),
        (r"&Open\tF2", "Open", "Los", r"L&os\tF2"),
    ],
)
def test_the_marker_is_taken_out_and_put_back(source, sent, answer, expected):
    assert translate(source, lambda text: {sent: answer}.get(text, text)).text == expected


@in_each_dialect
@pytest.mark.parametrize("format_", ["text", "html", "docx"])
def test_in_each_format(format_, kind):
    assert translate_as(format_, "Save &as", kind=kind)[0] == "Saveo &aso"


def test_markdown_escapes_no_marker():
    assert translate_as("markdown", "_Open it")[0] == "_Openo ito"


@pytest.mark.parametrize(
    "text",
    [
        "Our R&D team",
        "Call AT&T",
        "Play rock&roll in b&w",
        "Tom & Ann",
        "We met Tom &Ann there.",
        "Books, pens, &c.",
        "Set snake_case now",
        "Max_length here",
        "The _id field.",
        "Fish &amp; chips",
        "A _fine_ day",
        "_It was a dark night\nand a long one._",
        "&Yes or &No",
    ],
)
def test_what_is_no_accelerator(text):
    output = translate(text, lambda sent: f"Z {sent}", line_breaks="keep").text
    assert output.replace("Z ", "") == text
    assert "Z" in output


@given(st.lists(st.sampled_from([*"&_ ().", "&&", "Open", "as", "x", "開", "%s", "\\t"]), max_size=8).map("".join))
def test_any_label_keeps_its_markers(label):
    assert translate(label, copy).text == label
    output = translate(label, shift).text
    assert [output.count(marker) for marker in "&_"] == [label.count(marker) for marker in "&_"]
