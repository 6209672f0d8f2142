"""Which files `jethro translate` reads, and where each translation goes."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

import click

from jethro.cli.files.names import (
    CatalogName,
    catalog_name,
    format_by_path,
    is_in_dependency,
    is_subtitles,
    names_language,
    translated_subtitles,
    with_language,
)
from jethro.formats import FORMATS, format_of, update_refusal
from jethro.languages.tags import AUTO, ENGLISH, primary_language
from jethro.pair import Pair

STANDARD_STREAM = Path("-")

_NEEDS_NAME = "to write into a folder, every input needs a file name of its own"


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
    left_out: Counter[str]  # the files in input folders that got no task, by ending


class Naming(NamedTuple):
    """What decides which files of a folder are message catalogues, and what their translations are called."""

    pair: Pair = Pair(AUTO, "und")
    format: str | None = None
    updates: bool = False


def plan_tasks(
    paths: Sequence[Path],
    option: str | None,
    suffix: str,
    glossary: Path | None,
    excluded: Sequence[str],
    naming: Naming = Naming(),  # noqa: B008
) -> Plan:
    """Pair each input with the place of its translation, and refuse to overwrite an input or a person's work.

    `option` is the value of -o, or None to put each translation beside its source. `suffix` is added to the names of
    files that go into a folder.
    """
    output, left_out = None if option is None else Path(option), Counter[str]()
    are_many = len(paths) > 1 or _is_folder(paths[0])
    if not (paths := [path for path in paths if _is_folder(path) or not _is_excluded(path, excluded)]):
        raise click.UsageError("--exclude leaves no file to translate")
    if naming.updates:
        _check_updatable(paths, output, suffix, naming)
    if output == STANDARD_STREAM:
        if are_many:
            raise click.UsageError("several files need a folder to go to; name one with -o")
        return Plan([Task(paths[0], output)], left_out)

    if output and not (are_many or output.is_dir() or str(option).endswith("/")):
        tasks = [Task(paths[0], output)]
        _check_destinations(tasks, paths, glossary, naming)
        return Plan(tasks, left_out)
    if STANDARD_STREAM in paths:
        raise click.UsageError(_NEEDS_NAME if output else "standard input has no name to go by; name a file with -o")
    placed = [each for path in paths for each in _place(path, output, excluded, naming, left_out)]
    tasks = [Task(each.file, Path(f"{each.destination}{suffix}")) for each in placed]
    if len({task.destination for task in tasks}) < len(tasks):
        raise click.UsageError(_NEEDS_NAME)
    _check_destinations(tasks, paths, glossary, naming)
    for task, each in zip(tasks, placed, strict=True):
        if each.is_renamed and not naming.updates and os.path.lexists(task.destination):
            fill = "add --update to fill in what it lacks, " if _catalog(task.file, naming) else ""
            raise click.UsageError(
                f"{task.destination} exists, and may be a person's work; {fill}delete it, or give -o another path"
            )
    return Plan(tasks, left_out)


def habitual_path(file: Path, naming: Naming) -> Path | None:
    """Where the habit of its format puts its translation, if there is such a habit."""
    if catalog := _catalog(file, naming):
        return catalog.translated(naming.pair.target)
    return with_language(_absolute(file), naming.pair) if is_subtitles(file) else None


def describe_left_out(endings: Counter[str]) -> str:
    readable = Counter({ending: count for ending, count in endings.items() if format_of(Path(f"a{ending}"))})
    xml = Counter({".xml": endings[".xml"]})
    kinds = {
        "that Jethro cannot translate": endings - readable - xml,
        "of XML, of which a folder gives only Android's source strings": +xml,
        "not named as being in the source language": readable,
    }
    return "; ".join(
        f"left out {counts.total()} file{'s' * (counts.total() > 1)} {kind}: "
        + ", ".join(f"{count} {ending or 'with no ending'}" for ending, count in counts.most_common())
        for kind, counts in kinds.items()
        if counts
    )


class _Placed(NamedTuple):
    file: Path
    destination: Path
    is_renamed: bool  # the user did not spell the destination out, and so may not know what is there


def _check_updatable(paths: Sequence[Path], output: Path | None, suffix: str, naming: Naming) -> None:
    if output == STANDARD_STREAM or suffix:
        raise click.UsageError("--update rewrites translated files, so it cannot go with `-o -` or --sentences")
    named = next((each for each in FORMATS if each.name == naming.format), None)
    for path in paths:
        chosen = named or (None if _is_folder(path) else format_of(path))
        if chosen and not chosen.is_catalog:
            raise click.UsageError(f"--update cannot take {path}: {update_refusal(chosen)}")


def _check_destinations(tasks: Sequence[Task], paths: Sequence[Path], glossary: Path | None, naming: Naming) -> None:
    inputs = {os.path.realpath(path) for path in (glossary, *(task.file for task in tasks)) if path}
    for task in tasks:
        place = os.path.realpath(task.destination)
        is_in_place = naming.updates and place == os.path.realpath(task.file) and _is_bilingual(task.file, naming)
        if place in inputs and not is_in_place:
            raise click.UsageError(f"{task.destination} is an input; give -o another path")
    folders = [path for path in paths if _is_folder(path) and not naming.updates]
    for task in tasks:
        # A file that is there already may be an original, which cannot be told from an earlier translation.
        if folder := next((each for each in folders if _exists_in(task.destination, each)), None):
            fill = "add --update to fill in what it lacks, " if _catalog(task.file, naming) else ""
            raise click.UsageError(
                f"{task.destination} exists inside the input folder {folder}, and may be an original; "
                f"{fill}give -o a new folder or one outside it, or delete the earlier translations"
            )


def _is_bilingual(file: Path, naming: Naming) -> bool:
    """Whether it holds its sources beside its translations, so that it can be its own template."""
    named = format_of(file)
    return (naming.format or (named and named.name)) in ("po", "xliff") and file.suffix.lower() != ".pot"


def _catalog(file: Path, naming: Naming) -> CatalogName | None:
    return catalog_name(_absolute(file), naming.format, naming.pair.source)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps the name that it was given)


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


def _place(
    path: Path, output: Path | None, excluded: Sequence[str], naming: Naming, left_out: Counter[str]
) -> Iterator[_Placed]:
    """Each file to translate under one input, with its destination. The others are counted in `left_out`."""
    is_folder = _is_folder(path)
    for file in _find(path, output, excluded, naming, left_out) if is_folder else [path]:
        source, habit = _absolute(file), habitual_path(file, naming)
        if output is None:
            destination = habit or with_language(source, naming.pair)
            yield _Placed(file, destination if file.is_absolute() else Path(os.path.relpath(destination)), True)
        elif habit and not is_folder:
            yield _Placed(file, _into(output, source, habit, naming.pair.target), True)
        elif habit and habit.is_relative_to(_absolute(path)):
            yield _Placed(file, output / habit.relative_to(_absolute(path)), True)
        else:  # the folder itself may name the language, as in `locales/en -o locales/de`
            name = file.relative_to(path) if is_folder else Path(file.name)
            yield _Placed(
                file, output / (name.with_name(habit.name) if habit else name), bool(habit or _catalog(file, naming))
            )


def _into(output: Path, source: Path, habit: Path, target: str) -> Path:
    """The part of the habitual path that differs from the source's, under a folder that may hold some of it already."""
    same = sum(1 for _ in takewhile(bool, map(eq, source.parts, habit.parts[:-1])))
    tail, given = habit.parts[same:], _absolute(output).parts
    for count in range(len(tail) - 1, 0, -1):
        first, *rest = given[-count:]
        if tuple(rest) == tail[1:count] and (first == tail[0] or names_language(first, target)):
            return output.joinpath(*tail[count:])
    return output.joinpath(*tail)


def _find(
    folder: Path, output: Path | None, excluded: Sequence[str], naming: Naming, left_out: Counter[str]
) -> list[Path]:
    """The files of a folder to translate. Without -o, or for an update, those are only its message catalogues."""

    def is_wanted(each: Path) -> bool:
        is_hidden = each.name.startswith((".", "~$"))  # the second is a lock file of Word's
        return not (is_hidden or _is_excluded(folder.name / each.relative_to(folder), excluded))

    # An update's output folder may hold the sources too, as `locales` does.
    found = list(_walk(folder, output.resolve() if output and not naming.updates else None, is_wanted))
    named = next((each for each in FORMATS if each.name == naming.format), None)
    takes_documents = output and not naming.updates and not (named and named.is_catalog)
    chosen = set(_source_catalogs(found, folder, naming))
    chosen.update(file for file in found if takes_documents and (each := format_of(file)) and not each.is_catalog)
    chosen.difference_update(translated_subtitles(found, naming.pair.source))
    others = Counter(file.suffix.lower() for file in found if file not in chosen)
    if not chosen:
        endings = ", ".join(sorted(ending for each in FORMATS if not each.is_catalog for ending in each.endings))
        documents = f"no file that ends in {endings}, and " if takes_documents else ""
        notice = f"; {describe_left_out(others)}" if others else ""
        raise click.UsageError(f"{folder} holds {documents}no message catalogue in the source language{notice}")
    left_out += others
    return [file for file in found if file in chosen]


def _source_catalogs(files: Sequence[Path], folder: Path, naming: Naming) -> Iterator[Path]:
    """Of those that would get the same translation, as `en.json` and `en-GB.json` would, it is the nearest."""
    source = ENGLISH if naming.pair.source == AUTO else naming.pair.source
    ranked: dict[Path, list[tuple[bool, bool, bool, Path]]] = {}
    for file in files:
        own, catalog = format_by_path(_absolute(file)), _catalog(file, naming)
        if not (own and catalog and naming.format in (None, own.name)) or is_in_dependency(file.relative_to(folder)):
            continue
        if catalog.is_source(is_format_named=bool(naming.format)):
            language = catalog.language
            rank = bool(language), language != source, language not in (primary_language(source), "en-US"), file
            ranked.setdefault(catalog.translated(naming.pair.target) or file, []).append(rank)
    return (min(ranks)[-1] for ranks in ranked.values())


def _walk(folder: Path, output: Path | None, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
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
