"""An XML-RPC server with kept connections, one call at a time on each.

aiohttp is not used, because on one machine it took 0.25 s to import, which every one-line translation would wait
for, and 430 µs of CPU for an echoed call where this takes 165 (the best of two runs of 2,000 calls).
"""

import asyncio
import ssl
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from typing import cast

import httptools

from jethro.moses_protocol.dispatch import Method as Method
from jethro.moses_protocol.dispatch import answer
from jethro.moses_protocol.multiplex import PROTOCOL
from jethro.moses_protocol.multiplex_server import MultiplexServer
from jethro.transport.address import Address

PATH = "/RPC2"
MAX_REQUEST_BYTES = 1 << 20
IDLE_SECONDS = 120.0  # a caller that has vanished must not keep its socket


@dataclass
class Head:
    """What is known of a call before its body."""

    host: str
    certificate_name: str
    path: str = ""
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case


class RefusalError(Exception):
    def __init__(self, status: HTTPStatus, message: str = "") -> None:
        super().__init__(message)
        self.status = status


Route = Callable[[Head], Mapping[str, Method]]  # or raises `RefusalError`


class Server:
    """Each method gets the call's arguments as one tuple, and returns a result or raises `Fault`.

    A call whose caller hangs up is cancelled.
    """

    def __init__(self, methods: Mapping[str, Method] | Route) -> None:
        self.route: Route = partial(_at_path, methods) if isinstance(methods, Mapping) else methods
        # A server with routes has callers to keep within limits, so it takes one call at a time on a connection.
        self.multiplex = MultiplexServer(methods) if isinstance(methods, Mapping) else None
        self._listener: asyncio.Server | None = None
        self.callers: set[_Caller] = set()

    async def start(self, address: Address, tls: ssl.SSLContext | None = None) -> Address:
        """Return the bound address, which differs where the port was 0."""
        loop = asyncio.get_running_loop()
        self._listener = await loop.create_server(lambda: _Caller(self), *address, backlog=1024, ssl=tls)
        return Address(address.host, self._listener.sockets[0].getsockname()[1])

    async def stop(self, grace_seconds: float) -> None:
        """Refuse new calls, and give the running ones time to finish."""
        if self._listener:
            self._listener.close()
        running = self.multiplex.begin_stopping() if self.multiplex else []
        running += [call for caller in list(self.callers) if (call := caller.close_when_idle())]
        if running:
            await asyncio.wait(running, timeout=grace_seconds)
        for caller in list(self.callers):
            caller.transport.close()
        if self.multiplex:
            self.multiplex.close()


def _at_path(methods: Mapping[str, Method], head: Head) -> Mapping[str, Method]:
    if head.path != PATH:
        raise RefusalError(HTTPStatus.NOT_FOUND)
    return methods


@dataclass
class _Request:
    head: Head
    body: bytearray = field(default_factory=bytearray)
    received_bytes: int = 0


class _Caller(asyncio.Protocol):
    """One connection. The `on_` methods are called by httptools."""

    transport: asyncio.Transport
    _request: _Request
    _idle_timer: asyncio.TimerHandle

    def __init__(self, server: Server) -> None:
        self._server = server
        self._parser = httptools.HttpRequestParser(self)
        self._call: asyncio.Task[None] | None = None
        self._keep_alive = True
        self._idle_since = time.monotonic()

    def close_when_idle(self) -> asyncio.Task[None] | None:
        """Return the running call, if there is one to wait for."""
        self._keep_alive = False
        if not self._call:
            self.transport.close()
        return self._call

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._server.callers.add(self)
        subject = (transport.get_extra_info("peercert") or {}).get("subject", ())
        name = next((value for part in subject for key, value in part if key == "commonName"), "")
        self._request = _Request(Head((transport.get_extra_info("peername") or [""])[0], name))
        self._close_if_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.callers.discard(self)
        self._idle_timer.cancel()
        if self._call:
            self._call.cancel()

    def data_received(self, data: bytes) -> None:
        self._request.received_bytes += len(data)
        if self._request.received_bytes > MAX_REQUEST_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            return
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            if self.transport.get_protocol() is self:  # or the upgrade was accepted
                self._refuse(HTTPStatus.BAD_REQUEST)

    def on_url(self, url: bytes) -> None:
        self._request.head.path += url.decode("latin-1")

    def on_header(self, name: bytes, value: bytes) -> None:
        self._request.head.headers[name.decode("latin-1").lower()] = value.decode("latin-1")

    def on_headers_complete(self) -> None:
        if self._request.head.headers.get("expect", "").lower() == "100-continue" and not self._call:
            self.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def on_body(self, body: bytes) -> None:
        self._request.body += body

    def on_message_complete(self) -> None:
        head, body = self._request.head, bytes(self._request.body)
        self._request = _Request(Head(head.host, head.certificate_name))
        if self._call:  # like Moses, answer only the first of pipelined requests
            self._keep_alive = False
            return
        try:
            methods = self._server.route(head)
            if self._server.multiplex and head.headers.get("upgrade") == PROTOCOL:
                self.connection_lost(None)
                self._server.multiplex.adopt(self.transport)
                return
            if self._parser.get_method() != b"POST":
                raise RefusalError(HTTPStatus.METHOD_NOT_ALLOWED)
        except RefusalError as refusal:
            self._refuse(refusal.status, str(refusal))
        else:
            self._keep_alive = self._parser.should_keep_alive()
            self._call = asyncio.create_task(self._answer(methods, body))

    async def _answer(self, methods: Mapping[str, Method], body: bytes) -> None:
        reply = await answer(methods, body)
        self._call, self._idle_since = None, time.monotonic()
        self._send(HTTPStatus.OK, reply, "Content-Type: text/xml; charset=utf-8")

    def _close_if_idle(self) -> None:
        if not self._call and time.monotonic() - self._idle_since >= IDLE_SECONDS:
            self.transport.abort()
        self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS / 2, self._close_if_idle)

    def _refuse(self, status: HTTPStatus, message: str = "") -> None:
        self._keep_alive = False
        challenge = ['WWW-Authenticate: Basic realm="jethro"'] if status is HTTPStatus.UNAUTHORIZED else []
        self._send(status, message.encode(), "Content-Type: text/plain; charset=utf-8", *challenge)

    def _send(self, status: HTTPStatus, body: bytes, *headers: str) -> None:
        if self.transport.is_closing():
            return
        lines = (
            f"HTTP/1.1 {status.value} {status.phrase}",
            *headers,
            f"Content-Length: {len(body)}",
            f"Connection: {'keep-alive' if self._keep_alive else 'close'}",
        )
        self.transport.write("\r\n".join([*lines, "", ""]).encode() + body)
        if not self._keep_alive:
            self.transport.close()
