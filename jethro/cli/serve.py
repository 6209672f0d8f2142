"""`jethro serve`."""

from collections.abc import Collection, Sequence

import click

from jethro.pair import Pair
from jethro.serving.access import Access
from jethro.serving.lifecycle import check_free
from jethro.serving.program import interrupt_on_termination
from jethro.serving.supervisor import LocalServices
from jethro.settings import options
from jethro.settings.balancer import (
    DEFAULT_ENGINE,
    BalancerSettings,
    EngineSpec,
    PublicSettings,
    balancer_options,
    cased_option,
    engines_option,
    limit_options,
    public_options,
)
from jethro.settings.parser import Limits
from jethro.transport.address import Address


@click.command()
@options.listen(default_port=50051)
@engines_option
@cased_option
@balancer_options
@limit_options
@public_options
@options.health
@options.log_level
def serve(
    listen: Address,
    engines: Sequence[EngineSpec],
    cased: Collection[Pair],
    settings: BalancerSettings,
    limits: Limits,
    public: PublicSettings,
    health: Address | None,
    log_level: str,
) -> None:
    """Run the service: a parser, a balancer, and an engine for each model.

    Without --engine it translates English to German. Ctrl-C lets running jobs finish; a second one does not.
    """
    # Faults are found now, not after a model has been downloaded.
    for flag, address in {"--listen": listen, "--xmlrpc": public.xmlrpc, "--health": health}.items():
        if address:
            check_free(address, flag)
    Access.for_callers(public.tls, public.tokens)
    arguments = (
        *options.to_arguments(limits),
        *options.to_arguments(public),
        *([f"--health={health}"] if health else []),
    )
    interrupt_on_termination()
    with LocalServices(log_level, public.is_guarded) as services:
        services.start(
            engines or [DEFAULT_ENGINE], settings, cased, listen, wait_for_engines=True, parser_arguments=arguments
        )
        try:
            services.watch()
        except KeyboardInterrupt:
            services.drain()
