"""Reads the messages of a PO file with their places, and spells strings as gettext does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jethro.errors import JethroError, invalid
from jethro_parser.formats.catalogs.bilingual import NEWLINE

LITERAL = re.compile(r'(?<!\\)"((?:[^"\\\r\n]++|\\[^\r\n])*+)"')

_TOKEN = re.compile(
    rf"""[\s\ufeff]*+ (?:
        (?P<comment> \#[^\r\n]*+ )
      | (?P<keyword> (?P<name> msgctxt | msgid_plural | msgid | msgstr ) (?: [ ]*+ \[ (?P<index>\d{{1,2}}+) \] )?
                     (?: \s*+ {LITERAL.pattern} )++ )
      | (?P<end> \Z ) | (?P<fault> ) )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9A-Fa-f]{1,2})++)|\\(.)")
_ESCAPED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_SPELLINGS = {code: f"\\{code:03o}" for code in range(32)} | {ord(each): f"\\{key}" for key, each in _ESCAPED.items()}
_LINE = re.compile(r"[^\n]*+\n|[^\n]++")
_WIDTH = 79
_WRAPPED = re.compile(rf".{{1,{_WIDTH - 2}}}$|.{{1,{_WIDTH - 3}}} |[^ ]*+ ?")
_MAY_FOLLOW = {
    "msgctxt": ("",),
    "msgid": ("", "msgctxt"),
    "msgid_plural": ("msgid",),
    "msgstr": ("msgid", "msgid_plural", "msgstr"),
}

Key = tuple[str | None, str]  # a message's context and its text


class Translation(NamedTuple):
    """One `msgstr`, from its keyword to its last quotation mark."""

    start: int
    end: int
    text: str


@dataclass(slots=True)
class Message:
    start: int  # of its first comment
    body: int = -1  # where a line of flags would go
    flag_lines: list[tuple[int, int]] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    context: str | None = None
    text: str = ""
    plural: str | None = None
    translations: list[Translation] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.translations[-1].end

    @property
    def key(self) -> Key:
        return self.context, self.text

    @property
    def name(self) -> str:
        return f"{self.context}|{self.text}" if self.context else self.text

    @property
    def is_header(self) -> bool:
        return self.key == (None, "")

    @property
    def is_translated(self) -> bool:
        return any(each.text for each in self.translations)


def read_messages(source: str) -> Iterator[Message]:
    """The messages in order, without the obsolete ones. Raises `JethroError` where the syntax is wrong."""
    message: Message | None = None
    last = ""  # the message's last keyword
    for token in _TOKEN.finditer(source):
        kind, name = token.lastgroup or "", token["name"]
        start, end = token.span(kind)
        if kind == "fault":
            raise _fault(source, start, "expected a comment, or a keyword and a string in quotation marks on one line")
        if message and last == "msgstr" and name != "msgstr":
            yield message
            message, last = None, ""
        if (last and not name) or (name and last not in _MAY_FOLLOW[name]):
            raise _fault(
                source, start, f"`{name}` is out of place" if name == "msgstr" else "a message has no `msgstr`"
            )
        if kind == "end":
            return
        message = message or Message(start)
        if not name:
            message = _add_comment(message, token[kind], start)
            continue
        if message.body < 0:
            message.body = start
        text, last = unescape(source, start, end), name
        if name == "msgstr":
            _check_index(message, token)
            message.translations.append(Translation(start, end, text))
        else:
            setattr(message, {"msgctxt": "context", "msgid": "text", "msgid_plural": "plural"}[name], text)


def unescape(source: str, start: int, end: int) -> str:
    """The text of the strings in a range."""
    text = "".join(LITERAL.findall(source, start, end))
    try:
        return _ESCAPE.sub(_character, text) if "\\" in text else text
    except (KeyError, ValueError):
        raise _fault(source, start, "a string has an unknown escape; write a backslash twice") from None


def quote(text: str) -> str:
    return f'"{text.translate(_SPELLINGS)}"'


def spell(keyword: str, text: str, newline: str, wraps: bool = True) -> str:
    """A keyword and its string, in lines that end after each `\\n` and are as long as gettext's."""
    whole = f"{keyword} {quote(text)}"
    if "\n" not in text[:-1] and (len(whole) <= _WIDTH or not wraps):
        return whole
    lines = [line.translate(_SPELLINGS) for line in _LINE.findall(text)]
    lines = [part for line in lines for part in _WRAPPED.findall(line) if part] if wraps else lines
    return newline.join([f'{keyword} ""', *(f'"{line}"' for line in lines)])


def keywords(message: Message, forms: int) -> Sequence[str]:
    """Those of its translations, in a language with so many plural forms."""
    return ["msgstr"] if message.plural is None else [f"msgstr[{index}]" for index in range(forms)]


def _add_comment(message: Message, comment: str, start: int) -> Message | None:
    if comment.startswith("#~"):
        return None  # the comments so far were an obsolete message's
    if comment.startswith("#,"):
        message.flag_lines.append((start, start + len(comment)))
        message.flags.update(flag.strip() for flag in comment[2:].split(","))
    elif comment.startswith("#|") and message.body < 0:
        message.body = start
    return message


def _check_index(message: Message, token: re.Match[str]) -> None:
    count = len(message.translations)
    if message.plural is None and (count or token["index"]):
        raise _fault(token.string, token.start("name"), "a message with no `msgid_plural` must have one plain `msgstr`")
    if message.plural is not None and token["index"] != str(count):
        raise _fault(token.string, token.start("name"), f"expected `msgstr[{count}]`")


def _character(escape: re.Match[str]) -> str:
    if escape[2]:
        return _ESCAPED[escape[2]]
    data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in escape[1].split("\\")[1:])
    if 0 in data:
        raise ValueError
    return data.decode() if len(data) > 1 else chr(data[0])


def _fault(source: str, position: int, cause: str) -> JethroError:
    line = 1 + sum(1 for _ in NEWLINE.finditer(source, 0, position))
    return invalid(f"the PO file has an error at line {line}: {cause}")
