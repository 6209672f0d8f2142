"""A translation between a left-to-right and a right-to-left language turns its document around."""

import io
import re
import zipfile

import pytest

from tests.parser.engine import translate
from tests.parser.formats.docx import MAIN, document, part, run


def to_arabic(text):
    return text.replace("Hello", "مرحبا").replace("world", "عالم")


def to_english(text):
    return text.replace("مرحبا", "Hello").replace("عالم", "world")


@pytest.mark.parametrize(
    ("page", "pair", "expected"),
    [
        ('<html lang="en" dir="ltr">', "en-ar", '<html lang="ar" dir="rtl">'),
        ('<html lang="en">', "en-he", '<html dir="rtl" lang="he">'),
        ("<HTML><body dir=LTR>", "en-fa", '<HTML dir="rtl"><body dir=rtl>'),
        ('<html lang="ar" dir="rtl"><span dir="rtl">', "ar-en", '<html lang="en" dir="ltr"><span dir="ltr">'),
        ('<p lang="iw" dir="rtl">a<p lang="heb">b', "he-en", '<p lang="en" dir="ltr">a<p lang="en">b'),
        ('<p lang="no">a', "nb-en", '<p lang="en">a'),
        ('<html lang="ar" dir="rtl">', "ar-he", '<html lang="he" dir="rtl">'),
        ('<html lang="zh-CN" dir="ltr">', "zh:zh-Hant", '<html lang="zh-Hant" dir="ltr">'),
        ('<div dir="ltr">a <i dir="ltr" lang="en">b</i>', "en-ar", '<div dir="rtl">a <i dir="rtl" lang="ar">b</i>'),
        ('<html dir="auto"><p>Call <span dir="ltr">+1 555</span>', "en-ar", None),
        ('<pre dir="ltr">a</pre><p translate="no" dir="ltr">b<p lang="fr" dir="ltr">c', "en-ar", None),
        ('<p lang="he" dir="rtl">a <bdo dir="rtl">b</bdo>', "ar-en", None),
    ],
)
def test_html(page, pair, expected):
    assert translate(page, format="html", pair=pair).text == (expected or page)


def body(content, engine, pair):
    output = translate(content, engine, format="docx", pair=pair).result.content
    xml = zipfile.ZipFile(io.BytesIO(output)).read(MAIN).decode()
    return re.sub(r'w:| xml:space="preserve"', "", xml.partition("<w:body>")[2].partition("</w:body>")[0])


def test_word_gains_its_marks_in_the_order_of_the_schema():
    properties = '<w:pPr><w:pStyle w:val="Title"/><w:jc w:val="center"/></w:pPr>'
    content = document(properties + run("Hello New York world", "b", 'sz w:val="40"', 'lang w:val="en"'), run("Hello"))
    look, language = '<b/><bCs/><sz val="40"/><szCs val="40"/>', '<lang val="en" bidi="ar-EG"/>'
    assert body(content, to_arabic, "en-ar") == (
        '<p><pPr><pStyle val="Title"/><bidi/><jc val="center"/></pPr>'
        f"<r><rPr>{look}<rtl/>{language}</rPr><t>مرحبا </t></r>"
        f"<r><rPr>{look}{language}</rPr><t>New York</t></r>"
        f"<r><rPr>{look}<rtl/>{language}</rPr><t> عالم</t></r></p>"
        "<p><pPr><bidi/></pPr><r><rPr><rtl/></rPr><t>مرحبا</t></r></p>"
    )


ARABIC = "<w:pPr><w:bidi/></w:pPr>" + run("مرحبا ", "bCs", "rtl") + run("Acme", "bCs") + run(" عالم", "bCs", "rtl")


def test_word_loses_its_marks():
    assert body(document(ARABIC), to_english, "ar-en") == "<p><r><rPr><b/><bCs/></rPr><t>Hello Acme world</t></r></p>"


def test_a_direction_that_styles_set_is_turned_off():
    styles = part("styles", "<w:docDefaults><w:pPrDefault><w:pPr><w:bidi/></w:pPr></w:pPrDefault></w:docDefaults>")
    content = document(run("مرحبا"), parts={"word/styles.xml": styles})
    expected = '<p><pPr><bidi val="0"/></pPr><r><rPr><rtl val="0"/></rPr><t>Hello</t></r></p>'
    assert body(content, to_english, "ar-en") == expected


def test_text_boxes_turn_too_and_code_does_not():
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('world')}</w:p></w:txbxContent></w:pict></w:r>"
    code = '<w:pPr><w:pStyle w:val="SourceCode"/></w:pPr>' + run("Hello")
    xml = body(document(run("Hello") + box, code), to_arabic, "en-ar")
    assert "<txbxContent><p><pPr><bidi/></pPr><r><rPr><rtl/></rPr><t>عالم</t>" in xml
    assert xml.endswith('<p><pPr><pStyle val="SourceCode"/></pPr><r><t>Hello</t></r></p>')


def test_word_keeps_its_marks_between_languages_of_one_direction():
    xml = body(document(ARABIC), lambda text: text.replace("عالم", "جهان"), "ar-fa")
    assert (xml.count("<bidi/>"), xml.count("<rtl/>")) == (1, 2)
