"""The `jethro-engine` command."""

import asyncio
import math
import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NoReturn

import click
import structlog

from jethro.address import Address
from jethro.cli import options
from jethro.cli.options import Command, option
from jethro.cli.run import UNTRANSLATED_STATUS, run
from jethro.pair import Pair
from jethro.serving.lifecycle import GRACE_SECONDS, follow_supervisor, serve_until_stopped
from jethro.serving.logs import configure_logs
from jethro.wire.server import Server
from jethro_engine.cache import default_cache_folder
from jethro_engine.cpus import usable_cpus
from jethro_engine.engine import DEFAULT_BATCH_SIZE, Engine, start_engine
from jethro_engine.errors import ModelError
from jethro_engine.lines import translate_lines
from jethro_engine.model import BACKENDS, choose_backend, default_model, load_model
from jethro_engine.search import SearchSettings
from jethro_engine.service import methods

log = structlog.get_logger()


def _search_option(flag: str, kind: click.ParamType[Any], meaning: str) -> Any:
    def refuse_nan(_context: click.Context, _parameter: click.Parameter, value: float) -> float:
        if math.isnan(value):  # it passes every range
            raise click.BadParameter("nan is not a number")
        return value

    default = getattr(SearchSettings, flag.removeprefix("--").replace("-", "_"))
    return option(flag, type=kind, default=default, callback=refuse_nan, help=meaning)


_ENGINE_OPTIONS = [
    option("--model", metavar="NAME", help="A T5 model's folder or hub name. Default: the pair's default model."),
    options.source,
    options.target,
    option("--prefix", help="The words that ask the model for this pair. Default: those in its configuration."),
    option("--threads", type=click.IntRange(1, 1024), help="Decoding threads. Default: the CPU quota."),
    option("--batch-size", type=click.IntRange(1), default=DEFAULT_BATCH_SIZE, help="Sentences a thread, at most."),
    option("--backend", type=click.Choice(BACKENDS), default="auto", help="What does the arithmetic."),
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


def _engine_options(command: Command) -> Command:
    for add in reversed(_ENGINE_OPTIONS):
        command = add(command)
    return command


@click.group()
def cli() -> None:
    """Jethro's built-in neural translation engine."""


@cli.command()
@options.listen(default_port=8080)
@_engine_options
def serve(listen: Address, **settings: Any) -> None:
    """Answer the XML-RPC calls of Moses. The port opens once the model is loaded."""
    follow_supervisor()
    with _start(**settings) as engine:
        asyncio.run(_serve(engine, listen))


@cli.command()
@_engine_options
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


def _start(
    model: str | None,
    source: str,
    target: str,
    prefix: str | None,
    threads: int | None,
    batch_size: int,
    backend: str,
    cache_dir: Path | None,
    log_level: str,
    **search: Any,
) -> AbstractContextManager[Engine]:
    configure_logs("engine", log_level)
    pair, threads = Pair(source, target), threads or usable_cpus()
    try:
        name, chosen = model or default_model(pair), choose_backend(backend)
        loaded = load_model(name, pair, chosen, cache_dir or default_cache_folder(), prefix)
    except ModelError as error:
        raise click.ClickException(str(error)) from None
    log.info("model loaded", model=name, pair=str(pair), backend=chosen.name, threads=threads)
    return start_engine(loaded, SearchSettings(**search), threads, batch_size)


async def _serve(engine: Engine, address: Address) -> None:
    server = Server(methods(engine))
    try:
        bound = await server.start(address)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise click.ClickException(f"cannot listen on {address} ({reason}); give --listen another address") from None
    await serve_until_stopped(bound)
    await server.stop(GRACE_SECONDS)


def main() -> NoReturn:
    run(cli, "jethro-engine")
