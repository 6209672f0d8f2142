"""The limits that hold for every format. tests/parser has those of the formats."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

import jethro
from jethro.v1 import parser_pb2, parser_pb2_grpc
from tests.support.replicas import Replicas
from tests.support.services import ES_EN, numbered, wait_until
from tests.support.standin import StandIn, shift

EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED
Step = parser_pb2.TranslateStreamRequest


@pytest.fixture(scope="module")
def engine():
    yield (started := StandIn(shift))
    started.kill()


@pytest.fixture(scope="module")
def parser(engine):
    with Replicas() as replicas:
        balancers = replicas.balancers(1, [engine.url], "--max-caller-words=50000", "--max-caller-jobs=2")
        yield replicas.parsers(1, balancers, "--max-document-size=1MiB", "--max-held-size=1MiB")[0]


@pytest.fixture
def client(parser):
    with jethro.Client(parser.address, retry_seconds=0) as opened:
        yield opened
        wait_until(lambda: not opened.status().pairs[0].jobs)


def refusal(client, document, **options):
    with pytest.raises(jethro.JethroError) as error:
        client.translate(document, **ES_EN, **options)
    assert error.value.code is EXHAUSTED
    return error.value


def test_a_huge_message_is_refused_before_it_is_held(parser, client):
    before = parser.census()["peak_megabytes"]
    error = refusal(client, b"Hola. " * 25_000_000)
    assert ("--max-document-size" in error.message, error.retry_delay) == (True, None)
    assert parser.census()["peak_megabytes"] < before + 60


def test_a_document_in_chunks_meets_the_same_limit(parser):
    start = Step(job_id="a", start=parser_pb2.TranslateRequest(text="", **ES_EN), more=True)
    steps = [start, *[Step(job_id="a", chunk=b"a " * 200_000, more=True)] * 4]
    with grpc.insecure_channel(parser.address) as channel:
        (event,) = parser_pb2_grpc.ParserServiceStub(channel).TranslateStream(iter(steps))
    assert (event.failure.code, "--max-document-size" in event.failure.message) == (EXHAUSTED.value[0], True)


def test_a_document_beyond_a_callers_words_is_not_told_to_come_back(client):
    error = refusal(client, numbered(11_000))
    assert ("--max-caller-words" in error.message, error.retry_delay) == (True, None)


@pytest.mark.parametrize(
    ("held", "document", "limit"),
    [
        ([numbered(9000)], numbered(2000), "--max-caller-words"),
        ([numbered(5)] * 2, "Uno.", "--max-caller-jobs"),
        ([numbered(9000, "a" * 80)], numbered(900, "a" * 200), "--max-held-size"),
    ],
    ids=["words", "jobs", "bytes"],
)
def test_a_caller_at_a_limit_is_told_to_come_back_and_others_are_not(engine, client, held, document, limit):
    def first_piece(document, caller):
        with closing(client.stream(document, **ES_EN, caller=caller)) as stream:
            return next(stream).text

    engine.freeze()
    with ThreadPoolExecutor() as threads:
        try:
            jobs = [threads.submit(first_piece, each, "greedy") for each in held]
            wait_until(lambda: client.status().pairs[0].jobs == len(held))
            error = refusal(client, document, caller="greedy")
            jobs.append(threads.submit(first_piece, "Uno.", "modest"))
            wait_until(lambda: client.status().pairs[0].jobs == len(held) + 1)
        finally:
            engine.thaw()
    assert all(job.result() for job in jobs)
    assert limit in error.message
    assert error.retry_delay
    wait_until(lambda: not client.status().pairs[0].jobs)
    assert first_piece(document, "greedy")


def test_a_crowd_of_large_documents_is_not_held_while_it_is_refused():
    document = b"Hola. " * 2_000_000
    with Replicas() as replicas:
        parser = replicas.start("parser").wait_until_ready()
        before, client = parser.census()["peak_megabytes"], replicas.client([parser])
        with ThreadPoolExecutor(30) as threads:
            jobs = [threads.submit(client.translate, document, **ES_EN, job_id="not an id") for _ in range(30)]
        assert {job.exception().code for job in jobs} == {grpc.StatusCode.INVALID_ARGUMENT}
        assert parser.census()["peak_megabytes"] < before + 30 * 12  # reading all at once takes thrice that
