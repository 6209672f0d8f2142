"""One job's messages, from its admission to its last answer, whichever call carries them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

import grpc
import structlog

from jethro.errors import JethroError, invalid
from jethro.transport import tracing
from jethro.v1 import balancer_pb2, common_pb2
from jethro_balancer import metrics
from jethro_balancer.balancer import Balancer
from jethro_balancer.engines.fleet import MAX_WINDOW, MIN_WINDOW, Fleet, kind_changed
from jethro_balancer.engines.kinds.base import EngineKind
from jethro_balancer.scheduling.job import NO_EXTRAS, Extras, Job, Outcome

Send = Callable[[balancer_pb2.TranslateSentencesResponse], Awaitable[None]]
Sentences = Sequence[balancer_pb2.SourceSentence]

# Answers are sent in batches, since a message costs ten times what an answer in it does. A batch is held for a
# share of the job's age, within bounds, and not at all if that would delay the job's end.
BATCH_SHARE, MIN_BATCH_SECONDS, MAX_BATCH_SECONDS = 0.5, 0.05, 1.0

log = structlog.get_logger()


class JobStream:
    """Sentences are given to `receive` while `run` sends answers, so that neither direction can block the other."""

    def __init__(
        self, balancer: Balancer, spec: balancer_pb2.Job, send: Send, assumed: balancer_pb2.Acceptance | None = None
    ) -> None:
        self._balancer = balancer
        self._send = send
        self._assumed = assumed
        self._job = Job(spec, self._notify)
        self._news = asyncio.Event()
        self._batch_timer: asyncio.TimerHandle | None = None
        self._started = time.monotonic()
        self._early: list[balancer_pb2.SourceSentence] = []  # came before the job was accepted
        self._accepted: tuple[Fleet, EngineKind] | None = None
        self._received = 0
        self._all_received = False
        self._window = self._largest_window = min(assumed.window, MAX_WINDOW) if assumed else MIN_WINDOW

    async def run(self, trace: tracing.Headers) -> None:
        """Serve the job until it has no more sentences, or has been sent its failure."""
        spec, code, pair = self._job.spec, grpc.StatusCode.CANCELLED, "unknown"
        try:
            if not spec.HasField("pair"):
                raise invalid("the first request must have `job`, with its pair")
            await self._balancer.await_pairs(spec)
            fleet = self._balancer.fleet_for(spec)
            pair = str(fleet.scheduler.pair)
            span = tracing.span("balancer job", trace, job_id=spec.id[:64], pair=pair, words=spec.words)
            with span, self._balancer.admit(fleet, self._job):
                self._job.trace = tracing.headers()
                await self._accept(fleet)
                await self._answer(fleet)
            code = grpc.StatusCode.OK
        except JethroError as error:
            code, self._job.failure = error.code, error
            await self._send(balancer_pb2.TranslateSentencesResponse(failure=error.to_failure()))
        finally:
            seconds = time.monotonic() - self._started
            metrics.count_job(pair, code, seconds)
            log.info("job ended", job_id=spec.id[:64], pair=pair, code=code.name, seconds=round(seconds, 3))

    def receive(self, sentences: Sentences) -> None:
        job = self._job
        if job.failure:
            return
        if len(self._early) + job.unanswered + len(job.answers) + len(sentences) > self._largest_window:
            job.fail(invalid(f"more than the window of {self._largest_window} sentences are unanswered"))
        elif self._accepted:
            self._submit(sentences, *self._accepted)
        else:
            self._early += sentences

    def end_input(self) -> None:
        self._all_received = True
        self._news.set()

    async def _accept(self, fleet: Fleet) -> None:
        # A sentence is not taken while its pod or model is on the way, or an earlier model's cache could answer it.
        while not (kind := fleet.kind) or fleet.scheduler.awaits_model or fleet.scheduler.awaits_pod:
            await self._wait()
        if self._assumed and self._assumed.engine_kind != kind.id:
            await self._write(fleet, balancer_pb2.TranslateSentencesResponse(engine_kind=kind.id))
            raise kind_changed(fleet.scheduler.pair)
        self._job.is_accepted = True
        self._accepted, early, self._early = (fleet, kind), self._early, []
        if early:
            self.receive(early)
        if not self._assumed:
            await self._write(fleet, balancer_pb2.TranslateSentencesResponse(engine_kind=kind.id))

    async def _answer(self, fleet: Fleet) -> None:
        job = self._job
        while job.unanswered or job.answers or job.failure or not self._all_received:
            await self._wait()
            if job.answers:
                await self._write(fleet, self._take_answers())

    def _submit(self, sentences: Sentences, fleet: Fleet, kind: EngineKind) -> None:
        job, accepted = self._job, []
        self._received += len(sentences)
        for source in sentences:
            sentence = job.receive(source.id, source.text, _extras_of(source))
            if objection := kind.objection(sentence.text, sentence.extras, job.options):
                job.answer(sentence, Outcome(error=objection))
            else:
                accepted.append(sentence)
        fleet.scheduler.submit(job, accepted)
        self._balancer.peers.expect_demand()

    def _notify(self) -> None:
        job = self._job
        # The parser refills a full window only as it is answered, and must do so before the queue runs dry.
        needs_refill = self._received >= self._window and len(job.waiting) <= len(job.answers)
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
        if self._job.failure:
            raise self._job.failure

    def _take_answers(self) -> balancer_pb2.TranslateSentencesResponse:
        response = balancer_pb2.TranslateSentencesResponse()
        for sentence_id, outcome in self._job.answers:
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
        self._job.answers.clear()
        return response

    async def _write(self, fleet: Fleet, response: balancer_pb2.TranslateSentencesResponse) -> None:
        response.window = self._window = fleet.window
        self._largest_window = max(self._largest_window, response.window)
        await self._send(response)


def _extras_of(source: balancer_pb2.SourceSentence) -> Extras:
    if not (source.align or source.forced):
        return NO_EXTRAS
    forced = tuple((span.start, span.end, span.translation) for span in source.forced)
    return Extras(source.align, forced, source.by_characters)
