"""`jethro translate`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

import click

from jethro.cli.connection import Connection
from jethro.cli.file_plan import STANDARD_STREAM, plan_tasks
from jethro.cli.file_runner import FileRunner
from jethro.client.request import CHOICES, JobOptions
from jethro.client.synchronous import Client
from jethro.glossary import read_glossary
from jethro.pair import Pair
from jethro.serving.program import interrupt_on_termination
from jethro.serving.supervisor import LocalServices
from jethro.settings import options
from jethro.settings.balancer import BalancerSettings
from jethro.settings.engines import EngineSpec, engines_option
from jethro.settings.options import dataclass_options
from jethro.settings.parser import DialectSettings, ParserSettings


@click.command()
@click.argument(
    "files",
    metavar="[FILE]...",
    nargs=-1,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@options.source
@options.target
@click.option("-o", "--output", type=click.Path(), help="A file, or a folder. Unset: standard output.")
@click.option("--format", type=click.Choice(CHOICES["format"]), help="Unset: told from the file's name or content.")
@click.option("--encoding", metavar="NAME", help="The input's encoding, such as windows-1252. Unset: detected.")
@click.option(
    "--line-breaks",
    type=click.Choice(CHOICES["line_breaks"]),
    default="auto",
    help="keep: each line stands alone. reflow: paragraphs are hard-wrapped. auto: tell from the text.",
)
@click.option(
    "--glossary",
    "glossary_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV or TSV file of terms and their translations. A term with none stays as it is.",
)
@click.option(
    "--sentences",
    "include_sentences",
    is_flag=True,
    help="Instead of the document, write a line of JSON for each sentence, with its translation and word alignment.",
)
@click.option(
    "--alternatives",
    type=click.IntRange(0, 1 << 31),
    metavar="N",
    help="List up to N other translations of each sentence. Implies --sentences.",
)
@options.option("--effort", type=click.Choice(CHOICES["effort"]), help="Unset: as the engine is configured.")
@options.option("--priority", type=click.Choice(CHOICES["priority"]), default="normal", help="On a busy server.")
@options.option("--server", metavar="HOST:PORT", help="A running Jethro. Unset: the services are started here.")
@dataclass_options("connection", Connection)
@engines_option
@dataclass_options("dialects", DialectSettings)
@options.option("--slots", type=click.IntRange(min=1), metavar="N", help="Sentences that one engine works on at once.")
def translate(
    files: Sequence[Path],
    source: str,
    target: str,
    output: str | None,
    glossary_file: Path | None,
    server: str | None,
    connection: Connection,
    engines: Sequence[EngineSpec],
    dialects: DialectSettings,
    slots: int | None,
    **job_options: Unpack[JobOptions],
) -> int:
    """Translate files, the documents in a folder, or standard input.

    Exits with 1 if a file failed, and with 3 if a sentence could not be translated and kept its source text.
    """
    job_options["include_sentences"] |= bool(job_options["alternatives"])
    suffix = ".jsonl" if job_options["include_sentences"] else ""
    pair, tasks = Pair(source, target), plan_tasks(files or [STANDARD_STREAM], output or "-", suffix, glossary_file)
    if glossary_file:
        job_options["glossary"] = read_glossary(glossary_file, source=source, target=target)
    interrupt_on_termination()
    with _connect(pair, server, connection, engines, dialects, slots) as client:
        return FileRunner(client, tasks, pair, job_options).run()


@contextmanager
def _connect(
    pair: Pair,
    server: str | None,
    connection: Connection,
    engines: Sequence[EngineSpec],
    dialects: DialectSettings,
    slots: int | None,
) -> Iterator[Client]:
    if server and (engines or dialects.cased or slots):
        raise click.UsageError("--engine, --cased and --slots set up a local service, so they cannot go with --server")
    ours = [engine for engine in engines if engine.pair == pair]
    if engines and not ours:
        raise click.UsageError(f"no --engine is for {pair}; add one, or change --from and --to")
    with LocalServices(log_level="error") as services:
        if not server:
            address = services.start(
                ours or [EngineSpec(pair, "")], BalancerSettings(slots=slots), ParserSettings(dialects)
            )
            server, connection = str(address), Connection()
        with connection.open(server) as client:
            yield client
