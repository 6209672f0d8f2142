import pytest

from jethro.errors import JethroError
from jethro.settings.parser import Limits
from tests.parser.engine import translate
from tests.parser.formats.odt.files import pack, unpack
from tests.parser.formats.office.files import SHEET, SLIDE, STRINGS, deck, edited, run, workbook

DECK, BOOK = deck(run("Hello")), workbook([["Hello"]])
ENTITY = '<!DOCTYPE a [<!ENTITY b "c">]>'


def without(content, name):
    return pack({each: data for each, data in unpack(content).items() if each != name})


@pytest.mark.parametrize(
    ("source", "format_", "message"),
    [
        (edited(DECK, SLIDE, "</a:r>", "\n\n</a:x>"), None, f"part '{SLIDE}' has an error at line 4, column 3"),
        (edited(BOOK, STRINGS, "Hello", "&b;"), None, f"part '{STRINGS}' has an error at line 2, .* undefined entity"),
        (edited(DECK, SLIDE, "<p:sld ", f"{ENTITY}<p:sld "), None, f"part '{SLIDE}' has a DOCTYPE at line 2"),
        (edited(BOOK, STRINGS, "<sst ", f"{ENTITY}<sst "), None, f"part '{STRINGS}' has a DOCTYPE at line 2"),
        (without(DECK, SLIDE), None, "the part for slide 1 is missing"),
        (without(BOOK, SHEET), None, "the part for sheet 1 is missing"),
        (pack(unpack(DECK) | {SLIDE: b"\0\0"}), None, "the part for slide 1 is not"),
        (pack(unpack(BOOK) | {SHEET: b""}), None, "the part for sheet 1 is not"),
        (without(BOOK, STRINGS), None, "sheet 1 has no text for its cell A1"),
        (edited(BOOK, SHEET, 'r="A1"', 'r="A0"'), None, "sheet 1 has a cell outside the grid, at A0"),
        (edited(DECK, SLIDE, "Hello", " " * 500_000), None, "unpacks to over"),
        (edited(BOOK, STRINGS, "Hello", " " * 500_000), None, "unpacks to over"),
        (DECK[:-30], "pptx", "cut short"),
        (DECK, "xlsx", "not an Excel workbook"),
        (BOOK, "pptx", "not a PowerPoint presentation"),
        (b"Hello", "xlsx", "not XLSX"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "xlsx", "has a password"),
        (pack({"mimetype": "application/vnd.oasis.opendocument.presentation"}), None, "save it as PPTX"),
        (pack({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), None, "save it as XLSX"),
        (pack({"xl/workbook.bin": ""}), None, "save it as XLSX"),
        *((b"%PDF-1.7\n1 0 obj", each, "a PDF file.* export it as DOCX") for each in (None, "docx", "pptx")),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_a_file_is_refused_with_the_cause_and_the_place(source, format_, message):
    with pytest.raises(JethroError, match=message):
        translate(source, format=format_, limits=Limits(max_unpacked_size=400_000))


@pytest.mark.parametrize("source", [DECK, BOOK], ids=["pptx", "xlsx"])
def test_a_signed_file_is_translated_with_a_warning(source):
    signed = pack(unpack(source) | {"_xmlsignatures/sig1.xml": "<Signature><SignatureValue/></Signature>"})
    (warning,) = translate(signed, format=None).warnings
    assert "signature does not hold" in warning.message
