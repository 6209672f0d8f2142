"""`JethroError`, which every failed call raises, and its conversions to and from gRPC statuses."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NoReturn, Self

import grpc

from jethro.v1 import common_pb2

_CODES = {code.value[0]: code for code in grpc.StatusCode}
_RETRY_DELAY_TRAILER = "jethro-retry-delay-ms"
_FAILURE_TRAILER = "jethro-failure"  # marks a status that Jethro set, as opposed to gRPC itself
_NOT_CONNECTED = ("failed to connect", "connections to all backends failing", "errors resolving", "DNS resolution")


class JethroError(Exception):
    """A job or a call failed. `code` says whose fault it is, and `message` what to do.

    `retry_delay` is set when the service is overloaded: the seconds to wait before trying again.
    """

    def __init__(self, code: grpc.StatusCode, message: str, retry_delay: float | None = None) -> None:
        super().__init__(code, message, retry_delay)
        self.code = code
        self.message = message
        self.retry_delay = retry_delay

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"

    @staticmethod
    def from_rpc(error: grpc.RpcError, peer: str) -> "JethroError":
        """Convert gRPC's error. A message of gRPC's own is reworded to name `peer` and say what to do."""
        code, message = error.code(), error.details() or ""
        trailers: dict[str, Any] = dict(tuple(error.trailing_metadata() or ()))  # type: ignore[arg-type]
        if _FAILURE_TRAILER in trailers:
            delay = trailers.get(_RETRY_DELAY_TRAILER)
            return JethroError(code, message, None if delay is None else int(delay) / 1000)
        if code is grpc.StatusCode.UNAVAILABLE and message.startswith(_NOT_CONNECTED):
            cause = message.partition("last error: ")[2].partition(": ")[2] or message.rpartition(": ")[2]
            return NotConnectedError(code, f"cannot reach {peer}; check that it is running there ({cause})")
        if code is grpc.StatusCode.UNAVAILABLE:
            return ConnectionLostError(code, f"lost the connection to {peer} ({message})")
        # That is all that gRPC says to a call that was still in its queue when the server began to stop.
        if code is grpc.StatusCode.CANCELLED and message == code.name:
            return ConnectionLostError(grpc.StatusCode.UNAVAILABLE, f"{peer} dropped the call, and may be stopping")
        if code is grpc.StatusCode.DEADLINE_EXCEEDED:
            message = f"{peer} did not finish in time; allow a longer timeout"
        elif "larger than max" in message:
            message = f"the document is too large; divide it (the server's --max-document-size; {message})"
        return JethroError(code, message)

    @classmethod
    def from_failure(cls, failure: common_pb2.Failure) -> Self:
        delay = failure.retry_delay.ToMilliseconds() / 1000 if failure.HasField("retry_delay") else None
        return cls(_CODES.get(failure.code, grpc.StatusCode.UNKNOWN), failure.message, delay)

    def to_failure(self) -> common_pb2.Failure:
        failure = common_pb2.Failure(code=self.code.value[0], message=self.message)
        if self.retry_delay is not None:
            failure.retry_delay.FromTimedelta(timedelta(seconds=self.retry_delay))
        return failure

    async def abort(self, context: "grpc.aio.ServicerContext[Any, Any]") -> NoReturn:
        """End a call with this error as its status."""
        delay = () if self.retry_delay is None else ((_RETRY_DELAY_TRAILER, f"{self.retry_delay * 1000:.0f}"),)
        await context.abort(self.code, self.message, ((_FAILURE_TRAILER, "1"), *delay))


class NotConnectedError(JethroError):
    """No connection could be made, so nothing was sent."""


class ConnectionLostError(JethroError):
    """The peer died, stopped or was cut off during a call."""


def invalid(message: str) -> JethroError:
    return JethroError(grpc.StatusCode.INVALID_ARGUMENT, message)


def past_limit(problem: str, setting: str) -> JethroError:
    """The error for a request over a limit, naming the limit's option. A retry cannot help, so it has no delay."""
    return JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, f"{problem} (the server's --{setting.replace('_', '-')})")


@contextmanager
def jethro_errors(peer: str) -> Iterator[None]:
    """Raise any `grpc.RpcError` of the block as a `JethroError`."""
    try:
        yield
    except grpc.RpcError as error:
        raise JethroError.from_rpc(error, peer) from None
