"""What a Word document keeps untranslated is reported, and what would cost too much is refused."""

import io
import struct
import zipfile

import pytest

from jethro import JethroError
from tests.parser.engine import make_job, shift, translate
from tests.parser.formats.docx import document, field, run


def control(setting, text):
    return f"<w:sdt><w:sdtPr><w:{setting}/></w:sdtPr><w:sdtContent>{run(text)}</w:sdtContent></w:sdt>"


def warnings(*paragraphs):
    return translate(document(run("Hi"), *paragraphs), shift, format="docx").warnings


@pytest.mark.parametrize(
    ("kind", "paragraph"),
    [
        ("controls that are bound to data or offer a list", control("dataBinding", "Annual report")),
        ("controls that are bound to data or offer a list", control("dropDownList", "Été")),
        ("fields that Word fills in", field("REF a", run("Our plan"))),
        ("fields that Word fills in", f'<w:fldSimple w:instr=" TITLE ">{run("Our plan")}</w:fldSimple>'),
        ("tracked deletions", "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>"),
        ("descriptions of pictures", '<w:r><w:drawing><wp:docPr id="1" descr="A cat"/></w:drawing></w:r>'),
        ("WordArt or watermarks", '<w:r><w:pict><v:textpath on="t" string="DRAFT"/></w:pict></w:r>'),
        ("embedded files", '<w:r><w:object><o:OLEObject ProgID="Excel.Sheet.12"/></w:object></w:r>'),
    ],
)
def test_skipped_text_raises_one_warning(kind, paragraph):
    (warning,) = warnings(paragraph, paragraph)
    assert (warning.kind, warning.reason) == ("skipped", "unsupported_content")
    assert warning.message.endswith(f"in {kind}")


def test_several_kinds_share_the_warning():
    (warning,) = warnings(field("REF a", run("Our plan")), control("dropDownList", "Red"))
    assert warning.message.endswith("or offer a list, fields that Word fills in")


def test_numbers_and_translated_text_raise_none():
    paragraphs = (
        field("PAGE", run("12")),
        field("HYPERLINK a", run("Go")),
        control("date", "1/2/24"),
        control("text", "Go"),
    )
    simple = f'<w:fldSimple w:instr="PAGE">{run("1")}</w:fldSimple>{run("Go")}'
    assert warnings(*paragraphs, simple) == []


def with_extra_fields():
    output = io.BytesIO(document(run("Hi")))
    with zipfile.ZipFile(output, "a") as archive:
        for number in range(9):
            entry = zipfile.ZipInfo(str(number))
            entry.extra = b"\x09\x09\0\0" * 16_000
            archive.writestr(entry, "")
    return output.getvalue()


def overlapping():
    content = document(run("Hi"))
    place = content.index(b"PK\x01\x02") + 20
    return content[:place] + struct.pack("<I", len(content)) + content[place + 4 :]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: document("<a>" * 200_000), "--max-nesting"),
        (lambda: document("".join(f"<a{number}/>" for number in range(30_000))), "names"),
        (lambda: document("<a " + "".join(f'a{number}="" ' for number in range(90_000))), "names"),
        (lambda: document(f"<w:r><w:rPr>{'<w:b/>' * 500}</w:rPr>{'<w:tab/>' * 500}</w:r>"), "long properties"),
        (with_extra_fields, "bloated"),
        (overlapping, "overlap"),
    ],
)
def test_what_would_cost_too_much_is_refused(make, message):
    with pytest.raises(JethroError, match=message):
        make_job(make(), format="docx")
