"""`jethro glossaries`."""

import click

from jethro.cli.connection import Connection
from jethro.cli.table import tabulate
from jethro.settings.options import dataclass_options, option
from jethro.transport.channel import DEFAULT_SERVER


@click.command()
@option("--server", default=DEFAULT_SERVER, metavar="HOST:PORT", help="A running Jethro.")
@dataclass_options("connection", Connection)
def glossaries(server: str, connection: Connection) -> None:
    """Show the glossaries that a server holds, for --glossary-name."""
    with connection.open(server) as client:
        listed = client.glossaries()
    rows = [
        (name, str(terms), " ".join([*map(str, pairs), *["any"] * any_pair])) for name, pairs, any_pair, terms in listed
    ]
    click.echo(tabulate([("NAME", "TERMS", "PAIRS"), *rows]))
