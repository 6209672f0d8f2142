"""Glossaries, and reading one from a CSV or TSV file as a spreadsheet saves it."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from jethro.errors import invalid

MAX_TERM_CHARACTERS = 200

_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffc\ufffe\uffff]")
_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\t;,]*(?=[\r\n])', re.IGNORECASE)  # Excel's way of naming it
_HEAD_ROWS = 20

_WESTERN = frozenset("af ca da de en es eu fi fr ga gl id is it ms nb nl nn no pt sv sw".split())
# Bytes that are letters in the other code pages that spreadsheets use, and hardly ever text in Windows-1252.
_NOT_WINDOWS_1252 = re.compile(rb"[\x81-\x83\x86-\x8b\x8d-\x90\x98\x9a\x9b\x9d-\x9f]|[a-z][\x80\x84\x96\x97][a-z]")

_SOURCE_TITLES = {"source", "src", "from", "term", "original", "quelle", "begriff", "terme", "término", "origen"}
_TARGET_TITLES = {"target", "tgt", "to", "translation", "ziel", "übersetzung", "cible", "traduction", "traducción"}
_LANGUAGE_TITLES = {
    name: names[:2]
    for names in (
        "de german deutsch allemand alemán",
        "en english englisch anglais inglés",
        "es spanish spanisch espagnol español",
        "fr french französisch français francés",
        "it italian italienisch italien italiano",
        "nl dutch niederländisch néerlandais nederlands",
        "pt portuguese portugiesisch portugais português",
        "ro romanian rumänisch roumain română",
    )
    for name in names.split()
}
_TITLE = re.compile(r"(\w+?)(?:[-_][a-z]{2}|[ _](?:term|text|language)s?|s)?(?: ?\((\w+).*\))?:?")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def find_problem(source: str, target: str) -> str | None:
    """What is wrong with a term, to follow the words that say which one it is."""
    if max(len(source), len(target)) > MAX_TERM_CHARACTERS:
        return f"has over {MAX_TERM_CHARACTERS} characters"
    if not any(map(str.isalpha, source)):
        return "has no letter in its source"
    return "holds a control character" if _NOT_TEXT.search(source + target) else None


def read_glossary(path: str | PathLike[str], *, source: str, target: str) -> dict[str, str]:
    """Each term of the file with its translation, which is empty if the term stays as it is.

    The file has two columns, or a row of titles that says which two to use. `source` and `target` are languages.
    """
    try:
        return dict(_read_terms(_read_rows(_decode(Path(path).read_bytes(), {source, target})), source, target))
    except OSError as error:
        raise invalid(f"cannot read the glossary {path}: {error.strerror}") from None
    except ValueError as error:
        raise invalid(f"bad glossary {path}: {error}") from None


def _decode(content: bytes, languages: set[str]) -> str:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError("it is a workbook; save it as CSV UTF-8")
    with suppress(UnicodeDecodeError):
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if "\0" not in (text := content.decode("utf-16" if is_wide else "utf-8-sig")):
            return text
    is_partly_utf8 = not content.decode(errors="ignore").isascii()
    if languages <= _WESTERN and b"\0" not in content and not is_partly_utf8 and not _NOT_WINDOWS_1252.search(content):
        return content.decode("cp1252")
    raise ValueError("its encoding is not recognised; save it as CSV UTF-8")


def _read_rows(text: str) -> list[_Row]:
    """The rows that are not blank, cut at the separator that most of the first lines have."""
    if named := _SEPARATOR_LINE.match(text):
        return _cut_rows(text[named.end() :], named[1])
    head = re.sub(r'"[^"]*"', "", text[: 1 << 16]).splitlines()
    return _cut_rows(text, max(_SEPARATORS, key=lambda separator: sum(separator in line for line in head)))


def _cut_rows(text: str, separator: str, quoting: bool = True) -> list[_Row]:
    lines, quote = io.StringIO(text, newline=""), '"' if quoting else None
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cells := [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]):
                rows.append(_Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        if separator == "\t" and quoting:  # people who type such a file do not quote
            return _cut_rows(text, separator, quoting=False)
        raise ValueError(f"line {line} has a quotation mark that is stray or not closed") from None
    return rows


def _read_terms(rows: list[_Row], source: str, target: str) -> Iterator[tuple[str, str]]:
    first_row, columns, width = _find_columns(rows, source, target)
    seen: dict[str, tuple[str, int]] = {}
    for line, cells in rows[first_row:]:
        if any(cells[width:]):
            raise ValueError(f"line {line} has more columns than expected; title them source, target and so on")
        term, translation = (cells[column] if column < len(cells) else "" for column in columns)
        if (cells == rows[first_row - 1].cells and first_row) or not (term or translation):
            continue  # the titles again, or only a note
        if problem := find_problem(term, translation):
            raise ValueError(f"line {line} {problem}")
        earlier, earlier_line = seen.setdefault(term, (translation or term, line))
        if earlier != (translation or term):
            raise ValueError(f"lines {earlier_line} and {line} give one term two translations; remove one")
        yield term, translation
    if not seen:
        raise ValueError("it has no terms")


def _find_columns(rows: list[_Row], source: str, target: str) -> tuple[int, tuple[int, int], int]:
    """The index of the first row of terms, the two columns to read, and how many columns there are."""
    for index, (line, cells) in enumerate(rows[:_HEAD_ROWS]):
        roles = [_role(cell, source, target) for cell in cells]
        if source in roles and target in roles:
            return index + 1, (roles.index(source), roles.index(target)), len(cells)
        if index == 0 and len(set(roles) - {""}) > 1:
            raise ValueError(f"the titles on line {line} name no column for {target if source in roles else source}")
    margin = min((next(place for place, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    return 0, (margin, margin + 1), margin + 2


def _role(cell: str, source: str, target: str) -> str:
    """The language of the column that the cell would be the title of."""
    title = _TITLE.fullmatch(cell.lower())
    for word in (title[2], cell.lower(), title[1]) if title else ():
        if word in (source, target) or word in _LANGUAGE_TITLES:
            return _LANGUAGE_TITLES.get(word, word)
        if word in _SOURCE_TITLES or word in _TARGET_TITLES:
            return source if word in _SOURCE_TITLES else target
    return ""
