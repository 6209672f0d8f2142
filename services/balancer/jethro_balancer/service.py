"""BalancerService: the gRPC shell around the balancer."""

import asyncio
import time
from collections.abc import AsyncIterator

import grpc
import structlog

from jethro.errors import JethroError, invalid
from jethro.serving.access import headers_of
from jethro.serving.grpc_server import Context
from jethro.transport import tracing
from jethro.v1 import balancer_pb2, balancer_pb2_grpc, common_pb2
from jethro_balancer import metrics
from jethro_balancer.balancer import Balancer
from jethro_balancer.engines.fleet import Fleet
from jethro_balancer.engines.kinds.base import EngineKind
from jethro_balancer.scheduling.job import NO_EXTRAS, Extras, Job, Outcome

Requests = AsyncIterator[balancer_pb2.TranslateSentencesRequest]

# Answers are sent in batches, since a message costs ten times what an answer in it does. A batch is held for a
# share of the job's age, within bounds, and not at all if that would delay the job's end.
BATCH_SHARE, MIN_BATCH_SECONDS, MAX_BATCH_SECONDS = 0.5, 0.05, 1.0
MIN_STATUS_INTERVAL_SECONDS = 0.05

log = structlog.get_logger()


class BalancerService(balancer_pb2_grpc.BalancerServiceServicer):
    def __init__(self, balancer: Balancer) -> None:
        self._balancer = balancer

    async def TranslateSentences(self, request_iterator: Requests, context: Context) -> None:
        started, code, pair = time.monotonic(), grpc.StatusCode.CANCELLED, "unknown"
        spec = (await anext(request_iterator, balancer_pb2.TranslateSentencesRequest())).job
        try:
            if not spec.HasField("pair"):
                raise invalid("the first request must have `job`, with its pair")
            fleet = self._balancer.fleet_for(spec)
            pair, stream = str(fleet.scheduler.pair), _JobStream(fleet, spec, context)
            span = tracing.span("balancer job", headers_of(context), job_id=spec.id[:64], pair=pair, words=spec.words)
            with span, self._balancer.admit(fleet, stream.job):
                stream.job.trace = tracing.headers()
                await stream.run(request_iterator)
            code = grpc.StatusCode.OK
            metrics.JOB_SECONDS.labels(pair).observe(time.monotonic() - started)
        except JethroError as error:
            code = error.code
            await context.write(balancer_pb2.TranslateSentencesResponse(failure=error.to_failure()))
            async for _ in request_iterator:  # ending first would fail the parser's writes, and hide the reason
                pass
        finally:
            metrics.JOBS.labels(pair, code.name).inc()
            seconds = round(time.monotonic() - started, 3)
            log.info("job ended", job_id=spec.id[:64], pair=pair, code=code.name, seconds=seconds)

    async def WatchStatus(
        self, request: balancer_pb2.WatchStatusRequest, context: Context
    ) -> AsyncIterator[balancer_pb2.WatchStatusResponse]:
        interval = request.interval.ToMilliseconds() / 1000 or 1.0
        while True:
            yield balancer_pb2.WatchStatusResponse(status=self._balancer.status())
            await asyncio.sleep(max(interval, MIN_STATUS_INTERVAL_SECONDS))

    async def ShareSlots(
        self, request: balancer_pb2.ShareSlotsRequest, context: Context
    ) -> balancer_pb2.ShareSlotsResponse:
        return balancer_pb2.ShareSlotsResponse(claim=self._balancer.peers.exchange(request.claim))


class _JobStream:
    """One job's call. It reads sentences while it writes answers, so that neither direction can block the other."""

    def __init__(self, fleet: Fleet, spec: balancer_pb2.Job, context: Context) -> None:
        self._fleet = fleet
        self._context = context
        self._news = asyncio.Event()
        self._batch_timer: asyncio.TimerHandle | None = None
        self._started = time.monotonic()
        self._received = 0
        self._all_received = False
        self._largest_window = 0
        self.job = Job(spec, self._notify)

    async def run(self, requests: Requests) -> None:
        # A sentence is not taken while its model loads, or it could be answered from an earlier model's cache.
        while not (kind := self._fleet.kind) or self._fleet.scheduler.awaits_model:
            await self._wait()
        await self._write(balancer_pb2.TranslateSentencesResponse(engine_kind=kind.id))
        reading = asyncio.create_task(self._read(requests, kind))
        try:
            while self.job.unanswered or self.job.answers or not self._all_received:
                await self._wait()
                if self.job.answers:
                    await self._write(self._take_answers())
        finally:
            reading.cancel()
            await asyncio.wait([reading])

    async def _read(self, requests: Requests, kind: EngineKind) -> None:
        job = self.job
        async for request in requests:
            if job.unanswered + len(job.answers) + len(request.sentences) > self._largest_window:
                job.fail(invalid(f"more than the window of {self._largest_window} sentences are unanswered"))
                return
            self._received += len(request.sentences)
            accepted = []
            for source in request.sentences:
                sentence = job.receive(source.id, source.text, _extras_of(source))
                if objection := kind.objection(sentence.text, sentence.extras, job.options):
                    job.answer(sentence, Outcome(error=objection))
                else:
                    accepted.append(sentence)
            self._fleet.scheduler.submit(job, accepted)
        self._all_received = True
        self._news.set()

    def _notify(self) -> None:
        job = self.job
        # The parser refills a full window only as it is answered, and must do so before the queue runs dry.
        needs_refill = self._received >= self._fleet.window and len(job.waiting) <= len(job.answers)
        if job.failure or not job.unanswered or needs_refill:
            self._news.set()
        elif self._batch_timer is None:
            seconds = min(max(BATCH_SHARE * (time.monotonic() - self._started), MIN_BATCH_SECONDS), MAX_BATCH_SECONDS)
            self._batch_timer = asyncio.get_running_loop().call_later(seconds, self._news.set)

    async def _wait(self) -> None:
        await self._news.wait()
        self._news.clear()
        if self._batch_timer:
            self._batch_timer.cancel()
            self._batch_timer = None
        if self.job.failure:
            raise self.job.failure

    def _take_answers(self) -> balancer_pb2.TranslateSentencesResponse:
        response = balancer_pb2.TranslateSentencesResponse()
        for sentence_id, outcome in self.job.answers:
            if outcome.error:
                response.answers.add(
                    id=sentence_id,
                    error=outcome.error,
                    reason=outcome.reason or common_pb2.WARNING_REASON_ENGINE_FAILED,
                )
            else:
                answer = response.answers.add(
                    id=sentence_id,
                    text=outcome.text,
                    alignment=outcome.alignment,
                    phrases=outcome.phrases,
                    by_characters=outcome.by_characters,
                )
                for candidate in outcome.candidates:
                    answer.candidates.add(**candidate._asdict())
        self.job.answers.clear()
        return response

    async def _write(self, response: balancer_pb2.TranslateSentencesResponse) -> None:
        response.window = self._fleet.window
        self._largest_window = max(self._largest_window, response.window)
        await self._context.write(response)


def _extras_of(source: balancer_pb2.SourceSentence) -> Extras:
    if not (source.align or source.forced):
        return NO_EXTRAS
    forced = tuple((span.start, span.end, span.translation) for span in source.forced)
    return Extras(source.align, forced, source.by_characters)
