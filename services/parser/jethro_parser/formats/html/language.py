"""Makes a start tag's `lang` and `dir` true of the translation."""

from collections.abc import Iterator, Mapping

from jethro.languages.scripts import new_direction
from jethro.languages.tags import is_same_language, subtags
from jethro.pair import Pair
from jethro_parser.document.model import Edit
from jethro_parser.formats.html.elements import BLOCKS
from jethro_parser.formats.html.tokens import Attribute, Token

_PAGE = ("body", "html")
_LONGEST_TAG = 35


def update_language(tag: Token, attributes: Mapping[str, Attribute], pair: Pair, is_translated: bool) -> Iterator[Edit]:
    """The edits to one start tag.

    The page's own `lang` is often a template's leftover, so it always changes. An element in a third language keeps
    its marks, and so does the direction of one that is not translated, such as code.
    """
    if pair.source == pair.target:
        return
    is_source = is_foreign = False
    for key in attributes.keys() & ("lang", "xml:lang"):
        start, end, value = attributes[key]
        language = value[:_LONGEST_TAG].lower().replace("_", "-")
        primary = subtags(language).language
        is_source = primary == subtags(pair.source).language or (
            tag.name in _PAGE and language.partition("-")[0].isalpha()
        )
        is_foreign = not is_source
        if is_source and not is_same_language(language, pair.target):
            yield Edit(start, end, pair.target)
    if is_translated and not is_foreign and (tag.name == "html" or "dir" in attributes):
        yield from _update_direction(tag, attributes.get("dir"), pair, is_source)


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
