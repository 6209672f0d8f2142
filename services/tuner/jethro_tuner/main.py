"""The `jethro-tuner` command."""

import asyncio
from collections.abc import Collection, Sequence
from functools import partial

import click

from jethro.address import Address
from jethro.cli import options
from jethro.cli.run import run
from jethro.pair import Pair
from jethro.serving.grpc_server import serve_grpc
from jethro.serving.lifecycle import follow_supervisor
from jethro.serving.logs import configure_logs
from jethro.settings import EngineSpec, cased_option, engine_urls_option
from jethro.v1 import tuner_pb2_grpc
from jethro_tuner.service import TunerService


@click.command()
@options.listen(default_port=50053)
@engine_urls_option
@cased_option
@options.log_level
def command(listen: Address, engines: Sequence[EngineSpec], cased: Collection[Pair], log_level: str) -> None:
    """Measure engines on request. They should carry no other traffic."""
    follow_supervisor()
    configure_logs("tuner", log_level)
    add_service = partial(tuner_pb2_grpc.add_TunerServiceServicer_to_server, TunerService(engines, cased))
    asyncio.run(serve_grpc(listen, "jethro.v1.TunerService", add_service))


def main() -> None:
    run(command, "jethro-tuner")
