"""`jethro serve`."""

import threading
from collections.abc import Sequence

import click
import structlog

from jethro.serving.access import Access
from jethro.serving.lifecycle import check_free
from jethro.serving.logs import configure_logs
from jethro.serving.program import interrupt_on_termination
from jethro.serving.supervisor import LocalServices
from jethro.settings import options
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import DEFAULT_ENGINE, EngineSpec, engines_option
from jethro.settings.models import StoreSettings
from jethro.settings.options import dataclass_options
from jethro.settings.parser import ParserSettings
from jethro.transport.address import Address


@click.command()
@options.listen(default_port=50051)
@engines_option
@dataclass_options("store", StoreSettings)
@dataclass_options("settings", BalancerSettings)
@dataclass_options("parser", ParserSettings)
@options.health
@options.log_level
def serve(
    listen: Address,
    engines: Sequence[EngineSpec],
    store: StoreSettings,
    settings: BalancerSettings,
    parser: ParserSettings,
    health: Address | None,
    log_level: str,
) -> None:
    """Run the service: a parser, a balancer, and an engine for each model.

    Without --engine it translates English to German. Ctrl-C lets running jobs finish; a second one does not.
    A part that dies is started again.
    """
    public = parser.public
    # Check the addresses and credentials first, so that a mistake does not show only after a download.
    addresses = {"--listen": listen, "--http": public.http, "--xmlrpc": public.xmlrpc, "--health": health}
    for flag, address in addresses.items():
        if address:
            check_free(address, flag)
    Access.for_callers(public.tls, public.tokens)
    interrupt_on_termination()
    with LocalServices(log_level, public.is_guarded, store, on_restart=_log_death) as services:
        services.start(engines or [DEFAULT_ENGINE], settings, parser, listen, health, wait_for_engines=True)
        configure_logs("serve", log_level)
        try:
            with services.watching():
                threading.Event().wait()
        except KeyboardInterrupt:
            services.drain()


def _log_death(message: str) -> None:
    structlog.get_logger().error(message)
