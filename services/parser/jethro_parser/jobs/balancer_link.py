"""The parser's side of BalancerService.

A job has a stream for each step of its route. A large job's has a gRPC call of its own, and small jobs share one.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import islice

import grpc
import structlog

from jethro.errors import ConnectionLostError, JethroError
from jethro.languages.scripts import count_words
from jethro.pair import Pair
from jethro.serving.access.services import dial_service
from jethro.settings.credentials import ServiceCredentials
from jethro.transport.backoff import with_jitter
from jethro.v1 import balancer_pb2, balancer_pb2_grpc, common_pb2
from jethro_parser.jobs.calls.own import STATUS_SECONDS, BalancerDialer, OwnCall, ask_status, link_error, no_answer
from jethro_parser.jobs.calls.shared import Place, SharedCall, SharedCalls

_Request = balancer_pb2.TranslateSentencesRequest
_Acceptance = balancer_pb2.Acceptance

MAX_BREAKS = 3  # in a row with no answer between, so that a job that kills balancers cannot visit them all
RECONNECT_SECONDS = 0.1
SMALL_JOB_WORDS = 1000
ACCEPTANCE_SECONDS = 2.0  # how long after a pair's last response a new job assumes that it would be accepted alike

log = structlog.get_logger()


class StaleAcceptanceError(JethroError):
    """A job went ahead on the acceptance of an earlier one, which no longer holds. It may be opened again."""


class JobStream:
    """One job's sentences. If its balancer dies, it moves to another, and sends the unanswered ones again."""

    engine_kind = common_pb2.ENGINE_KIND_UNSPECIFIED
    window = 0
    heard_at = -math.inf  # when a response last confirmed those two
    _call: OwnCall | Place  # made by `start` or `join`

    def __init__(
        self, dialer: BalancerDialer, job: balancer_pb2.Job, timeout: float | None, wait_seconds: float
    ) -> None:
        self._dialer = dialer
        self.job = job
        self.pair = job.pair.source, job.pair.target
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
            await self._dialer.choose_channel()
            self._call = OwnCall(self._dialer, self._deadline)
            try:
                await self._call.send(_Request(job=self.job))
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

    async def join(self, call: SharedCall, assumed: balancer_pb2.Acceptance | None) -> None:
        """Start in a shared call. With `assumed` this does not wait, and a refusal comes from the first `read`."""
        self._call = Place(call, self._deadline, assumed)
        await self._call.send(_Request(job=self.job))
        if assumed:
            self.engine_kind, self.window = assumed.engine_kind, assumed.window
            return
        try:
            await self._receive()
        except ConnectionLostError:
            self.cancel()
            await self.start()

    async def write(self, sentences: Sequence[balancer_pb2.SourceSentence]) -> None:
        for sentence in sentences:
            self._unsent[sentence.id] = sentence
        await self._flush()

    async def read(self) -> Sequence[balancer_pb2.Answer]:
        while True:
            if self._unsent:
                await self._flush()
            try:
                answers = await self._receive()
            except ConnectionLostError as error:
                async with self._writing:
                    await self._move(error)
                continue
            self._breaks = 0
            for answer in answers:
                self.job.words = max(self.job.words - count_words(self._sent.pop(answer.id).text), 0)
            return answers

    async def finish(self) -> None:
        await self._call.finish()

    def cancel(self) -> None:
        if hasattr(self, "_call"):  # it has none if making one failed
            self._call.cancel()

    async def _flush(self) -> None:
        async with self._writing:
            if batch := list(islice(self._unsent.values(), max(self.window - len(self._sent), 0))):
                for sentence in batch:
                    self._sent[sentence.id] = self._unsent.pop(sentence.id)
                await self._call.send(_Request(sentences=batch))

    async def _move(self, error: ConnectionLostError) -> None:
        self._call.cancel()
        self._breaks += 1
        if self._breaks > MAX_BREAKS:
            raise error
        log.warning("balancer lost; moving the job", job_id=self.job.id, unanswered=len(self._sent))
        self._unsent, self._sent = self._sent | self._unsent, {}
        await self.start()

    async def _receive(self) -> Sequence[balancer_pb2.Answer]:
        response = await self._call.receive()
        if response.HasField("failure"):
            raise JethroError.from_failure(response.failure)
        if self.engine_kind and response.engine_kind not in (self.engine_kind, common_pb2.ENGINE_KIND_UNSPECIFIED):
            error = StaleAcceptanceError if self.heard_at == -math.inf else JethroError
            raise error(grpc.StatusCode.UNAVAILABLE, "the pair changed to another kind of engine; try again")
        self.engine_kind = response.engine_kind or self.engine_kind
        self.window, self.heard_at = response.window, time.monotonic()
        return response.answers


class BalancerLink:
    """Opens calls to the balancers. `wait_seconds` is how long a job waits while none can be reached."""

    def __init__(
        self, target: str, credentials: ServiceCredentials, wait_seconds: float, callers_are_verified: bool
    ) -> None:
        self._callers_are_verified = callers_are_verified
        self._dialer: BalancerDialer = dial_service(target, balancer_pb2_grpc.BalancerServiceStub, credentials)
        self._wait_seconds = wait_seconds
        self._shared_calls = SharedCalls(self._dialer)
        self._acceptances: dict[tuple[str, str], tuple[balancer_pb2.Acceptance, float]] = {}  # by pair, with their time
        self._streams_by_id: dict[str, int] = {}

    @asynccontextmanager
    async def open(self, job: balancer_pb2.Job, timeout: float | None) -> AsyncIterator[JobStream]:
        stream = await self.start(job, timeout)
        try:
            yield stream
            await stream.finish()
        except BaseException as error:
            self.release(stream, error)
            raise
        self.release(stream, None)

    async def start(self, job: balancer_pb2.Job, timeout: float | None) -> JobStream:
        """As `open`, for a caller that will `finish` and `release` the stream itself."""
        job.verified = self._callers_are_verified
        # During an upgrade, a balancer may know these options only as fields of the job itself.
        options = job.options
        job.effort, job.candidates = options.effort, options.candidates
        job.keep_duplicates, job.align_phrases = options.keep_duplicates, options.align_phrases
        stream = JobStream(self._dialer, job, timeout, self._wait_seconds)
        self._streams_by_id[job.id] = self._streams_by_id.get(job.id, 0) + 1
        try:
            await self._start(stream, job)
        except BaseException as error:
            self.release(stream, error)
            raise
        return stream

    def release(self, stream: JobStream, error: BaseException | None) -> None:
        """Let go of a stream. `error` is what ended its job, if that did not finish."""
        job = stream.job
        if error is None:
            acceptance = _Acceptance(engine_kind=stream.engine_kind, window=stream.window)
            self._acceptances[stream.pair] = acceptance, stream.heard_at
        elif isinstance(error, JethroError):
            self._acceptances.pop(stream.pair, None)
        if others := self._streams_by_id.pop(job.id) - 1:
            self._streams_by_id[job.id] = others
        stream.cancel()

    async def _start(self, stream: JobStream, job: balancer_pb2.Job) -> None:
        """A small job shares a call if another of its pair has just ended. For rare jobs that would save nothing."""
        acceptance, heard_at = self._acceptances.get(stream.pair, (None, -math.inf))
        is_small = job.words <= SMALL_JOB_WORDS and not job.options.candidates
        if is_small and time.monotonic() - heard_at < ACCEPTANCE_SECONDS and (call := self._shared_calls.next_ready()):
            # A later step of a route waits to be accepted, so that it is not refused when the job is half done.
            await stream.join(call, acceptance if self._streams_by_id[job.id] == 1 else None)
        else:
            await stream.start()

    async def status(self, timeout: float | None) -> balancer_pb2.Status:
        try:
            status = await ask_status(self._dialer, timeout or STATUS_SECONDS)
        except grpc.RpcError as error:
            raise link_error(error) from None
        self._shared_calls.balancers = status.peers + 1
        return status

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
                    raise no_answer("it is not responding") if is_frozen else error from None
            await asyncio.sleep(with_jitter(RECONNECT_SECONDS))

    async def close(self) -> None:
        self._shared_calls.close()
        await self._dialer.close()


def served_pairs(status: balancer_pb2.Status) -> frozenset[Pair]:
    return frozenset(Pair(each.pair.source, each.pair.target) for each in status.pairs)
