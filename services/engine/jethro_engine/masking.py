"""Carries words that the model cannot spell past it, by giving it stand-ins that it can."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count

from jethro_engine.translation import Links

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


def whole_phrase(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)")


@dataclass
class Masked:
    words: list[str] = field(default_factory=list)  # what the model reads
    origins: list[int] = field(default_factory=list)  # for each, its word in the caller's text
    placeholders: dict[str, str] = field(default_factory=dict)  # what each of ours stands for
    accents: dict[str, str] = field(default_factory=dict)  # spellings to restore, should the model copy the words
    phrases: dict[str, str] = field(default_factory=dict)  # by mark: forced translations that stand in `words`
    anchors: dict[str, int] = field(default_factory=dict)  # the caller's word for each mark of `phrases`

    @property
    def required(self) -> list[str]:
        """What a translation must hold: the forced phrases and every placeholder, ours or the caller's."""
        return [*self.phrases.values(), *self._names]

    @property
    def _names(self) -> list[str]:
        return _PLACEHOLDER.findall(" ".join(self.words))

    @property
    def has_words(self) -> bool:
        text = " ".join(self.words)
        for phrase in self.phrases.values():
            text = text.replace(phrase, "", 1)
        return any(map(str.isalpha, _PLACEHOLDER.sub("", text)))

    def unmask(self, text: str, links: Links) -> tuple[str, Links] | None:
        """None means that the translation lost or repeated a placeholder, or lacks a forced phrase."""
        if sorted(_PLACEHOLDER.findall(text)) != sorted(self._names):
            return None
        for mark, phrase in sorted(self.phrases.items(), key=lambda item: -len(item[1])):
            places = {_word_at(text, match.start()): match for match in whole_phrase(phrase).finditer(text)}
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


def mask(text: str, can_spell: Callable[[str], bool], forced: Mapping[str, str]) -> Masked:
    """`forced` has the translation of each mark. Where it can, it stands in the source, for the model to copy."""
    masked = Masked()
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
        if (phrase := forced.get(word)) and _is_wording(phrase) and is_readable(phrase):
            masked.phrases[word], masked.anchors[word] = phrase, origin
            return phrase
        # A word such as "naïve" is still worth translating. A capital suggests a name, which must survive.
        if word.isalpha() and word.islower() and (bare := _without_accents(word)).isascii() and is_readable(bare):
            if bare not in _WORD.findall(text):
                masked.accents[bare] = word
            return bare
        masked.placeholders[name := next(names)] = word
        return name

    def replace(match: re.Match[str]) -> str:
        opening, word, closing = _peel(match[0])
        if not is_readable(plainly(opening + closing)):
            return stand_in(match[0])
        parts = word.split("-") if forced.keys() & word else [word]  # the rest of a compound still needs translating
        return plainly(opening) + "-".join(map(stand_in, parts)) + plainly(closing)

    for origin, word in enumerate(text.split()):
        words = [word] if is_readable(word) else _CHUNK.sub(replace, word).split()
        masked.words += words
        masked.origins += [origin] * len(words)
    return masked


def _is_wording(phrase: str) -> bool:
    """Whether the model could write the phrase as it is, and it would not be taken for a placeholder."""
    return any(map(str.isalpha, phrase)) and "  " not in phrase and not _PLACEHOLDER.search(phrase)


def _word_at(text: str, offset: int) -> int:
    return len(text[: offset + 1].split()) - 1


def _peel(chunk: str) -> tuple[str, str, str]:
    """Part a word from the punctuation and the possessive around it, which the model should see."""
    rest = chunk.lstrip(_OPENERS)
    word = rest.rstrip(_CLOSERS).removesuffix("'s").removesuffix("’s")
    return chunk[: len(chunk) - len(rest)], word, rest[len(word) :]


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
