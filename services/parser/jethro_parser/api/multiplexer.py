"""Many jobs on one TranslateStream call."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field

import grpc

from jethro.errors import JethroError, invalid, past_limit
from jethro.v1 import parser_pb2
from jethro_parser.jobs.pipeline import Send

Step = parser_pb2.TranslateStreamRequest
Event = parser_pb2.TranslateStreamResponse
RunJob = Callable[[parser_pb2.TranslateRequest, Send], Awaitable[None]]

MAX_OPEN_JOBS = 2000
UPLOAD_IDLE_SECONDS = 60.0
_USUAL_OPTIONS_BYTES = 8 << 10


@dataclass
class _Upload:
    request: parser_pb2.TranslateRequest | None  # None once it has failed: its remaining chunks are dropped
    chunks: bytearray = field(default_factory=bytearray)
    size: int = 0  # with its glossary and other options
    last_step: float = field(default_factory=time.monotonic)


class Multiplexer:
    """Gathers each job's chunks, runs it, and writes the events of all jobs to one stream.

    Invariant: a job id is in `_uploads` or `_running` until its one final event is queued.
    """

    def __init__(self, run_job: RunJob, max_document_size: int, resize_held: Callable[[int, int], None]) -> None:
        self._max_document_size = max_document_size
        self._resize_held = resize_held
        self._run_job = run_job
        self._uploads: dict[str, _Upload] = {}
        self._uploaded_bytes = 0
        self._running: dict[str, asyncio.Task[None]] = {}
        # gRPC allows one write at a time. The bound makes a slow reader slow its own jobs.
        self._events: asyncio.Queue[Event | None] = asyncio.Queue(maxsize=16)

    async def serve(self, steps: AsyncIterator[Step], write: Callable[[Event], Awaitable[None]]) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._read(steps))
                expiring = tasks.create_task(self._expire_uploads())
                while event := await self._events.get():
                    await write(event)
                expiring.cancel()
        finally:
            self._resize_uploads(0)

    async def _read(self, steps: AsyncIterator[Step]) -> None:
        async with asyncio.TaskGroup() as jobs:
            async for step in steps:
                try:
                    if request := self._advance(step):
                        self._running[step.job_id] = jobs.create_task(self._run(request))
                except JethroError as error:
                    await self._fail(step.job_id, error, expect_more=step.more)
            while job_id := next((job_id for job_id, upload in self._uploads.items() if upload.request), None):
                await self._fail(job_id, invalid("the stream ended before the document's last chunk"))
        await self._events.put(None)

    async def _expire_uploads(self) -> None:
        """Fail the uploads that have gone quiet, or they would hold memory for as long as the stream lives."""
        error = JethroError(grpc.StatusCode.DEADLINE_EXCEEDED, f"no chunk came for {UPLOAD_IDLE_SECONDS:g} s")
        while True:
            await asyncio.sleep(UPLOAD_IDLE_SECONDS / 4)
            for job_id in list(self._uploads):
                upload = self._uploads.get(job_id)  # the stream moves on while a failure is queued
                if upload and upload.request and time.monotonic() - upload.last_step > UPLOAD_IDLE_SECONDS:
                    await self._fail(job_id, error, expect_more=True)

    def _advance(self, step: Step) -> parser_pb2.TranslateRequest | None:
        """Apply one step, and return the job's request if that completes its document."""
        job_id, upload = step.job_id, self._uploads.get(step.job_id)
        is_open = job_id in self._running or bool(upload and upload.request)
        match step.WhichOneof("step"):
            case "start" if not job_id:
                raise invalid("every step needs a `job_id`")
            case "start" if is_open:
                raise JethroError(grpc.StatusCode.ALREADY_EXISTS, "this job id was started twice")
            case "start" if len(self._uploads) + len(self._running) >= MAX_OPEN_JOBS:
                message = f"a stream holds up to {MAX_OPEN_JOBS} jobs; wait for some to end"
                raise JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, message)
            case "start":
                step.start.job_id = job_id
                upload = self._uploads[job_id] = _Upload(step.start)
                first = step.start.content or step.start.text.encode()
                self._append(upload, first, step.start.ByteSize() - len(first))
            case "chunk" if upload:
                self._append(upload, step.chunk if upload.request else b"")
            case "cancel" if is_open:
                raise JethroError(grpc.StatusCode.CANCELLED, "the caller cancelled the job")
            case "cancel":
                self._discard_upload(job_id)
                return None
            case _:
                raise invalid("a job begins with `start`, and takes `chunk` only after a step with `more`")
        if step.more:
            return None
        self._discard_upload(job_id)
        if upload.request is None:
            return None
        if upload.request.HasField("text"):
            try:
                upload.request.text = upload.chunks.decode()
            except UnicodeDecodeError as error:
                raise invalid(f"the chunks of a `text` job are not UTF-8 at byte {error.start}") from None
        else:
            upload.request.content = bytes(upload.chunks)
        return upload.request

    def _append(self, upload: _Upload, chunk: bytes, options_size: int = 0) -> None:
        if len(upload.chunks) + len(chunk) > self._max_document_size:
            raise past_limit(
                f"the document is larger than {self._max_document_size} bytes; divide it", "max_document_size"
            )
        size = self._uploaded_bytes + len(chunk) + options_size
        if size > 2 * self._max_document_size + MAX_OPEN_JOBS * _USUAL_OPTIONS_BYTES:
            raise past_limit(
                "a stream may hold two documents' worth of unfinished ones; finish some", "max_document_size"
            )
        self._resize_uploads(size)
        upload.size += len(chunk) + options_size
        upload.chunks += chunk
        upload.last_step = time.monotonic()

    def _resize_uploads(self, size: int) -> None:
        self._resize_held(self._uploaded_bytes, size)
        self._uploaded_bytes = size

    def _discard_upload(self, job_id: str) -> None:
        if upload := self._uploads.pop(job_id, None):
            self._resize_uploads(self._uploaded_bytes - upload.size)

    async def _run(self, request: parser_pb2.TranslateRequest) -> None:
        job_id = request.job_id
        try:
            await self._run_job(request, lambda response: self._events.put(Event(job_id=job_id, response=response)))
            final = Event(job_id=job_id, done=True)
        except JethroError as error:
            final = Event(job_id=job_id, failure=error.to_failure())
        del self._running[job_id]
        await self._events.put(final)

    async def _fail(self, job_id: str, error: JethroError, expect_more: bool = False) -> None:
        self._discard_upload(job_id)
        if task := self._running.pop(job_id, None):
            task.cancel()
        if expect_more and len(self._uploads) < 2 * MAX_OPEN_JOBS:
            self._uploads[job_id] = _Upload(None)
        await self._events.put(Event(job_id=job_id, failure=error.to_failure()))
