"""Runs a command so that each expected failure is one line on standard error."""

import signal
import sys
from typing import NoReturn

import click


def run(command: click.Command, name: str) -> NoReturn:
    """Commands report a failure by raising `click.ClickException`."""
    try:
        status = command.main(prog_name=name, standalone_mode=False, help_option_names=["-h", "--help"])
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        message = " ".join(error.format_message().split())
        if isinstance(error, click.UsageError) and error.ctx:
            message += f" (see '{error.ctx.command_path} --help')"
        click.echo(f"{name}: error: {message}", err=True)
        status = error.exit_code
    except click.Abort:
        status = 128 + signal.SIGINT
    sys.exit(status)
