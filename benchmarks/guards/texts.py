"""The texts that the guards are measured on. No threshold was set on any of them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from benchmarks.engine_rig import SHARED
from jethro.pair import Pair

_DATA = SHARED / "data"
_HAS_MARKUP = re.compile(r"[%{<\\@\n]")  # the parser would take that out first


class Text(NamedTuple):
    name: str
    lines: list[str]
    references: list[str] | None = None


def texts(pair: Pair) -> Iterator[Text]:
    for name in ("newstest2014", "ntrex"):
        paths = [_DATA / "wmt" / f"{name}.{side}" for side in pair]
        if all(map(Path.exists, paths)):
            yield Text(name, *map(_lines, paths))
    if pair.source == "en":
        paragraphs = re.split(r"\n\s*\n", (_DATA / "books/en-alice.txt").read_text("utf-8").replace("_", ""))
        yield Text("book", [" ".join(each.split()) for each in paragraphs if each.strip()])
        yield Text("interface", [each for each in dict.fromkeys(_interface()) if each and not _HAS_MARKUP.search(each)])
        for name in ("reviews", "chat"):  # model-written
            yield Text(name, _lines(Path(__file__).with_name(f"{name}.txt")))


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").rstrip("\n").split("\n")


def _interface() -> Iterator[str]:
    for name in ("excalidraw.json", "headlamp-i18next.json"):
        yield from _strings(json.loads((_DATA / "formats" / name).read_text("utf-8")))
    for name in ("firebaseui-strings.xml", "wireguard-strings.xml", "symfony-form-1.2.xlf"):
        for element in ElementTree.parse(_DATA / "formats" / name).iter():
            if element.tag.endswith(("string", "}source")) and not len(element):
                yield (element.text or "").strip()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for each in value.values():
            yield from _strings(each)
    elif isinstance(value, str):
        yield value.strip()
