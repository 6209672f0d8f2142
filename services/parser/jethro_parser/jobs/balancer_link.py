"""The parser's side of BalancerService.

Each job has a call of its own for each step of its route. So gRPC itself carries its deadline and cancellation to
the balancer's queue, and one job's flow control never holds up another.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from itertools import islice
from typing import TypeAlias

import grpc
import structlog

from jethro.errors import ConnectionLostError, JethroError
from jethro.languages.scripts import count_words
from jethro.pair import Pair
from jethro.settings.credentials import ServiceCredentials
from jethro.transport.backoff import with_jitter
from jethro.transport.dialer import AsyncDialer
from jethro.v1 import balancer_pb2, balancer_pb2_grpc, common_pb2, parser_pb2

_Request = balancer_pb2.TranslateSentencesRequest
_Response = balancer_pb2.TranslateSentencesResponse
_Dialer: TypeAlias = "AsyncDialer[balancer_pb2_grpc.BalancerServiceAsyncStub]"

MAX_BREAKS = 3  # in a row with no answer between, so that a job that kills balancers cannot visit them all
RECONNECT_SECONDS = 0.1
STATUS_SECONDS = 10.0

log = structlog.get_logger()


class JobStream:
    """One job's sentences. If its balancer dies, it moves to another, and sends the unanswered ones again."""

    engine_kind = common_pb2.ENGINE_KIND_UNSPECIFIED
    window = 0
    _call: grpc.aio.StreamStreamCall[_Request, _Response]  # made by `start`

    def __init__(self, dialer: _Dialer, job: balancer_pb2.Job, timeout: float | None, wait_seconds: float) -> None:
        self._dialer = dialer
        self._job = job
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._wait_seconds = wait_seconds
        self._sent: dict[int, balancer_pb2.SourceSentence] = {}
        self._unsent: dict[int, balancer_pb2.SourceSentence] = {}  # the next balancer's window may be smaller
        self._breaks = 0
        self._writing = asyncio.Lock()  # a route of two steps writes to a stream while it waits to read from it

    @property
    def awaits_answers(self) -> bool:
        return bool(self._sent or self._unsent)

    async def start(self) -> None:
        give_up = math.inf
        while True:
            timeout = None if self._deadline == math.inf else self._deadline - time.monotonic()
            self._call = self._dialer.stub.TranslateSentences(timeout=timeout, metadata=self._dialer.metadata)
            try:
                await self._send(_Request(job=self._job))
                await self._receive()
                return
            except JethroError as error:
                self.cancel()
                # A new job passes a refusal on to its caller. One that is half done waits for a place.
                delay = error.retry_delay if self.engine_kind else None
                if isinstance(error, ConnectionLostError):
                    delay = RECONNECT_SECONDS
                give_up = min(give_up, time.monotonic() + self._wait_seconds)  # a frozen balancer takes long to fail
                if delay is None or time.monotonic() + delay > give_up:
                    raise
            await asyncio.sleep(with_jitter(delay))

    async def write(self, sentences: Sequence[balancer_pb2.SourceSentence]) -> None:
        self._unsent.update((sentence.id, sentence) for sentence in sentences)
        await self._flush()

    async def read(self) -> Sequence[balancer_pb2.Answer]:
        while True:
            await self._flush()
            try:
                answers = await self._receive()
            except ConnectionLostError as error:
                async with self._writing:
                    await self._move(error)
                continue
            self._breaks = 0
            for answer in answers:
                self._job.words = max(self._job.words - count_words(self._sent.pop(answer.id).text), 0)
            return answers

    async def finish(self) -> None:
        with suppress(grpc.RpcError, grpc.aio.InternalError):  # the job is whole, whatever happens to the balancer now
            await self._call.done_writing()
            await self._call.code()

    def cancel(self) -> None:
        self._call.cancel()

    async def _flush(self) -> None:
        async with self._writing:
            if batch := list(islice(self._unsent.values(), max(self.window - len(self._sent), 0))):
                self._sent.update((sentence.id, self._unsent.pop(sentence.id)) for sentence in batch)
                await self._send(_Request(sentences=batch))

    async def _move(self, error: ConnectionLostError) -> None:
        self._call.cancel()
        self._breaks += 1
        if self._breaks > MAX_BREAKS:
            raise error
        log.warning("balancer lost; moving the job", job_id=self._job.id, unanswered=len(self._sent))
        self._unsent, self._sent = self._sent | self._unsent, {}
        await self.start()

    async def _send(self, request: _Request) -> None:
        with suppress(asyncio.InvalidStateError, grpc.RpcError):  # the call has ended, and reading says why
            await self._call.write(request)

    async def _receive(self) -> Sequence[balancer_pb2.Answer]:
        try:
            response = await self._call.read()
        except grpc.RpcError as error:
            raise await self._explain(error) from None
        if not isinstance(response, _Response):
            raise ConnectionLostError(grpc.StatusCode.UNAVAILABLE, "the balancer ended the job early; try again")
        if response.HasField("failure"):
            raise JethroError.from_failure(response.failure)
        if self.engine_kind and response.engine_kind not in (self.engine_kind, common_pb2.ENGINE_KIND_UNSPECIFIED):
            raise JethroError(grpc.StatusCode.UNAVAILABLE, "the pair changed to another kind of engine; try again")
        self.engine_kind = response.engine_kind or self.engine_kind
        self.window = response.window
        return response.answers

    async def _explain(self, error: grpc.RpcError) -> JethroError:
        """Find why the call ended. If a write crossed its end, grpc.aio has put INTERNAL in place of its status."""
        if error.code() is grpc.StatusCode.INTERNAL:
            if time.monotonic() >= self._deadline:
                return _past_deadline()
            if not self._sent:  # a token is refused only as a call opens
                try:
                    await _ask_status(self._dialer, min(STATUS_SECONDS, self._deadline - time.monotonic()))
                except grpc.RpcError as refusal:  # a call with one request keeps its status
                    if refusal.code() is grpc.StatusCode.UNAUTHENTICATED:
                        error = refusal
        return _own_error(error)


class BalancerLink:
    """Opens calls to the balancers. `wait_seconds` is how long a job waits while none can be reached."""

    def __init__(
        self, target: str, credentials: ServiceCredentials, wait_seconds: float, callers_are_verified: bool
    ) -> None:
        self._callers_are_verified = callers_are_verified
        self._dialer: _Dialer = AsyncDialer(
            target, balancer_pb2_grpc.BalancerServiceStub, credentials.tls, credentials.token
        )
        self._wait_seconds = wait_seconds

    def open_job(
        self, request: parser_pb2.TranslateRequest, pair: Pair, words: int, timeout: float | None, is_last_step: bool
    ) -> AbstractAsyncContextManager[JobStream]:
        job = balancer_pb2.Job(
            id=request.job_id,
            pair=common_pb2.Pair(source=pair.source, target=pair.target),
            words=words,
            caller=request.caller,
            priority=request.priority,
            options=_engine_options(request, is_last_step),
            trial=request.trial if request.HasField("trial") else None,
        )
        return self.open(job, timeout)

    @asynccontextmanager
    async def open(self, job: balancer_pb2.Job, timeout: float | None) -> AsyncIterator[JobStream]:
        job.verified = self._callers_are_verified
        # During an upgrade, a balancer may know these options only as fields of the job itself.
        job.effort, job.candidates = job.options.effort, job.options.candidates
        job.keep_duplicates, job.align_phrases = job.options.keep_duplicates, job.options.align_phrases
        stream = JobStream(self._dialer, job, timeout, self._wait_seconds)
        try:
            await stream.start()
            yield stream
            await stream.finish()
        finally:
            stream.cancel()

    async def status(self, timeout: float | None) -> balancer_pb2.Status:
        try:
            return await _ask_status(self._dialer, timeout or STATUS_SECONDS)
        except grpc.RpcError as error:
            raise _own_error(error) from None

    async def wait_for_status(self) -> balancer_pb2.Status:
        """The status. Like a job, this waits while no balancer answers."""
        give_up = math.inf
        while True:
            try:
                return await self.status(None)
            except JethroError as error:
                give_up = min(give_up, time.monotonic() + self._wait_seconds)
                is_frozen = error.code is grpc.StatusCode.DEADLINE_EXCEEDED
                if not (is_frozen or isinstance(error, ConnectionLostError)):
                    raise
                if time.monotonic() + RECONNECT_SECONDS > give_up:
                    raise _no_answer("it is not responding") if is_frozen else error from None
            await asyncio.sleep(with_jitter(RECONNECT_SECONDS))

    async def close(self) -> None:
        await self._dialer.close()


def served_pairs(status: balancer_pb2.Status) -> frozenset[Pair]:
    return frozenset(Pair(each.pair.source, each.pair.target) for each in status.pairs)


def _engine_options(request: parser_pb2.TranslateRequest, is_last_step: bool) -> balancer_pb2.EngineOptions:
    candidates = request.alternatives + 1 if request.alternatives and is_last_step else 0  # the best is the translation
    return balancer_pb2.EngineOptions(effort=request.effort, candidates=candidates)


async def _ask_status(dialer: _Dialer, timeout: float) -> balancer_pb2.Status:
    call = dialer.stub.WatchStatus(balancer_pb2.WatchStatusRequest(), timeout=timeout, metadata=dialer.metadata)
    try:
        return (await anext(aiter(call))).status
    finally:
        call.cancel()


def _past_deadline() -> JethroError:
    return JethroError(grpc.StatusCode.DEADLINE_EXCEEDED, "the job did not finish before its deadline")


def _own_error(error: grpc.RpcError) -> JethroError:
    """The error for a call's status, which is about the deadline or the link: a job's own faults come in messages."""
    if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        return _past_deadline()
    if error.code() is grpc.StatusCode.UNAUTHENTICATED:  # which the caller would take for its own fault
        return JethroError(grpc.StatusCode.UNAVAILABLE, "the balancer refuses this parser's --service-token")
    return _no_answer(JethroError.from_rpc(error, "it").message)


def _no_answer(reason: str) -> ConnectionLostError:
    return ConnectionLostError(grpc.StatusCode.UNAVAILABLE, f"no answer from the balancer: {reason}")
