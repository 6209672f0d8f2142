"""Where a phrase or a placeholder begins and ends as a whole word, in scripts with spaces and without."""

import re

from jethro.languages.scripts import HANGUL, UNSPACED, has_unspaced
from jethro.moses_protocol.placeholder import PLACEHOLDER_STEM

PLACEHOLDER = re.compile(rf"{PLACEHOLDER_STEM}[0-9]+")

_SYMBOL = re.compile(r"[|\\=*^~#@+&/_]")
_SYMBOLS = r"(?:[|\\=*^~]|[#@+&/_]{2,}+)++"  # alone, the last six can stand for a word, or mark a key
_BARE_SYMBOLS = re.compile(rf"(?<=[^\W_]){_SYMBOLS}(?=\w)|(?<!\S){_SYMBOLS}(?!\S)")
_START = re.compile(rf"(?<![^\W{UNSPACED}])")
_END = rf"(?![^\W{UNSPACED}{HANGUL}])"  # Korean joins its particles to a word


def bare_symbols(text: str) -> list[str]:
    """The runs of symbols such as `||` that stand alone or inside a word. No language has another way to write them."""
    return _BARE_SYMBOLS.findall(text) if _SYMBOL.search(text) else []


def whole_phrase(phrase: str) -> re.Pattern[str]:
    """A pattern for the phrase where it is not part of a longer word. A placeholder may take a prefix or an ending."""
    if PLACEHOLDER.fullmatch(phrase):
        return re.compile(rf"(?<![A-Za-z0-9_]){phrase}(?![0-9])")
    start, end = "" if has_unspaced(phrase[0]) else _START.pattern, "" if has_unspaced(phrase[-1]) else _END
    return re.compile(start + re.escape(phrase) + end)


def starts_word(text: str, offset: int) -> bool:
    return bool(_START.match(text, offset)) or has_unspaced(text[offset : offset + 1])


def needs_no_space(character: str) -> bool:
    """Whether a word may touch the character, as it may a Chinese letter or punctuation mark."""
    return has_unspaced(character) or "\u3001" <= character <= "\u301f" or "\uff01" <= character <= "\uff1f"
