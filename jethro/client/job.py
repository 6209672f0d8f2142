"""What both clients know of a job, without I/O: its request, its deadline, and whether to try again."""

import math
import random
import time
from typing import Any, TypedDict

import grpc

from jethro.channel import MAX_DOCUMENT_BYTES
from jethro.client.results import Piece
from jethro.errors import JethroError, invalid
from jethro.v1 import common_pb2, parser_pb2


def _names(enum: Any, prefix: str) -> dict[str, int]:
    return {name.removeprefix(prefix).lower(): number for name, number in enum.items() if number}


CHOICES = {
    "format": _names(parser_pb2.Format, "FORMAT_"),
    "line_breaks": {"auto": 0} | _names(parser_pb2.LineBreaks, "LINE_BREAKS_"),
    "priority": _names(common_pb2.Priority, "PRIORITY_"),
    "effort": _names(common_pb2.Effort, "EFFORT_"),
}


class JobOptions(TypedDict, total=False):
    """All but `timeout` are the fields of `TranslateRequest`, with enum values in lower case."""

    format: str | None
    encoding: str | None
    line_breaks: str | None
    priority: str | None
    effort: str | None
    caller: str | None
    job_id: str | None
    include_sentences: bool
    timeout: float | None  # seconds for the whole job, retries included


class ClientJob:
    def __init__(self, document: str | bytes, source: str, target: str, options: JobOptions, retry_seconds: float):
        if unknown := options.keys() - JobOptions.__annotations__:
            raise TypeError(f"unknown option {min(unknown)!r}")
        fields: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        timeout = fields.pop("timeout", math.inf)
        for name in fields.keys() & CHOICES:
            if fields[name] not in CHOICES[name]:
                raise invalid(f"{name} must be one of {', '.join(CHOICES[name])}, not {fields[name]!r}")
            fields[name] = CHOICES[name][fields[name]]
        fields["text" if isinstance(document, str) else "content"] = document
        try:
            self.request = parser_pb2.TranslateRequest(source=source, target=target, **fields)
        except UnicodeEncodeError:
            raise invalid("the text holds a lone surrogate; pass the original bytes instead") from None
        if len(document) > MAX_DOCUMENT_BYTES:
            message = f"the document is larger than {MAX_DOCUMENT_BYTES >> 20} MiB; divide it"
            raise JethroError(grpc.StatusCode.RESOURCE_EXHAUSTED, message)

        now = time.monotonic()
        self._deadline = now + timeout
        self._retry_until = now + min(retry_seconds, timeout)
        self._has_output = False

    @property
    def timeout(self) -> float | None:
        return None if self._deadline == math.inf else self._deadline - time.monotonic()

    def receive(self, response: parser_pb2.TranslateResponse) -> Piece:
        self._has_output = True
        return Piece.from_response(response)

    def delay_after(self, error: JethroError) -> float:
        """The seconds to wait before trying again, or raise the error if that is no use."""
        if error.retry_delay is not None and not self._has_output:
            delay = error.retry_delay * random.uniform(1, 1.5)  # so that refused callers do not return together
            if time.monotonic() + delay < self._retry_until:
                return delay
        raise error from None
