"""The built-in engine takes raw text. It deals with text in capitals itself, since it has the vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple

from jethro.moses_protocol.placeholder import PLACEHOLDER_STEM
from jethro_parser.document.protected import Protector

# Some models cannot spell these. The engine would hide the word together with its sign, and leave it untranslated.
_SIGNS_AT_A_WORD = (
    r"(?<!\S) [{<~^\p{Block=Arrows}]{1,3}+ (?= \p{L}++ [,.;:!?]? \s )",
    r"(?<= \p{L}{2} [.!?]? ) [}~^]{1,3}+ (?= [,.;:!?]? (?!\S) )",
)


class RawSentence(NamedTuple):
    text: str

    @property
    def words(self) -> list[str]:
        return self.text.split()

    def restore(self, translation: str, alignment: Sequence[int]) -> tuple[str, list[str]]:
        return translation, translation.split()


class NeuralDialect:
    protector = Protector(stem=PLACEHOLDER_STEM, extra=_SIGNS_AT_A_WORD)
    shows_counts = True

    def prepare(self, sentence: str) -> RawSentence:
        return RawSentence(sentence)

    def force(self, text: str, start: int, end: int, translation: str) -> str | None:
        return translation
