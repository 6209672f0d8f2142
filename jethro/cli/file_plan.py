"""Which files `jethro translate` reads, and where each translation goes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from jethro.formats import FORMATS, format_of

STANDARD_STREAM = Path("-")


class Task(NamedTuple):
    file: Path
    destination: Path
    content: bytes | None = None  # given in place of a file

    @property
    def name(self) -> str:
        if self.content is not None:
            return "--text"
        return "standard input" if self.file == STANDARD_STREAM else str(self.file)


def plan_tasks(paths: Sequence[Path], option: str, suffix: str, glossary: Path | None) -> list[Task]:
    """Pair each input with the place of its translation, and refuse to overwrite an input.

    `option` is the value of -o, and `suffix` is added to the names of files that go into a folder.
    """
    output = Path(option)
    are_many = len(paths) > 1 or _is_folder(paths[0])
    if output == STANDARD_STREAM:
        if are_many:
            raise click.UsageError("several files need a folder to go to; name one with -o")
        return [Task(paths[0], output)]

    tasks = [Task(paths[0], output)]
    if are_many or output.is_dir() or option.endswith("/"):
        tasks = [Task(file, output / f"{name}{suffix}") for path in paths for file, name in _files(path, output)]
        if STANDARD_STREAM in paths or len({task.destination for task in tasks}) < len(tasks):
            raise click.UsageError("to write into a folder, every input needs a file name of its own")
    inputs = {os.path.realpath(path) for path in (glossary, *(task.file for task in tasks)) if path}
    folders = [path for path in paths if _is_folder(path)]
    for task in tasks:
        if os.path.realpath(task.destination) in inputs:
            raise click.UsageError(f"{task.destination} is an input; give -o another path")
    for task in tasks:
        # A file that is there already may be an original, which cannot be told from an earlier translation.
        if folder := next((each for each in folders if _exists_in(task.destination, each)), None):
            raise click.UsageError(
                f"{task.destination} exists inside the input folder {folder}, and may be an original; "
                "give -o a new folder or one outside it, or delete the earlier translations"
            )
    return tasks


def _exists_in(file: Path, folder: Path) -> bool:
    places = Path(os.path.realpath(file)), Path(os.path.realpath(file.parent), file.name)  # they differ for a link
    return os.path.lexists(file) and any(place.is_relative_to(os.path.realpath(folder)) for place in places)


def _is_folder(path: Path) -> bool:
    return path != STANDARD_STREAM and path.is_dir()


def _files(path: Path, output: Path) -> list[tuple[Path, Path]]:
    """Each file, with its path in the output folder."""
    if not _is_folder(path):
        return [(path, Path(path.name))]
    if files := [(file, file.relative_to(path)) for file in _documents(path, output.resolve())]:
        return files
    endings = ", ".join(sorted(ending for each in FORMATS for ending in each.endings))
    raise click.UsageError(f"{path} holds no file that ends in {endings}")


def _documents(folder: Path, output: Path) -> Iterator[Path]:
    """The documents under a folder, without hidden files, Word's lock files and the output folder."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    except OSError as error:
        raise click.ClickException(f"cannot read {folder}: {error.strerror}") from None
    for path in paths:
        if not path.is_dir():
            yield from [path] if format_of(path) else []
        elif not path.is_symlink() and path.resolve() != output:
            yield from _documents(path, output)
