"""`jethro models`."""

import click

from jethro.cli.table import tabulate
from jethro.models.store import Listing, ModelStore
from jethro.pair import Pair
from jethro.serving.program import interrupt_on_termination
from jethro.settings.models import StoreSettings
from jethro.settings.options import dataclass_options

_store_options = dataclass_options("settings", StoreSettings)
_pairs_argument = click.argument("pairs", type=Pair.parse, nargs=-1, required=True, metavar="PAIR...")


@click.group()
def models() -> None:
    """List, download and remove translation models."""


@models.command("list")
@_store_options
def list_models(settings: StoreSettings) -> None:
    """Show the model that each pair gets. Other pairs go through English."""
    click.echo(_tabulate(ModelStore(settings).listings()))


@models.command()
@_pairs_argument
@_store_options
def pull(pairs: tuple[Pair, ...], settings: StoreSettings) -> None:
    """Download the catalogue's best model for each PAIR, in place of the one it has.

    A PAIR is written like pt-en or en:zh-Hant. One that goes through English gets both of its models.
    """
    interrupt_on_termination()
    store = ModelStore(settings)
    routes = {pair: store.catalog_route(pair) for pair in pairs}
    for step in dict.fromkeys(step for route in routes.values() for step in route):
        name, is_new = store.pull(step)
        click.echo(f"{step}: {'pulled' if is_new else 'already has'} {name}")
    for pair, route in routes.items():  # a nearer model on disk would still be used in place of those just pulled
        if pair not in route and store.route(pair) == [pair]:
            _remove(store, pair)
        if (used := store.route(pair)) != route:
            click.echo(f"{pair}: still uses {' and '.join(map(str, used))}; remove that to use what was pulled")


@models.command()
@_pairs_argument
@_store_options
def remove(pairs: tuple[Pair, ...], settings: StoreSettings) -> None:
    """Delete each PAIR's model from the cache, with its converted files. Running engines carry on."""
    store = ModelStore(settings)
    for pair in dict.fromkeys(pairs):
        _remove(store, pair)


def _remove(store: ModelStore, pair: Pair) -> None:
    click.echo(f"{pair}: removed {' and '.join(store.remove(pair))}")


def _tabulate(listings: list[Listing]) -> str:
    rows = [("PAIR", "ARCHITECTURE", "SIZE", "ON DISK", "LICENCE", "MODEL")]
    for each in listings:
        size = "-" if each.size is None else f"{each.size / 1e6:.0f} MB"
        name = f"{each.name} ({each.note})" if each.note else each.name
        rows.append((str(each.pair), each.architecture, size, "yes" if each.is_on_disk else "no", each.licence, name))
    return tabulate(rows)
