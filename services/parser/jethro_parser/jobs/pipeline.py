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

from jethro.client.results import join_results
from jethro.errors import JethroError, invalid
from jethro.languages.identification import Guess
from jethro.pair import Pair
from jethro.settings.parser import ParserSettings
from jethro.transport import tracing
from jethro.transport.tracing import Headers
from jethro.v1 import balancer_pb2, common_pb2, parser_pb2
from jethro_parser.document.model import Document
from jethro_parser.jobs.appraisal import Appraisal, appraise, request_cost
from jethro_parser.jobs.balancer_link import BalancerLink
from jethro_parser.jobs.batch.runner import BatchRunner
from jethro_parser.jobs.batch.texts import Texts
from jethro_parser.jobs.driver import Driver, Ending, Responses, Run, Send
from jethro_parser.jobs.glossaries import NO_GLOSSARY, Glossaries, JobGlossaries, compile_glossary
from jethro_parser.jobs.glossaries.named import GlossaryFolder
from jethro_parser.jobs.intake import TOO_DEEP, languages_of, survey, take_in
from jethro_parser.jobs.job import Job
from jethro_parser.jobs.language_detection import detect_language, detect_shared_language
from jethro_parser.jobs.responses import Responder
from jethro_parser.jobs.router import Plan, Router
from jethro_parser.metrics import SHORT_JOB_BYTES, CallerLabels, JobRecord, Way
from jethro_parser.sentence.pivot import Step
from jethro_parser.sentence.terms import Glossary
from jethro_parser.sharing.brake import Brake
from jethro_parser.sharing.budget import LIGHT_BYTES, Budget
from jethro_parser.sharing.cohorts import Cohorts
from jethro_parser.sharing.fair_queue import Flow
from jethro_parser.sharing.turns import SHORT_BYTES, Lane, Turns, finish, flow_of, one_step

__all__ = ["Caller", "Pipeline", "Send"]

_Result = TypeVar("_Result")

_LAST_RESPONSE_BYTES = 1 << 15  # under HTTP/2's first window, so that it needs no deadline of its own
_JOB_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)

log = structlog.get_logger()


class Caller(NamedTuple):
    """What a transport knows about who is asking."""

    name: str  # callers share time, memory and engines by it
    trace: Headers = ()  # the headers that carry the caller's span
    way: Way = "grpc"


class Pipeline:
    """Every transport runs its jobs here, so all have the same limits, logs, metrics and traces.

    Its methods raise only `JethroError`.
    """

    def __init__(self, balancer: BalancerLink, settings: ParserSettings) -> None:
        self.limits = settings.limits
        self.budget = Budget(settings.limits)
        self.turns = Turns(self.budget.count_jobs)
        self.brake = Brake(settings.limits.max_memory)
        self.caller_labels = CallerLabels(settings.public.is_guarded)
        self._cohorts = Cohorts(self.budget.count_jobs)
        self._glossaries = Glossaries()
        self._named_glossaries = GlossaryFolder(settings.glossaries, settings.limits)
        self._named_glossaries.watch()
        self._balancer = balancer
        self._router = Router(balancer)
        self._driver = Driver(balancer, self._router, self.turns, settings.dialects.cased)
        self._batches = BatchRunner(self._driver, self._router, self.turns, settings.limits)

    async def run(
        self, request: parser_pb2.TranslateRequest, size: int, caller: Caller, send: Send, timeout: float | None
    ) -> parser_pb2.TranslateResponse:
        """Admit a job of so many bytes, and translate it. While `send` blocks, it sends engines no more sentences.

        The last response is small, and is returned instead, so that a transport can send it with its status.
        """

        def send_piece(response: parser_pb2.TranslateResponse) -> Awaitable[None]:
            record.note_piece()
            return send(response)

        with self._record(request, size, caller, timeout) as record:
            work = partial(self._translate, request, send_piece, timeout, record)
            return await self._admit(request, size, caller, "job", work)

    async def translate_many(
        self, request: parser_pb2.TranslateRequest, size: int, caller: Caller, timeout: float | None
    ) -> list[parser_pb2.TextResult]:
        """`run` for a transport that answers a batch all at once: one result for each of its texts."""
        results: list[parser_pb2.TextResult] = []

        async def collect(response: parser_pb2.TranslateResponse) -> None:
            results.extend(response.results)

        await collect(await self.run(request, size, caller, collect, timeout))
        return join_results(results)

    async def detect(self, request: parser_pb2.TranslateRequest, size: int, caller: Caller) -> list[Guess]:
        """Every language that the request's document, or its batch as a whole, may be in, best first."""

        async def work(flow: Flow, _appraisal: Appraisal) -> list[Guess]:
            if request.HasField("batch"):
                texts = Texts(request, self.limits, "")
                await self._driver.load_detector()
                return await self.turns.run(flow, detect_shared_language(len(texts), texts.prose))
            return await self._detect(flow, await self._read(flow, request, "", record))

        with self._record(request, size, caller, None) as record:
            return await self._admit(request, size, caller, "detection", work)

    async def list_glossaries(self) -> list[parser_pb2.NamedGlossary]:
        return self._named_glossaries.describe()

    async def await_pairs(self) -> None:
        """Return once the status lists the pairs of a pool that is scaled to zero too."""
        await self._router.await_pairs()

    async def status(self, timeout: float | None) -> balancer_pb2.Status:
        return await self._balancer.status(timeout)

    def _record(
        self, request: parser_pb2.TranslateRequest, size: int, caller: Caller, timeout: float | None
    ) -> JobRecord:
        is_short = size <= SHORT_JOB_BYTES and request.priority != common_pb2.PRIORITY_BULK
        record = JobRecord(caller.way, caller.name, self.caller_labels, is_short, timeout)
        if request.HasField("batch"):
            record.format = "batch"
        return record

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
                    await self._cohorts.gather(caller.name)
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
        self,
        request: parser_pb2.TranslateRequest,
        send: Send,
        timeout: float | None,
        record: JobRecord,
        flow: Flow,
        appraisal: Appraisal,
    ) -> parser_pb2.TranslateResponse:
        named = self._named_glossaries.get(request.glossary_name) if request.glossary_name else None
        glossaries = JobGlossaries(await self._glossary_of(flow, request, appraisal.glossary_fingerprint), named)
        translate = self._batches.run if request.HasField("batch") else self._translate_document
        responses, empty_ending = await translate(Run(request, flow, send, timeout, record), glossaries, appraisal)
        is_small = responses and responses[-1].ByteSize() <= _LAST_RESPONSE_BYTES
        last = responses.pop() if is_small else empty_ending()
        for response in responses:
            await send(response)
        return last

    async def _translate_document(self, run: Run, glossaries: JobGlossaries, appraisal: Appraisal) -> Ending:
        request, flow = run.request, run.flow
        document, plan = await self._take_in(flow, request, run.record)
        glossary = glossaries.for_plan(plan, request)
        responder = Responder(request, document, plan, appraisal.fingerprint + glossaries.fingerprint)
        request.resume_from = responder.resumed_at
        counting, is_quick = survey(document, plan.pair), flow.lane is Lane.SHORT and not document.has_markup
        document, words = finish(counting) if is_quick else await self.turns.run(flow, counting)
        delivery = _DocumentDelivery(partial(Job, request, document, glossary, plan.pair), responder)
        return Ending(await self._driver.drive(run, plan.route, words, delivery), responder.empty_ending)

    async def _glossary_of(self, flow: Flow, request: parser_pb2.TranslateRequest, fingerprint: bytes) -> Glossary:
        if not fingerprint:
            return NO_GLOSSARY
        return await self._glossaries.get(
            flow.caller, fingerprint, lambda: self.turns.run(flow, compile_glossary(request.glossary))
        )

    async def _take_in(
        self, flow: Flow, request: parser_pb2.TranslateRequest, record: JobRecord
    ) -> tuple[Document, Plan]:
        source, target = languages_of(request)
        document = await self._read(flow, request, source, record)
        if source:
            return document, await self._router.plan(Pair(source, target))
        plan = await self._router.plan_detected(await self._detect(flow, document), target)
        if document.encoding_warning:  # the language narrows the guess of the encoding
            document = await self._read(flow, request, plan.source, record)
        return document, plan

    def _read(
        self, flow: Flow, request: parser_pb2.TranslateRequest, language: str, record: JobRecord
    ) -> Awaitable[Document]:
        return self.turns.run(flow, one_step(partial(take_in, request, language, self.limits, record)))

    async def _detect(self, flow: Flow, document: Document) -> list[Guess]:
        await self._driver.load_detector()
        return await self.turns.run(flow, one_step(partial(detect_language, document)))


class _DocumentDelivery:
    def __init__(self, make_job: Callable[[Sequence[Step]], Job], responder: Responder) -> None:
        self._make_job = make_job
        self._responder = responder

    @property
    def may_restart(self) -> bool:
        return not self._responder.has_responded

    def start(self, steps: Sequence[Step]) -> Job:
        self._job = self._make_job(steps)
        return self._job

    def respond(self) -> Responses:
        return self._responder.respond(self._job.release(), self._job.done_characters, self._job.is_done)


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
        raise JethroError(code, TOO_DEEP) from None
    except grpc.aio.BaseError:
        raise asyncio.CancelledError from None  # `send` found the caller gone
    except Exception:
        # gRPC would log the exception's message, which may quote the document.
        code = grpc.StatusCode.INTERNAL
        log.exception(f"{kind} crashed", job_id=job_id)
        raise JethroError(code, f"the parser failed; its log has the cause under job {job_id}") from None
    finally:
        log.info(f"{kind} ended", job_id=job_id, code=code.name, seconds=round(time.monotonic() - started, 3))
