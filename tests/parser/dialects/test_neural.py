import pytest

from jethro_parser.dialects.neural import NeuralDialect


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("{The house is small.}", ["{", "}"]),
        ("Use {apples, pears and plums}, please.", ["{", "}"]),
        ("<Enter your name>", ["<"]),
        ("~The house is small~ today", ["~", "~"]),
        ("→Open the door", ["→"]),
        ("Hello {name}, it is ~5 km, and x^2 < y.", ["{name}"]),
    ],
)
def test_a_rare_sign_is_hidden_without_the_word_that_it_touches(text, hidden):
    assert [text[start:end] for start, end in NeuralDialect.protector.find(text)] == hidden
