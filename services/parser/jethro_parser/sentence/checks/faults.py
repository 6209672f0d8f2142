"""What a check finds."""

from collections.abc import Sequence
from typing import NamedTuple

from jethro_parser.sentence.placeholders import Span

Replacement = tuple[int, int, str]


class Faults(NamedTuple):
    mends: Sequence[Replacement] = ()  # in the translation, for what can be put right where it stands
    damaged: Sequence[Span] = ()  # in the source, for what must be hidden from the engine
