"""Java's properties files. A message with `{0}` is taken to go through MessageFormat, which doubles apostrophes."""

import re
from collections.abc import Iterator, Sequence

from jethro.caching import cached_property
from jethro_parser.document.marks import WORD, Kind, Mark, interleave
from jethro_parser.document.model import Document
from jethro_parser.formats.catalogs.entries import Form
from jethro_parser.formats.catalogs.keyed import read_catalog, spelling
from jethro_parser.formats.catalogs.keyed.tree import Node, Syntax
from jethro_parser.formats.source import Decoded, Source
from jethro_parser.inline.icu_syntax import CHOICE

_CONTINUATION = r"\\ (?:\r\n|[\r\n]) [ \t\f]*+"
_BLANK = rf"(?: [ \t\f]++ | {_CONTINUATION} )*+"
_LINE = re.compile(
    rf"""{_BLANK} (?: [\#!] [^\r\n]*+
        | (?P<entry> (?=[^\r\n]) (?P<key> (?: [^\\=: \t\f\r\n]++ | {_CONTINUATION} | \\. )*+ ) {_BLANK} [=:]? {_BLANK}
                     (?P<value> (?: [^\\\r\n]++ | {_CONTINUATION} | \\.? )*+ ) ) )? (?: [\r\n]++ | \Z )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rf"{_CONTINUATION} | \\u (?P<code> [0-9A-Fa-f]{{4}} )? | \\ (?P<letter> .? )", re.VERBOSE)
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_SPELLINGS = {"\\": "\\\\"} | {character: f"\\{letter}" for letter, character in _CONTROLS.items()}
_MUST_ESCAPE = re.compile(rf"\A[ =:]|[\\{spelling.UNPRINTABLE}]")
_ARGUMENT = re.compile(r"(?<![{$])\{\d++[,}]")
_IN_WORD = re.compile(r"(?<=\w)'(?=\w)")
_QUOTATION = re.compile(r"''|'[{}][^']*+'")


def recognises(source: Source) -> bool:
    return source.shape == "properties"


def read(source: Source) -> Document:
    return read_catalog(source, Properties)


class Properties(Syntax):
    title = "as properties"
    comment = re.compile(r"([#!][^\r\n]*+)")

    @staticmethod
    def keeps_encoding(decoded: Decoded) -> bool:
        return True

    def parse(self) -> Iterator[None]:
        nodes, position = [], self.start
        while position < len(self.text):
            line = _LINE.match(self.text, position)
            assert line
            position = line.end()
            if line["entry"] and line["entry"] != "\\":
                self.count_node(1)
                key, text = (self._unescape(*line.span(part)) for part in ("key", "value"))
                nodes.append(Node(key, *line.span("entry"), *line.span("key"), *line.span("value"), text))
            yield
        start, end = (nodes[0].start, nodes[-1].end) if nodes else (position, position)
        self.roots = [Node("", start, end, children=nodes)]

    def form(self, node: Node) -> Form:
        text = node.text or ""
        if "'" not in text or not self._is_message_format(text):
            return Form(text)
        pieces: list[str] = []
        marks, length, position = [], 0, 0
        for quoted in _QUOTATION.finditer(text):
            pieces += text[position : quoted.start()], "'" if quoted[0] == "''" else WORD
            length, position = length + quoted.start() - position + 1, quoted.end()
            if quoted[0] != "''":
                marks.append(Mark(Kind.ATOM, length - 1, 0, 0, quoted[0]))
        return Form("".join(pieces) + text[position:], marks)

    def spell(self, node: Node, text: str, marks: Sequence[Mark], output: Syntax) -> str:
        assert isinstance(output, Properties)
        source = node.text or ""
        if self._is_message_format(source):
            parts = interleave(text, marks)
            text = "".join(each.replace("'", "''") if isinstance(each, str) else each.label for each in parts)
        elif _ARGUMENT.search(source) and not CHOICE.search(source):  # it may go through MessageFormat, or may not
            text = _IN_WORD.sub("’", spelling.write_apostrophes(text, source))
        elif CHOICE.search(source):
            text = spelling.write_apostrophes(text, source)
        return output.escape_letters(_MUST_ESCAPE.sub(_escape, text))

    def spell_key(self, node: Node, key: str) -> str:
        return re.sub(r"[\\ =:#!]", r"\\\g<0>", key)

    def separator(self, parent: Node, beside: Node) -> str:
        """After a last line that ends in a backslash, an empty one keeps the next from continuing it."""
        value = self.text[beside.value_start : beside.end]
        is_open = (len(value) - len(value.rstrip("\\"))) % 2 or value.rstrip(" \t\f").endswith(("\r", "\n"))
        return self.newline * (1 + bool(is_open))

    def indent(self, node: Node) -> str:
        return ""

    def adopt(self, text: str) -> str:
        return self.escape_letters(super().adopt(text))

    def escape_letters(self, text: str) -> str:
        """Escapes are right in ISO-8859-1 and in UTF-8, so they are used unless the file shows that it is UTF-8."""
        if self._is_unicode:
            return text
        return spelling.escape_all(text)

    @cached_property
    def _is_unicode(self) -> bool:
        if self.is_legacy or self.text.isascii():
            return False
        entries = (self.text[node.start : node.end] for node in self.roots[0].children or ())
        return self.start > 0 or not all(map(str.isascii, entries))

    @cached_property
    def _doubles_always(self) -> bool:
        """Whether even its messages with no argument double their apostrophes, as Jenkins's do."""
        plain = [each.text for each in self.roots[0].children or () if each.text and not _ARGUMENT.search(each.text)]
        return sum(map(bool, map(spelling.DOUBLED_IN_WORD.search, plain))) > sum(map(bool, map(_IN_WORD.search, plain)))

    def _is_message_format(self, text: str) -> bool:
        """A message with a lone apostrophe would show wrongly through MessageFormat, so it is taken not to be one."""
        is_likely = _ARGUMENT.search(text) or "''" in text or self._doubles_always
        return bool(is_likely) and "'" not in _QUOTATION.sub("", text) and not CHOICE.search(text)

    def _unescape(self, start: int, end: int) -> str:
        def unescape(escape: re.Match[str]) -> str:
            if escape[0] == "\\u":
                raise self.error(start + escape.start(), "`\\u` needs four hexadecimal digits; double the backslash")
            letter = escape["letter"] or ""
            return chr(int(escape["code"], 16)) if escape["code"] else _CONTROLS.get(letter, letter)

        raw = self.text[start:end]
        return spelling.join_surrogates(_ESCAPE.sub(unescape, raw)) if "\\" in raw else raw


def _escape(found: re.Match[str]) -> str:
    character = found[0]
    return _SPELLINGS.get(character) or (
        f"\\{character}" if character in " =:" else spelling.escape_code_units(character)
    )
