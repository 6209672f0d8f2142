"""What a caller may ask for, and what it gets."""

from dataclasses import dataclass
from typing import NamedTuple

from jethro.moses_protocol.flaw import Flaw

Links = frozenset[tuple[int, int]]  # a source word and a target word


@dataclass(frozen=True)
class Options:
    beam_size: int | None = None  # in place of the engine's
    count: int = 1  # translations, at most
    distinct: bool = False  # whether two ways to the same text count once
    aligned: bool = False
    by_characters: bool = False  # whether the links count words as `aligned_words` does, or as `str.split`
    has_markup: bool = False


class Translation(NamedTuple):
    text: str
    links: Links = frozenset()  # empty unless asked for
    score: float = 0  # the log-probability of the model's tokens
    length: int = 0  # how many those were
    flaw: Flaw | None = None  # why `text` holds a sentence of the source in place of its translation
