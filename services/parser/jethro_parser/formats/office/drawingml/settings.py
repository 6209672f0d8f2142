"""The settings that decide how much room a shape's text takes, and how a shape inherits them.

A shape on a slide takes what it does not set from its placeholder in the layout, that one from the master's, and that
one from the master's style for titles or for body text.
"""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field

from jethro_parser.formats.xml_tree import Element

# By the names of their attributes. Those of a list's level start with its element's name, as `lvl1pPr sz` does.
Settings = dict[str, str]

_NUMBER = re.compile(r"-?\d{1,12}(?:\.\d{1,12})?%?", re.ASCII)
_TITLES = "title", "ctrTitle"
_MARGINAL = "dt", "ftr", "hdr", "sldNum"


@dataclass
class Template:
    """What a layout or a master hands down."""

    parent: "Template | None" = None
    styles: dict[str, Settings] = field(default_factory=dict)  # by the names of their elements
    _placeholders: dict[str, tuple[str, Settings]] = field(default_factory=dict)  # by index, and by kind

    def add(self, source: str, shape: Element) -> None:
        if placeholder := placeholder_of(shape):
            kind = _kind_of(source, placeholder)
            for key in (placeholder.attribute(source, "idx") or kind, kind):
                self._placeholders.setdefault(key, (kind, read_settings(source, shape)))

    def settings_of(self, source: str, shape: Element) -> ChainMap[str, str]:
        placeholder = placeholder_of(shape)
        index, kind = (placeholder.attribute(source, "idx"), _kind_of(source, placeholder)) if placeholder else ("", "")
        return ChainMap(read_settings(source, shape), *self._inherited(index, kind))

    def _inherited(self, index: str, kind: str) -> Iterator[Settings]:
        if found := self._placeholders.get(index) or self._placeholders.get(kind):
            kind = found[0]
            yield found[1]
        yield self.styles.get(f"{kind}Style", {})
        yield from self.parent._inherited("", kind) if self.parent else [self.styles.get("defaultTextStyle", {})]


def placeholder_of(shape: Element) -> Element | None:
    return _find(shape, "nvSpPr", "nvPr", "ph")


def read_settings(source: str, shape: Element) -> Settings:
    settings = attributes_of(source, _find(shape, "txXfrm", "ext") or _find(shape, "spPr", "xfrm", "ext"))
    if body := _find(shape, "txBody", "bodyPr"):
        settings |= attributes_of(source, body)
        if autofit := autofit_of(body):
            settings |= {"fontScale": "", "lnSpcReduction": ""} | attributes_of(source, autofit)
    return settings | read_levels(source, _find(shape, "txBody", "lstStyle"))


def autofit_of(body_properties: Element) -> Element | None:
    return next((each for each in body_properties.children if each.name.lower().endswith("autofit")), None)


def read_levels(source: str, levels: Element | None) -> Settings:
    return {
        f"{level.name} {name}": value
        for level in (levels.children if levels else ())
        for name, value in read_level(source, level).items()
    }


def read_level(source: str, properties: Element | None) -> Settings:
    """The settings of a list's level or of a paragraph. A spacing is a share of a line, or else ends in `pt`."""
    settings = attributes_of(source, properties)
    for child in properties.children if properties else ():
        if child.name == "defRPr":
            settings |= attributes_of(source, child)
        elif child.name in ("lnSpc", "spcAft", "spcBef") and child.children:
            unit = "pt" if child.children[0].name == "spcPts" else ""
            settings[child.name] = child.children[0].attribute(source, "val") + unit
    return settings


def attributes_of(source: str, element: Element | None) -> Settings:
    return {each.name: source[each.start : each.end] for each in element.attributes(source)} if element else {}


def number(text: str | None, default: float = 0) -> float:
    """A share is in thousandths of a percent, which the strict form of the standard writes as `90%`."""
    if not (text and _NUMBER.fullmatch(text)):
        return default
    return 1000 * float(text[:-1]) if text.endswith("%") else float(text)


def _kind_of(source: str, placeholder: Element) -> str:
    kind = placeholder.attribute(source, "type")
    return "title" if kind in _TITLES else kind if kind in _MARGINAL else "body"


def _find(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = element and element.child(name)
    return element
