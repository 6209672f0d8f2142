"""The one exception that crosses between callers and services."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NoReturn, Self

import grpc

from jethro.v1 import common_pb2

_CODES = {code.value[0]: code for code in grpc.StatusCode}
_RETRY_DELAY_TRAILER = "jethro-retry-delay-ms"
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

    @classmethod
    def from_rpc(cls, error: grpc.RpcError, peer: str) -> Self:
        code, message = error.code(), error.details() or ""
        if code is grpc.StatusCode.UNAVAILABLE and message.startswith(_NOT_CONNECTED):
            message = f"cannot reach {peer}; check that it is running there ({message.rpartition(': ')[2]})"
        elif code is grpc.StatusCode.DEADLINE_EXCEEDED:
            message = f"{peer} did not finish in time; allow a longer timeout"
        delays = [int(value) / 1000 for key, value in error.trailing_metadata() or () if key == _RETRY_DELAY_TRAILER]  # type: ignore[misc,has-type]
        return cls(code, message, max(delays, default=None))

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
        trailers = () if self.retry_delay is None else ((_RETRY_DELAY_TRAILER, f"{self.retry_delay * 1000:.0f}"),)
        await context.abort(self.code, self.message, trailers)


def invalid(message: str) -> JethroError:
    return JethroError(grpc.StatusCode.INVALID_ARGUMENT, message)


@contextmanager
def jethro_errors(peer: str) -> Iterator[None]:
    """Turn gRPC's errors into ours."""
    try:
        yield
    except grpc.RpcError as error:
        raise JethroError.from_rpc(error, peer) from None
