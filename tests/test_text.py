import unicodedata

import pytest

from jethro.text import normalize
from tests.fuzz.growth.verdict import grows_too_fast


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_ordinary_text_is_normalised_as_usual(form):
    text = "Vie\u0302\u0323t é \u1112\u1161\u11ab ｶﾞ ﬁ 😀" * 50
    assert normalize(form, text) == unicodedata.normalize(form, text)


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0301\uff9e", "\u0f73"])
def test_a_long_run_of_marks_takes_linear_time(marks):
    assert not grows_too_fast(lambda text: normalize("NFKD", text), lambda length: "a" + marks * length, 2048)
