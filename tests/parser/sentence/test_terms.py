import pytest

from jethro import JethroError
from tests.parser.engine import MOSES, NEURAL, reverse, shift, translate

GLOSSARY = {
    "library": "Bücherei",
    "new york": "NYC",
    "York Stock Exchange": "Börse",
    "Apple": None,
    "C++": "",
    "Yahoo! Mail": "",
    "user_id": "Kennung",
    "l’eau": "a <b> & |c|",
    "sign in": "anmelden",
    "图书馆": "Bücherei",
}


@pytest.mark.parametrize("kind", [MOSES, NEURAL])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("the library, Library or LIBRARY", "theo Bücherei, Bücherei oro Bücherei"),
        ("libraries and sublibrary", "librarieso ando sublibraryo"),
        ("the New York Stock Exchange in New\xa0York", "theo Newo Börse ino NYC"),
        ("an apple by Apple", "ano appleo byo Apple"),
        ("use C++ now", "useo C++ nowo"),
        ("use Yahoo! Mail now", "useo Yahoo! Mail nowo"),
        ("see https://a.org/library or user_id", "seeo https://a.org/library oro Kennung"),
        ("see l'eau now", "seeo a <b> & |c| nowo"),
        ("Sign in now", "Anmelden nowo"),
        ("Library.", "Bücherei."),
    ],
)
@pytest.mark.parametrize("obeys", [True, False])
def test_terms(source, expected, kind, obeys):
    run = translate(source, shift, obeys=obeys, glossary=GLOSSARY, kind=kind, cased=True)
    assert run.text == expected
    assert len(run.sent) <= 1


def test_moses_is_given_a_term_as_tokens_and_its_spelling_is_restored():
    run = translate("see l'eau, Apple", shift, glossary=GLOSSARY, kind=MOSES)
    assert [each.translation for each in run.requests[0].forced] == ["apple"]  # the other holds a tag
    run = translate("the bank now", shift, glossary={"bank": "A&B [Bank]"}, kind=MOSES)
    assert (run.requests[0].forced[0].translation, run.text) == ("a &amp; b &#91; bank &#93;", "theo A&B [Bank] nowo")


@pytest.mark.parametrize("first", ["", "die Bibliothek", '<n translation="Bücherei">X1</n>'])
def test_where_forcing_fails_a_placeholder_is_tried(first):
    answers = iter([first, "die X1"])
    run = translate("the library", lambda _: next(answers), obeys=False, glossary=GLOSSARY)
    assert (run.text, [bool(each.forced) for each in run.requests]) == ("die Bücherei", [True, False])


def test_a_script_without_spaces():
    assert translate("去图书馆了", glossary=GLOSSARY, pair="zh-de").text == "去Bücherei了"


def test_a_term_moves_with_its_tag_and_is_escaped():
    run = translate("see <i>l'eau</i> or new <u>york</u> now", reverse, glossary=GLOSSARY, format="html")
    assert run.text == "nowo <u>NYC</u> oro <i>a &lt;b&gt; &amp; |c|</i> seeo"


def test_a_term_that_an_engine_drops_still_comes_back():
    run = translate("Our library is new.", lambda text: text.replace("X1", "").upper(), glossary=GLOSSARY)
    assert (run.text, run.warnings) == ("OUR Bücherei IS NEW.", [])


@pytest.mark.parametrize(
    ("glossary", "message"),
    [
        ({"a": "b", " ": "c"}, "term 2 has no letter"),
        ({"a" * 201: "b"}, "term 1 has over 200 characters"),
        ({"a": "b\x00"}, "control character"),
        ({"a b": "c", "a  b": "d"}, "term 2 gives an earlier term another translation"),
    ],
)
def test_refusals_name_the_term(glossary, message):
    with pytest.raises(JethroError, match=message):
        translate("Hi", glossary=glossary)
