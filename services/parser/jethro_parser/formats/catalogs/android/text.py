"""Reads and writes one string as aapt2 does: XML's escapes first, and then Android's own.

Outside double quotation marks, a run of white space is one space and an apostrophe needs a backslash. An element that
styles text ends a quotation.
"""

import html
import re
from collections.abc import Iterator, Sequence

from jethro_parser.document.marks import WORD, Kind, Mark, interleave
from jethro_parser.formats.catalogs.entries import Form
from jethro_parser.formats.catalogs.keyed.spelling import UNPRINTABLE, escape_code_units, join_surrogates
from jethro_parser.formats.xml_tree import Element, unescape

_NOT_TEXT = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(<!--.*?(?:-->|\Z))|(&(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.-]*+;)", re.DOTALL
)
_SYNTAX = re.compile(
    r'\\u[0-9A-Fa-f]{4}|\\.?|"|[ \t\r\n]++|(?P<tag><[A-Za-z][\w:-]*+ [^<>]*+>)|[^\\" \t\r\n<]++|<', re.DOTALL
)
_HTML_TAG = re.compile(r"<[A-Za-z][\w:-]*+ [^<>]*+>")
_CONTROLS = {"n": "\n", "t": "\t"}
_SPELLINGS = {"\n": "\\n", "\t": "\\t"} | {each: f"\\{each}" for each in "\\'\"@?"}
_MUST_ESCAPE = re.compile(rf"""[\\'"{UNPRINTABLE}]""")
_LOST_SPACE = re.compile(r"(?<= ) ")


class StringReader:
    """Each mark's range is what it copies from the source."""

    def __init__(self, source: str, element: Element) -> None:
        self._source = source
        self._pieces: list[str] = []
        self._marks: list[Mark] = []
        self._length = 0
        self._is_quoted = False
        self._has_space = False  # which is written only if more follows
        self._read(element)
        self.form = Form("".join(self._pieces), self._marks)

    def _read(self, element: Element) -> None:
        for part in element.content():
            if not isinstance(part, Element):
                self._read_text(*part)
            elif part.prefix or part.content_start == part.end:  # such as `xliff:g`, whose content is no prose
                label = unescape(self._source[part.content_start : part.content_end]).strip()
                self._mark(Kind.ATOM, part.start, part.end, label, is_span=not part.prefix)
            else:
                self._mark(Kind.OPEN, part.start, part.content_start, is_span=True)
                self._read(part)
                self._mark(Kind.CLOSE, part.content_end, part.end, is_span=True)

    def _read_text(self, start: int, end: int) -> None:
        for found in _NOT_TEXT.finditer(self._source, start, end):
            if found[1] or found[2]:  # a comment, or an entity of the file's own, which is never expanded
                self._add_escaped(unescape(self._source[start : found.start()]))
                self._mark(Kind.POINT if found[1] else Kind.ATOM, *found.span(), found[2] or "")
                start = found.end()
        self._add_escaped(unescape(self._source[start:end]))

    def _add_escaped(self, text: str) -> None:
        pieces: list[str] = []
        for found in _SYNTAX.finditer(text):
            token = found[0]
            if token == '"':
                self._is_quoted = not self._is_quoted
            elif token[0] in " \t\r\n" and not self._is_quoted:
                self._has_space = True
            else:
                pieces += " " * (self._has_space and bool(self._length or pieces)), _read_token(token)
                self._has_space = False
        self._add(join_surrogates("".join(pieces)))

    def _mark(self, kind: Kind, start: int, end: int, label: str = "", is_span: bool = False) -> None:
        self._add(" " * (self._has_space and self._length > 0))
        self._has_space = False
        self._is_quoted &= not is_span
        self._marks.append(Mark(kind, self._length, start, end, label))
        self._add(WORD * (kind is Kind.ATOM))

    def _add(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)


def _read_token(token: str) -> str:
    """A tag of HTML inside the text keeps its bare quotation marks, so that it can be written back as it was."""
    if token[0] == "<":
        return re.sub(r"\\(['\"])", r"\1", " ".join(token.split()))
    if token[0] != "\\":
        return token
    return chr(int(token[2:], 16)) if len(token) == 6 else _CONTROLS.get(token[1:], token[1:])


def write_string(text: str, marks: Sequence[Mark], source: str, original: str) -> str:
    """`original` is the content that it replaces. Its layout, its CDATA and the spelling of its HTML are kept."""
    content = original.strip(" \t\r\n")
    lead, trail = original.split(content, 1) if content else ("", "")
    tags = {_read_token(tag): tag for tag in _HTML_TAG.findall(unescape(content))}
    in_cdata = "<![CDATA[" in content
    is_quoted = not marks and len(content) > 1 and content[0] == content[-1] == '"' and not (tags or in_cdata)
    parts = list(interleave(text, marks))
    written = []
    for number, part in enumerate(parts):
        if isinstance(part, Mark):
            written.append(source[part.start : part.end])
            continue
        escaped = "".join(_escape(part, tags, is_quoted))
        if not is_quoted:
            escaped = _keep_edges(escaped, number == 0, number == len(parts) - 1)
        if in_cdata:
            written.append("<![CDATA[{}]]>".format(escaped.replace("]]>", "]]]]><![CDATA[>")))
        else:
            escaped = html.escape(escaped, quote=False)
            written.append(escaped if "&gt;" in content else escaped.replace("&gt;", ">").replace("]]>", "]]&gt;"))
    return lead + '"' * is_quoted + "".join(written) + '"' * is_quoted + trail


def _escape(text: str, tags: dict[str, str], is_quoted: bool) -> Iterator[str]:
    for number, part in enumerate(re.split(f"({_HTML_TAG.pattern})", text) if tags else [text]):
        if number % 2 and part in tags:
            yield tags[part]
        else:
            escaped = _MUST_ESCAPE.sub(lambda found: _SPELLINGS.get(found[0]) or escape_code_units(found[0]), part)
            yield escaped if is_quoted else _LOST_SPACE.sub(r"\\u0020", escaped)


def _keep_edges(escaped: str, is_first: bool, is_last: bool) -> str:
    """A space at either end would be dropped, and a first `@` or `?` would make a reference."""
    if is_first and escaped[0] in " @?":
        escaped = _SPELLINGS.get(escaped[0], "\\u0020") + escaped[1:]
    return f"{escaped[:-1]}\\u0020" if is_last and escaped.endswith(" ") else escaped
