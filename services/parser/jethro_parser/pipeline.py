"""Runs one job: reads its document, streams sentences to the balancer, and sends back the pieces."""

import asyncio
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import grpc
import structlog

from jethro.errors import JethroError, invalid
from jethro.limits import Limits
from jethro.pair import Pair
from jethro.v1 import parser_pb2
from jethro_parser.balancer_link import BalancerLink
from jethro_parser.dialects import choose_dialect
from jethro_parser.document import Passage
from jethro_parser.encoding import Decoded, decode, refuse_binary
from jethro_parser.formats import find_passages
from jethro_parser.job import Job, Output

Send = Callable[[parser_pb2.TranslateResponse], Awaitable[None]]
_Result = TypeVar("_Result")

MAX_PIECE_CHARACTERS = 1 << 18  # a response stays well under the 4 MiB that gRPC clients accept by default
_SMALL_DOCUMENT_BYTES = 1 << 16
_JOB_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)

log = structlog.get_logger()


class _Document(NamedTuple):
    source: Decoded
    passages: Iterator[Passage]
    words: int


class Pipeline:
    def __init__(self, balancer: BalancerLink, cased: Collection[Pair], limits: Limits) -> None:
        self._balancer = balancer
        self._cased = cased
        self._limits = limits

    async def run(self, request: parser_pb2.TranslateRequest, send: Send, timeout: float | None) -> None:
        """Raises only `JethroError`. While `send` blocks, no more sentences are sent to engines."""
        if request.job_id and not _JOB_ID.fullmatch(request.job_id):
            raise invalid("a job id has up to 64 letters, digits and '._:-'")
        request.job_id = request.job_id or secrets.token_hex(8)
        started, code = time.monotonic(), grpc.StatusCode.CANCELLED
        try:
            await self._translate(request, send, timeout)
            code = grpc.StatusCode.OK
        except JethroError as error:
            code = error.code
            raise
        except grpc.aio.BaseError:
            raise asyncio.CancelledError from None  # `send` found the caller gone
        except Exception:
            # gRPC would log the exception's message, which may quote the document.
            code = grpc.StatusCode.INTERNAL
            log.exception("job crashed", job_id=request.job_id)
            raise JethroError(code, f"the parser failed; its log has the cause under job {request.job_id}") from None
        finally:
            log.info("job ended", job_id=request.job_id, code=code.name, seconds=round(time.monotonic() - started, 3))

    async def _translate(self, request: parser_pb2.TranslateRequest, send: Send, timeout: float | None) -> None:
        try:
            pair = Pair.of(request.source, request.target)
        except ValueError as error:
            raise invalid(f"`source` and `target` must both be set: {error}") from None
        # Scanning a large document can take seconds, which other jobs must not wait for.
        compute = _compute_here if request.ByteSize() < _SMALL_DOCUMENT_BYTES else _compute_in_thread
        document = await compute(partial(_read, request, pair))
        warnings = [_guess_warning(document.source)] if document.source.guessed and not request.resume_from else []

        async with self._balancer.open_job(request, pair, document.words, timeout) as stream:
            dialect = choose_dialect(stream.engine_kind, pair, pair in self._cased)
            job = Job(document.source.text, document.passages, pair.source, dialect, request.resume_from)
            while not job.is_done:
                while job.has_room(stream.window) and (batch := await compute(partial(job.take, stream.window))):
                    await stream.write(batch)
                if job.awaits_answers:
                    for answer in await stream.read():
                        job.accept(answer)
                output = job.release()
                if output.sentences or job.is_done:
                    output.warnings[:0], warnings = warnings, []
                    for response in _responses(request, document.source, output, job.done_characters):
                        await send(response)


async def _compute_here(work: Callable[[], _Result]) -> _Result:
    return work()


async def _compute_in_thread(work: Callable[[], _Result]) -> _Result:
    return await asyncio.to_thread(work)


def _read(request: parser_pb2.TranslateRequest, pair: Pair) -> _Document:
    if request.HasField("content"):
        source = decode(request.content, request.encoding, pair.source)
    else:
        source = Decoded(request.text, "utf-8")
        refuse_binary(source.text)
    return _Document(source, find_passages(source.text, request), source.text.count(" ") + source.text.count("\n") + 1)


def _guess_warning(source: Decoded) -> parser_pb2.Warning:
    return parser_pb2.Warning(
        kind=parser_pb2.WARNING_KIND_ENCODING_GUESSED,
        message=f"not UTF-8, so read as {source.encoding} and written as UTF-8; name the encoding if that is wrong",
    )


def _responses(
    request: parser_pb2.TranslateRequest, source: Decoded, output: Output, done_characters: int
) -> Iterator[parser_pb2.TranslateResponse]:
    progress = parser_pb2.Progress(done_characters=done_characters, total_characters=len(source.text))
    for start in range(0, len(output.text) or 1, MAX_PIECE_CHARACTERS):
        response = parser_pb2.TranslateResponse(job_id=request.job_id, progress=progress)
        piece = output.text[start : start + MAX_PIECE_CHARACTERS]
        if request.HasField("content"):
            response.content, response.encoding = piece.encode(source.output_encoding), source.output_encoding
        else:
            response.text = piece
        if start == 0:
            response.warnings.extend(output.warnings)
            for text, translation in output.sentences if request.include_sentences else ():
                response.sentences.add(source=text, translation=translation)
        if start + MAX_PIECE_CHARACTERS >= len(output.text):
            response.checkpoint = done_characters
        yield response
