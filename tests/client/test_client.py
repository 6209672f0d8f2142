"""The clients and the public gRPC surface, through a real parser and balancer."""

import asyncio
import itertools
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import jethro
from jethro.v1 import common_pb2, parser_pb2, parser_pb2_grpc
from tests.support.services import ES_EN, Services, balancer_address, free_port, numbered, shifted, wait_until
from tests.support.standin import StandIn, shift


@pytest.fixture(scope="module")
def client():
    engine = StandIn(shift)
    with Services() as services:
        yield services.start(engine)
    engine.kill()


def load(client):
    (pair,) = client.status().pairs
    return pair.jobs, pair.queued_sentences


def test_text_in_text_out(client):
    result = client.translate("La casa. El rey.\n", **ES_EN, include_sentences=True)
    assert (result.text, result.content, result.warnings) == ("Lao casao. Elo reyo.\n", b"Lao casao. Elo reyo.\n", [])
    assert list(map(tuple, result.sentences)) == [("La casa.", "Lao casao."), ("El rey.", "Elo reyo.")]
    assert [astuple(link) for link in result.sentences[0].alignment] == [(0, 2, 0, 3), (3, 7, 4, 9), (7, 8, 9, 10)]


def test_bytes_come_back_in_their_encoding(client):
    result = client.translate("El niño.\r\n".encode("utf-16"), **ES_EN)
    assert (result.text, result.content) == ("\ufeffElo niñoo.\r\n", "Elo niñoo.\r\n".encode("utf-16"))


@pytest.mark.parametrize("document", ["", b""])
def test_an_empty_document(client, document):
    assert client.translate(document, **ES_EN).content == b""


def test_a_document_larger_than_a_grpc_message(client):
    gap = "=" * 6_000_000
    with grpc.insecure_channel(client.address) as plain:  # with gRPC's default limits
        request = parser_pb2.TranslateRequest(text=f"Uno.\n{gap}\nDos.", **ES_EN)
        text = "".join(response.text for response in parser_pb2_grpc.ParserServiceStub(plain).Translate(request))
    assert text == f"Unoo.\n{gap}\nDoso."


def test_threads_share_a_client(client):
    with ThreadPoolExecutor(8) as threads:
        texts = list(threads.map(lambda n: client.translate(numbered(40, start=n), **ES_EN).text, range(0, 1600, 100)))
    assert texts == [shifted(40, start=n) for n in range(0, 1600, 100)]


async def test_the_async_client_mirrors_it(client):
    async with jethro.AsyncClient(client.address) as other:
        results = await asyncio.gather(*(other.translate(numbered(n), **ES_EN) for n in range(20)))
        assert [result.text for result in results] == [shifted(n) for n in range(20)]
        assert await other.languages() == client.languages() == [("es", "en")]
        assert (await other.status()).policy == "adaptive"
        with pytest.raises(jethro.JethroError) as raised:
            await other.translate("Hi.", source="en", target="fr")
        assert raised.value.code is grpc.StatusCode.NOT_FOUND


@pytest.mark.parametrize(
    ("document", "options", "code", "message"),
    [
        ("Hi.", {"source": "fr"}, "NOT_FOUND", "no engine translates fr-en; the pairs served are es-en"),
        ("Hi.", {"source": "Spanish"}, "INVALID_ARGUMENT", "`source`: 'Spanish' is not a language tag"),
        ("Hi.", {"target": ""}, "INVALID_ARGUMENT", "`target` must name"),
        ("Hi.", {"format": "pdf"}, "INVALID_ARGUMENT", "format must be one of text, "),
        ("Hi.", {"format": "docx"}, "INVALID_ARGUMENT", "send its bytes"),
        ("Hi.", {"alternatives": 10_000}, "RESOURCE_EXHAUSTED", "up to 10 alternatives .*--max-alternatives"),
        ("Hi.", {"alternatives": -1}, "INVALID_ARGUMENT", "not negative"),
        ("Hi.", {"glossary": {"": "a"}}, "INVALID_ARGUMENT", "glossary term 1 has no letter"),
        ("Hi.", {"job_id": "a b"}, "INVALID_ARGUMENT", "job id"),
        (b"\0\1\2", {}, "INVALID_ARGUMENT", "binary"),
        ("\ud800", {}, "INVALID_ARGUMENT", "surrogate"),
    ],
)
def test_errors_name_the_cause(client, document, options, code, message):
    with pytest.raises(jethro.JethroError, match=message) as raised:
        client.translate(document, **ES_EN | options)
    assert raised.value.code.name == code


def test_a_trial_is_refused_outside_the_tuner(client):
    request = parser_pb2.TranslateRequest(text="Uno.", trial=common_pb2.Level(parallelism=9), **ES_EN)
    with grpc.insecure_channel(client.address) as channel, pytest.raises(grpc.RpcError, match="only a tuner"):
        list(parser_pb2_grpc.ParserServiceStub(channel).Translate(request))


def test_no_server():
    with jethro.Client(f"127.0.0.1:{free_port()}") as client, pytest.raises(jethro.JethroError, match="cannot reach"):
        client.translate("Hi.", **ES_EN)


@pytest.mark.parametrize("service", ["Parser", "Balancer"])
def test_health_and_reflection(client, service):
    name = f"jethro.v1.{service}Service"
    with grpc.insecure_channel(client.address if service == "Parser" else balancer_address(client)) as channel:
        for asked in ("", name):
            response = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=asked))
            assert response.status == response.SERVING
        database = ProtoReflectionDescriptorDatabase(channel)
        assert name in database.get_services()
        assert database.FindFileContainingSymbol(name).name == f"jethro/v1/{service.lower()}.proto"


def test_pieces_arrive_while_the_rest_is_being_translated(moses, serve):
    last_may_finish = threading.Event()
    client = serve(moses(lambda tokens: shift(tokens) if "29" not in tokens or last_may_finish.wait(30) else []))
    pieces = client.stream(numbered(30).replace("\n", " "), **ES_EN)  # one long paragraph
    first = next(pieces)
    assert 0 < first.progress < 1
    last_may_finish.set()
    rest = list(pieces)
    assert "".join(piece.text for piece in [first, *rest]) == shifted(30).replace("\n", " ")
    assert rest[-1].progress == 1


def test_cancelling_empties_the_queue(moses, serve):
    engine = moses(seconds_per_word=0.05)
    client = serve(engine, slots=1)
    pieces = client.stream(numbered(1000), **ES_EN)
    next(pieces)
    assert load(client)[1] > 0
    pieces.close()
    wait_until(lambda: load(client) == (0, 0))
    assert len(engine.requests) < 100


def test_a_deadline_empties_the_queue(moses, serve):
    engine = moses(seconds_per_word=0.05)
    client = serve(engine, slots=1)
    with pytest.raises(jethro.JethroError) as raised:
        client.translate(numbered(1000), **ES_EN, timeout=2)
    assert raised.value.code is grpc.StatusCode.DEADLINE_EXCEEDED
    wait_until(lambda: load(client) == (0, 0))
    assert len(engine.requests) < 100


def test_a_reader_that_stalls_stops_only_its_own_job(moses, serve):
    engine = moses(shift)
    client = serve(engine)
    rule = "=" * 20_000 + "\n"  # fills gRPC's buffers with few sentences
    pieces = client.stream(numbered(2000).replace("\n", "\n" + rule), **ES_EN)
    first = next(pieces)

    def has_stopped():
        before = len(engine.requests)
        time.sleep(0.5)  # nothing announces that no more will come; a wrong guess can only let the test pass
        return len(engine.requests) == before

    wait_until(has_stopped)
    assert len(engine.requests) < 1200
    assert client.translate(numbered(50, "otra"), **ES_EN).text == shifted(50, "otra")
    assert (first.text + "".join(piece.text for piece in pieces)).replace(rule, "") == shifted(2000)


def test_overload_is_refused_with_a_delay_that_the_client_honours(moses, serve):
    engine = moses(shift)
    client = serve(engine, max_jobs=1)
    engine.freeze()
    with ThreadPoolExecutor() as threads, jethro.Client(client.address, retry_seconds=0) as impatient:
        first = threads.submit(client.translate, numbered(1), **ES_EN)
        wait_until(lambda: engine.requests)
        with pytest.raises(jethro.JethroError) as raised:
            impatient.translate(numbered(2), **ES_EN)
        assert (raised.value.code, raised.value.retry_delay) == (grpc.StatusCode.RESOURCE_EXHAUSTED, 1)
        tries = itertools.count()  # a token is asked for at each
        with jethro.Client(client.address, token=lambda: engine.thaw() if next(tries) else None) as patient:
            assert patient.translate(numbered(2), **ES_EN).text == shifted(2)
        assert next(tries) > 1
        assert first.result().text == shifted(1)


def test_a_caller_that_fills_the_queue_leaves_places_for_others(moses, serve):
    engine = moses(shift)
    client = serve(engine, max_jobs=10)
    engine.freeze()
    with ThreadPoolExecutor(10) as threads, jethro.Client(client.address, retry_seconds=0) as impatient:
        jobs = [threads.submit(impatient.translate, numbered(1), **ES_EN, caller="flood") for _ in range(9)]
        wait_until(lambda: load(client)[0] == 9)
        with pytest.raises(jethro.JethroError, match="busy"):
            impatient.translate(numbered(1), **ES_EN, caller="flood")
        jobs.append(threads.submit(impatient.translate, numbered(1), **ES_EN, caller="other"))
        wait_until(lambda: load(client)[0] == 10)
        engine.thaw()
        assert {job.result().text for job in jobs} == {shifted(1)}


def test_logs_are_json_and_follow_a_job_without_its_text(moses, serve, capfd):
    client = serve(moses(lambda tokens: []), log_level="debug")
    result = client.translate("Un secreto.", **ES_EN)
    client.services.drain()
    logs = capfd.readouterr().err
    assert "secreto" not in logs + result.warnings[0].message
    events = [json.loads(line) for line in logs.splitlines()]
    assert {event["service"] for event in events if event.get("job_id") == result.job_id} == {"parser", "balancer"}


def test_importing_jethro_loads_little():
    program = "import sys, jethro; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "grpc" in loaded
    assert not {"numpy", "click", "structlog", "sacremoses", "msgspec", "jethro_parser"} & set(loaded)
