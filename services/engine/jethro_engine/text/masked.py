"""A text as the model reads it, and the way back from the model's translation to the caller's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jethro.moses_protocol.aligned_words import aligned_words
from jethro_engine.text.alignment import Edit, restore_copies, rewrite_target, word_numbers
from jethro_engine.translation import Links
from jethro_engine.words import PLACEHOLDER, bare_symbols, whole_phrase

_WORD = re.compile(r"\w+")
_WORDING = re.compile(r"[^\W\d_]{2}|(?![\x00-\u058f])[^\W\d_]")  # beyond the alphabets of Europe, one letter is enough


@dataclass
class Masked:
    parts: list[tuple[str, range]] = field(default_factory=list)  # each with the caller's words that it stands for
    placeholders: dict[str, str] = field(default_factory=dict)  # what each of ours stands for
    spellings: dict[str, str] = field(default_factory=dict)  # the caller's, should the model copy a respelt word
    phrases: dict[str, str] = field(default_factory=dict)  # by mark: forced translations that stand in the text
    anchors: dict[str, range] = field(default_factory=dict)  # the caller's words for each mark of `phrases`
    copied: set[str] = field(default_factory=set)  # characters that a translation must also have
    lost_first_capital: bool = False

    @cached_property
    def text(self) -> str:
        return " ".join("".join([text for text, _ in self.parts]).split())

    @cached_property
    def _names(self) -> list[str]:
        return PLACEHOLDER.findall(self.text)

    @property
    def required(self) -> list[str]:
        """The words that a translation must hold: forced phrases, and placeholders, ours or the caller's."""
        return [*self.phrases.values(), *(name for name in self._names if whole_phrase(name).search(self.text))]

    @property
    def has_words(self) -> bool:
        """Whether there is anything to translate. Lone letters are labels, for which the model would write others."""
        text = self.text
        for phrase in self.phrases.values():
            text = whole_phrase(phrase).sub("", text, 1)
        return bool(_WORDING.search(PLACEHOLDER.sub(" ", text) if self._names else text))

    def token_origins(self, spellings: Sequence[str]) -> list[range]:
        """For each token of the text, given what it spells, the caller's words that it stands for."""
        by_character = [origin for text, origin in self.parts for c in text if not c.isspace()]
        origins, start = [], 0
        for spelling in spellings:
            length = len(spelling.strip())  # a space, or a character's first byte, belongs to what follows
            covered = by_character[start : start + max(length, 1)] or by_character[-1:]
            origins.append(range(covered[0].start, covered[-1].stop))
            start += length
        return origins

    def unmask(self, text: str, links: Links) -> tuple[str, Links] | None:
        """Undo the masking in a translation. None means that it lost, repeated or lacks something that it must hold."""
        if sorted(PLACEHOLDER.findall(text)) != sorted(self._names) or not self.copied.issubset(text):
            return None
        if any(text.count(run) != self.text.count(run) for run in bare_symbols(self.text)):
            return None
        for mark, phrase in sorted(self.phrases.items(), key=lambda item: -len(item[1])):
            if not (places := list(whole_phrase(phrase).finditer(text))):
                return None
            words, linked = word_numbers(text), {target for source, target in links if source in self.anchors[mark]}
            place = next((each for each in places if words[each.start()] in linked), places[0])
            text, links = rewrite_target(text, links, [Edit(*place.span(), mark)])
        if links:
            links = self._anchor(text, links)
        if self.spellings:
            text = _WORD.sub(lambda word: self.spellings.get(word[0], word[0]), text)
        if self.lost_first_capital:
            text = _WORD.sub(lambda word: word[0][0].upper() + word[0][1:], text, 1)
        names = (name for name in PLACEHOLDER.finditer(text) if name[0] in self.placeholders)
        return restore_copies(text, links, [Edit(*name.span(), self.placeholders[name[0]]) for name in names])

    def _anchor(self, text: str, links: Links) -> Links:
        """Link marks, and placeholders that occur once, to their sources. They need no attention to be found."""
        names = [(name, origin) for part, origin in self.parts for name in PLACEHOLDER.findall(part)]
        sources = self.anchors | {name: origin for name, origin in names if self._names.count(name) == 1}
        known = {
            (source, target)
            for target, word in enumerate(aligned_words(text))
            for symbol in (*word, *PLACEHOLDER.findall(word))
            for source in sources.get(symbol, ())
        }
        settled = {target for _, target in known}
        return frozenset(known | {(source, target) for source, target in links if target not in settled})
