"""What an Office file is told about the language of its translation."""

from typing import NamedTuple, Self

from jethro.languages.scripts import Direction, new_direction
from jethro.languages.tags import likely_region, subtags
from jethro.pair import Pair

_NAMED_WITH_SCRIPT = frozenset(["az", "bs", "sr", "uz"])


class Target(NamedTuple):
    language: str  # for proofing. Office knows a language only with a region, as `de-DE`
    direction: Direction | None  # if it is not the source's

    @classmethod
    def of(cls, pair: Pair, asked: str) -> Self:
        """`asked` is the caller's tag, which may name a region where the engine's does not."""
        tag = asked or pair.target
        language, script, _ = subtags(tag)
        names = language, script if language in _NAMED_WITH_SCRIPT else "", likely_region(tag)
        return cls("-".join(filter(None, names)), new_direction(*pair))
