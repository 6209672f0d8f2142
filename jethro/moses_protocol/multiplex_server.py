"""The server's end of `multiplex` connections."""

import asyncio
from collections.abc import Mapping

import msgspec

from jethro.moses_protocol import multiplex
from jethro.moses_protocol.codec import INTERNAL_ERROR, Fault
from jethro.moses_protocol.connection import MAX_REPLY_BYTES, MAX_REQUEST_BYTES
from jethro.moses_protocol.dispatch import Method, call_method
from jethro.moses_protocol.multiplex import Call, Cancel, Failure, Peer, Result, Stopping

# Waking the caller for each result costs as much as a tenth of a tiny model's sentence. So results wait for each other:
# until there is one for every so many calls in progress, for a share of the call's own time, and for a moment at most.
CALLS_A_RESULT, LINGER_SHARE, MAX_LINGER_SECONDS = 7, 0.1, 0.02

_DECODER = msgspec.msgpack.Decoder(Call | Cancel)


class MultiplexServer:
    def __init__(self, methods: Mapping[str, Method]) -> None:
        self._methods = methods
        self._callers: set[_Caller] = set()

    def adopt(self, transport: asyncio.Transport) -> None:
        """Accept a request to upgrade, and take its connection over from the HTTP server."""
        caller = _Caller(self._methods, transport)
        self._callers.add(caller)
        caller.closed.add_done_callback(lambda _: self._callers.discard(caller))
        transport.set_protocol(caller)
        transport.write(f"HTTP/1.1 101 Switching Protocols\r\n{multiplex.UPGRADE_HEADERS}".encode())

    def begin_stopping(self) -> list[asyncio.Future[None]]:
        """Ask the callers to leave. Return a future for each, which ends when it has."""
        for caller in self._callers:
            caller.send(Stopping())
        return [caller.closed for caller in self._callers]

    def close(self) -> None:
        for caller in list(self._callers):
            caller.transport.abort()


class _Caller(Peer[Call | Cancel]):
    """One connection. Its calls are cancelled when it closes."""

    max_sent_bytes, max_received_bytes = MAX_REPLY_BYTES, MAX_REQUEST_BYTES

    def __init__(self, methods: Mapping[str, Method], transport: asyncio.Transport) -> None:
        super().__init__(_DECODER)
        self.transport = transport
        self.closed: asyncio.Future[None] = self._loop.create_future()
        self._methods = methods
        self._calls: dict[int, asyncio.Task[None]] = {}
        self._was_used = True
        self._close_if_idle()

    def message_received(self, message: Call | Cancel) -> None:
        if earlier := self._calls.pop(message.id, None):
            earlier.cancel()
        if isinstance(message, Call):
            self._calls[message.id] = self._loop.create_task(self._answer(message))

    def pause_writing(self) -> None:
        self.transport.pause_reading()  # a caller that reads no results can start no more calls

    def resume_writing(self) -> None:
        self.transport.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self._idle_timer.cancel()
        for call in self._calls.values():
            call.cancel()
        self.closed.set_result(None)

    async def _answer(self, call: Call) -> None:
        started = self._loop.time()
        result = await call_method(self._methods, call.method, call.arguments)
        self._calls.pop(call.id, None)
        self._was_used = True
        may_linger = CALLS_A_RESULT * (len(self._unsent) + 1) < len(self._calls)
        linger_seconds = min(LINGER_SHARE * (self._loop.time() - started), MAX_LINGER_SECONDS) if may_linger else 0
        try:
            if isinstance(result, Fault):
                self.send(Failure(call.id, result.faultCode, result.faultString))
            else:
                self.send(Result(call.id, result), linger_seconds)
        except (TypeError, ValueError) as error:
            self.send(Failure(call.id, INTERNAL_ERROR, f"the result cannot be sent ({type(error).__name__})"))

    def _close_if_idle(self) -> None:
        if not (self._calls or self._was_used):
            self.transport.abort()
        self._was_used = False
        self._idle_timer = self._loop.call_later(multiplex.IDLE_SECONDS, self._close_if_idle)
