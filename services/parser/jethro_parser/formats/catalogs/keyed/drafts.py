"""Writes parts of the source again, with translated values, the target's keys, and the right commas between them."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from itertools import pairwise

from jethro_parser.document.marks import Mark
from jethro_parser.document.model import PAUSE, Edit, Passage
from jethro_parser.document.problems import Notice
from jethro_parser.formats.catalogs.entries import Entry, Results, String
from jethro_parser.formats.catalogs.keyed.choices import read_choice, write_branch
from jethro_parser.formats.catalogs.keyed.outline import Outline, Slot, notice
from jethro_parser.formats.catalogs.keyed.plurals import is_plural
from jethro_parser.formats.catalogs.keyed.tree import Node, Role, Syntax
from jethro_parser.formats.catalogs.variables import VARIABLE

Found = Iterator[Entry | Passage | Edit | Notice]
Write = Callable[[Results], str | None]  # gives None if there is nothing to write
Drafting = Generator[Passage, None, Write]
_Join = Callable[[Sequence[str]], str]

# Beside the usual ones: the links and literals of Vue and slang, i18next's nesting with options and its intervals,
# `%0`, Java's dates, ERB's tags, and the page that a link of MediaWiki's goes to.
_VARIABLES = re.compile(
    r"""@(?:\.[a-z]{1,20}+)?: (?: \([\w.-]{1,200}+\) | \.?[\w-]{1,80}+ (?:\.[\w-]{1,80}+){0,20}+ )
      | \{'[^'\n]{1,80}+'\} | \$t\( [^()\n]{1,200}+ \) | \(\d++-inf\)(?=\[) | %0(?!\w|\.\d) | %\d\$[tT][A-Za-z]
      | <%[^%\n]{1,200}+%> | (?<=\[\[) [^\[\]|\n]{1,200}+ (?=\|) | """
    + VARIABLE.pattern,
    re.VERBOSE,
)


def translate_in_place(outline: Outline, slot: Slot) -> Found:
    """Give each string an entry of its own. A key that comes or goes joins the entry of a neighbour."""
    node, syntax = slot.node, outline.syntax
    if slot.form:
        if slot.caveat:
            yield notice(slot.caveat, node, slot.path)
        yield Entry.of(node.value_start, node.value_end, *_string(slot, syntax, syntax))
    elif node.children and slot.role is Role.MESSAGE:
        for run in _runs(outline.slots(slot)):
            yield from outline.take_notices()
            first = run[0]
            if len(run) == 1 and first.node is first.place and not (first.literal or first.role is Role.SOURCE_ONLY):
                if first.key != first.node.key and not node.is_list:
                    yield Edit(first.node.key_start, first.node.key_end, syntax.spell_key(first.node, first.key))
                yield from translate_in_place(outline, first)
                continue
            draft, places = Draft(outline, syntax), [each.place for each in run if each.place]
            write = yield from draft.siblings(node, run)
            yield Entry(places[0].start, places[-1].end, draft.strings, partial(_or_nothing, write))
    else:
        yield PAUSE


def _runs(slots: Iterator[Slot]) -> Iterator[list[Slot]]:
    """Runs that each have one key which stays in its place, unless none does."""
    run: list[Slot] = []
    has_one = False
    for slot in slots:
        if has_one and slot.role is not Role.SOURCE_ONLY:
            yield run
            run, has_one = [], False
        run.append(slot)
        has_one |= slot.place is not None and slot.role is not Role.SOURCE_ONLY
    yield run


def _or_nothing(write: Write, results: Results) -> str:
    return write(results) or ""


def _string(slot: Slot, syntax: Syntax, output: Syntax) -> tuple[String, _Join]:
    """What to translate, and the function that makes the value from its translated forms."""
    node, form = slot.node, slot.form
    assert form
    original = syntax.text[node.value_start : node.value_end]
    place = (node.value_start, node.value_end) if output is syntax else None
    if not form.marks and (choice := read_choice(node.text or "")):

        def join(branches: Sequence[str]) -> str:
            if all(branch == each.text for branch, each in zip(branches, choice.forms, strict=True)):
                return original
            return syntax.spell(node, choice.join([write_branch(each) for each in branches]), (), output)

        return String(slot.path, choice.forms, variables=_VARIABLES, signs="{}", place=place), join

    def render(text: str, marks: Sequence[Mark]) -> str:
        is_copy = text == form.text and (not form.count or text == syntax.form(node).text)  # it may have gained one
        return original if is_copy else syntax.spell(node, text, marks, output)

    return String(slot.path, [form], render, _VARIABLES, place=place), "".join


class Draft:
    """Gathers the strings of some slots, and makes the function that writes those slots from their translations.

    With `admits`, it is for an update. Then a string that fails is left out, so that the next update tries it again,
    and so is each slot that `admits` refuses.
    """

    def __init__(self, outline: Outline, output: Syntax, admits: Callable[[Slot], bool] | None = None) -> None:
        self.strings: list[String] = []
        self._outline = outline
        self._syntax = outline.syntax
        self._output = output
        self._admits = admits

    def entry(self, slot: Slot, is_item: bool = False) -> Drafting:
        """An item of a list is never left out for failing, since the others would move up."""
        yield PAUSE
        node, text = slot.node, self._syntax.text
        if slot.role is Role.SOURCE_ONLY or (self._admits and not self._admits(slot)):
            return lambda _: None
        if slot.literal:
            return lambda _: slot.literal
        if slot.form:
            string, join = _string(slot, self._syntax, self._output)
            start, end, inside = node.value_start, node.value_end, partial(_result, len(self.strings), join)
            self.strings.append(string)
            if slot.caveat:
                self._outline.notices.append(notice(slot.caveat, node, slot.path))
        elif node.children and slot.role is Role.MESSAGE:
            start, end = node.children[0].start, node.children[-1].end
            inside = yield from self.siblings(node, list(self._outline.slots(slot)), is_plural(node))  # type: ignore[assignment]
        else:
            start, end, inside = node.end, node.end, partial(_constant, "")
        must_stay = is_item or node.anchor or not self._admits

        def write(results: Results) -> str | None:
            value = inside(results)
            if value is None and not must_stay:
                return None
            return (
                self._head(slot, start, is_item) + (text[start:end] if value is None else value) + text[end : node.end]
            )

        return write

    def siblings(self, parent: Node, slots: Sequence[Slot], is_whole: bool = False) -> Drafting:
        """From the start of the first to the end of the last. If it `is_whole`, it needs all of its forms."""
        writes = []
        for slot in slots:
            writes.append((yield from self.entry(slot, parent.is_list)))
        return partial(self._join, parent, slots, writes, is_whole)

    def _head(self, slot: Slot, end: int, is_item: bool) -> str:
        node, text = slot.node, self._syntax.text
        if is_item or slot.key == node.key:
            return text[node.start : end]
        return text[node.start : node.key_start] + self._syntax.spell_key(node, slot.key) + text[node.key_end : end]

    def _join(
        self, parent: Node, slots: Sequence[Slot], writes: Sequence[Write], is_whole: bool, results: Results
    ) -> str | None:
        entries = [write(results) for write in writes]
        if is_whole and any(slot.form and entry is None for slot, entry in zip(slots, entries, strict=True)):
            return None
        pieces: list[str] = []
        has_entry = False
        for gap, entry in zip(self._gaps(parent, slots), entries, strict=True):
            if parent.has_commas:
                pieces += (gap * has_entry, entry) if entry is not None else ()
            else:  # the comments before one that is left out may head a whole section
                gap = gap if has_entry else gap.lstrip()
                pieces += (gap, entry) if entry is not None else (_without_last_line(gap) if has_entry else gap,)
            has_entry |= entry is not None
        return "".join(pieces) if has_entry else None

    def _gaps(self, parent: Node, slots: Sequence[Slot]) -> Iterator[str]:
        """What is before each. Added keys go before the comments on the next one, which stay with that."""
        yield ""
        last = slots[0].place
        for _, slot in pairwise(slots):
            if slot.place and last:
                yield self._syntax.text[last.end : slot.place.start]
            else:
                yield self._syntax.separator(parent, last or slot.place or slot.node)
            last = slot.place or last


def _result(number: int, join: _Join, results: Results) -> str | None:
    forms = results[number]
    return join(forms) if forms else None


def _constant(text: str, _results: Results) -> str | None:
    return text


def _without_last_line(gap: str) -> str:
    return gap.rstrip(" \t").removesuffix("\n").removesuffix("\r")
