import pytest

from jethro.client.request import make_request
from jethro.formats import FORMATS
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.formats.readers import READERS
from jethro_parser.jobs.intake import choose_format, source_of
from tests.support.shared import shared


def detect(document, **options):
    return choose_format(source_of(make_request(document, "en", "de", options), Limits(), "en"), 0).name


def test_real_files():
    files = [*shared("data/documents").iterdir(), *shared("data/books").iterdir(), *shared("data/wmt").iterdir()]
    formats = {".html": "html", ".md": "markdown", ".docx": "docx"}
    assert {file.name: detect(file.read_bytes()) for file in files} == {
        file.name: formats.get(file.suffix, "text") for file in files
    }


@pytest.mark.parametrize("name", ["pptx", "xlsx", "odt", "epub", "srt", "vtt"])
def test_real_files_are_known_by_their_content(name):
    assert {detect(file.read_bytes()) for file in shared("data/formats").glob(f"*.{name}")} == {name}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("\ufeff <!-- a -->\n<P>Hi", "html"),
        ("<html>Hi".encode("utf-16"), "html"),
        ("Press <b>Save</b>.", "html"),
        ('<p align="center"><img></p>\n\n# Title\n\nHi', "markdown"),
        ("See [this](a.md).", "markdown"),
        ("Run `make` now.", "markdown"),
        ("Dear Ann,\nplease run `make` today\n\n    This is prose.\n\nIt is 5*3.\n", "text"),
        ("Save file\nOpen the **new** window\nClose the window\n", "text"),
        ("Hello\nsee [this](a.md)\n", "text"),
        ("Run `make`,\nand **wait**.", "markdown"),
        ("# Title\n\nRun `make`.", "markdown"),
        ("Run:\n```\nmake\n```", "markdown"),
        ("<script> tags are dangerous. Do not paste them into the form.", "text"),
        (b"<STYLE> is for `CSS`.", "text"),
        ("<title> names a page.\n\nEvery page needs one.", "text"),
        ("<pre> keeps spaces.", "text"),
        pytest.param(f"<script>{'a;' * 20_000}</SCRIPT><p>Hi".encode("utf-16"), "html", id="long script"),
        ("---\ntitle: a\n---\nHi", "markdown"),
        ("<Enter your name>\n- one\n- two\n# three", "text"),
        ("He said `no' and `yes' to 2**3 and a[1].", "text"),
    ],
)
def test_snippets(document, expected):
    assert detect(document) == expected


def test_an_option_of_plain_text_means_plain_text():
    assert detect("<p>Hi", line_breaks="keep") == "text"


def test_the_table_of_formats_agrees_with_the_proto_and_the_readers():
    assert {each.number for each in FORMATS} == set(parser_pb2.Format.values()) - {parser_pb2.FORMAT_UNSPECIFIED}
    assert all(callable(READERS[each].read) and callable(READERS[each].recognises) for each in FORMATS)
    endings = [ending for each in FORMATS for ending in each.endings]
    assert len(set(endings)) == len(endings)
