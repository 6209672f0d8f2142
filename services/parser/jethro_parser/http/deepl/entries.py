"""A dictionary's entries: reading them as DeepL's clients send them, and making a request's terms of them."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from jethro.errors import invalid
from jethro.glossary import find_problem
from jethro.settings.parser import Limits
from jethro.v1 import parser_pb2
from jethro_parser.jobs.appraisal import check_terms
from jethro_parser.sentence.terms import plain_spelling
from jethro_parser.sharing.turns import Steps

Entries = dict[str, str]

_MAX_ENTRY_BYTES = 1024  # of each side, as DeepL has it
_LONGEST_LINE = 8 * _MAX_ENTRY_BYTES
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Terms(NamedTuple):
    encoded: bytes  # a `TranslateRequest` that has only its glossary
    left_out: int  # entries that DeepL takes, but that cannot be terms here


def read_entries(text: str, entries_format: str, languages: tuple[str, str], limits: Limits) -> Steps[Entries]:
    """A row of CSV may name its own languages in two more columns. It is passed over if they are others."""
    entries: Entries = {}
    seen: dict[str, tuple[str, int]] = {}
    for line, cells in _rows(text, entries_format):
        yield
        if entries_format == "csv" and len(cells) == 4:
            named = (cell.lower().partition("-")[0] or ours for cell, ours in zip(cells[2:], languages, strict=True))
            cells = cells[:2] if tuple(named) == languages else []
        if not any(cells):
            continue
        if problem := _problem_with(cells):
            raise invalid(f"line {line} of the entries {problem}")
        earlier, earlier_line = seen.setdefault(plain_spelling(cells[0]), (cells[1], line))
        if earlier != cells[1]:
            raise invalid(f"lines {earlier_line} and {line} of the entries give one term two translations; remove one")
        entries[cells[0]] = cells[1]
        check_terms(len(entries), limits)
    if not entries:
        raise invalid("the entries have no term for these languages")
    return entries


def as_tsv(entries: Entries) -> str:
    return "\n".join(map("\t".join, entries.items()))


def merge(tsv: str, newer: Entries, limits: Limits) -> Steps[Entries]:
    """The stored entries, with the newer ones added or in their place."""
    merged = {}
    for source, target in (*_stored(tsv), *newer.items()):
        merged[plain_spelling(source)] = source, target
        yield
    check_terms(len(merged), limits)
    return dict(merged.values())


def make_terms(tsv: str) -> Steps[Terms]:
    request, left_out = parser_pb2.TranslateRequest(), 0
    for source, target in _stored(tsv):
        if find_problem(source, target):
            left_out += 1
        else:
            request.glossary.add(source=source, target=target)
        yield
    return Terms(request.SerializeToString(), left_out)


def _stored(tsv: str) -> Iterator[tuple[str, str]]:
    return (line.rstrip("\n").partition("\t")[::2] for line in io.StringIO(tsv))


def _rows(text: str, entries_format: str) -> Iterator[tuple[int, list[str]]]:
    if entries_format not in ("csv", "tsv"):
        raise invalid("`entries_format` must be tsv or csv")
    lines = _lines(text.removeprefix("\ufeff"))
    if entries_format == "tsv":
        reader = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    else:
        reader = csv.reader(lines, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error:
        raise invalid(f"line {reader.line_num} of the entries has a quotation mark that is stray or open") from None


def _lines(text: str) -> Iterator[str]:
    for number, line in enumerate(io.StringIO(text, newline=""), 1):
        if len(line) > _LONGEST_LINE:
            raise invalid(f"line {number} of the entries has a term of over {_MAX_ENTRY_BYTES} bytes")
        yield line


def _problem_with(cells: list[str]) -> str:
    if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
        return "must have a term and its translation, with a tab between them in TSV and a comma in CSV"
    if any(len(cell.encode()) > _MAX_ENTRY_BYTES for cell in cells):
        return f"has a term of over {_MAX_ENTRY_BYTES} bytes"
    return "holds a control character" if _CONTROL.search(cells[0] + cells[1]) else ""
