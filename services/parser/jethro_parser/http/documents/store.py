"""One parser's documents in progress.

The pipeline counts a document while its job runs. From then on its own `Hold` does, until it has been forgotten and
nobody is still reading it.
"""

import asyncio
import re
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

import grpc

from jethro.errors import JethroError
from jethro.v1 import documents_pb2, parser_pb2
from jethro_parser.jobs.pipeline import Caller, Pipeline
from jethro_parser.sharing.budget import Hold, overloaded
from jethro_parser.sharing.turns import flow_of, one_step

MAX_WARNINGS = 1000
_LONGEST_FILENAME = 255
_SHARE_OF_CALLS = 8  # each document counts as a job, and must leave its caller room for others
_ID, _KEY = re.compile("[0-9A-F]{32}"), re.compile("[0-9A-F]{64}")


class Ticket(NamedTuple):
    id: str
    key: str

    @property
    def is_well_formed(self) -> bool:
        return bool(_ID.fullmatch(self.id) and _KEY.fullmatch(self.key))


class Document:
    job: asyncio.Task[None]

    def __init__(self, filename: str, hold: Hold) -> None:
        self.ticket = Ticket(secrets.token_hex(16).upper(), secrets.token_hex(32).upper())
        self.status = documents_pb2.DocumentProgress(filename=filename[-_LONGEST_FILENAME:])
        self.content = b""
        self.hold = hold
        self.users = 1  # the store, and each visit
        self.was_fetched = False
        self.expiry: asyncio.TimerHandle | None = None
        self._started = time.monotonic()
        self._warnings = 0

    def note(self, response: parser_pb2.TranslateResponse) -> None:
        self.status.source = response.source
        self.status.progress.CopyFrom(response.progress)
        self.status.warnings.extend(response.warnings[: MAX_WARNINGS - len(self.status.warnings)])
        self._warnings += len(response.warnings)

    def note_time(self) -> None:
        self.status.elapsed.FromMilliseconds(round((time.monotonic() - self._started) * 1000))

    def note_unlisted_warnings(self) -> None:
        if self._warnings > MAX_WARNINGS:
            self.status.warnings.add(message=f"{self._warnings - MAX_WARNINGS} more warnings are not listed")

    def leave(self) -> None:
        self.users -= 1
        if not self.users:
            self.content = b""
            self.hold.close()


class Store:
    def __init__(self, pipeline: Pipeline, seconds: float) -> None:
        self.seconds = seconds  # for which a document is kept after its job ends
        self._pipeline = pipeline
        self._documents: dict[str, Document] = {}
        self._by_caller: dict[str, set[Document]] = {}
        self._changed = asyncio.Event()

    def start(self, caller: Caller, request: parser_pb2.TranslateRequest, filename: str) -> Ticket:
        """It first forgets the caller's documents that have been fetched, so that a batch of files never fills it."""
        for each in [each for each in self._by_caller.get(caller.name, ()) if each.was_fetched]:
            self._forget(each)
        most, budget = max(self._pipeline.limits.max_calls // _SHARE_OF_CALLS, 1), self._pipeline.budget
        if len(self._by_caller.get(caller.name, ())) >= most:
            raise overloaded(f"this caller has {most} documents in progress (an eighth of the parser's --max-calls)")
        with budget.hold(caller.name) as trial:  # so that this request is refused, and not the job that it starts
            trial.resize(size := len(request.content))
        document = Document(filename, budget.hold(caller.name))
        document.job = asyncio.create_task(self._translate(document, caller, request, size))
        self._documents[document.ticket.id] = document
        self._by_caller.setdefault(caller.name, set()).add(document)
        return document.ticket

    async def finish(self, ticket: Ticket) -> documents_pb2.DocumentProgress:
        """Wait for a job's end, and raise its failure. Unless it has a translation then, the document is forgotten."""
        document = self._documents[ticket.id]
        try:
            await asyncio.wait([document.job])
        finally:
            if not document.status.HasField("size"):
                self._forget(document)
        if document.status.HasField("failure"):
            raise JethroError.from_failure(document.status.failure)
        return document.status

    def find(self, ticket: Ticket) -> Document | None:
        document = self._documents.get(ticket.id)
        is_opened = document and secrets.compare_digest(document.ticket.key.encode(), ticket.key.encode())
        return document if is_opened else None

    @asynccontextmanager
    async def visit(
        self, document: Document, visit: documents_pb2.VisitDocumentRequest
    ) -> AsyncIterator[tuple[documents_pb2.DocumentProgress, bytes]]:
        """Give the status, and the translation if it is asked for. That stays in the budget during the block."""
        document.users += 1
        try:
            if visit.discard:
                self._forget(document)
            elif (wait := visit.wait.ToMilliseconds()) and not document.job.done():
                await asyncio.wait([document.job], timeout=wait / 1000)
            if not document.job.done():
                document.note_time()
            is_fetched = visit.fetch and document.status.HasField("size")
            yield document.status, document.content if is_fetched else b""
            if is_fetched:
                document.was_fetched = True
                self._changed.set()
        finally:
            document.leave()

    async def wait_until_fetched(self) -> None:
        """Return when no caller is still to come for a document."""
        while not all(each.was_fetched for each in self._documents.values()):
            self._changed.clear()
            await self._changed.wait()

    def close(self) -> None:
        for document in list(self._documents.values()):
            self._forget(document)

    async def _translate(
        self, document: Document, caller: Caller, request: parser_pb2.TranslateRequest, size: int
    ) -> None:
        pieces: list[bytes] = []

        async def keep(response: parser_pb2.TranslateResponse) -> None:
            document.note(response)
            pieces.append(response.content)

        try:
            await keep(await self._pipeline.run(request, size, caller, keep, None))
            document.note_unlisted_warnings()
            document.hold.resize((size := sum(map(len, pieces))) + document.status.ByteSize())
            joining = one_step(lambda: b"".join(pieces))
            document.content = await self._pipeline.turns.run(flow_of(caller.name, size), joining)
            document.status.size = size
        except JethroError as error:
            document.status.failure.CopyFrom(error.to_failure())
        document.note_time()
        document.expiry = asyncio.get_running_loop().call_later(self.seconds, self._forget, document)

    def _forget(self, document: Document) -> None:
        if self._documents.pop(document.ticket.id, None) is None:
            return
        owned = self._by_caller[document.hold.caller]
        owned.remove(document)
        if not owned:
            del self._by_caller[document.hold.caller]
        if document.job.cancel():  # for whoever is waiting for it
            document.status.failure.CopyFrom(
                JethroError(grpc.StatusCode.CANCELLED, "the job was cancelled").to_failure()
            )
        if document.expiry:
            document.expiry.cancel()
        document.leave()
        self._changed.set()
