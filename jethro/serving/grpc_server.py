"""Runs a gRPC server with health checks and reflection."""

import socket
from collections.abc import Callable
from typing import Any

import click
import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from jethro.address import Address
from jethro.channel import SERVER_OPTIONS
from jethro.serving.lifecycle import GRACE_SECONDS, serve_until_stopped

Context = grpc.aio.ServicerContext[Any, Any]


async def serve_grpc(address: Address, service_name: str, add_service: Callable[[grpc.aio.Server], None]) -> None:
    """Serve until a signal comes, then let the calls in progress finish."""
    server = grpc.aio.server(options=SERVER_OPTIONS)
    add_service(server)
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    await checks.set(service_name, health_pb2.HealthCheckResponse.SERVING)
    reflection.enable_server_reflection([service_name, health.SERVICE_NAME, reflection.SERVICE_NAME], server)

    check_free(address)
    port = server.add_insecure_port(str(address))
    await server.start()
    await serve_until_stopped(Address(address.host, port))
    await checks.enter_graceful_shutdown()
    await server.stop(GRACE_SECONDS)


def check_free(address: Address, flag: str = "--listen") -> None:
    """Say plainly why an address cannot be bound, which gRPC does not."""
    try:
        socket.create_server(address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET).close()
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise click.ClickException(f"cannot listen on {address}: {reason}; give {flag} another address") from None
