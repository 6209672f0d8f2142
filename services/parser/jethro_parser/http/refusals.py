"""Errors as HTTP states them. Each API then puts a `Refusal` in its own shape."""

from http import HTTPStatus
from typing import NamedTuple, Self

from grpc import StatusCode

from jethro.errors import JethroError

_STATUSES = {
    StatusCode.INVALID_ARGUMENT: HTTPStatus.BAD_REQUEST,
    StatusCode.NOT_FOUND: HTTPStatus.BAD_REQUEST,  # such as a pair. A client would take 404 for a wrong URL
    StatusCode.FAILED_PRECONDITION: HTTPStatus.BAD_REQUEST,
    StatusCode.UNIMPLEMENTED: HTTPStatus.BAD_REQUEST,  # clients retry a 501
    StatusCode.UNAUTHENTICATED: HTTPStatus.FORBIDDEN,
    StatusCode.PERMISSION_DENIED: HTTPStatus.FORBIDDEN,
    StatusCode.RESOURCE_EXHAUSTED: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    StatusCode.UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    StatusCode.DEADLINE_EXCEEDED: HTTPStatus.GATEWAY_TIMEOUT,
}


class HttpError(JethroError):
    """An error with an HTTP status other than the one that its code gives."""

    def __init__(self, status: int, message: str, code: StatusCode = StatusCode.INVALID_ARGUMENT) -> None:
        super().__init__(code, message)
        self.status = status


def not_found(message: str) -> HttpError:
    return HttpError(HTTPStatus.NOT_FOUND, message, StatusCode.NOT_FOUND)


class Refusal(NamedTuple):
    status: int  # 401 for a missing token, and 403 for a wrong one
    code: StatusCode
    message: str
    retry_delay: float | None = None

    @classmethod
    def of(cls, error: JethroError) -> Self:
        if isinstance(error, HttpError):
            status = error.status
        elif error.code is StatusCode.RESOURCE_EXHAUSTED and error.retry_delay is not None:
            status = HTTPStatus.TOO_MANY_REQUESTS
        else:
            status = _STATUSES.get(error.code, HTTPStatus.INTERNAL_SERVER_ERROR)
        return cls(int(status), error.code, error.message, error.retry_delay)
