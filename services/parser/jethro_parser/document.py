"""A document is its source, with translations spliced in.

A format only says where the prose is. All that lies outside its passages is copied from the source,
and so is a passage whose translation equals its text.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Passage:
    """A run of prose that no sentence crosses. A format yields them in order, without overlap."""

    start: int
    end: int
    text: str
    # Writes a translation of `text` in the source's syntax. Without it, `text` is `source[start:end]`,
    # and each sentence is released without waiting for the rest of the passage.
    render: Callable[[str], str] | None = None


@dataclass(frozen=True, slots=True)
class Sentence:
    passage: Passage
    start: int  # in the passage's text
    end: int
    is_last: bool

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def released_at(self) -> int:
        """Where in the source the output that holds its translation ends."""
        return self.passage.end if self.passage.render else self.passage.start + self.end


class Rebuilder:
    """Takes the translations in order, and returns the output that each one completes."""

    def __init__(self, source: str, position: int = 0) -> None:
        self._source = source
        self.position = position  # the output so far stands for the source up to here
        self._held: list[str] = []  # of a passage that is rendered whole
        self._held_end = 0

    def add(self, sentence: Sentence, translation: str) -> str:
        passage = sentence.passage
        if passage.render is None:
            return self._splice(passage.start + sentence.start, passage.start + sentence.end, translation)

        self._held += passage.text[self._held_end : sentence.start], translation
        self._held_end = sentence.end
        if not sentence.is_last:
            return ""
        translated = "".join(self._held) + passage.text[sentence.end :]
        self._held, self._held_end = [], 0
        if translated == passage.text:
            return self._copy_to(passage.end)
        return self._splice(passage.start, passage.end, passage.render(translated))

    def finish(self) -> str:
        return self._copy_to(len(self._source))

    def _splice(self, start: int, end: int, replacement: str) -> str:
        before = self._copy_to(start)
        self.position = end
        return before + replacement

    def _copy_to(self, end: int) -> str:
        start, self.position = self.position, end
        return self._source[start:end]
