import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from jethro.v1.common_pb2 import WARNING_REASON_SPAN_DAMAGED
from tests.parser.engine import copy, reverse, shift, shuffle, translate
from tests.parser.formats.catalogs.validators import check_xliff
from tests.support.shared import shared

SAMPLES = {"kubeflow-1.2": "de", "symfony-form-1.2": "de", "oasis-codes-2.0": "fr", "oasis-translate-2.0": "fr"}
REVIEW_1 = ' state="needs-review-translation" state-qualifier="mt-suggestion"'
REVIEW_2 = ' state="translated" subState="jethro:needs-review"'


def run(text, engine=shift, existing=None, **options):
    return translate(text, engine, format="xliff", existing=existing and existing.encode(), **options)


def version_1(*units):
    root = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    file = '<file original="a" datatype="html" source-language="en" target-language="de">'
    return "\n".join([root, f"{file}<body>", *units, "</body></file></xliff>"])


def unit(source, target="", name="a", attributes=""):
    return f'<trans-unit id="{name}"{attributes}><source>{source}</source>{target}</trans-unit>'


def made(text):
    return f"<target{REVIEW_1}>{text}</target>"


def version_2(*segments):
    root = '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">'
    return f'{root}<file id="f"><unit id="a">{"".join(segments)}</unit></file></xliff>'


def segment(source, target=None, state=""):
    target = "" if target is None else f"<target>{target}</target>"
    return f"<segment{state}><source>{source}</source>{target}</segment>"


def without_targets(text):
    return re.sub(r"(?s)\s*<target\b.*?</target>", "", text)


@pytest.mark.parametrize(("name", "target"), SAMPLES.items())
def test_a_copy_adds_only_missing_targets_their_state_and_their_language(name, target):
    source = shared(f"data/formats/{name}.xlf").read_text()
    result = translate(source, copy, format=None, pair=f"en-{target}").text
    if "<target" in source:
        assert result == source
    else:
        assert without_targets(result).replace(' target-language="de"', "") == source
        copies = re.findall(r"<source>(.*)</source>\s*<target.*?>\1</target>", result)
        assert len(copies) == result.count("<target") > 30


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Tom &amp; Ann go", "Tomo &amp; Anno goo"),
        ('Go <g id="1">home</g> to <x id="2"/> now', 'Goo <g id="1">homeo</g> too <x id="2"/> nowo'),
        (
            'Go <bpt id="1">&lt;b></bpt>home<ept id="1">&lt;/b></ept> <ph id="2">name</ph>',
            'Goo <bpt id="1">&lt;b></bpt>homeo<ept id="1">&lt;/b></ept> <ph id="2">name</ph>',
        ),
        ('Use <mrk mtype="protected">Big Name</mrk> now', 'Useo <mrk mtype="protected">Big Name</mrk> nowo'),
        ("<![CDATA[Go <b>home</b> now]]>", "<![CDATA[Goo <b>homeo</b> nowo]]>"),
        ("Go &lt;b&gt;home&lt;/b&gt; %name%", "Goo &lt;b&gt;homeo&lt;/b&gt; %name%"),
    ],
)
def test_a_target_has_its_sources_codes(source, expected):
    assert run(version_1(unit(source))).text == version_1(unit(source, made(expected)))


def test_a_code_follows_its_words_unless_it_may_not_be_reordered():
    source = 'Go <pc id="1">home</pc>'
    assert run(version_2(segment(source)), reverse).text == version_2(
        segment(source, '<pc id="1">homeo</pc> Goo', REVIEW_2)
    )
    result = run(
        version_2(segment('Go <ph id="1" canReorder="firstNo"/> to <ph id="2" canReorder="no"/> now')), reverse
    )
    assert re.findall(r'<ph id="(.)"', result.text) == ["1", "2"] * (1 if result.warnings else 2)


def test_a_target_gets_the_namespaces_that_its_source_declares():
    source = version_2(segment('<pc id="1" f:fs="b">Go</pc>')).replace("<source", '<source xmlns:f="urn:f"')
    assert ElementTree.fromstring(run(source).text).find(".//{*}target/{*}pc").get("{urn:f}fs") == "b"


@pytest.mark.parametrize(
    "source",
    [
        version_1(unit("Go", attributes=' translate="no"')),
        version_1('<group translate="no">', unit("Go"), "</group>"),
        version_1(unit("Go", attributes=' approved="yes"')),
        version_1(unit("Go", '<target state="final"/>')),
        version_1(unit("Go", '<target state="new">Geh</target>')),
        version_1(unit("OK", "<target>OK</target>"), unit("Go", "<target>Geh</target>", "b")),
        version_2(segment("Go", "", ' state="final"')),
        version_2(segment("Go")).replace('id="f"', 'id="f" translate="no"'),
    ],
)
def test_what_is_final_translated_or_not_to_be_translated_stays(source):
    result = run(source)
    assert (result.text, result.sent) == (source, [])


@pytest.mark.parametrize("target", ["<target/>", '<target state="new">Go</target>', "<target>Go</target>"])
def test_a_target_that_only_holds_the_place_is_filled(target):
    assert run(version_1(unit("Go", target))).text == version_1(unit("Go", made("Goo")))


def test_an_annotation_reaches_over_segments():
    result = run(version_2(segment('Say <sm id="m" translate="no"/>this.'), segment('And that<em startRef="m"/> now.')))
    assert re.findall("<target>(.*?)</target>", re.sub("<[se]m.*?>", "", result.text)) == [
        "Sayo this.",
        "And that nowo.",
    ]


def test_only_the_empty_segments_of_a_target_are_filled():
    def marks(*texts):
        return "".join(f'<mrk mtype="seg" mid="{at}">{text}</mrk>' for at, text in enumerate(texts))

    segmented = f"<seg-source>{marks('Go.', 'Run.')}</seg-source>"
    source = version_1(unit("Go.Run.", f"{segmented}<target>{marks('Geh.', '')}</target>"))
    assert run(source).text == version_1(unit("Go.Run.", segmented + made(marks("Geh.", "Runo."))))


@pytest.mark.parametrize(
    ("target", "forms"), [("ja", "other"), ("pl", "one few many other"), ("ar", "zero one two few many other")]
)
def test_angulars_plurals_get_the_targets_forms(target, forms):
    count = '<x id="INTERPOLATION"/>'
    source = version_1(unit(f"{{VAR_PLURAL, plural, one {{{count} file}} other {{{count} files}}}}"))
    result = run(source, pair=f"en-{target}")
    assert re.findall(rf"(\w+) \{{{count} files?o\}}", result.text) == forms.split()
    assert all(re.fullmatch(r"[\d.]+ files?", each) for each in result.sent)


def test_a_unit_that_fails_gets_no_target_and_is_named():
    source = version_1(unit("Go home", attributes=' resname="cart.go"'))
    result = run(source, lambda _: WARNING_REASON_SPAN_DAMAGED)
    assert (result.text, [each.key for each in result.warnings]) == (source, ["cart.go"])


def test_an_update_keeps_all_that_the_file_has_and_warns_of_a_changed_source():
    kept = unit("One", "<target>Eins</target>", "1"), unit("Gone", "<target>Weg</target>", "0")
    template = version_1(unit("One more", name="1"), '<group id="g">', unit("Two", name="2"), "</group>")
    result = run(template, existing=version_1(*kept))
    assert result.text == version_1(kept[0], '<group id="g">', unit("Two", made("Twoo"), "2"), "</group>", kept[1])
    assert [(each.key, each.reason) for each in result.warnings] == [("1", "source_changed")]


def test_an_untranslated_unit_gets_its_new_source_and_keeps_its_notes():
    note = '<note from="translator">Ask Legal</note>'
    result = run(version_1(unit("Go home")), existing=version_1(unit("Go", f"<target/>{note}")))
    assert (result.text, result.warnings) == (version_1(unit("Go home", made("Goo homeo") + note)), [])


def test_languages_and_versions_are_not_mixed():
    german = version_1(unit("Go", "<target>Geh</target>"))
    with pytest.raises(JethroError, match="holds translations into German"):
        run(german, pair="en-fr")
    with pytest.raises(JethroError, match="to update cannot be used: it is in German"):
        run(version_1(unit("Go")), existing=german, pair="en-fr")
    with pytest.raises(JethroError, match="another version of XLIFF"):
        run(version_2(segment("Go")), existing=german)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (version_1(unit("Tom & Ann")), r"line 3, column \d+: not well-formed"),
        (version_1(unit("Go <g>home")), r"line 3, column \d+: mismatched tag"),
        (version_1(unit("Go"))[:-20], "line 4"),
        (version_1(unit("&name;")), r"line 3, column \d+: undefined entity"),
        ('<!DOCTYPE xliff [<!ENTITY a "b">]>' + version_1(unit("&a;")), "DOCTYPE at line 1, with declarations"),
        ('<!DOCTYPE xliff [<!ENTITY a SYSTEM "a.txt">]>' + version_1(unit("&a;")), "DOCTYPE at line 1"),
        ("<html/>", "root element is not `xliff`"),
    ],
)
def test_a_bad_file(text, error):
    with pytest.raises(JethroError, match=error):
        run(text)
    with pytest.raises(JethroError, match=f"to update cannot be used: .*{error}"):
        run(version_1(unit("Go")), existing=text)


def test_a_dtd_may_be_named_but_is_not_read(tmp_path):
    (tmp_path / "names.dtd").write_text('<!ENTITY brand "Expanded">')
    doctype = f'<!DOCTYPE xliff SYSTEM "{tmp_path}/names.dtd">'
    assert run(doctype + version_1(unit("Go"))).text == doctype + version_1(unit("Go", made("Goo")))
    with pytest.raises(JethroError, match=r"line 4, column \d+: undefined entity"):
        run(f"{doctype}\n{version_1(unit('Use &brand; now'))}")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-8", "\r")])
def test_other_encodings_and_line_ends_give_the_same_result(encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    source = version_1(unit("A café.\nA bar.")).replace("<source>", "\n  <source>")
    assert run(saved(source)).result.content == saved(run(source).text)


def test_a_legacy_encoding_becomes_utf_8():
    source = '<?xml version="1.0" encoding="UTF-8"?>' + version_1(unit("Price", "<target>Preis in €</target>"))
    assert run(source.replace("UTF-8", "ISO-8859-15").encode("iso-8859-15")).result.content == source.encode()


_LEAVES = ["cat ", "big dog", ". ", " ", "&amp;", "&lt;", "é", "%s ", '<ph id="#"/>', '<cp hex="0001"/>', "<!-- a -->"]
_WRAPPERS = ['<pc id="#">{}</pc>', '<mrk id="#" translate="no">{}</mrk>', '<sc id="#" isolated="yes"/>{}', "{}"]
contents = st.recursive(
    st.sampled_from(_LEAVES),
    lambda inner: st.builds(str.format, st.sampled_from(_WRAPPERS), st.lists(inner, max_size=4).map("".join)),
    max_leaves=10,
)


def numbered(xml):
    numbers = iter(range(1000))
    return re.sub('"#"', lambda _: f'"{next(numbers)}"', xml)


@given(st.lists(contents, min_size=1, max_size=3), st.sampled_from([shift, reverse, shuffle]))
def test_any_target_has_each_code_once_and_a_second_run_changes_nothing(sources, engine):
    def codes(element):
        return Counter((each.tag, *each.attrib.items()) for each in element.iter() if each is not element)

    source = numbered(version_2(*map(segment, sources)))
    result = run(source, engine)
    assert without_targets(result.text).replace(REVIEW_2, "") == source
    for each in ElementTree.fromstring(result.text).iterfind(".//{*}segment"):
        if len(each) > 1:
            assert codes(each[1]) == codes(each[0])
        else:
            assert result.warnings or "cat" not in "".join(each.itertext())
    assert run(source, engine, existing=result.text).text == result.text


def test_the_schemas_refuse_a_wrong_state():
    check_xliff(run(version_1(unit("Go"))).text, run(version_2(segment("Go"))).text)
    for wrong in version_1(unit("Go", '<target state="done"/>')), version_2(segment("Go", "", ' state="done"')):
        with pytest.raises(AssertionError, match="done"):
            check_xliff(wrong)
