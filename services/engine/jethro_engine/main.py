"""The `jethro-engine` command."""

import asyncio
import math
import os
import sys
from contextlib import AbstractContextManager
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn, TextIO

import click
import structlog

from jethro.pair import Pair
from jethro.serving.lifecycle import follow_supervisor, serve_until_stopped
from jethro.serving.logs import configure_logs
from jethro.serving.program import UNTRANSLATED_STATUS, run
from jethro.serving.xmlrpc_server import serving_xmlrpc
from jethro.settings import options
from jethro.settings.balancer import service_tls_option
from jethro.settings.options import Command, option
from jethro.tls import TLS
from jethro.transport.address import Address
from jethro_engine.api.lattice_svg import draw
from jethro_engine.api.line_filter import translate_lines
from jethro_engine.api.xmlrpc import methods
from jethro_engine.cpus import usable_cpus
from jethro_engine.engine import DEFAULT_BATCH_SIZE, Engine, start_engine
from jethro_engine.errors import ModelError
from jethro_engine.loading.model import Model, ModelSettings, load_model
from jethro_engine.network.backend import BACKENDS
from jethro_engine.search.batch import Batch, Query
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.lattice import Lattice
from jethro_engine.text.masking import mask
from jethro_engine.text.translator import MAX_TOKENS

log = structlog.get_logger()


def _search_option(flag: str, kind: click.ParamType[Any], meaning: str) -> Any:
    def refuse_nan(_context: click.Context, _parameter: click.Parameter, value: float) -> float:
        if math.isnan(value):  # it passes every range
            raise click.BadParameter("nan is not a number")
        return value

    default = getattr(SearchSettings, flag.removeprefix("--").replace("-", "_"))
    return option(flag, type=kind, default=default, callback=refuse_nan, help=meaning)


_MODEL_OPTIONS = [
    option("--model", metavar="NAME", help="A T5 or Marian model's folder or hub name. Default: the pair's."),
    option("--revision", metavar="COMMIT", help="The hub model's commit, tag or branch. Default: main."),
    options.source,
    options.target,
    option("--prefix", help="The words, or Marian's token, that ask for this pair. Default: the model's own."),
    option("--backend", type=click.Choice(BACKENDS), default="auto", help="What does the arithmetic."),
    option("--screening", type=bool, default=True, help="Score only the tokens that a cheap estimate singles out."),
    option("--cache-dir", type=click.Path(path_type=Path), help="For converted models. Default: ~/.cache/jethro."),
    _search_option("--beam-size", click.IntRange(1, 256), "Hypotheses a sentence, at most."),
    _search_option("--gap", click.FloatRange(0), "Drop hypotheses this many nats behind the best; inf keeps them."),
    _search_option("--local-threshold", click.FloatRange(0, 1), "Drop tokens under this share of the likeliest."),
    _search_option(
        "--suffix-length", click.IntRange(0), "Merge hypotheses that end in this many equal tokens; 0 never."
    ),
    _search_option("--length-threshold", click.IntRange(1), "Merge only if lengths differ by less than this."),
    _search_option("--length-reward", click.FloatRange(-100, 100), "Nats a token, when merging across lengths."),
    _search_option("--length-exponent", click.FloatRange(0, 4), "Rank by log-probability / length ** this."),
    options.log_level,
]


_threads = option("--threads", type=click.IntRange(1, 1024), help="Decoding threads. Default: the CPU quota.")
_batch_size = option(
    "--batch-size", type=click.IntRange(1), default=DEFAULT_BATCH_SIZE, help="Sentences a thread, at most."
)


def _model_options(command: Command) -> Command:
    for add in reversed(_MODEL_OPTIONS):
        command = add(command)
    return command


@click.group()
def cli() -> None:
    """Jethro's built-in neural translation engine."""


@cli.command()
@options.listen(default_port=8080)
@service_tls_option
@_threads
@_batch_size
@_model_options
def serve(listen: Address, service_tls: Path | None, **settings: Any) -> None:
    """Answer the XML-RPC calls of Moses. The port opens once the model is loaded."""
    follow_supervisor()
    with _start(**settings) as engine:
        asyncio.run(_serve(engine, listen, TLS.between_services(service_tls) if service_tls else None))


@cli.command()
@_threads
@_batch_size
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
    if not 0 < len(source) <= MAX_TOKENS:
        raise click.BadParameter(f"it has {len(source)} tokens, not 1 to {MAX_TOKENS}", param_hint="SENTENCE")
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


def _start(threads: int | None, batch_size: int, **settings: Any) -> AbstractContextManager[Engine]:
    model, search = _load(**settings)
    threads, network = threads or usable_cpus(), model.network
    details = {"backend": network.backend.name, "screening": network.screens, "threads": threads}
    log.info("model loaded", model=model.name, pair=str(model.pair), **details)
    return start_engine(model, search, threads, batch_size)


def _load(source: str, target: str, log_level: str, **settings: Any) -> tuple[Model, SearchSettings]:
    configure_logs("engine", log_level)
    chosen = ModelSettings(**{field.name: settings.pop(field.name) for field in fields(ModelSettings)})
    try:
        return load_model(Pair(source, target), chosen), SearchSettings(**settings)
    except ModelError as error:
        raise click.ClickException(str(error)) from None


async def _serve(engine: Engine, address: Address, tls: TLS | None) -> None:
    async with serving_xmlrpc(address, methods(engine), tls) as bound:
        await serve_until_stopped(bound)


def main() -> NoReturn:
    run(cli, "jethro-engine")
