"""Bounds the documents that one parser holds at once, and with them its memory."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import grpc

from jethro.errors import JethroError
from jethro.formats import ZIP_SIGNATURE
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.formats.archive import unpacked_size

Message = TypeVar("Message")

SMALL_BYTES = 1 << 16  # such a document is never refused; the balancer bounds their number
RETRY_DELAY_SECONDS = 2.0
READS_AT_ONCE, READ_TURN_SECONDS = 3, 2.0


class MemoryBudget:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._bytes = 0
        self._by_caller: Counter[str] = Counter()
        self._turns = asyncio.Semaphore(READS_AT_ONCE)

    async def receive(self, read: Callable[[], Awaitable[Message]]) -> Message:
        """Read a request, a few at a time, since its size is known only once it is in memory.

        A request that is slow to arrive is still read, but no longer counts against the few.
        """
        async with self._turns:
            reading = asyncio.ensure_future(read())
            try:
                await asyncio.wait([reading], timeout=READ_TURN_SECONDS)
            except asyncio.CancelledError:
                reading.cancel()
                raise
        return await reading

    def resize(self, caller: str, before: int, after: int) -> None:
        """Count a document that has grown or shrunk, or refuse its growth with a retry delay.

        One caller's documents may fill half the budget. A lone document always fits, so that none waits for ever.
        """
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
    """The bytes that a job holds: its request, and what that unpacks to."""
    content = request.content
    unpacked = unpacked_size(content, limits.max_unpacked_size) if content.startswith(ZIP_SIGNATURE) else 0
    return request.ByteSize() + unpacked


def _counted(size: int) -> int:
    return size if size > SMALL_BYTES else 0
