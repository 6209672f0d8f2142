"""Options that several commands share. Each is also a `JETHRO_*` variable."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from jethro.address import Address
from jethro.pair import parse_language
from jethro.serving.logs import LEVELS

Command = TypeVar("Command", bound=Callable[..., Any])


def option(flag: str, *names: str, **settings: Any) -> Callable[[Command], Command]:
    """A click option whose variable is named after its flag: `--log-level` is `JETHRO_LOG_LEVEL`."""
    variable = "JETHRO_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, show_default=True, **settings)


def listen(default_port: int) -> Callable[[Command], Command]:
    return option(
        "--listen",
        type=Address.parse,
        default=f"127.0.0.1:{default_port}",
        metavar="HOST:PORT",
        help="Where to listen. Port 0 takes any free port.",
    )


source = option("--from", "source", type=parse_language, required=True, metavar="LANGUAGE", help="Source language.")
target = option("--to", "target", type=parse_language, required=True, metavar="LANGUAGE", help="Target language.")
log_level = option("--log-level", type=click.Choice(LEVELS), default="info", help="The least severe logs to write.")
