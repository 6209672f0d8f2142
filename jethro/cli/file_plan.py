"""Which files `jethro translate` reads, and where each translation goes."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import click

from jethro.formats import FORMATS, format_of

STANDARD_STREAM = Path("-")


class Task(NamedTuple):
    file: Path
    destination: Path
    content: bytes | None = None  # given in place of a file
    target: str = ""  # its language

    @property
    def name(self) -> str:
        if self.content is not None:
            return "--text"
        return "standard input" if self.file == STANDARD_STREAM else str(self.file)


class Plan(NamedTuple):
    tasks: list[Task]
    left_out: Counter[str]  # the files in input folders that have no reader, by ending


def plan_tasks(paths: Sequence[Path], option: str, suffix: str, glossary: Path | None, excluded: Sequence[str]) -> Plan:
    """Pair each input with the place of its translation, and refuse to overwrite an input.

    `option` is the value of -o, and `suffix` is added to the names of files that go into a folder.
    """
    output, left_out = Path(option), Counter[str]()
    are_many = len(paths) > 1 or _is_folder(paths[0])
    if not (paths := [path for path in paths if _is_folder(path) or not _is_excluded(path, excluded)]):
        raise click.UsageError("--exclude leaves no file to translate")
    if output == STANDARD_STREAM:
        if are_many:
            raise click.UsageError("several files need a folder to go to; name one with -o")
        return Plan([Task(paths[0], output)], left_out)

    tasks = [Task(paths[0], output)]
    if are_many or output.is_dir() or option.endswith("/"):
        files = [each for path in paths for each in _files(path, output, excluded, left_out)]
        tasks = [Task(file, output / f"{name}{suffix}") for file, name in files]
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
    return Plan(tasks, left_out)


def describe_left_out(endings: Counter[str]) -> str:
    counts = ", ".join(f"{count} {ending or 'with no ending'}" for ending, count in endings.most_common())
    return f"left out {endings.total()} file{'s' * (endings.total() > 1)} that Jethro cannot translate: {counts}"


def _exists_in(file: Path, folder: Path) -> bool:
    places = Path(os.path.realpath(file)), Path(os.path.realpath(file.parent), file.name)  # they differ for a link
    return os.path.lexists(file) and any(place.is_relative_to(os.path.realpath(folder)) for place in places)


def _is_folder(path: Path) -> bool:
    return path != STANDARD_STREAM and path.is_dir()


def _is_excluded(path: Path, globs: Sequence[str]) -> bool:
    """Whether a glob matches the path, or its end from a slash on. `**/` may also stand for no folder."""
    patterns = (f"*/{glob.removeprefix('./').strip('/')}" for glob in globs)
    forms = (form for pattern in patterns for form in (pattern, pattern.replace("/**/", "/")))
    return any(fnmatchcase(f"/{path.as_posix()}", form) for form in forms)


def _files(path: Path, output: Path, excluded: Sequence[str], left_out: Counter[str]) -> list[tuple[Path, Path]]:
    """Each file to translate, with its path in the output folder. The others are counted in `left_out`."""
    if not _is_folder(path):
        return [(path, Path(path.name))]

    def is_wanted(each: Path) -> bool:
        is_hidden = each.name.startswith((".", "~$"))  # the second is a lock file of Word's
        return not (is_hidden or _is_excluded(path.name / each.relative_to(path), excluded))

    found = list(_walk(path, output.resolve(), is_wanted))
    others = Counter(file.suffix.lower() for file in found if not format_of(file))
    if len(found) == others.total():
        endings = ", ".join(sorted(ending for each in FORMATS for ending in each.endings))
        notice = f"; {describe_left_out(others)}" if others else ""
        raise click.UsageError(f"{path} holds no file that ends in {endings}{notice}")
    left_out += others
    return [(file, file.relative_to(path)) for file in found if format_of(file)]


def _walk(folder: Path, output: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    """The files under a folder, without those of the output folder."""
    try:
        paths = sorted(filter(is_wanted, folder.iterdir()))
    except OSError as error:
        raise click.ClickException(f"cannot read {folder}: {error.strerror}") from None
    for path in paths:
        if not path.is_dir():
            yield path
        elif not path.is_symlink() and path.resolve() != output:
            yield from _walk(path, output, is_wanted)
