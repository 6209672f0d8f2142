"""Text to tokens and back."""

from collections.abc import Sequence
from itertools import chain

import sentencepiece

GAP = "\N{DOUBLE QUESTION MARK}"  # stands where the model wrote its unknown token
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # how SentencePiece writes one


class Vocabulary:
    def __init__(self, serialised: bytes, prefix: str) -> None:
        self._pieces = sentencepiece.SentencePieceProcessor()
        self._pieces.load_from_serialized_proto(serialised)
        self._prefix: list[int] = self._pieces.encode(prefix)
        self._unknown: int = self._pieces.unk_id()

    def __len__(self) -> int:
        return int(self._pieces.get_piece_size())

    def can_spell(self, word: str) -> bool:
        """Whether the model would see these very characters. SentencePiece alone reads 10² as 102."""
        return all(map(self._knows, set(word)))

    def encode(self, text: str) -> list[int]:
        """The text's own tokens."""
        return list(self._pieces.encode(text))

    def encode_words(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """The tokens of the words, and the word of each token."""
        spellings = [self._pieces.encode(word) for word in words]
        return list(chain(*spellings)), [index for index, tokens in enumerate(spellings) for _ in tokens]

    @property
    def text_span(self) -> slice:
        """Where a text's own tokens lie in its frame."""
        return slice(len(self._prefix), -1)

    def frame(self, tokens: Sequence[int]) -> list[int]:
        """The model's whole input for a text's tokens."""
        return [*self._prefix, *tokens, self._pieces.eos_id()]

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join("".join(map(self.spell, tokens)).split())

    def spell(self, token: int) -> str:
        if self._pieces.is_control(token):
            return ""
        return GAP if token == self._unknown else str(self._pieces.id_to_piece(token)).replace(_SPACE, " ")

    def _knows(self, character: str) -> bool:
        is_plain = character.isprintable() and character not in (GAP, _SPACE)
        return is_plain and self._pieces.piece_to_id(character) != self._unknown
