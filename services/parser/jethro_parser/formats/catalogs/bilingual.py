"""What PO and XLIFF share, as files that hold each source text beside its translation and name their language."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from jethro.errors import JethroError, invalid
from jethro.languages.tags import is_same_language, name_of, parse_language_or_name
from jethro.text import UNICODE_ENCODINGS, codec_named
from jethro_parser.formats.source import Decoded, Source

NEWLINE = re.compile(r"\r\n?|\n")

_CHARSET_OR_VARIANT = re.compile("[.@]")  # as in de_DE.UTF-8 and sr@latin


def decode_as_declared(source: Source, declaration: re.Pattern[str]) -> Decoded:
    """The text, in the encoding that the pattern's group finds. One that is valid Unicode was saved again as that."""
    declared = ""
    is_open = not source.encoding and source.likely_encoding not in UNICODE_ENCODINGS
    if is_open and (found := declaration.search(source.head)):
        with suppress(ValueError):
            declared = codec_named(found[1], b"")
    return source.decode("" if declared in UNICODE_ENCODINGS else declared)


def newline_of(text: str) -> str:
    found = NEWLINE.search(text)
    return found[0] if found else "\n"


def known_language(named: str) -> str:
    """The tag of the language that a file names. Empty if it is none, as a template's `LANGUAGE` is."""
    try:
        return parse_language_or_name(_CHARSET_OR_VARIANT.split(named.strip()[:100])[0], own_names=False)
    except ValueError:
        return ""


def other_language(named: str, target: str) -> str:
    """The language that a file names, if it is known and is not the target."""
    if not (tag := known_language(named)):
        return ""
    is_serbian = named.startswith("sr") and target.startswith("sr")  # gettext names the script in its own way
    return "" if not target or is_serbian or is_same_language(tag, target) else tag


def check_is_source(language: str, source: Source, default: str) -> None:
    """Refuse a file whose translations are in `language`, unless that is the one to translate from."""
    if not is_same_language(language, source.language or default):
        raise invalid(
            f"the file holds translations into {name_of(language)}, which must not be mixed with "
            f"{name_of(source.target)}; translate its template, or name {language} as the source language"
        )


def refuse_existing(language: str, target: str) -> JethroError:
    return invalid(f"it is in {name_of(language)}, not {name_of(target)}; update another file")


@contextmanager
def reading_existing() -> Iterator[None]:
    """Say which of the two files an error is in."""
    try:
        yield
    except JethroError as error:
        raise JethroError(error.code, f"the translation to update cannot be used: {error.message}") from None
