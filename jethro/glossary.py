"""Glossaries, and reading one from a CSV or TSV file as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum, auto
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from jethro.errors import invalid
from jethro.formats import OLE_SIGNATURE, ZIP_SIGNATURE
from jethro.languages.code_pages import WESTERN, code_pages_of
from jethro.languages.tags import (
    ENGLISH,
    name_of,
    nearest_first,
    parse_language_or_name,
    primary_language,
    subtag_named,
)
from jethro.text import decode, detect_encoding, marked_encoding, normalize

MAX_TERM_CHARACTERS = 200

_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffc\ufffe\uffff]")
_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\t;,]*(?=[\r\n])', re.IGNORECASE)  # Excel's way of naming it
_HEAD_ROWS = 20
_MAX_TITLE_WORDS = 4

# What another encoding looks like when it is read as Windows-1252: letters of the other code pages that spreadsheets
# use, and the two bytes of a UTF-8 letter. A glossary has no way to warn of a guess, so such a file is refused.
_MISREAD = re.compile("[‚ƒ†‡ˆ‰Š‹Ž˜š›žŸ]|[a-z][€„–—][a-z]|[ÂÃ][\xa0-\xbf]|â€")

_SOURCE_TITLES = {"source", "src", "from", "term", "original", "quelle", "begriff", "terme", "término", "origen"}
_TARGET_TITLES = {"target", "tgt", "to", "translation", "ziel", "übersetzung", "cible", "traduction", "traducción"}
# Titles are recognised for these languages and the pair's own. Any other language's name is more likely a term.
_COMMON_LANGUAGES = ("de", "en", "es", "fr", "it", "nl", "pt", "ro")
_LANGUAGES_OF_TITLES = ("de", "en", "es", "fr")
_SUBTAGS = r"(?:[-_](?:han[st]|latn|cyrl|arab|[a-z]{2}|[0-9]{3})){1,2}"
_TITLE = re.compile(rf"(\w+?)(?:{_SUBTAGS}|[ _](?:term|text|language)s?|s)?(?: ?\((\w++).*\))?:?")
_QUALIFIED = re.compile(r"([^()]+?) ?\(([^()]+)\)")
_REMARK = re.compile("note|comment|context|definition|description|example|anmerkung|kommentar|beispiel")


class _Clue(IntEnum):
    """How a title gives its language, the surest way first: "Source" may also say where a term was found."""

    LANGUAGE = auto()
    MENTION = auto()
    PURPOSE = auto()


class _Role(NamedTuple):
    language: str
    clue: _Clue


class _Row(NamedTuple):
    line: int
    cells: list[str]


def find_problem(source: str, target: str) -> str | None:
    """Why a term is unusable, worded to follow "line 3" or "term 3". None if it is sound."""
    if max(len(source), len(target)) > MAX_TERM_CHARACTERS:
        return f"has over {MAX_TERM_CHARACTERS} characters"
    if not any(map(str.isalpha, source)):
        return "has no letter in its source"
    return "holds a control character" if _NOT_TEXT.search(source + target) else None


def read_glossary(path: str | PathLike[str], *, source: str, target: str) -> dict[str, str]:
    """Each term of the file with its translation, which is empty if the term stays as it is.

    The file has two columns, or a row of titles that says which two to use. `source` and `target` are languages.
    """
    source, target = (each.lower().replace("_", "-") for each in (source, target))
    with _naming_the_file(path):
        return dict(_read_terms(_read_rows(_decode(Path(path).read_bytes(), {source, target})), source, target))


def read_languages(path: str | PathLike[str]) -> list[str]:
    """The languages that the file's titles name, from left to right. None unless they name at least two."""
    with _naming_the_file(path):
        rows = _read_rows(_decode(Path(path).read_bytes(), {ENGLISH}))
    titles = next((cells for _, cells in rows[:_HEAD_ROWS] if sum(map(bool, cells)) > 1), [])
    languages = list(dict.fromkeys(filter(None, map(_language_titled, titles))))
    if len(languages) > 2 and titles[0] in ("id", "Id", "No"):  # keys or numbers, not Indonesian or Norwegian
        del languages[0]
    return languages if len(languages) > 1 else []


def _language_titled(cell: str) -> str:
    """The language of a title such as "de", "pt-BR", "German", "French (Canada)" or "German term"."""
    if (title := _QUALIFIED.fullmatch(cell)) and (language := _language_titled(title[1])):
        return parse_language_or_name(_tag_within(cell, language)) if "-" not in language else language
    with suppress(ValueError):
        # "ID" heads row numbers, and a word of three letters, such as "key", is often some language's tag.
        tag = parse_language_or_name(cell)
        if name_of(tag) != tag and cell != "ID" and not (cell.lower() == tag and len(tag) == 3):
            return tag
    role = _role(cell, ENGLISH, ENGLISH)
    return "" if role.clue is _Clue.PURPOSE else role.language


@contextmanager
def _naming_the_file(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise invalid(f"cannot read the glossary {path}: {error.strerror}") from None
    except ValueError as error:
        raise invalid(f"bad glossary {path}: {error}") from None


def _decode(content: bytes, languages: set[str]) -> str:
    """Unicode, or Windows-1252 between languages that it can spell."""
    if content.startswith((ZIP_SIGNATURE, OLE_SIGNATURE)):
        raise ValueError("it is a workbook; save it as CSV UTF-8")
    is_western = all(code_pages_of(each) == WESTERN for each in languages)
    encoding = detect_encoding(content, WESTERN) if is_western else marked_encoding(content)
    with suppress(ValueError):
        text = decode(content, encoding).removeprefix("\ufeff")
        if "\0" not in text and not (encoding in WESTERN and _MISREAD.search(text)):
            return text
    raise ValueError("its encoding is not recognised; save it as CSV UTF-8")


def _read_rows(text: str) -> list[_Row]:
    """The rows that are not blank, cut at the separator that most of the first lines have.

    `csv.Sniffer` is not used: it fails on rows of unequal length, which terms with no translation make.
    """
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
            if any(cells := [" ".join(normalize("NFC", cell).split()) for cell in cells]):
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


def _find_columns(rows: list[_Row], source_tag: str, target_tag: str) -> tuple[int, tuple[int, int], int]:
    """The index of the first row of terms, the two columns to read, and how many columns there are."""
    source, target = primary_language(source_tag), primary_language(target_tag)
    for index, (line, cells) in enumerate(rows[:_HEAD_ROWS]):
        roles = [_role(cell, source, target) for cell in cells]
        languages = {role.language for role in roles} - {""}
        if {source, target} <= languages:
            if sum(bool(cell) for row in rows[:index] for cell in row.cells) > 1:  # more than a caption
                raise ValueError(
                    f"line {line} looks like titles, but there may be terms above it; make the titles the first line"
                )
            columns = _column(rows[index], roles, source_tag), _column(rows[index], roles, target_tag)
            return index + 1, columns, len(cells)
        if index == 0 and roles[0].language == source and _are_remarks(cells[1:]):  # as in "Term, Note"
            return 1, (0, len(cells)), len(cells)
        if index == 0 and len(languages) > 1:
            missing = target if source in languages else source
            raise ValueError(f"the titles on line {line} name no column for {missing}")
    margin = min((next(place for place, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    return 0, (margin, margin + 1), margin + 2


def _are_remarks(titles: list[str]) -> bool:
    return bool(titles) and all(_REMARK.fullmatch(title.lower().removesuffix("s")) for title in titles)


def _column(titles: _Row, roles: list[_Role], tag: str) -> int:
    """The column whose title names the language most surely, and then the tag's script and region most nearly."""
    language = primary_language(tag)
    best = min(role for role in roles if role.language == language)
    tags = {place: _tag_within(titles.cells[place], language) for place, role in enumerate(roles) if role == best}
    if tag == language and best.clue is not _Clue.PURPOSE:
        return roles.index(best)
    nearest = next(iter(nearest_first(tag, tags.values())), language)
    places = [place for place, each in tags.items() if each == nearest]
    if not places:
        raise ValueError(f"the titles on line {titles.line} name no column for {tag}")
    if len(places) > 1:
        raise ValueError(f"two titles on line {titles.line} could mean {tag}; title the columns with their languages")
    return places[0]


def _tag_within(title: str, language: str) -> str:
    """The language with the subtags that a title gives it, if any."""
    found = re.search(rf"\b{re.escape(language)}{_SUBTAGS}\b", title.lower())
    if found:
        return found[0].replace("_", "-")
    qualified = _QUALIFIED.fullmatch(title)
    subtag = subtag_named(qualified[2]) if qualified and qualified[2] != language else ""
    return f"{language}-{subtag.lower()}" if subtag else language


def _role(cell: str, source: str, target: str) -> _Role:
    """The language that a cell names, if it is a column's title, and how surely."""
    title = _TITLE.fullmatch(cell.lower())
    readings = (title[2], cell.lower(), title[1]) if title else ()
    for word in readings:
        if language := _language_titles(source, target).get(word):
            return _Role(language, _Clue.LANGUAGE)
    if language := _language_within(cell, source, target):
        return _Role(language, _Clue.MENTION)
    for word in readings:
        if word in _SOURCE_TITLES or word in _TARGET_TITLES:
            return _Role(source if word in _SOURCE_TITLES else target, _Clue.PURPOSE)
    return _Role("", _Clue.PURPOSE)


def _language_within(cell: str, source: str, target: str) -> str:
    """The one language that a title such as "German translation" names."""
    words = re.findall(r"[^\W_]+", cell.lower())
    if len(words) > _MAX_TITLE_WORDS or any(map(_REMARK.match, words)):
        return ""
    stems = {stem for word in words for stem in (word, re.sub(r"(?<=sch)e[nrs]?$", "", word))}  # "deutsche"
    titles = _language_titles(source, target)
    languages = {titles[stem] for stem in stems if len(stem) > 2 and stem in titles and stem != titles[stem]}
    # Codes such as "it" and "de" are words too, so they count only beside the words of a title.
    others = set(words) - _SOURCE_TITLES - _TARGET_TITLES
    if len(others) == 1 and "to" not in words and "from" not in words:
        languages |= others & {source, target}
    return languages.pop() if len(languages) == 1 else ""


@lru_cache(maxsize=16)
def _language_titles(source: str, target: str) -> dict[str, str]:
    """The language that each title names, by the title in lower case."""
    return {
        title.lower(): language
        for language in (*_COMMON_LANGUAGES, source, target)
        for title in (
            language,
            *(name_of(language, each) for each in (*_LANGUAGES_OF_TITLES, language, source, target)),
        )
    }
