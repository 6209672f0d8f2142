"""The tags in a cue: `<i>` and `<font>`, the `{\\an8}` that SRT borrows, and WebVTT's voices, classes and times."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from jethro.languages.tags import primary_language
from jethro_parser.document.marks import WORD
from jethro_parser.document.offsets import Substitution

# What a cue's shadow has in place of markup.
HIDDEN = "\0"
VOICE = "\x01"  # starts a tag that names the speaker

DIRECTION_MARKS = "\u200e\u200f\u202a-\u202e\u2066-\u2069"
_TAG = r"</? (?P<name> [A-Za-z][A-Za-z_]*+ ) (?: [.\s/] [^<>\r\n]{0,300}+ )? > | < \d[\d:.]{1,20}+ >"
_OVERRIDE = r"\{ (?: \\ (?P<switch>[ibus]) (?P<state>[01]) | \\ [^{}\r\n]{1,300}+ | [A-Za-z]:[^{}\s]{1,30}+ ) \}"
_MARKUP = re.compile(
    rf"""(?P<break> \\N | (?i:<br[ ]?/?>) )
    | (?P<space> \\h )
    | (?P<unseen> [{DIRECTION_MARKS}\xad\u200b\ufeff\x01\x1a]++ | &(?:lrm|rlm); )
    | <lang[ ](?P<language>[A-Za-z][\w-]{{0,34}}+)> (?P<phrase> [^<>\r\n]{{1,300}}+ </lang> )?
    | <rt> [^<>]{{0,100}}+ (?:</rt>)? | {_TAG} | {_OVERRIDE}""",
    re.VERBOSE,
)
_LOOKS_LIKE_MARKUP = re.compile(r"<(?=/?(?i:[bisu]|br|font)\b[^<>]{0,300}+>)|\{(?=\\)")
_REFERENCE = re.compile(r"&(?:[A-Za-z]{2,30}+|#\d{1,7}+|#[xX][\dA-Fa-f]{1,6}+);")
_NOT_TEXT = re.compile(rf"[\x00-\x1f{WORD}]")


class Tag(NamedTuple):
    start: int  # in the cue
    end: int
    name: str = ""  # empty if it has no partner by its nature
    is_closing: bool = False
    language: str = ""  # that it gives its text

    @property
    def is_word(self) -> bool:
        """Whether it is a whole phrase in another language, which stays as it is."""
        return self.name == WORD


class Markup:
    """A cue's text, with its tags found and paired."""

    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self.tags: list[Tag] = []
        self._language = primary_language(language) if language else ""
        self.shadow = Substitution(text, self._read(0, len(text))).text  # as long as the text, without its markup
        self.partners = dict(self._pair())

    def _read(self, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        for match in _MARKUP.finditer(self.text, start, end):
            (start, end), first = match.span(), HIDDEN
            if match["break"]:
                first = "\n"
            elif match["space"]:
                first = "\xa0"
            elif match["phrase"] and match["language"].lower().partition("-")[0] != self._language:
                self.tags.append(Tag(start, end, WORD, language=match["language"]))
                yield start, end, WORD * (end - start)
                continue
            elif match["language"]:
                self.tags.append(Tag(start, match.end("language") + 1, "lang", language=match["language"]))
                yield start, self.tags[-1].end, HIDDEN * (self.tags[-1].end - start)
                yield from self._read(self.tags[-1].end, end)
                continue
            elif not match["unseen"]:
                name = (match["name"] or match["switch"] or "").lower()
                self.tags.append(Tag(start, end, name, match[0][1] == "/" or match["state"] == "0"))
                first = VOICE if name == "v" and not self.tags[-1].is_closing else HIDDEN
            yield start, end, first.ljust(end - start, HIDDEN)

    def _pair(self) -> Iterator[tuple[Tag, Tag]]:
        opened: list[Tag] = []
        for tag in self.tags:
            if tag.is_closing and opened and opened[-1].name == tag.name:
                yield from ((opened[-1], tag), (tag, opened.pop()))
            elif tag.name and not (tag.is_closing or tag.is_word):
                opened.append(tag)


def unescape(text: str) -> str:
    """WebVTT's text, with characters in place of its references."""
    return _REFERENCE.sub(lambda reference: _NOT_TEXT.sub(" ", html.unescape(reference[0])), text)


def escape(text: str, is_vtt: bool) -> str:
    """Text that no player takes for markup or for times. SRT has no escapes, so it gets characters that look alike."""
    if is_vtt:
        return html.escape(text, quote=False)
    return _LOOKS_LIKE_MARKUP.sub(lambda sign: "‹" if sign[0] == "<" else "(", text).replace("-->", "→")
