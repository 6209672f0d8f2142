"""Apostrophes and escapes, which a translation must write as the program that reads it expects."""

import re

from jethro_parser.inline.icu_syntax import CHOICE

DOUBLED_IN_WORD = re.compile(r"\w''\w")
# These cannot be seen, or some reader takes them for the end of a line or of the file.
UNPRINTABLE = r"\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_QUOTING = re.compile("'['{}#]")
_QUOTED_ARGUMENT = re.compile(r"(?<![\w'])'(\{[^{}]{1,80}+\})'(?!')")
_BEFORE_ARGUMENT = re.compile(r"(?<!')'(?=[{<])")


def read_apostrophes(message: str) -> str:
    """ICU lets any apostrophe be written twice. The reader of a message with a choice sees to that itself."""
    return message.replace("''", "'") if _doubles_apostrophes(message) else message


def write_apostrophes(translation: str, source: str) -> str:
    """Double them if the source does. Otherwise curl those that ICU would read as syntax, unless the source has such.

    Nothing in a file says whether its program reads ICU. One that does loses the argument of `l'{x}`, and one that does
    not shows both apostrophes of `l''{x}`. Both show `l’{x}`.
    """
    if "'" not in translation:
        return translation
    if _doubles_apostrophes(source):
        return translation.replace("'", "''")
    if CHOICE.search(source):
        return translation if _QUOTING.search(source) else translation.replace("''", "’")
    if _BEFORE_ARGUMENT.search(source):
        return translation
    return _BEFORE_ARGUMENT.sub("’", _QUOTED_ARGUMENT.sub(r"‘\1’", translation))


def _doubles_apostrophes(message: str) -> bool:
    return bool(DOUBLED_IN_WORD.search(message)) and "'" not in message.replace("''", "") and not CHOICE.search(message)


def escape_code_units(character: str) -> str:
    digits = character.encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{digits[start : start + 4]}" for start in range(0, len(digits), 4))


def escape_all(text: str) -> str:
    """Write all that is not ASCII as Java and JSON do."""
    return _NOT_ASCII.sub(lambda found: escape_code_units(found[0]), text)


def join_surrogates(text: str) -> str:
    """Make one character of each pair of escaped halves. A lone half, which no text can hold, becomes U+FFFD."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
