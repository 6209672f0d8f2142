"""Puts the APIs behind one port."""

import ipaddress
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import structlog

from jethro.serving.access import Access
from jethro.settings.parser import ParserSettings
from jethro.transport.address import Address
from jethro_parser.http import libretranslate
from jethro_parser.http.api import Api
from jethro_parser.http.gateway import Gateway
from jethro_parser.http.origins import Origins
from jethro_parser.http.server import Server
from jethro_parser.jobs.pipeline import Pipeline

log = structlog.get_logger()


def make_apis(settings: ParserSettings, pipeline: Pipeline) -> list[Api]:
    return [
        libretranslate.make_api(),
    ]


@asynccontextmanager
async def serving_http(
    address: Address, settings: ParserSettings, pipeline: Pipeline, access: Access
) -> AsyncIterator[Callable[[], Awaitable[None]]]:
    """Serve during the block. It is given the function that drains the port, which leaving it also calls."""
    public = settings.public
    origins = Origins(public.http_origin, checks_host=_is_loopback(address) and not public.is_guarded)
    server = Server(Gateway(make_apis(settings, pipeline), pipeline, access, origins).answer, pipeline.budget)
    bound = await server.start(address, public.tls)
    log.info("serving HTTP", url=f"{'https' if public.tls else 'http'}://{bound}/")
    try:
        yield server.stop
    finally:
        await server.stop()


def _is_loopback(address: Address) -> bool:
    try:
        return ipaddress.ip_address(address.host).is_loopback
    except ValueError:
        return address.host == "localhost"
