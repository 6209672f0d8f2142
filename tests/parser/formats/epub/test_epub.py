import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from jethro.errors import JethroError
from jethro.settings.parser import Limits
from jethro.v1.common_pb2 import WARNING_REASON_INVENTED
from tests.parser.engine import copy, reverse, shift, shuffle, translate
from tests.parser.formats.epub.files import CHAPTER, epub, page
from tests.parser.formats.odt.files import pack, unpack
from tests.support.shared import shared

ENCRYPTION = (
    '<encryption xmlns:e="http://www.w3.org/2001/04/xmlenc#"><e:EncryptedData>'
    '<e:EncryptionMethod Algorithm="{}"/></e:EncryptedData></encryption>'
)


def parts_of(source, engine=shift, **options):
    output = translate(source, engine, format=None, **options).result.content
    return {name: data.decode() for name, data in unpack(output).items()}


def body_of(source, engine=shift):
    return re.search("<body>(.*)</body>", parts_of(source, engine)[CHAPTER], re.DOTALL)[1]


@pytest.mark.parametrize("name", ["alice", "winter-sports"])
def test_a_copy_changes_only_the_language(name):
    source = shared(f"data/formats/{name}.epub").read_bytes()
    old, new = unpack(source), unpack(translate(source, copy, format=None).result.content)
    assert next(iter(new)) == "mimetype"
    language = re.compile(rb' (?:xml:)?lang="(?:en|de)"|(?:en|en-US|de)(?=</dc:language>)')
    assert {name: language.sub(b"", data) for name, data in new.items()} == {
        name: language.sub(b"", data) for name, data in old.items()
    }


def test_titles_tables_of_contents_and_language():
    parts = parts_of(epub())
    texts = {name: re.findall(r">([A-Za-z&][^<]*)<", xml) for name, xml in parts.items() if name.startswith("book")}
    assert texts == {
        "book/package.opf": ["book", "Boatso", "Boatso", "de", "Ann", "Ann", "&lt;p&gt;Sailso&lt;/p&gt;"],
        "book/toc.ncx": ["Boatso", "Ann", "Sailso"],
        "book/nav.xhtml": ["Boatso", "Sailso"],
        CHAPTER: ["Boatso", "Hio"],
    }
    assert 'title="Starto"' in parts["book/package.opf"]
    assert all('xml:lang="de"' in parts[name] for name in texts)


def test_right_to_left():
    parts = parts_of(epub(), pair="en-he")
    assert ElementTree.fromstring(parts[CHAPTER]).get("dir") == "rtl"
    assert 'page-progression-direction="rtl"' in parts["book/package.opf"]
    back = parts_of(pack(parts), pair="he-en")
    assert "rtl" not in "".join(back.values())


def test_epub_2_gains_no_attribute_that_it_forbids():
    parts = parts_of(epub(version="2.0"), pair="en-he")
    assert "rtl" not in parts["book/package.opf"]
    assert " lang=" not in parts[CHAPTER]


def test_vertical_text_is_laid_flat_for_a_script_that_has_none():
    item = '<item id="s" href="a.css" media-type="text/css"/>'
    source = epub(others={"book/a.css": "html { -epub-writing-mode: vertical-rl }"}, items=item)
    assert "horizontal-tb" in parts_of(source, pair="ja-en")[CHAPTER]
    assert "horizontal-tb" not in parts_of(source, pair="ja-zh")[CHAPTER]


@pytest.mark.parametrize(
    "mark",
    [
        '<a epub:type="noteref" href="#n">1</a>',
        '<span epub:type="pagebreak" id="p">xiv</span>',
        '<span class="pagenum"><a id="p"/>[Pg 12]</span>',
    ],
)
def test_the_number_of_a_note_or_a_page_is_no_word(mark):
    run = translate(epub(f"<p>We sail{mark} at dawn.</p>"), shift, format="epub")
    assert "We sail at dawn." in run.sent
    assert f"sailo{mark} ato".encode() in unpack(run.result.content)[CHAPTER]


def test_a_link_to_a_note_that_has_words_is_translated():
    assert "seeo belowo" in body_of(epub('<p><a epub:type="noteref" href="#n">see below</a></p>'))


def test_xhtml_s_own_syntax():
    doctype = '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd">'
    chapter = page("<script/><p>a&nbsp;b > c</p>", f'<?xml version="1.0" encoding="ISO-8859-1"?>{doctype}', "<title/>")
    output = parts_of(epub(others={CHAPTER: chapter}), lambda _: "ü\xa0]]>")[CHAPTER]
    assert 'encoding="utf-8"' in output
    assert "<p>ü&nbsp;]]&gt;</p>" in output


def test_a_name_in_another_case_is_found():
    parts = parts_of(epub(others={CHAPTER: None, "book/Text/CAFE\u0301.xhtml": page("<p>Hi</p>")}))
    assert "Hio" in parts["book/Text/CAFE\u0301.xhtml"]


def test_scrambled_fonts_are_no_drm():
    assert "Hio" in body_of(
        epub(others={"META-INF/encryption.xml": ENCRYPTION.format("http://www.idpf.org/2008/embedding")})
    )


def test_a_warning_names_the_file_and_its_line():
    source = epub("<p>Hi</p>\n\n<p>Sails</p>")
    run = translate(source, lambda text: WARNING_REASON_INVENTED if text == "Sails" else shift(text), format="epub")
    assert [(each.key, each.line) for each in run.warnings] == [
        (CHAPTER, 4),
        ("book/nav.xhtml", 2),
        ("book/toc.ncx", 3),
        ("book/package.opf", 5),
    ]


def test_what_is_left_is_reported():
    items = '<item href="a.svg" media-type="image/svg+xml"/><item href="a.smil" media-type="application/smil+xml"/>'
    source = epub(others={CHAPTER: None, "book/a.svg": "<svg><text>Hi</text></svg>", "book/a.smil": ""}, items=items)
    (warning,) = translate(source, format="epub").warnings
    assert warning.message.endswith("in chapters that are listed but missing, drawings, recorded narration")


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ({"META-INF/encryption.xml": ENCRYPTION.format("http://www.w3.org/2001/04/xmlenc#aes128-cbc")}, "DRM"),
        ({"book/nav.xhtml": page("\n<br>")}, "part 'book/nav.xhtml' has an error at line 3, column 7: mismatched tag"),
        (
            {CHAPTER: page("&a;", '<!DOCTYPE html [<!ENTITY a "b">]>')},
            "DOCTYPE at line 1, with declarations of its own",
        ),
        ({"META-INF/container.xml": None}, "not an EPUB book"),
        ({"META-INF/container.xml": "<container/>"}, "names no package document"),
        ({"book/package.opf": None}, "lacks the package document"),
        ({"padding": " " * 200_000}, "unpacks to over"),
    ],
)
def test_bad_files(others, message):
    with pytest.raises(JethroError, match=message):
        translate(epub(others=others), format="epub", limits=Limits(max_unpacked_size=100_000))


def random_content(rng, depth=0):
    """Well formed, though often not what HTML allows: a paragraph may be inside a link, or inside another."""

    def piece():
        if depth > 3 or rng.random() < 0.6:
            return rng.choice(
                ["we ", "sail", " far. ", "&lt; ", "\n", "<br/>", "<a/>", "<p/>", "<!--x-->", '<img alt="a b"/>']
            )
        name = rng.choice("a a b b code div h1 i li p rt span sup td".split())
        attribute = rng.choice([""] * 6 + [' xml:lang="fr"', ' translate="no"', ' hidden=""', ' class="pagenum"'])
        return f"<{name}{attribute}>{random_content(rng, depth + 1)}</{name}>"

    return "".join(piece() for _ in range(rng.randint(0, 6)))


@pytest.mark.parametrize("seed", range(3))
def test_random_chapters_stay_well_formed_and_lose_nothing(seed):
    rng = random.Random(seed)
    body = "".join(f"<div>{random_content(rng)}</div>" for _ in range(60))
    assert body_of(epub(body), copy) == body

    def census(xml):
        root = ElementTree.fromstring(f"<body>{xml}</body>")
        return Counter(each.tag for each in root.iter()), Counter(re.findall(r"[^o\s]", "".join(root.itertext())))

    assert census(body_of(epub(body), [shift, reverse, shuffle][seed])) == census(body)
