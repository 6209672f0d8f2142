import random
import re

import pytest

from jethro import JethroError
from jethro_parser.formats.catalogs.android.syntax import Android
from tests.parser.engine import copy, reverse, translate
from tests.parser.formats.catalogs.keyed.readers import compile_android, load, saying, translated

ROOT = '<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">'


def resources(*lines):
    return "\n    ".join([ROOT, *lines]) + "\n</resources>\n"


def string(content, name="a"):
    return f'<string name="{name}">{content}</string>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('Don\\\'t \\"go\\" &amp; run', 'Dono\\\'to \\"goo\\" &amp; runo'),
        ('"Don\'t go "', '"Dono\\\'to goo "'),
        ("\n  Go\n  home.\\nNow\\u0020\n", "\n  Goo homeo.\\nNowo\\u0020\n"),
        ("\\@ home", "\\@ homeo"),
        ('Go <a href="x">home</a> now', 'Goo <a href="x">homeo</a> nowo'),
        ('Go <xliff:g id="n">Big Name</xliff:g> now', 'Goo <xliff:g id="n">Big Name</xliff:g> nowo'),
        ('<![CDATA[Go <a href="x y">home</a> now]]>', '<![CDATA[Goo <a href="x y">homeo</a> nowo]]>'),
        ('Go &lt;a href=\\"x\\">home&lt;/a> now', 'Goo &lt;a href=\\"x\\">homeo&lt;/a> nowo'),
        ("Save 10%% of %1$s", "Saveo 10%% ofo %1$s"),
        ("@string/other", "@string/other"),
        ("?android:attr/text", "?android:attr/text"),
    ],
)
def test_a_string(content, expected):
    assert translated(resources(string(content)), "android") == resources(string(expected))


def test_a_translation_is_escaped():
    assert string('A l\\\'a &amp; \\"b\\"') in translated(resources(string("A cat")), "android", saying('l\'a & "b"'))
    assert string("\\? cat") in translated(resources(string("A cat")), "android", lambda _: "? cat")


def test_a_style_follows_its_words():
    assert string("<b>homeo</b> Goo") in translated(resources(string("Go <b>home</b>")), "android", reverse)


def test_what_is_not_translatable_is_left_out_and_other_resources_stay():
    fixed = '<string name="b" translatable="false">Name</string>'
    kept = "<!-- Section -->", '<color name="c">red</color>', '<string-array name="d"><item>Red</item></string-array>'
    source = resources(fixed, kept[0], fixed, *kept[1:], fixed)
    assert translated(source, "android") == resources(*kept).replace("Red", "Redo")


def plurals(**forms):
    items = (f'    <item quantity="{name}">{text}</item>' for name, text in forms.items())
    return resources('<plurals name="n">', *items, "</plurals>")


def test_plurals_get_the_targets_quantities():
    one, other = '<xliff:g id="n">%d</xliff:g> file', '<xliff:g id="n">%d</xliff:g> files'
    source = plurals(zero="No files", one=one, other=other)
    polish = translate(source, copy, format="android", pair="en-pl")
    assert polish.text == plurals(one=one, few=other, many=other, other=other)
    assert polish.sent == ["1 file", "2 files", "15 files", "1.5 files"]
    assert translated(source, "android", copy, pair="en-ja") == plurals(other=other)


def test_a_singular_gains_the_count_inside_its_tags():
    one, other = "<b>One</b> <i>file</i>", '<b><xliff:g id="n">%d</xliff:g></b> <i>files</i>'
    result = translated(plurals(one=one, other=other), "android", copy, pair="en-fr")
    assert result == plurals(one=other.replace("files", "file"), many=other, other=other)


def test_a_translation_that_aapt2_would_take_for_a_format_is_not_used(tmp_path):
    source = resources(string("From 10% to 20%"))
    run = translate(source, lambda text: f"{text} off", format="android")
    assert (run.text, [each.key for each in run.warnings]) == (source, ["a"])
    assert "20%" in compile_android(source, tmp_path)
    with pytest.raises(AssertionError, match="multiple substitutions"):
        compile_android(source.replace("20%", "20% off"), tmp_path)


def test_other_xml_with_the_same_root_is_not_taken_for_androids():
    assert "booko" in translated("<resources><resource>A book</resource></resources>", None)


def test_an_entity_is_kept_and_never_expanded():
    doctype = '<!DOCTYPE resources [<!ENTITY a "Big"> <!ENTITY app "&a;&a;">]>\n'
    run = translate(doctype + resources(string("Open &app; now")), reverse, format="android")
    assert run.text == doctype + resources(string("nowo &app; Openo"))
    assert "Big" not in run.sent[0]


def test_a_declared_encoding_is_kept():
    source = '<?xml version="1.0" encoding="ISO-8859-1"?><!-- é -->' + resources(string("A cat"))
    result = translate(source.encode("latin-1"), saying("kotę"), format="android").result
    assert result.content == source.replace("cat", "kot\\u0119").encode("latin-1")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (resources(string("Tom & Ann")), "the file has an error at line 2, column 27: not well-formed"),
        (resources(string("&nbsp;")), "line 2, column 22: undefined entity"),
        ("<!-- a -->\n<manifest/>", "line 2, column 1: its root element is not `<resources>`"),
        ('<resources translatable="false"/>', "as a whole"),
    ],
)
def test_errors_have_a_cause_and_a_place(source, message):
    with pytest.raises(JethroError, match=re.escape(message)):
        translated(source, "android")


def parsed(contents):
    file = Android(resources(*(string(each, f"s{number:03}") for number, each in enumerate(contents))), "the file", 100)
    list(file.parse())
    return file, file.roots[0].children


def compiled(file, folder):
    found = re.findall(r'string/(\w+)\n +\(\) "(.*?)" src=', compile_android(file.text, folder), re.DOTALL)
    return [text.replace("\n        ", "\n") for _, text in sorted(found)]  # it indents what it prints


def test_the_scanner_reads_as_aapt2_does(tmp_path):
    rng = random.Random(0)
    pieces = [
        *"ab \n@?é",
        "  ",
        '" a\'  "',
        "\\'",
        '\\"',
        "\\\\",
        "\\n",
        "\\t",
        "\\u00e9",
        "&amp;",
        "&#97;",
        "<![CDATA[a <]]>",
    ]
    file, nodes = parsed("a" + "".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(300))
    assert [node.text for node in nodes] == compiled(file, tmp_path)


def test_aapt2_reads_any_text_back(tmp_path):
    rng = random.Random(0)
    texts = ["".join(rng.choices([*"a \n\t@?'\"\\&<>é", "]]>", "<a b>"], k=rng.randrange(1, 9))) for _ in range(300)]
    file, nodes = parsed(rng.choice(["a", '"a"', "<![CDATA[a]]>", " a\n"]) for _ in texts)
    written, _ = parsed(file.spell(node, text, (), file) for node, text in zip(nodes, texts, strict=True))
    assert compiled(written, tmp_path) == texts
    assert len(load(written.text, "android")) == len(texts)
