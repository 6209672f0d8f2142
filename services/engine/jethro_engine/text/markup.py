"""Moses's markup for forced translations: `<n translation="A B">source words</n>`.

Each span travels through the engine as a mark, one private-use character, which nothing can split or recase.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from jethro_engine.errors import MarkupError
from jethro_engine.text.alignment import Edit, expand_sources, rewrite, rewrite_target
from jethro_engine.translation import Translation

MAX_SPANS = 1000

_VALUE = r"""(?:"[^"<]*"|'[^'<]*')"""
_SPAN = re.compile(rf"<(?P<tag>\w+)(?P<attributes>(?:\s+[\w-]+\s*=\s*{_VALUE})*)\s*>(?P<source>[^<]*)</(?P=tag)\s*>")
_ATTRIBUTE = re.compile(rf"(?<![\w-])([\w-]+)\s*=\s*({_VALUE})")
_REFERENCE = re.compile(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKS = range(0xF0000, 0x110000)


@dataclass(frozen=True)
class Marked:
    text: str
    sources: dict[str, str]  # by mark
    targets: dict[str, str]

    @cached_property
    def source(self) -> str:
        """The caller's text without its tags."""
        return self.text.translate({ord(mark): words for mark, words in self.sources.items()})

    def restore(self, translation: Translation) -> Translation:
        """Write the forced words for their marks. Each word of a short span links to each of its translation."""
        if not self.targets:
            return translation
        _, sources = rewrite(self.text, _expansions(self.text, self.sources))
        text, links = rewrite_target(translation.text, translation.links, _expansions(translation.text, self.targets))
        return translation._replace(text=text, links=expand_sources(links, sources))

    def unforce(self, untranslated: Translation) -> Translation:
        """Write the caller's own words for the marks of a sentence that stays in the source language."""
        edits = _expansions(untranslated.text, self.sources)
        text, links = rewrite_target(untranslated.text, untranslated.links, edits)
        return untranslated._replace(text=text, links=links)


def parse_markup(markup: str) -> Marked:
    taken = set(_unescape(markup))
    marks = (mark for mark in map(chr, _MARKS) if mark not in taken)
    sources, targets, position = {}, {}, 0
    parts: list[str] = []
    for number, span in enumerate(_SPAN.finditer(markup), 1):
        attributes = dict(_ATTRIBUTE.findall(span["attributes"]))
        source = _unescape(span["source"])
        if "translation" not in attributes or not source.strip():
            raise MarkupError(f"tag {number} needs a translation attribute, and source words inside it")
        if number > MAX_SPANS:
            raise MarkupError(f"the text has over {MAX_SPANS} forced translations; send it sentence by sentence")
        if target := _unescape(attributes["translation"][1:-1]).strip():  # Moses ignores an empty one too
            mark = next(marks)
            sources[mark], targets[mark] = source.strip(), target
            source = source.replace(sources[mark], mark)
        parts += _plain(markup[position : span.start()]), source
        position = span.end()
    return Marked("".join([*parts, _plain(markup[position:])]), sources, targets)


def _plain(between_spans: str) -> str:
    if "<" in between_spans:
        raise MarkupError('a "<" opens no <n translation="...">words</n>; tags cannot nest, and text needs &lt;')
    return _unescape(between_spans)


def _unescape(text: str) -> str:
    def character(reference: re.Match[str]) -> str:
        name, decimal, hexadecimal = reference.groups()
        if name:
            return _ENTITIES[name]
        code = int(decimal) if decimal else int(hexadecimal, 16)
        if code >= _MARKS.stop or _NOT_IN_XML.match(chr(code)):
            raise MarkupError("a character reference names a character that XML does not allow")
        return chr(code)

    return _REFERENCE.sub(character, text)


def _expansions(text: str, words: Mapping[str, str]) -> list[Edit]:
    """The edits that write out each mark's words."""
    return [Edit(offset, offset + 1, words[mark]) for offset, mark in enumerate(text) if mark in words]
