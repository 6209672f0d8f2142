import random
from collections import Counter
from xml.etree import ElementTree

import pytest

from jethro.errors import JethroError
from jethro.settings.parser import Limits
from tests.parser.engine import copy, reverse, shift, shuffle, translate


def run(source, engine=shift, **options):
    return translate(source, engine, **{"format": "xml"} | options)


def test_a_document_keeps_all_but_its_text():
    def document(title, text, language):
        return (
            f'<?xml version="1.0"?>\r\n<!-- A note -->\r\n<book xml:lang="{language}" id=\'a>b\'>\r\n'
            f"  <title>{title}</title><done>true</done>\r\n  <par>{text}</par>\r\n</book>\r\n"
        )

    source = document("The title", "Press <key>this key</key> now.", "en-US")
    assert run(source).text == document("Theo titleo", "Presso <key>thiso keyo</key> nowo.", "de")


@pytest.mark.parametrize(
    ("source", "options", "sent"),
    [
        ("<a><b>One thing</b> <c>and more</c></a>", {}, ["One thing", "and more"]),
        ("<a><b>One thing</b> <c>and more</c> here</a>", {}, ["One thing and more here"]),
        ("<a><b>One thing</b> <c>and more</c></a>", {"non_splitting_tags": ["b", "c"]}, ["One thing and more"]),
        ("<a><b>One thing</b> <c>and more</c></a>", {"outline_detection": False}, ["One thing and more"]),
        ("One <n:c>and more</n:c> here", {"splitting_tags": ["c"]}, ["One", "and more", "here"]),
        ("<a>Fruit<li>red apples</li><li>green pears</li></a>", {}, ["Fruit", "red apples", "green pears"]),
        ("<a>Steps:\n<step>Open it</step>\n<step>Close it</step></a>", {}, ["Steps:", "Open it", "Close it"]),
        ("<a>Name<value>Red chair</value></a>", {}, ["Name", "Red chair"]),
        ("<a>We went to\n   Paris today</a>", {}, ["We went to Paris today"]),
        ("First line\nSecond line", {}, ["First line", "Second line"]),
        ("First line\nSecond line", {"line_breaks": "reflow"}, ["First line Second line"]),
        ("<a>we went to\nthe sea</a>", {"line_breaks": "keep"}, ["we went to", "the sea"]),
        ("First line<br/>Second line", {}, ["First line", "Second line"]),
        ('We will wait<break time="1s"/>for it', {}, ["We will wait for it"]),
        ("A caf&eacute; &amp; a bar", {}, ["A café & a bar"]),
        ("<a><![CDATA[Tom & Ann]]></a>", {}, ["Tom & Ann"]),
        ('<a><b translate="no">Keep it</b><code>run it</code><c>Change it</c></a>', {}, ["Change it"]),
    ],
)
def test_sentences(source, options, sent):
    assert run(source, **options).sent == sent


@pytest.mark.parametrize("element", ['<x id="7"></x>', "<x  id='7' />", "<x>the <x>same</x> words</x>"])
def test_an_ignored_element_is_a_word_and_keeps_its_spelling(element):
    assert run(f"invited you to {element}", reverse, ignore_tags=["x"]).text == f"{element} too youo invitedo"


@pytest.mark.parametrize("format_", ["xml", "html"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("read {0}our terms{1} first", "firsto {0}termso ouro{1} reado"),
        ("read {0}{1}our terms{2}{3} first", "firsto {0}{1}termso ouro{2}{3} reado"),
        ("now {0}delete {1} files{2}", "{0}fileso {1} deleteo{2} nowo"),
        ("now {0}{1} files{2}", "{0}fileso {1}{2} nowo"),
        ("say {0}hello {1}{2}", "{0}{1} helloo{2} sayo"),
        ("from {0} until {1} today", "todayo {1} untilo {0} fromo"),
    ],
)
def test_empty_ignored_elements_that_touch_the_words_between_them_stay_around_those(format_, source, expected):
    elements = [f'<x id="{number}"></x>' for number in range(4)]
    assert run(source.format(*elements), reverse, format=format_, ignore_tags=["x"]).text == expected.format(*elements)


def test_an_empty_element_that_stands_apart_is_a_word():
    assert run('see <xref to="a"/> first', reverse).text == 'firsto <xref to="a"/> seeo'


def test_html_takes_ignored_tags_too():
    assert run("Keep <X>this one</X> here", format="html", ignore_tags=["X"]).text == "Keepo <X>this one</X> hereo"


def test_no_entity_is_expanded():
    levels = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(20))
    prolog = f'<!DOCTYPE a [<!-- it\'s ] --><!ENTITY e0 "ha]>">{levels}<!ENTITY copy SYSTEM "absent.txt">]>'
    assert run(f"{prolog}<a>say &e20; and &copy; now</a>").text == f"{prolog}<a>sayo &e20; ando &copy; nowo</a>"


def test_characters_keep_their_spelling():
    assert run("it&#x27;s &quot;a&quot; > b").text == "ito&#x27;so &quot;ao&quot; > bo"


@pytest.mark.parametrize("content", ["Some > words", "<![CDATA[Some > words]]>"])
def test_an_engine_cannot_write_markup(content):
    source = f'<?xml version="1.0" encoding="ISO-8859-1"?><a>{content}</a>'.encode("latin-1")
    root = ElementTree.fromstring(run(source, lambda _: "Ță <b ü & ]]> x").result.content)
    assert (root.text, len(root)) == ("Ță <b ü & ]]> x", 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_keeps_its_encoding(encoding):
    assert run("<a>Größe</a>".encode(encoding)).result.content == "<a>Größeo</a>".encode(encoding)


def test_text_that_is_left_out_gets_a_warning():
    done = run('<a><b title="Open it">Yes</b><b xml:lang="fr">Oui</b><b xml:lang="en">Yes</b></a>')
    assert done.text == '<a><b title="Open it">Yeso</b><b xml:lang="fr">Oui</b><b xml:lang="de">Yeso</b></a>'
    assert [each.reason for each in done.warnings] == ["unsupported_content", "other_language"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("<a>\nTom & Ann</a>", "line 2, column 5 has an & that starts no reference"),
        ('<a href="?a&b"/>', "line 1, column 12 has an &"),
        ("1 < 2", "line 1, column 3 has a < that starts no whole tag"),
        ("<a>\r\n<b></a>", "line 2, column 4 has an end tag that does not match the start tag at line 2, column 1"),
        ("Hi</a>", "column 3 has an end tag with no start tag"),
        ("Hi <a>there", "column 4 has an element that is never closed"),
        ("<a b=c/>", "column 3 has an attribute that is not written as"),
        ('<a b="1" b="2"/>', "column 10 repeats an attribute"),
        ("Hi <!-- there", "column 4 has a comment that never ends"),
        ("Hi &#0;", "column 4 refers to a character that XML forbids"),
        ("Hi \x0b", "column 4 has a control character"),
        pytest.param("<a>" * 2000, "nested over", id="deep"),
    ],
)
def test_bad_input_names_its_cause_and_place(source, message):
    with pytest.raises(JethroError, match=message):
        run(source, limits=Limits(max_nesting=100))


@pytest.mark.parametrize("options", [{"ignore_tags": ["<x>"]}, {"splitting_tags": ["a"], "non_splitting_tags": ["a"]}])
def test_unsound_lists_of_tags_are_refused(options):
    with pytest.raises(JethroError, match="tags"):
        run("Hi", **options)


@pytest.mark.parametrize(
    "source",
    [
        "<note>\r\n  <to>Ann</to>\r\n</note>\r\n",
        '<?xml version="1.0"?><book><p>Ann</p></book>',
        '<!DOCTYPE note [<!ENTITY a "b">]><note>Ann</note>',
        "<note><to>Ann</to><state>1</state></note>",
    ],
)
def test_a_document_is_recognised(source):
    assert run(source, format=None).text == source.replace("Ann", "Anno")


@pytest.mark.parametrize(
    "root",
    [
        '<svg xmlns="http://www.w3.org/2000/svg"><text>Hi</text></svg>',
        '<plist version="1.0"><string>Hi</string></plist>',
        '<root><resheader name="version"/><data><value>Hi</value></data></root>',
        '<tmx version="1.4"><seg>Hi</seg></tmx>',
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>Hi</title></feed>',
    ],
)
@pytest.mark.parametrize("prolog", ["", '<?xml version="1.0"?>\n'])
def test_a_kind_with_rules_of_its_own_is_refused_unless_the_format_is_named(prolog, root):
    with pytest.raises(JethroError, match="--format xml"):
        run(prolog + root, format=None)
    assert run(prolog + root).text == prolog + root.replace("Hi", "Hio")


def test_a_long_text_is_cut_inside_no_reference():
    source = "<a>" + "word&amp;&#228;&product; " * 1500 + "x&lt;" * 3000 + "</a>"
    output = run(source).text
    assert [output.count(each) for each in ("&amp;", "&product;", "&lt;", "&amp;lt")] == [1500, 1500, 3000, 0]


def random_content(rng, depth):
    words = ["One", "two words", " ", "\n  ", ". ", "&amp;", "&lt;", "&#233;", "]", "é", '"', "<!-- c -->", "<?p i?>"]
    words += ["<x></x>", " <x/>link<x/> "]
    pieces = []
    for _ in range(rng.randrange(7)):
        name, roll = rng.choice(["a", "b", "p", "x", "br"]), rng.random()
        if roll < 0.3 and depth:
            pieces.append(f'<{name} n="{rng.random()}">{random_content(rng, depth - 1)}</{name}>')
        else:
            pieces.append(f"<{name}/>" if roll > 0.9 else "<![CDATA[a < b]]>" if roll > 0.85 else rng.choice(words))
    return "".join(pieces)


def test_random_documents_stay_well_formed_and_keep_their_elements():
    def elements(text):
        root = ElementTree.fromstring(f"<r>{text}</r>")
        return Counter((each.tag, each.get("n"), each.tag == "x" and tuple(each.itertext())) for each in root.iter())

    for seed in range(300):
        rng = random.Random(seed)
        source = random_content(rng, 3)
        options = {
            "ignore_tags": ["x"],
            "splitting_tags": rng.choice([[], ["a"]]),
            "non_splitting_tags": rng.choice([[], ["b"]]),
            "outline_detection": rng.random() < 0.8,
        }
        assert run(source, copy, **options).text == source
        assert elements(run(source, rng.choice([reverse, shuffle]), **options).text) == elements(source), seed


@pytest.mark.parametrize(
    ("format_name", "option"),
    [("text", "ignore_tags"), ("markdown", "ignore_tags"), ("html", "splitting_tags"), ("text", "non_splitting_tags")],
)
def test_a_format_that_cannot_follow_a_list_of_tags_refuses_only_a_document_that_has_one(format_name, option):
    assert run("Keep <key>it</key>", format=format_name, **{option: ["k"]}).text == "Keepo <key>ito</key>"
    for element, name in ("k", "k"), ("n:k", "k"), ("n:k", "n:k"):
        with pytest.raises(JethroError, match=f"`{option}` names an element"):
            run(f"Keep <{element}>it</{element}>", format=format_name, **{option: [name]})
