"""Sends a service's spans to the collector that OpenTelemetry's own variables name."""

import os

import click

_ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


def configure_traces(service: str) -> None:
    if not any(map(os.environ.get, _ENDPOINT_VARIABLES)) or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return
    try:
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:  # the variable may be meant for other programs, so this is no reason to stop
        click.echo(f"jethro-{service}: warning: traces are off; install Jethro with its `tracing` extra", err=True)
        return
    provider = TracerProvider(resource=Resource.create({"service.name": f"jethro-{service}"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
