"""The multiplexer alone, with jobs that echo their documents."""

import asyncio
from collections import Counter

import grpc
from hypothesis import given
from hypothesis import strategies as st

from jethro.v1 import parser_pb2
from jethro_parser.api import multiplexer

Step = parser_pb2.TranslateStreamRequest
EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED.value[0]


def start(job_id, content=b"", more=False):
    return Step(job_id=job_id, start=parser_pb2.TranslateRequest(content=content), more=more)


async def echo(request, send):
    for byte in request.content:
        await asyncio.sleep(0)
        await send(parser_pb2.TranslateResponse(content=bytes([byte])))


def serve(steps, max_document_size=100, turns_between_steps=0):
    """The events, once it is checked that all the memory taken was given back."""
    events, held = [], [0]

    def resize(before, after):
        assert before == held[-1]
        held.append(after)

    async def read():
        for step in steps:
            yield step
            for _ in range(turns_between_steps):
                await asyncio.sleep(0)

    async def write(event):
        events.append(event)

    asyncio.run(multiplexer.Multiplexer(echo, max_document_size, resize).serve(read(), write))
    assert held[-1] == 0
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


def test_unfinished_documents_share_one_bound(monkeypatch):
    monkeypatch.setattr(multiplexer, "_USUAL_OPTIONS_BYTES", 0)
    opening = [start(name, bytes(90), more=True) for name in "abc"]
    events = serve([*opening, *(Step(job_id=name, chunk=b"") for name in "abc")])
    assert [outcome(events, name) for name in "ab"] == [bytes(90)] * 2
    assert "two documents' worth" in outcome(events, "c").message


def test_refused_uploads_are_not_remembered_without_bound(monkeypatch):
    monkeypatch.setattr(multiplexer, "MAX_OPEN_JOBS", 2)
    events = serve([Step(job_id=name, chunk=b"stray", more=True) for name in "abcdef" * 2])
    assert Counter(event.job_id for event in events) == Counter("abcd" + "ef" * 2)  # a forgotten one is refused again
