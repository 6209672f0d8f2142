"""`jethro languages`."""

from collections.abc import Iterator, Mapping, Sequence

import click

from jethro.cli.connection import Connection
from jethro.cli.table import tabulate
from jethro.languages.routes import all_routes
from jethro.languages.tags import name_of
from jethro.models.store import ModelStore
from jethro.pair import Pair
from jethro.settings.models import StoreSettings
from jethro.settings.options import dataclass_options, option

_MAX_TAGS_LISTED = 8


@click.command()
@option("--server", metavar="HOST:PORT", help="A running Jethro to ask. Unset: what `jethro translate` can do here.")
@dataclass_options("connection", Connection)
@dataclass_options("store", StoreSettings)
def languages(server: str | None, connection: Connection, store: StoreSettings) -> None:
    """Show each language, and the languages that it can be translated into."""
    if server:
        with connection.open(server) as client:
            routes = client.routes()
    else:
        routes = all_routes(ModelStore(store).pairs())
    click.echo(tabulate([("TAG", "LANGUAGE", "THROUGH ENGLISH INTO", "DIRECTLY INTO"), *_rows(routes)]))


def _rows(routes: Mapping[Pair, Sequence[Pair]]) -> Iterator[tuple[str, ...]]:
    for language in sorted({tag for pair in routes for tag in pair}):
        direct, pivoted = (
            [pair.target for pair, route in routes.items() if pair.source == language and len(route) == steps]
            for steps in (1, 2)
        )
        # A long list would only repeat English's own row.
        through = f"{len(pivoted)} languages" if len(pivoted) > _MAX_TAGS_LISTED else " ".join(pivoted)
        yield language, name_of(language), through or "-", " ".join(direct) or "-"
