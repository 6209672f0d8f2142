"""The built-in engine takes raw text."""

from collections.abc import Sequence
from typing import NamedTuple

from jethro_parser.protected import Protector


class RawSentence(NamedTuple):
    text: str

    def restore(self, translation: str, alignment: Sequence[int]) -> str:
        return translation


class NeuralDialect:
    protector = Protector(stem="X")

    def prepare(self, sentence: str) -> RawSentence:
        return RawSentence(sentence)
