"""The `jethro-engine` command."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NoReturn, TextIO

import click
import structlog

from jethro.pair import Pair
from jethro.serving.lifecycle import follow_supervisor, serve_until_stopped
from jethro.serving.logs import configure_logs
from jethro.serving.program import UNTRANSLATED_STATUS, run
from jethro.serving.xmlrpc_server import serving_xmlrpc
from jethro.settings import options
from jethro.settings.credentials import ServiceTls
from jethro.settings.options import dataclass_options, setting
from jethro.settings.values import COUNT
from jethro.tls import TLS
from jethro.transport.address import Address
from jethro_engine.api.lattice_svg import draw
from jethro_engine.api.line_filter import translate_lines
from jethro_engine.api.xmlrpc import methods
from jethro_engine.cpus import usable_cpus
from jethro_engine.engine import DEFAULT_BATCH_SIZE, Engine, start_engine
from jethro_engine.errors import ModelError
from jethro_engine.loading.model import Model, ModelSettings, load_model
from jethro_engine.search.batch import Batch
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.lattice import Lattice
from jethro_engine.search.query import Query
from jethro_engine.text.masking import mask

log = structlog.get_logger()


@dataclass(frozen=True)
class EngineSettings:
    model: ModelSettings = ModelSettings()
    search: SearchSettings = SearchSettings()


@dataclass(frozen=True)
class WorkerSettings:
    threads: int | None = setting(None, click.IntRange(1, 1024), "N", "Decoding threads. Default: the CPU quota.")
    batch_size: int = setting(DEFAULT_BATCH_SIZE, COUNT, "N", "Sentences a thread, at most.")


def _model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that say what to load and how to search, which every command takes."""
    for add in (options.log_level, dataclass_options("settings", EngineSettings), options.target, options.source):
        command = add(command)
    return command


@click.group()
def cli() -> None:
    """Jethro's built-in neural translation engine."""


@cli.command()
@options.listen(default_port=8080)
@dataclass_options("credentials", ServiceTls)
@dataclass_options("workers", WorkerSettings)
@_model_options
def serve(listen: Address, credentials: ServiceTls, **settings: Any) -> None:
    """Answer the XML-RPC calls of Moses. The port opens once the model is loaded."""
    follow_supervisor()
    with _start(**settings) as engine:
        asyncio.run(_serve(engine, listen, credentials.tls))


@cli.command()
@dataclass_options("workers", WorkerSettings)
@_model_options
def decode(**settings: Any) -> int:
    """Translate standard input, line for line.

    A line that cannot be translated is copied, with a warning, and the exit status is then 3.
    """

    def write(line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()

    # Python aborts at exit if a thread is still reading sys.stdin, so that thread gets a reader of its own.
    lines = os.fdopen(0, "rb", closefd=False)
    with _start(**settings) as engine:
        try:
            failures = asyncio.run(translate_lines(engine, lines, write))
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise click.ClickException(f"cannot read the input or write the output: {error.strerror}") from None
    return UNTRANSLATED_STATUS if failures else 0


@cli.command()
@click.argument("sentence")
@click.option(
    "-o", "--output", type=click.File("w", "utf-8"), default="-", metavar="PATH", help="Default: standard output."
)
@_model_options
def lattice(sentence: str, output: TextIO, **settings: Any) -> None:
    """Draw the lattice of a sentence's search, as SVG. For a fuller one, try --gap inf --beam-size 10."""
    model, search = _load(**settings)
    source = model.vocabulary.encode(mask(sentence, model.vocabulary, {}).text)
    if not 0 < len(source) <= (most := model.thresholds.most_tokens):
        raise click.BadParameter(f"it has {len(source)} tokens, not 1 to {most}", param_hint="SENTENCE")
    batch = Batch[str](model.network)
    beam = batch.add(sentence, Query(model.vocabulary.frame(source), search))
    while beam.live:
        batch.step()
    if not beam.finished:
        raise click.ClickException("no hypothesis ended, so there is no lattice; try --gap inf")
    try:
        output.write(draw(Lattice(beam.finished, beam.merges), model.vocabulary.spell))
    except OSError as error:
        raise click.ClickException(f"cannot write the output: {error.strerror}") from None


def _start(workers: WorkerSettings, **settings: Any) -> AbstractContextManager[Engine]:
    model, search = _load(**settings)
    threads, network = workers.threads or usable_cpus(), model.network
    details = {"backend": network.backend.name, "screening": network.screens, "threads": threads}
    log.info("model loaded", model=model.name, pair=str(model.pair), **details)
    return start_engine(model, search, threads, workers.batch_size)


def _load(source: str, target: str, settings: EngineSettings, log_level: str) -> tuple[Model, SearchSettings]:
    configure_logs("engine", log_level)
    try:
        return load_model(Pair(source, target), settings.model), settings.search
    except ModelError as error:
        raise click.ClickException(str(error)) from None


async def _serve(engine: Engine, address: Address, tls: TLS | None) -> None:
    async with serving_xmlrpc(address, methods(engine), tls) as bound:
        await serve_until_stopped(bound)


def main() -> NoReturn:
    run(cli, "jethro-engine")
