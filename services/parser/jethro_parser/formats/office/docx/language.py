"""Gives a translation its proofing language, so that Word does not mark each of its words as misspelt.

Text takes its language from its run, or else from its style, or else from the document's defaults. Each names up to
three: for Chinese, Japanese and Korean, for scripts that need shaping, and for the rest.
"""

import re

from jethro.languages.scripts import is_right_to_left
from jethro.languages.tags import subtags
from jethro.text import marked_encoding
from jethro_parser.document.model import PAUSE, Edit, Pausing
from jethro_parser.document.offsets import Substitution
from jethro_parser.formats.office.namespaces import WORDPROCESSING
from jethro_parser.formats.office.package import Package
from jethro_parser.formats.xml_tree import Element, read_blocks, read_xml

_ROOT = re.compile(r"<([\w.-]++:)styles\s[^<>]*+(?<!/)>")
_EAST_ASIAN = frozenset(["Hans", "Hant", "Jpan", "Kore"])
_SHAPED = frozenset("Beng Deva Gujr Guru Khmr Knda Laoo Mlym Mymr Orya Sinh Taml Telu Thai Tibt".split())
_TO_THE_DEFAULT = "docDefaults", "rPrDefault", "rPr", "lang"
_AFTER_LANG = frozenset(["eastAsianLayout", "oMath", "rPrChange", "specVanish"])


class Proofing:
    def __init__(self, language: str) -> None:
        script, self._language = subtags(language).script, language
        is_shaped = script in _SHAPED or is_right_to_left(language)
        self._attribute = "eastAsia" if script in _EAST_ASIAN else "bidi" if is_shaped else "val"

    def rewrite(self, source: str, lang: Element) -> str:
        """A `lang` element, for the translation."""
        start_tag = lang.start_tag(source, {lang.prefix + self._attribute: self._language})
        return start_tag + source[lang.content_start : lang.end]

    def rewrite_styles(self, package: Package, name: str) -> Pausing[bytes]:
        """The part that holds the styles, with this as the default language and as that of each that names one."""
        data, edits, has_defaults = package.archive.parts[name], [], False
        xml = read_xml(data, package.max_nesting, name)
        for block in read_blocks(xml, 0, len(xml), WORDPROCESSING, ("docDefaults", "lang"), package.max_nesting):
            if block:
                has_defaults |= block.name == "docDefaults"
                edits.append(self._set(xml, block))
            yield PAUSE
        if not has_defaults and (root := _ROOT.search(xml)):
            edits.insert(0, Edit(root.end(), root.end(), self._new(root[1], 0)))
        return Substitution(xml, edits).text.encode(marked_encoding(data))

    def _set(self, xml: str, element: Element) -> Edit:
        """The edit that gives the language to an element on the way to the default."""
        if element.name == "lang":
            return Edit(element.start, element.end, self.rewrite(xml, element))
        w, depth = element.prefix, _TO_THE_DEFAULT.index(element.name)
        if child := element.child(_TO_THE_DEFAULT[depth + 1]):
            return self._set(xml, child)
        if not element.children:
            return Edit(element.start, element.end, self._new(w, depth))
        later = (
            each for each in element.children if element.name != "rPr" or each.name in _AFTER_LANG or ":" in each.name
        )
        position = next((each.start for each in later), element.content_end)
        return Edit(position, position, self._new(w, depth + 1))

    def _new(self, w: str, depth: int) -> str:
        name = _TO_THE_DEFAULT[depth]
        if name == "lang":
            return f'<{w}lang {w}{self._attribute}="{self._language}"/>'
        return f"<{w}{name}>{self._new(w, depth + 1)}</{w}{name}>"
