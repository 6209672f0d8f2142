"""The `jethro` command."""

import click

from jethro.cli.run import run
from jethro.cli.serve import serve
from jethro.cli.status import status
from jethro.cli.translate import translate
from jethro.cli.tune import tune


@click.group(commands=[translate, serve, tune, status])
@click.version_option(package_name="jethro")
def command() -> None:
    """Translate documents on your own machines."""


def main() -> None:
    run(command, "jethro")
