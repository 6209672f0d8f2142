import re

import pytest

from jethro_parser.sentence.splitting import MAX_TOKENS
from tests.parser.engine import MOSES, translate


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["Dr. Smith paid $3.50 on Jan. 5.", "He left."]),
        ("en", ['"Stop!" she said.', '"Why?"', "Nobody knew."]),
        ("en", ["‘Oh dear!", "I shall be late.’", "It ran."]),
        ("en", ["He said: “It rains.", "We stay.”", "(They stayed.)", "Good."]),
        ("en", ["What!", "No?", "Really? thought Alice."]),
        ("es", ["¿Qué hora es?", "--Las dos--dijo el Sr. Golfín.", "¡Vamos!"]),
        ("de", ["„Es ist z. B. der 3. Oktober.“", "Wir feiern."]),
        ("fr", ["« Il pleut. »", "Nous restons."]),
    ],
)
def test_sentences(language, expected):
    assert translate(" ".join(expected), pair=f"{language}-xx").sent == expected


def test_scripts_without_spaces():
    assert translate("今天下雨。我们在家。", pair="zh-en").sent == ["今天下雨。", "我们在家。"]


def test_an_address_is_never_split():
    assert translate("See https://example.org/a?B=1.C now. Then go.").sent == ["See X1 now.", "Then go."]


def test_an_overlong_sentence_is_divided_at_clauses():
    source = "; ".join(f"we stored 1,{number} boxes of nails, and some rope" for number in range(100, 160)) + "."
    run = translate(source)
    assert " ".join(run.sent) == run.text == source
    assert all(part.endswith(";") for part in run.sent[:-1])
    assert all(20 < len(re.findall(r"\w+|\S", part)) <= MAX_TOKENS for part in run.sent)


@pytest.mark.parametrize("unit", ["word ", "a,", "a😀", "a_ ", "a|", "é", "字", "a'", "a{b} "])
def test_moses_never_gets_a_long_sentence_whatever_it_is_made_of(unit):
    source = unit * 5000
    run = translate(source, kind=MOSES, cased=True)
    assert run.text == source
    assert max(len(text.split()) for text in run.sent) <= 2 * MAX_TOKENS
