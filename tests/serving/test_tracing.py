"""Real services, a real OTLP collector, and a caller with a span of its own."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from tests.support.http import start_http
from tests.support.replicas import Replicas
from tests.support.services import ES_EN, wait_until
from tests.support.standin import shift

CALLER = """
import sys, jethro
from opentelemetry.sdk.trace import TracerProvider

with TracerProvider().get_tracer("caller").start_as_current_span("work") as span, jethro.Client(sys.argv[1]) as client:
    client.translate("Primero secreto. Segundo secreto.", source="es", target="en")
print(f"{span.context.trace_id:032x} {span.context.span_id:016x}")
"""


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.spans = []

    def Export(self, request, context):  # noqa: N802
        for resource in request.resource_spans:
            self.spans += [span for scope in resource.scope_spans for span in scope.spans]
        return trace_service_pb2.ExportTraceServiceResponse()


@pytest.fixture
def collector(monkeypatch):
    collector, server = Collector(), grpc.server(ThreadPoolExecutor(2))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, server)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
    server.start()
    yield collector
    server.stop(None)


def check_trace(collector, trace, caller):
    wait_until(lambda: len(collector.spans) >= 4)
    names = {span.span_id.hex(): span.name for span in collector.spans} | {caller: "caller"}
    assert sorted((span.name, names.get(span.parent_span_id.hex())) for span in collector.spans) == [
        ("balancer job", "parser job"),
        ("engine call", "balancer job"),
        ("engine call", "balancer job"),
        ("parser job", "caller"),
    ]
    assert {span.trace_id.hex() for span in collector.spans} == {trace}
    assert "secreto" not in str(collector.spans)
    collector.spans.clear()


def test_one_trace_runs_from_the_caller_to_each_engine_call(moses, collector):
    with Replicas() as replicas:
        http = start_http(replicas, replicas.balancers(1, [moses(shift).url]))
        ids = subprocess.check_output([sys.executable, "-c", CALLER, http.parser.address], text=True).split()
        check_trace(collector, *ids)

        trace, caller = "ab" * 16, "cd" * 8
        headers = {"Traceparent": f"00-{trace}-{caller}-01"}  # as Go's clients spell it
        assert http.post("/translate", params={"q": "Tercero secreto. Cuarto secreto."} | ES_EN, headers=headers).ok
        check_trace(collector, trace, caller)
