"""The `jethro-balancer` command."""

import asyncio
from collections.abc import Sequence
from functools import partial

import click
import prometheus_client
import uvloop

from jethro.address import Address
from jethro.cli import options
from jethro.cli.run import run
from jethro.levels import LevelsError, read_levels
from jethro.pair import Pair
from jethro.serving.grpc_server import check_free, serve_grpc
from jethro.serving.lifecycle import follow_supervisor
from jethro.serving.logs import configure_logs
from jethro.settings import BalancerSettings, EngineSpec, balancer_options, engine_urls_option
from jethro.v1 import balancer_pb2, balancer_pb2_grpc
from jethro_balancer.balancer import Balancer
from jethro_balancer.levels_watch import watch_levels
from jethro_balancer.metrics import StatusCollector
from jethro_balancer.service import BalancerService


@click.command()
@options.listen(default_port=50052)
@engine_urls_option
@balancer_options
@options.log_level
def command(listen: Address, engines: Sequence[EngineSpec], settings: BalancerSettings, log_level: str) -> None:
    """Spread the sentences that parsers send over engines."""
    follow_supervisor()
    configure_logs("balancer", log_level)
    uvloop.run(_serve(listen, engines, settings))


async def _serve(listen: Address, engines: Sequence[tuple[Pair, str]], settings: BalancerSettings) -> None:
    try:
        levels = read_levels(settings.levels) if settings.levels else ()
    except LevelsError as error:
        raise click.ClickException(str(error)) from None
    balancer = Balancer(engines, settings)
    balancer.apply_levels(levels)
    watching = asyncio.create_task(watch_levels(settings.levels, balancer.apply_levels)) if settings.levels else None
    try:
        if settings.metrics:
            _serve_metrics(settings.metrics, balancer)
        await balancer.probe_engines()
        add_service = partial(balancer_pb2_grpc.add_BalancerServiceServicer_to_server, BalancerService(balancer))
        await serve_grpc(listen, "jethro.v1.BalancerService", add_service)
    finally:
        if watching:
            watching.cancel()
        balancer.close()


def _serve_metrics(address: Address, balancer: Balancer) -> None:
    loop = asyncio.get_running_loop()

    async def read_status() -> balancer_pb2.Status:
        return balancer.status()

    # Scrapes come on another thread, which must not walk the scheduler while it changes.
    collector = StatusCollector(lambda: asyncio.run_coroutine_threadsafe(read_status(), loop).result(timeout=5))
    prometheus_client.REGISTRY.register(collector)
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    check_free(address, "--metrics")
    prometheus_client.start_http_server(address.port, address.host)


def main() -> None:
    run(command, "jethro-balancer")
