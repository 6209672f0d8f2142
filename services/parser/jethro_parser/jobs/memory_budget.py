"""Bounds the documents that one parser holds at once, and with them its memory."""

import asyncio
import io
import zipfile
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import grpc

from jethro.errors import JethroError
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.formats.docx.package import ZIP_SIGNATURE

Message = TypeVar("Message")

SMALL_BYTES = 1 << 16  # such a document is never turned away; the balancer bounds their number
RETRY_DELAY_SECONDS = 2.0
READS_AT_ONCE, READ_TURN_SECONDS = 3, 2.0
_MAX_LISTED_PARTS = 5000  # listing more would hold up the event loop


class HeldBytes:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._bytes = 0
        self._by_caller: Counter[str] = Counter()
        self._turns = asyncio.Semaphore(READS_AT_ONCE)

    async def receive(self, read: Callable[[], Awaitable[Message]]) -> Message:
        """A request's size is known only once it is in memory, so few are read at once. A slow one loses its turn."""
        async with self._turns:
            reading = asyncio.ensure_future(read())
            try:
                await asyncio.wait([reading], timeout=READ_TURN_SECONDS)
            except asyncio.CancelledError:
                reading.cancel()
                raise
        return await reading

    def resize(self, caller: str, before: int, after: int) -> None:
        """A caller's documents may fill half the room. A lone one always fits, so that none waits for ever."""
        change = _counted(after) - _counted(before)
        for held, limit in ((self._bytes, self._limit), (self._by_caller[caller], self._limit // 2)):
            if change > 0 and held > _counted(before) and held + change > limit:
                message = "the parser is full of large documents (its --max-held-size); try again in a moment"
                raise JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, message, RETRY_DELAY_SECONDS)
        self._bytes += change
        self._by_caller[caller] += change
        if not self._by_caller[caller]:
            del self._by_caller[caller]

    @contextmanager
    def hold(self, caller: str, size: int) -> Iterator[None]:
        self.resize(caller, 0, size)
        try:
            yield
        finally:
            self.resize(caller, size, 0)


def size_of(request: parser_pb2.TranslateRequest, limits: Limits) -> int:
    """With what it unpacks to. An archive that is damaged or past its limit is refused later, and never unpacked."""
    content, unpacked = request.content, 0
    if content.startswith(ZIP_SIGNATURE):
        if content.count(b"PK\x01\x02") > _MAX_LISTED_PARTS:
            return request.ByteSize() + limits.max_unpacked_size
        with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
    return request.ByteSize() + (unpacked if unpacked <= limits.max_unpacked_size else 0)


def _counted(size: int) -> int:
    return size if size > SMALL_BYTES else 0
