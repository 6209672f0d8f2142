"""Carries words that the model cannot spell past it, by giving it stand-ins that it can."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count, groupby

from jethro.languages.scripts import UNSPACED
from jethro.moses_protocol.placeholder import PLACEHOLDER_STEM
from jethro_engine.families.vocabulary import Vocabulary
from jethro_engine.translation import Links
from jethro_engine.words import LONG_NUMBER, ROUND_NUMBER, whole_phrase, word_at

_LONGEST_WORD = 60  # anything longer is data, which the model would garble

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛‹›′´ʼ", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms, which no vocabulary has
    | {"。": ".", "、": ",", "\u0e33": "\u0e4d\u0e32", "\u0eb3": "\u0ecd\u0eb2"}  # and the vowel "am" of Thai and Lao
    | {"…": "...", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\N{ZERO WIDTH SPACE}": " "}
    | dict.fromkeys("\N{SOFT HYPHEN}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}", "")
)
_CHUNK = re.compile(r"(?:(?!--)[^\s—])+|—")
_OPENERS = "\"'‘“„«(["
_CLOSERS = "\"'’”“»)].,;:!?…"
_PLACEHOLDER = re.compile(rf"{PLACEHOLDER_STEM}\d+")
_WORD = re.compile(r"\w+")
_WORDING = re.compile(r"[^\W\d_]{2}|(?![\x00-\u058f])[^\W\d_]")  # beyond the alphabets of Europe, one letter is enough
_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass
class Masked:
    words: list[str] = field(default_factory=list)  # what the model reads
    origins: list[int] = field(default_factory=list)  # for each, its word in the caller's text
    placeholders: dict[str, str] = field(default_factory=dict)  # what each of ours stands for
    accents: dict[str, str] = field(default_factory=dict)  # spellings to restore, should the model copy the words
    phrases: dict[str, str] = field(default_factory=dict)  # by mark: forced translations that stand in `words`
    anchors: dict[str, int] = field(default_factory=dict)  # the caller's word for each mark of `phrases`

    @cached_property
    def text(self) -> str:
        return " ".join(self.words)

    @cached_property
    def _names(self) -> list[str]:
        return _PLACEHOLDER.findall(self.text)

    @property
    def required(self) -> list[str]:
        """The words that a translation must hold: forced phrases, and placeholders, ours or the caller's."""
        return [*self.phrases.values(), *(name for name in self._names if whole_phrase(name).search(self.text))]

    @property
    def has_words(self) -> bool:
        """Lone letters are labels or symbols, for which the model would write others."""
        text = self.text
        for phrase in self.phrases.values():
            text = whole_phrase(phrase).sub("", text, 1)
        return bool(_WORDING.search(_PLACEHOLDER.sub(" ", text)))

    def unmask(self, text: str, links: Links) -> tuple[str, Links] | None:
        """None means that the translation lost or repeated a placeholder, or lacks a forced phrase."""
        if sorted(_PLACEHOLDER.findall(text)) != sorted(self._names):
            return None
        for mark, phrase in sorted(self.phrases.items(), key=lambda item: -len(item[1])):
            places = {word_at(text, match.start()): match for match in whole_phrase(phrase).finditer(text)}
            if not places:
                return None
            first = next((word for word in places if (self.anchors[mark], word) in links), min(places))
            text = text[: places[first].start()] + mark + text[places[first].end() :]
            links = frozenset((s, t if t < first else max(first, t - phrase.count(" "))) for s, t in links)
        if links:
            links = self._anchor(text, links)
        if self.accents:
            text = _WORD.sub(lambda word: self.accents.get(word[0], word[0]), text)
        return _PLACEHOLDER.sub(lambda name: self.placeholders.get(name[0], name[0]), text), links

    def _anchor(self, text: str, links: Links) -> Links:
        """Marks and placeholders that occur once need no attention to tell where they went."""
        names = [(n, s) for word, s in zip(self.words, self.origins, strict=True) for n in _PLACEHOLDER.findall(word)]
        sources = self.anchors | {name: source for name, source in names if self._names.count(name) == 1}
        known = {
            (sources[symbol], target)
            for target, word in enumerate(text.split())
            for symbol in (*word, *_PLACEHOLDER.findall(word))
            if symbol in sources
        }
        settled = {target for _, target in known}
        return frozenset(known | {(source, target) for source, target in links if target not in settled})


def mask(text: str, vocabulary: Vocabulary, forced: Mapping[str, str], hide_numbers_and_terms: bool = False) -> Masked:
    """`forced` has the translation of each mark. Where it can, it stands in the source, for the model to copy.

    Being wary hides those too, and long numbers. They then come through, but the words around them agree less well.
    """
    masked, can_spell = Masked(), vocabulary.source.can_spell
    taken = set(_PLACEHOLDER.findall(text))  # the caller may have placeholders of its own
    names = (name for number in count(1) if (name := f"{PLACEHOLDER_STEM}{number}") not in taken)

    @cache
    def callers_words() -> set[str]:
        return set(_WORD.findall(text))

    def plainly(part: str) -> str:
        composed = unicodedata.normalize("NFC", part)
        return "".join(c if can_spell(c) else c.translate(_TYPOGRAPHY) for c in composed)

    def is_readable(part: str) -> bool:
        if hide_numbers_and_terms and (LONG_NUMBER.search(part) or ROUND_NUMBER.search(part)):
            return False
        return can_spell(part.replace(" ", "")) and (len(part) <= _LONGEST_WORD or bool(_UNSPACED.search(part)))

    def stand_in(word: str) -> str:
        if word in ("‹", "›") and not can_spell(word):  # alone it is an arrow, not a quotation mark
            return hide(word)
        if is_readable(plain := plainly(word)):
            return plain
        if (
            not hide_numbers_and_terms
            and (phrase := forced.get(word))
            and _is_wording(phrase, vocabulary)
            and is_readable(phrase)
        ):
            masked.phrases[word], masked.anchors[word] = phrase, origin
            return phrase
        # A word such as "naïve" is still worth translating. A capital suggests a name, which must survive.
        if word.isalpha() and word.islower() and (bare := _without_accents(word)).isascii() and is_readable(bare):
            if bare not in callers_words():
                masked.accents[bare] = word
            return bare
        if any(map(can_spell, _UNSPACED.findall(word))):  # no word, but a whole clause that the model can read
            return "".join("".join(run) if known else hide("".join(run)) for known, run in groupby(plain, is_clear))
        return hide(word)

    def is_clear(character: str) -> bool:
        return can_spell(character) and not character.isdigit()  # a digit would lengthen a placeholder's name

    def hide(word: str) -> str:
        masked.placeholders[name := next(names)] = word
        return name

    def replace(match: re.Match[str]) -> str:
        opening, word, closing = _peel(match[0])
        if not is_readable(plainly(opening + closing)):
            return stand_in(match[0])
        # What is joined to a forced span still needs translating.
        parts = re.split("([-/,])", word) if forced.keys() & word else [word]
        return plainly(opening) + "".join(map(stand_in, parts)) + plainly(closing)

    for origin, word in enumerate(text.split()):
        words = [word] if is_readable(word) else _CHUNK.sub(replace, word).split()
        masked.words += words
        masked.origins += [origin] * len(words)
    return masked


def _is_wording(phrase: str, vocabulary: Vocabulary) -> bool:
    """Whether the model could write the phrase as it is, and it would not be taken for a placeholder."""
    is_writable = all(word and vocabulary.target.can_spell(word) for word in phrase.split(" "))
    return is_writable and any(map(str.isalpha, phrase)) and not _PLACEHOLDER.search(phrase)


def _peel(chunk: str) -> tuple[str, str, str]:
    """Part a word from the punctuation and the possessive around it, which the model should see."""
    rest = chunk.lstrip(_OPENERS)
    word = rest.rstrip(_CLOSERS).removesuffix("'s").removesuffix("’s")
    return chunk[: len(chunk) - len(rest)], word, rest[len(word) :]


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
