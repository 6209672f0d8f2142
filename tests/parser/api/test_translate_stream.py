"""ParserService.TranslateStream, as a program made from the protos would call it."""

import queue
from collections import defaultdict

import grpc
import pytest

from jethro.v1 import parser_pb2, parser_pb2_grpc
from tests.support.services import ES_EN, numbered, shifted, wait_until
from tests.support.standin import shift

Step = parser_pb2.TranslateStreamRequest


def start(job_id, more=False, **request):
    return Step(job_id=job_id, start=parser_pb2.TranslateRequest(**ES_EN | request), more=more)


def outcomes(events):
    """For each job, its text or the name of its failure's code."""
    texts, ends = defaultdict(str), {}
    for event in events:
        assert event.job_id not in ends
        texts[event.job_id] += event.response.text + event.response.content.decode()
        if event.done:
            ends[event.job_id] = texts[event.job_id]
        elif event.HasField("failure"):
            ends[event.job_id] = next(code.name for code in grpc.StatusCode if code.value[0] == event.failure.code)
    return ends


@pytest.fixture
def call(moses, serve):
    engine = moses(shift)
    client = serve(engine)
    with grpc.insecure_channel(client.address) as channel:
        method = parser_pb2_grpc.ParserServiceStub(channel).TranslateStream
        method.engine, method.client = engine, client
        yield method


def test_jobs_share_a_stream_and_fail_alone(call):
    steps = [
        start("chunks", text="El ", more=True),
        start("whole", content=numbered(300).encode()),
        Step(job_id="chunks", chunk=b"ni\xc3", more=True),
        start("pair", text="Hi.", target="fr"),
        start("bytes", text="", more=True),
        Step(job_id="bytes", chunk=b"\xff"),
        Step(job_id="stray", chunk=b"a", more=True),
        Step(job_id="stray", chunk=b"b"),
        start("twice", text="Uno", more=True),
        start("twice", text="Dos"),
        start("unfinished", text="Uno", more=True),
        start("", text="Uno"),
        Step(job_id="chunks", chunk=b"\xb1o."),
    ]
    assert outcomes(call(iter(steps))) == {
        "chunks": "Elo niñoo.",
        "whole": shifted(300),
        "pair": "NOT_FOUND",
        "twice": "ALREADY_EXISTS",
    } | dict.fromkeys(["bytes", "stray", "unfinished", ""], "INVALID_ARGUMENT")


def test_one_job_can_be_cancelled_and_the_stream_goes_on(call):
    steps = queue.Queue()
    call.engine.freeze()
    events = call(iter(steps.get, None))
    steps.put(start("first", text=numbered(100)))
    wait_until(lambda: call.engine.requests)
    steps.put(Step(job_id="first", cancel=True))
    assert outcomes([next(events)]) == {"first": "CANCELLED"}
    call.engine.thaw()
    for step in (Step(job_id="first", cancel=True), start("second", text=numbered(2)), None):
        steps.put(step)
    assert outcomes(events) == {"second": shifted(2)}


def test_cancelling_the_stream_ends_its_jobs(call):
    call.engine.freeze()
    events = call(iter([start(name, text=numbered(100)) for name in "ab"]))
    wait_until(lambda: call.client.status().pairs[0].jobs == 2)
    events.cancel()
    wait_until(lambda: call.client.status().pairs[0].jobs == 0)
