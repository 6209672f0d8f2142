"""Runs an XML-RPC server, with TLS if it is given certificates."""

import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

from jethro.moses_protocol.gate import Gate
from jethro.moses_protocol.server import Method, Server
from jethro.serving.access import ssl_contexts
from jethro.serving.lifecycle import GRACE_SECONDS, check_free
from jethro.tls import TLS
from jethro.transport.address import Address


@asynccontextmanager
async def serving_xmlrpc(
    address: Address, methods: Mapping[str, Method] | Gate, tls: TLS | None, flag: str = "--listen"
) -> AsyncIterator[Address]:
    """Serve during the block, and yield the bound address. Calls in progress get `GRACE_SECONDS` to finish."""
    check_free(address, flag)
    contexts = ssl_contexts(tls, ssl.Purpose.CLIENT_AUTH)
    server = Server(methods)
    bound = await server.start(address, _following(contexts) if contexts else None)
    try:
        yield bound
    finally:
        await server.stop(GRACE_SECONDS)


def _following(contexts: Callable[[], ssl.SSLContext]) -> ssl.SSLContext:
    """A context that follows rotated certificates. A listener cannot change its own, so each handshake is moved."""

    def move(connection: ssl.SSLObject | ssl.SSLSocket, _name: str | None, _context: ssl.SSLContext) -> None:
        connection.context = contexts()

    first = contexts()
    first.sni_callback = move
    return first
