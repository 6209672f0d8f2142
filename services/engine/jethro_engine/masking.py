"""Carries words that the model cannot spell past it, by giving it stand-ins that it can."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

_LONGEST_WORD = 60  # anything longer is data, which the model would garble

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛‹›′´ʼ", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"…": "...", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\N{ZERO WIDTH SPACE}": " "}
    | dict.fromkeys("\N{SOFT HYPHEN}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}", "")
)
_CHUNK = re.compile(r"(?:(?!--)[^\s—])+|—")
_OPENERS = "\"'‘“„«(["
_CLOSERS = "\"'’”“»)].,;:!?…"
_PLACEHOLDER = re.compile(r"X\d+")  # the model copies these reliably
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Masked:
    text: str
    placeholders: dict[str, str]  # what each of ours stands for
    accents: dict[str, str]  # the spelling of words that lost their accents, should the model copy them

    @property
    def has_words(self) -> bool:
        return any(map(str.isalpha, _PLACEHOLDER.sub("", self.text)))

    def unmask(self, translation: str) -> str | None:
        """None means that the translation lost a placeholder, whether ours or the caller's."""
        if set(_PLACEHOLDER.findall(self.text)) - set(_PLACEHOLDER.findall(translation)):
            return None
        translation = _WORD.sub(lambda word: self.accents.get(word[0], word[0]), translation)
        return _PLACEHOLDER.sub(lambda name: self.placeholders.get(name[0], name[0]), translation)


def mask(text: str, can_spell: Callable[[str], bool]) -> Masked:
    placeholders: dict[str, str] = {}
    accents: dict[str, str] = {}
    taken = set(_PLACEHOLDER.findall(text))  # the caller may have placeholders of its own
    names = (name for number in count(1) if (name := f"X{number}") not in taken)

    def plainly(part: str) -> str:
        composed = unicodedata.normalize("NFC", part)
        return "".join(c if can_spell(c) else c.translate(_TYPOGRAPHY) for c in composed)

    def is_readable(part: str) -> bool:
        return len(part) <= _LONGEST_WORD and can_spell(part.replace(" ", ""))

    def stand_in(word: str) -> str:
        if is_readable(plain := plainly(word)):
            return plain
        # A word such as "naïve" is still worth translating. A capital suggests a name, which must survive.
        if word.isalpha() and word.islower() and (bare := _without_accents(word)).isascii() and is_readable(bare):
            accents[bare] = word
            return bare
        placeholders[name := next(names)] = word
        return name

    def replace(match: re.Match[str]) -> str:
        if is_readable(chunk := match[0]):
            return chunk
        opening, word, closing = _peel(chunk)
        if is_readable(plainly(opening + closing)):
            return plainly(opening) + stand_in(word) + plainly(closing)
        return stand_in(chunk)

    masked = _CHUNK.sub(replace, " ".join(text.split()))
    words = set(_WORD.findall(text))
    return Masked(masked, placeholders, {bare: word for bare, word in accents.items() if bare not in words})


def _peel(chunk: str) -> tuple[str, str, str]:
    """Part a word from the punctuation and the possessive around it, which the model should see."""
    rest = chunk.lstrip(_OPENERS)
    word = rest.rstrip(_CLOSERS).removesuffix("'s").removesuffix("’s")
    return chunk[: len(chunk) - len(rest)], word, rest[len(word) :]


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
