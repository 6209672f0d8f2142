"""Prometheus metrics. No label holds a caller's name or text."""

from collections.abc import Iterable

from prometheus_client import Counter

from jethro.v1 import common_pb2, parser_pb2

WARNINGS = Counter("jethro_warnings", "Warnings sent to callers.", ["reason"])
HTTP_REQUESTS = Counter("jethro_http_requests", "Requests to the HTTP port.", ["path", "status"])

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
