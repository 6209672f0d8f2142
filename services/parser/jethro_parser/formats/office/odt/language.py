"""Makes a document's styles true of its translation: their language, their direction, and their bold and sizes.

A style has three sets of text properties, for Western, Asian and complex scripts, and each character takes its own
script's. So a translation into another kind of script is given the values that the source's readers saw.
"""

from collections.abc import Iterator, Mapping

from jethro.languages.scripts import is_right_to_left, new_direction
from jethro.languages.tags import likely_region, subtags
from jethro.pair import Pair
from jethro_parser.document.model import Edit
from jethro_parser.formats.xml_tree import Element, escape_attribute

STYLE_BLOCKS = frozenset(["default-page-layout", "default-style", "page-layout", "style"])

_ASIAN = frozenset("Hang Hans Hant Jpan Kore".split())
_COMPLEX = frozenset("Beng Deva Gujr Guru Khmr Knda Laoo Mlym Mymr Orya Sinh Taml Telu Thai Tibt".split())
_WESTERN_PREFIXES = {"rfc-language-tag": "style"}
_SEEN = "font-size", "font-style", "font-weight"
_NO_LANGUAGE = "none", "zxx"
_FLOWS = frozenset("page-layout-properties paragraph-properties section-properties table-properties".split())
# LibreOffice takes `start` for the left in either direction, and other programs do not, so the side is named.
_SIDES = {
    "ltr": {"end": "left", "right": "left"},
    "rtl": {"start": "right", "left": "right", "end": "left", "right": "left"},
}
_MODES = {"ltr": "lr-tb", "rtl": "rl-tb"}


class LanguageChange:
    def __init__(self, xml: str, pair: Pair, tag: str, default: str) -> None:
        """`tag` is the target as it was asked for. `default` is the language that the document says it has."""
        self.is_needed = pair.source != pair.target
        self.tag = tag
        self._xml = xml
        self._replaced = {subtags(pair.source).language, default} - {*_NO_LANGUAGE}
        self._old, self._new = map(_kind_of_script, pair)
        self._direction = new_direction(*pair)
        self._mode = _MODES["rtl" if is_right_to_left(pair.target) else "ltr"]

    def edit_style(self, style: Element) -> Iterator[Edit]:
        is_default = style.name == "default-style" and style.attribute(self._xml, "family") == "paragraph"
        for properties in style.children if self.is_needed else ():
            old = {each.name: each.value(self._xml) for each in properties.attributes(self._xml)}
            if properties.name == "text-properties":
                new = old | self._text_properties(old, is_default)
            elif properties.name in _FLOWS:
                new = old | self._flow(old, is_default or properties.name == "page-layout-properties")
                new |= self._alignment(old, is_default) if properties.name == "paragraph-properties" else {}
            else:
                continue
            if new != old and all(self._is_declared(name) for name in new.keys() - old.keys()):
                attributes = "".join(f' {name}="{escape_attribute(value)}"' for name, value in new.items())
                end = "/>" if properties.content_start == properties.end else ">"
                tag = f"<{properties.prefix}{properties.name}{attributes}{end}"
                yield Edit(properties.start, properties.content_start, tag)

    def _text_properties(self, old: Mapping[str, str], is_default: bool) -> dict[str, str]:
        new = {_name(each, self._new): old[_name(each, self._old)] for each in _SEEN if _name(each, self._old) in old}
        if is_default or old.get(_name("language", self._old)) in self._replaced:
            language, script, _ = subtags(self.tag)
            new |= {
                _name("language", self._new): language,
                _name("country", self._new): likely_region(self.tag) or "none",
            }
            details = {_name("script", self._new): script, _name("rfc-language-tag", self._new): self.tag}
            new |= {name: value for name, value in details.items() if name in old}
        return new

    def _flow(self, old: Mapping[str, str], sets_default: bool) -> dict[str, str]:
        mode = old.get("style:writing-mode", "")
        turns = self._direction and (mode.startswith(("lr", "rl")) or (sets_default and not mode))
        is_upright = mode.startswith("tb") and sets_default and self._old == "asian" != self._new
        return {"style:writing-mode": self._mode} if turns or is_upright else {}

    def _alignment(self, old: Mapping[str, str], is_default: bool) -> dict[str, str]:
        sides = _SIDES[self._direction] if self._direction else {}
        side = sides.get(old.get("fo:text-align", "start" if is_default else ""))
        return {"fo:text-align": side} if side else {}

    def _is_declared(self, name: str) -> bool:
        """Every office program gives the namespaces their usual prefixes. A file that does not keeps its styles."""
        return self._xml.find(f"xmlns:{name.partition(':')[0]}=", 0, 1 << 14) >= 0


def _kind_of_script(language: str) -> str:
    script = subtags(language).script
    return "asian" if script in _ASIAN else "complex" if script in _COMPLEX or is_right_to_left(language) else ""


def _name(property_: str, kind: str) -> str:
    return f"style:{property_}-{kind}" if kind else f"{_WESTERN_PREFIXES.get(property_, 'fo')}:{property_}"
