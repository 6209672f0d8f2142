"""Serves a process's Prometheus metrics."""

import os

import prometheus_client
from prometheus_client.multiprocess import MultiProcessCollector

from jethro.serving.lifecycle import PARSER_METRICS_VARIABLE, check_free
from jethro.transport.address import Address


def serve_metrics(address: Address) -> None:
    """`jethro serve` has one such port, the balancer's, which adds the metrics that the parser keeps in a folder."""
    if folder := os.environ.get(PARSER_METRICS_VARIABLE):
        MultiProcessCollector(prometheus_client.REGISTRY, folder)  # type: ignore[no-untyped-call]
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    check_free(address, "--metrics")
    prometheus_client.start_http_server(address.port, address.host)
