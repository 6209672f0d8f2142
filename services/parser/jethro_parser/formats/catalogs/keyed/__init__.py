"""What the catalogues of one language share: JSON, YAML, properties and Android's resources.

Each format's `Syntax` reads its file into a tree and spells its strings. The `Outline` says which keys a translation
has. `drafts` writes those into the source, and `update` into an existing translation.
"""

from collections.abc import Generator
from typing import NamedTuple

from jethro.errors import invalid
from jethro.pair import Pair
from jethro.text import UNICODE_ENCODINGS
from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import PAUSE, Document, Passage, Scan
from jethro_parser.document.problems import Notice, Problem
from jethro_parser.formats.catalogs.entries import Entry, scan_entries
from jethro_parser.formats.catalogs.keyed.drafts import Draft, Found, translate_in_place
from jethro_parser.formats.catalogs.keyed.outline import Outline, has_notes, is_arb, language_root, names_language
from jethro_parser.formats.catalogs.keyed.prose import count_values, other_kind_of_file
from jethro_parser.formats.catalogs.keyed.tree import Node, Syntax
from jethro_parser.formats.catalogs.keyed.update import Updater
from jethro_parser.formats.source import Source

_SETTINGS = "this looks like settings or data, so only values that start with a capital were translated; check them"
_ALL_EMPTY = "every value is empty, and keys are never translated; if the keys are the text, copy them to the values"
_SINGLE_WORDS = "most values are single words in small letters; if they are settings, do not use this translation"


class _File(NamedTuple):
    syntax: Syntax
    encoding: str  # of the output
    warning: str


def read_catalog(source: Source, syntax: type[Syntax]) -> Document:
    def open_file(each: Source, name: str) -> _File:
        decoded = syntax.decode(each)
        is_legacy = decoded.encoding not in UNICODE_ENCODINGS and syntax.keeps_encoding(decoded)
        file = syntax(decoded.text, name, source.limits.max_nesting, is_legacy)
        if not is_legacy:
            return _File(file, decoded.output_encoding, decoded.warning)
        return _File(file, decoded.encoding, decoded.warning.replace(" and written as UTF-8", ""))

    original = output = open_file(source, "the file")
    if source.existing and (existing := open_file(source.existing, "the existing translation")).syntax.text.strip(
        "\ufeff \t\r\n"
    ):
        output = existing

    def scan(pair: Pair) -> Scan:
        found = _find(original.syntax, output.syntax, pair, source.target or pair.target, bool(source.existing))
        return scan_entries(found, output.syntax.text, pair)

    return Document(output.syntax.text, scan, output.encoding, output.warning or original.warning, has_markup=True)


def _find(source: Syntax, output: Syntax, pair: Pair, target: str, is_update: bool) -> Found:
    for file in (source, output):
        if not file.roots:
            yield from (PAUSE for _ in file.parse())
    if output is not source and len(output.roots) != len(source.roots):
        raise invalid("the file and its existing translation do not hold the same number of documents")
    for root, old in zip(source.roots, output.roots, strict=True):
        doubt = yield from _doubt(source, root, pair.source)
        if doubt:
            yield Notice(Problem(WARNING_REASON_UNSUPPORTED_CONTENT, doubt))
        outline = Outline(source, root, pair, target, may_be_settings=doubt == _SETTINGS)
        if output is not source:
            yield from Updater(outline, output, target).scan(old)
        elif is_update and root.children:
            yield from _first_update(outline, root)
        else:
            yield from translate_in_place(outline, outline.root)


def _first_update(outline: Outline, root: Node) -> Found:
    """With no translation yet, the source is translated without the strings that fail."""
    assert root.children
    draft = Draft(outline, outline.syntax, admits=lambda _: True)
    write = yield from draft.siblings(root, list(outline.slots(outline.root)))
    yield from outline.take_notices()
    yield Entry(root.children[0].start, root.children[-1].end, draft.strings, lambda results: write(results) or "")


def _doubt(syntax: Syntax, root: Node, language: str) -> Generator[Passage, None, str]:
    """A warning, if the file may not be a program's strings. One that surely is not is refused."""
    children = root.children or []
    if children and all(each.text == "" for each in children):
        return _ALL_EMPTY
    if syntax.has_strings_only or language_root(root, language) or is_arb(root) or has_notes(root):
        return ""
    if kind := other_kind_of_file(root):
        raise invalid(f"this is {kind}, and not a program's strings, so translating it would break it; leave it out")
    if (
        len(children) > 1
        and all(map(names_language, children))
        and any(names_language(each, language) for each in children)
    ):
        raise invalid("the file holds several languages; give the source language a file of its own")
    prose, codes, doubtful = yield from count_values(root)
    if codes and codes + doubtful > prose:
        return _SETTINGS
    return _SINGLE_WORDS if doubtful > max(prose, 1) else ""
