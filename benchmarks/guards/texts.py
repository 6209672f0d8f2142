"""The texts that the checks are measured on, with a line for each sentence, paragraph or string."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.engine_rig import SHARED
from jethro.pair import Pair

NAMES = "newstest2013", "newstest2014", "ntrex", "book", "interface"  # thresholds are set on the first alone
_DATA = SHARED / "data"


class Text(NamedTuple):
    lines: list[str]
    references: list[str]  # none, unless it is news that people have translated into the pair's target


def read_text(name: str, pair: Pair) -> Text:
    if name in ("book", "interface"):
        parts = (" ".join(each.split()) for each in (_paragraphs() if name == "book" else dict.fromkeys(_strings())))
        return Text([each for each in parts if each], [])
    paths = (_DATA / "wmt" / f"{name}.{side}" for side in pair)
    return Text(*(path.read_text("utf-8").rstrip("\n").split("\n") if path.exists() else [] for path in paths))


def _paragraphs() -> list[str]:
    return re.split(r"\n\s*\n", (_DATA / "books/en-alice.txt").read_text("utf-8").replace("_", ""))


def _strings() -> Iterator[str]:
    for name in ("gallery.arb", "wonderous.arb"):
        messages = json.loads((_DATA / "formats" / name).read_text("utf-8"))
        yield from (text for key, text in messages.items() if not key.startswith("@"))
