"""`jethro translate`."""

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, NoReturn, Unpack

import click
import grpc
from tqdm import tqdm

from jethro.cli import options
from jethro.cli.run import UNTRANSLATED_STATUS, interrupt_on_termination
from jethro.client.job import CHOICES, JobOptions
from jethro.client.synchronous import Client
from jethro.errors import JethroError
from jethro.files import write_atomically
from jethro.local import LocalServices
from jethro.pair import Pair
from jethro.settings import BalancerSettings, EngineSpec, cased_option, engines_option

_STANDARD_STREAM = Path("-")
_FORMATS_BY_SUFFIX = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown", ".docx": "docx"}


@click.command()
@click.argument(
    "files",
    metavar="[FILE]...",
    nargs=-1,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@options.source
@options.target
@click.option("-o", "--output", type=click.Path(), help="A file, or a folder. Unset: standard output.")
@click.option("--format", type=click.Choice(CHOICES["format"]), help="Unset: told from the file's name.")
@click.option("--encoding", metavar="NAME", help="The input's encoding, such as windows-1252. Unset: detected.")
@click.option(
    "--line-breaks",
    type=click.Choice(CHOICES["line_breaks"]),
    default="auto",
    help="keep: each line stands alone. reflow: paragraphs are hard-wrapped. auto: tell from the text.",
)
@options.option("--effort", type=click.Choice(CHOICES["effort"]), help="Unset: as the engine is configured.")
@options.option("--priority", type=click.Choice(CHOICES["priority"]), default="normal", help="On a busy server.")
@options.option("--server", metavar="HOST:PORT", help="A running Jethro. Unset: the services are started here.")
@engines_option
@cased_option
@options.option("--slots", type=click.IntRange(min=1), metavar="N", help="Sentences that one engine works on at once.")
def translate(
    files: Sequence[Path],
    source: str,
    target: str,
    output: str | None,
    server: str | None,
    engines: Sequence[EngineSpec],
    cased: Collection[Pair],
    slots: int | None,
    **job_options: Unpack[JobOptions],
) -> int:
    """Translate files, or standard input.

    Exits with 3 if a sentence could not be translated and kept its source text.
    """
    files = files or [_STANDARD_STREAM]
    outputs = _plan_outputs(files, output or "-")
    pair, is_whole = Pair(source, target), True
    interrupt_on_termination()
    with _connect(pair, server, engines, cased, slots) as client:
        for file, destination in zip(files, outputs, strict=True):
            is_whole &= _translate_file(client, file, destination, pair, job_options)
    return 0 if is_whole else UNTRANSLATED_STATUS


def _plan_outputs(files: Sequence[Path], option: str) -> list[Path]:
    output = Path(option)
    if output == _STANDARD_STREAM:
        if len(files) > 1:
            raise click.UsageError("several files need a folder to go to; name one with -o")
        return [output]
    into_folder = len(files) > 1 or output.is_dir() or option.endswith("/")
    outputs = [output / file.name for file in files] if into_folder else [output]
    if into_folder and (_STANDARD_STREAM in files or len(set(outputs)) < len(outputs)):
        raise click.UsageError("to write into a folder, every input needs a file name of its own")
    inputs = {file.resolve() for file in files}
    for path in outputs:
        if path.resolve() in inputs:
            raise click.UsageError(f"{path} is an input; give -o another path")
    return outputs


@contextmanager
def _connect(
    pair: Pair, server: str | None, engines: Sequence[EngineSpec], cased: Collection[Pair], slots: int | None
) -> Iterator[Client]:
    if server and (engines or cased or slots):
        raise click.UsageError("--engine, --cased and --slots set up a local service, so they cannot go with --server")
    ours = [engine for engine in engines if engine.pair == pair]
    if engines and not ours:
        raise click.UsageError(f"no --engine is for {pair}; add one, or change --from and --to")
    with LocalServices(log_level="error") as services:
        server = server or str(services.start(ours or [EngineSpec(pair, "")], BalancerSettings(slots=slots), cased))
        with Client(server) as client:
            yield client


def _translate_file(client: Client, file: Path, destination: Path, pair: Pair, job_options: JobOptions) -> bool:
    """Return whether every sentence was translated."""
    name = "standard input" if file == _STANDARD_STREAM else str(file)
    job_options = job_options | {"format": job_options.get("format") or _FORMATS_BY_SUFFIX.get(file.suffix.lower())}
    is_whole = True
    try:
        document = _read(file)
        with _open(destination) as sink, _progress_bar(name, sink) as bar:
            for piece in client.stream(document, source=pair.source, target=pair.target, **job_options):
                sink.write(piece.content)
                sink.flush()
                bar.update(piece.progress - bar.n)
                for warning in piece.warnings:
                    bar.write(f"jethro: warning: {name}: {warning}", file=sys.stderr)
                    is_whole &= warning.kind != "untranslated"
    except JethroError as error:
        remedy = " (--format text)" if error.code is grpc.StatusCode.UNIMPLEMENTED else ""
        raise click.ClickException(f"{name}: {error.message}{remedy}") from None
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        action = f"read {name}" if error.filename == str(file) else f"write {destination}"
        raise click.ClickException(f"cannot {action}: {error.strerror}") from None
    return is_whole


def _read(file: Path) -> bytes:
    if file != _STANDARD_STREAM:
        return file.read_bytes()
    if sys.stdin is None:
        raise click.UsageError("standard input is closed; name a FILE")
    return sys.stdin.buffer.read()


def _open(destination: Path) -> AbstractContextManager[BinaryIO]:
    if destination == _STANDARD_STREAM:
        return nullcontext(sys.stdout.buffer)
    destination.parent.mkdir(parents=True, exist_ok=True)
    return write_atomically(destination)


def _progress_bar(name: str, sink: BinaryIO) -> "tqdm[NoReturn]":
    return tqdm(
        desc=name,
        total=1.0,
        bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        disable=sink.isatty() or not sys.stderr.isatty(),  # text that scrolls by is its own progress
        leave=False,
        smoothing=0,
    )
