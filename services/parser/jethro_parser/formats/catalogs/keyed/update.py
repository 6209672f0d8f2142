"""Adds to an existing translation the keys that it lacks, and fills those that it leaves blank.

The existing text is the document's source. Nothing in it is replaced but a blank value.
"""

from collections.abc import Generator, Iterator, Sequence
from functools import partial

from jethro.errors import invalid
from jethro_parser.document.model import PAUSE, Passage
from jethro_parser.document.problems import Notice
from jethro_parser.formats.catalogs.bilingual import other_language, reading_existing, refuse_existing
from jethro_parser.formats.catalogs.entries import Entry, Results
from jethro_parser.formats.catalogs.keyed.drafts import Draft, Found
from jethro_parser.formats.catalogs.keyed.outline import (
    LOCALE,
    Outline,
    Slot,
    ids_of,
    keys_of,
    language_root,
    names_language,
    notice,
    string_paths,
)
from jethro_parser.formats.catalogs.keyed.tree import NEWLINE, Node, Role, Syntax

_Steps = Generator[Passage, None, None]
_OTHER_SHAPE = (
    "the existing translation has another kind of value here, which was kept; remove it to have it translated"
)
_OTHER_LENGTH = "the existing translation has a list of another length, which was kept; remove it to have it translated"
_OTHER_STYLE = "a key was not added, since only one of the two files has braces around its mapping; add it by hand"
_ANCHOR = (
    "a key was not added, since its anchor or alias does not fit those of the existing translation; add it by hand"
)
_OTHER_NESTING = "a key was not added, since it would hide one that the existing translation nests otherwise; move that"
_MERGE_KEY = "<<"


class Updater:
    def __init__(self, outline: Outline, existing: Syntax, target: str) -> None:
        self._outline = outline
        self._source = outline.syntax
        self._existing = existing
        self._target = target
        self._changes: list[Entry] = []  # whose ranges may be empty
        self._added: list[Node] = []
        self._notices: list[Notice] = []
        self._anchors: dict[str, int] = {}  # where each is in the existing text
        self._anchored: dict[str, set[str]] = {}  # the keys of those that it has
        self._translated: set[str] = set()  # the paths of its strings

    def scan(self, root: Node) -> Found:
        with reading_existing():
            self._check_language(root)
        for path in string_paths(language_root(root, self._target) or root):
            self._translated.add(path)
            yield PAUSE
        for node in root.walk():
            if node.anchor:
                self._anchors.setdefault(node.anchor, node.start)
                self._anchored[node.anchor] = set(keys_of(node))
            yield PAUSE
        yield from self._compare(self._outline.root, root)
        yield from self._notices
        for edit in self._existing.declare(self._source, self._added):
            self._changes.append(Entry(edit.start, edit.end, [], partial(_constant, edit.text)))
        yield from _without_touching(sorted(self._changes, key=lambda each: each.start), self._existing.text)

    def _check_language(self, root: Node) -> None:
        """Refuse a translation that names another language, or that differs from the source in having it as a key."""
        named = (locale.text or "") if (locale := root.child(LOCALE)) else ""
        if self._outline.language_root and (only := language_root(root, "")):
            named = only.key.removeprefix(":")
        if language := other_language(named, self._target):
            raise refuse_existing(language, self._target)
        if self._outline.language_root:
            if root.children and not any(map(names_language, root.children)):
                raise invalid(f"its keys are not under `{self._target}`, as the source's are under its language")
        elif (own := language_root(root, self._target)) and not self._outline.root.node.child(own.key):
            raise invalid(f"its keys are under `{own.key}`, but the source's are not under the source language")

    def _compare(self, slot: Slot, old: Node, is_item: bool = False) -> _Steps:
        yield PAUSE
        node = slot.node
        if slot.role is not Role.MESSAGE or node.is_blank or old.alias or old.role is not Role.MESSAGE:
            return
        if old.is_blank:
            if (slot.form or node.children) and not old.anchor:
                yield from self._fill(slot, old, is_item)
        elif node.children and old.children and node.is_list == old.is_list:
            yield from self._compare_children(slot, old)
        elif node.children or (old.children and slot.form):
            self._notices.append(notice(_OTHER_SHAPE, old, slot.path))

    def _compare_children(self, parent: Slot, old: Node) -> _Steps:
        assert old.children
        assert parent.node.children
        keys = keys_of(old)
        if old.is_list and not (ids_of(old) and ids_of(parent.node)):
            if len(keys) != len(parent.node.children):
                self._notices.append(notice(_OTHER_LENGTH, old, parent.path))
                return
            keys = keys_of(parent.node)
        by_key = dict(zip(keys, old.children, strict=True))
        merged = by_key.get(_MERGE_KEY)
        inherited = [self._anchored.get(each.alias, ()) for each in (merged.children or [merged])[:8]] if merged else []
        own_root = language_root(old, self._target) if parent is self._outline.root else None
        missing: list[Slot] = []
        previous = None
        slots = []
        for slot in self._outline.slots(parent):
            slots.append(slot)
            yield PAUSE
        last = {slot.key: slot for slot in slots}  # of a repeated key, programs read only the last
        for slot in (each for each in slots if last[each.key] is each):
            found = by_key.get(slot.key) or (own_root if not slot.path else None)
            is_wanted = slot.role in (Role.MESSAGE, Role.CONSTANT) and not any(slot.key in each for each in inherited)
            if not found and is_wanted:
                missing.append(slot)
                yield PAUSE
                continue
            yield from self._insert(parent, missing, old, previous)
            missing = []
            if found:
                previous = found
                if old.has_commas == parent.node.has_commas or not found.is_blank:
                    yield from self._compare(slot, found, old.is_list)
                elif slot.form or slot.node.children:
                    self._notices.append(notice(_OTHER_STYLE, found, slot.path))
        yield from self._insert(parent, missing, old, previous)
        self._pass_on_notices(old)

    def _insert(self, parent: Slot, slots: Sequence[Slot], old: Node, previous: Node | None) -> _Steps:
        """Add some neighbours after `previous`, or else before the first child."""
        assert old.children
        if not slots:
            return
        existing, beside = self._existing, previous or old.children[0]
        if old.has_commas != parent.node.has_commas:
            self._notices += (notice(_OTHER_STYLE, beside, slot.path) for slot in slots)
            return
        position = previous.end if previous else beside.start
        if previous and not old.has_commas and (rest := existing.line_end.match(existing.text, position)):
            position = rest.end()
        separator = existing.separator(old, beside)
        # Each has an entry of its own: the comments between them are the source's, and so may be in the file already.
        for slot in slots:
            draft = Draft(self._outline, existing, partial(self._admits, position, beside))
            write = yield from draft.entry(slot, old.is_list)
            around = (separator, "") if previous else ("", separator)
            self._add(Entry(position, position, draft.strings, write), slot, beside, *around)

    def _fill(self, slot: Slot, old: Node, is_item: bool) -> _Steps:
        """Write the source's entry in place of a blank one, under the key that this has and after its comments."""
        existing, end = self._existing, old.end
        if slot.node.style[:1] in ("|", ">") and (rest := existing.line_end.match(existing.text, end)):
            end = rest.end()  # a comment after a block of text would become a part of it
        draft = Draft(self._outline, existing, partial(self._admits, old.start, old))
        write = yield from draft.entry(slot._replace(key=old.key) if not slot.path and old.key else slot, is_item)
        comments = existing.comment.findall(existing.text, max(old.key_end, old.start), end)
        before = "".join(each + existing.newline + existing.indent(old) for each in comments if each)
        if old.start == old.end and existing.text[old.start - 1 : old.start] not in "\r\n\ufeff" and not is_item:
            before = existing.newline  # the file is only comments, and its last line has no end
        after = existing.newline * (old.start == old.end == len(existing.text))
        self._add(Entry(old.start, end, draft.strings, write), slot, old, before, after)

    def _add(self, change: Entry, slot: Slot, beside: Node, before: str, after: str) -> None:
        indents = self._source.indent(slot.node), self._existing.indent(beside)

        def write(results: Results) -> str | None:
            text = change.write(results)
            return text and before + self._existing.adopt(_reindent(text, *indents)) + after

        self._changes.append(change._replace(write=write))
        self._added.append(slot.node)
        self._pass_on_notices(beside)

    def _admits(self, position: int, beside: Node, slot: Slot) -> bool:
        """Whether a node can go there: an alias needs its anchor before it, and an anchor's name must be free.

        Many programs read `"a.b"` and `"a": {"b"}` as one key, so the second could hide a person's translation.
        """
        node = slot.node
        if slot.form and slot.path and slot.path in self._translated:
            self._notices.append(notice(_OTHER_NESTING, beside, slot.path))
            return False
        if node.anchor in self._anchors or (node.alias and self._anchors.get(node.alias, position + 1) > position):
            self._notices.append(notice(_ANCHOR, beside, slot.path))
            return False
        if node.anchor:
            self._anchors[node.anchor] = position
        return True

    def _pass_on_notices(self, beside: Node) -> None:
        self._notices += (each._replace(start=beside.start, end=beside.end) for each in self._outline.take_notices())


def _reindent(text: str, old: str, new: str) -> str:
    if old == new:
        return text
    first, *lines = NEWLINE.split(text)
    return "\n".join([first, *(new + line.removeprefix(old) if line else "" for line in lines)])


def _constant(text: str, _results: Results) -> str:
    return text


def _without_touching(changes: Sequence[Entry], text: str) -> Iterator[Entry]:
    """Make one entry of the changes that are within a character of each other, and give each a range to replace."""
    group: list[Entry] = []
    for change in changes:
        if group and change.start > group[-1].end + 1:
            yield _combine(group, text)
            group = []
        group.append(change)
    if group:
        yield _combine(group, text)


def _combine(changes: Sequence[Entry], text: str) -> Entry:
    start, end = changes[0].start, changes[-1].end
    if start == end:
        start, end = (start - 1, end) if start else (0, 1)

    def write(results: Results) -> str:
        pieces: list[str] = []
        position, first = start, 0
        for change in changes:
            written = change.write(results[first : (first := first + len(change.strings))])
            pieces += text[position : change.start], written or text[change.start : change.end]
            position = change.end
        return "".join(pieces) + text[position:end]

    return Entry(start, end, [string for change in changes for string in change.strings], write)
