"""Makes the document whose empty targets are then filled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jethro.errors import invalid
from jethro.v1.common_pb2 import WARNING_REASON_SOURCE_CHANGED
from jethro_parser.document.model import Edit
from jethro_parser.document.offsets import Substitution
from jethro_parser.document.problems import Problem
from jethro_parser.formats.catalogs.bilingual import NEWLINE
from jethro_parser.formats.catalogs.xliff.structure import Node, Xliff
from jethro_parser.formats.xml_tree import Element

Key = tuple[object, ...]

_TEXT_OF_UNIT = "source", "seg-source", "target", "originalData", "segment", "ignorable"
_SOURCE_CHANGED = Problem(WARNING_REASON_SOURCE_CHANGED, "its translation was kept, but its source text has changed")


class Merged(NamedTuple):
    document: Xliff
    problems: dict[Key, Problem]


class _Known(NamedTuple):
    """A node of the existing translation. A unit's children are dropped, to save their memory."""

    element: Element
    sources: int = 0  # a hash
    is_translated: bool = False
    texts: Sequence[tuple[int, int]] = ()  # the ranges that a new source replaces, while it is untranslated


def key_of(node: Node, has_one_file: bool) -> Key:
    """A document's only file is the same file whatever it is called."""
    file = node.file.key if node.file and not has_one_file else ()
    return ("file", file) if node.file is node else (*node.key, file)


def has_one_file(*documents: Xliff) -> bool:
    return all(each.text.count(f"</{each.root.prefix}file>") == 1 for each in documents)


def without_targets(document: Xliff, unit: Element) -> Iterator[Edit]:
    """The edits that make a unit untranslated."""
    for holder, _, target in document.segments(unit):
        for name, value in (("approved", "no"), ("state", "initial")):
            if document.attribute(holder, name):
                yield holder.set_attribute(document.text, name, value)
        if target:
            yield Edit(target.start - len(document.margin(target)), target.end, "")


def merge(template: Xliff, existing: Xliff, is_one_file: bool) -> Merged:
    """The existing translation, with each unit, group and file that it lacks after the one before it in the template.

    A unit is known by its id within its file, so one that has moved to another group is not added again.
    """
    if (template.is_version_2, template.root.prefix) != (existing.is_version_2, existing.root.prefix):
        raise invalid("it is in another version of XLIFF, or its elements have another prefix")
    known = {key_of(node, is_one_file): _know(existing, node) for node in existing.walk() if node}
    edits: list[Edit] = []
    problems = {}
    last: dict[Node | None, Element] = {}  # of each parent's children so far, the last that the existing one has
    new: list[tuple[Node, Element | None]] = []
    inside_new: dict[Node | None, Node] = {}  # each new container's outermost new ancestor
    cuts: defaultdict[Node, list[Element]] = defaultdict(list)
    for node in filter(None, template.walk()):
        key, top = key_of(node, is_one_file), inside_new.get(node.parent)
        old = known.get(key)
        if old and node.is_unit and old.sources != _hash_sources(template, node.element):
            if old.is_translated:
                problems[key] = _SOURCE_CHANGED
            else:
                edits += _renew(template, node.element, old)
        if old and top:
            cuts[top].append(node.element)
        elif old:
            last[node.parent] = old.element
        elif not top:
            new.append((node, last.get(node.parent)))
        if not (old or node.is_unit):
            inside_new[node] = top or node
    added: defaultdict[int, list[str]] = defaultdict(list)
    parents: dict[int, Element] = {}
    for node, previous in new:
        assert node.parent
        parent = known[key_of(node.parent, is_one_file)].element
        position = previous.end if previous else _end_of_content(existing, parent)
        added[position].append(_copy(template, node.element, cuts[node]))
        if parent.content_start == parent.end:
            parents[position] = parent
    for position, copies in added.items():
        if empty := parents.get(position):
            edits.append(Edit(empty.end - 2, empty.end, f">{''.join(copies)}</{empty.prefix}{empty.name}>"))
        else:
            edits.append(Edit(position, position, "".join(copies)))
    edits = [edit._replace(text=NEWLINE.sub(existing.newline, edit.text)) for edit in edits]
    if edits:
        edits += _missing_namespaces(template, existing)
    return Merged(existing.edited(edits), problems)


def _know(document: Xliff, node: Node) -> _Known:
    if not node.is_unit:
        return _Known(node.element)
    is_translated = any(document.has_text(each.target) for each in document.segments(node.element))
    texts = [] if is_translated else _texts(document, node.element)
    known = _Known(node.element, _hash_sources(document, node.element), is_translated, texts)
    node.element.children = []
    return known


def _texts(document: Xliff, unit: Element) -> list[tuple[int, int]]:
    children = (each for each in unit.children if each.name in _TEXT_OF_UNIT)
    return [(each.start - len(document.margin(each)), each.end) for each in children]


def _renew(template: Xliff, unit: Element, old: _Known) -> Iterator[Edit]:
    """Give an untranslated unit the template's text. Its notes and attributes may be a person's, and so they stay."""
    new = "".join(template.text[start:end] for start, end in _texts(template, unit))
    return (Edit(start, end, "" if number else new) for number, (start, end) in enumerate(old.texts))


def _hash_sources(document: Xliff, unit: Element) -> int:
    """Of their words. Tools change white space, segments and the spelling of codes as they save a file."""
    holders = unit.children if document.is_version_2 else [unit]
    sources = filter(None, (each.child("source") for each in holders))
    return hash("".join("".join(document.words(each) for each in sources).split()))


def _end_of_content(document: Xliff, parent: Element) -> int:
    position = parent.content_end
    while position > parent.content_start and document.text[position - 1].isspace():
        position -= 1
    return position


def _copy(template: Xliff, element: Element, cuts: list[Element]) -> str:
    start = element.start - len(template.margin(element))
    removed = ((each.start - len(template.margin(each)) - start, each.end - start, "") for each in cuts)
    return Substitution(template.text[start : element.end], removed).text


def _missing_namespaces(template: Xliff, existing: Xliff) -> Iterator[Edit]:
    declared = {each.name for each in existing.root.attributes(existing.text)}
    missing = [
        f" {each.name}={template.text[each.start - 1 : each.end + 1]}"
        for each in template.root.attributes(template.text)
        if each.name.startswith("xmlns:") and each.name not in declared
    ]
    if missing:
        yield Edit(existing.root.content_start - 1, existing.root.content_start - 1, "".join(missing))
