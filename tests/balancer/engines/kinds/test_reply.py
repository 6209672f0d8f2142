import pytest

from jethro.moses_protocol import codec
from jethro_balancer.engines.kinds.reply import decode
from tests.support.shared import shared


def links_of(result):
    return tuple(link[name] for link in result["word-align"] for name in ("source-word", "target-word"))


def test_a_recorded_alignment_is_read_as_an_xml_parser_reads_it():
    body = shared("moses/wire/08-word-align.response").read_bytes().partition(b"\r\n\r\n")[2]
    result = codec.decode_reply(body)
    assert len(result["word-align"]) > 10
    assert decode(body, 1) == [(result["text"], links_of(result), "", (), (), False)]


def test_each_sentence_of_a_unit_gets_its_own_outcome():
    results = [
        {"text": f"<name>word-align</name> {n}", "word-align": [{"source-word": n, "target-word": 7}]} for n in (1, 12)
    ]
    body = codec.encode_reply(codec.pack_results([results[0], codec.Fault(-503, "secret"), results[1]]))
    assert decode(body, 3) == [
        (results[0]["text"], (1, 7), "", (), (), False),
        ("", (), "the engine refused it (XML-RPC fault -503)", (), (), False),
        (results[1]["text"], (12, 7), "", (), (), False),
    ]
    with pytest.raises(codec.WireError, match="wrong number"):
        decode(body, 2)


@pytest.mark.parametrize("result", ["text", {}, {"text": 1}, {"text": " "}])
def test_a_reply_without_a_translation_is_a_refusal(result):
    assert decode(codec.encode_reply(result), 1)[0].error


def test_each_alignment_says_how_it_counts():
    fine = {"word-align": [{"source-word": 3, "target-word": 1}], "word-align-by-characters": "true"}
    nbest = [{"hyp": "a", "totalScore": -1.0} | more for more in (fine, {})]
    (outcome,) = decode(codec.encode_reply({"text": "a", "nbest": nbest} | fine), 1)
    assert (outcome.alignment, outcome.by_characters) == ((3, 1), True)
    assert [candidate.by_characters for candidate in outcome.candidates] == [True, False]
