"""Bounds the documents that one parser holds at once, and with them its memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from jethro.errors import JethroError

SMALL_BYTES = 1 << 16  # such a document is never turned away; the balancer bounds their number
RETRY_DELAY_SECONDS = 2.0


class HeldBytes:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._bytes = 0

    def resize(self, before: int, after: int) -> None:
        """Account for one document. A lone one always has room, so that none can wait for ever."""
        others, own = self._bytes - _counted(before), _counted(after)
        if after > before and own and others and others + own > self._limit:
            message = "the parser is full of large documents (its --max-held-size); try again in a moment"
            raise JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, message, RETRY_DELAY_SECONDS)
        self._bytes = others + own

    @contextmanager
    def hold(self, size: int) -> Iterator[None]:
        self.resize(0, size)
        try:
            yield
        finally:
            self.resize(size, 0)


def _counted(size: int) -> int:
    return size if size > SMALL_BYTES else 0
