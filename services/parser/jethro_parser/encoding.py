"""Turns the bytes of a document into text."""

import codecs
import re
from typing import NamedTuple

from jethro.errors import invalid
from jethro.v1 import parser_pb2

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
# On a short text a detector confuses code pages (niño becomes nińo), so it chooses among the language's own.
_LANGUAGES_BY_CODE_PAGES = {
    "cp1252": "af ca da de en es eu fi fr ga gl id is it ms nb nl nn no pt sv sw",
    "cp1250 iso8859_2": "bs cs hr hu pl ro sk sl sq",
    "cp1251 koi8_r": "be bg mk ru uk",
    "cp1253": "el",
    "cp1254": "tr",
    "cp1255": "he",
    "cp1256": "ar fa",
    "cp1257": "et lt lv",
    "cp932 euc_jp": "ja",
    "cp949": "ko",
    "gb18030 big5": "zh",
}
_CODE_PAGES = {
    each: pages.split() for pages, languages in _LANGUAGES_BY_CODE_PAGES.items() for each in languages.split()
}
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_SAMPLE_LENGTH = 1 << 16

_BINARY = "the document is binary data, not text; export it as text, HTML, Markdown or DOCX first"


class Decoded(NamedTuple):
    text: str  # a byte-order mark stays in it, as U+FEFF
    encoding: str
    guessed: bool = False

    @property
    def output_encoding(self) -> str:
        """A legacy encoding may lack the target language's letters, so UTF-8 replaces it."""
        return self.encoding if self.encoding in _WIDE else "utf-8"

    @property
    def warning(self) -> str:
        message = f"not UTF-8, so read as {self.encoding} and written as UTF-8; name the encoding if that is wrong"
        return message if self.guessed else ""


def read_source(request: parser_pb2.TranslateRequest, language: str) -> Decoded:
    if request.HasField("content"):
        return decode(request.content, request.encoding, language)
    text = request.text
    refuse_binary(text)
    return Decoded(text, "utf-8")


def decode(content: bytes, named_encoding: str, language: str) -> Decoded:
    if named_encoding:
        decoded = _decode_as(content, _canonical(named_encoding, content))
    elif content.startswith(b"%PDF-"):
        raise invalid(_BINARY)
    elif marked := _marked_encoding(content) or _unmarked_utf16(content):
        decoded = _decode_as(content, marked)
    else:
        try:
            decoded = Decoded(content.decode(), "utf-8")
        except UnicodeDecodeError:
            decoded = _guess(content, language)
    refuse_binary(decoded.text)
    return decoded


def refuse_binary(text: str) -> None:
    sample = text[:_SAMPLE_LENGTH]
    if "\0" in text or len(_CONTROL.findall(sample)) > 3 + len(sample) // 50:
        raise invalid(_BINARY)


def _canonical(name: str, content: bytes) -> str:
    """Choose the codec that leaves a byte-order mark in the text."""
    try:
        encoding = codecs.lookup(name).name
        "".encode(encoding)  # refuses codecs that are not for text, such as zlib
    except (LookupError, ValueError):
        raise invalid(f"{name[:40]!r} is not a known encoding; try one such as utf-8 or windows-1252") from None
    if encoding in ("utf-16", "utf-32"):
        return _marked_encoding(content) or _unmarked_utf16(content) or f"{encoding}-le"
    return encoding.removesuffix("-sig")


def peek(head: bytes) -> str:
    """The start of a document, well enough to see its markup."""
    return head.decode(_marked_encoding(head) or _unmarked_utf16(head) or "latin-1", "replace")


def is_marked(content: bytes) -> bool:
    """Whether it starts with a byte-order mark."""
    return _marked_encoding(content) is not None


def _marked_encoding(content: bytes) -> str | None:
    return next((name for name in (*_WIDE, "utf-8") if content.startswith("\ufeff".encode(name))), None)


def _unmarked_utf16(content: bytes) -> str | None:
    """UTF-16 text has zero bytes, in its spaces at least, and nearly all on one side of a pair."""
    sample = content[:_SAMPLE_LENGTH]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if len(content) % 2 or max(even, odd) <= 10 * min(even, odd) + len(sample) // 20:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _decode_as(content: bytes, encoding: str) -> Decoded:
    try:
        text = content.decode(encoding)
        text.encode()  # some codecs let lone surrogates through
    except UnicodeError as error:
        where = f" at byte {error.start}" if isinstance(error, UnicodeDecodeError) else ""
        raise invalid(f"the document is not valid {encoding}{where}; repair it, or name its real encoding") from None
    return Decoded(text, encoding)


def _guess(content: bytes, language: str) -> Decoded:
    refuse_binary(content.decode("latin-1"))
    lenient = content.decode(errors="replace")
    damaged = lenient.count("\ufffd")
    if len(lenient) - len(lenient.encode("ascii", "ignore")) >= 3 * damaged:
        # Mostly valid UTF-8. A code page would garble every good character in it, so name the bad byte.
        return _decode_as(content, "utf-8")
    code_pages = _CODE_PAGES.get(language)
    if code_pages and len(code_pages) == 1:
        return _decode_as(content, code_pages[0])._replace(guessed=True)

    import charset_normalizer  # slow to load, and rarely needed

    best = charset_normalizer.from_bytes(
        content, cp_isolation=code_pages, cp_exclusion=["utf_16_be", "utf_16_le"]
    ).best()
    if best is None:
        raise invalid("the document's encoding is not recognised; name it, or save the document as UTF-8")
    return Decoded(str(best), best.encoding, guessed=True)
