"""Options that several commands share. Each is also a `JETHRO_*` variable."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import click

from jethro.pair import parse_language
from jethro.serving.logs import LEVELS
from jethro.transport.address import Address

Command = TypeVar("Command", bound=Callable[..., Any])
Table = dict[str, tuple[Any, str, str]]  # each field's type, placeholder and help


def option(flag: str, *names: str, **settings: Any) -> Callable[[Command], Command]:
    """A click option whose variable is named after its flag: `--log-level` is `JETHRO_LOG_LEVEL`."""
    variable = "JETHRO_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, show_default=True, **settings)


def gathered(name: str, settings_class: Any, table: Table) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """An option for each field of a dataclass. The command gets one instance of it, as the argument `name`."""

    def add_options(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(**arguments: Any) -> Any:
            try:
                settings = settings_class(**{field: arguments.pop(field) for field in table})
            except ValueError as error:
                raise click.UsageError(str(error)) from None
            return command(**{name: settings}, **arguments)

        for field in reversed(fields(settings_class)):
            kind, metavar, meaning = table[field.name]
            shape = {"is_flag": True} if kind is bool else {"multiple": isinstance(field.default, tuple)}
            option(_flag(field.name), type=kind, default=field.default, metavar=metavar, help=meaning, **shape)(gather)
        return gather

    return add_options


def to_arguments(settings: Any) -> list[str]:
    """The flags from which `gathered` would make these settings again."""
    return [f"{_flag(name)}={value}" for name, value in vars(settings).items() if value is not None]


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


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
health = option("--health", type=Address.parse, metavar="HOST:PORT", help="Also serve health checks here, without TLS.")
