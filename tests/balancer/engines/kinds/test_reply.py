import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro.moses_protocol import codec
from jethro.moses_protocol.flaw import Flaw
from jethro_balancer.engines.kinds import reply
from jethro_balancer.engines.kinds.reply import decode
from jethro_balancer.scheduling.job import Outcome
from tests.support.shared import shared


def links_of(result):
    return tuple(link[name] for link in result["word-align"] for name in ("source-word", "target-word"))


def test_a_recorded_alignment_is_read_as_an_xml_parser_reads_it():
    body = shared("moses/wire/08-word-align.response").read_bytes().partition(b"\r\n\r\n")[2]
    result = codec.decode_reply(body)
    assert len(result["word-align"]) > 10
    assert decode(body, 1) == [Outcome(result["text"], links_of(result))]


PIECES = [
    b"a",
    b" ",
    "é中".encode(),
    b"&amp;",
    b"&lt;",
    b"&gt;",
    b"&quot;",
    b"&#13;",
    b"amp;",
    b"&",
    b"]]>",
    b"\r",
    b"\xff",
]


@given(st.lists(st.sampled_from(PIECES), max_size=5))
def test_moses_s_usual_reply_is_read_as_an_xml_parser_reads_it(pieces):
    def read(body):
        try:
            return decode(body, 1)
        except codec.WireError:
            return None

    body = shared("moses/wire/08-word-align.response").read_bytes().partition(b"\r\n\r\n")[2]
    assert reply._USUAL_REPLY.fullmatch(reply._flatten_alignments(body))
    body = body.replace(b"beginning", b"".join(pieces))
    assert read(body) == read(body + b"\n")


def test_each_sentence_of_a_unit_gets_its_own_outcome():
    results = [
        {"text": f"<name>word-align</name> {n}", "word-align": [{"source-word": n, "target-word": 7}]} for n in (1, 12)
    ]
    body = codec.encode_reply(codec.pack_results([results[0], codec.Fault(-503, "secret"), results[1]]))
    assert decode(body, 3) == [
        Outcome(results[0]["text"], (1, 7)),
        Outcome(error="the engine refused it (XML-RPC fault -503)"),
        Outcome(results[1]["text"], (12, 7)),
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


@pytest.mark.parametrize("flaw", [*map(str, Flaw), "unheard-of", ["a list"]])
def test_a_source_that_comes_back_with_a_flaw_is_an_error_but_no_failure(flaw):
    [outcome] = decode(codec.encode_reply({"text": "The source.", "untranslated": flaw}), 1)
    assert (outcome.text, bool(outcome.error), outcome.is_failure) == ("", True, False)
