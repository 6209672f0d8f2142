"""Splices translated sentences into the source."""

from bisect import bisect_left
from collections.abc import Sequence

import regex

from jethro.languages.scripts import CJK
from jethro_parser.document.marks import Kind, Mark, Marked
from jethro_parser.document.model import Edit, Passage, SentenceSpan
from jethro_parser.document.problems import Notice, Problem, UnsoundError

_ENDS_IN_CJK = regex.compile(rf"[{CJK}]\W{{0,5}}$", regex.REVERSE)


class Rebuilder:
    """Takes the translations in order, and returns the output that each one completes."""

    def __init__(self, source: str, position: int = 0) -> None:
        self._source = source
        self.position = position  # the output so far stands for the source up to here
        self._edits: list[Edit] = []  # past `position`, in order
        self._draft: _Draft | None = None
        self._variants: list[tuple[Passage, Marked]] = []  # of one range, with their translations
        self._outcomes: dict[int, str | Problem] = {}  # by slot, for the passage that is being assembled
        self._failures: list[Notice] = []

    def edit(self, edit: Edit) -> None:
        """Record an edit. It replaces any earlier edits inside its range, since its text already includes them."""
        if edit.start >= self.position:
            self._edits[self._edits_within(edit.start, edit.end)] = [edit]

    def add(
        self, sentence: SentenceSpan, translation: str, marks: Sequence[Mark], problem: Problem | None = None
    ) -> str:
        """`problem` is why the translation is only the source."""
        passage = sentence.passage
        if self._variants and not _are_variants(passage, self._variants[0][0]):
            self._join_variants()
        if problem and passage.slot is not None:
            self._outcomes.setdefault(passage.slot, problem)
        if passage.if_translated and translation != sentence.text:
            for edit in passage.if_translated:
                self.edit(edit)
        if passage.render is None:
            end, gap = sentence.gap_end or sentence.end, _gap_after(sentence, translation)
            self.edit(Edit(passage.start + sentence.start, passage.start + end, translation + gap))
        else:
            draft = self._draft = self._draft or _Draft(passage)
            draft.add(sentence, translation, marks)
            if sentence.ends_passage:
                self._draft = None
                text = draft.finish()
                if passage.variant:
                    self._variants.append((passage, Marked(text, draft.marks)))
                elif text != passage.text:
                    self._render(passage, Marked(text, draft.marks))
        if sentence.released_at is None:
            return ""
        if sentence.outer and sentence.outer.assemble:
            self._join_variants()
            outcomes, self._outcomes = self._outcomes, {}
            self._assemble(sentence.outer, outcomes)
        return self._release(sentence.released_at)

    def skip(self, passage: Passage) -> None:
        """Take a passage that has no sentence. It may come ahead of its turn."""
        self._assemble(passage, {})

    def take_failures(self) -> list[Notice]:
        """The strings that the passages assembled since the last call had to leave out."""
        failures, self._failures = self._failures, []
        return failures

    def finish(self) -> str:
        is_complete = self.position == len(self._source) and not (self._edits or self._variants)
        return "" if is_complete else self._release(len(self._source))

    def _join_variants(self) -> None:
        variants, self._variants = self._variants, []
        if any(translation.text != passage.text for passage, translation in variants):
            last = variants[-1][0]
            assert last.variant
            joined = last.variant.join({each.variant.number: made for each, made in variants if each.variant})
            self._render(last, joined)

    def _render(self, passage: Passage, translation: Marked) -> None:
        assert passage.render
        if passage.slot is None:
            self.edit(Edit(passage.start, passage.end, passage.render(*translation, self._copy)))
        elif passage.slot not in self._outcomes:
            try:
                self._outcomes[passage.slot] = passage.render(*translation, self._copy)
            except UnsoundError as error:
                self._outcomes[passage.slot] = error.problem

    def _assemble(self, passage: Passage, outcomes: dict[int, str | Problem]) -> None:
        if passage.assemble:
            text, failures, edits = passage.assemble(outcomes)
            self._failures += failures
            for edit in edits:
                self.edit(edit)
            if text is not None:
                self.edit(Edit(passage.start, passage.end, text))

    def _release(self, end: int) -> str:
        if self._variants:
            self._join_variants()
        output = self._copy(self.position, end)
        del self._edits[self._edits_within(self.position, end)]
        self.position = end
        return output

    def _copy(self, start: int, end: int) -> str:
        pieces: list[str] = []
        for edit in self._edits[self._edits_within(start, end)]:
            pieces += self._source[start : edit.start], edit.text
            start = edit.end
        return "".join(pieces) + self._source[start:end]

    def _edits_within(self, start: int, end: int) -> slice:
        return slice(bisect_left(self._edits, (start,)), bisect_left(self._edits, (end,)))


class _Draft:
    """The translation of a passage so far."""

    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._pieces: list[str] = []
        self._length = 0
        self.marks: list[Mark] = []
        self._used_text = self._used_marks = 0

    def add(self, sentence: SentenceSpan, translation: str, marks: Sequence[Mark]) -> None:
        self._copy_to(sentence.start, sentence.mark_range.start)
        gap = _gap_after(sentence, translation)
        self._append(translation + gap, _open_after_gap(marks, len(translation), len(gap)) if gap else marks, 0)
        self._used_text, self._used_marks = sentence.gap_end or sentence.end, sentence.mark_range.stop

    def finish(self) -> str:
        self._copy_to(len(self._passage.text), len(self._passage.marks))
        return "".join(self._pieces)

    def _copy_to(self, text_end: int, marks_end: int) -> None:
        text, marks = self._passage.text, self._passage.marks
        self._append(text[self._used_text : text_end], marks[self._used_marks : marks_end], self._used_text)

    def _append(self, text: str, marks: Sequence[Mark], origin: int) -> None:
        self.marks += [mark.at(mark.offset - origin + self._length) for mark in marks]
        self._pieces.append(text)
        self._length += len(text)


def _are_variants(passage: Passage, first: Passage) -> bool:
    return passage.variant is not None and (passage.start, passage.slot) == (first.start, first.slot)


def _gap_after(sentence: SentenceSpan, translation: str) -> str:
    """What parts a translation from the next: no space after Chinese or Japanese, and one after anything else.

    It depends on no other sentence, so a job that is resumed writes the same.
    """
    if sentence.gap_end is None:
        return ""
    gap = sentence.passage.text[sentence.end : sentence.gap_end]
    if translation == sentence.text:
        return gap
    if _ENDS_IN_CJK.search(translation):
        return gap.strip()
    return f" {gap.strip()} " if gap.strip() else gap.replace("\u3000", " ") or " "


def _open_after_gap(marks: Sequence[Mark], end: int, gap: int) -> list[Mark]:
    """A tag that opens at a sentence's end is the next sentence's, so the space goes before it."""
    opening = (index for index, mark in enumerate(marks) if mark.offset == end and mark.kind is Kind.OPEN)
    first = next(opening, len(marks))
    return [*marks[:first], *(mark.at(mark.offset + gap) for mark in marks[first:])]
