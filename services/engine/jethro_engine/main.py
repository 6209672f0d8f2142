"""The `jethro-engine` command."""

import asyncio
import gc
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn, TextIO

import click
import structlog

from jethro.languages.tags import parse_language_or_name
from jethro.moses_protocol.server import Method
from jethro.pair import Pair
from jethro.serving.heap import keep_heap_small
from jethro.serving.lifecycle import follow_supervisor, serve_until_stopped
from jethro.serving.logs import configure_logs
from jethro.serving.program import UNTRANSLATED_STATUS, run
from jethro.serving.xmlrpc_server import serving_xmlrpc
from jethro.settings import options
from jethro.settings.credentials import EngineCredentials
from jethro.settings.options import dataclass_options, setting
from jethro.settings.values import COUNT, parse_size
from jethro.tls import TLS
from jethro.transport.address import Address
from jethro_engine.api.line_filter import translate_lines
from jethro_engine.api.xmlrpc import many_pair_methods, methods
from jethro_engine.cpus import usable_cpus
from jethro_engine.engine import DEFAULT_BATCH_SIZE, Engine, start_engine
from jethro_engine.errors import ModelError
from jethro_engine.loading.model import Model, ModelSettings, load_model
from jethro_engine.model_pool import Holdings, ModelPool, size_of
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.lattice import Lattice
from jethro_engine.search.python_batch import PythonBatch
from jethro_engine.search.query import Query
from jethro_engine.search.workers import Workers
from jethro_engine.store_source import StoreSource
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


@dataclass(frozen=True)
class PoolSettings:
    all_pairs: bool = setting(False, bool, None, "Serve every pair of the catalogue, in place of --from and --to.")
    model_memory: int = setting(
        1 << 30, parse_size, "BYTES", "With --all-pairs, the memory for loaded models, such as 4GiB."
    )
    only_pair: tuple[Pair, ...] = setting((), Pair.parse, "PAIR", "With --all-pairs, offer only these. Repeatable.")


def _model_options(pair_is_required: bool = True) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The options that say what to load and how to search, which every command takes."""
    language = partial(options.option, type=parse_language_or_name, required=pair_is_required, metavar="LANGUAGE")

    def add_options(command: Callable[..., Any]) -> Callable[..., Any]:
        command = dataclass_options("settings", EngineSettings)(options.log_level(command))
        command = language("--to", "target", help="Target language.")(command)
        return language("--from", "source", help="Source language.")(command)

    return add_options


@click.group()
def cli() -> None:
    """Jethro's built-in neural translation engine."""


@cli.command()
@options.listen(default_port=8080)
@dataclass_options("credentials", EngineCredentials)
@dataclass_options("workers", WorkerSettings)
@dataclass_options("pool", PoolSettings)
@options.own_metrics("engine")
@_model_options(pair_is_required=False)
def serve(
    listen: Address, credentials: EngineCredentials, pool: PoolSettings, metrics: Address | None, **settings: Any
) -> None:
    """Answer the XML-RPC calls of Moses.

    For one pair, the port opens once the model is loaded. With --all-pairs, each model is loaded on first use.
    """
    follow_supervisor()
    if pool.all_pairs:
        with _start_pool(pool, **settings) as models:
            _export_metrics(metrics, models.workers, models.holdings, credentials.tls)
            asyncio.run(_serve_pool(models, listen, credentials))
    elif pool.only_pair:
        raise click.UsageError("--only-pair needs --all-pairs")
    elif settings["source"] and settings["target"]:
        with _start(**settings) as engine:
            holdings = Holdings({str(engine.model.pair): size_of(engine.model)}, loads=1)
            _export_metrics(metrics, engine.workers, lambda: holdings, credentials.tls)
            asyncio.run(_serve(methods(engine), listen, credentials))
    else:
        raise click.UsageError("give --from and --to, or --all-pairs")


@cli.command()
@dataclass_options("workers", WorkerSettings)
@_model_options()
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
@_model_options()
def lattice(sentence: str, output: TextIO, **settings: Any) -> None:
    """Draw the lattice of a sentence's search, as SVG. For a fuller one, try --gap inf --beam-size 10."""
    from jethro_engine.api.lattice_svg import draw  # it would slow the start of the other commands

    model, search = _load(**settings)
    source = model.vocabulary.encode(mask(sentence, model.vocabulary, {}, model.pair.source).text)
    if not 0 < len(source) <= (most := model.thresholds.most_tokens):
        raise click.BadParameter(f"it has {len(source)} tokens, not 1 to {most}", param_hint="SENTENCE")
    batch = PythonBatch[str](model.network)
    beam = batch.add(sentence, Query(model.vocabulary.frame(source), search)).beam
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
    details = {"backend": network.backend.name, "screening": network.screens, "shortlist": network.has_shortlist}
    log.info("model loaded", model=model.name, pair=str(model.pair), threads=threads, **details)
    return start_engine(model, search, threads, workers.batch_size)


@contextmanager
def _start_pool(
    pool: PoolSettings, workers: WorkerSettings, settings: EngineSettings, log_level: str, **languages: str | None
) -> Iterator[ModelPool]:
    configure_logs("engine", log_level)
    # JETHRO_FROM and JETHRO_TO may be set for `jethro translate`, which starts this engine, so only flags conflict.
    given_as = click.get_current_context().get_parameter_source
    names_pair = any(given_as(name) is click.core.ParameterSource.COMMANDLINE for name in languages)
    if names_pair or settings.model.model or settings.model.revision or settings.model.prefix is not None:
        raise click.UsageError("--all-pairs cannot go with --from, --to, --model, --revision or --prefix")
    with closing(Workers(workers.threads or usable_cpus(), workers.batch_size, settings.search.beam_size)) as threads:
        try:
            source = StoreSource(settings.model, pool.only_pair)
            models = ModelPool(source, threads, _search_of(settings), pool.model_memory)
        except ModelError as error:
            raise click.ClickException(str(error)) from None
        yield models


def _load(source: str, target: str, settings: EngineSettings, log_level: str) -> tuple[Model, SearchSettings]:
    configure_logs("engine", log_level)
    try:
        return load_model(Pair(source, target), settings.model), _search_of(settings)
    except ModelError as error:
        raise click.ClickException(str(error)) from None


def _search_of(settings: EngineSettings) -> SearchSettings:
    """A beam or a gap that was asked for holds for every model, even if it has the default's value."""
    given_as = click.get_current_context().get_parameter_source
    names_beam = any(given_as(name) is not click.core.ParameterSource.DEFAULT for name in ("beam_size", "gap"))
    return replace(settings.search, greedy=False) if names_beam and settings.search.greedy is None else settings.search


def _export_metrics(
    address: Address | None, workers: Workers, holdings: Callable[[], Holdings], tls: TLS | None
) -> None:
    if address:
        from jethro_engine.metrics import export_metrics  # it would slow every other start

        export_metrics(address, workers, holdings, tls)


async def _serve(served: Mapping[str, Method], address: Address, credentials: EngineCredentials) -> None:
    async with serving_xmlrpc(address, served, credentials.tls, permissive=credentials.service_permissive) as bound:
        await serve_until_stopped(bound)


async def _serve_pool(pool: ModelPool, address: Address, credentials: EngineCredentials) -> None:
    following = asyncio.create_task(pool.follow_source())
    await _serve(many_pair_methods(pool), address, credentials)
    following.cancel()


def main() -> NoReturn:
    gc.freeze()  # what the imports made lasts, so no collection need look at it
    gc.enable()
    keep_heap_small(mapped_from_bytes=4 << 20)  # a smaller size would have the encoder's arrays mapped for every group
    run(cli, "jethro-engine")
