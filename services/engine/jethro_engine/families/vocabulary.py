"""Text to tokens and back."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import sentencepiece

GAP = "\N{DOUBLE QUESTION MARK}"  # stands where the model wrote its unknown token, or bytes that are not UTF-8
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # how SentencePiece writes one
_CONTROLS = ("<s>", "</s>", "<pad>")
_SYMBOL = re.compile(r"__\w+__")  # Mozilla reserves such pieces, `__source__` for one, for use in training


def _own_pieces(model: sentencepiece.SentencePieceProcessor) -> list[str]:
    return list(model.id_to_piece(list(range(model.get_piece_size()))))


class _OwnIds(Mapping[str, int]):
    """SentencePiece's own number for each piece. A dictionary of them would take 6 MB."""

    def __init__(self, model: sentencepiece.SentencePieceProcessor) -> None:
        self._model = model

    def __getitem__(self, piece: str) -> int:
        token: int = self._model.piece_to_id(piece.encode(errors="replace").decode())
        if self._model.id_to_piece(token) != piece:  # it gives the unknown token for a piece that it lacks
            raise KeyError(piece)
        return token

    def __iter__(self) -> Iterator[str]:
        return iter(_own_pieces(self._model))

    def __len__(self) -> int:
        return int(self._model.get_piece_size())


class Pieces:
    """One language's SentencePiece model. OPUS-MT numbers the pieces by a table of its own, given as `ids`."""

    def __init__(self, serialised: bytes, ids: Mapping[str, int] | None = None) -> None:
        self._model = model = sentencepiece.SentencePieceProcessor()
        model.load_from_serialized_proto(serialised)
        self.ids = ids or _OwnIds(model)
        if "<unk>" not in self.ids or not all(type(token) is int and token >= 0 for token in (ids or {}).values()):
            raise ValueError("a vocabulary needs <unk>, and a whole number for each piece")
        self._pieces = dict(zip(ids.values(), ids, strict=True)) if ids else None  # by token, if numbered by a table
        self.spell = cache(self._spell)  # made as they are met, since spelling every token would slow the start
        own = _own_pieces(model)
        letters = (piece for piece in own if len(piece) == 1 and piece.isprintable() and piece in self.ids)
        self._letters = frozenset(letters) - {GAP, _SPACE}
        symbols = (piece for piece in own if "__" in piece and _SYMBOL.fullmatch(piece))
        self._symbols = [p for p in symbols if not model.get_score(model.piece_to_id(p))]
        bytes_ = {f"<0x{byte:02X}>": byte for byte in range(256)}
        # With byte fallback, a character that has no piece is spelt in UTF-8. This gives the byte of each such token.
        self.bytes = {self.ids[p]: byte for p, byte in bytes_.items() if p in self.ids}
        self.symbols = frozenset(self.ids[piece] for piece in self._symbols if piece in self.ids)

    def can_spell(self, word: str) -> bool:
        """Whether the model would see these very characters. SentencePiece alone reads 10² as 102."""
        if self.has_pieces(word):
            return True
        if any(symbol in word for symbol in self._symbols):
            return False
        # A character with no piece of its own may still be part of a longer piece, or be spelt in bytes.
        if GAP in word or not word.isprintable() or self.ids["<unk>"] in self.encode(word):
            return False
        return bool(self._model.decode(self._model.encode(word)) == word)

    def unspellable(self, text: str) -> set[str]:
        """The characters to take out of a text without spaces, so that the model can spell all that is left."""
        if self.can_spell(text):
            return set()
        suspects = {character for character in set(text) if not self.can_spell(character)}
        known = "".join(piece for piece in self._model.encode(text, out_type=str) if piece in self.ids)
        counts, known_counts = Counter(text), Counter(known)
        unknown = {character for character in suspects if known_counts[character] != counts[character]}
        rest = text.translate(dict.fromkeys(map(ord, unknown), " ")).split()
        return unknown if all(map(self.can_spell, rest)) else suspects

    def has_pieces(self, text: str) -> bool:
        """Whether each character has a piece of its own, and together they spell no reserved symbol."""
        return self._letters.issuperset(text) and not any(map(text.__contains__, self._symbols))

    def encode(self, word: str) -> list[int]:
        """A piece that the table lacks is spelt letter by letter, so that it is not lost."""
        if not self._pieces:
            tokens: list[int] = self._model.encode(word)
            return tokens
        pieces = self._model.id_to_piece(self._model.encode(word))
        parts = chain.from_iterable([piece] if piece in self.ids else piece for piece in pieces)
        return [self.ids.get(part, self.ids["<unk>"]) for part in parts]

    def encode_character(self, character: str) -> list[int]:
        """The tokens of one character inside a word: its piece, or else its bytes."""
        if (piece := character.replace(" ", _SPACE)) in self.ids or not self.bytes:
            return [self.ids.get(piece, self.ids["<unk>"])]
        return [self.ids[f"<0x{byte:02X}>"] for byte in character.encode()]

    def likelihood(self, word: str) -> float:
        """The logarithm of how common the word's pieces were in the text that they were learnt from."""
        model, rarest = self._model, -20.0  # a byte's own score is 0, as if it were certain
        return float(sum(rarest if model.is_byte(own) else model.get_score(own) for own in model.encode(word)))

    def frequencies(self) -> dict[int, float]:
        """The same logarithm for each piece that was learnt from text, by token."""
        model, special = self._model, {*self.bytes, *self.symbols}
        return {
            self.ids[piece]: model.get_score(own)
            for own, piece in enumerate(_own_pieces(model))
            if piece in self.ids and not (model.is_control(own) or model.is_unknown(own) or self.ids[piece] in special)
        }

    def _spell(self, token: int) -> str:
        """A token by itself, with a space if it starts a word. A byte is written like `<0xE2>`."""
        try:
            piece: str = self._pieces[token] if self._pieces else self._model.id_to_piece(token)
        except LookupError:
            return GAP
        return GAP if piece == "<unk>" else "" if piece in _CONTROLS else piece.replace(_SPACE, " ")

    def spell_each(self, tokens: Sequence[int]) -> list[str]:
        """The characters that each token adds. Of the bytes of one character, the last adds it."""
        if (bytes_ := self.bytes).keys().isdisjoint(tokens):
            return list(map(self.spell, tokens))
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        added = (decode(bytes([bytes_[t]])) if t in bytes_ else decode(b"", True) + self.spell(t) for t in tokens)
        return [characters.replace("\N{REPLACEMENT CHARACTER}", GAP) for characters in added]


class Frame(NamedTuple):
    """The tokens that a family puts around a source text: a task's prefix, a language's token, the end token."""

    before: Sequence[int]
    after: Sequence[int]


class Vocabulary:
    def __init__(self, source: Pieces, target: Pieces, frame: Frame) -> None:
        self.source = source
        self.target = target
        self.text_span = slice(len(frame.before), -len(frame.after) or None)  # where a text's tokens lie in its frame
        self._frame = frame

    def encode(self, text: str) -> list[int]:
        """A source text's own tokens."""
        return self.source.encode(" ".join(text.split()))

    def frame(self, tokens: Sequence[int]) -> list[int]:
        """The model's whole input for a text's tokens."""
        return [*self._frame.before, *tokens, *self._frame.after]

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join("".join(self.target.spell_each(tokens)).split())

    def spell(self, token: int) -> str:
        return self.target.spell(token)
