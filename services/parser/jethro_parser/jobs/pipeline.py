"""Runs one job: reads its document, streams sentences to the balancer, and sends back the pieces."""

import asyncio
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeVar

import grpc
import structlog

from jethro.errors import JethroError, invalid
from jethro.languages.identification import Guess, load_detector
from jethro.pair import Pair
from jethro.settings.parser import ParserSettings
from jethro.transport import tracing
from jethro.transport.tracing import Headers
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.dialects import choose_dialect
from jethro_parser.document.model import Document
from jethro_parser.jobs.appraisal import Appraisal, appraise, request_cost
from jethro_parser.jobs.balancer_link import BalancerLink, StaleAcceptanceError
from jethro_parser.jobs.glossaries import NO_GLOSSARY, Glossaries, compile_glossary
from jethro_parser.jobs.intake import languages_of, survey, take_in
from jethro_parser.jobs.job import BATCH_SENTENCES, Job
from jethro_parser.jobs.language_detection import detect_language
from jethro_parser.jobs.responses import Responder
from jethro_parser.jobs.route_stream import RouteStream
from jethro_parser.jobs.router import Plan, Router
from jethro_parser.sentence.pivot import Step
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sharing.brake import Brake
from jethro_parser.sharing.budget import LIGHT_BYTES, Budget
from jethro_parser.sharing.fair_queue import Flow
from jethro_parser.sharing.turns import SHORT_BYTES, Lane, Steps, Turns, finish, flow_of, one_step

Send = Callable[[parser_pb2.TranslateResponse], Awaitable[None]]
_Result = TypeVar("_Result")

_STEP_SENTENCES = 4  # cut between two chances to pause
_LAST_RESPONSE_BYTES = 1 << 15  # under HTTP/2's first window, so that it needs no deadline of its own
_JOB_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)

log = structlog.get_logger()


class Caller(NamedTuple):
    """What a transport knows about who is asking."""

    name: str  # callers share time, memory and engines by it
    trace: Headers = ()  # the headers that carry the caller's span


class Pipeline:
    """Every transport runs its jobs here, so all have the same limits, logs and traces.

    Its methods raise only `JethroError`.
    """

    def __init__(self, balancer: BalancerLink, settings: ParserSettings) -> None:
        self.limits = settings.limits
        self.turns = Turns()
        self.budget = Budget(settings.limits)
        self.brake = Brake(settings.limits.max_memory)
        self._glossaries = Glossaries()
        self._has_detector = False
        self._balancer = balancer
        self._router = Router(balancer)
        self._cased = settings.dialects.cased

    async def run(
        self, request: parser_pb2.TranslateRequest, size: int, caller: Caller, send: Send, timeout: float | None
    ) -> parser_pb2.TranslateResponse:
        """Admit a job of so many bytes, and translate it. While `send` blocks, it sends engines no more sentences.

        The last response is small, and is returned instead, so that a transport can send it with its status.
        """
        return await self._admit(request, size, caller, "job", partial(self._translate, request, send, timeout))

    async def detect(self, request: parser_pb2.TranslateRequest, size: int, caller: Caller) -> list[Guess]:
        """Every language that the request's document may be in, best first."""

        async def work(flow: Flow, _appraisal: Appraisal) -> list[Guess]:
            return await self._detect(flow, await self._read(flow, request, ""))

        return await self._admit(request, size, caller, "detection", work)

    async def list_glossaries(self) -> list[parser_pb2.NamedGlossary]:
        return []

    async def status(self, timeout: float | None) -> balancer_pb2.Status:
        return await self._balancer.status(timeout)

    async def _admit(
        self,
        request: parser_pb2.TranslateRequest,
        size: int,
        caller: Caller,
        kind: str,
        work: Callable[[Flow, Appraisal], Awaitable[_Result]],
    ) -> _Result:
        """Do the work once the budget has room for it."""
        if request.job_id and not _JOB_ID.fullmatch(request.job_id):
            raise invalid("a job id has up to 64 letters, digits and '._:-'")
        request.job_id, request.caller = request.job_id or secrets.token_hex(8), caller.name
        with self.budget.hold(caller.name) as hold:
            hold.resize(request_cost(size, len(request.glossary)))
            with tracing.span(f"parser {kind}", caller.trace, bytes=size), _logging_outcome(kind, request.job_id):
                if size <= SHORT_BYTES:
                    appraisal = finish(appraise(request, size, self.limits))
                else:
                    flow = flow_of(caller.name, size, request.priority)
                    appraisal = await self.turns.run(flow, appraise(request, size, self.limits))
                await hold.start_work(appraisal.cost)
                flow = flow_of(caller.name, appraisal.size, request.priority)
                if appraisal.cost <= LIGHT_BYTES:
                    return await work(flow, appraisal)
                return await self.brake.work(appraisal.cost, partial(work, flow, appraisal))

    async def _translate(
        self, request: parser_pb2.TranslateRequest, send: Send, timeout: float | None, flow: Flow, appraisal: Appraisal
    ) -> parser_pb2.TranslateResponse:
        glossary = await self._glossary_of(flow, request, appraisal.glossary_fingerprint)
        document, plan = await self._take_in(flow, request)
        responder = Responder(request, document, plan, appraisal.fingerprint)
        request.resume_from = responder.resumed_at
        counting, is_quick = survey(document, plan.pair), flow.lane is Lane.SHORT and not document.has_markup
        document, words = finish(counting) if is_quick else await self.turns.run(flow, counting)

        async def exchange() -> list[parser_pb2.TranslateResponse]:
            async with RouteStream(self._balancer, request, timeout) as stream:
                job = Job(request, document, glossary, plan.pair, await self._open(stream, plan.route, words))
                return await self._drive(flow, job, plan.pair.target, stream, responder, send)

        try:
            responses = await exchange()
        except StaleAcceptanceError:  # the pair has just changed to another kind of engine
            if responder.has_responded:
                raise
            responses = await exchange()
        last = responses.pop() if responses[-1].ByteSize() <= _LAST_RESPONSE_BYTES else responder.empty_ending()
        for response in responses:
            await send(response)
        return last

    async def _drive(
        self, flow: Flow, job: Job, target: str, stream: RouteStream, responder: Responder, send: Send
    ) -> list[parser_pb2.TranslateResponse]:
        """Pass sentences and answers until the job is done. Return its last responses, unsent."""
        answers: Sequence[balancer_pb2.Answer] = ()
        while True:
            batch, responses = await self.turns.run(flow, _advance(job, answers, responder, stream.window))
            if job.is_done:
                return responses
            if batch:
                await stream.write(batch)
            for response in responses:
                await send(response)
            if had_doubts := job.has_doubts:
                await self._settle(flow, job, target, stream)
            can_go_on = had_doubts or not job.awaits_answers or (batch and job.has_room(stream.window))
            answers = () if can_go_on else await stream.read()

    async def _open(self, stream: RouteStream, route: Sequence[Pair], words: int) -> list[Step]:
        return [
            Step(pair, choose_dialect(step.engine_kind, pair, self._router.is_among(pair, self._cased)))
            for pair, step in zip(route, await stream.open(route, words), strict=True)
        ]

    async def _settle(self, flow: Flow, job: Job, target: str, stream: RouteStream) -> None:
        """Decide on the sentences that may be in another language, and open the routes that they need."""
        await self._load_detector()
        while job.has_doubts:
            if language := await self.turns.run(flow, _settle_known(job)):
                try:
                    plan = await self._router.plan(Pair(language, target))
                    job.translators.add(language, await self._open(stream, plan.route, words=0))
                except JethroError as error:
                    job.translators.refuse(language, error.message)

    async def _glossary_of(self, flow: Flow, request: parser_pb2.TranslateRequest, fingerprint: bytes) -> Glossary:
        if not fingerprint:
            return NO_GLOSSARY
        return await self._glossaries.get(
            flow.caller, fingerprint, lambda: self.turns.run(flow, compile_glossary(request.glossary))
        )

    async def _take_in(self, flow: Flow, request: parser_pb2.TranslateRequest) -> tuple[Document, Plan]:
        source, target = languages_of(request)
        document = await self._read(flow, request, source)
        if source:
            return document, await self._router.plan(Pair(source, target))
        plan = await self._router.plan_detected(await self._detect(flow, document), target)
        if document.encoding_warning:  # the language narrows the guess of the encoding
            document = await self._read(flow, request, plan.source)
        return document, plan

    def _read(self, flow: Flow, request: parser_pb2.TranslateRequest, language: str) -> Awaitable[Document]:
        return self.turns.run(flow, one_step(partial(take_in, request, language, self.limits)))

    async def _detect(self, flow: Flow, document: Document) -> list[Guess]:
        await self._load_detector()
        return await self.turns.run(flow, one_step(partial(detect_language, document)))

    async def _load_detector(self) -> None:
        """It takes a second, once, which is no caller's to pay for."""
        if not self._has_detector:
            await asyncio.to_thread(load_detector)
            self._has_detector = True


@contextmanager
def _logging_outcome(kind: str, job_id: str) -> Iterator[None]:
    """Log how the work ends, and turn whatever it raises into a `JethroError` that quotes no text."""
    started, code = time.monotonic(), grpc.StatusCode.CANCELLED
    try:
        yield
        code = grpc.StatusCode.OK
    except JethroError as error:
        code = error.code
        raise
    except RecursionError:  # hundreds of text boxes in each other, or a --max-nesting far above its default
        code = grpc.StatusCode.RESOURCE_EXHAUSTED
        raise JethroError(code, "the markup is nested too deeply to be read; flatten it") from None
    except grpc.aio.BaseError:
        raise asyncio.CancelledError from None  # `send` found the caller gone
    except Exception:
        # gRPC would log the exception's message, which may quote the document.
        code = grpc.StatusCode.INTERNAL
        log.exception(f"{kind} crashed", job_id=job_id)
        raise JethroError(code, f"the parser failed; its log has the cause under job {job_id}") from None
    finally:
        log.info(f"{kind} ended", job_id=job_id, code=code.name, seconds=round(time.monotonic() - started, 3))


def _settle_known(job: Job) -> Steps[str]:
    """Settle sentences in doubt, up to one whose language has no route yet. Return that language, if any."""
    while job.has_doubts:
        if language := job.settle():
            return language
        yield
    return ""


def _advance(
    job: Job, answers: Sequence[balancer_pb2.Answer], responder: Responder, window: int
) -> Steps[tuple[list[balancer_pb2.SourceSentence], list[parser_pb2.TranslateResponse]]]:
    """Take in answers. Return the next batch for the balancer, and the responses that are ready."""
    responses: list[parser_pb2.TranslateResponse] = []
    batch: list[balancer_pb2.SourceSentence] = []
    for answer in answers:
        job.accept(answer)
        yield
    if answers:
        responses += responder.respond(job.release(), job.done_characters, job.is_done)
        if job.is_done:
            return batch, responses
    while len(batch) < BATCH_SENTENCES and job.has_room(window):
        batch += (more := job.take(window, _STEP_SENTENCES))
        if not (more or job.is_paused):
            break
        yield
    if not job.awaits_answers:  # what is left needed no engine
        responses += responder.respond(job.release(), job.done_characters, job.is_done)
    return batch, responses
