"""Turns bytes into text, by the encoding that is named or the one that chardet finds, and normalises text.

A byte-order mark stays in the text, as U+FEFF, so that a document is written back as it came.
"""

import codecs
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
UNICODE_ENCODINGS = (*WIDE_ENCODINGS, "utf-8")

# Every character that can decompose into a combining mark and nothing else, among other signs.
_MARK = r"(?:[^\w\s\x00-\xff]|[\uff9e\uff9f])"
_MOST_MARKS = 100
_MANY_MARKS = re.compile(f"({_MARK}{{{_MOST_MARKS}}})")


def detect_encoding(content: bytes, code_pages: Sequence[str] | None = None) -> str:
    """A form of Unicode, or else one of `code_pages`; `None` allows any. The content may yet prove invalid in it."""
    if content.isascii() and b"\0" not in content:  # chardet would believe a charset that such a text only mentions
        return "utf-8"
    import chardet  # it takes 0.1 s to load

    found = chardet.detect(
        content,
        max_bytes=len(content),
        include_encodings=code_pages and ("utf-8-sig", "utf-16", "utf-32", *UNICODE_ENCODINGS, *code_pages),
        no_match_encoding=code_pages[0] if code_pages else "cp1252",
    )
    return codec_named(found["encoding"] or "utf-8", content)


def codec_named(name: str, content: bytes) -> str:
    """Python's name for an encoding, with the byte order that `content` has. Raises `ValueError` if there is none."""
    try:
        codec = codecs.lookup(name).name
        "".encode(codec)  # refuses codecs that are not for text, such as zlib
    except (LookupError, ValueError):
        raise ValueError(f"{name[:40]!r} is not a known encoding; try one such as utf-8 or windows-1252") from None
    if codec in ("utf-16", "utf-32"):
        return _with_byte_order(codec, content)
    return codec.removesuffix("-sig")


def _with_byte_order(codec: str, content: bytes) -> str:
    """The mark decides. Without one, it is big-endian if clearly more characters start with a zero byte than end so."""
    if (marked := marked_encoding(content)).startswith(codec):
        return marked
    width = len(" ".encode(f"{codec}-le"))
    leading, trailing = content[::width].count(0), content[width - 1 :: width].count(0)
    return f"{codec}-be" if leading > 10 * trailing + len(content) // 20 else f"{codec}-le"


def marked_encoding(content: bytes) -> str:
    """The encoding of a file that must be Unicode: the one that its byte-order mark names, or else UTF-8."""
    return next((name for name in WIDE_ENCODINGS if content.startswith("\ufeff".encode(name))), "utf-8")


def decode(content: bytes, encoding: str) -> str:
    """Decode strictly. The `ValueError` for a bad byte says where it is, and quotes nothing."""
    try:
        text = content.decode(encoding)
        text.encode()  # some codecs let lone surrogates through
    except UnicodeError as error:
        where = f" at byte {error.start}" if isinstance(error, UnicodeDecodeError) else ""
        raise ValueError(f"not valid {encoding}{where}") from None
    return text


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """`unicodedata.normalize` in linear time. That sorts a run of marks by insertion, so a long one is cut up first.

    No language puts a hundred marks on one letter, so real text is not affected.
    """
    if len(text) <= _MOST_MARKS or text.isascii():
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, part) for part in _MANY_MARKS.split(text))
