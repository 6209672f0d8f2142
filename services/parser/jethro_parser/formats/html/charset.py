"""A page keeps its encoding, and what it declares stays true. Letters that the encoding lacks become references."""

import codecs
import re
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

import webencodings

from jethro.text import UNICODE_ENCODINGS, WIDE_ENCODINGS
from jethro_parser.document.model import Edit
from jethro_parser.formats.html.tokens import read_attributes, tokenise
from jethro_parser.formats.source import Source

_HEAD_LENGTH = 1 << 16
_LABEL = r"""\s*+=\s*+["']?\s*+([\w.:-]{1,40})"""
_IN_CONTENT_TYPE = re.compile("charset" + _LABEL, re.IGNORECASE | re.ASCII)
_IN_PROLOG = re.compile(r"\ufeff?<\?xml[^>]{0,40}encoding" + _LABEL, re.ASCII)
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head)\b", re.IGNORECASE)
_META = re.compile("<meta", re.IGNORECASE)
_UNUSABLE = ("replacement", "x-user-defined")


class Page(NamedTuple):
    text: str
    encoding: str
    charset: str  # the encoding whose characters a translation may hold as they are
    edits: list[Edit]
    warning: str = ""


def decode_page(source: Source) -> Page:
    if isinstance(source.content, str):  # its caller will save it as it declares
        label = next((each.text for each in _declarations(source.content)), "utf-8")
        return Page(source.content, "utf-8", _strict_codec(label), [])

    label = next((each.text for each in _declarations(source.peek(_HEAD_LENGTH))), "")
    # A page that is Unicode, whatever it declares, was saved again by an editor.
    is_unicode = source.likely_encoding in UNICODE_ENCODINGS and (
        not source.content.isascii() or b"\0" in source.content
    )
    text, encoding, is_guessed = source.decode("" if source.encoding or is_unicode else _codec(label))
    if text.startswith("\ufeff") or encoding in WIDE_ENCODINGS:  # a browser believes the mark
        return Page(text, encoding, "utf-8", [])
    if label and _codec(label) == encoding:
        return Page(text, encoding, _strict_codec(label), [])
    if declarations := _declarations(text):
        warning = (
            "" if source.encoding else f"the page declares another encoding, but is {encoding}; it now declares that"
        )
        return Page(text, "utf-8", "utf-8", [each._replace(text="utf-8") for each in declarations], warning)
    # Browsers guess the encoding of a page that declares none. ASCII is right whatever they guess.
    is_undecided = text.isascii() and bool(_WHOLE_PAGE.search(text, 0, _HEAD_LENGTH))
    warning = f"the page declares no encoding, so it was read as {encoding}; name it if that is wrong"
    return Page(text, encoding, "ascii" if is_undecided else encoding, [], warning if is_guessed else "")


def declare_unicode(text: str, start: int, end: int) -> list[Edit]:
    """The edits that a page in UTF-8 needs if it declares a legacy encoding, as one that was all ASCII may."""
    wrong = (
        each for each in _declarations(text[start : min(end, start + _HEAD_LENGTH)]) if _codec(each.text) != "utf-8"
    )
    return [Edit(start + each.start, start + each.end, "utf-8") for each in wrong]


def _declarations(text: str) -> list[Edit]:
    """Where the page names an encoding that browsers know, and by what name."""
    found = [prolog.span(1)] if (prolog := _IN_PROLOG.match(text)) else []
    last_meta = max((meta.start() for meta in _META.finditer(text, 0, _HEAD_LENGTH)), default=-1)
    for token in takewhile(lambda token: token.start <= last_meta, tokenise(text, 0, min(len(text), _HEAD_LENGTH))):
        attributes = read_attributes(text, token) if token.kind == "start" and token.name == "meta" else {}
        if "charset" in attributes:
            found.append(attributes["charset"][:2])
        elif attributes.keys() >= {"http-equiv", "content"}:
            found += [match.span(1) for match in _IN_CONTENT_TYPE.finditer(text, *attributes["content"][:2])]
    return [Edit(start, end, text[start:end]) for start, end in found if _codec(text[start:end])]


def _codec(label: str) -> str:
    """The codec that a browser uses for a label, or nothing if it has none.

    Latin-1 means Windows-1252. UTF-16 means UTF-8, since a page in real UTF-16 could not be read as ASCII to find the
    label.
    """
    encoding = webencodings.lookup(label) if label.isascii() else None
    if encoding is None or encoding.name in _UNUSABLE:
        return ""
    name: str = {"shift_jis": "cp932", "gbk": "gb18030"}.get(encoding.name, encoding.codec_info.name)
    return "utf-8" if name.startswith("utf-16") else codecs.lookup(name).name


def _strict_codec(label: str) -> str:
    """The narrower codec that other programs use for a label.

    A translation writes only its characters as they are, so that browsers and those programs read the same.
    """
    with suppress(LookupError):
        if (name := codecs.lookup(label).name) in ("ascii", "iso8859-1", "iso8859-9", "gb2312", "gbk", "euc_kr"):
            return name
    return _codec(label)
