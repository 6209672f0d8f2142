"""XML's text: reading its white space and references, and writing a translation in its place."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from html.entities import html5
from typing import NamedTuple

from jethro_parser.document.builder import PassageBuilder
from jethro_parser.document.marks import BREAK, WORD, Mark, interleave
from jethro_parser.document.model import Copy
from jethro_parser.formats.html.text import read_reference
from jethro_parser.formats.xml.tokens import FORBIDDEN, REFERENCE, SPACE, character_of

_GAP = rf"(?P<gap> [\t\n\r][{SPACE}]*+ | [ ][{SPACE}]++ )"
_SPECIAL = re.compile(f"{_GAP} | {REFERENCE}", re.VERBOSE)
_SPECIAL_IN_CDATA = re.compile(_GAP, re.VERBOSE)
_LINE_END = re.compile("\r\n?|\n")
_NOT_ASCII = re.compile("[^\0-\x7f]")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class TextRules(NamedTuple):
    line_breaks: str  # "keep", "reflow", or empty if a line break ends a sentence that does not plainly go on
    declared_entities: Collection[str]
    is_cdata: bool = False


def read_text(builder: PassageBuilder, source: str, start: int, end: int, rules: TextRules) -> None:
    def plain(until: int) -> None:
        if until > start:
            builder.words(start, until, text := source[start:until])
            if ">" in text:
                builder.spellings[">"] = ">"

    for special in (_SPECIAL_IN_CDATA if rules.is_cdata else _SPECIAL).finditer(source, start, end):
        plain(special.start())
        start = special.end()
        if special["gap"]:
            _read_gap(builder, special, rules.line_breaks)
        elif not (name := special["entity"]):
            read_reference(builder, *special.span(), special[0], character_of(special))
        elif f"{name};" in html5 and name not in rules.declared_entities:  # XML's five, and those of the usual DTDs
            read_reference(builder, *special.span(), special[0], html5[f"{name};"])
        else:
            builder.atom(*special.span(), WORD, special[0])
    plain(end)


def _read_gap(builder: PassageBuilder, gap: re.Match[str], line_breaks: str) -> None:
    lines = len(_LINE_END.findall(gap[0]))
    if lines > 1 or (lines and line_breaks == "keep"):
        builder.atom(*gap.span(), BREAK)
    elif lines and not line_breaks:
        builder.line_break(*gap.span())
    else:
        builder.gap(*gap.span())


@dataclass(frozen=True, slots=True)
class Writer:
    """Writes a translation as its passage wrote the same characters, where that is safe."""

    spellings: Mapping[str, str]
    charset: str  # a character that it lacks is written as a reference
    is_cdata: bool

    def __call__(self, text: str, marks: Sequence[Mark], copy: Copy) -> str:
        escapes = {} if self.is_cdata else _ESCAPES | dict(self.spellings)
        if escapes.get(">") == ">" and "]" in text:  # `]]>` may only end a CDATA section
            escapes[">"] = "&gt;"
        table = str.maketrans(escapes)
        written = "".join(
            self._encodable(part.translate(table)) if isinstance(part, str) else copy(part.start, part.end)
            for part in interleave(text, marks)
        )
        if self.is_cdata:
            return _NOT_ASCII.sub(self._outside_cdata, written.replace("]]>", "]]]]><![CDATA[>"))
        return written

    def _encodable(self, text: str) -> str:
        text = FORBIDDEN.sub("", text)
        return text if self.is_cdata else text.encode(self.charset, "xmlcharrefreplace").decode(self.charset)

    def _outside_cdata(self, found: re.Match[str]) -> str:
        return found[0] if found[0].encode(self.charset, "ignore") else f"]]>&#{ord(found[0])};<![CDATA["
