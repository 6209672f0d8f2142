"""A dialect is the form of text that one kind of engine takes and gives."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import grpc

from jethro.errors import JethroError
from jethro.pair import Pair
from jethro.v1 import common_pb2
from jethro_parser.document.protected import Protector


class Prepared(Protocol):
    """A sentence on its way through an engine."""

    @property
    def text(self) -> str:
        """What the engine is given."""

    @property
    def words(self) -> list[str]:
        """The words of `text`, as the sentence spells them."""

    def restore(self, translation: str, alignment: Sequence[int]) -> tuple[str, list[str]]:
        """Turn what the engine gave into ordinary text, and say how that spells each of the engine's words."""


class Dialect(Protocol):
    protector: Protector
    shows_counts: bool  # whether a variable such as {count} is first shown as a number

    def prepare(self, sentence: str) -> Prepared: ...

    def force(self, text: str, start: int, end: int, translation: str) -> str | None:
        """A term's translation in the engine's form, or None if this range of a prepared text cannot be given one."""


@lru_cache(maxsize=256)  # making Moses's tokeniser costs more than a sentence does, and a dialect holds no job's state
def choose_dialect(kind: common_pb2.EngineKind.ValueType, pair: Pair, cased: bool) -> Dialect:
    # Imported late: sacremoses takes half a second to load, which only Moses's users should pay.
    if kind == common_pb2.ENGINE_KIND_MOSES:
        from jethro_parser.dialects.moses import MosesDialect

        return MosesDialect(pair, cased)
    if kind == common_pb2.ENGINE_KIND_NEURAL:
        from jethro_parser.dialects.neural import NeuralDialect

        return NeuralDialect()
    message = f"{pair} is served by a kind of engine ({kind}) that this parser does not know; upgrade the parser"
    raise JethroError(grpc.StatusCode.FAILED_PRECONDITION, message)
