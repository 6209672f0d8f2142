"""What `--to de,fr` adds to a run: a place and a glossary for each language."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from jethro.cli.files.plan import STANDARD_STREAM, Plan, Task
from jethro.formats import format_of
from jethro.glossary import read_glossary, read_languages
from jethro.languages.tags import parse_language_or_name, primary_language

PLACEHOLDER = "{to}"

_NO_PLACE = "each language needs a place of its own"


def parse_targets(text: str) -> list[str]:
    if not (names := [name for name in map(str.strip, text.split(",")) if name]):
        raise ValueError("name a language, such as de, or several, such as de,fr")
    return list(dict.fromkeys(map(parse_language_or_name, names)))


def plan_targets(
    targets: Sequence[str],
    paths: Sequence[Path],
    option: str | None,
    plan_one: Callable[[str, str | None], Plan],
    names_differ: bool,
) -> Plan:
    """The tasks of all the languages, one language after another, so that an engine loads each model once.

    `option` is the value of -o, and `plan_one` plans for a language and its own -o. `names_differ` is whether
    each translation's name will hold its language, so that all can share a folder.
    """
    if len(targets) > 1 and STANDARD_STREAM in paths and PLACEHOLDER not in (option or ""):
        raise click.UsageError(f"{_NO_PLACE}; give -o a path like text.{PLACEHOLDER}.txt")
    outputs = {target: option and _output_for(target, option, len(targets) > 1, names_differ) for target in targets}
    # One language's translations, inside an input folder, are not another's input.
    places = [Path(each).resolve() for each in outputs.values() if each and len(targets) > 1]
    inside = [place for place in places if _is_inside(place, paths)]
    tasks: list[Task] = []
    left_out = Counter[str]()
    for target, output in outputs.items():
        own, left_out = plan_one(target, output)
        wanted = (
            each for each in own if each.file in paths or not any(map(each.file.resolve().is_relative_to, inside))
        )
        tasks += (task._replace(target=target) for task in wanted)
    if len(targets) > 1 and any(task.destination == STANDARD_STREAM for task in tasks):
        raise click.UsageError(f"{_NO_PLACE}; give -o a folder, or a path with {PLACEHOLDER}")
    for destination, count in Counter(os.path.realpath(task.destination) for task in tasks).items():
        if count > 1:
            raise click.UsageError(f"{count} translations would go to {destination}; put {PLACEHOLDER} in -o")
    return Plan(tasks, left_out)


def read_glossaries(path: Path, source: str, targets: Sequence[str]) -> dict[str, dict[str, str]]:
    """The file's terms for each language. Translations that no title ties to a language cannot serve several."""
    glossaries = {target: read_glossary(path, source=source, target=target) for target in targets}
    if len(languages := set(map(primary_language, targets))) > 1:
        untitled = languages - set(map(primary_language, read_languages(path)))
        has_translations = any(new not in ("", old) for each in glossaries.values() for old, new in each.items())
        if untitled and has_translations:
            raise click.UsageError(f"{path} has no column for {min(untitled)}; title one with each language of --to")
    return glossaries


def _output_for(target: str, option: str, is_one_of_many: bool, names_differ: bool) -> str:
    if PLACEHOLDER in option or not is_one_of_many or Path(option) == STANDARD_STREAM:
        return option.replace(PLACEHOLDER, target)
    if not (folder := Path(option)).is_dir() and (folder.exists() or format_of(folder)):
        example = folder.with_name(f"{folder.stem}.{PLACEHOLDER}{folder.suffix}")
        raise click.UsageError(f"one file cannot hold several languages; give -o a folder, or a path like {example}")
    return f"{folder if names_differ else folder / target}/"


def _is_inside(place: Path, paths: Sequence[Path]) -> bool:
    return any(path.resolve() in place.parents for path in paths)
