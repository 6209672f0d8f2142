"""What to measure, as `jethro tune` and `jethro-tuner` take it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import click

from jethro.levels import DEFAULT_BUDGET_SECONDS, DEFAULT_NODE_TYPE, MAX_UNIT_SIZE
from jethro.pair import EVERY_PAIR, Pair
from jethro.settings.options import setting
from jethro.settings.values import Number
from jethro.text import decode, detect_encoding
from jethro.v1 import common_pb2, tuner_pb2

_MAX_TESTBED_CHARACTERS = 1_000_000


def _parse_size_class(text: str) -> tuple[str, int]:
    name, _, min_words = text.partition("=")
    if not (name and min_words.isdecimal() and len(min_words) < 9):
        raise ValueError(f"{text!r} is not NAME=WORDS, such as small=400")
    return name, int(min_words)


def _read_testbed(name: str) -> str:
    path, texts = Path(name), []
    for file in sorted(path.glob("*.txt")) if path.is_dir() else [path]:
        try:
            content = file.read_bytes()
            texts.append(decode(content, detect_encoding(content)).removeprefix("\ufeff"))
        except OSError as error:
            raise ValueError(f"cannot read the testbed {file}: {error.strerror}") from None
        except ValueError:
            raise ValueError(f"the testbed {file} is not text") from None
    if not any(text.strip() for text in texts):
        raise ValueError(f"the testbed {path} holds no text")
    return "\n".join(texts)[:_MAX_TESTBED_CHARACTERS]


@dataclass(frozen=True)
class TuneSettings:
    testbed: str | None = setting(None, _read_testbed, "PATH", "A text, or a folder of .txt files, to time.")
    budget: float = setting(DEFAULT_BUDGET_SECONDS, Number(1, 1e6), "SECONDS", "The most time to take.")
    size_class: tuple[tuple[str, int], ...] = setting(
        (),
        _parse_size_class,
        "NAME=WORDS",
        "A class, by its smallest job. Repeatable. Unset: xsmall=0, small=400, medium=1300, large=5000.",
    )
    unit_size: tuple[int, ...] = setting((), click.IntRange(1, MAX_UNIT_SIZE), "N", "Also try this. Repeatable.")
    max_slots: int | None = setting(
        None, click.IntRange(1, 512), "N", "The most to try. Unset: 12 for Moses, otherwise 128 or the engine's own."
    )
    node_type: str = setting(DEFAULT_NODE_TYPE, str, "NAME", "The name that the levels carry.")
    pair: Pair | None = setting(
        None, Pair.parse, "PAIR", "The pair to time for --engine all. Unset: one with a testbed, best if on disk."
    )

    def request(self, pair: Pair, seconds: float) -> tuner_pb2.TuneRequest:
        timed = self.pair if pair == EVERY_PAIR else pair
        request = tuner_pb2.TuneRequest(
            pair=common_pb2.Pair(source=timed.source, target=timed.target) if timed else None,
            all_pairs=pair == EVERY_PAIR,
            testbed=self.testbed or "",
            size_classes=dict(self.size_class),
            unit_sizes=self.unit_size,
            max_slots=self.max_slots or 0,
            node_type=self.node_type,
        )
        request.budget.FromMilliseconds(max(int(1000 * seconds), 1))
        return request

    def check_pair(self, pairs: Collection[Pair]) -> None:
        if self.pair and EVERY_PAIR not in pairs:
            raise click.UsageError("--pair needs --engine all; other engines are measured with their own pair")
