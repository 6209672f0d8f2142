"""Kept connections to one engine. The scheduler bounds their number, since it bounds the calls."""

import asyncio
import os
import ssl
import time
from collections.abc import Callable
from urllib.parse import urlsplit

from jethro.moses_protocol.connection import Connection, NoReplyError

SslContexts = Callable[[], ssl.SSLContext]

CONNECT_SECONDS = 3.0
CROSSING_SECONDS = 1.0  # a close this soon after a request may be an idle close that was already on its way
MAX_IDLE_SECONDS = 12.0  # Moses closes an idle connection at 15 by default


class UnreachableError(ConnectionError):
    """No connection could be made, so nothing was sent."""


class Pool:
    def __init__(self, url: str, ssl_contexts: SslContexts | None = None) -> None:
        """With `ssl_contexts`, an https engine must show the certificate of one of Jethro's services."""
        self.url = url
        self._ssl_contexts = ssl_contexts
        self._is_closed = False
        self._url = urlsplit(url)
        self._idle: list[tuple[Connection, float]] = []  # the one used last is at the end

    async def call(self, body: bytes) -> bytes:
        kept = self._take_idle()
        if kept is None:
            return await self._call_on(await self._connect(), body)
        sent = time.monotonic()
        try:
            return await self._call_on(kept, body)
        except NoReplyError:
            if time.monotonic() - sent > CROSSING_SECONDS:
                raise
        # That was an idle close or a crash. A new connection tells which, since a dead engine refuses it.
        try:
            fresh = await self._connect()
        except UnreachableError:
            raise NoReplyError("died during a call") from None
        return await self._call_on(fresh, body)

    def close(self) -> None:
        """Close the idle connections now, and each busy one when its call ends."""
        self._is_closed = True
        self.close_idle()

    def close_idle(self) -> None:
        while self._idle:
            self._idle.pop()[0].close()

    def _take_idle(self) -> Connection | None:
        while self._idle:
            connection, since = self._idle.pop()
            if connection.is_open and time.monotonic() - since < MAX_IDLE_SECONDS:
                return connection
            connection.close()
        return None

    async def _connect(self) -> Connection:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                return await Connection.open(self._url, self._ssl_contexts() if self._ssl_contexts else None)
        except OSError as error:
            reason = os.strerror(error.errno) if isinstance(error, ConnectionError) and error.errno else str(error)
            raise UnreachableError(f"cannot connect: {reason or 'timed out'}") from None

    async def _call_on(self, connection: Connection, body: bytes) -> bytes:
        reply = await connection.call(body)
        if self._is_closed:
            connection.close()
        elif connection.is_open:
            self._idle.append((connection, time.monotonic()))
        return reply
