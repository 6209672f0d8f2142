"""Tells which targets are missing, and writes them with the state of a machine's translation."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from jethro_parser.document.model import Edit
from jethro_parser.formats.catalogs.bilingual import NEWLINE
from jethro_parser.formats.catalogs.xliff.structure import Segment, Xliff
from jethro_parser.formats.xml_tree import Element, escape_attribute

_FINAL = "final", "reviewed", "signed-off"
_UNTRANSLATED = "initial", "needs-translation", "new"
_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_REVIEW_2 = {"state": "translated", "subState": "jethro:needs-review"}


class Gap(NamedTuple):
    """A missing translation: a segment's whole target, or one empty `mrk` in a target that has others."""

    segment: Segment
    source: Element
    target: Element | None


def is_unreviewed_copy(document: Xliff, segment: Segment) -> bool:
    """Whether its target repeats its source, with no state to say that it is meant to."""
    is_copy = segment.target and document.content(segment.target) == document.content(segment.source)
    return bool(is_copy) and _state(document, segment) in ("", *_UNTRANSLATED)


def find_gaps(document: Xliff, segment: Segment) -> Iterator[Gap]:
    _, source, target = segment
    state = _state(document, segment)
    if state in _FINAL:
        return
    if not document.has_text(target) or (state in _UNTRANSLATED and is_unreviewed_copy(document, segment)):
        yield Gap(segment, source, target)
    elif target and source.name == "seg-source":
        empty = {
            document.attribute(each, "mid"): each for each in target.outermost("mrk") if not document.has_text(each)
        }
        for mark in source.outermost("mrk"):
            if document.attribute(mark, "mtype") == "seg" and (own := empty.pop(document.attribute(mark, "mid"), None)):
                yield Gap(segment, mark, own)


def write_targets(document: Xliff, filled: Iterable[tuple[Gap, str]], language: str) -> Iterator[Edit]:
    """The edits that put each translation's XML in its gap."""
    marked = set()
    for (segment, source, target), translation in filled:
        holder, whole, xml = segment.holder, segment.target, NEWLINE.sub(document.newline, translation)
        attributes = {} if document.is_version_2 else dict(_REVIEW_1)
        if whole and document.attribute(whole, "xml:lang"):
            attributes["xml:lang"] = language
        for each in segment.source.attributes(document.text):  # the target's spaces and codes depend on these too
            if each.name == "xml:space" or each.name.startswith("xmlns"):
                attributes[each.name] = each.value(document.text)
        if document.is_version_2:
            yield _retagged(document, holder, _REVIEW_2)
        if target is None:
            name = f"{source.prefix}target"
            yield Edit(source.end, source.end, f"{document.margin(source)}<{name}{_spell(attributes)}>{xml}</{name}>")
            continue
        tag = _retagged(document, target, attributes if target is whole else {}).text
        yield Edit(target.start, target.end, f"{tag}{xml}</{target.prefix}{target.name}>")
        if whole and target is not whole and whole.start not in marked:
            marked.add(whole.start)
            yield _retagged(document, whole, attributes)


def _state(document: Xliff, segment: Segment) -> str:
    holder, _, target = segment
    if document.is_version_2:
        return document.attribute(holder, "state")
    if document.attribute(holder, "approved") == "yes":
        return "final"
    return document.attribute(target, "state") if target else ""


def _retagged(document: Xliff, element: Element, attributes: Mapping[str, str]) -> Edit:
    """Its start tag with those attributes set. That of an empty element becomes one that opens it."""
    text, position, new = document.text, element.start, dict(attributes)
    pieces: list[str] = []
    for each in element.attributes(text):
        if each.name in new:
            pieces += text[position : each.start], escape_attribute(new.pop(each.name))
            position = each.end
    rest = text[position : element.content_start - 1].removesuffix("/").rstrip()
    return Edit(element.start, element.content_start, f"{''.join(pieces)}{rest}{_spell(new)}>")


def _spell(attributes: Mapping[str, str]) -> str:
    return "".join(f' {name}="{escape_attribute(value)}"' for name, value in attributes.items())
