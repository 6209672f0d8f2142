"""Runs one job: reads its document, streams sentences to the balancer, and sends back the pieces."""

import asyncio
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

import grpc
import structlog

from jethro.errors import JethroError, invalid
from jethro.formats import ZIP_SIGNATURE
from jethro.languages.identification import Guess, load_detector
from jethro.pair import Pair
from jethro.settings.parser import ParserSettings
from jethro.transport import tracing
from jethro.transport.tracing import Headers
from jethro.v1 import balancer_pb2, parser_pb2
from jethro_parser.dialects import choose_dialect
from jethro_parser.jobs.balancer_link import BalancerLink
from jethro_parser.jobs.intake import Intake, languages_of, scanned_once, survey, take_in
from jethro_parser.jobs.job import Job
from jethro_parser.jobs.language_detection import detect_language
from jethro_parser.jobs.memory_budget import MemoryBudget, size_of
from jethro_parser.jobs.responses import Responder
from jethro_parser.jobs.route_stream import RouteStream
from jethro_parser.jobs.router import Plan, Router
from jethro_parser.sentence.pivot import Step

Send = Callable[[parser_pb2.TranslateResponse], Awaitable[None]]
_Result = TypeVar("_Result")

_SMALL_REQUEST_BYTES = 1 << 13
_JOB_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)

log = structlog.get_logger()


class _Compute(Protocol):
    """Runs a piece of work, on the event loop or in a thread."""

    async def __call__(self, work: Callable[[], _Result]) -> _Result: ...


class Caller(NamedTuple):
    """What a transport knows about who is asking."""

    name: str  # callers share memory and engines by it
    trace: Headers = ()  # the headers that carry the caller's span


class Pipeline:
    """Every transport runs its jobs here, so all have the same limits, logs and traces.

    Its methods raise only `JethroError`.
    """

    def __init__(self, balancer: BalancerLink, settings: ParserSettings) -> None:
        self.limits = settings.limits
        self.memory = MemoryBudget(settings.limits.max_held_size)
        self._balancer = balancer
        self._router = Router(balancer)
        self._cased = settings.dialects.cased

    async def run(
        self, request: parser_pb2.TranslateRequest, caller: Caller, send: Send, timeout: float | None
    ) -> None:
        """Admit a job and translate it. While `send` blocks, no more of its sentences are sent to engines."""
        with self._admit(request, caller, "job"):
            await self._translate(request, send, timeout)

    async def detect(self, request: parser_pb2.TranslateRequest, caller: Caller) -> list[Guess]:
        """Every language that the request's document may be in, best first."""
        with self._admit(request, caller, "detection"):
            return await asyncio.to_thread(lambda: detect_language(take_in(request, "", self.limits).document))

    async def status(self, timeout: float | None) -> balancer_pb2.Status:
        return await self._balancer.status(timeout)

    @contextmanager
    def _admit(self, request: parser_pb2.TranslateRequest, caller: Caller, kind: str) -> Iterator[None]:
        if request.job_id and not _JOB_ID.fullmatch(request.job_id):
            raise invalid("a job id has up to 64 letters, digits and '._:-'")
        request.job_id = request.job_id or secrets.token_hex(8)
        request.caller, size = caller.name, size_of(request, self.limits)
        with (
            self.memory.hold(caller.name, size),
            tracing.span(f"parser {kind}", caller.trace, bytes=size),
            _logging_outcome(kind, request.job_id),
        ):
            yield

    async def _translate(self, request: parser_pb2.TranslateRequest, send: Send, timeout: float | None) -> None:
        compute = _compute_here if _is_small(request) else _compute_in_thread
        (document, glossary), plan = await self._take_in(request, compute)
        document = await compute(partial(scanned_once, document, plan.pair))
        counts, words = survey(document, plan.pair), 0
        while (count := await compute(partial(next, counts, None))) is not None:
            words += count

        async with RouteStream(self._balancer, request, timeout) as stream:
            steps = await self._open(stream, plan.route, words)
            job, responder = Job(request, document, glossary, plan.pair, steps), Responder(request, document, plan)
            while not job.is_done:
                while job.has_room(stream.window) and (batch := await compute(partial(job.take, stream.window))):
                    await stream.write(batch)
                if job.has_doubts:
                    await self._settle(job, plan.pair.target, stream, compute)
                    continue
                answers = await stream.read() if job.awaits_answers else ()
                for response in await compute(partial(_advance, job, answers, responder)):
                    await send(response)

    async def _open(self, stream: RouteStream, route: Sequence[Pair], words: int) -> list[Step]:
        return [
            Step(pair, choose_dialect(step.engine_kind, pair, self._router.is_among(pair, self._cased)))
            for pair, step in zip(route, await stream.open(route, words), strict=True)
        ]

    async def _settle(self, job: Job, target: str, stream: RouteStream, compute: _Compute) -> None:
        """Decide on the sentences that may be in another language, and open the routes that they need."""
        await asyncio.to_thread(load_detector)
        while job.has_doubts:
            if language := await compute(job.settle):
                try:
                    plan = await self._router.plan(Pair(language, target))
                    job.translators.add(language, await self._open(stream, plan.route, words=0))
                except JethroError as error:
                    job.translators.refuse(language, error.message)

    async def _take_in(self, request: parser_pb2.TranslateRequest, compute: _Compute) -> tuple[Intake, Plan]:
        source, target = languages_of(request)
        intake = await compute(partial(take_in, request, source, self.limits))
        if source:
            return intake, await self._router.plan(Pair(source, target))
        plan = await self._router.plan_detected(await asyncio.to_thread(detect_language, intake.document), target)
        if intake.document.encoding_warning:  # the language narrows the guess of the encoding
            intake = await compute(partial(take_in, request, plan.source, self.limits))
        return intake, plan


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


def _is_small(request: parser_pb2.TranslateRequest) -> bool:
    """Whether its work may run on the event loop. Any other can take seconds, which other jobs must not wait for."""
    return request.ByteSize() < _SMALL_REQUEST_BYTES and not request.content.startswith(ZIP_SIGNATURE)


def _advance(
    job: Job, answers: Sequence[balancer_pb2.Answer], responder: Responder
) -> list[parser_pb2.TranslateResponse]:
    for answer in answers:
        job.accept(answer)
    return responder.respond(job.release(), job.done_characters, job.is_done)


async def _compute_here(work: Callable[[], _Result]) -> _Result:
    return work()


async def _compute_in_thread(work: Callable[[], _Result]) -> _Result:
    return await asyncio.to_thread(work)
