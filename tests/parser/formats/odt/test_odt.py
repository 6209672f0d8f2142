import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from jethro.errors import JethroError
from jethro.settings.parser import Limits
from tests.parser.engine import copy, reverse, shift, shuffle, translate
from tests.parser.formats.odt.files import odt, pack, part, span, style, unpack
from tests.support.shared import shared

NOTE = (
    '<text:note text:note-class="footnote"><text:note-citation>a</text:note-citation>'
    "<text:note-body><text:p>{}</text:p></text:note-body></text:note>"
)
FRAME = (
    '<draw:frame text:anchor-type="as-char"><draw:text-box><text:p>{}</text:p></draw:text-box>'
    "<svg:title>{}</svg:title></draw:frame>"
)
COMMENT = (
    '<office:annotation office:name="c"><dc:creator>Ann</dc:creator><text:p>{}</text:p></office:annotation>'
    '{}<office:annotation-end office:name="c"/>'
)
BOOKMARK = '<text:bookmark-start text:name="m"/>{}<text:bookmark-end text:name="m"/>'
LINK = '<text:a xlink:href="#m">{}</text:a>'


def parts_of(source, engine=shift, **options):
    output = translate(source, engine, format=None, **options).result.content
    return {name: data.decode(errors="replace") for name, data in unpack(output).items()}


def body_of(source, engine=shift):
    return re.search("<office:text>(.*)</office:text>", parts_of(source, engine)["content.xml"], re.DOTALL)[1]


@pytest.mark.parametrize("name", ["base-text", "contents", "styles"])
def test_a_copy_changes_only_the_language(name):
    source = shared(f"data/formats/{name}.odt").read_bytes()
    old, new = unpack(source), unpack(translate(source, copy, format=None).result.content)
    assert next(iter(new)) == "mimetype"
    assert b'fo:language="de" fo:country="DE"' in new["styles.xml"]
    language = re.compile(rb' fo:(?:language|country)="\w+"|(?<=<dc:language>)[\w-]+')
    assert {name: language.sub(b"", data) for name, data in new.items()} == {
        name: language.sub(b"", data) for name, data in old.items()
    }


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        (f"one {span('two', 'b')} three four", f"fouro threeo {span('twoo', 'b')} oneo"),
        (f"{LINK.format('one two')} three", f"threeo {LINK.format('twoo oneo')}"),
        (f"{BOOKMARK.format('one')} two", f"twoo {BOOKMARK.format('oneo')}"),
        (f"one{NOTE.format('a b')} two three", f"threeo twoo oneo{NOTE.format('bo ao')}"),
        (f"{COMMENT.format('a b', 'one')} two", f"twoo {COMMENT.format('bo ao', 'oneo')}"),
        (FRAME.format("a b", "c d"), FRAME.format("bo ao", "do co")),
        (f"ho{span('rse', 'typed')} {span('ru', 'b')}{span('ns', 'b2')}", f"{span('runso', 'b')} horseo"),
        (f"run {span('make all', 'Source_20_Text')} now", f"nowo {span('make all', 'Source_20_Text')} runo"),
        (f"one two{span('3', 'up')} four", f"fouro twoo{span('3', 'up')} oneo"),
        ("one\n  two<text:s/>three <text:s/>fo<text:soft-page-break/>ur", "fouro threeo twoo oneo"),
        ('a b<text:tab/>c d<text:s text:c="4"/>e f', 'bo ao<text:tab/>do co<text:s text:c="4"/>fo eo'),
        ("page <text:page-number>iv</text:page-number>", "<text:page-number>iv</text:page-number> pageo"),
        ("<text:title>my book</text:title>", "<text:title>booko myo</text:title>"),
        ("salt &amp; <![CDATA[pepper]]>", "peppero &amp; salto"),
    ],
    ids=range(14),
)
def test_markup_follows_its_words(paragraph, expected):
    assert body_of(odt(f"<text:p>{paragraph}</text:p>"), reverse) == f"<text:p>{expected}</text:p>"


def test_code_is_left():
    body = '<text:p text:style-name="P1">make all</text:p>'
    assert body_of(odt(body)) == body


def test_a_translation_is_text():
    assert body_of(odt("<text:h>Hi</text:h>"), lambda _: "<a> & ]]>") == "<text:h>&lt;a&gt; &amp; ]]&gt;</text:h>"


def test_headers_contents_charts_and_properties():
    parts = parts_of(
        odt(
            "<text:index-title-template>Contents</text:index-title-template>"
            f"<text:index-body><text:p>{LINK.format('Boats<text:tab/>1')}</text:p></text:index-body>",
            styles_xml=part("styles", "<style:header><text:p>Draft</text:p></style:header>"),
            meta_xml=part(
                "meta", "<dc:title>Boats</dc:title><dc:creator>Ann</dc:creator><dc:language>en</dc:language>"
            ),
            **{
                "Object 1/content_xml": part("content", "<office:chart><text:p>Sales</text:p></office:chart>"),
                "Object 2/content_xml": '<!DOCTYPE math SYSTEM "math.dtd"><math><mi>sin</mi></math>',
            },
        )
    )
    words = {name: re.findall(r">(\w+)<", xml) for name, xml in parts.items() if name != "mimetype"}
    assert words == {
        "content.xml": ["Contentso", "Boatso", "1"],
        "styles.xml": ["Drafto"],
        "meta.xml": ["Boatso", "Ann", "de"],
        "Object 1/content.xml": ["Saleso"],
        "Object 2/content.xml": ["sin"],
    }


def styles_for(pair, text='fo:language="en" fo:country="GB" fo:font-size="9pt"', mode="lr-tb"):
    styles = (
        f'<style:default-style style:family="paragraph"><style:paragraph-properties/>'
        f"<style:text-properties {text}/></style:default-style>"
        f'<style:page-layout><style:page-layout-properties style:writing-mode="{mode}"/></style:page-layout>'
    )
    styles += style("Latin", 'fo:language="la"')
    return parts_of(odt("<text:p>Hi</text:p>", styles_xml=part("styles", styles)), pair=pair)["styles.xml"]


def test_styles_take_the_target_s_language_script_and_direction():
    assert 'fo:language="de" fo:country="DE" fo:font-size="9pt"/>' in styles_for("en-de")
    assert 'fo:language="la"' in styles_for("en-de")
    assert 'style:font-size-asian="9pt" style:language-asian="ja" style:country-asian="JP"' in styles_for("en-ja")
    assert 'style:font-size-complex="9pt" style:language-complex="he"' in styles_for("en-he")
    assert 'style:writing-mode="rl-tb" fo:text-align="right"' in styles_for("en-he")
    modes = [("en-de", "lr-tb"), ("en-he", "lr-tb"), ("he-en", "rl-tb"), ("ja-en", "tb-rl"), ("ja-zh", "tb-rl")]
    found = [re.search('writing-mode="(.*?)"', styles_for(pair, mode=mode))[1] for pair, mode in modes]
    assert found == ["lr-tb", "rl-tb", "lr-tb", "lr-tb", "tb-rl"]


def test_what_is_left_is_reported():
    body = (
        "<text:tracked-changes><text:deletion><text:p>gone</text:p></text:deletion></text:tracked-changes>"
        "<text:p><text:user-field-get>Draft</text:user-field-get><draw:control/></text:p>"
    )
    assert body_of(odt(body)) == body
    (warning,) = translate(odt(body), format="odt").warnings
    assert warning.message.endswith("in fields, the controls of forms, tracked deletions")


def test_a_very_large_frame_ends_a_passage():
    def body(end):
        inside = f"<text:p>Boats{end}</text:p>" + "<text:p/>" * 6000
        frame = f"<draw:frame><draw:text-box>{inside}</draw:text-box></draw:frame>"
        return f"<text:p>See{end} {span(f'this{end}{frame}one{end}', 'b')} now{end}</text:p>"

    assert body_of(odt(body(""))) == body("o")


def test_a_very_long_paragraph_is_read_in_parts():
    text = f"One {span('two', 'typed')} &amp; three. " * 800
    assert body_of(odt(f"<text:p>{span(text, 'b')}</text:p>")).replace("o", "") == (
        f"<text:p>{span(text, 'b')}</text:p>".replace("o", "")
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (odt("", **{"META-INF/manifest_xml": "<manifest:encryption-data/>"}), "has a password"),
        (odt("\n<text:p>"), "part 'content.xml' has an error at line 3"),
        (odt("", content_xml='<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'), "has a DOCTYPE"),
        (pack({"mimetype": "application/vnd.oasis.opendocument.text"}), "no part 'content.xml'"),
        (pack({"a.txt": "Hi"}), "not an OpenDocument text"),
        (odt("<text:p>Hi</text:p>")[:-30], "cut short"),
        (odt(" " * 200_000), "unpacks to over"),
        (b"Hi", "not ODT"),
    ],
    ids=range(8),
)
def test_bad_files(source, message):
    with pytest.raises(JethroError, match=message):
        translate(source, format="odt", limits=Limits(max_unpacked_size=100_000))


def random_content(rng, depth=0):
    def piece():
        inner = random_content(rng, depth + 1) if depth < 3 and rng.random() < 0.4 else None
        if inner is None:
            loose = BOOKMARK.split("{}")
            return rng.choice(
                ["we ", "sail", " far. ", "&lt; ", "<text:s/>", "<text:tab/>", "<text:line-break/>", *loose]
            )
        wrappers = [span("{}", name) for name in ("b", "b2", "typed", "up", "Teletype")]
        return rng.choice([*wrappers, NOTE, LINK, BOOKMARK, FRAME, COMMENT]).format(inner, "far")

    return "".join(piece() for _ in range(rng.randint(0, 6)))


@pytest.mark.parametrize("seed", range(3))
def test_random_documents_stay_well_formed_and_lose_nothing(seed):
    rng = random.Random(seed)
    source = odt("".join(f"<text:p>{random_content(rng)}</text:p>" for _ in range(60)))
    assert body_of(source, copy).encode() in unpack(source)["content.xml"]

    def census(xml):
        root = ElementTree.fromstring(xml)
        names = Counter(each.tag for each in root.iter() if not each.tag.endswith(("}span", "}s")))
        return names, Counter(re.findall("[^o ]", "".join(root.itertext())))

    output = parts_of(source, [shift, reverse, shuffle][seed])["content.xml"]
    assert census(output) == census(unpack(source)["content.xml"])
