from contextlib import nullcontext

import grpc
import pytest

from jethro.client import retries
from jethro.errors import ConnectionLostError, JethroError
from jethro.v1.parser_pb2 import TranslateRequest, TranslateResponse

LOST = ConnectionLostError(grpc.StatusCode.UNAVAILABLE, "lost")


@pytest.fixture
def job():
    return retries.Attempts(TranslateRequest(), None, retries.RetryPolicy(retry_seconds=60))


def texts(pieces):
    return [piece.text for piece in pieces]


def test_output_after_the_last_checkpoint_is_held_and_dropped_at_a_break(job):
    assert texts(job.receive(TranslateResponse(text="a"))) == []
    assert texts(job.receive(TranslateResponse(text="b", checkpoint=7))) == ["a", "b"]
    assert texts(job.receive(TranslateResponse(text="c"))) == []
    job.delay_after(LOST)
    assert (job.request.resume_from, job.finish()) == (7, [])


def test_a_job_that_keeps_breaking_its_server_is_given_up(job):
    for _ in range(retries.MAX_BREAKS):
        job.receive(TranslateResponse())
        job.delay_after(LOST)
    with pytest.raises(JethroError, match="lost"):
        job.delay_after(LOST)


def test_an_early_refusal_does_not_use_up_the_patience_of_a_long_job(job, monkeypatch):
    job.delay_after(JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, "busy", retry_delay=1))
    later = retries.time.monotonic() + 90
    monkeypatch.setattr(retries.time, "monotonic", lambda: later)
    job.receive(TranslateResponse())
    assert job.delay_after(LOST) < 1


def test_a_server_that_passes_over_a_batch_or_a_glossary_s_name_is_not_believed():
    policy = retries.RetryPolicy(retry_seconds=60)
    with pytest.raises(JethroError, match="does not know batches"):
        retries.BatchAttempts(TranslateRequest(batch={"texts": ["a"]}), None, policy).receive(
            TranslateResponse(text="")
        )
    with pytest.raises(JethroError, match="does not know named glossaries"):
        retries.Attempts(TranslateRequest(glossary_name="shop"), None, policy).receive(TranslateResponse(text="a"))


@pytest.mark.parametrize(("details", "is_retried"), [("CANCELLED", True), ("Channel closed!", False)])
def test_a_call_that_a_stopping_server_drops_is_tried_again(job, details, is_retried):
    error = grpc.aio.AioRpcError(grpc.StatusCode.CANCELLED, grpc.aio.Metadata(), grpc.aio.Metadata(), details)
    with nullcontext() if is_retried else pytest.raises(JethroError, match=details):
        assert job.delay_after(JethroError.from_rpc(error, "the server")) < 1
