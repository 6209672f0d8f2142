import random

import pytest
from google.protobuf.message import DecodeError

from jethro import JethroError
from jethro.v1 import parser_pb2
from jethro_parser.api import decoding
from jethro_parser.sharing.turns import finish

Step = parser_pb2.TranslateStreamRequest


def decoded(data, max_terms=1000):
    finish(decoding.decode(message := Step(), data, max_terms))
    return message


def random_step(rng):
    terms = [{"source": "é" * rng.randrange(30), "target": "b" * rng.randrange(70)} for _ in range(rng.randrange(70))]
    start = {"text": "ñ" * rng.randrange(99), "resume_from": rng.getrandbits(64), "glossary": terms, "trial": {}}
    return Step(job_id="a", **rng.choice([{"start": start}, {"start": start}, {"chunk": rng.randbytes(50)}]))


@pytest.mark.parametrize("run_bytes", [1, 40, 300])
def test_it_decodes_as_protobuf_does_or_refuses(monkeypatch, run_bytes):
    monkeypatch.setattr(decoding, "_RUN_BYTES", run_bytes)
    rng = random.Random(run_bytes)
    for _ in range(100):
        data = bytearray(b"".join(random_step(rng).SerializeToString() for _ in range(rng.randint(1, 3))))
        assert decoded(bytes(data)) == Step.FromString(bytes(data))
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            damaged = decoded(bytes(data))
        except DecodeError:
            continue
        assert damaged == Step.FromString(bytes(data))


def test_a_million_empty_terms_are_refused_before_they_are_built():
    start = b"\x82\x01\x00" * 1_000_000
    message, data = Step(), b"\x12\xc0\x8d\xb7\x01" + start
    with pytest.raises(JethroError, match="--max-glossary-terms"):
        finish(decoding.decode(message, data, 10_000))
    assert 0 < len(message.start.glossary) < 12_000


def test_fields_with_no_number_are_damage_and_not_terms():
    with pytest.raises(DecodeError):
        finish(decoding.decode(Step(), bytes(4000), max_terms=10))
