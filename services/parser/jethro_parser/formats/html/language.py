"""Reads the language that `lang` gives an element, and makes `lang` and `dir` true of the translation."""

import re
from collections.abc import Iterator, Mapping
from html import unescape

from jethro.languages.scripts import new_direction
from jethro.languages.tags import is_same_language, name_of, parse_language, subtags
from jethro.pair import Pair
from jethro.v1.common_pb2 import WARNING_REASON_OTHER_LANGUAGE
from jethro_parser.document.model import Edit
from jethro_parser.document.problems import Problem
from jethro_parser.formats.html.elements import BLOCKS, Element
from jethro_parser.formats.html.tokens import Attribute, Token
from jethro_parser.inline.switchers import own_name

_PAGE = ("body", "html")
_KEYS = ("lang", "xml:lang")
_NO_LANGUAGES = ("mis", "mul", "und", "zxx")
_LONGEST_TAG = 35
_CHOICES = frozenset("a button label li option".split())
# One short text among tags.
_LABEL = re.compile(r"(?:\s++|<[^<>]{1,500}+>){0,12}+([^<>]{1,200}+)((?:\s++|<[^<>]{1,500}+>){0,12}+)")
_NAME_OR_CODE = re.compile(r"[^\s.,!?]++(?: [^\s.,!?]++){0,2}")


class Languages:
    """The languages that a page's markup names.

    The page's own is often a template's leftover, so it is not believed. Nor is a wrapper of the whole page that
    repeats it.
    """

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._of_page = ""

    def of(self, tag: Token, attributes: Mapping[str, Attribute], parent: Element) -> str:
        """The element's language, which is empty if it is the document's."""
        value = next((attributes[key].value for key in _KEYS if key in attributes), "")
        if not (language := _parse(value)):
            return parent.language
        if tag.name in _PAGE:
            self._of_page = language
        is_wrapper = tag.name in (*_PAGE, "head", "main", "title") or (tag.name == "div" and parent.name in _PAGE)
        is_source = subtags(language).language == subtags(self._pair.source).language
        if is_source or (is_wrapper and language == self._of_page):
            return ""
        return parent.language if name_of(language) == language else language

    def problem_with(self, language: str) -> Problem | None:
        """Of an element that stays as it is inside a sentence of another language."""
        if is_same_language(language or self._pair.source, self._pair.target):
            return None
        message = f"a phrase was left untranslated: it is marked as {name_of(language or self._pair.source)}"
        return Problem(WARNING_REASON_OTHER_LANGUAGE, message)


def is_in_switcher(html: str, tag: Token, attributes: Mapping[str, Attribute], is_foreign: bool) -> bool:
    """Whether an element that has a language holds only that language's name for itself, or its code."""
    found = _LABEL.match(html, tag.end) if tag.name not in _PAGE else None
    is_whole = found and any(end in found[2].lower() for end in (f"</{tag.name}", f"<{tag.name}", "</select"))
    label = unescape(found[1]).strip() if found and is_whole else ""
    if tag.name not in _CHOICES:
        return tag.name not in BLOCKS and bool(own_name(label))
    codes = {attributes[key].value.lower().partition("-")[0] for key in (*_KEYS, "hreflang") if key in attributes}
    is_link_or_option = "hreflang" in attributes or tag.name == "option"
    is_likely_name = is_foreign and is_link_or_option and _NAME_OR_CODE.fullmatch(label)
    return bool(own_name(label) or is_likely_name or (label.lower() in codes and (is_link_or_option or is_foreign)))


def update_language(tag: Token, attributes: Mapping[str, Attribute], pair: Pair, is_translated: bool) -> Iterator[Edit]:
    """The edits to the start tag of an element in the pair's source. One that is not translated keeps its direction."""
    if pair.source == pair.target:
        return
    names_source = False
    for start, end, value in (attributes[key] for key in _KEYS if key in attributes):
        language = value[:_LONGEST_TAG].lower().replace("_", "-")
        is_own = language.partition("-")[0].isalpha() and (
            tag.name in _PAGE
            or subtags(language).language == subtags(pair.source).language
            or (is_translated and _is_known(language))
        )
        names_source |= is_own
        if is_own and not is_same_language(language, pair.target):
            yield Edit(start, end, pair.target)
    if is_translated and (tag.name == "html" or "dir" in attributes):
        yield from _update_direction(tag, attributes.get("dir"), pair, names_source)


def _is_known(language: str) -> bool:
    return bool(tag := _parse(language)) and name_of(tag) != tag


def _parse(value: str) -> str:
    try:
        language = parse_language(value.strip()[:_LONGEST_TAG]) if value else ""
    except ValueError:
        return ""
    return "" if language in _NO_LANGUAGES else language


def _update_direction(tag: Token, attribute: Attribute | None, pair: Pair, names_source: bool) -> Iterator[Edit]:
    direction = new_direction(pair.source, pair.target)
    if attribute is None:
        if direction == "rtl":
            yield Edit(tag.start + len("<html"), tag.start + len("<html"), ' dir="rtl"')
        return
    # An inline `dir="ltr"` shields a number or a name from the text around it, which it must still do.
    is_shield = tag.name == "bdo" or (direction == "rtl" and not (names_source or tag.name in BLOCKS))
    if direction and not is_shield and attribute.value.lower() in {"ltr", "rtl"} - {direction}:
        yield Edit(attribute.start, attribute.end, direction)
