"""The `jethro-parser` command."""

from collections.abc import Collection
from functools import partial

import click
import uvloop

from jethro.address import Address
from jethro.cli import options
from jethro.cli.run import run
from jethro.pair import Pair
from jethro.serving.grpc_server import serve_grpc
from jethro.serving.lifecycle import follow_supervisor
from jethro.serving.logs import configure_logs
from jethro.settings import cased_option
from jethro.v1 import parser_pb2_grpc
from jethro_parser.balancer_link import BalancerLink
from jethro_parser.service import ParserService


@click.command()
@options.listen(default_port=50051)
@options.option("--balancer", default="127.0.0.1:50052", metavar="HOST:PORT", help="The balancer, as a gRPC target.")
@cased_option
@options.log_level
def command(listen: Address, balancer: str, cased: Collection[Pair], log_level: str) -> None:
    """Cut documents into sentences for a balancer, and rebuild them."""
    follow_supervisor()
    configure_logs("parser", log_level)
    uvloop.run(_serve(listen, balancer, cased))


async def _serve(listen: Address, balancer: str, cased: Collection[Pair]) -> None:
    link = BalancerLink(balancer)
    try:
        add_service = partial(parser_pb2_grpc.add_ParserServiceServicer_to_server, ParserService(link, cased))
        await serve_grpc(listen, "jethro.v1.ParserService", add_service)
    finally:
        await link.close()


def main() -> None:
    run(command, "jethro-parser")
