"""Runs a command so that each expected failure is one line on standard error."""

import signal
import sys
from typing import NoReturn

import click

from jethro.errors import JethroError
from jethro.serving.lifecycle import late_arguments

UNTRANSLATED_STATUS = 3  # the output is complete, but some of it kept its source text


def run(command: click.Command, name: str) -> NoReturn:
    """Run a command and exit with its status. It reports a failure as a `click.ClickException` or a `JethroError`."""
    try:
        status = command.main(
            [*sys.argv[1:], *late_arguments()],
            prog_name=name,
            standalone_mode=False,
            help_option_names=["-h", "--help"],
        )
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        message = " ".join(error.format_message().split())
        if isinstance(error, click.UsageError) and error.ctx:
            message += f" (see '{error.ctx.command_path} --help')"
        click.echo(f"{name}: error: {message}", err=True)
        status = error.exit_code
    except JethroError as error:
        click.echo(f"{name}: error: {error.message}", err=True)
        status = 1
    except click.Abort:
        status = 128 + signal.SIGINT
    sys.exit(status)


def interrupt_on_termination() -> None:
    """Treat a request to stop like Ctrl-C, so that `with` blocks clean up."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
