"""The built-in engine takes raw text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jethro.moses_protocol.placeholder import PLACEHOLDER_STEM
from jethro_parser.document.protected import Protector

_LONG_WORD = re.compile(r"[^\W\d_]{4}")  # shorter words in capitals, by themselves, are abbreviations
_PLACEHOLDER = re.compile(r"\bx(?=\d)")


class RawSentence(NamedTuple):
    text: str
    source: str

    @property
    def words(self) -> list[str]:
        return self.source.split()

    def restore(self, translation: str, alignment: Sequence[int]) -> tuple[str, list[str]]:
        text = translation if self.text == self.source else translation.upper()
        return text, text.split()


class NeuralDialect:
    protector = Protector(stem=PLACEHOLDER_STEM)

    def prepare(self, sentence: str) -> RawSentence:
        """Models have seen little text in capitals, and copy or garble it."""
        is_shouted = sentence.isupper() and _LONG_WORD.search(sentence)
        return RawSentence(_PLACEHOLDER.sub("X", sentence.capitalize()) if is_shouted else sentence, sentence)

    def force(self, text: str, start: int, end: int, translation: str) -> str | None:
        return translation
