"""Gives each unit of an XLIFF document that needs one a target, marked for review."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from jethro.languages.tags import ENGLISH
from jethro.pair import Pair
from jethro.text import WIDE_ENCODINGS
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import PAUSE, Document, Edit, Passage, Scan
from jethro_parser.document.offsets import Substitution
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.catalogs.bilingual import (
    check_is_source,
    decode_as_declared,
    other_language,
    reading_existing,
    refuse_existing,
)
from jethro_parser.formats.catalogs.entries import Entry, Form, Results, String, scan_entries
from jethro_parser.formats.catalogs.xliff.codes import UnitReader
from jethro_parser.formats.catalogs.xliff.merge import Key, has_one_file, key_of, merge, without_targets
from jethro_parser.formats.catalogs.xliff.structure import Node, Xliff
from jethro_parser.formats.catalogs.xliff.targets import Gap, find_gaps, is_unreviewed_copy, write_targets
from jethro_parser.formats.source import Source
from jethro_parser.formats.xml_tree import Element
from jethro_parser.inline.plurals import plural_samples

_DECLARATION = re.compile(r"""\A\ufeff?<\?xml[^>]{0,40}encoding\s*+=\s*+["']([\w.:-]{1,40}+)""", re.ASCII)
_SUBFLOW = Problem(WARNING_REASON_UNSUPPORTED_CONTENT, "the text of a `sub` inside a code was left untranslated")
_PLURAL_GROUP = Problem(
    WARNING_REASON_UNSUPPORTED_CONTENT,
    "a group of gettext plurals keeps the source's forms, but the target language has others; translate the PO file",
)


class _Survey(NamedTuple):
    """What the targets of a document are."""

    language: str = ""  # theirs, if it is not the one to translate into
    source_language: str = ""
    are_copies: bool = False  # there are some, and each only repeats its source


def read_xliff(source: Source) -> Document:
    decoded = decode_as_declared(source, _DECLARATION)
    document, warning = Xliff(decoded.text, source.limits.max_nesting), decoded.warning
    survey, existing = _survey(document, source.target), None
    if source.existing and source.existing.content.strip():
        with reading_existing():
            decoded = decode_as_declared(source.existing, _DECLARATION)
            existing = Xliff(decoded.text, source.limits.max_nesting)
            if language := _survey(existing, source.target).language:
                raise refuse_existing(language, source.target)
        warning = warning or decoded.warning
        existing = None if existing.text == document.text else existing
    is_one_file = has_one_file(document, existing or document)
    originals: dict[Key, String] = {}
    problems: dict[Key, Problem] = {}
    if survey.language:
        check_is_source(survey.language, source, survey.source_language or ENGLISH)
    if survey.language or survey.are_copies:
        document, originals = _as_template(document, is_one_file)
    if existing:
        with reading_existing():
            document, problems = merge(document, existing, is_one_file)

    def scan(pair: Pair) -> Scan:
        filler = _Filler(document, source.target or pair.target, is_one_file, originals)
        declared = _DECLARATION.match(document.text)
        if declared and declared[1].lower() != "utf-8" and decoded.encoding not in WIDE_ENCODINGS:
            yield Edit(*declared.span(1), "UTF-8")
        yield from scan_entries(filler.find(problems), document.text, pair)

    return Document(document.text, scan, decoded.output_encoding, warning, has_markup=True)


def _survey(document: Xliff, target: str) -> _Survey:
    language = source_language = ""
    are_copies = None
    for node in filter(None, document.walk() if re.search(r"[<:]target[\s>]", document.text) else ()):
        if document.names_languages(node):
            language = other_language(document.attribute(node.element, document.target_attribute), target)
            source_language = document.attribute(node.element, document.source_attribute).replace("_", "-")
        for segment in document.segments(node.element) if node.is_unit else ():
            if document.has_text(segment.target):
                is_copy = is_unreviewed_copy(document, segment)
                if language and not is_copy:
                    return _Survey(language, source_language)
                are_copies = is_copy and are_copies is not False
    return _Survey(are_copies=bool(are_copies))


def _as_template(document: Xliff, is_one_file: bool) -> tuple[Xliff, dict[Key, String]]:
    """The document without its targets, which are in the source language; and those that are more than copies."""
    edits: list[Edit] = []
    originals = {}
    for node in document.walk():
        if node and node.is_unit and node.is_translatable:
            edits += without_targets(document, node.element)
            segments = list(document.segments(node.element))
            if all(document.has_text(each.target) and not is_unreviewed_copy(document, each) for each in segments):
                reader = UnitReader(document, node.element, is_translatable=True)
                forms = [reader.read(each.target) for each in segments if each.target]
                originals[key_of(node, is_one_file)] = String(node.name, forms, reader.spelling.render)
    return document.edited(edits), originals


class _Filler:
    def __init__(self, document: Xliff, target: str, is_one_file: bool, originals: Mapping[Key, String]) -> None:
        self._document = document
        self._target = target
        self._is_one_file = is_one_file
        self._originals = originals

    def find(self, problems: Mapping[Key, Problem]) -> Iterator[Entry | Passage | Edit | Notice]:
        document = self._document
        for node in document.walk():
            if node is None:
                yield PAUSE
            elif node.is_unit:
                if problem := problems.get(key_of(node, self._is_one_file)):
                    yield _notice(problem, node)
                yield from self._read_unit(node)
            elif document.names_languages(node):
                named = document.attribute(node.element, document.target_attribute)
                if not named or other_language(named, self._target):
                    yield node.element.set_attribute(document.text, document.target_attribute, self._target)
            elif document.attribute(node.element, "restype") == "x-gettext-plurals" and not self._has_two_forms():
                yield _notice(_PLURAL_GROUP, node)

    def _has_two_forms(self) -> bool:
        samples = plural_samples(self._target, False).values()
        return sum(any(isinstance(each, int) and each < 1000 for each in numbers) for numbers in samples) == 2

    def _read_unit(self, node: Node) -> Iterator[Entry | Passage | Notice]:
        document, unit = self._document, node.element
        gaps = {gap.source.start: gap for segment in document.segments(unit) for gap in find_gaps(document, segment)}
        reader, forms = UnitReader(document, unit, node.is_translatable), dict[int, Form]()
        for source in self._sources(unit, gaps) if gaps else ():
            form = reader.read(source)
            if source.start in gaps and form.text and (node.is_translatable or reader.has_translatable_text):
                forms[source.start] = form
        if reader.has_subflow:
            yield _notice(_SUBFLOW, node)
        string = String(_name_of(document, node), list(forms.values()), reader.spelling.render)
        original = self._originals.get(key_of(node, self._is_one_file)) if self._originals else None
        if original and len(original.forms) == len(forms):
            string = original._replace(key=string.key)
        write = partial(self._write, unit, [gaps[start] for start in forms])
        yield Entry(unit.start, unit.end, [string], write) if forms else PAUSE

    def _sources(self, unit: Element, gaps: Mapping[int, Gap]) -> Iterator[Element]:
        """Those to read. In version 2 that is all, since one may start or end what the next must not translate."""
        if self._document.is_version_2:
            return filter(None, (each.child("source") for each in unit.children))
        return (gap.source for gap in gaps.values())

    def _write(self, unit: Element, gaps: Sequence[Gap], results: Results) -> str | None:
        if (made := results[0]) is None:
            return None
        edits = sorted(write_targets(self._document, zip(gaps, made, strict=True), self._target), key=lambda e: e[:2])
        shifted = ((start - unit.start, end - unit.start, text) for start, end, text in edits)
        return Substitution(unit.xml(self._document.text), shifted).text


def _name_of(document: Xliff, node: Node) -> str:
    return document.attribute(node.element, "resname") or document.attribute(node.element, "name") or node.name


def _notice(problem: Problem, node: Node) -> Notice:
    return Notice(problem, node.element.start, node.element.end, node.name)
