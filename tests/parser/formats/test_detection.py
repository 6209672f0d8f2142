import random

import pytest

from jethro.client.request import make_request
from jethro.formats import FORMATS
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.formats.readers import detect_format, is_plain_line, reader_of
from jethro_parser.formats.refused import detect_refused
from jethro_parser.formats.source import Source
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
    assert all(callable(reader_of(each).read) and callable(reader_of(each).recognises) for each in FORMATS)
    endings = [ending for each in FORMATS for ending in each.endings]
    assert len(set(endings)) == len(endings)


def test_a_plain_line_is_what_every_reader_would_leave_to_text():
    signs = [
        *"<>[]{}()|*`=~#%:;,!-+@/\\\"' \t\r\n\x0b\x85\u2028\ufeff",
        *["word", "Word ", "1", "import ", " from ", "'a'", '"a"', "msgid ", " msgstr ", "WEBVTT", "**a**", "<b>a</b>"],
        *["00:00:01,000", " --> ", "[a](b)", " `a` ", "--- | ---", ":::note", "%PDF-1", '"a" = "b";', "xliff"],
    ]
    draw, plain = random.Random(1), 0
    lines = ("".join(draw.choices(signs, k=draw.randint(1, 5))) for _ in range(60_000))
    for line in [*lines, "import a from 'b'", 'msgid "a" msgstr "b"', "WEBVTT\n", "00:00:01,000 --> 00:00:02,000"]:
        if is_plain_line(line):
            source, plain = Source(line, Limits()), plain + 1
            assert (detect_refused(source), detect_format(source).name) == (None, "text"), line
    assert plain > 2000
