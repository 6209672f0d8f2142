"""What HTML's elements mean to a translator, and which of them are open, end tags being optional."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from jethro_parser.formats.html.tokens import Attribute
from jethro_parser.formats.nesting import check_nesting


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


VOID = _names("area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr")
OBJECTS = _names("area embed iframe img input math svg textarea")  # seen in a line of text, but not read with it
UNSEEN = _names("rp rt script style")
_CODE = _names("code kbd listing noembed noframes plaintext pre samp tt var xmp")
_NOT_PROSE = _CODE | OBJECTS | UNSEEN

_HEADINGS = _names("h1 h2 h3 h4 h5 h6")
_ENDS_PARAGRAPH = _HEADINGS | _names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer form"
    " header hgroup hr li listing main menu nav ol p plaintext pre search section summary table ul xmp"
)
_TABLE_PARTS = _names("caption colgroup tbody td tfoot th thead tr")
# Any other element is inline, as it is in a browser.
BLOCKS = (
    _ENDS_PARAGRAPH
    | _TABLE_PARTS
    | _names(
        "audio base body button canvas col datalist frame frameset head html legend link marquee meta noembed noframes"
        " noscript object optgroup option select template title video"
    )
)

_SCOPES = _names("button caption html marquee object table td template th")
_LISTS = _SCOPES | _names("dl menu ol ul")
# A start tag ends the outermost open element among the first names, looking no further out than the second.
_IMPLIED_ENDS = {
    **dict.fromkeys(("dd", "dt"), (_names("dd dt"), _LISTS)),
    **dict.fromkeys(("td", "th"), (_names("td th"), _names("table tr"))),
    **dict.fromkeys(("tbody", "tfoot", "thead"), (_TABLE_PARTS, _names("table"))),
    **dict.fromkeys(("rp", "rt"), (_names("rp rt"), _names("ruby"))),
    **dict.fromkeys(_HEADINGS, (_HEADINGS, BLOCKS - _HEADINGS)),
    "a": (_names("a"), BLOCKS),
    "body": (_names("head"), _SCOPES),
    "li": (_names("li"), _LISTS),
    "nobr": (_names("nobr"), BLOCKS),
    "optgroup": (_names("optgroup option"), _names("select")),
    "option": (_names("option"), _names("optgroup select")),
    "tr": (_names("caption colgroup td th tr"), _names("table")),
}
_PARAGRAPH_END = _names("p"), _SCOPES
_READ_ATTRIBUTES = _names("alt aria-description aria-label placeholder title")
_DESCRIPTIONS = _names("description og:description og:image:alt og:title twitter:description twitter:title")
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-reader-(?:text|only)|show-for-sr")
_NOT_DISPLAYED = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_DISPLAYED_AT_TIMES = re.compile(r"[:-](?:inline|block|flex)")  # as in "hidden md:inline"


class Element(NamedTuple):
    name: str
    is_marked: bool  # as not to be translated, itself or by inheritance
    is_hidden: bool  # its content is not translated, for that or any reason
    is_aside: bool = False  # it is translated, but not shown with the text around it
    language: str = ""  # if it is not the document's


class OpenElements:
    def __init__(self, max_nesting: int) -> None:
        self._max_nesting = max_nesting
        self.current = Element("", is_marked=False, is_hidden=False)
        self._stack = [self.current]
        self._depths: defaultdict[str, list[int]] = defaultdict(list)  # of the open elements of each name
        self._shown_blocks: list[int] = []

    @property
    def depth(self) -> int:
        return len(self._stack)

    def describe(self, name: str, attributes: Mapping[str, Attribute]) -> Element:
        """What a child of the current element would be."""
        parent = self.current
        if not attributes:
            return Element(name, parent.is_marked, parent.is_hidden or name in _NOT_PROSE, False, parent.language)
        wish = attributes["translate"].value.lower() if "translate" in attributes else None
        if wish == "no" or ("class" in attributes and "notranslate" in attributes["class"].value.lower().split()):
            is_marked = is_hidden = True
        elif wish in ("yes", "") and name not in UNSEEN | OBJECTS:
            is_marked = is_hidden = False
        else:
            is_marked, is_hidden = parent.is_marked, parent.is_hidden or name in _NOT_PROSE
        return Element(name, is_marked, is_hidden, not is_marked and _is_aside(attributes), parent.language)

    def open(self, element: Element) -> None:
        check_nesting(self.depth, self._max_nesting)
        self._depths[element.name].append(self.depth)
        if element.name in BLOCKS and not element.is_hidden:
            self._shown_blocks.append(self.depth)
        self._stack.append(element)
        self.current = element

    def close(self, name: str) -> Element | None:
        """Close the named element and those inside it. An inline end tag does not reach out of a block."""
        if name == (element := self.current).name:  # as in any well-formed page
            self.close_to(self.depth - 1)
            return element
        depth = self.innermost(_HEADINGS if name in _HEADINGS else [name])
        if depth == self.depth - 1:
            bound = 0
        elif name in BLOCKS:
            bound = self.innermost(["table"] if name in _TABLE_PARTS or name == "table" else _SCOPES)
        else:
            bound = max(self._shown_blocks[-1:], default=0)
        if not depth or depth < bound:
            return None
        element = self._stack[depth]
        self.close_to(depth)
        return element

    def innermost(self, names: Iterable[str]) -> int:
        """The depth of the innermost open element with one of the names, or 0."""
        return max((self._depths[name][-1] for name in names if name in self._depths), default=0)

    def close_before(self, name: str) -> None:
        """Close what a start tag implies the end of."""
        if name in _ENDS_PARAGRAPH:
            self._close_outermost(*_PARAGRAPH_END)
        if name in _IMPLIED_ENDS:
            self._close_outermost(*_IMPLIED_ENDS[name])

    def close_to(self, depth: int) -> None:
        while len(self._stack) > depth:
            name, self.current = self._stack.pop().name, self._stack[-1]
            self._depths[name].pop()
            if not self._depths[name]:
                del self._depths[name]
            if self._shown_blocks[-1:] == [self.depth]:
                self._shown_blocks.pop()

    def _close_outermost(self, names: frozenset[str], bounds: frozenset[str]) -> None:
        while not names.isdisjoint(self._depths):
            depth = self.innermost(names)
            if depth < self.depth - 1 and depth < self.innermost(bounds):
                return
            self.close_to(depth)


def _is_aside(attributes: Mapping[str, Attribute]) -> bool:
    classes, style = (attributes[key].value.lower() if key in attributes else "" for key in ("class", "style"))
    return (
        "hidden" in attributes
        or bool(_NOT_DISPLAYED.search(style))
        or any(map(_FOR_SCREEN_READERS.fullmatch, classes.split()))
        or (not {"d-none", "hidden"}.isdisjoint(classes.split()) and not _DISPLAYED_AT_TIMES.search(classes))
    )


def prose_attributes(name: str, attributes: Mapping[str, Attribute]) -> list[Attribute]:
    """The attributes that people read, in their order."""

    def value(key: str) -> str:
        return attributes[key].value.lower() if key in attributes else ""

    read = set(_READ_ATTRIBUTES)
    if name == "meta" and _DESCRIPTIONS & {value("name"), value("property"), value("itemprop")}:
        read.add("content")
    elif name == "input" and value("type") in ("button", "reset", "submit") and "name" not in attributes:
        read.add("value")  # with a name, the form sends it to a program
    elif name in ("optgroup", "option", "track"):
        read.add("label")
    elif name in ("link", "style"):
        read.remove("title")  # it names a set of style sheets
    return [attribute for key, attribute in attributes.items() if key in read]
