"""Prometheus metrics, of what callers see. No label holds a caller's text, and no caller can add labels without end.

Each request is counted once: by its `JobRecord` if it became a job, and otherwise by the way in that refused it.
"""

import asyncio
import re
import time
from collections.abc import Iterable
from functools import cache
from types import TracebackType
from typing import Literal, Self

from grpc import StatusCode
from prometheus_client import Counter, Gauge, Histogram

from jethro.errors import JethroError
from jethro.v1 import common_pb2, parser_pb2

Way = Literal["grpc", "http", "xmlrpc"]

MAX_CALLERS, MAX_CALLER_CHARACTERS = 100, 64
SHORT_JOB_BYTES = 16 << 10

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600, 1800)
_DEADLINE_SLACK = 0.9  # a caller's clock starts before the job's, so it gives up a little early
_PLAIN_NAME = re.compile(rf"[A-Za-z][\w.-]{{0,{MAX_CALLER_CHARACTERS - 1}}}", re.ASCII)  # so no sentence or address

REQUESTS = Counter("jethro_requests", "Jobs that ended, and requests that were refused.", ["way", "format", "status"])
FIRST_PIECE = Histogram("jethro_first_piece_seconds", "Time to a job's first piece.", ["way", "kind"], buckets=_SECONDS)
LAST_PIECE = Histogram("jethro_last_piece_seconds", "Time of jobs that finished.", ["way", "kind"], buckets=_SECONDS)
WORDS = Counter("jethro_words", "Source words of jobs that finished.", ["caller"])
HELD_BYTES = Gauge("jethro_held_bytes", "Memory that is set aside for jobs.", multiprocess_mode="mostrecent")
WARNINGS = Counter("jethro_warnings", "Warnings sent to callers.", ["reason"])
HTTP_REQUESTS = Counter("jethro_http_requests", "Requests to the HTTP port.", ["path", "status"])

# `labels` takes longer than the counting does.
_requests, _words = cache(REQUESTS.labels), cache(WORDS.labels)
_first_piece, _last_piece = cache(FIRST_PIECE.labels), cache(LAST_PIECE.labels)

# Made now, so that each series starts at zero.
_BY_REASON = {
    number: WARNINGS.labels(name.removeprefix("WARNING_REASON_").lower())
    for name, number in common_pb2.WarningReason.items()
}


def count_warnings(warnings: Iterable[parser_pb2.Warning]) -> None:
    for warning in warnings:  # a newer balancer may give a reason that is unknown here
        _BY_REASON.get(warning.reason, _BY_REASON[common_pb2.WARNING_REASON_UNSPECIFIED]).inc()


def count_request(path: str, status: int) -> None:
    HTTP_REQUESTS.labels(path, status).inc()


def count_refusal(way: Way, error: JethroError) -> None:
    """Count a request that never became a job. Time that runs out so early is that of a caller who stopped sending."""
    _requests(way, "unknown", "CANCELLED" if error.code is StatusCode.DEADLINE_EXCEEDED else _status_of(error)).inc()


class CallerLabels:
    """Gives the first `MAX_CALLERS` callers their names as labels, and the rest `other`.

    On a guarded server the operator chose the names. On an open one a name is an address or whatever the caller wrote,
    so only a single plain word is kept.
    """

    def __init__(self, is_guarded: bool) -> None:
        self._is_guarded = is_guarded
        self._labels: set[str] = set()

    def label(self, name: str) -> str:
        if not (self._is_guarded or _PLAIN_NAME.fullmatch(name)):
            return "unnamed"
        label = name[:MAX_CALLER_CHARACTERS]
        if len(self._labels) < MAX_CALLERS:
            self._labels.add(label)
        return label if label in self._labels else "other"


class JobRecord:
    """What is known of one job. Leaving its `with` block counts the job, by what was raised."""

    def __init__(self, way: Way, caller: str, labels: CallerLabels, is_short: bool, timeout: float | None) -> None:
        self.format = "unknown"
        self.words = 0
        self._way = way
        self._caller = caller
        self._labels = labels
        self._kind = "short" if is_short else "long"
        self._timeout = timeout
        self._started = time.monotonic()
        self._has_piece = False

    def note_piece(self) -> None:
        if not self._has_piece:
            self._has_piece = True
            _first_piece(self._way, self._kind).observe(time.monotonic() - self._started)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        seconds, status = time.monotonic() - self._started, _status_of(error)
        # gRPC cancels a call at its deadline, just as if the caller had.
        if status == "CANCELLED" and self._timeout is not None and seconds >= _DEADLINE_SLACK * self._timeout:
            status = "DEADLINE_EXCEEDED"
        _requests(self._way, self.format, status).inc()
        # Callers who give up waiting count too, or a service that had stalled would seem to have no slow jobs.
        if status in ("OK", "CANCELLED", "DEADLINE_EXCEEDED") and not self._has_piece:
            _first_piece(self._way, self._kind).observe(seconds)
        if status == "OK":
            _last_piece(self._way, self._kind).observe(seconds)
            if self.words:
                _words(self._labels.label(self._caller)).inc(self.words)


def _status_of(error: BaseException | None) -> str:
    """The gRPC code. That of a request over a limit also stands for a lack of room, which is no fault of the caller."""
    match error:
        case None:
            return "OK"
        case JethroError(code=StatusCode.RESOURCE_EXHAUSTED, retry_delay=float() | int()):
            return "OVERLOADED"
        case JethroError():
            return error.code.name
        case asyncio.CancelledError():
            return "CANCELLED"
    return "INTERNAL"
