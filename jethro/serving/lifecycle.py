"""How a service starts and stops, alone or as the child of a local command.

A supervised child writes its address to standard output once it can serve, and exits when its
standard input closes. The kernel closes that pipe however the parent ends, so no child is orphaned.
"""

import asyncio
import gc
import json
import os
import signal
import socket
import sys
import threading
from collections.abc import Coroutine
from typing import Any

import click
import structlog

from jethro.transport.address import Address

SUPERVISED_VARIABLE = "JETHRO_SUPERVISED"
LATE_ARGUMENTS_VARIABLE = "JETHRO_LATE_ARGUMENTS"
PARSER_METRICS_VARIABLE = "JETHRO_PARSER_METRICS_FOLDER"
GRACE_SECONDS = 20.0  # for work in progress after SIGTERM; under the 30 s that Kubernetes allows by default
# A busy service holds many young objects and few cycles, so the default collector mostly wastes time.
GC_THRESHOLD = 20_000

log = structlog.get_logger()


def run_event_loop(service: Coroutine[Any, Any, None]) -> None:
    """Run a service on uvloop, which is faster than asyncio's own loop but is not made for every platform."""
    try:
        from uvloop import new_event_loop
    except ImportError:
        from asyncio import new_event_loop  # type: ignore[assignment]
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.get_loop().set_exception_handler(_log_stray_error)
        runner.run(service)


def _log_stray_error(_loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """asyncio's own report has the exception's message and a callback's arguments, which may quote a caller's text."""
    if error := context.get("exception"):
        log.error("task or callback crashed", exc_info=error)
    else:
        log.error("event loop reported a fault", problem=context["message"])


def late_arguments() -> list[str]:
    """Wait for the flags that a supervisor sends as a line of JSON, if it has said that it will.

    They hold other services' addresses. So a service can import its modules while those are still starting.
    """
    if not os.environ.pop(LATE_ARGUMENTS_VARIABLE, None):
        return []
    if not (line := sys.stdin.buffer.readline()):
        sys.exit(1)  # the supervisor has gone
    return list(json.loads(line))


def follow_supervisor() -> None:
    """In a supervised child, exit as soon as the parent ends. Call this before slow work, such as a download."""
    if SUPERVISED_VARIABLE in os.environ:
        threading.Thread(target=_exit_when_orphaned, daemon=True).start()


def check_free(address: Address, flag: str = "--listen") -> None:
    """Fail with the reason if an address cannot be bound. gRPC's own error gives none."""
    try:
        socket.create_server(address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET).close()
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise click.ClickException(f"cannot listen on {address}: {reason}; give {flag} another address") from None


async def serve_until_stopped(address: Address) -> None:
    """Say that the service is ready, and return on SIGTERM or SIGINT."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)
    log.info("listening", address=str(address))
    if SUPERVISED_VARIABLE in os.environ:
        print(address, flush=True)
    await stop.wait()
    log.info("stopping")


def _exit_when_orphaned() -> None:
    while os.read(0, 1):
        pass
    os._exit(1)
