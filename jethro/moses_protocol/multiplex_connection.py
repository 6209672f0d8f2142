"""The caller's end of a `multiplex` connection."""

import asyncio
from collections.abc import Iterable
from itertools import count
from typing import Any, cast
from urllib.parse import SplitResult

import msgspec

from jethro.moses_protocol import multiplex
from jethro.moses_protocol.codec import Fault
from jethro.moses_protocol.connection import MAX_REPLY_BYTES, MAX_REQUEST_BYTES, NoReplyError, request_head
from jethro.moses_protocol.multiplex import Call, Cancel, Failure, Peer, Result, Stopping

_DECODER = msgspec.msgpack.Decoder(Result | Failure | Stopping)
_MAX_HEAD_BYTES = 1 << 14


class MultiplexConnection(Peer[Result | Failure | Stopping]):
    """It asks for the upgrade as it connects, and takes calls once `upgraded` has come true."""

    max_sent_bytes, max_received_bytes = MAX_REQUEST_BYTES, MAX_REPLY_BYTES

    def __init__(self, url: SplitResult) -> None:
        super().__init__(_DECODER)
        self.upgraded: asyncio.Future[bool] = self._loop.create_future()
        self._url = url
        self._head: bytes | None = b""  # of the reply to the upgrade, until it is whole
        self._ids = count()
        self._results: dict[int, asyncio.Future[Any]] = {}
        self._is_draining = False
        self._last_heard = self._loop.time()

    @property
    def takes_calls(self) -> bool:
        """A silent connection takes none: the network may have dropped it, or the server may soon close it as idle."""
        is_fresh = self._loop.time() - self._last_heard < multiplex.IDLE_SECONDS / 2
        return is_fresh and not (self._is_draining or self.transport.is_closing())

    async def call_each(self, method: str, arguments: Iterable[Any]) -> list[Any]:
        """Call `method` once for each argument, and return each result or `Fault`."""
        own: dict[int, asyncio.Future[Any]] = {}
        try:
            for argument in arguments:
                self.send(Call(number := next(self._ids), method, (argument,)))
                own[number] = self._results[number] = self._loop.create_future()
            results = [await result for result in own.values()]
        except BaseException:
            for number in own:
                if self._results.pop(number, None):
                    self.send(Cancel(number))
            self._close_if_drained()
            raise
        if any(isinstance(result, NoReplyError) for result in results):
            raise NoReplyError("died during a call")
        return results

    def drain(self) -> None:
        """Take no more calls, and close after the last result."""
        self._is_draining = True
        self._close_if_drained()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.write(f"{request_head('GET', self._url)}{multiplex.UPGRADE_HEADERS}".encode())

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.upgraded.done():
            self.upgraded.set_result(False)
        for number in list(self._results):
            self._settle(number, NoReplyError())

    def data_received(self, data: bytes) -> None:
        if self._head is not None:
            head, is_whole, data = (self._head + data).partition(b"\r\n\r\n")
            self._head = None if is_whole else head
            if len(head) > _MAX_HEAD_BYTES or (is_whole and not head.startswith(b"HTTP/1.1 101 ")):
                self.transport.abort()
                return
            if is_whole and not self.upgraded.done():
                self.upgraded.set_result(True)
        super().data_received(data)

    def message_received(self, message: Result | Failure | Stopping) -> None:
        self._last_heard = self._loop.time()
        if isinstance(message, Stopping):
            self._is_draining = True
        else:
            self._settle(
                message.id, message.value if isinstance(message, Result) else Fault(message.code, message.text)
            )
        self._close_if_drained()

    def _settle(self, number: int, result: Any) -> None:
        if (future := self._results.pop(number, None)) and not future.done():
            future.set_result(result)

    def _close_if_drained(self) -> None:
        if self._is_draining and not self._results:
            self.transport.abort()
