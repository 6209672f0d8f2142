"""`jethro serve`."""

from collections.abc import Collection, Sequence

import click

from jethro.address import Address
from jethro.cli import options
from jethro.cli.run import interrupt_on_termination
from jethro.local import LocalServices
from jethro.pair import Pair
from jethro.serving.grpc_server import check_free
from jethro.settings import DEFAULT_ENGINE, BalancerSettings, EngineSpec, balancer_options, cased_option, engines_option


@click.command()
@options.listen(default_port=50051)
@engines_option
@cased_option
@balancer_options
@options.log_level
def serve(
    listen: Address, engines: Sequence[EngineSpec], cased: Collection[Pair], settings: BalancerSettings, log_level: str
) -> None:
    """Run the service: a parser, a balancer, and an engine for each model.

    Without --engine it translates English to German. Ctrl-C lets running jobs finish; a second one does not.
    """
    check_free(listen)  # now, not after a model has been downloaded
    interrupt_on_termination()
    with LocalServices(log_level) as services:
        services.start(engines or [DEFAULT_ENGINE], settings, cased, listen, wait_for_engines=True)
        try:
            services.watch()
        except KeyboardInterrupt:
            services.drain()
