"""Many calls at once on one connection, which a balancer and the built-in engine use in place of XML-RPC.

The connection starts as an HTTP request to upgrade to `PROTOCOL`. A server or a proxy that refuses it is called by
XML-RPC instead. The methods, arguments and results are the same either way.

Each message is four bytes of length, big-endian, and a MessagePack array whose first item names its kind. A call is
answered as soon as it ends, so a slow sentence holds up no other. The messages of one pass of the event loop go out in
one write.
"""

import asyncio
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import msgspec

PROTOCOL = "jethro-calls/1"
UPGRADE_HEADERS = f"Connection: Upgrade\r\nUpgrade: {PROTOCOL}\r\n\r\n"
IDLE_SECONDS = 120.0  # the server closes a connection that has had no call for this long

_LENGTH_BYTES = 4
_encode = msgspec.msgpack.Encoder().encode

Incoming = TypeVar("Incoming")


class Message(msgspec.Struct, array_like=True, tag=str.lower):
    pass


class Call(Message):
    id: int
    method: str
    arguments: tuple[Any, ...]


class Cancel(Message):
    """The caller no longer wants a call's result."""

    id: int


class Result(Message):
    id: int
    value: Any


class Failure(Message):
    """An XML-RPC fault."""

    id: int
    code: int
    text: str


class Stopping(Message):
    """The server is shutting down. It answers what it has been sent, and the caller then closes the connection."""


class Peer(asyncio.Protocol, ABC, Generic[Incoming]):
    """One end of the connection. It closes on any message that it cannot read."""

    transport: asyncio.Transport
    max_sent_bytes: int  # of one message
    max_received_bytes: int

    def __init__(self, decoder: "msgspec.msgpack.Decoder[Incoming]") -> None:
        self._decode = decoder.decode
        self._loop = asyncio.get_running_loop()
        self._received = bytearray()
        self._unsent: list[bytes] = []
        self._is_flush_due = False
        self._linger_timer: asyncio.TimerHandle | None = None

    @abstractmethod
    def message_received(self, message: Incoming) -> None: ...

    def send(self, message: Message, linger_seconds: float = 0) -> None:
        """Write a message, within `linger_seconds`. Raise `ValueError` if it is too large or cannot be encoded."""
        body = _encode(message)
        if len(body) > self.max_sent_bytes:
            raise ValueError("the message is too large")
        if not linger_seconds and not self._is_flush_due:
            self._is_flush_due = True
            self._loop.call_soon(self._flush)
        elif not self._unsent:
            self._linger_timer = self._loop.call_later(linger_seconds, self._flush)
        self._unsent.append(len(body).to_bytes(_LENGTH_BYTES) + body)

    def _flush(self) -> None:
        if self._linger_timer:
            self._linger_timer.cancel()
        self._is_flush_due, self._linger_timer = False, None
        if self._unsent and not self.transport.is_closing():
            self.transport.write(b"".join(self._unsent))
        self._unsent.clear()

    def data_received(self, data: bytes) -> None:
        received, start = self._received, 0
        received += data
        while (body := start + _LENGTH_BYTES) <= len(received):
            length = int.from_bytes(received[start:body])
            if length > self.max_received_bytes:
                return self.transport.abort()
            if body + length > len(received):
                break
            start = body + length
            try:
                message = self._decode(received[body:start])
            except (msgspec.DecodeError, ValueError, RecursionError):
                return self.transport.abort()
            self.message_received(message)
        del received[:start]
        return None
