import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro.moses_protocol.call import TranslateCall
from jethro.moses_protocol.codec import Fault, encode_call, encode_text_call

COUNTS = st.integers(0, 1000)


@given(st.builds(TranslateCall, word_align=..., has_markup=..., distinct=..., nbest=COUNTS, stack=COUNTS))
def test_what_is_written_is_read_back(call):
    struct = call.to_struct()
    assert TranslateCall.read((struct,), struct.keys() - {"text"}) == call
    assert {type(value) for value in struct.values()} <= {str, int}


@pytest.mark.parametrize(
    ("value", "meaning"), [("true", True), ("1", True), (True, True), ("false", False), (False, False)]
)
def test_the_spellings_of_a_flag(value, meaning):
    assert TranslateCall.read(({"text": "a", "word-align": value},), ["word-align"]).word_align is meaning


def test_only_an_honoured_member_is_checked():
    arguments = ({"text": "a", "stack": "x"},)
    assert TranslateCall.read(arguments, ["nbest"]) == TranslateCall("a")
    with pytest.raises(Fault, match="stack is an integer of 1 or more"):
        TranslateCall.read(arguments, ["stack"])


@pytest.mark.parametrize("text", ["", "a < b & c > d", "&amp; \r\n\t é 😀", "]]> </string>"])
@pytest.mark.parametrize("options", [{}, {"word_align": True, "nbest": 3}, {"model": "a&b"}])
def test_the_quick_writer_of_a_call_gives_the_usual_bytes(text, options):
    struct = TranslateCall(text, **options).to_struct()
    assert encode_text_call("translate", struct) == encode_call("translate", struct)
