"""Text to tokens and back."""

from collections.abc import Mapping, Sequence
from itertools import chain

import sentencepiece

GAP = "\N{DOUBLE QUESTION MARK}"  # stands where the model wrote its unknown token
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # how SentencePiece writes one
_CONTROLS = ("<s>", "</s>", "<pad>")


class Pieces:
    """One language's SentencePiece model. Marian numbers the pieces by a table of its own, given as `ids`."""

    def __init__(self, serialised: bytes, ids: Mapping[str, int] | None = None) -> None:
        self._model = sentencepiece.SentencePieceProcessor()
        self._model.load_from_serialized_proto(serialised)
        self._own: list[str] = self._model.id_to_piece(list(range(self._model.get_piece_size())))
        self.ids = ids or {piece: token for token, piece in enumerate(self._own)}
        self._letters = frozenset(p for p in self._own if len(p) == 1 and p in self.ids and p.isprintable()) - {
            GAP,
            _SPACE,
        }

    def can_spell(self, word: str) -> bool:
        """Whether the model would see these very characters. SentencePiece alone reads 10² as 102."""
        return self._letters.issuperset(word)

    def encode(self, word: str) -> list[int]:
        """A piece that the table lacks is spelt out, not lost."""
        pieces = (self._own[own] for own in self._model.encode(word))
        parts = chain.from_iterable([piece] if piece in self.ids else piece for piece in pieces)
        return list(map(self.token_of, parts))

    def token_of(self, piece: str) -> int:
        return self.ids.get(piece.replace(" ", _SPACE), self.ids["<unk>"])

    def likelihood(self, word: str) -> float:
        """The logarithm of how common the word's pieces were in the text that they were learnt from."""
        return float(sum(map(self._model.get_score, self._model.encode(word))))

    def frequencies(self) -> dict[int, float]:
        """The same logarithm for each ordinary piece, by token."""
        ordinary = (
            own for own in range(len(self._own)) if not self._model.is_control(own) and not self._model.is_unknown(own)
        )
        return {self.ids[self._own[own]]: self._model.get_score(own) for own in ordinary if self._own[own] in self.ids}


class Vocabulary:
    def __init__(self, source: Pieces, target: Pieces, prefix: Sequence[int]) -> None:
        self.source = source
        self.target = target
        self.text_span = slice(len(prefix), -1)  # where a text's own tokens lie in its frame
        self._prefix = prefix
        self._spellings = {token: piece.replace(_SPACE, " ") for piece, token in target.ids.items()}
        self._spellings |= {target.ids[piece]: "" for piece in _CONTROLS if piece in target.ids}
        self._spellings[target.ids["<unk>"]] = GAP

    def encode(self, text: str) -> list[int]:
        """A source text's own tokens."""
        return self.encode_words(text.split())[0]

    def encode_words(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """The tokens of the words, and the word of each token."""
        spellings = [self.source.encode(word) for word in words]
        return list(chain(*spellings)), [index for index, tokens in enumerate(spellings) for _ in tokens]

    def frame(self, tokens: Sequence[int]) -> list[int]:
        """The model's whole input for a text's tokens."""
        return [*self._prefix, *tokens, self.source.ids["</s>"]]

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join("".join(map(self.spell, tokens)).split())

    def spell(self, token: int) -> str:
        """A target token's characters, with a space if it starts a word."""
        return self._spellings.get(token, GAP)
