"""The multiplexer alone, with jobs that echo their documents."""

import asyncio
from collections import Counter

import grpc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jethro import JethroError
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.api import multiplexer
from jethro_parser.sharing.budget import Budget
from tests.parser.sharing.test_budget import is_empty

Step = parser_pb2.TranslateStreamRequest
EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED.value[0]


def start(job_id, content=b"", more=False):
    return Step(job_id=job_id, start=parser_pb2.TranslateRequest(content=content), more=more)


async def echo(request, _size, send):
    for byte in request.content:
        await asyncio.sleep(0)
        await send(parser_pb2.TranslateResponse(content=bytes([byte])))


def serve(steps, max_document_size=100, turns_between_steps=0, limits=Limits()):  # noqa: B008
    """The events, once it is checked that all the room taken was given back."""
    events, budget = [], Budget(limits)

    async def read():
        for step in steps:
            yield step, step.ByteSize()
            for _ in range(turns_between_steps):
                await asyncio.sleep(0)

    async def write(event):
        events.append(event)

    asyncio.run(multiplexer.Multiplexer(echo, max_document_size, budget.hold).serve(read(), write))
    assert is_empty(budget)
    return events


def outcome(events, job_id):
    """A job's output, or its failure. It must have one final event, and none after that."""
    *responses, final = (event for event in events if event.job_id == job_id)
    assert all(event.HasField("response") for event in responses)
    assert not final.HasField("response")
    return b"".join(event.response.content for event in responses) if final.done else final.failure


@given(st.data(), st.lists(st.lists(st.binary(max_size=4), min_size=1, max_size=4), max_size=5), st.integers(0, 5))
def test_interleaved_jobs_end_once_and_alone(data, documents, turns):
    scripts, cancelled = [], data.draw(st.sets(st.integers(0, 4)))
    for number, (first, *rest) in enumerate(documents):
        steps = [start(str(number), first, True), *(Step(job_id=str(number), chunk=each, more=True) for each in rest)]
        steps[-1].more = False
        if number in cancelled:
            steps[data.draw(st.integers(1, len(steps))) :] = [Step(job_id=str(number), cancel=True)]
        scripts.append(steps)
    order = data.draw(st.permutations([number for number, steps in enumerate(scripts) for _ in steps]))
    events = serve([scripts[number].pop(0) for number in order], turns_between_steps=turns)
    for number, chunks in enumerate(documents):
        if (found := outcome(events, str(number))) != b"".join(chunks):
            assert (number in cancelled, found.code) == (True, grpc.StatusCode.CANCELLED.value[0])


def test_a_job_beyond_the_most_that_may_be_open_is_refused_once(monkeypatch):
    monkeypatch.setattr(multiplexer, "MAX_OPEN_JOBS", 2)
    opening = [start(name, b"1", more=True) for name in "abc"]
    events = serve([*opening, *(Step(job_id=name, chunk=b"2") for name in "abc")])
    assert [outcome(events, name) for name in "ab"] == [b"12", b"12"]
    assert (outcome(events, "c").code, "up to 2 jobs" in outcome(events, "c").message) == (EXHAUSTED, True)


def test_unfinished_documents_count_against_the_budget():
    opening = [start(name, bytes(100_000), more=True) for name in "abc"]
    events = serve(opening, max_document_size=100_000, limits=Limits(max_held_size=900_000))
    assert ["--max-held-size" in outcome(events, name).message for name in "abc"] == [False, False, True]


async def test_an_abandoned_upload_gives_up_its_room_and_then_an_idle_stream_ends(monkeypatch):
    monkeypatch.setattr(multiplexer, "UPLOAD_IDLE_SECONDS", 0.02)
    events, budget = asyncio.Queue(), Budget(Limits())

    async def steps():
        yield start("a", b"Hola", more=True), 10
        assert not is_empty(budget)
        assert (await events.get()).failure.code == grpc.StatusCode.DEADLINE_EXCEEDED.value[0]
        assert is_empty(budget)
        yield Step(job_id="a", chunk=b"too late"), 10
        monkeypatch.setattr(multiplexer, "STREAM_IDLE_SECONDS", 0.02)
        await asyncio.Event().wait()

    with pytest.raises(JethroError, match="had no job"):
        await multiplexer.Multiplexer(None, 1000, budget.hold).serve(steps(), events.put)
    assert events.empty()


def test_refused_uploads_are_not_remembered_without_bound(monkeypatch):
    monkeypatch.setattr(multiplexer, "MAX_OPEN_JOBS", 2)
    events = serve([Step(job_id=name, chunk=b"stray", more=True) for name in "abcdef" * 2])
    assert Counter(event.job_id for event in events) == Counter("abcd" + "ef" * 2)  # a forgotten one is refused again
