"""Other spellings of a word, for a vocabulary that lacks one of its characters."""

import re
import unicodedata

from jethro.languages.tags import primary_language
from jethro.text import normalize
from jethro_engine.families.vocabulary import Pieces

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛‹›′´ʼ", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms, which no vocabulary has
    | {"。": ".", "、": ",", "\u0e33": "\u0e4d\u0e32", "\u0eb3": "\u0ecd\u0eb2"}  # and the vowel "am" of Thai and Lao
    | {"…": "...", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\N{ZERO WIDTH SPACE}": " "}
    | dict.fromkeys("\N{SOFT HYPHEN}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}\u200e\u200f", "")
)
# Persian and the scripts of India have these inside ordinary words. SentencePiece reads them as spaces.
_JOINER = re.compile(r"(?<=[\u0600-\u0dff])[\u200c\u200d]")
# In these languages "3º" is an everyday word, which models learnt with a plain letter. In English º is a degree.
_HAVE_ORDINAL_SIGNS = frozenset(["es", "gl", "it", "pt"])
_WITH_ORDINAL_SIGN = re.compile(r"[0-9]{1,4}\.?[ºª]s?")
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "ß": "ss"})
_MOST_TOKENS_OF_A_COMMON_WORD = 2


def with_plain_typography(text: str, pieces: Pieces) -> str:
    """The text with plain quotation marks, dashes and letter forms in place of those that the vocabulary lacks."""
    composed = _JOINER.sub(" ", normalize("NFC", text))
    if composed.translate(_TYPOGRAPHY) == composed:
        return composed
    plain = (c.translate(_TYPOGRAPHY) for c in composed)
    return "".join(c if other == c or pieces.can_spell(c) else other for c, other in zip(composed, plain, strict=True))


def with_plain_ordinal(word: str, language: str) -> str:
    """The word with a letter in place of its ordinal sign: "3º" becomes "3o"."""
    is_ordinal = _WITH_ORDINAL_SIGN.fullmatch(word) and primary_language(language) in _HAVE_ORDINAL_SIGNS
    return normalize("NFKC", word) if is_ordinal else word


def respell(word: str, pieces: Pieces, may_lower: bool) -> str | None:
    """A spelling of a run of letters that the model can read and will understand, if there is one.

    "naïve" becomes "naive". A capital suggests a name, which must not change, unless the word is a common one in
    small letters: then "Ça" becomes "ça".
    """
    if word.islower():
        decomposed = normalize("NFD", word.translate(_LIGATURES))
        bare = "".join(c for c in decomposed if not unicodedata.combining(c))
        return bare if bare.isascii() and pieces.can_spell(bare) else None
    small = word.replace("İ", "I").lower()
    is_common = pieces.can_spell(small) and len(pieces.encode(small)) <= _MOST_TOKENS_OF_A_COMMON_WORD
    return small if may_lower and is_common else None
