"""An XML-RPC server with kept connections, one call at a time on each."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, cast

import httptools
import structlog

from jethro.address import Address
from jethro.wire import codec

Method = Callable[[tuple[Any, ...]], Awaitable[Any]]

PATH = b"/RPC2"
MAX_REQUEST_BYTES = 1 << 20

log = structlog.get_logger()


class Server:
    """Each method gets the call's arguments as one tuple, and returns a result or raises `Fault`.

    A call whose caller hangs up is cancelled.
    """

    def __init__(self, methods: Mapping[str, Method]) -> None:
        self._methods = {**methods, "system.listMethods": self._list_methods, "system.multicall": self._multicall}
        self._listener: asyncio.Server | None = None
        self.callers: set[_Caller] = set()

    async def start(self, address: Address) -> Address:
        """Return the bound address, which differs where the port was 0."""
        loop = asyncio.get_running_loop()
        self._listener = await loop.create_server(lambda: _Caller(self), *address, backlog=1024)
        return Address(address.host, self._listener.sockets[0].getsockname()[1])

    async def stop(self, grace_seconds: float) -> None:
        """Refuse new calls, and give the running ones time to finish."""
        if self._listener:
            self._listener.close()
        if running := [call for caller in list(self.callers) if (call := caller.close_when_idle())]:
            await asyncio.wait(running, timeout=grace_seconds)
        for caller in list(self.callers):
            caller.transport.close()

    async def answer(self, body: bytes) -> bytes:
        try:
            name, arguments = codec.decode_call(body)
        except (codec.WireError, codec.Fault):
            return codec.encode_reply(codec.Fault(codec.BAD_XML, "the body is not an XML-RPC call"))
        return codec.encode_reply(await self._call(name, arguments))

    async def _call(self, name: str, arguments: tuple[Any, ...]) -> Any:
        """Return the result or the `Fault`."""
        if name not in self._methods:
            return codec.Fault(codec.UNKNOWN_METHOD, f"Method {name!r} not defined")
        try:
            return await self._methods[name](arguments)
        except codec.Fault as fault:
            return fault
        except Exception as error:
            log.exception("call failed")
            return codec.Fault(codec.INTERNAL_ERROR, f"internal error ({type(error).__name__})")

    async def _multicall(self, arguments: tuple[Any, ...]) -> list[Any]:
        calls = codec.unpack_calls(arguments)
        return codec.pack_results(await asyncio.gather(*(self._call(*call) for call in calls)))

    async def _list_methods(self, _: tuple[Any, ...]) -> list[str]:
        return sorted(self._methods)


@dataclass
class _Request:
    path: bytes = b""
    body: bytearray = field(default_factory=bytearray)
    received_bytes: int = 0


class _Caller(asyncio.Protocol):
    """One connection. The `on_` methods are called by httptools."""

    transport: asyncio.Transport

    def __init__(self, server: Server) -> None:
        self._server = server
        self._parser = httptools.HttpRequestParser(self)
        self._request = _Request()
        self._call: asyncio.Task[None] | None = None
        self._keep_alive = True

    def close_when_idle(self) -> asyncio.Task[None] | None:
        """Return the running call, if there is one to wait for."""
        self._keep_alive = False
        if not self._call:
            self.transport.close()
        return self._call

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._server.callers.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.callers.discard(self)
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
            self._refuse(HTTPStatus.BAD_REQUEST)

    def on_url(self, url: bytes) -> None:
        self._request.path += url

    def on_body(self, body: bytes) -> None:
        self._request.body += body

    def on_message_complete(self) -> None:
        request, self._request = self._request, _Request()
        if self._call:  # like Moses, answer only the first of pipelined requests
            self._keep_alive = False
        elif request.path != PATH:
            self._refuse(HTTPStatus.NOT_FOUND)
        elif self._parser.get_method() != b"POST":
            self._refuse(HTTPStatus.METHOD_NOT_ALLOWED)
        else:
            self._keep_alive = self._parser.should_keep_alive()
            self._call = asyncio.create_task(self._answer(bytes(request.body)))

    async def _answer(self, body: bytes) -> None:
        reply = await self._server.answer(body)
        self._call = None
        self._send(HTTPStatus.OK, reply)

    def _refuse(self, status: HTTPStatus) -> None:
        self._keep_alive = False
        self._send(status, b"")

    def _send(self, status: HTTPStatus, body: bytes) -> None:
        if self.transport.is_closing():
            return
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\n"
            f"Content-Type: text/xml; charset=utf-8\r\nContent-Length: {len(body)}\r\n"
            f"Connection: {'keep-alive' if self._keep_alive else 'close'}\r\n\r\n"
        )
        self.transport.write(head.encode() + body)
        if not self._keep_alive:
            self.transport.close()
