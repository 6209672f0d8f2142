"""The strings of a message catalogue, and how they become passages.

A string is translated whole or not at all, since half a message, or one without its variable, breaks a program.
A reader says where each is and how to write it. What holds for strings in every format is here.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Self

from jethro.moses_protocol.placeholder import PLACEHOLDER_STEM
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_SPAN_DAMAGED
from jethro_parser.document.marks import WORD, Kind, Mark, Marked
from jethro_parser.document.model import PAUSE, Assembly, Copy, Edit, Passage, Scan
from jethro_parser.document.problems import Notice, Problem, UnsoundError
from jethro_parser.document.protected import Protector
from jethro_parser.formats.catalogs.variables import VARIABLE, is_unnumbered, keeps_variables
from jethro_parser.inline import InlineReader
from jethro_parser.inline.icu_syntax import CHOICE
from jethro_parser.inline.pieces import Cursor, Replaced, Token, join, marks_within, restore, split

_PROTECTOR = Protector(PLACEHOLDER_STEM)
_VARIABLE_DAMAGED = Problem(WARNING_REASON_SPAN_DAMAGED, "the engine lost, added or reordered a variable")


class Count(NamedTuple):
    """The variable that a plural form counts by, and the number that an engine is shown in its place."""

    start: int
    end: int
    sample: str


class Form(NamedTuple):
    """One text to translate, without its format's escapes. The marks are the format's own."""

    text: str
    marks: Sequence[Mark] = ()
    count: Count | None = None  # type: ignore[assignment]


def _plain_text(text: str, _marks: Sequence[Mark]) -> str:
    return text


class String(NamedTuple):
    key: str  # what warnings call it
    forms: Sequence[Form]  # one, or each of the target's plural forms
    render: Callable[[str, Sequence[Mark]], str] = _plain_text  # spells a form; it may raise `UnsoundError`
    variables: re.Pattern[str] = VARIABLE
    signs: str = ""  # those of "%{}" that the program reads as syntax even where the string has no variable


Results = Sequence[Sequence[str] | None]  # the rendered forms of each string, or None for one that failed


class Entry(NamedTuple):
    """A range of the source that is written again from the translations of some strings.

    The range is never empty: to insert, cover a neighbouring character. `write` is called even if no string has a
    word, and returns None to keep the range as it is.
    """

    start: int
    end: int
    strings: Sequence[String]
    write: Callable[[Results], str | None]

    @classmethod
    def of(cls, start: int, end: int, string: String, write: Callable[[Sequence[str]], str]) -> Self:
        """The entry for one string, which keeps its range if the string fails."""
        return cls(start, end, [string], lambda results: None if results[0] is None else write(results[0]))


def scan_entries(found: Iterable[Entry | Passage | Edit | Notice], source: str, pair: Pair) -> Scan:
    """Make a passage of each entry. Edits, notices and pauses pass through."""
    reader = InlineReader(source, pair)
    for each in found:
        if isinstance(each, Entry):
            yield from _scan_entry(each, reader)
        else:
            yield each


def _scan_entry(entry: Entry, reader: InlineReader) -> Scan:
    passages: list[Passage] = []
    slots: list[range | None] = []  # of each string's forms among the passages; None if it cannot be translated
    for string in entry.strings:
        if slots:
            yield PAUSE
        first = len(passages)
        forms = [
            reader.read_alone(_passage(entry, string, form, slot)) for slot, form in enumerate(string.forms, first)
        ]
        yield from (notice._replace(key=string.key) for notice in dict.fromkeys(reader.take_notices()))
        if any(CHOICE.search(form.text) and not read.inner for form, read in zip(string.forms, forms, strict=True)):
            slots.append(None)  # an ICU message that cannot be read, as a notice has said
        else:
            passages += forms
            slots.append(range(first, len(passages)))
    yield Passage(entry.start, entry.end, "", inner=passages, assemble=partial(_assemble, entry, slots))


def _passage(entry: Entry, string: String, form: Form, slot: int) -> Passage:
    text, marks = _hide_variables(form, string.variables)
    return Passage(entry.start, entry.end, text, partial(_render, string, form), marks, slot=slot)


def _hide_variables(form: Form, pattern: re.Pattern[str]) -> Marked:
    """Make an atom of the count, and of each variable that is no protected span."""
    tokens = [Token(*each, Kind.ATOM, WORD) for each in _exposed(form, pattern) if not marks_within(form.marks, *each)]
    marked = Marked(form.text, form.marks)
    if tokens:
        marked = join(Cursor(Passage(0, 0, form.text, marks=form.marks), tokens).read(len(form.text)))
    elif not form.count:
        return marked
    marks, hidden = [], 0
    for mark in marked.marks:
        is_count = form.count and mark.width and mark.offset + hidden == form.count.start
        if isinstance(mark.detail, Replaced):
            hidden += len(mark.label) - 1
            mark = mark._replace(is_ordered=is_unnumbered(mark.label))
        marks.append(mark._replace(sample=form.count.sample) if form.count and is_count else mark)
    return Marked(marked.text, marks)


def _exposed(form: Form, pattern: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    prose = ""
    for variable in pattern.finditer(form.text):
        prose = prose or _PROTECTOR.blank(form.text)
        start, end = variable.span()
        is_count = form.count and start == form.count.start
        if WORD not in variable[0] and (is_count or prose[start:end].strip("\0")):
            yield start, end


def _render(string: String, form: Form, text: str, marks: Sequence[Mark], _copy: Copy) -> str:
    if marks:
        text, marks = join(restore(split(text, marks)))
    if not keeps_variables(form.text, text, string.variables, string.signs):
        raise UnsoundError(_VARIABLE_DAMAGED)
    return string.render(text, marks)


def _assemble(entry: Entry, slots: Sequence[range | None], outcomes: Mapping[int, str | Problem]) -> Assembly:
    results: list[Sequence[str] | None] = []
    failures = []
    for string, own in zip(entry.strings, slots, strict=True):
        forms = []
        for slot, form in zip(own or (), string.forms, strict=False):
            outcome = outcomes.get(slot)
            if isinstance(outcome, Problem):
                failures.append(Notice(outcome, entry.start, entry.end, string.key))
                break
            forms.append(string.render(form.text, form.marks) if outcome is None else outcome)
        results.append(forms if len(forms) == len(string.forms) else None)
    return Assembly(entry.write(results), failures)
