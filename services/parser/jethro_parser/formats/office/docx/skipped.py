"""Finds the text of a Word document that its reader leaves as it is, so that the caller can be told."""

import re
from collections.abc import Iterable

import regex

from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.model import PAUSE, Pausing, Scan
from jethro_parser.document.offsets import Range
from jethro_parser.document.problems import Notice, Problem

_WORD = r"(?: [^<&\p{L}] | &\#?\w{1,10}+; ){0,200}+ \p{L}{2}"
_TEXT = regex.compile(rf"<(?:[\w.-]++:)?t (?:\s[^<>]*+)?> {_WORD}", regex.VERBOSE)
_IN_TEXT = {
    "embedded files": r"(?: OLEObject | altChunk ) \s (?![^<>]{0,500}Equation)",
    "WordArt or watermarks": rf"textpath \s [^<>]{{0,500}}? string=[\"'] {_WORD}",
    "descriptions of pictures": r"docPr \s [^<>]{0,500}? descr=[\"'] [^\"'<]",
    "tracked deletions": rf"delText (?:\s[^<>]{{0,100}}+)?> {_WORD}",
    "fields that Word fills in": rf"""fldSimple \s [^<>]{{0,100}}? instr=["'] \s*+ (?!HYPERLINK|FORMTEXT|TOC|INDEX)
        (?: (?!fldSimple) . ){{0,1000}}? :t (?:\s[^<>]{{0,100}}+)?> {_WORD}""",
}
_KINDS = ["", *_IN_TEXT]
_SKIPPED = regex.compile(rf": (?: {' | '.join(f'({each})' for each in _IN_TEXT.values())} )", regex.VERBOSE)
_CONTROL = re.compile(r"<[\w.:-]*sdt\b")
_STRETCH = 1 << 16


def report_skipped(xml: str, computed: Iterable[Range]) -> Scan:
    """One notice that names each kind of such text, if there is any."""
    kinds = yield from _find_kinds(xml, computed)
    if kinds:
        message = f"some text was left untranslated, in {', '.join(kinds)}"
        yield Notice(Problem(WARNING_REASON_UNSUPPORTED_CONTENT, message))


def _find_kinds(xml: str, computed: Iterable[Range]) -> Pausing[list[str]]:
    kinds: set[str] = set()
    for start, end in computed:
        if _TEXT.search(xml, start, end):
            is_control = _CONTROL.match(xml, start)
            kinds.add("controls that are bound to data or offer a list" if is_control else "fields that Word fills in")
        yield PAUSE
    for start in range(0, len(xml), _STRETCH):
        kinds.update(_KINDS[found.lastindex or 0] for found in _SKIPPED.finditer(xml, start, start + _STRETCH + 2000))
        yield PAUSE
    return sorted(kinds, key=str.lower)
