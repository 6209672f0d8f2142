"""One kept HTTP connection to an XML-RPC server.

It carries one call at a time, and is closed after anything irregular: a cancelled call, a malformed
reply, or bytes that nobody asked for. That is why a reply can never reach the wrong call.
"""

import asyncio
import ssl
from collections.abc import Callable
from typing import TypeVar, cast
from urllib.parse import SplitResult

import httptools

from jethro.moses_protocol.codec import WireError
from jethro.tls import SERVICE_NAME

MAX_REQUEST_BYTES, MAX_REPLY_BYTES = 1 << 20, 8 << 20  # in `multiplex` too

_Protocol = TypeVar("_Protocol", bound=asyncio.Protocol)


class NoReplyError(ConnectionError):
    """The server closed without a byte of reply. An idle close and a crash look the same."""


async def connect(
    make_protocol: Callable[[SplitResult], _Protocol], url: SplitResult, service_context: ssl.SSLContext | None = None
) -> _Protocol:
    secure = url.scheme == "https"
    _, protocol = await asyncio.get_running_loop().create_connection(
        lambda: make_protocol(url),
        url.hostname or "",
        url.port or (443 if secure else 80),
        ssl=(service_context or True) if secure else None,
        server_hostname=SERVICE_NAME if secure and service_context else None,
    )
    return protocol


def request_head(method: str, url: SplitResult) -> str:
    """The first lines of a request."""
    target = (url.path or "/RPC2") + (f"?{url.query}" if url.query else "")
    return f"{method} {target} HTTP/1.1\r\nHost: {url.netloc}\r\n"


class Connection(asyncio.Protocol):
    """The `on_` methods are called by httptools."""

    _transport: asyncio.Transport

    def __init__(self, url: SplitResult) -> None:
        self._head = f"{request_head('POST', url)}Content-Type: text/xml\r\n".encode()
        self._parser = httptools.HttpResponseParser(self)
        self._reply: asyncio.Future[bytes] | None = None
        self._body = bytearray()
        self._received_bytes = 0

    @property
    def is_open(self) -> bool:
        return not self._transport.is_closing()

    def close(self) -> None:
        self._transport.abort()

    async def call(self, body: bytes) -> bytes:
        if not self.is_open:
            raise NoReplyError("the connection was closed")
        self._reply = asyncio.get_running_loop().create_future()
        self._body, self._received_bytes = bytearray(), 0
        # One write: Moses stalls for 40 ms on a body that follows its headers.
        self._transport.write(b"%bContent-Length: %d\r\n\r\n%b" % (self._head, len(body), body))
        try:
            return await self._reply
        except BaseException:
            self.close()
            raise

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(
            ConnectionError("the reply was cut short")
            if self._received_bytes
            else NoReplyError("closed the connection")
        )

    def data_received(self, data: bytes) -> None:
        self._received_bytes += len(data)
        if self._received_bytes > MAX_REPLY_BYTES:
            self._fail(WireError("the reply is too large"))
            return
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail(ConnectionError("the reply is not HTTP"))

    def on_message_begin(self) -> None:
        if self._reply is None or self._reply.done():
            self.close()

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) != 200:
            hint = "; Moses serves the path /RPC2" if status == 404 else ""
            self._fail(ConnectionError(f"the reply has HTTP status {status}{hint}"))

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_result(bytes(self._body))
            if not self._parser.should_keep_alive():
                self.close()

    def _fail(self, error: Exception) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(error)
        self.close()
