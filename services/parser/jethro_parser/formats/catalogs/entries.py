"""The strings of a message catalogue, and how they become passages.

A string is translated whole or not at all, since half a message, or one without its variable, breaks a program.
A reader says where each is and how to write it. What holds for strings in every format is here.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

from jethro.moses_protocol.placeholder import PLACEHOLDER_STEM
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_SPAN_DAMAGED, WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.marks import BREAK, WORD, Kind, Mark, Marked
from jethro_parser.document.model import PAUSE, Assembled, Copy, Edit, Passage, Scan
from jethro_parser.document.problems import Notice, Problem, UnsoundError
from jethro_parser.document.protected import Protector
from jethro_parser.formats.catalogs.variables import VARIABLE, is_unnumbered, keeps_variables
from jethro_parser.inline import InlineReader
from jethro_parser.inline.icu_syntax import CHOICE
from jethro_parser.inline.pieces import Cursor, Replaced, Token, join, marks_within, restore, split

_PROTECTOR = Protector(PLACEHOLDER_STEM)
_LAYOUT = re.compile(r" ?\r?\n|[\t\r\v\f]++")
_HTML_LABEL = re.compile(r"\A<html>|</html>\Z", re.IGNORECASE)  # as Swing and Qt mark one
_COLOUR = re.compile(r"[&§][0-9a-fk-or](?!\w{0,8}+[=;])")  # the codes of Minecraft's servers
_SURE_COLOUR = re.compile(r"§[a-fk-or]|[&§]\d[^\W\d]|&[a-fk-or][A-Z&\[%{]")
_UNFINISHED_LINE = re.compile(r"\S \S++ \S*[\w,]\Z")
_MAX_LENGTH = 100_000  # a string is held and written whole
_TOO_LONG = Problem(
    WARNING_REASON_UNSUPPORTED_CONTENT, f"a string of over {_MAX_LENGTH} characters was left untranslated; divide it"
)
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
    place: tuple[int, int] | None = None  # the range that warnings give, if it is not all of its entry's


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
        if any(len(form.text) + len(form.marks) > _MAX_LENGTH for form in string.forms):
            slots.append(None)
            yield _about(_TOO_LONG, entry, string)
            continue
        first = len(passages)
        forms = [
            reader.read_alone(_passage(entry, string, form, slot)) for slot, form in enumerate(string.forms, first)
        ]
        yield from (_about(notice.problem, entry, string) for notice in dict.fromkeys(reader.take_notices()))
        if any(CHOICE.search(form.text) and not read.inner for form, read in zip(string.forms, forms, strict=True)):
            slots.append(None)  # an ICU message that cannot be read, as a notice has said
        else:
            passages += forms
            slots.append(range(first, len(passages)))
    yield Passage(entry.start, entry.end, "", inner=passages, assemble=partial(_assemble, entry, slots))


def _about(problem: Problem, entry: Entry, string: String) -> Notice:
    return Notice(problem, *(string.place or (entry.start, entry.end)), string.key)


def _passage(entry: Entry, string: String, form: Form, slot: int) -> Passage:
    text, marks = _hide_syntax(form, string.variables)
    return Passage(entry.start, entry.end, text, partial(_render, string, form), marks, slot=slot)


def _hide_syntax(form: Form, pattern: re.Pattern[str]) -> Marked:
    """Make marks of the count, of each variable that is no protected span, and of tabs and wrapped lines."""
    text, marks, count = form
    if count and marks:  # the count may be an atom of the format's
        marks = [
            each._replace(sample=count.sample) if each.width and each.offset == count.start else each for each in marks
        ]
    tokens = sorted([*_exposed_variables(form, pattern), *_layout(text), *_styles(text)], key=lambda token: token.start)
    if not tokens:
        return Marked(text, marks)
    taken = {each.offset for each in marks if each.width}
    apart = [tokens[0], *(token for before, token in pairwise(tokens) if token.start >= before.end)]
    free = [each for each in apart if not marks_within(marks, *each[:2]) and taken.isdisjoint(range(*each[:2]))]
    text, marks = join(Cursor(Passage(0, 0, text, marks=marks), free).read(len(text)))
    return Marked(text, [_as_variable(each) if isinstance(each.detail, Replaced) else each for each in marks])


def _exposed_variables(form: Form, pattern: re.Pattern[str]) -> Iterator[Token]:
    """A token's name is the number that it is shown as, if it is the count."""
    prose = ""
    for variable in pattern.finditer(form.text):
        prose = prose or _PROTECTOR.blank(form.text)
        start, end = variable.span()
        sample = form.count.sample if form.count and start == form.count.start else ""
        if sample or prose[start:end].strip("\0"):
            yield Token(start, end, Kind.ATOM, WORD, sample)


def _as_variable(mark: Mark) -> Mark:
    return mark._replace(sample=mark.detail.name, is_ordered=is_unnumbered(mark.label))


def _layout(text: str) -> Iterator[Token]:
    """A tab parts columns. A line end after three words and before a small letter is inside its sentence."""
    for found in () if text.isprintable() else _LAYOUT.finditer(text):
        start, end = found.span()
        if found[0][-1] != "\n":
            yield Token(start, end, Kind.ATOM, BREAK)
        elif text[end : end + 1].islower() and _UNFINISHED_LINE.search(text[max(start - 60, 0) : start]):
            yield Token(start, end, Kind.LINE, " ")


def _styles(text: str) -> Iterator[Token]:
    if text.startswith("<"):
        yield from (Token(*found.span(), Kind.ATOM, BREAK) for found in _HTML_LABEL.finditer(text))
    if _SURE_COLOUR.search(text):
        yield from (Token(*found.span(), Kind.POINT) for found in _COLOUR.finditer(text))


def _render(string: String, form: Form, text: str, marks: Sequence[Mark], _copy: Copy) -> str:
    if marks:
        text, marks = join(restore(split(text, marks)))
    if not keeps_variables(form.text, text, string.variables, string.signs):
        raise UnsoundError(_VARIABLE_DAMAGED)
    return string.render(text, marks)


def _assemble(entry: Entry, slots: Sequence[range | None], outcomes: Mapping[int, str | Problem]) -> Assembled:
    results: list[Sequence[str] | None] = []
    failures = []
    for string, own in zip(entry.strings, slots, strict=True):
        forms = []
        for slot, form in zip(own or (), string.forms, strict=False):
            outcome = outcomes.get(slot)
            if isinstance(outcome, Problem):
                failures.append(_about(outcome, entry, string))
                break
            forms.append(string.render(form.text, form.marks) if outcome is None else outcome)
        results.append(forms if len(forms) == len(string.forms) else None)
    return Assembled(entry.write(results), failures)
