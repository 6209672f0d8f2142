import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from tests.parser.engine import MOSES, NEURAL, copy, reverse, shift, shuffle, translate
from tests.parser.formats.docx import MAIN, NAMESPACE, archive, document, field, part, run
from tests.parser.formats.libreoffice import needs_libreoffice, printed
from tests.parser.formats.structure import docx_parts, docx_runs, docx_structure
from tests.support.shared import shared

SAMPLES = "word-sample libreoffice-various word-hotshot-standards word-footnotes".split()
TEXT_PART = re.compile(r"word/(document|header\d*|footer\d*|footnotes|endnotes|comments)\.xml")
LANGUAGE = re.compile(rb"<w:lang [^>]*>")


def docx(source, engine=shift, **options):
    return translate(source, engine, format="docx", **options)


def swap_case(text):
    """Keeps each word's length, and so the place of a style that starts inside it."""
    return re.sub(r"\b[a-z]+\b", lambda word: word[0].upper(), text), shift(text)[1]


def body(source, engine=shift):
    return docx_parts(docx(source, engine).result.content)[MAIN].decode()


def assert_same_structure(source, output):
    before, after = docx_parts(source), docx_parts(output)
    assert list(before) == list(after)
    for name, content in before.items():
        if TEXT_PART.fullmatch(name):
            assert docx_structure(after[name]) == docx_structure(content)
        else:
            assert LANGUAGE.sub(b"", after[name]) == LANGUAGE.sub(b"", content)


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
@pytest.mark.parametrize("name", SAMPLES)
def test_real_documents(name, kind):
    source = shared(f"data/documents/{name}.docx").read_bytes()
    assert docx(source, copy, kind=kind).result.content == source
    result = docx(source, shuffle, kind=kind, cased=True).result
    assert_same_structure(source, result.content)
    assert docx_runs(docx_parts(result.content)[MAIN]) != docx_runs(docx_parts(source)[MAIN])
    assert result.text == ""
    assert [each.reason for each in result.warnings] == ["other_language"] * (name == "libreoffice-various")


@pytest.mark.parametrize("name", SAMPLES)
def test_real_documents_keep_the_look_of_each_word(name):
    def looks(content):
        paragraphs = docx_runs(docx_parts(content)[MAIN])
        return [[(each, look) for text, look in runs for each in text.lower() if each.isalnum()] for runs in paragraphs]

    source = shared(f"data/documents/{name}.docx").read_bytes()
    before, after = looks(source), looks(docx(source, swap_case).result.content)
    assert after == before


@needs_libreoffice
def test_libreoffice_opens_the_results(tmp_path):
    sources = (shared(f"data/documents/{name}.docx") for name in SAMPLES)
    pages = printed({each.name: docx(each.read_bytes(), reverse).result.content for each in sources}, tmp_path)
    for text, word in zip(pages.values(), ["Headingo", "Footnoteo", "Crewo", "tachyono"], strict=True):
        assert word in text


def test_runs_split_for_no_visible_reason_are_joined():
    split = (
        run("The ho") + '<w:proofErr w:type="spellStart"/>' + run("rse", "noProof") + run(" runs", 'lang w:val="en"')
    )
    assert body(document(split)).count(run("Theo horseo runso")) == 1


def test_styles_follow_their_words():
    source = document(run("one ") + run("two", "b") + run(" three ") + run("four", "i", "b"))
    assert docx_runs(body(source, reverse)) == [[("fouro", "b i"), (" threeo ", ""), ("twoo", "b"), (" oneo", "")]]


def test_a_link_has_its_own_usual_style():
    link = f'<w:hyperlink w:anchor="a">{run("the page", "u")}</w:hyperlink>'
    output = body(
        document(run("Now go and read ") + link), lambda _: ("die ganze Seite lesen", [(4, 0), (5, 2), (3, 3)])
    )
    assert f'<w:hyperlink w:anchor="a">{run("die ganze Seite", "u")}</w:hyperlink>{run(" lesen")}' in output


def test_fields():
    page, link = field("PAGE", run("iv")), field('HYPERLINK "a.html"', run("this", "u"))
    output = body(document(run("page ") + page + run(" has ") + link), reverse)
    assert link.replace("this", "thiso") + run(" haso ") + page + run(" pageo") in output


def test_a_field_across_paragraphs_keeps_its_place():
    head, tail = field("TOC", "\0").split("\0")
    output = body(document(run("one ") + head + run("two three"), run("four five") + tail + run(" six")), reverse)
    assert run("oneo ") + head + run("threeo twoo") in output
    assert run("fiveo fouro") + tail + run(" sixo") in output


def test_tracked_changes():
    deleted = '<w:del w:id="1" w:author="a"><w:r><w:delText>old</w:delText></w:r></w:del>'
    inserted = f'<w:ins w:id="2" w:author="a">{run("new")}</w:ins>'
    restyled = (
        '<w:r><w:rPr><w:rPrChange w:id="3" w:author="a"><w:rPr/></w:rPrChange></w:rPr><w:t>a very fine </w:t></w:r>'
    )
    source = document(restyled + deleted + inserted + run(" car", "b"))
    assert docx(source).sent == ["a very fine new car"]
    output = body(source, reverse)
    assert deleted in output
    assert inserted.replace("new", "newo") in output
    assert sorted(re.findall(r'w:id="(\d+)"', output)) == ["1", "2", "3", "4", "5"]


def test_every_kind_of_part_and_a_text_box():
    roots = {
        "header1": "hdr",
        "footer1": "ftr",
        "footnotes": "footnotes",
        "endnotes": "endnotes",
        "comments": "comments",
    }
    parts = {f"word/{name}.xml": part(root, f"<w:p>{run('Hi')}</w:p>") for name, root in roots.items()}
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('Hi')}</w:p></w:txbxContent></w:pict></w:r>"
    output = docx_parts(docx(document(run("One ") + box + run(" two"), parts=parts), reverse).result.content)
    assert run("twoo ") + box.replace("Hi", "Hio") + run(" Oneo") in output[MAIN].decode()
    assert {name: output[name].decode() for name in parts} == {
        name: xml.replace("Hi", "Hio") for name, xml in parts.items()
    }


def test_other_ways_to_write_the_xml():
    paragraph = "<p><r><t>A &amp;&#32;<![CDATA[<b]]></t><tab/><t>c</t></r></p>"
    xml = f"<document xmlns='{NAMESPACE}'><body>{paragraph}</body></document>"
    output = docx_parts(docx(archive({MAIN: xml.encode("utf-16")})).result.content)[MAIN]
    assert docx_runs(output) == [[("Ao & <boco", "")]]


def test_a_translation_cannot_become_markup():
    assert docx_runs(body(document(run("Hi")), lambda _: "</w:t>&a;\uffff]]>")) == [[("</w:t>&a; ]]>", "")]]


def test_a_warning_names_the_paragraph():
    result = docx(document(run("Good"), run("Bad")), lambda text: "" if text == "Bad" else text).result
    assert [warning.line for warning in result.warnings] == [2]


ENTITY = f'<!DOCTYPE d [<!ENTITY a "aaaa">]><w:document xmlns:w="{NAMESPACE}">&a;</w:document>'


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Hi", "send its bytes"),
        (b"Hi", "not DOCX"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old Office document, or has a password"),
        (document(run("Hi"))[:-30], "cut short"),
        (archive({"xl/workbook.xml": "<workbook/>"}), "not a Word document"),
        (document("<w:r>"), "mismatched tag"),
        (document(run("&nbsp;")), "undefined entity"),
        (archive({MAIN: ENTITY}), "DOCTYPE"),
        (archive({MAIN: ENTITY.encode("utf-16")}), "DOCTYPE"),
        (archive({MAIN: part("document", "")}, zipfile.ZIP_BZIP2), "packed in a way"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusals_name_the_cause(source, message):
    with pytest.raises(JethroError, match=message):
        docx(source)


@given(st.data(), st.sampled_from([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]))
def test_a_damaged_file_is_refused_or_translated_whole(data, compression):
    source = bytearray(archive({MAIN: part("document", f"<w:p>{run('Hi')}</w:p>")}, compression))
    for place in data.draw(st.lists(st.integers(0, len(source) - 1), min_size=1, max_size=4)):
        source[place] = data.draw(st.integers(0, 255))
    try:
        output = docx(bytes(source)).result.content
    except JethroError as error:
        assert error.code.name in ("INVALID_ARGUMENT", "RESOURCE_EXHAUSTED")  # noqa: PT017
    else:
        assert any(b">Hio<" in content for content in docx_parts(output).values())


TEXTS = st.lists(
    st.sampled_from(["Tea", "cake ", " the ", "Big. ", "12 ", " ", "&amp;", "é😀", "a.org/b "]), max_size=4
)
RUNS = st.builds(
    lambda text, look: run("".join(text), *look), TEXTS, st.lists(st.sampled_from([*"biu", "vanish"]), max_size=1)
)
OTHERS = st.sampled_from(
    [
        *(f"<w:r><w:{name}/></w:r>" for name in ("tab", "br", "drawing", 'footnoteReference w:id="2"')),
        *(f'<w:bookmark{edge} w:id="{number}"/>' for edge in ("Start", "End") for number in (7, 8)),
        "<w:r><w:t>one</w:t><w:tab/><w:t>two</w:t></w:r>",
        "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>",
        field("PAGE", run("3")),
        *field("TOC", "\0").split("\0"),
    ]
)
WRAPPERS = st.sampled_from(
    [
        "<w:hyperlink>{}</w:hyperlink>",
        "<w:ins>{}</w:ins>",
        "<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>",
        "<w:r><w:pict><w:txbxContent><w:p>{}</w:p></w:txbxContent></w:pict></w:r>",
        field("HYPERLINK a", "{}"),
    ]
)
PARAGRAPHS = st.recursive(
    RUNS | RUNS | OTHERS,
    lambda inside: st.lists(inside | st.builds(str.format, WRAPPERS, inside), max_size=6).map("".join),
    max_leaves=20,
)


@given(st.lists(PARAGRAPHS, max_size=3), st.sampled_from([reverse, shuffle]))
def test_any_document_keeps_its_structure(paragraphs, engine):
    def nesting(content):
        """The lowest depth of fields, which is negative where an end comes before its beginning."""
        steps = re.findall(r'fldCharType="(begin|end)"', docx_parts(content)[MAIN].decode())
        return min(2 * steps[:count].count("begin") - count for count in range(len(steps) + 1))

    source = document(*paragraphs)
    assert docx(source, copy).result.content == source
    output = docx(source, engine).result.content
    before, after = (
        sorted(docx_structure(docx_parts(each)[MAIN]), key=lambda p: str([sorted(c.items()) for c in p]))
        for each in (source, output)
    )
    assert after == before
    assert nesting(output) == nesting(source)


@pytest.mark.parametrize(("point", "raised"), [(".", run(".", 'vertAlign w:val="superscript"')), ("", "")])
def test_a_raised_suffix_takes_no_digit(point, raised):
    source = document(run("the 19") + run("th", 'vertAlign w:val="superscript"') + run(" century"))
    output = body(source, lambda _: (f"das 19{point} Jahrhundert", [(0, 0), (1, 1), (2, 2)]))
    assert run("das 19") + raised + run(" Jahrhundert") in output


def test_hidden_text_is_translated_apart():
    hidden = run("price ", "vanish") + "<w:proofErr/>" + run("low", "vanish", "b") + run(" ", "vanish")
    source = document(run("the car ") + hidden + run("is ", 'vanish w:val="0"') + run("fast"))
    assert docx(source).sent == ["price low", "the car is fast"]
    (runs,) = docx_runs(body(source, reverse))
    assert "".join(text for text, _ in runs).replace("lowo priceo ", "") == "fasto iso caro theo"
    assert [each for each in runs if "vanish" in each[1].split()] == [("lowo", "b vanish"), (" priceo ", "vanish")]


def test_a_computed_field_is_kept_across_paragraphs():
    head, tail = field(" BIBLIOGRAPHY ", "\0").split("\0")
    cited = field("HYPERLINK a", run("Second book"))
    paragraphs = [run("See~ ") + head + run("First book"), cited, run("Third book") + tail + run(" and~ more~")]
    source, expected = (document(*(each.replace("~", end) for each in paragraphs)) for end in ("", "o"))
    assert docx_runs(body(source)) == docx_runs(docx_parts(expected)[MAIN])
    assert docx(document(head + run("Never"), run("ended"))).sent == ["Never", "ended"]


@pytest.mark.parametrize(
    ("setting", "sent"), [("dropDownList", ["After"]), ("dataBinding", ["After"]), ("text", ["Red", "Blue", "After"])]
)
def test_a_control_that_word_fills_is_kept_around_paragraphs_too(setting, sent):
    def control(setting, content):
        return f"<w:sdt><w:sdtPr><w:{setting}/></w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"

    red, blue, after = (f"<w:p>{run(text)}</w:p>" for text in ("Red", "Blue", "After"))
    content = control(setting, control("text", red) + blue) + after
    assert docx(archive({MAIN: part("document", f"<w:body>{content}</w:body>")})).sent == sent
