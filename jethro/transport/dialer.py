"""Opens a gRPC channel with TLS and a token, and gives its stub and each call's metadata."""

import re
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

import grpc

from jethro.errors import JethroError, invalid
from jethro.tls import TLS
from jethro.transport import tracing
from jethro.transport.channel import CHANNEL_OPTIONS
from jethro.transport.reloading import Reloading

Stub = TypeVar("Stub")
Channel = TypeVar("Channel")
Token = str | Callable[[], str] | None  # a function is asked at each call, for tokens that rotate

TOKEN_PATTERN = re.compile(r"[!-~]+")


class _Dialer(Generic[Channel, Stub]):
    """Opens a channel on first use, and another when the certificates rotate, since a channel cannot change them."""

    def __init__(
        self, target: str, make_stub: Callable[[Channel], Stub], tls: TLS | None = None, token: Token = None
    ) -> None:
        self._target = target
        self._make_stub = make_stub
        self._token = token
        name = [("grpc.ssl_target_name_override", tls.server_name)] if tls and tls.server_name else []
        self._options = (*CHANNEL_OPTIONS, *name)
        try:
            self._credentials = Reloading(tls.paths, tls.channel_credentials) if tls else None
        except ValueError as error:
            raise invalid(str(error)) from None
        self._lock = threading.Lock()
        self._is_closed = False
        self._current: tuple[grpc.ChannelCredentials | None, Stub] | None = None
        self._channels: list[Channel] = []  # the earlier ones may still carry calls

    @property
    def stub(self) -> Stub:
        if self._is_closed:
            raise JethroError(grpc.StatusCode.FAILED_PRECONDITION, "the client is closed; make a new one")
        credentials = self._credentials.current() if self._credentials else None
        with self._lock:
            if self._current is None or self._current[0] is not credentials:
                self._channels.append(self._open(credentials))
                self._current = credentials, self._make_stub(self._channels[-1])
            return self._current[1]

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """The headers for a call: the token, and the current trace."""
        token = ((self._token() if callable(self._token) else self._token) or "").strip()
        if token and not TOKEN_PATTERN.fullmatch(token):
            raise invalid("a token is one word of ASCII characters")
        return (*([("authorization", f"Bearer {token}")] if token else []), *tracing.headers())

    def _open(self, credentials: grpc.ChannelCredentials | None) -> Channel:
        raise NotImplementedError


class Dialer(_Dialer[grpc.Channel, Stub]):
    def _open(self, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
        if credentials:
            return grpc.secure_channel(self._target, credentials, self._options)
        return grpc.insecure_channel(self._target, self._options)

    def close(self) -> None:
        self._is_closed = True
        for channel in self._channels:
            channel.close()


class AsyncDialer(_Dialer[grpc.aio.Channel, Stub]):
    """`Dialer` for asyncio. It belongs to the event loop that first uses its stub."""

    def _open(self, credentials: grpc.ChannelCredentials | None) -> grpc.aio.Channel:
        if credentials:
            return grpc.aio.secure_channel(self._target, credentials, self._options)
        return grpc.aio.insecure_channel(self._target, self._options)

    async def close(self) -> None:
        self._is_closed = True
        for channel in self._channels:
            await channel.close(None)
