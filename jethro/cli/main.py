"""The `jethro` command."""

import click

from jethro.cli.serve import serve
from jethro.cli.status import status
from jethro.cli.translate import translate
from jethro.cli.tune import tune
from jethro.serving.program import run


@click.group(commands=[translate, serve, tune, status])
@click.version_option(package_name="jethro")
def command() -> None:
    """Translate documents on your own machines."""


def main() -> None:
    run(command, "jethro")
