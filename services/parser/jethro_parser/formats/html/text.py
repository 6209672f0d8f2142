"""HTML's text and attribute values: reading their white space and character references, and writing them again."""

import html
import re
from collections.abc import Mapping, Sequence
from html.entities import html5

from jethro_parser.document.builder import PassageBuilder
from jethro_parser.document.marks import BREAK, Mark, interleave
from jethro_parser.document.model import Copy
from jethro_parser.formats import templates
from jethro_parser.formats.html.tokens import SPACE

# White space that is not one space, a character reference, or a template tag. `re` skips to the first character.
_SPECIAL = re.compile(
    rf"""[{SPACE}&{{] (?: (?P<space> (?<=[\t\n\f\r]) [{SPACE}]*+ | (?<=[ ]) [{SPACE}]++ )
      | (?P<reference> (?<=&) (?: \#[0-9]{{1,9}}+ | \#[xX][0-9a-fA-F]{{1,8}}+ | [A-Za-z][A-Za-z0-9]{{1,31}}+ ) ;? )
      | (?<=\{{) {templates.FILLER}++ \}} )""",
    re.VERBOSE,
)
_LONG_NUMBER = re.compile(r"&#\d{10}")  # html.unescape raises on thousands of digits
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_QUOTES = {'"': "&quot;", "'": "&#39;"}


def read_text(builder: PassageBuilder, source: str, shadow: str, start: int, end: int) -> None:
    def plain(until: int) -> None:
        if until > start:
            text = source[start:until]
            builder.words(start, until, text)
            for character in "&>{":
                if character in text:
                    builder.spellings[character] = character

    for special in _SPECIAL.finditer(shadow, start, end):
        kind = special.lastgroup
        if kind == "reference" and not _is_reference(special[0], shadow[special.end() : special.end() + 1]):
            continue
        plain(special.start())
        start = special.end()
        if kind == "space":
            builder.gap(*special.span())
        elif kind == "reference":
            read_reference(builder, *special.span(), special[0], html.unescape(special[0]))
        else:
            tag = source[slice(*special.span())]
            builder.atom(*special.span(), templates.atom_for(tag), tag)
    plain(end)


def read_reference(builder: PassageBuilder, start: int, end: int, reference: str, text: str) -> None:
    if not text or (text.isascii() and not text.strip()) or text < " ":
        builder.atom(start, end, BREAK)
        return
    builder.text(start, end, text)
    if len(text) == 1 and not (text.isascii() and text.isalnum()):
        builder.spellings[text] = reference.removesuffix(";") + ";"


def _is_reference(name: str, following: str) -> bool:
    """Whether a browser reads it as a character reference, as it does not the `&copy` of `?a&copy=1`."""
    return name[1] == "#" or (name[1:] in html5 and (name.endswith(";") or following != "="))


class Writer:
    """Writes a translation as its passage wrote the same characters, where that is safe."""

    def __init__(self, spellings: Mapping[str, str], charset: str, quote: str | None = None) -> None:
        """`quote` is what surrounds an attribute's value, which may be nothing."""
        self._spellings = spellings
        self._charset = charset
        self._quote = quote

    def __call__(self, text: str, marks: Sequence[Mark], copy: Copy) -> str:
        escapes = _ESCAPES | {"{": "&#123;"} | dict(self._spellings)  # a brace could open a template tag
        if _LONG_NUMBER.search(text) or html.unescape(text) != text:
            escapes["&"] = "&amp;"
        if "]]>" in text:  # XHTML allows it only as the end of a CDATA section
            escapes[">"] = "&gt;"
        if self._quote is not None:
            quote = self._quote or '"'
            escapes[quote] = _QUOTES[quote]
        table = str.maketrans(escapes)
        written = "".join(
            self._encodable(part.translate(table)) if isinstance(part, str) else copy(part.start, part.end)
            for part in interleave(text, marks)
        )
        return f'"{written}"' if self._quote == "" else written

    def _encodable(self, text: str) -> str:
        return text if text.isascii() else text.encode(self._charset, "xmlcharrefreplace").decode(self._charset)
