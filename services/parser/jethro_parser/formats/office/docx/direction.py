"""Turns paragraphs and runs around, for a translation that is written in the other direction.

Word takes a paragraph's direction from `bidi` and a run's from `rtl`. In a right-to-left run it reads bold, italic
and size from twins of those properties, so each twin is given the value that the reader saw.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from jethro_parser.document.model import Edit
from jethro_parser.formats.office.styles import Property, read_properties
from jethro_parser.formats.xml_tree import Element

_TWINS = {"b": "bCs", "i": "iCs", "sz": "szCs"}
# The schema fixes the order of properties. These come after `bidi` and `rtl`, as do those of other namespaces.
_AFTER_BIDI = frozenset(
    """adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc textDirection
    textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange""".split()
)
_AFTER_RTL = frozenset("cs em lang eastAsianLayout specVanish oMath rPrChange".split())
_LEFT_TO_RIGHT = regex.compile(r"(\p{Bidi_Class=L}(?:[^\p{Bidi_Class=R}\p{Bidi_Class=AL}]*[\p{Bidi_Class=L}0-9])?)")


class Turn(NamedTuple):
    is_right_to_left: bool  # the translation
    styles_set_direction: bool  # then leaving a property out would not turn it off

    def paragraph(self, source: str, paragraph: Element) -> Edit:
        w, old = paragraph.prefix, paragraph.child("pPr")
        kept = [each for each in read_properties(source, old) if each.name != "bidi"]
        xml = _write(w, "pPr", _insert(kept, self._switch(w, "bidi", self.is_right_to_left), _AFTER_BIDI))
        if old:
            return Edit(old.start, old.end, xml)
        # It covers the start tag's last character, or the passage that starts there would take its place.
        return Edit(paragraph.content_start - 1, paragraph.content_start, ">" + xml)

    def runs(self, w: str, text: str, properties: Sequence[Property]) -> Iterator[tuple[str, str]]:
        """The text in parts, each with its `rPr`. Latin words need a run of their own to keep their order."""
        kept = list(self._with_twins(w, [each for each in properties if each.name not in ("cs", "rtl")]))
        for index, part in enumerate(_LEFT_TO_RIGHT.split(text) if self.is_right_to_left else [text]):
            if part:
                switch = self._switch(w, "rtl", self.is_right_to_left and index % 2 == 0)
                yield part, _write(w, "rPr", _insert(kept, switch, _AFTER_RTL))

    def _switch(self, w: str, name: str, is_on: bool) -> list[Property]:
        if is_on:
            return [Property(name, f"<{w}{name}/>")]
        return [Property(name, f'<{w}{name} {w}val="0"/>')] if self.styles_set_direction else []

    def _with_twins(self, w: str, properties: Sequence[Property]) -> Iterator[Property]:
        twins: Mapping[str, str] = _TWINS if self.is_right_to_left else {twin: name for name, twin in _TWINS.items()}
        replaced = {twins[each.name] for each in properties if each.name in twins}
        for each in properties:
            if twin := twins.get(each.name):
                yield from sorted([each, Property(twin, each.xml.replace(w + each.name, w + twin))])
            elif each.name not in replaced:
                yield each


def _insert(properties: list[Property], new: list[Property], later: frozenset[str]) -> list[Property]:
    places = (index for index, each in enumerate(properties) if each.name in later or each.name.startswith(":"))
    place = next(places, len(properties))
    return [*properties[:place], *new, *properties[place:]]


def _write(w: str, name: str, properties: Sequence[Property]) -> str:
    return f"<{w}{name}>{''.join(each.xml for each in properties)}</{w}{name}>" if properties else ""
