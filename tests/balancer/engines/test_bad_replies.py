"""An engine that spoils its reply to one sentence."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro.levels import Level, Levels, SizeClass, write_levels
from jethro.moses_protocol import codec
from jethro.v1 import balancer_pb2
from jethro_balancer.engines.kinds.reply import decode
from tests.support.services import ES_EN, Services, numbered, shifted
from tests.support.standin import StandIn, shift

DAMAGE = {
    "enorme": lambda reply: reply + " " * (9 << 20),
    "largo": lambda reply: reply.replace("largoo", "largo " * 50_000),
    "roto": lambda reply: reply[: len(reply) // 2],
    "basura": lambda reply: "<html>Bad gateway</html>",
    "hondo": lambda reply: re.sub("<string>.*?</string>", "<array><data><value>" * 50_000, reply),
    "bomba": lambda reply: reply.replace("<methodResponse>", '<!DOCTYPE m [<!ENTITY a "b">]><methodResponse>'),
    "cortado": None,
}


class Spoiling(StandIn):
    def _exchange(self, connection, stream, is_last):
        try:
            return super()._exchange(connection, stream, is_last)
        except EOFError:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-length: 999\r\n\r\n<?xml")
            return False

    def _answer(self, body):
        reply = super()._answer(body)
        if b"cortado" in body:
            raise EOFError
        return next((damage(reply) for word, damage in DAMAGE.items() if word.encode() in body), reply)


@pytest.fixture(scope="module", params=[1, 4], ids=["sentences", "units"])
def client(request, tmp_path_factory):
    path, engine = tmp_path_factory.mktemp("levels") / "levels.yaml", Spoiling(shift)
    write_levels(path, [Levels(pair="es-en", size_classes=(SizeClass("any", 0, (Level(4, request.param),)),))])
    with Services() as services:
        yield services.start(engine, policy="levels", levels=path)
    engine.kill()


@pytest.mark.parametrize("word", DAMAGE)
def test_only_that_sentence_is_harmed(client, word):
    result = client.translate(f"{numbered(21)}El {word}.\n{numbered(20, start=21)}", **ES_EN, line_breaks="keep")
    assert result.text == f"{shifted(21)}El {word}.\n{shifted(20, start=21)}"
    assert [(warning.kind, warning.line) for warning in result.warnings] == [("untranslated", 22)]


NAMES = [
    "text",
    "word-align",
    "nbest",
    "align",
    "hyp",
    "totalScore",
    "source-word",
    "target-word",
    *codec.PHRASE_MEMBERS,
]
VALUES = st.recursive(
    st.integers(-9, 2**31 - 1) | st.floats() | st.sampled_from(["", "casa", "-1 2", "1", "1 2", "9" * 30 + " 1"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner),
)


@given(st.dictionaries(st.sampled_from(NAMES[1:4]), VALUES))
def test_whatever_comes_beside_a_translation_fits_an_answer(members):
    (outcome,) = decode(codec.encode_reply({"text": "house", **members}), 1)
    candidates = [candidate._asdict() for candidate in outcome.candidates]
    answer = balancer_pb2.Answer(
        text=outcome.text, alignment=outcome.alignment, phrases=outcome.phrases, candidates=candidates
    )
    assert (answer.text, len(answer.alignment) % 2, len(answer.phrases) % 4) == ("house", 0, 0)
