import pytest

from tests.parser.engine import translate
from tests.parser.inline.formats import in_each_dialect, in_each_format, translate_as


@in_each_format
@in_each_dialect
@pytest.mark.parametrize("mark", "\xad\u200b\u200c\u200d\u200e\u2060\ufeff")
def test_a_mark_does_not_cut_a_word(mark, format_, kind):
    text, result = translate_as(format_, f"The lib{mark}rary{mark} is shut{mark}", kind=kind)
    assert (text, result.sent) == (f"Theo libraryo{mark} iso shuto{mark}", ["The library is shut"])


def test_a_sentence_that_is_not_translated_keeps_its_marks():
    run = translate("The lib\u200brary. Go.", lambda text: text.replace("Go", "Geh"))
    assert run.text == "The lib\u200brary. Geh."


def test_an_isolate_stays_around_its_variable():
    assert translate("Hi \u2068{name}\u2069 there", lambda _: "X1 hallo").text == "\u2068{name}\u2069 hallo"


@pytest.mark.parametrize(("text", "pair"), [("می\u200cخواهم", "fa-en"), ("क्\u200dष है", "hi-en")])
def test_a_joiner_that_is_spelling_reaches_the_engine(text, pair):
    assert translate(text, pair=pair).sent == [text]


@pytest.mark.parametrize("span", ["👩\u200d🔧", "https://example.org/a\u200bb"])
def test_a_protected_span_keeps_its_marks(span):
    assert translate_as("text", f"See {span} now")[0] == f"Seeo {span} nowo"
